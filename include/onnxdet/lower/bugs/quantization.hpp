// Bugs of the operators on quantized numbers.
#pragma once

#include <bit>
#include <cstdint>
#include <numeric>
#include <vector>

#include "onnxdet/infer/common.hpp"
#include "onnxdet/lower/bugs/known_bug.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail::quantization_bugs {

inline constexpr std::string_view rearranging = "MaxPool Reshape Slice Squeeze Transpose Unsqueeze";

/// The optimizer quantizes the result again behind the operators that only rearrange it.
inline bool is_quantized_again(const JudgedNode& node) {
  const bool has_one_scale = !node.shape(1).is_static() || node.shape(1).element_count() == 1;
  return node.may_be_read_by({has_one_scale ? rearranging : "Transpose"});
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

inline bool is_dequantized(const Traced& value) { return value.is("DequantizeLinear"); }
inline bool has_several_scales(const Traced& value) {
  return is_dequantized(value) && value.input(1).shape().element_count() != 1;
}

/// The same bug as seen from the node that rearranges, so that a builder need not assume the worst.
inline bool rearranges_signed_data(const JudgedNode& node) {
  if (!node.type(0).is_tensor() || !is_floating(node.dtype(0))) return false;
  const Traced data = node.operand(0);
  return is_dequantized(data) && !has_several_scales(data) && data.input(0).dtype() != DataType::UInt8 &&
         (!data.input(2) || data.input(0).dtype() == DataType::Int32);
}

/// Emits the DequantizeLinear that makes an input again, in a form that says its type.
template <std::size_t Input>
void dequantize_plainly(Rewrite& node) {
  const Producer producer = node.emitter.producer(traced_input(node, Input).source().id());
  const Call call{"DequantizeLinear",
                  {producer.inputs.begin(), producer.inputs.end()},
                  {producer.attributes.begin(), producer.attributes.end()}};
  const Type* type = node.emitter.type(node.input(Input));
  Rewrite again(node.emitter, call, require_signature(call.name, node.target()), {&type, 1});
  again.stay();
  (node.dtype(call.inputs[0]) == DataType::Int32 ? multiply_by_scale : state_zero_point)(again);
  node.set_input(Input, again.run()[0]);
}

/// From this opset the new QuantizeLinear can state its type, which it does from 1.27. It then takes an int8 zero point
/// for a uint8 one.
inline constexpr int first_with_output_type = 21;

inline bool rearranges_int8_with_zero_point(const JudgedNode& node) {
  if (node.opset < first_with_output_type || !node.type(0).is_tensor() || !is_floating(node.dtype(0))) return false;
  const Traced data = node.operand(0);
  return is_dequantized(data) && !has_several_scales(data) && data.input(2).dtype() == DataType::Int8 &&
         !data.is_foldable() && node.may_be_read_by({.operators = "QuantizeLinear", .is_absent = true});
}

/// A zero point would trade the bug for that of the later releases.
inline void keep_signed_data(Rewrite& node) {
  const bool is_int8 = traced_input(node, 0).source().input(0).dtype() == DataType::Int8;
  (is_int8 && node.target() >= first_with_output_type ? barrier_before<0> : dequantize_plainly<0>)(node);
}

inline bool reverses_scaled_axis(const JudgedNode& node) {
  return node.attribute("perm") == nullptr && has_several_scales(node.operand(0));
}

inline void state_order(Rewrite& node) {
  Integers order(node.rank(node.input(0)));
  std::iota(order.rbegin(), order.rend(), 0);
  node.set({"perm", order});
}

inline constexpr std::int64_t largest_block = 256;

/// It fuses the two nodes into a MatMulNBits where the size of a block is a power of two.
inline bool multiplies_large_blocks(const JudgedNode& node) {
  if (!node.has_rank(1, 2) || !is_floating(node.dtype(1))) return false;
  Traced weights = node.operand(1);
  if (weights.is("Transpose")) weights = weights.operand(0);
  const std::int64_t block = is_dequantized(weights) ? weights.int_attribute("block_size", 0) : 0;
  return block > largest_block && std::has_single_bit(static_cast<std::uint64_t>(block)) && weights.is_foldable();
}

// Two dequantized inputs make a node one on integers, which wants a scale for each column of the second at most.

inline bool has_scales_by_row(const JudgedNode& node) {
  const Traced weights = node.operand(1);
  if (!has_several_scales(weights) || !is_dequantized(node.operand(0)) || !weights.input(1).has_rank(1) ||
      !node.has_rank(1, 2))
    return false;
  const bool is_by_row = weights.int_attribute("axis", 1) % 2 == 0;
  return is_by_row != (node.int_attribute("transB") != 0);
}

inline bool has_scales_without_zero_points(const JudgedNode& node) {
  const Traced weights = node.operand(1);
  return has_several_scales(weights) && !weights.input(2) && is_dequantized(node.operand(0));
}

/// It quantizes the bias with the product of the two scales, whatever factors the node has.
inline bool scales_quantized_bias(const JudgedNode& node) {
  const auto is_one = [&](std::string_view name) {
    return node.attribute(name) == nullptr || AttributeAccess::float_bits(*node.attribute(name)) == bits_of(1.0F);
  };
  return node.has_input(2) && !(is_one("alpha") && is_one("beta")) && is_dequantized(node.operand(0)) &&
         is_dequantized(node.operand(1));
}

inline bool quantizes_sum_of_scaled_axes(const JudgedNode& node) {
  const Traced sum = node.operand(0);
  return sum.is("Add Mul") && is_dequantized(sum.operand(0)) && is_dequantized(sum.operand(1)) &&
         !(sum.operand(0).input(1).has_rank(0) && sum.operand(1).input(1).has_rank(0));
}

inline constexpr std::string_view takes_for_uint8 =
    "quantizes its result again, and takes the signed data before it for uint8";

using enum Harm;

inline constexpr KnownBug rows[] = {
    {"filter-zero-points", "ConvInteger", every_release, Fails, "fails on a zero point for each filter",
     has_several_zero_points},
    {"quantized-blocks", "DequantizeLinear QuantizeLinear", up_to(18), Fails,
     "ignores 'block_size', and fails on the scales",
     [](const JudgedNode& node) { return node.int_attribute("block_size") > 0; }},
    {"requantized-int32", "DequantizeLinear", up_to(27), FailsIfOptimized,
     "quantizes int32 again when it optimizes, which it cannot",
     [](const JudgedNode& node) { return node.dtype(0) == DataType::Int32 && is_quantized_again(node); },
     multiply_by_scale},
    {"missing-zero-point", "DequantizeLinear", up_to(27), FailsIfOptimized,
     "takes the data for uint8 when it optimizes, unless there is a zero point", is_taken_for_uint8, state_zero_point},
    {"missing-zero-point", rearranging, up_to(26), WrongIfOptimized, takes_for_uint8, rearranges_signed_data,
     keep_signed_data},
    {"missing-zero-point", rearranging, since(27), WrongIfOptimized, takes_for_uint8,
     [](const JudgedNode& node) { return node.opset < first_with_output_type && rearranges_signed_data(node); },
     keep_signed_data},
    {"requantized-int8", rearranging, since(27), FailsIfOptimized,
     "quantizes its int8 result again, and then refuses the zero point", rearranges_int8_with_zero_point,
     barrier_before<0>},
    {"transposed-scales", "Transpose", between(17, 30), FailsIfOptimized,
     "needs a 'perm' to move it past a DequantizeLinear with several scales", reverses_scaled_axis, state_order},
    {"large-blocks", "Gemm MatMul", between(19, 29), WrongIfOptimized,
     "fuses it with weights in blocks above 256, for which its kernel gives 0 or NaN", multiplies_large_blocks,
     barrier_before<1>},
    {"row-scales", "Gemm MatMul", every_release, WrongIfOptimized,
     "computes it on integers, and takes the scales of the rows for those of the columns", has_scales_by_row,
     barrier_before<1>},
    {"quantized-bias", "Gemm", every_release, WrongIfOptimized,
     "computes it on integers, and then scales the bias by 'alpha' too", scales_quantized_bias, barrier_before<0>},
    {"missing-zero-point", "Gemm", every_release, FailsIfOptimized,
     "computes it on integers, and then needs a zero point for each scale", has_scales_without_zero_points,
     dequantize_plainly<1>},
    {"quantized-sum", "QuantizeLinear", every_release, FailsIfOptimized,
     "computes the Add or Mul before it on integers, and then needs scalar scales", quantizes_sum_of_scaled_axes,
     barrier_before<0>},
    {"large-blocks", "MatMulNBits", every_release, Wrong, "gives 0 or NaN for blocks above 256",
     [](const JudgedNode& node) { return node.int_attribute("block_size") > largest_block; }, nullptr, "com.microsoft"},
};

}  // namespace onnxdet::inline v1::detail::quantization_bugs
