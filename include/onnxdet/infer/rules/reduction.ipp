// Operators that work along axes: reductions, running totals, softmax and top-k.
#pragma once

#include <utility>

#include "onnxdet/infer/common.hpp"
#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"
#include "onnxdet/infer/values.hpp"

namespace onnxdet::inline v1::detail {
namespace reduction {

inline Shape reduced(const Shape& input, std::uint64_t mask, bool keep) {
  std::vector<Dim> dims;
  for (const Dim& dim : input) {
    if ((mask & 1U) == 0 || keep) dims.push_back((mask & 1U) == 0 ? dim : 1);
    mask >>= 1U;
  }
  return dims;
}

inline Shape reduce_shape(const InferenceContext& node) {
  const Shape& input = node.shape(0);
  const bool keep = flag_attribute(node, "keepdims");
  const std::optional<Elements> axes = list_operand(node, "axes", 1);
  if (axes && axes->empty()) {
    if (flag_attribute(node, "noop_with_empty_axes")) return input;
    // Given another number, onnxruntime reduces and onnx's inference does not.
    if (node.int_attribute("noop_with_empty_axes") != 0) return Shape::unranked();
    if (!keep) return {};
    return input.is_ranked() ? reduced(input, UINT64_MAX, keep) : input;
  }
  if (!input.is_ranked()) return input;
  if (const auto numbers = numbers_of(axes)) return reduced(input, axis_mask(node, *numbers, input.rank()), keep);
  if (!keep)
    return axes && axes->size() <= input.rank() ? Shape::of_rank(input.rank() - axes->size()) : Shape::unranked();
  std::vector<Dim> dims;
  for (const Dim& dim : input) dims.push_back(dim == 1 ? dim : Dim::unknown());
  return dims;
}

inline void reduce(InferenceContext& node) { node.set_shape(0, reduce_shape(node)); }

/// Follows a reduction to one element, such as the product of a shape.
inline void fold(InferenceContext& node, Dim (*operation)(const DimOperand&, const DimOperand&)) {
  const Shape shape = reduce_shape(node);
  node.set_shape(0, shape);
  const std::optional<Elements> elements = followed(node, 0);
  if (!elements || shape.element_count() != 1) return;
  if (elements->empty()) {
    if (node.operator_name() == "ReduceProd") follow(node, 0, {1});
    return;
  }
  Dim result = elements->front();
  for (std::size_t i = 1; i < elements->size(); ++i) result = operation(result, (*elements)[i]);
  follow(node, 0, {std::move(result)});
}

inline void arg_extreme(InferenceContext& node) {
  const Shape& input = node.shape(0);
  const bool keep = flag_attribute(node, "keepdims");
  if (!input.is_ranked()) return node.set_shape(0, input);
  node.set_shape(0, reduced(input, std::uint64_t{1} << resolve_axis(node.int_attribute("axis"), input.rank()), keep));
}

inline void softmax(InferenceContext& node) {
  if (node.shape(0).is_ranked()) resolve_axis(node.int_attribute("axis"), node.shape(0).rank());
  node.set_shape(0, node.shape(0));
}

inline void cumulative(InferenceContext& node) {
  require_scalar(node, 1);
  const auto axis = numbers_of(followed(node, 1));
  if (axis && node.shape(0).is_ranked()) resolve_axis(axis->front(), node.shape(0).rank());
  node.set_shape(0, node.shape(0));
}

inline void top_k(InferenceContext& node) {
  Dim k = Dim::integer(node.int_attribute("k"));
  if (node.has_input(1)) {
    expect_shape(node, 1, {1});
    const std::optional<Elements> given = followed(node, 1);
    k = given ? given->front() : Dim::unknown();
  }
  Shape shape = node.shape(0);
  if (shape.is_ranked()) {
    std::vector<Dim> dims = shape.dims();
    const std::size_t axis = resolve_axis(node.int_attribute("axis"), dims.size());
    if (proven_at_most(dims[axis] + 1, k)) {
      fail(ErrorCode::ShapeMismatch, {"cannot take ", k, " elements along axis ", axis, " of ", shape});
    }
    dims[axis] = as_size(k, "k");
    shape = dims;
  }
  node.set_shape(0, shape);
  node.set_shape(1, shape);
}

inline constexpr Traits locating{.axes = {AxisOperand::Single}, .reduces = true};
inline constexpr Traits normalizing{.axes = {AxisOperand::Single}, .accumulates = true};
inline constexpr Traits choosing{.axes = {AxisOperand::List, 1}, .reduces = true, .size_inputs = {1}};
inline constexpr Traits summing{
    .axes = {AxisOperand::List, 1}, .reduces = true, .accumulates = true, .size_inputs = {1}};

inline constexpr RuleEntry rules[] = {
    {"ArgMax", arg_extreme, locating},
    {"ArgMin", arg_extreme, locating},
    {"CumProd", cumulative},
    {"CumSum", cumulative},
    {"Hardmax", softmax},
    {"LogSoftmax", softmax, normalizing},
    {"ReduceL1", reduce, summing},
    {"ReduceL2", reduce, summing},
    {"ReduceLogSum", reduce, summing},
    {"ReduceLogSumExp", reduce, summing},
    {"ReduceMax", [](InferenceContext& node) { fold(node, maximum); }, choosing},
    {"ReduceMean", reduce, summing},
    {"ReduceMin", [](InferenceContext& node) { fold(node, minimum); }, choosing},
    {"ReduceProd", [](InferenceContext& node) { fold(node, operator*); }, summing},
    {"ReduceSum", [](InferenceContext& node) { fold(node, operator+); }, summing},
    {"ReduceSumSquare", reduce, summing},
    {"Softmax", softmax, normalizing},
    {"TopK", top_k, {.size_inputs = {1}}},
};

}  // namespace reduction

ONNXDET_API RuleTable reduction_rules() { return reduction::rules; }

}  // namespace onnxdet::inline v1::detail
