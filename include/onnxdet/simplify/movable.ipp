#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/simplify/movable.hpp"

namespace onnxdet::inline v1::detail {
namespace movables {

/// Fills in what depends on the operator. False if it is not one that can move.
inline bool describe(const Rewriter& rewriter, Movable& movable) {
  const Operation& node = movable.node;
  const Traits& traits = *node.traits;
  if (traits.elementwise || node.name == "Concat") movable.data_inputs = node.inputs.size();
  if (traits.elementwise) return true;
  if (node.name == "Pad" && !node.has_input(3)) return rewriter.list(node, "pads", 1).has_value();
  movable.axes = rewriter.axes_of(node).value_or(Integers());
  movable.drops_axes = traits.reduces && node.int_attribute("keepdims") == 0;
  movable.sums_floats = traits.accumulates && is_floating(rewriter.known.dtype(node.input()).value_or(DataType::Float));
  if (node.name == "Gather") {
    const Shape* indices = rewriter.known.shape(node.input(1));
    if (indices == nullptr || indices->rank() > 1) return false;
    movable.drops_axes = indices->rank() == 0;
  }
  // Before opset 13 a Softmax takes all the axes from its own on as one.
  if (traits.accumulates && !traits.reduces && node.signature->since < 13) return false;
  const bool has_axes_input = traits.axes.kind == AxisOperand::List && node.has_input(traits.axes.input);
  return !movable.axes.empty() &&
         (!has_axes_input || rewriter.known.dtype(node.input(traits.axes.input)) == DataType::Int64);
}

}  // namespace movables

ONNXDET_API Integers in_sequence(const Integers& first, Integers second) {
  for (std::int64_t& axis : second) axis = first[static_cast<std::size_t>(axis)];
  return second;
}

ONNXDET_API std::optional<Movable> as_movable(const Rewriter& rewriter, NodeId node) {
  std::optional<Operation> operation = rewriter.operation(node);
  if (!operation) return std::nullopt;
  Movable movable{std::move(*operation)};
  const Operation& copy = movable.node;
  const Shape* shape = rewriter.known.shape(copy.traits->elementwise ? copy.output() : copy.input());
  if (shape == nullptr || shape->rank() < 2 || !movables::describe(rewriter, movable)) return std::nullopt;
  movable.rank = shape->rank();
  for (const ValueId output : copy.outputs) {
    if (rewriter.known.shape(output) == nullptr) return std::nullopt;
  }
  for (std::size_t i = 0; i < movable.data_inputs; ++i) {
    if (!copy.has_input(i)) continue;
    const Shape* input = rewriter.known.shape(copy.input(i));
    if (input == nullptr || input->rank() > movable.rank) return std::nullopt;
    if (input->rank() < movable.rank && input->element_count() != 1 && !rewriter.known.constant(copy.input(i)))
      return std::nullopt;
  }
  for (std::int64_t& axis : movable.axes) axis = static_cast<std::int64_t>(axis_from_front(axis, movable.rank));
  return movable;
}

ONNXDET_API bool Movable::allows(const Integers& layout) const {
  Integers summed = layout;
  erase_where(summed, [&](std::int64_t axis) { return !has_item(axes, axis); });
  return !sums_floats || std::is_sorted(summed.begin(), summed.end());
}

ONNXDET_API Integers Movable::layout_of_outputs(const Integers& layout) const {
  if (!drops_axes) return layout;
  Integers rest;
  for (const std::int64_t axis : layout) {
    if (has_item(axes, axis)) continue;
    rest.push_back(axis - std::count_if(axes.begin(), axes.end(), [&](std::int64_t other) { return other < axis; }));
  }
  return rest;
}

ONNXDET_API void Movable::renumber(Rewriter& rewriter, const Integers& layout) {
  const Integers moved = in_sequence(inverse_of(layout), axes);
  if (node.name == "Pad" && axes.empty()) {
    const Integers pads = rewriter.list(node, "pads", 1).value();
    Integers order = layout;
    for (const std::int64_t axis : layout) order.push_back(axis + std::ssize(layout));
    rewriter.set_list(node, "pads", 1, in_sequence(pads, order));
  } else if (node.traits->axes.kind == AxisOperand::List) {
    rewriter.set_list(node, "axes", node.traits->axes.input, moved);
  } else if (!axes.empty()) {
    node.set({"axis", moved.front()});
  }
}

}  // namespace onnxdet::inline v1::detail
