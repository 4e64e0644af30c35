#pragma once

#include <algorithm>
#include <numeric>

#include "onnxdet/base/sort.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::vector<std::size_t> sorted_positions(std::size_t count, PositionOrder less, const void* context) {
  std::size_t in_order = 1;
  while (in_order < count && !less(context, in_order, in_order - 1)) ++in_order;
  if (in_order >= count) return {};
  std::vector<std::size_t> positions(count);
  std::iota(positions.begin(), positions.end(), std::size_t{0});
  std::sort(positions.begin(), positions.end(),
            [&](std::size_t a, std::size_t b) { return a < b ? !less(context, b, a) : less(context, a, b); });
  return positions;
}

}  // namespace onnxdet::inline v1::detail
