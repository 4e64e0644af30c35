// Changes of shape, said with constants and in one step.
//
// All of them keep the elements in their order, so the shapes at the two ends say everything. The trap is an empty
// tensor: a -1 cannot be solved beside a size of 0, and a computed 0 in a target means "copy the input's size".
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/simplify/rewrites.hpp"

namespace onnxdet::inline v1::detail {
namespace reshapes {

/// The axes of size 1 that `longer` has beyond `shorter`. Nothing if the two differ otherwise.
inline std::optional<Integers> extra_axes(const Shape& longer, const Shape& shorter) {
  Integers axes;
  std::size_t matched = 0;
  for (std::size_t axis = 0; axis < longer.rank(); ++axis) {
    if (matched < shorter.rank() && longer[axis] == shorter[matched]) {
      ++matched;
    } else if (longer[axis] == 1) {
      axes.push_back(static_cast<std::int64_t>(axis));
    } else {
      return std::nullopt;
    }
  }
  return matched == shorter.rank() && !axes.empty() ? std::optional(axes) : std::nullopt;
}

/// A target of numbers, 0 and -1. `solved` is an axis at which the node has a -1 already.
inline std::optional<Integers> constant_target(const Knowledge& known, const Shape* from, const Shape& to,
                                               std::optional<std::size_t> solved) {
  Integers target;
  std::optional<std::size_t> open;
  bool may_be_empty = false;
  for (std::size_t axis = 0; axis < to.rank(); ++axis) {
    if (to[axis].is_static() && to[axis] != 0) {
      target.push_back(to[axis].size());
    } else if (from != nullptr && axis < from->rank() && (*from)[axis] == to[axis]) {
      target.push_back(0);
      may_be_empty |= !known.is_positive(to[axis]);
    } else if (!open) {
      target.push_back(-1);
      open = axis;
    } else {
      return std::nullopt;
    }
  }
  return !open || !may_be_empty || open == solved ? std::optional(target) : std::nullopt;
}

inline std::optional<std::size_t> solved_axis(const Rewriter& rewriter, const Operation& node) {
  const std::optional<Elements> target = node.name == "Reshape" ? rewriter.known.elements(node.input(1)) : std::nullopt;
  for (std::size_t axis = 0; target && axis < target->size(); ++axis) {
    if ((*target)[axis] == -1) return axis;
  }
  return std::nullopt;
}

inline std::optional<std::size_t> flattening_axis(const Shape& from, const Shape& to) {
  const std::span<const Dim> sizes = from.dims();
  for (std::size_t axis = 0; to.rank() == 2 && axis <= sizes.size(); ++axis) {
    if (Shape(sizes.first(axis)).element_count() == to[0] && Shape(sizes.subspan(axis)).element_count() == to[1])
      return axis;
  }
  return std::nullopt;
}

/// Makes the node one that takes `source` to its shape without any computed size.
inline bool reshape_by_constants(Rewriter& rewriter, const Operation& node, ValueId source) {
  const Shape* from = rewriter.known.shape(source);
  const Shape* to = rewriter.known.shape(node.output());
  if (to == nullptr) return false;
  const auto can_be = [&](std::string_view name) {
    return name == node.name || rewriter.can_add(name, rewriter.known.type(source));
  };
  if (from != nullptr) {
    const bool grows = to->rank() > from->rank();
    const std::string_view name = grows ? "Unsqueeze" : "Squeeze";
    const std::optional<Integers> axes = grows ? extra_axes(*to, *from) : extra_axes(*from, *to);
    if (axes && can_be(name)) {
      rewriter.become(node.id, rewriter.lower({name, {source, rewriter.integers(*axes)}}, node.output()));
      return true;
    }
  }
  const std::optional<Integers> target = constant_target(rewriter.known, from, *to, solved_axis(rewriter, node));
  if (target && can_be("Reshape")) {
    rewriter.become(node.id, {"Reshape", {source, rewriter.add_list(*target, node.output(), "shape")}});
    return true;
  }
  const std::optional<std::size_t> axis = from != nullptr ? flattening_axis(*from, *to) : std::nullopt;
  if (!axis || !can_be("Flatten")) return false;
  rewriter.become(node.id, {"Flatten", {source}, {{"axis", *axis}}});
  return true;
}

inline bool constant_reshape(Rewriter& rewriter, const Operation& node) {
  return !rewriter.known.constant(node.input(1)) && reshape_by_constants(rewriter, node, node.input());
}

/// Where the input has the size already, a 1 asks for the same.
inline bool constant_expand(Rewriter& rewriter, const Operation& node) {
  const Shape* from = rewriter.known.shape(node.input());
  const Shape* to = rewriter.known.shape(node.output());
  if (from == nullptr || to == nullptr || rewriter.known.constant(node.input(1))) return false;
  Integers target;
  for (std::size_t axis = 0; axis < to->rank(); ++axis) {
    const std::size_t from_end = to->rank() - axis;
    const bool is_kept = from_end <= from->rank() && (*from)[from->rank() - from_end] == (*to)[axis];
    if (!is_kept && !(*to)[axis].is_static()) return false;
    target.push_back(is_kept ? 1 : (*to)[axis].size());
  }
  rewriter.become(node.id, {node.name, {node.input(), rewriter.add_list(target, node.output(), "shape")}});
  return true;
}

inline bool keeps_order(const Rewriter& rewriter, const Operation& node) {
  if (node.traits->only_reshapes) return true;
  const Shape* from = rewriter.known.shape(node.input());
  const Shape* to = rewriter.known.shape(node.output());
  if (from == nullptr || to == nullptr) return false;
  if (node.name == "Expand") return extra_axes(*to, *from).has_value();
  std::optional<Integers> axes = node.name == "Transpose" ? rewriter.permutation(node) : std::nullopt;
  if (!axes) return false;
  erase_where(*axes, [&](std::int64_t axis) { return (*from)[axis] == 1; });
  return std::is_sorted(axes->begin(), axes->end());
}

/// Lets a Reshape with a computed target read `source`, if the target copies no size from its present input.
inline bool keep_target(Rewriter& rewriter, const Operation& node, ValueId source) {
  if (node.name != "Reshape") return false;
  Operation changed = node;
  changed.inputs[0] = source;
  if (node.int_attribute("allowzero") == 0) {
    const std::optional<Elements> target = rewriter.known.elements(node.input(1));
    const Shape* to = rewriter.known.shape(node.output());
    if (!target) return false;
    const auto is_not_zero = [&](const Dim& size) { return size == -1 || rewriter.known.is_positive(size); };
    if (!std::all_of(target->begin(), target->end(), is_not_zero)) {
      if (!rewriter.has_attribute("Reshape", "allowzero") || to == nullptr || *target != to->dims()) return false;
      changed.set({"allowzero", 1});
    }
  }
  rewriter.update(changed);
  return true;
}

inline bool merge_reshapes(Rewriter& rewriter, const Operation& node) {
  const std::optional<Operation> inner = rewriter.producer_of(node.input());
  if (!inner || !keeps_order(rewriter, *inner) || !keeps_order(rewriter, node)) return false;
  const Shape* from = rewriter.known.shape(inner->input());
  const Shape* to = rewriter.known.shape(node.output());
  if (from != nullptr && to != nullptr && *from == *to) return rewriter.bypass(node, inner->input());
  return rewriter.is_read_once(node.input()) &&
         (reshape_by_constants(rewriter, node, inner->input()) || keep_target(rewriter, node, inner->input()));
}

/// `allowzero` counts only where the target may hold a 0 at an axis at which the input has another size. It cannot hold
/// one beside a -1.
inline bool drop_allowzero(Rewriter& rewriter, const Operation& node) {
  if (node.int_attribute("allowzero") == 0) return false;
  const std::optional<Elements> target = rewriter.known.elements(node.input(1));
  const Shape* from = rewriter.known.shape(node.input());
  if (!target && !rewriter.known.assumes_nonempty()) return false;
  for (std::size_t axis = 0; target && !solved_axis(rewriter, node) && axis < target->size(); ++axis) {
    const Dim& size = (*target)[axis];
    const bool is_kept = from != nullptr && axis < from->rank() && (*from)[axis] == size;
    if (!is_kept && !rewriter.known.is_positive(size)) return false;
  }
  rewriter.become(node.id, {node.name, node.inputs});
  return true;
}

/// For each axis of `whole`, the run of sizes in `parts` whose product it is. Nothing unless `parts` only splits axes.
inline std::optional<std::vector<Integers>> split_axes(const Shape& whole, const Shape& parts) {
  std::vector<Integers> runs;
  std::int64_t next = 0;
  for (const Dim& size : whole) {
    Integers& run = runs.emplace_back();
    for (Dim product = 1; product != size; product = product * parts[next++]) {
      if (next == std::ssize(parts.dims())) return std::nullopt;
      run.push_back(next);
    }
  }
  return next == std::ssize(parts.dims()) ? std::optional(runs) : std::nullopt;
}

/// PyTorch merges the batch and the heads to transpose the keys, and then splits them again. The first Reshape can do
/// that splitting too, and then often has nothing left to do.
inline bool split_before_transposing(Rewriter& rewriter, const Operation& node) {
  const auto only_producer = [&](ValueId value, std::string_view name) {
    return rewriter.is_read_once(value) ? rewriter.producer_of(value, name) : std::nullopt;
  };
  const std::optional<Operation> transpose = only_producer(node.input(), "Transpose");
  const std::optional<Operation> first = transpose ? only_producer(transpose->input(), "Reshape") : std::nullopt;
  if (!transpose || !first) return false;
  const Shape* source = rewriter.known.shape(first->input());
  const Shape* from = rewriter.known.shape(node.input());
  const Shape* to = rewriter.known.shape(node.output());
  const std::optional<Integers> axes = rewriter.permutation(*transpose);
  if (source == nullptr || from == nullptr || to == nullptr || !axes) return false;
  const std::optional<std::vector<Integers>> runs = split_axes(*from, *to);
  if (!runs) return false;
  Integers order;
  std::vector<Dim> sizes;
  for (const std::int64_t moved : inverse_of(*axes)) {
    for (const std::int64_t axis : (*runs)[static_cast<std::size_t>(moved)]) {
      order.push_back(axis);
      sizes.push_back((*to)[axis]);
    }
  }
  ValueId input = first->input();
  if (sizes != source->dims()) {
    const std::optional<Integers> target = constant_target(rewriter.known, source, sizes, std::nullopt);
    if (!target) return false;
    input = rewriter.add_value(node.output(), "split");
    rewriter.add_node({"Reshape", {first->input(), rewriter.add_list(*target, input, "shape")}}, {input});
  }
  rewriter.become(node.id, {"Transpose", {input}, {{"perm", inverse_of(order)}}});
  return true;
}

/// This needs no shapes, so it also works behind an unknown operator.
inline bool squeeze_what_was_added(Rewriter& rewriter, const Operation& node) {
  const std::optional<Operation> inner = rewriter.producer_of(node.input(), "Unsqueeze");
  const std::optional<Integers> axes = inner ? rewriter.list(*inner, "axes", 1) : std::nullopt;
  return inner && axes && !axes->empty() && axes == rewriter.list(node, "axes", 1) &&
         rewriter.bypass(node, inner->input());
}

/// A reduction can itself keep or drop the axes that it reduces.
inline bool set_keepdims(Rewriter& rewriter, const Operation& node) {
  std::optional<Operation> inner =
      rewriter.is_read_once(node.input()) ? rewriter.producer_of(node.input()) : std::nullopt;
  if (!inner || !inner->traits->reduces) return false;
  const Shape* from = rewriter.known.shape(inner->input());
  const Shape* to = rewriter.known.shape(node.output());
  const std::optional<Integers> axes = rewriter.axes_of(*inner);
  if (from == nullptr || to == nullptr || !axes || axes->empty()) return false;
  const bool keeps = inner->int_attribute("keepdims") == 0;
  std::vector<Dim> sizes = from->dims();
  for (const std::int64_t axis : *axes) sizes[axis_from_front(axis, from->rank())] = keeps ? 1 : Dim::unknown();
  std::erase(sizes, Dim::unknown());
  if (sizes != to->dims()) return false;
  inner->set({"keepdims", keeps});
  rewriter.become(node.id, *inner);
  return true;
}

using enum RewriteKind;

inline constexpr RewriteRow rows[] = {
    {"Expand", Reshapes, merge_reshapes},          {"Expand", ConstantSizes, constant_expand},
    {"Flatten", Reshapes, merge_reshapes},         {"Reshape", Reshapes, merge_reshapes},
    {"Reshape", Reshapes, set_keepdims},           {"Reshape", Transposes, split_before_transposing},
    {"Reshape", ConstantSizes, constant_reshape},  {"Reshape", Reshapes, drop_allowzero},
    {"Squeeze", Reshapes, squeeze_what_was_added}, {"Squeeze", Reshapes, merge_reshapes},
    {"Squeeze", Reshapes, set_keepdims},           {"Transpose", Reshapes, merge_reshapes},
    {"Unsqueeze", Reshapes, merge_reshapes},       {"Unsqueeze", Reshapes, set_keepdims},
};

}  // namespace reshapes

ONNXDET_API RewriteTable reshape_rewrites() { return reshapes::rows; }

}  // namespace onnxdet::inline v1::detail
