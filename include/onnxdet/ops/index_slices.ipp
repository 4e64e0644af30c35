#pragma once

#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/builder/graph_builder.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/ops/generated/functions.hpp"
#include "onnxdet/ops/index_slices.hpp"

namespace onnxdet::inline v1::detail {
namespace index_slices {

using Cut = IndexPlan::Cut;

inline constexpr int first_opset_with_steps = 10;

inline Operand or_else(const Operand& bound, std::int64_t fallback) {
  return bound.kind != Argument::Kind::Absent ? bound : Operand(fallback);
}

/// The cuts are in ONNX's terms, with every bound given.
inline Value write_slice(Value value, std::span<const Cut> cuts) {
  if (cuts.empty()) return value;
  const auto column = [&](Operand Cut::* field) {
    std::vector<Argument> items;
    for (const Cut& cut : cuts) items.push_back(cut.*field);
    return operand_list(std::move(items));
  };
  std::vector<std::int64_t> axes;
  for (const Cut& cut : cuts) axes.push_back(cut.axis);
  const bool has_steps = any_of(cuts, [](const Cut& cut) { return integer_in(cut.step) != 1; });
  return op::Slice(value, column(&Cut::start), column(&Cut::stop),
                   {.axes = axes, .steps = has_steps ? column(&Cut::step) : Operand(absent)});
}

inline Cut exact_cut(std::int64_t axis, const Stride& stride) {
  const std::int64_t last = stride.first + (stride.count - 1) * stride.step;
  const std::int64_t stop = stride.step > 0 ? last + 1 : last > 0 ? last - 1 : INT64_MIN;
  return {axis, stride.first, stop, stride.step};
}

/// Whether the start is known not to lie before the front, so that ONNX's Slice goes backward as Python's does.
inline bool starts_within(const Operand& start, const Dim& size) {
  if (start.kind == Argument::Kind::Absent) return true;
  if (start.value) return false;
  if (start.kind == Argument::Kind::Dim && start.held<Dim>().is_unknown()) return true;  // It is an axis's size.
  const Dim first = integer_in(start) ? Dim::integer(*integer_in(start)) : start.held<Dim>();
  return proven_at_most(-1, first) || proven_at_most(0 - size, first);
}

/// Going backward, onnxruntime reads the largest integers as "to the front". They should take nothing, as -1 does.
inline bool may_be_misread(const Operand& stop) { return stop.value || integer_in(stop) >= INT32_MAX; }

inline Operand backward_stop(const Operand& stop) {
  if (!may_be_misread(stop)) return or_else(stop, INT64_MIN);
  return stop.value ? Operand(op::Where(op::Less(stop, INT32_MAX), stop, -1)) : Operand(std::int64_t{-1});
}

class Slicer {
 public:
  explicit Slicer(Value value) : value_(value) {}

  void add(const Cut& cut) {
    const std::optional<Stride> stride = stride_of(cut, value_.shape()[cut.axis]);
    const bool has_sign = integer_in(cut.step) || (!cut.step.value && is_positive(cut.step.held<Dim>()));
    if (stride && stride->step != 1 && value_.builder().opset() < first_opset_with_steps) {
      value_ = op::Gather(value_, positions_in(*stride), {.axis = cut.axis});
    } else if (stride) {
      cuts_.push_back(exact_cut(cut.axis, *stride));
    } else if (!has_sign) {
      add_either_way(cut);
    } else if (integer_in(cut.step).value_or(1) > 0) {
      cuts_.push_back({cut.axis, or_else(cut.start, 0), or_else(cut.stop, INT64_MAX), cut.step});
    } else {
      add_backward(cut);
    }
  }

  Value finish() const { return write_slice(write_slice(value_, crops_), cuts_); }

 private:
  /// An unknown one is the size of an axis.
  static bool is_positive(const Dim& step) { return step.is_unknown() || proven_at_most(0, step); }

  void add_backward(const Cut& cut) {
    const std::optional<std::int64_t> start = integer_in(cut.start);
    const Operand stop = backward_stop(cut.stop);
    const std::optional<std::int64_t> end = integer_in(stop);
    if (starts_within(cut.start, value_.shape()[cut.axis])) {
      cuts_.push_back({cut.axis, or_else(cut.start, -1), stop, cut.step});
    } else if (start && end) {
      // What lies after the start is cut off first, which leaves nothing if the axis is too short.
      crops_.push_back({cut.axis, std::int64_t{0}, *start + 1, std::int64_t{1}});
      const std::int64_t moved = *end >= 0 || *end == INT64_MIN ? *end : *end < *start ? *end - (*start + 1) : -1;
      cuts_.push_back({cut.axis, std::int64_t{-1}, moved, cut.step});
    } else {
      cuts_.push_back({cut.axis, cut.start, op::Where(is_before_front(cut), 0, scalar(stop)), cut.step});
    }
  }

  void add_either_way(const Cut& cut) {
    const Value backward = op::Less(scalar(cut.step), 0);
    Cut written = cut;
    if (cut.stop.kind == Argument::Kind::Absent || may_be_misread(cut.stop))
      written.stop = op::Where(backward, backward_stop(cut.stop), or_else(cut.stop, INT64_MAX));
    if (cut.start.kind == Argument::Kind::Absent) written.start = op::Where(backward, -1, 0);
    if (!starts_within(cut.start, value_.shape()[cut.axis]))
      written.stop = op::Where(op::And(backward, is_before_front(cut)), 0, scalar(written.stop));
    cuts_.push_back(std::move(written));
  }

  Value scalar(const Operand& bound) const { return value_.builder().value(bound, DataType::Int64); }

  Value is_before_front(const Cut& cut) const {
    const Dim& size = value_.shape()[cut.axis];
    return op::Less(scalar(cut.start), size.is_static() ? Operand(-size.size()) : op::Neg(value_.size(cut.axis)));
  }

  Value value_;
  std::vector<Cut> crops_;
  std::vector<Cut> cuts_;
};

}  // namespace index_slices

ONNXDET_API Value apply_cuts(Value value, std::span<const IndexPlan::Cut> cuts) {
  index_slices::Slicer slicer(value);
  for (const IndexPlan::Cut& cut : cuts) slicer.add(cut);
  return slicer.finish();
}

ONNXDET_API Tensor positions_in(const Stride& stride) {
  std::vector<std::int64_t> positions;
  for (std::int64_t i = 0; i < stride.count; ++i) positions.push_back(stride.first + i * stride.step);
  return Tensor::of(positions);
}

ONNXDET_API Operand operand_list(std::vector<Argument> items) { return Operand::of(Argument(std::move(items))); }

}  // namespace onnxdet::inline v1::detail
