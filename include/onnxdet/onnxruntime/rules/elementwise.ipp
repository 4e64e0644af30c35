// Operators that work element by element: activations, quantization, and arithmetic on quantized tensors.
#pragma once

#include <cstddef>

#include "onnxdet/onnxruntime/rules/borrowed_rule.hpp"
#include "onnxdet/onnxruntime/rules/checks.hpp"
#include "onnxdet/onnxruntime/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace contrib_elementwise {

inline void same_type(InferenceContext& node) { node.set_type(0, node.type(0)); }

inline void biased(InferenceContext& node) {
  if (expect_rank_in(node, 0, 1)) expect_shape(node, 1, {node.shape(0)[-1]});
  same_type(node);
}

/// For a type without a kernel onnxruntime runs its formula, in which the bias broadcasts.
inline void fast_gelu(InferenceContext& node) {
  if (!node.has_input(1) || node.dtype(0) == DataType::Float) return biased(node);
  node.set_shape(0, broadcast(node.shape(0), node.shape(1)));
}

inline void murmur_hash(InferenceContext& node) {
  node.set_type(0, {node.int_attribute("positive") == 1 ? DataType::UInt32 : DataType::Int32, node.shape(0)});
}

inline void quantize(InferenceContext& node) {
  const Shape shape = BorrowedRule(node, "QuantizeLinear", 13, 3).output_shape();
  node.set_type(0, {node.has_input(2) ? node.dtype(2) : DataType::UInt8, shape});
}

inline void dequantize(InferenceContext& node) {
  node.set_shape(0, BorrowedRule(node, "DequantizeLinear", 13, 3).output_shape());
}

// In these, a scale and a zero point follow each tensor. Those of the result come last.

inline void quantized_unary(InferenceContext& node) {
  expect_scalars(node, {1, 2, 3, 4});
  same_type(node);
}

inline void quantized_softmax(InferenceContext& node) {
  if (node.shape(0).is_ranked()) resolve_axis(node.int_attribute("axis"), node.shape(0).rank());
  for (const std::size_t input : {1U, 2U, 3U, 4U}) want_elements(node, input, 1);
  same_type(node);
}

inline void quantized_binary(InferenceContext& node) {
  for (const std::size_t input : {1U, 2U, 4U, 5U, 6U, 7U}) require_scalar(node, input);
  node.set_shape(0, broadcast(node.shape(0), node.shape(3)));
}

inline void quantized_where(InferenceContext& node) {
  for (const std::size_t input : {2U, 3U, 5U, 6U, 7U, 8U}) want_elements(node, input, 1);
  node.set_shape(0, broadcast(broadcast(node.shape(0), node.shape(1)), node.shape(4)));
}

inline constexpr Traits pointwise{.elementwise = true};
/// Those that ONNX once had as experiments.
inline constexpr Traits former{.elementwise = true, .ignores_other_attributes = true};
inline constexpr Traits dropout{.random = true, .ignores_other_attributes = true};

inline constexpr RuleEntry rules[] = {
    {"Affine", same_type, former},
    {"BiasDropout", nullptr, dropout},
    {"BiasGelu", biased},
    {"BitmaskBiasDropout", nullptr, dropout},
    {"BitmaskDropout", nullptr, dropout},
    {"DequantizeLinear", dequantize},
    {"FastGelu", fast_gelu},
    {"Gelu", same_type, pointwise},
    {"MemcpyFromHost", same_type},
    {"MemcpyToHost", same_type},
    {"MurmurHash3", murmur_hash, pointwise},
    {"ParametricSoftplus", same_type, former},
    {"QLinearAdd", quantized_binary},
    {"QLinearLeakyRelu", quantized_unary},
    {"QLinearMul", quantized_binary},
    {"QLinearSigmoid", quantized_unary},
    {"QLinearSoftmax", quantized_softmax},
    {"QLinearWhere", quantized_where},
    {"QuantizeLinear", quantize},
    {"QuickGelu", same_type, pointwise},
    {"SampleOp", same_type, pointwise},
    {"Scale", same_type, former},
    {"ScaledTanh", same_type, former},
    {"ThresholdedRelu", same_type, pointwise},
};

}  // namespace contrib_elementwise

ONNXDET_API RuleTable contrib_elementwise_rules() { return contrib_elementwise::rules; }

}  // namespace onnxdet::inline v1::detail
