// Rounds a weight to integer levels, in integer code and piece by piece.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "onnxdet/core/tensor.hpp"
#include "onnxdet/simplify/real.hpp"

namespace onnxdet::inline v1::detail {

/// Which elements share a scale: all that have one index along `axis`, or with a `block`, so many in a row along it.
struct Sharing {
  std::size_t axis = 0;
  std::int64_t block = 0;
};

/// The scales of a weight, of its own element type, in the shape that DequantizeLinear takes. Nothing if the weight
/// holds an infinity or a NaN.
///
/// With 8 bits the largest magnitude becomes level 127. With 4 it becomes -8, which has no positive match, so that no
/// level is wasted; a scale may then be negative. No scale is 0, or less than its entry in `least`, if that has any.
ONNXDET_API std::optional<Tensor> scales_for(const Tensor& weight, Sharing sharing, int bits,
                                             std::span<const Real> least = {});

/// Each element over its scale, rounded to the nearest level and from a half to the even one. An unsigned type counts
/// from the middle of its range. It is computed when it is read.
ONNXDET_API Tensor levels_of(const Tensor& weight, const Tensor& scales, Sharing sharing, DataType dtype);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/precision/levels.ipp"
#endif
