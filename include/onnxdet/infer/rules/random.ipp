// Operators that draw random numbers.
#pragma once

#include <optional>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace sampling {

inline DataType drawn_dtype(const InferenceContext& node) {
  if (const std::optional<DataType> dtype = dtype_attribute(node, "dtype")) return *dtype;
  fail(ErrorCode::InvalidAttribute, {"attribute 'dtype' must name an element type, but is 0"});
}

inline void of_stated_shape(InferenceContext& node) {
  node.set_type(0, {drawn_dtype(node), per_axis_attribute(node, "shape", list_length(node, "shape"), 0)});
}

inline void like_input(InferenceContext& node) {
  node.set_type(0, {dtype_attribute(node, "dtype").value_or(node.dtype(0)), node.shape(0)});
}

inline void multinomial(InferenceContext& node) {
  node.set_type(0, {drawn_dtype(node), {require_rank(node, 0, 2)[0], bounded_attribute(node, "sample_size", 1)}});
}

}  // namespace sampling

ONNXDET_API RuleTable random_rules() {
  static constexpr RuleEntry rules[] = {
      {"Bernoulli", sampling::like_input, {.random = true}},
      {"Multinomial", sampling::multinomial, {.random = true}},
      {"RandomNormal", sampling::of_stated_shape, {.random = true}},
      {"RandomNormalLike", sampling::like_input, {.random = true}},
      {"RandomUniform", sampling::of_stated_shape, {.random = true}},
      {"RandomUniformLike", sampling::like_input, {.random = true}},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
