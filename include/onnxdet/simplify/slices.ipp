// Slices: constant bounds for computed ones, two in a row, and several that make up a Split.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/simplify/rewrites.hpp"

namespace onnxdet::inline v1::detail {
namespace slices {

/// Python's `[start:end:step]` along one axis.
struct Cut {
  std::int64_t axis;
  std::int64_t start;
  std::int64_t end;
  std::int64_t step;
};

/// Past this, sums and products of bounds could overflow, and a bound means "to the end" anyway.
inline constexpr std::int64_t largest_bound = std::int64_t{1} << 30;

/// Nothing unless all lists are constant and all steps go forward. Axes count from the front.
inline std::optional<std::vector<Cut>> cuts_of(const Rewriter& rewriter, const Operation& slice) {
  const std::optional<Integers> starts = rewriter.list(slice, "starts", 1);
  const std::optional<Integers> ends = rewriter.list(slice, "ends", 2);
  std::optional<Integers> axes = rewriter.list(slice, "axes", 3);
  std::optional<Integers> steps = rewriter.list(slice, "steps", 4);
  if (!starts || !ends || !axes || !steps) return std::nullopt;
  const std::size_t count = starts->size();
  if (axes->empty()) axes = first_integers(count);
  if (steps->empty()) steps = Integers(count, 1);
  if (count == 0 || ends->size() != count || axes->size() != count || steps->size() != count) return std::nullopt;
  const Shape* shape = rewriter.known.shape(slice.input());
  std::vector<Cut> cuts;
  for (std::size_t i = 0; i < count; ++i) {
    Cut cut{(*axes)[i], (*starts)[i], (*ends)[i], (*steps)[i]};
    if (cut.step <= 0 || cut.step > largest_bound || (cut.axis < 0 && shape == nullptr)) return std::nullopt;
    if (shape != nullptr && rewriter.known.shape(slice.output()) != nullptr) {
      cut.axis = static_cast<std::int64_t>(axis_from_front(cut.axis, shape->rank()));
      const Dim& size = (*shape)[cut.axis];
      for (std::int64_t* bound : {&cut.start, &cut.end}) {
        if (size.is_static())
          *bound = std::clamp<std::int64_t>(*bound < 0 ? *bound + size.size() : *bound, 0, size.size());
      }
    }
    if (cut.axis < 0) return std::nullopt;
    cuts.push_back(cut);
  }
  return cuts;
}

/// `second` of the result of `first`, for every size of the axis. Nothing if no one cut says that.
inline std::optional<Cut> composed(const Cut& first, const Cut& second) {
  if (first.start < 0 || first.start > largest_bound || second.start < 0 || second.start > largest_bound)
    return std::nullopt;
  const std::int64_t start = first.start + second.start * first.step;
  const std::int64_t step = first.step * second.step;
  if (second.end == INT64_MAX) return Cut{first.axis, start, first.end, step};
  if (second.end >= 0 && second.end <= largest_bound && first.end >= 0)
    return Cut{first.axis, start, std::min(first.end, first.start + second.end * first.step), step};
  if (second.end >= 0 || second.end < -largest_bound || first.step != 1) return std::nullopt;
  if (first.end == INT64_MAX) return Cut{first.axis, start, second.end, step};
  if (first.end < 0 && first.end >= -largest_bound) return Cut{first.axis, start, first.end + second.end, step};
  return std::nullopt;
}

inline bool merge_slices(Rewriter& rewriter, const Operation& node) {
  const std::optional<Operation> inner =
      rewriter.is_read_once(node.input()) ? rewriter.producer_of(node.input(), "Slice") : std::nullopt;
  std::optional<std::vector<Cut>> cuts = inner ? cuts_of(rewriter, *inner) : std::nullopt;
  const std::optional<std::vector<Cut>> later = cuts ? cuts_of(rewriter, node) : std::nullopt;
  if (!inner || !cuts || !later) return false;
  for (const Cut& second : *later) {
    const auto first =
        std::find_if(cuts->begin(), cuts->end(), [&](const Cut& cut) { return cut.axis == second.axis; });
    if (first == cuts->end()) {
      cuts->push_back(second);
    } else if (const std::optional<Cut> both = composed(*first, second)) {
      *first = *both;
    } else {
      return false;
    }
  }
  const auto column = [&](std::int64_t Cut::* field) {
    Integers numbers;
    for (const Cut& cut : *cuts) numbers.push_back(cut.*field);
    return numbers;
  };
  Operation merged = node;
  merged.inputs = {inner->input()};
  rewriter.set_list(merged, "starts", 1, column(&Cut::start));
  rewriter.set_list(merged, "ends", 2, column(&Cut::end));
  rewriter.set_list(merged, "axes", 3, column(&Cut::axis));
  if (column(&Cut::step) != Integers(cuts->size(), 1)) rewriter.set_list(merged, "steps", 4, column(&Cut::step));
  rewriter.update(merged);
  return true;
}

/// An end at or past the size is "to the end", and one that is one short of it is -1.
inline bool constant_ends(Rewriter& rewriter, const Operation& node) {
  const Shape* shape = rewriter.known.shape(node.input());
  if (shape == nullptr || rewriter.known.dtype(node.input(2)) != DataType::Int64) return false;
  if (rewriter.known.shape(node.output()) == nullptr || rewriter.known.constant(node.input(2))) return false;
  const std::optional<Elements> ends = rewriter.known.elements(node.input(2));
  const std::optional<Integers> axes = rewriter.list(node, "axes", 3);
  const std::optional<Integers> steps = rewriter.list(node, "steps", 4);
  if (!ends || !axes || !steps) return false;
  Integers numbers;
  for (std::size_t i = 0; i < ends->size(); ++i) {
    const Dim& end = (*ends)[i];
    const Dim& size = (*shape)[axes->empty() ? static_cast<std::int64_t>(i) : (*axes)[i]];
    const bool is_forward = steps->empty() || (*steps)[i] > 0;
    if (!end.is_static() && (!is_forward || (end != size - 1 && !proven_at_most(size, end)))) return false;
    if (end.is_unknown()) return false;
    numbers.push_back(end.is_static() ? end.size() : end == size - 1 ? -1 : INT64_MAX);
  }
  Operation changed = node;
  rewriter.set_list(changed, "ends", 2, numbers);
  rewriter.update(changed);
  return true;
}

/// The readers of a value are searched for sibling Slices only if they are few.
inline constexpr std::size_t most_siblings = 32;

/// The one cut of a Slice that takes some neighbouring elements along an axis of fixed size.
inline std::optional<Cut> piece_of(const Rewriter& rewriter, const Operation& slice) {
  const Shape* shape = rewriter.known.shape(slice.input());
  if (slice.name != "Slice" || shape == nullptr || rewriter.known.shape(slice.output()) == nullptr) return std::nullopt;
  const std::optional<std::vector<Cut>> cuts = cuts_of(rewriter, slice);
  if (!cuts || cuts->size() != 1) return std::nullopt;
  const Cut& cut = cuts->front();
  return cut.step == 1 && (*shape)[cut.axis].is_static() && cut.start < cut.end ? std::optional(cut) : std::nullopt;
}

/// The Split takes the place of the first of the Slices in the graph, so it comes before every reader.
inline bool slices_to_split(Rewriter& rewriter, const Operation& node) {
  const ValueId source = node.input();
  const std::size_t readers = rewriter.editor.use_count(source);
  const std::optional<Cut> own = readers > 1 && readers <= most_siblings ? piece_of(rewriter, node) : std::nullopt;
  if (!own || !rewriter.can_add("Split", rewriter.known.type(source))) return false;
  const DataType dtype = rewriter.known.type(source)->dtype();
  if (dtype != DataType::Float && dtype != DataType::Float16 && dtype != DataType::Int64) return false;

  std::vector<std::pair<Cut, Operation>> pieces;
  for (const Use use : rewriter.editor.uses_of(source)) {
    if (use.index != 0 || rewriter.model.nodes[use.node].graph != rewriter.graph()) continue;
    std::optional<Operation> sibling = rewriter.operation(use.node);
    const std::optional<Cut> cut = sibling ? piece_of(rewriter, *sibling) : std::nullopt;
    if (!sibling || !cut || cut->axis != own->axis) continue;
    if (rewriter.is_placed(use.node)) return false;
    pieces.emplace_back(*cut, std::move(*sibling));
  }
  std::sort(pieces.begin(), pieces.end(), [](const auto& a, const auto& b) { return a.first.start < b.first.start; });
  Integers sizes;
  std::vector<ValueId> outputs;
  std::int64_t covered = 0;
  for (const auto& [cut, slice] : pieces) {
    if (cut.start != std::exchange(covered, cut.end)) return false;
    sizes.push_back(cut.end - cut.start);
    outputs.push_back(slice.output());
  }
  if (pieces.size() < 2 || (*rewriter.known.shape(source))[own->axis] != covered) return false;

  for (const auto& piece : pieces) rewriter.editor.erase(piece.second.id);
  const Call split{"Split", {source, rewriter.integers(sizes)}, {{"axis", own->axis}}, outputs.size()};
  rewriter.editor.inherit(rewriter.add_node(rewriter.lower(split, outputs.front()), outputs), node.id);
  for (const auto& piece : pieces) {
    for (const ValueId input : piece.second.inputs) rewriter.editor.erase_if_unused(input);
  }
  return true;
}

/// A member of a tensor that was split into a sequence is a Slice or a Gather of that tensor.
inline bool member_of_split(Rewriter& rewriter, const Operation& node) {
  const std::optional<Operation> split = rewriter.producer_of(node.input(), "SplitToSequence");
  const std::optional<Integers> position = rewriter.known.integers(node.input(1));
  if (!split || !position || position->size() != 1) return false;
  const std::int64_t axis = split->int_attribute("axis");
  std::int64_t index = position->front();
  const bool drops_axis = !split->has_input(1) && split->int_attribute("keepdims") == 0;
  if (!rewriter.can_add(drops_axis ? "Gather" : "Slice", rewriter.known.type(split->input()))) return false;
  if (drops_axis) {
    const ValueId indices = rewriter.add_constant(Tensor::scalar(index), node.output(), "index");
    rewriter.become(node.id, {"Gather", {split->input(), indices}, {{"axis", axis}}});
    return true;
  }
  const std::optional<Integers> sizes = split->has_input(1) ? rewriter.known.integers(split->input(1)) : Integers{1};
  if (!sizes || any_of(*sizes, [](std::int64_t size) { return size < 0 || size > largest_bound; })) return false;
  const bool is_list = split->has_input(1) && rewriter.known.shape(split->input(1))->rank() == 1;
  if (is_list && index < 0) index += std::ssize(*sizes);
  if (index < 0 || index >= (is_list ? std::ssize(*sizes) : largest_bound)) return false;
  const std::int64_t start =
      is_list ? std::accumulate(sizes->begin(), sizes->begin() + static_cast<std::ptrdiff_t>(index), std::int64_t{0})
              : index * sizes->front();
  const std::int64_t end = start + (*sizes)[is_list ? static_cast<std::size_t>(index) : 0];
  const Call slice{"Slice",
                   {split->input(), rewriter.integers({start}), rewriter.integers({end}), rewriter.integers({axis})}};
  rewriter.become(node.id, rewriter.lower(slice, node.output()));
  return true;
}

using enum RewriteKind;

inline constexpr RewriteRow rows[] = {
    {"SequenceAt", Slices, member_of_split},
    {"Slice", ConstantSizes, constant_ends},
    {"Slice", Slices, merge_slices},
    {"Slice", Slices, slices_to_split},
};

}  // namespace slices

ONNXDET_API RewriteTable slice_rewrites() { return slices::rows; }

}  // namespace onnxdet::inline v1::detail
