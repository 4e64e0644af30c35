// Faults of the operators on quantized numbers.
#pragma once

#include <cstdint>
#include <vector>

#include "onnxdet/onnxruntime/faults.hpp"
#include "onnxdet/opset/common.hpp"

namespace onnxdet::inline v1::detail {
namespace ort_quantization_faults {

/// The optimizer quantizes the result again behind these operators, and without a zero point it takes uint8 for that.
inline bool is_requantized_as_uint8(const JudgedNode& node) {
  if (node.has_input(2) || node.dtype(0) == DataType::UInt8) return false;
  const bool has_one_scale = !node.shape(1).is_static() || node.shape(1).element_count() == 1;
  return node.may_be_read_by(has_one_scale ? "Identity MaxPool Reshape Slice Squeeze Transpose Unsqueeze"
                                           : "Identity Transpose");
}

inline void state_zero_point(Rewrite& node) {
  const Shape* shape = node.known_shape(node.input(1));
  const Tensor zero = Tensor::scalar(0).cast(node.dtype(node.input(0)));
  if (shape != nullptr && shape->is_static()) {
    const std::vector<std::uint64_t> zeros(static_cast<std::size_t>(shape->element_count().size()), 0);
    node.set_input(2, node.emitter.literal(tensor_from_bits(zero.dtype(), *shape, zeros)));
  } else {
    const ValueId sizes = node.op("Shape", {node.input(1)});
    node.set_input(2, node.op("ConstantOfShape", {sizes}, {{"value", zero.reshape({1})}}));
  }
}

inline constexpr KnownFault faults[] = {
    {"DequantizeLinear", every_release, "takes the data for uint8 when it optimizes, unless there is a zero point",
     is_requantized_as_uint8, state_zero_point},
};

}  // namespace ort_quantization_faults

ONNXDET_API FaultTable quantization_faults() { return ort_quantization_faults::faults; }

}  // namespace onnxdet::inline v1::detail
