// Operators that make a tensor from attributes, sizes or another tensor's shape.
#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/infer/common.hpp"
#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"
#include "onnxdet/infer/values.hpp"
#include "onnxdet/ir/constants.hpp"

namespace onnxdet::inline v1::detail {
namespace creation {

inline void constant(InferenceContext& node) {
  const std::span<const Attribute> given = node.facts().attributes;
  if (given.size() != 1) {
    fail(ErrorCode::InvalidAttribute, {"expected exactly one attribute, such as 'value', but got ", given.size()});
  }
  const Attribute& value = given.front();
  if (const std::optional<Tensor> held = dense_value(value)) return node.set_constant(0, *held);
  node.set_type(0, {value.as_sparse_tensor().values().dtype(), value.as_sparse_tensor().shape()});
}

inline void constant_of_shape(InferenceContext& node) {
  const Attribute* value = node.attribute("value");
  const DataType dtype = value != nullptr ? value->as_tensor().dtype() : DataType::Float;
  if (value != nullptr && value->as_tensor().shape() != Shape{1}) {
    fail(ErrorCode::InvalidAttribute,
         {"attribute 'value' must be a vector of one element, but has shape ", value->as_tensor().shape()});
  }
  const Shape shape = shape_input(node, 0);
  node.set_type(0, {dtype, shape});
  if (value == nullptr || !is_small(shape) || dtype == DataType::UInt64) return;
  if (!is_integer(dtype) && dtype != DataType::Bool) return;
  follow(node, 0, broadcast_elements({Dim::integer(integers_of(value->as_tensor()).front())}, {}, shape));
}

inline Fraction exact_scalar(const InferenceContext& node, std::size_t input) {
  require_scalar(node, input);
  const auto values = fractions(node, input);
  return values && values->front().is_exact() ? values->front() : Fraction{Dim::unknown()};
}

inline void range(InferenceContext& node) {
  const Fraction start = exact_scalar(node, 0);
  const Fraction limit = exact_scalar(node, 1);
  const Fraction delta = exact_scalar(node, 2);
  if (delta.numerator == 0) fail(ErrorCode::InvalidArgument, {node.input_name(2), " must not be 0"});
  Dim span = (limit.numerator * start.denominator - start.numerator * limit.denominator) * delta.denominator;
  Dim step = delta.numerator * start.denominator * limit.denominator;
  if (!never_negative(step)) {
    span = 0 - span;
    step = never_negative(0 - step) ? 0 - step : Dim::unknown();
  }
  const Shape shape{as_size(maximum((span + (step - 1)) / step, 0), "the length")};
  node.set_shape(0, shape);
  if (!is_small(shape)) return;
  Elements elements;
  for (std::int64_t i = 0; i < shape[0].size(); ++i) elements.push_back(start.numerator + i * delta.numerator);
  follow(node, 0, std::move(elements));
}

inline void eye_like(InferenceContext& node) {
  node.set_type(0, {dtype_attribute(node, "dtype").value_or(node.dtype(0)), require_rank(node, 0, 2)});
}

inline void shape(InferenceContext& node) {
  const Shape& input = node.shape(0);
  if (!input.is_ranked()) return node.set_shape(0, Shape::of_rank(1));
  const auto rank = static_cast<std::int64_t>(input.rank());
  const auto clamped = [rank](std::int64_t axis) {
    return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const std::int64_t end = clamped(node.int_attribute("end", rank));
  Elements sizes;
  for (std::int64_t axis = clamped(node.int_attribute("start")); axis < end; ++axis) {
    sizes.push_back(assume_size(input[axis]));
  }
  node.set_shape(0, {sizes.size()});
  follow(node, 0, std::move(sizes));
}

inline void size(InferenceContext& node) {
  node.set_shape(0, {});
  follow(node, 0, {assume_size(node.shape(0).element_count())});
}

inline void one_hot(InferenceContext& node) {
  require_scalar(node, 1, ScalarForm::AlsoOneElement);
  expect_shape(node, 2, {2});
  const auto depths = fractions(node, 1);
  const Dim depth =
      depths ? truncated_quotient(depths->front().numerator, depths->front().denominator) : Dim::unknown();
  if (!expect_rank_in(node, 0, 1)) return node.set_shape(0, Shape::unranked());
  std::vector<Dim> dims = node.shape(0).dims();
  const std::size_t axis = resolve_axis(node.int_attribute("axis"), dims.size() + 1);
  dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(axis), as_size(depth, "the depth"));
  node.set_shape(0, dims);
}

/// ConstantOfShape wants its one fill value as a vector.
inline void wrap_scalar_fill(std::vector<Attribute>& attributes) {
  for (Attribute& fill : attributes) {
    if (fill.kind() != AttributeKind::Tensor || fill.is_reference() || fill.as_tensor().shape().rank() != 0) continue;
    fill = Attribute(fill.name(), fill.as_tensor().reshape({1}));
  }
}

inline constexpr RuleEntry rules[] = {
    {"Constant", constant},
    {"ConstantOfShape",
     constant_of_shape,
     {.list_inputs = {0}, .complete_attributes = wrap_scalar_fill, .size_inputs = {0}}},
    {"EyeLike", eye_like},
    {"OneHot", one_hot, {.size_inputs = {1}}},
    {"Range", range, {.size_inputs = {0, 1, 2}}},
    {"Shape", shape, {.reads_only_shape = true}},
    {"Size", size, {.reads_only_shape = true}},
};

}  // namespace creation

ONNXDET_API RuleTable creation_rules() { return creation::rules; }

}  // namespace onnxdet::inline v1::detail
