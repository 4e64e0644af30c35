// What the two quantizers share: their frame, and the DequantizeLinear that takes the place of a weight.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "onnxdet/precision/levels.hpp"
#include "onnxdet/precision/result.hpp"
#include "onnxdet/transform/typed_editor.hpp"

namespace onnxdet::inline v1::detail {

inline constexpr int first_with_channel_scales = 13;

/// It either changes the model, or leaves it alone and returns a higher opset that it needs for that.
using Quantizer = std::function<std::optional<int>(TypedEditor& typed, PrecisionResult& result)>;

/// An error if the result has more errors for the target than the source.
ONNXDET_API PrecisionResult run_quantizer(const Model& model, const OperatorLibrary& operators, const Target& target,
                                          const Quantizer& quantizer);

/// What stands behind any Identity nodes, with which PyTorch shares equal weights.
ONNXDET_API ValueId behind_identities(const ModelData& model, ValueId value);

/// The level that stands for 0, once for each scale.
ONNXDET_API Tensor zero_points(DataType dtype, const Shape& shape);

/// Defines the weight anew, as a DequantizeLinear, so that all its readers still share it. Returns that node's inputs.
ONNXDET_API std::vector<ValueId> dequantize_in_place(ModelEditor& editor, ValueId weight, const Tensor& levels,
                                                     const Tensor& scales, Sharing sharing);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/precision/quantizing.ipp"
#endif
