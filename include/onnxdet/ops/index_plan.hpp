// What an index expression asks of each axis, by numpy's rules. Reading and assigning both start from this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "onnxdet/ops/index.hpp"

namespace onnxdet::inline v1::detail {

struct IndexPlan {
  /// A slice that may leave something out. Its bounds are absent, numbers, sizes or int64 scalars.
  struct Cut {
    std::int64_t axis;
    Operand start;
    Operand stop;
    Operand step;
  };

  /// Positions along one axis, or a mask over as many axes as it has. Those that are known are an int64 `Tensor`.
  struct Pick {
    std::int64_t axis;
    Operand index;
    std::size_t rank = 0;  ///< Of the positions. A mask gives a list of them.
    std::size_t mask_rank = 0;

    const Tensor* literal() const { return index.kind == Argument::Kind::Tensor ? &index.held<Tensor>() : nullptr; }
  };

  struct ResultAxis {
    enum Source : std::uint8_t { Whole, Sliced, New, Picked };

    Source source;
    std::int64_t axis = 0;  ///< Of the value, if it is whole or sliced.
  };

  std::vector<Cut> cuts{};
  std::vector<Pick> picks{};
  /// All the arrays are broadcast together, and their axes stand side by side in the result.
  std::size_t picked_rank = 0;
  std::vector<ResultAxis> result{};
};

/// An error for an expression that numpy would refuse, as far as the types tell.
ONNXDET_API IndexPlan plan_indices(Value value, std::span<const Index> indices);

/// The first position and the number of positions that a slice of numbers takes from an axis of known size.
struct Stride {
  std::int64_t first;
  std::int64_t count;
  std::int64_t step;
};
ONNXDET_API std::optional<Stride> stride_of(const IndexPlan::Cut& cut, const Dim& size);

/// Nothing unless it is a plain integer.
inline std::optional<std::int64_t> integer_in(const Argument& operand) {
  if (operand.kind != Argument::Kind::Number) return std::nullopt;
  return static_cast<std::int64_t>(operand.bits);
}

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ops/index_plan.ipp"
#endif
