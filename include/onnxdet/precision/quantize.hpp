// Stores a model's weights as integers, or makes its layers compute in them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/lower/target.hpp"
#include "onnxdet/numbers/value_ranges.hpp"
#include "onnxdet/precision/result.hpp"

namespace onnxdet::inline v1 {

/// How `quantize_weights` rounds.
struct WeightQuantizationOptions {
  DataType dtype = DataType::Int8;  ///< Or `Int4`.
  /// So many weights that go into one sum share a scale. With 0, all those of an output channel do. By default that is
  /// so for int8, and int4 has blocks of 32.
  std::optional<std::int64_t> block{};
  /// Weights that stay as they are, by their names or by those of nodes that read them.
  std::vector<std::string> keep{};
  /// Rules for other operators than ONNX's own.
  OperatorLibrary operators{};
  /// The result runs there. For onnxruntime, a MatMul with blocks of int4 becomes its MatMulNBits.
  Target target{};
};

/// The model with integers for the weights of its MatMul, Gemm, Conv, ConvTranspose, Gather and recurrent nodes. It
/// still computes in floats. The opset is raised if it must be, and the weights are rounded when the model is saved.
ONNXDET_API PrecisionResult quantize_weights(const Model& model, const WeightQuantizationOptions& options = {});

/// What `quantize_activations` leaves in float, and for which runtime it writes.
struct ActivationQuantizationOptions {
  /// Nodes that stay in float, by their names or those of their outputs or weights.
  std::vector<std::string> keep{};
  /// Rules for other operators than ONNX's own.
  OperatorLibrary operators{};
  /// The result runs there. With `plain_onnx()` the integers are signed and symmetric, and otherwise unsigned.
  Target target{};
};

/// Static quantization to 8 bits. Each Conv, Gemm and MatMul with a weight gets the QuantizeLinear and DequantizeLinear
/// nodes from which a runtime makes one integer kernel. `ranges` comes from `calibrate`.
ONNXDET_API PrecisionResult quantize_activations(const Model& model, const ValueRanges& ranges,
                                                 const ActivationQuantizationOptions& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/precision/quantize_activations.ipp"
#include "onnxdet/precision/quantize_weights.ipp"
#endif
