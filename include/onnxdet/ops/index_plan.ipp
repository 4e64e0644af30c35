#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/ops/generated/functions.hpp"
#include "onnxdet/ops/index_plan.hpp"

namespace onnxdet::inline v1::detail {
namespace index_plans {

using Pick = IndexPlan::Pick;
using ResultAxis = IndexPlan::ResultAxis;

/// Null for a number or a size.
inline const Type* type_of(const Operand& operand) {
  if (operand.value) return &operand.value->type();
  return operand.kind == Argument::Kind::Tensor ? &operand.held<Tensor>().type() : nullptr;
}

inline bool is_mask(const Operand& operand) {
  const Type* type = type_of(operand);
  return type != nullptr && type->is_tensor() && type->dtype() == DataType::Bool;
}

/// The rank of positions or of a mask.
inline std::size_t checked_rank(const Operand& operand) {
  const Type* type = type_of(operand);
  if (type == nullptr) return 0;
  if (!type->is_tensor() || (!is_integer(type->dtype()) && !is_mask(operand)))
    fail(ErrorCode::TypeMismatch, {"an index must hold integers or bools, but is ", *type});
  if (!type->shape().is_ranked()) fail(ErrorCode::ShapeMismatch, {"the rank of an index must be known"});
  if (is_mask(operand) && type->shape().rank() == 0)
    fail(ErrorCode::ShapeMismatch, {"a mask needs an axis; use op::If or op::Where for a single condition"});
  return type->shape().rank();
}

/// How many axes of the value an item takes.
inline std::size_t width_of(const Index& index) {
  if (index.kind == Index::Kind::Positions) return is_mask(index.operand) ? checked_rank(index.operand) : 1;
  return index.kind == Index::Kind::Slice ? 1 : 0;
}

/// Numbers and values become int64.
inline Operand widened(const Operand& operand) {
  if (operand.value && operand.value->dtype() != DataType::Int64) return op::Cast(operand, DataType::Int64);
  if (operand.kind != Argument::Kind::Number) return operand;
  const Encoded number = encode(decode(operand.dtype, operand.bits), DataType::Int64);
  return number.fit == Fit::Exact ? static_cast<std::int64_t>(number.bits) : INT64_MAX;
}

inline Operand checked_bound(const Operand& bound) {
  if (is_mask(bound) || checked_rank(bound) != 0)
    fail(ErrorCode::TypeMismatch, {"a bound of a slice must be an integer scalar, but is ", *type_of(bound)});
  return widened(bound);
}

/// On an axis of known size they count from the front, which every opset takes.
inline Tensor checked_positions(const Tensor& positions, const Shape& shape, std::int64_t axis) {
  std::vector<std::int64_t> numbers = integers_of(positions.cast(DataType::Int64));
  for (std::int64_t& number : numbers) {
    const bool has_wrapped = number < 0 && positions.dtype() == DataType::UInt64;
    const std::int64_t size = shape[axis].is_static() ? shape[axis].size() : INT64_MAX;
    if (has_wrapped || number < -size || number >= size)
      fail(ErrorCode::ShapeMismatch, {"index ", number, " is outside axis ", axis, " of ", shape});
    if (number < 0 && shape[axis].is_static()) number += size;
  }
  return Tensor::of(numbers, positions.shape());
}

class Planner {
 public:
  explicit Planner(const Shape& shape) : shape_(shape) {}

  IndexPlan run(std::span<const Index> indices) && {
    const std::size_t rest = spare_axes(indices);
    std::size_t runs_of_picks = 0;
    std::size_t place = 0;
    bool follows_pick = false;
    for (const Index& index : indices) {
      const bool picks = index.kind == Index::Kind::Positions;
      if (picks && !follows_pick) place = ++runs_of_picks == 1 ? plan_.result.size() : 0;
      follows_pick = picks;
      if (picks) add_pick(index.operand);
      if (index.kind == Index::Kind::Slice) add_slice(index);
      if (index.kind == Index::Kind::NewAxis) plan_.result.push_back({ResultAxis::New});
      if (index.kind == Index::Kind::Ellipsis) keep(rest);
    }
    keep(shape_.rank() - static_cast<std::size_t>(axis_));
    // As in numpy, the picked axes take the place of their indices if these are neighbours, and otherwise come first.
    for (const Pick& pick : plan_.picks) plan_.picked_rank = std::max(plan_.picked_rank, pick.rank);
    plan_.result.insert(plan_.result.begin() + static_cast<std::ptrdiff_t>(place), plan_.picked_rank,
                        {ResultAxis::Picked});
    return std::move(plan_);
  }

 private:
  std::size_t spare_axes(std::span<const Index> indices) const {
    std::size_t taken = 0;
    std::size_t ellipses = 0;
    for (const Index& index : indices) {
      taken += width_of(index);
      ellipses += index.kind == Index::Kind::Ellipsis ? 1 : 0;
    }
    if (ellipses > 1) fail(ErrorCode::InvalidArgument, {"an index expression may have only one ellipsis"});
    if (taken > shape_.rank())
      fail(ErrorCode::ShapeMismatch, {"the indices take ", taken, " axes, but the shape is ", shape_});
    return shape_.rank() - taken;
  }

  void keep(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) plan_.result.push_back({ResultAxis::Whole, axis_++});
  }

  void add_slice(const Index& index) {
    IndexPlan::Cut cut{axis_, checked_bound(index.operand), checked_bound(index.stop), checked_bound(index.step)};
    if (cut.step.kind == Argument::Kind::Absent) cut.step = std::int64_t{1};
    if (integer_in(cut.step) == 0) fail(ErrorCode::InvalidArgument, {"the step of a slice must not be 0"});
    if (is_whole(cut)) return keep(1);
    plan_.cuts.push_back(std::move(cut));
    plan_.result.push_back({ResultAxis::Sliced, axis_++});
  }

  bool is_whole(const IndexPlan::Cut& cut) const {
    const Dim& size = shape_[cut.axis];
    if (const std::optional<Stride> stride = stride_of(cut, size))
      return size == stride->count && (stride->step == 1 || stride->count <= 1);
    const bool from_front = cut.start.kind == Argument::Kind::Absent || integer_in(cut.start) == 0;
    const bool is_size = cut.stop.kind == Argument::Kind::Dim && proven_equal(cut.stop.held<Dim>(), size);
    return integer_in(cut.step) == 1 && from_front && (cut.stop.kind == Argument::Kind::Absent || is_size);
  }

  void add_pick(const Operand& index) {
    const std::size_t rank = checked_rank(index);
    if (is_mask(index)) return add_mask(index, rank);
    Pick pick{axis_++, widened(index), rank};
    if (const std::optional<std::int64_t> number = integer_in(pick.index)) pick.index = Tensor::scalar(*number);
    if (pick.literal() != nullptr) pick.index = checked_positions(*pick.literal(), shape_, pick.axis);
    plan_.picks.push_back(std::move(pick));
  }

  void add_mask(const Operand& mask, std::size_t rank) {
    const Shape& sizes = type_of(mask)->shape();
    const std::int64_t first = std::exchange(axis_, axis_ + static_cast<std::int64_t>(rank));
    for (std::int64_t axis = first; axis < axis_; ++axis) {
      if (proven_different(sizes[axis - first], shape_[axis]))
        fail(ErrorCode::ShapeMismatch, {"a mask of shape ", sizes, " does not fit ", shape_, " at axis ", first});
    }
    if (mask.value) return plan_.picks.push_back({first, mask, 1, rank});

    // A mask that is known stands for the positions of its true elements.
    const std::vector<std::uint64_t> flags = element_bits(mask.held<Tensor>());
    std::vector<std::vector<std::int64_t>> positions(rank);
    for (std::size_t element = 0; element < flags.size(); ++element) {
      auto rest = static_cast<std::int64_t>(element);
      for (std::size_t axis = rank; flags[element] != 0 && axis-- > 0; rest /= sizes[axis].size())
        positions[axis].push_back(rest % sizes[axis].size());
    }
    for (std::size_t i = 0; i < rank; ++i)
      plan_.picks.push_back({first + static_cast<std::int64_t>(i), Tensor::of(positions[i]), 1});
  }

  const Shape& shape_;
  IndexPlan plan_;
  std::int64_t axis_ = 0;
};

}  // namespace index_plans

ONNXDET_API IndexPlan plan_indices(Value value, std::span<const Index> indices) {
  if (!value.type().is_tensor() || !value.shape().is_ranked())
    fail(ErrorCode::ShapeMismatch, {"only a tensor of known rank can be indexed, but this is ", value.type()});
  return index_plans::Planner(value.shape()).run(indices);
}

ONNXDET_API std::optional<Stride> stride_of(const IndexPlan::Cut& cut, const Dim& size) {
  const auto is_fixed = [](const Operand& bound) { return bound.kind == Argument::Kind::Absent || integer_in(bound); };
  const std::optional<std::int64_t> given_step = integer_in(cut.step);
  if (!size.is_static() || !is_fixed(cut.start) || !is_fixed(cut.stop) || !given_step) return std::nullopt;
  const std::int64_t step = std::max(*given_step, -INT64_MAX);
  const std::int64_t low = step > 0 ? 0 : -1;
  const std::int64_t high = low + size.size();
  const auto place = [&](const Operand& bound, std::int64_t fallback) {
    const std::optional<std::int64_t> given = integer_in(bound);
    return given ? std::clamp(*given < 0 ? *given + size.size() : *given, low, high) : fallback;
  };
  const std::int64_t first = place(cut.start, step > 0 ? low : high);
  const std::int64_t reach = (place(cut.stop, step > 0 ? high : low) - first) * (step > 0 ? 1 : -1);
  if (reach <= 0) return Stride{0, 0, 1};
  const std::int64_t count = (reach - 1) / (step > 0 ? step : -step) + 1;
  return Stride{first, count, count > 1 ? step : 1};
}

}  // namespace onnxdet::inline v1::detail
