// The index tensor of GatherND and ScatterND, from the positions along each of several axes.
#pragma once

#include <cstddef>
#include <span>

#include "onnxdet/ops/index_plan.hpp"

namespace onnxdet::inline v1::detail {

/// A pick whose positions vary along the axes of a grid that end before `end`.
struct PlacedPick {
  IndexPlan::Pick pick;
  std::size_t end;
};

/// Larger constants are left for the runtime to compute, so that a short expression cannot make a large file.
inline constexpr std::uint64_t most_stored_coordinates = 4096;

/// Broadcasts the picks to a grid of `rank` axes. One more axis, the last, lists the position along each picked axis.
ONNXDET_API Value coordinates_of(GraphBuilder& g, std::span<const PlacedPick> picks, std::size_t rank);

/// Gives the value a new axis of size 1 at the first `before` places, and at the last `after`.
ONNXDET_API Value with_unit_axes(Value value, std::size_t before, std::size_t after);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ops/index_coordinates.ipp"
#endif
