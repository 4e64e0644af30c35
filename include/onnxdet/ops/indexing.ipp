#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/base/sort.hpp"
#include "onnxdet/builder/graph_builder.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/lower/call.hpp"
#include "onnxdet/ops/generated/functions.hpp"
#include "onnxdet/ops/index_coordinates.hpp"
#include "onnxdet/ops/index_slices.hpp"
#include "onnxdet/ops/indexing.hpp"

namespace onnxdet::inline v1 {
namespace detail::numpy_indexing {

using Axes = std::vector<std::int64_t>;
using Pick = IndexPlan::Pick;
using ResultAxis = IndexPlan::ResultAxis;

inline constexpr int first_opset_with_gather_nd = 11;

inline Value permuted(Value value, const Axes& order) {
  return std::is_sorted(order.begin(), order.end()) ? value : op::Transpose(value, {.perm = order});
}

/// The given axes, and then the others in their order.
inline Axes leading_with(Axes axes, std::size_t rank) {
  for (std::int64_t axis = 0; std::cmp_less(axis, rank); ++axis) {
    if (!has_item(axes, axis)) axes.push_back(axis);
  }
  return axes;
}

inline Axes axes_of(std::span<const PlacedPick> picks) {
  Axes axes;
  for (const PlacedPick& placed : picks) {
    for (std::size_t i = 0; i < std::max<std::size_t>(placed.pick.mask_rank, 1); ++i)
      axes.push_back(placed.pick.axis + static_cast<std::int64_t>(i));
  }
  return axes;
}

/// The places in the result of the axes of one kind.
inline Axes places_of(const IndexPlan& plan, ResultAxis::Source source) {
  Axes places;
  for (std::size_t i = 0; i < plan.result.size(); ++i) {
    if (plan.result[i].source == source) places.push_back(static_cast<std::int64_t>(i));
  }
  return places;
}

// Reading

/// The first axis is the default, so that `x(ids)` is the same node as `op::Gather(x, ids)`.
inline Value gathered(Value value, const Pick& pick) {
  return pick.axis == 0 ? op::Gather(value, pick.index) : op::Gather(value, pick.index, {.axis = pick.axis});
}

class Reader {
 public:
  Reader(Value value, IndexPlan plan) : value_(value), plan_(std::move(plan)) {}

  Value run() && {
    if (plan_.picked_rank == 0 && gathers_at_once()) {
      value_ = apply_cuts(value_, plan_.cuts);
      gather_all();
    } else {
      take_slices_and_integers();
      if (plan_.picked_rank > 0) place_picked_axes(plan_.picks.size() == 1 ? gather_one() : gather_all());
    }
    const Axes added = places_of(plan_, ResultAxis::New);
    return added.empty() ? value_ : op::Unsqueeze(value_, added);
  }

 private:
  static bool is_number(const Pick& pick) { return pick.rank == 0 && pick.literal() != nullptr; }

  /// Several numbers on the first axes are one GatherND.
  bool gathers_at_once() const {
    return plan_.picks.size() > 1 && all_of(plan_.picks, is_number) &&
           plan_.picks.back().axis + 1 == std::ssize(plan_.picks) &&
           value_.builder().opset() >= first_opset_with_gather_nd;
  }

  /// Each integer is a Gather, unless it takes fewer nodes to slice them all and squeeze.
  void take_slices_and_integers() {
    const bool squeezes =
        std::count_if(plan_.picks.begin(), plan_.picks.end(), is_number) > (plan_.cuts.empty() ? 2 : 1);
    Axes squeezed;
    for (const Pick& pick : plan_.picks) {
      if (!squeezes || !is_number(pick)) continue;
      const std::int64_t position = integers_of(*pick.literal())[0];
      const Operand stop = position != -1 ? Operand(position + 1) : Operand(absent);
      plan_.cuts.push_back({pick.axis, position, stop, std::int64_t{1}});
      squeezed.push_back(pick.axis);
    }
    value_ = apply_cuts(value_, plan_.cuts);
    if (squeezes) value_ = op::Squeeze(value_, {.axes = squeezed});

    std::vector<Pick> arrays;
    std::int64_t gone = 0;
    const auto squeezed_before = [&](std::int64_t axis) {
      return std::lower_bound(squeezed.begin(), squeezed.end(), axis) - squeezed.begin();
    };
    for (Pick& pick : plan_.picks) {
      if (squeezes && is_number(pick)) continue;
      pick.axis -= gone + squeezed_before(pick.axis);
      if (pick.rank > 0) {
        arrays.push_back(std::move(pick));
        continue;
      }
      value_ = gathered(value_, pick);
      ++gone;
    }
    plan_.picks = std::move(arrays);
  }

  /// These return the place of the picked axes.
  std::int64_t gather_one() {
    const Pick& pick = plan_.picks.front();
    if (pick.mask_rank == 0) {
      value_ = gathered(value_, pick);
    } else if (pick.mask_rank == 1) {
      value_ = op::Compress(value_, pick.index, {.axis = pick.axis});
    } else if (pick.mask_rank == value_.shape().rank()) {
      value_ = op::Compress(value_, op::Reshape(pick.index, -1));
    } else {
      return gather_all();
    }
    return pick.axis;
  }

  std::int64_t gather_all() {
    std::vector<PlacedPick> picks;
    for (const Pick& pick : plan_.picks) picks.push_back({pick, plan_.picked_rank});
    const Value data = permuted(value_, leading_with(axes_of(picks), value_.shape().rank()));
    value_ = op::GatherND(data, coordinates_of(value_.builder(), picks, plan_.picked_rank));
    return 0;
  }

  void place_picked_axes(std::int64_t present) {
    const auto is_picked = [&](std::int64_t axis) {
      return axis >= present && std::cmp_less(axis - present, plan_.picked_rank);
    };
    Axes order;
    std::int64_t picked = present;
    std::int64_t other = 0;
    for (const ResultAxis& axis : plan_.result) {
      while (is_picked(other)) ++other;
      if (axis.source != ResultAxis::New) order.push_back(axis.source == ResultAxis::Picked ? picked++ : other++);
    }
    value_ = permuted(value_, order);
  }

  Value value_;
  IndexPlan plan_;
};

// Assigning

class Writer {
 public:
  Writer(Value value, IndexPlan plan, const Operand& update)
      : g_(value.builder()), value_(value), plan_(std::move(plan)), update_(g_.value(update, value.dtype())) {
    if (!update_.type().is_tensor() || !update_.shape().is_ranked())
      fail(ErrorCode::ShapeMismatch, {"an update must be a tensor of known rank, but is ", update_.type()});
    drop_surplus_axes();
  }

  Value run() && {
    if (plan_.picks.empty() && plan_.cuts.empty()) return replace_all();
    if (const std::optional<Value> chosen = choose_by_mask()) return *chosen;
    return scatter();
  }

 private:
  std::size_t update_rank() const { return update_.shape().rank(); }

  /// As in numpy, an update may have more axes than the selection if they come first and have the size 1.
  void drop_surplus_axes() {
    Axes surplus;
    for (std::size_t axis = 0; axis + plan_.result.size() < update_rank(); ++axis) {
      if (proven_different(update_.shape()[axis], 1)) refuse_update({plan_.result.size(), " axes"});
      surplus.push_back(static_cast<std::int64_t>(axis));
    }
    if (!surplus.empty()) update_ = op::Squeeze(update_, {.axes = surplus});
  }

  [[noreturn]] void refuse_update(Pieces selection) const {
    fail(ErrorCode::ShapeMismatch,
         {"an update of shape ", update_.shape(), " does not broadcast to a selection of ", text(selection)});
  }

  /// The update's size at an axis of the selection.
  Dim update_size(std::size_t place) const {
    const std::size_t missing = plan_.result.size() - update_rank();
    return place < missing ? Dim(1) : update_.shape()[place - missing];
  }

  /// Whether broadcasting the update against the value cannot make that larger, and so hide a mistake.
  bool update_fits_whole_axes() const {
    for (std::size_t place = 0; place < plan_.result.size(); ++place) {
      const ResultAxis& axis = plan_.result[place];
      const bool is_equal =
          axis.source == ResultAxis::Whole && proven_equal(update_size(place), value_.shape()[axis.axis]);
      if (!is_equal && update_size(place) != 1) return false;
    }
    return true;
  }

  Value replace_all() {
    const std::size_t rank = value_.shape().rank();
    if (rank == 0) return update_rank() == 0 ? update_ : op::Reshape(update_, std::vector<std::int64_t>());
    if (plan_.result.size() == rank && update_fits_whole_axes()) {
      std::vector<AxisSize> sizes;
      for (std::size_t axis = 0; axis < rank; ++axis) sizes.push_back(value_.size(static_cast<std::int64_t>(axis)));
      return expanded(update_, sizes);
    }
    const std::int64_t first = places_of(plan_, ResultAxis::Whole).front();
    plan_.result[static_cast<std::size_t>(first)].source = ResultAxis::Sliced;
    plan_.cuts.push_back({0, absent, absent, std::int64_t{1}});
    return scatter();
  }

  /// A lone mask is a Where, if every element that it selects gets the same update.
  std::optional<Value> choose_by_mask() const {
    if (plan_.picks.size() != 1 || plan_.picks[0].mask_rank == 0 || !plan_.cuts.empty()) return std::nullopt;
    const Pick& mask = plan_.picks[0];
    const std::size_t after = value_.shape().rank() - static_cast<std::size_t>(mask.axis) - mask.mask_rank;
    if (update_rank() > after || !places_of(plan_, ResultAxis::New).empty() || !update_fits_whole_axes())
      return std::nullopt;
    return op::Where(with_unit_axes(*mask.index.value, 0, after), update_, value_);
  }

  Operand positions_of(const IndexPlan::Cut& cut) const {
    const std::optional<Stride> stride = stride_of(cut, value_.shape()[cut.axis]);
    if (stride && std::cmp_less_equal(stride->count, most_stored_coordinates)) return positions_in(*stride);
    const Value all = op::Range(g_, 0, value_.size(cut.axis), 1);
    const bool is_whole = cut.start.kind == Argument::Kind::Absent && cut.stop.kind == Argument::Kind::Absent &&
                          integer_in(cut.step) == 1;
    const IndexPlan::Cut part{0, cut.start, cut.stop, cut.step};
    return is_whole ? all : apply_cuts(all, {&part, 1});
  }

  /// ScatterND writes along the first axes, so the indexed ones are moved there and back.
  Value scatter() const {
    Axes grid;  // The places in the selection that are not whole axes.
    std::vector<PlacedPick> picks;
    std::size_t end_of_picked = 0;
    auto cut = plan_.cuts.begin();
    for (std::size_t place = 0; place < plan_.result.size(); ++place) {
      const ResultAxis::Source source = plan_.result[place].source;
      if (source != ResultAxis::Whole) grid.push_back(static_cast<std::int64_t>(place));
      if (source == ResultAxis::Picked) end_of_picked = grid.size();
      if (source != ResultAxis::Sliced) continue;
      picks.push_back({{cut->axis, positions_of(*cut), 1}, grid.size()});
      ++cut;
    }
    for (const Pick& pick : plan_.picks) picks.push_back({pick, end_of_picked});
    sort_stably(picks, [](const PlacedPick& a, const PlacedPick& b) { return a.pick.axis < b.pick.axis; });

    const Value coordinates = coordinates_of(g_, picks, grid.size());
    const Axes order = leading_with(axes_of(picks), value_.shape().rank());
    const Value update = arranged_update(grid, coordinates);
    if (has_item(update.shape().dims(), Dim(0))) return value_;
    return permuted(op::ScatterND(permuted(value_, order), coordinates, update), inverse_of(order));
  }

  /// The update with the axes of the grid first, and then the whole ones.
  Value arranged_update(const Axes& grid, Value coordinates) const {
    const Axes order = leading_with(grid, plan_.result.size());
    std::vector<AxisSize> sizes;
    for (std::size_t i = 0; i < order.size(); ++i) {
      const auto place = static_cast<std::size_t>(order[i]);
      const AxisSize& size = sizes.emplace_back(i < grid.size() ? coordinates.size(static_cast<std::int64_t>(i))
                                                                : value_.size(plan_.result[place].axis));
      if (proven_different(update_size(place), 1) && proven_different(update_size(place), size.dim()))
        refuse_update({"the size ", size.dim(), " at axis ", place});
    }
    const std::size_t missing = order.size() - update_rank();
    bool is_in_place = true;
    for (std::size_t i = missing; i < order.size(); ++i) is_in_place = is_in_place && std::cmp_equal(order[i], i);
    if (is_in_place || update_.shape().element_count() == 1) return expanded(update_, sizes);
    return expanded(permuted(with_unit_axes(update_, missing, 0), order), sizes);
  }

  static Value expanded(Value update, const std::vector<AxisSize>& sizes) {
    bool has_sizes = update.shape().rank() == sizes.size();
    for (std::size_t i = 0; has_sizes && i < sizes.size(); ++i)
      has_sizes = proven_equal(update.shape()[i], sizes[i].dim());
    return has_sizes ? update : op::Expand(update, sizes);
  }

  GraphBuilder& g_;
  Value value_;
  IndexPlan plan_;
  Value update_;
};

/// Has every call within `action` report the user's line, and not its own.
template <class Action>
Value on_behalf_of(Value value, SourceLocation location, Action action) {
  Recorder& recorder = Handles::recorder(value, location);
  return recorder.attempt(location, [&] {
    const Recorder::InnerCalls inner(recorder);
    recorder.readable(value);
    return action();
  });
}

}  // namespace detail::numpy_indexing

ONNXDET_API Value Value::operator()(std::span<const Index> indices, SourceLocation location) const {
  using namespace detail::numpy_indexing;
  return on_behalf_of(*this, location, [&] { return Reader(*this, detail::plan_indices(*this, indices)).run(); });
}

ONNXDET_API Value Selection::set(const Operand& update, SourceLocation location) const {
  using namespace detail::numpy_indexing;
  return on_behalf_of(value_, location,
                      [&] { return Writer(value_, detail::plan_indices(value_, indices_), update).run(); });
}

}  // namespace onnxdet::inline v1
