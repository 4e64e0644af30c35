#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/simplify/movable.hpp"

namespace onnxdet::inline v1::detail {
namespace movables {

inline bool is_reduction(std::string_view name) { return name.starts_with("Reduce"); }

/// Where the operator has its list of axes, if that is an input.
inline std::size_t axes_input(std::string_view name) { return is_reduction(name) ? 1 : 3; }

/// Fills in what depends on the operator. False if it is not one that can move.
inline bool describe(const Rewriter& rewriter, Movable& movable) {
  const Operation& node = movable.node;
  const std::string_view name = node.name;
  const bool is_float = is_floating(rewriter.known.dtype(node.input()).value_or(DataType::Float));
  if (node.traits->elementwise || name == "Concat") movable.data_inputs = node.inputs.size();
  if (node.traits->elementwise) return true;
  if (name == "Pad" && !node.has_input(3)) return rewriter.list(node, "pads", 1).has_value();
  if (name == "Pad" || name == "Slice" || is_reduction(name)) {
    movable.axes = rewriter.list(node, "axes", axes_input(name)).value_or(Integers());
    movable.drops_axes = is_reduction(name) && node.integer("keepdims") == 0;
    movable.sums_floats = is_reduction(name) && is_float && name != "ReduceMax" && name != "ReduceMin";
    return !movable.axes.empty() && (!node.has_input(3) || rewriter.known.dtype(node.input(3)) == DataType::Int64);
  }
  if (name == "ArgMax" || name == "ArgMin") {
    movable.drops_axes = node.integer("keepdims") == 0;
  } else if (name == "Gather") {
    const Shape* indices = rewriter.known.shape(node.input(1));
    if (indices == nullptr || indices->rank() > 1) return false;
    movable.drops_axes = indices->rank() == 0;
  } else if ((name == "Softmax" || name == "LogSoftmax") && node.signature->since >= 13) {
    movable.sums_floats = true;
  } else if (name != "Concat" && name != "Split") {
    return false;
  }
  movable.axes = {node.integer("axis")};
  return true;
}

}  // namespace movables

ONNXDET_API Integers inverse_of(const Integers& permutation) {
  Integers inverse(permutation.size());
  for (std::size_t i = 0; i < permutation.size(); ++i)
    inverse[static_cast<std::size_t>(permutation[i])] = static_cast<std::int64_t>(i);
  return inverse;
}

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
  } else if (node.name == "Pad" || node.name == "Slice" || movables::is_reduction(node.name)) {
    rewriter.set_list(node, "axes", movables::axes_input(node.name), moved);
  } else if (!axes.empty()) {
    node.set({"axis", moved.front()});
  }
}

}  // namespace onnxdet::inline v1::detail
