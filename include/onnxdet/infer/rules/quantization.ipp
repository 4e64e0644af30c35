// Linear quantization, and the products of quantized matrices. Quantized convolutions are with the other convolutions.
/// Whether a scale is known to hold more than the one number that serves a whole tensor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace quantization {

inline bool is_list(const Shape& scale) {
  return scale.is_ranked() && scale.rank() > 0 && (scale.rank() > 1 || (scale[0].is_static() && scale[0] != 1));
}

/// Inputs 1 and 2, the scale and the zero point, serve the whole of input 0, each slice of an axis, or each block.
inline void check_granularity(const InferenceContext& node) {
  const Shape& data = node.shape(0);
  const std::int64_t block = bounded_attribute(node, "block_size", 0);
  const bool listed = is_list(node.shape(1)) || (node.has_input(2) && is_list(node.shape(2)));
  if (node.version() < 13) {
    require_scalar(node, 1, ScalarForm::AlsoOneElement);
    require_scalar(node, 2, ScalarForm::AlsoOneElement);
  } else if (data.is_ranked() && (listed || block > 0)) {
    const std::size_t axis = resolve_axis(node.int_attribute("axis"), data.rank());
    std::vector<Dim> dims = {data[axis]};
    if (block > 0) {
      dims = data.dims();
      dims[axis] = (dims[axis] - 1) / block + 1;
    }
    expect_shape(node, 2, expect_shape(node, 1, dims));
  }
}

inline void quantize_linear(InferenceContext& node) {
  check_granularity(node);
  const DataType implied = node.has_input(2) ? node.dtype(2) : DataType::UInt8;
  const DataType dtype = dtype_attribute(node, "output_dtype").value_or(implied);
  if (node.has_input(2) && dtype != implied) {
    fail(ErrorCode::TypeMismatch,
         {"attribute 'output_dtype' is ", dtype, ", but ", node.input_name(2), " is ", implied});
  }
  node.set_type(0, {dtype, node.shape(0)});
}

inline void dequantize_linear(InferenceContext& node) {
  check_granularity(node);
  node.set_type(0, {dtype_attribute(node, "output_dtype").value_or(node.dtype(1)), node.shape(0)});
}

inline void dynamic_quantize_linear(InferenceContext& node) {
  node.set_shape(0, node.shape(0));
  node.set_shape(1, {});
  node.set_shape(2, {});
}

/// A scale or zero point has one number for the whole matrix, or one for each line along `axis`, which is -2 or -1.
inline void check_per_line(const InferenceContext& node, std::size_t input, std::size_t matrix, int axis) {
  const Shape& shape = node.shape(matrix);
  if (!node.has_input(input) || !is_list(node.shape(input)) || !shape.is_ranked() || shape.rank() < 2) return;
  if (node.shape(input).rank() == 1) {
    expect_shape(node, input, {shape[axis]});
  } else {
    require_broadcast_to(node, input, shape);
  }
}

inline void matmul_integer(InferenceContext& node) {
  node.set_shape(0, matmul_shape(node.shape(0), node.shape(1)));
  check_per_line(node, 2, 0, -2);
  check_per_line(node, 3, 1, -1);
}

inline void qlinear_matmul(InferenceContext& node) {
  node.set_shape(0, matmul_shape(node.shape(0), node.shape(3)));
  for (const std::size_t input : {1U, 2U}) check_per_line(node, input, 0, -2);
  for (const std::size_t input : {4U, 5U}) check_per_line(node, input, 3, -1);
}

}  // namespace quantization

ONNXDET_API RuleTable quantization_rules() {
  static constexpr RuleEntry rules[] = {
      {"DequantizeLinear", quantization::dequantize_linear},
      {"DynamicQuantizeLinear", quantization::dynamic_quantize_linear},
      {"MatMulInteger", quantization::matmul_integer},
      {"QLinearMatMul", quantization::qlinear_matmul},
      {"QuantizeLinear",
       quantization::quantize_linear,
       {.follows_float_operand = {0, 1}, .typed_by_attribute = {2, "output_dtype"}}},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
