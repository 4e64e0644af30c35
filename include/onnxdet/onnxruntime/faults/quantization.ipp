// Faults of the operators on quantized numbers.
#pragma once

#include <cstdint>
#include <vector>

#include "onnxdet/infer/common.hpp"
#include "onnxdet/onnxruntime/faults.hpp"
#include "onnxdet/opset/common.hpp"

namespace onnxdet::inline v1::detail {
namespace ort_quantization_faults {

/// The optimizer quantizes the result again behind the operators that only rearrange it.
inline bool is_quantized_again(const JudgedNode& node) {
  const bool has_one_scale = !node.shape(1).is_static() || node.shape(1).element_count() == 1;
  return node.may_be_read_by({has_one_scale ? "MaxPool Reshape Slice Squeeze Transpose Unsqueeze" : "Transpose"});
}

inline bool is_taken_for_uint8(const JudgedNode& node) {
  return !node.has_input(2) && node.dtype(0) != DataType::UInt8 && is_quantized_again(node);
}

/// The zero point of int32 data is always 0.
inline void multiply_by_scale(Rewrite& node) {
  const ValueId x = node.input(0);
  ValueId scale = node.input(1);
  if (node.attribute("block_size") != nullptr && node.int_attribute("block_size") != 0) node.refuse({"in blocks"});
  if (node.rank(scale) == 1) {
    Integers sizes(node.rank(x), 1);
    if (node.dim(scale, 0) != 1) sizes[resolve_axis(node.int_attribute("axis"), sizes.size())] = -1;
    scale = node.op("Reshape", {scale, node.integers(sizes)});
  }
  const ValueId product = node.op("Mul", {node.cast(x, DataType::Float), node.cast(scale, DataType::Float)});
  node.replace({node.cast(product, node.output_type(0) != nullptr ? node.output_type(0)->dtype() : node.dtype(scale))});
}

inline bool has_several_zero_points(const JudgedNode& node) {
  const Dim count = node.has_input(3) ? node.shape(3).element_count() : 1;
  return count.is_static() && count != 1;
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
    {"ConvInteger", every_release, "fails on a zero point for each filter", has_several_zero_points},
    {"DequantizeLinear", every_release, "quantizes int32 again when it optimizes, which it cannot",
     [](const JudgedNode& node) { return node.dtype(0) == DataType::Int32 && is_quantized_again(node); },
     multiply_by_scale},
    {"DequantizeLinear", every_release, "takes the data for uint8 when it optimizes, unless there is a zero point",
     is_taken_for_uint8, state_zero_point},
};

}  // namespace ort_quantization_faults

ONNXDET_API FaultTable quantization_faults() { return ort_quantization_faults::faults; }

}  // namespace onnxdet::inline v1::detail
