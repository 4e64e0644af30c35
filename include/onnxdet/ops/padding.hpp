// TensorFlow's SAME padding, as a Pad in front of a convolution or MaxPool that has none.
//
// ONNX's `auto_pad` says the same, but runtimes get it wrong with dilations or long strides, and an explicit `pads`
// cannot follow a symbolic size.
#pragma once

#include <cstdint>
#include <vector>

#include "onnxdet/builder/calls/operand.hpp"

namespace onnxdet::inline v1 {

/// The rest of the window that `pad_same` pads for.
struct PadSameOptions {
  /// One for each spatial axis, or none for all ones.
  std::vector<std::int64_t> dilations{};
  /// Puts an odd element before the data and not after it, as SAME_LOWER does.
  bool lower = false;
  /// As `dilations`.
  std::vector<std::int64_t> strides{};
  /// What to pad with, if not zero. A MaxPool needs the lowest value, and none suits an AveragePool.
  Operand value = absent;
};

/// Pads the last axes of `x`, one for each size of the kernel, so that `ceil(size / stride)` windows fit on each. It
/// takes one node where the padding is the same at every size, and otherwise nine and opset 11.
ONNXDET_API Value pad_same(Value x, const ListView<std::int64_t>& kernel_shape, const PadSameOptions& options = {},
                           SourceLocation location = SourceLocation::current());

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/ops/padding.ipp"
#endif
