// Operators that work along axes: negative axes, reductions and the Softmax family.
#pragma once

#include <algorithm>
#include <numeric>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/common.hpp"
#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail {
namespace axis_adapters {

inline void axes_from_front(Rewrite& node) {
  count_from_front(node, "axis", node.input(0));
  count_from_front(node, "axes", node.input(0));
}

inline void new_axes_from_front(Rewrite& node) {
  count_from_front(node, "axes", node.input(0), node.value_of("axes").as_ints().size());
}

inline void slice_axes_from_front(Rewrite& node) {
  if (!node.has_input(3)) return;
  const Tensor given = node.require_constant(3);
  const Integers axes = from_front(node, integers_of(given), node.input(0));
  node.set_input(3, node.emitter.literal(Tensor::of(axes).cast(given.dtype())));
}

inline void drop_unit_steps(Rewrite& node) {
  if (!node.has_input(4)) return;
  const Integers steps = integers_of(node.require_constant(4));
  if (std::count(steps.begin(), steps.end(), 1) == std::ssize(steps)) node.set_input(4, ValueId::none);
}

/// With `noop_with_empty_axes`, each element is reduced alone. That is no identity: ReduceL1 takes its magnitude.
inline void reduce_nothing(Rewrite& node) {
  const bool no_axes = !node.has_input(1) || node.require_constant(1).element_count() == 0;
  const bool is_noop = no_axes && node.flag("noop_with_empty_axes");
  node.drop("noop_with_empty_axes");
  if (!is_noop) return;
  node.call.inputs = {node.op("Unsqueeze", {node.input(0), node.integers({0})})};
  node.set({"axes", {0}});
  node.set({"keepdims", 0});
  node.replace(node.resume());
}

/// Before 13 the family works on all axes from `axis` on at once. That is one axis if those after it have size 1.
inline bool is_innermost(const Rewrite& node, std::int64_t axis) {
  if (axis == -1) return true;
  const Shape* shape = node.known_shape(node.input(0));
  if (shape == nullptr) return false;
  const auto rest = shape->begin() + static_cast<std::ptrdiff_t>(resolve_axis(axis, shape->rank())) + 1;
  return std::all_of(rest, shape->end(), [](const Dim& size) { return size == 1; });
}

inline void softmax_down(Rewrite& node) {
  const std::int64_t axis = node.int_attribute("axis");
  node.set({"axis", axis});
  if (is_innermost(node, axis)) return;
  Integers swap(node.rank(node.input(0)));
  std::iota(swap.begin(), swap.end(), 0);
  std::swap(swap[resolve_axis(axis, swap.size())], swap.back());
  node.set_input(0, node.op("Transpose", {node.input(0)}, {{"perm", swap}}));
  node.set({"axis", -1});
  node.replace({node.op("Transpose", node.resume(), {{"perm", swap}})});
}

/// Before 14 a 0 in the target of a Reshape copies the size of that axis. This gives `rows` the rank of `model` and
/// empties it on each axis where `model` is empty, so that there is a 0 to copy.
inline ValueId with_empty_axes_of(Rewrite& node, ValueId rows, ValueId model) {
  const ValueId is_filled = node.op("Cast", {node.op("Shape", {model})}, {{"to", DataType::Bool}});
  return node.op("Expand", {node.op("Reshape", {rows, node.integers({-1})}), node.cast(is_filled, DataType::Int64)});
}

inline void softmax_up(Rewrite& node) {
  if (node.attribute("axis") == nullptr) node.set(node.value_of("axis"));
  const Attribute axis = *node.attribute("axis");
  if (!axis.is_reference() && is_innermost(node, axis.as_int())) return;
  const ValueId x = node.input(0);
  ValueId rows = node.op(node.call.name, {node.op("Flatten", {x}, {axis})});
  // The rows are as empty as the first axis is, unless that is flattened into them.
  const Shape* shape = node.known_shape(x);
  bool copies_rightly = shape != nullptr && !axis.is_reference();
  for (std::size_t i = 0; copies_rightly && i < shape->rank(); ++i) {
    copies_rightly = proven_different((*shape)[i], 0) || (i == 0 && resolve_axis(axis.as_int(), shape->rank()) > 0);
  }
  if (node.target() < 14 && !copies_rightly) rows = with_empty_axes_of(node, rows, x);
  node.replace({node.reshape_like(rows, x)});
}

inline void state_dft_axis(Rewrite& node) {
  if (node.attribute("axis") == nullptr) node.set({"axis", 1});
}

inline void state_new_dft_axis(Rewrite& node) {
  if (!node.has_input(2)) node.set({"axis", static_cast<std::int64_t>(node.rank(node.input(0))) - 2});
}

/// The minimum is the negated maximum of the negations, since runtimes agree only that the maximum of no integers is
/// not positive.
inline void reduce_bool_as_integer(Rewrite& node) {
  if (node.known_dtype(node.input(0)) != DataType::Bool) return;
  const auto negated_for_min = [&](ValueId x) { return node.call.name == "ReduceMin" ? node.op("Not", {x}) : x; };
  node.set_input(0, node.cast(negated_for_min(node.input(0)), DataType::Int32));
  const ValueId largest = node.op("ReduceMax", node.call.inputs, node.call.attributes);
  node.replace({negated_for_min(node.op("Greater", {largest, node.literal_like(Tensor::scalar(0), largest)}))});
}

inline constexpr Change changes[] = {
    {10, "Slice", drop_unit_steps},
    {11,
     "ArgMax ArgMin Compress Concat Flatten Hardmax LogSoftmax ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp "
     "ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Softmax Split Squeeze TopK",
     axes_from_front},
    {11, "Slice", slice_axes_from_front},
    {11, "Unsqueeze", new_axes_from_front},
    {13, "Hardmax LogSoftmax Softmax", softmax_down, softmax_up},
    {13, "ReduceSum", reduce_nothing},
    {18, "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSumSquare",
     reduce_nothing},
    {20, "DFT", state_new_dft_axis, state_dft_axis},
    {20, "ReduceMax ReduceMin", reduce_bool_as_integer},
};

}  // namespace axis_adapters

ONNXDET_API ChangeTable axis_changes() { return axis_adapters::changes; }

}  // namespace onnxdet::inline v1::detail
