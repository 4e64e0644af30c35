// Products of matrices: fused, quantized, with packed weights, or through a mixture of experts.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/onnxruntime/rules/borrowed_rule.hpp"
#include "onnxdet/onnxruntime/rules/checks.hpp"
#include "onnxdet/onnxruntime/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace contrib_products {

/// An operand of FusedMatMul as it is multiplied. Transposing the batch moves the first axis to the last but one.
inline Shape transposed(const InferenceContext& node, std::size_t input, std::string_view side) {
  const bool batch = node.int_attribute(text({"transBatch", side})) != 0;
  if (!expect_rank_in(node, input, batch ? 3 : 1) || node.shape(input).rank() == 1) return node.shape(input);
  std::vector<Dim> dims = node.shape(input).dims();
  if (batch) {
    require_rank(node, 1 - input, dims.size());
    std::rotate(dims.begin(), dims.begin() + 1, dims.end() - 1);
  }
  if (node.int_attribute(text({"trans", side})) != 0) std::swap(dims.back(), dims[dims.size() - 2]);
  return dims;
}

inline void fused_matmul(InferenceContext& node) {
  const Shape a = transposed(node, 0, "A");
  node.set_shape(0, matmul_shape(a, transposed(node, 1, "B")));
}

/// The product of two matrices, each transposed as its attribute says. `second` is the position of the second.
inline Shape gemm_shape(const InferenceContext& node, std::size_t second) {
  const auto operand = [&](std::size_t input, std::string_view attribute) {
    const Shape matrix = require_rank(node, input, 2);
    return node.int_attribute(attribute) != 0 ? Shape{matrix[1], matrix[0]} : matrix;
  };
  const Shape a = operand(0, "transA");
  return matmul_shape(a, operand(second, "transB"));
}

inline void fused_gemm(InferenceContext& node) { node.set_shape(0, BorrowedRule(node, "Gemm", 13, 3).output_shape()); }

inline void quantized_gemm(InferenceContext& node) {
  const Shape product = gemm_shape(node, 3);
  expect_scalars(node, {1, 2, 7, 8});
  expect_any_shape(node, 4, {{}, {1}, {product[1]}});
  expect_shape(node, 5, node.shape(4));
  require_broadcast_to(node, 6, product);
  node.set_type(0, {node.has_input(8) ? node.dtype(8) : DataType::Float, product});
}

inline void sparse_matmul(InferenceContext& node) {
  if (node.type(0).kind() != TypeKind::SparseTensor || node.dtype(0) != node.dtype(1)) {
    fail(ErrorCode::TypeMismatch,
         {node.input_name(0), " must be a sparse tensor of ", node.dtype(1), ", but is ", node.type(0)});
  }
  node.set_shape(0, gemm_shape(node, 1));
}

/// The product of inputs 0 and 1, plus the input at `bias`.
inline void matmul_with_bias(InferenceContext& node, std::size_t bias) {
  const Shape& weight = node.shape(1);
  node.set_shape(0, matmul_shape(node.shape(0), weight));
  if (weight.is_ranked() && weight.rank() > 1) want_elements(node, bias, weight[-1]);
}

inline void dynamic_quantize_matmul(InferenceContext& node) {
  for (const std::size_t input : {2U, 3U}) require_broadcast_to(node, input, node.shape(1));
  matmul_with_bias(node, 4);
}

inline void integer_matmul_to_float(InferenceContext& node) {
  expect_scalars(node, {4});
  matmul_with_bias(node, 6);
}

inline void matmul_16_bits(InferenceContext& node) {
  const bool is_unsigned = node.dtype(0) == DataType::UInt16 && node.dtype(1) == DataType::UInt16;
  node.set_type(0, {is_unsigned ? DataType::UInt32 : DataType::Int32, matmul_shape(node.shape(0), node.shape(1))});
}

inline void matmul_n_bits(InferenceContext& node) {
  const Dim inner = bounded_attribute(node, "K", 0);
  const Dim columns = bounded_attribute(node, "N", 0);
  const std::int64_t bits = packed_bits(node, "bits");
  const std::int64_t block = quantization_block(node);
  const Dim blocks = divide_rounding_up(inner, block);
  expect_shape(node, 1, {columns, blocks, block / 8 * bits});
  expect_any_shape(node, 2, {{columns, blocks}, {columns * blocks}});
  if (node.has_input(3)) {
    const bool packed = node.dtype(3) == DataType::UInt8;
    if (!packed && node.dtype(3) != node.dtype(2)) {
      fail(ErrorCode::TypeMismatch,
           {node.input_name(3), " must be uint8 or ", node.dtype(2), ", but is ", node.type(3)});
    }
    const Dim row = packed ? divide_rounding_up(blocks * bits, 8) : blocks;
    expect_any_shape(node, 3, {{columns, row}, {columns * row}});
  }
  expect_any_shape(node, 4, {{inner}, {blocks * block}});
  expect_shape(node, 5, {columns});
  node.set_shape(0, matmul_shape(node.shape(0), {inner, columns}));
}

inline void matmul_4_bit_codes(InferenceContext& node) {
  const Dim inner = bounded_attribute(node, "K", 1);
  const Dim columns = bounded_attribute(node, "N", 1);
  bounded_attribute(node, "quant_type", 0, 1);
  const auto expect_one_for_each = [&](std::size_t input, std::int64_t weights) {
    const Dim needed = divide_rounding_up(inner * columns, weights);
    if (!proven_at_most(node.shape(input).element_count() + 1, needed)) return;
    fail(ErrorCode::ShapeMismatch,
         {node.input_name(input), " needs ", needed, " elements, but has shape ", node.shape(input)});
  };
  expect_one_for_each(1, 2);
  expect_one_for_each(2, quantization_block(node));
  const Shape weight = node.int_attribute("transB") != 0 ? Shape{inner, columns} : Shape{columns, inner};
  node.set_shape(0, matmul_shape(node.shape(0), weight));
}

inline void matmul_private_packing(InferenceContext& node) {
  node.set_shape(0, matmul_shape(node.shape(0), expect_sizes(node, 2, 2)));
}

inline void distances(InferenceContext& node) {
  enum_attribute(node, "metric", {"sqeuclidean", "euclidean"});
  const Shape a = require_rank(node, 0, 2);
  node.set_shape(0, {a[0], expect_shape(node, 1, {Dim::unknown(), a[1]})[0]});
}

inline void inverse(InferenceContext& node) {
  if (expect_rank_in(node, 0, 2)) unify(node.shape(0)[-2], node.shape(0)[-1], "the last two sizes of a square matrix");
  node.set_shape(0, node.shape(0));
}

/// Each expert widens a row with the weights at input 2, and narrows it again with those at `narrowing`. An element of
/// either holds `packing` numbers. Their last two axes come in both orders, so only their sizes are compared.
inline void mix_experts(InferenceContext& node, std::size_t narrowing, std::size_t last_bias, std::int64_t packing) {
  const Dim any = Dim::unknown();
  node.set_shape(0, node.shape(0));
  if (!expect_rank_in(node, 0, 2, 3)) return;
  const Shape& input = node.shape(0);
  const Dim& width = input[-1];
  const Dim experts = expect_shape(node, 1, {input.rank() == 2 ? input[0] : input[0] * input[1], any})[1];
  for (const std::size_t weights : {std::size_t{2}, narrowing}) {
    expect_any_shape(node, weights, {{experts, any, width / packing}, {experts, width, any}});
  }
  expect_shape(node, last_bias, {experts, width});
  // A gated activation may have its gate's weights among the widening ones.
  const Dim widening = node.shape(2).element_count();
  const Dim plain = node.shape(narrowing).element_count();
  if (proven_different(widening, plain) && proven_different(widening, 2 * plain)) {
    fail(ErrorCode::ShapeMismatch, {node.input_name(2), " has shape ", node.shape(2), ", which does not fit the ",
                                    node.shape(narrowing), " of ", node.input_name(narrowing)});
  }
}

inline void mixture(InferenceContext& node) { mix_experts(node, 4, 5, 1); }

/// Its weights have a scale for each row, or for each block of a row.
inline void quantized_mixture(InferenceContext& node) {
  mix_experts(node, 5, 7, 8 / packed_bits(node, "expert_weight_bits"));
  const Dim any = Dim::unknown();
  const Dim experts = require_rank(node, 2, 3)[0];
  const Dim width = node.shape(0).is_ranked() ? node.shape(0)[-1] : any;
  expect_any_shape(node, 3, {{experts, any}, {experts, any, any}});
  expect_any_shape(node, 6, {{experts, width}, {experts, width, any}});
}

inline constexpr RuleEntry rules[] = {
    {"CDist", distances},
    {"DynamicQuantizeMatMul", dynamic_quantize_matmul},
    {"FusedGemm", fused_gemm},
    {"FusedMatMul", fused_matmul},
    {"Inverse", inverse},
    {"MatMulBnb4", matmul_4_bit_codes},
    {"MatMulFpQ4", matmul_private_packing},
    {"MatMulInteger16", matmul_16_bits},
    {"MatMulIntegerToFloat", integer_matmul_to_float},
    {"MatMulNBits", matmul_n_bits},
    {"MoE", mixture},
    {"QGemm", quantized_gemm},
    {"QMoE", quantized_mixture},
    {"SparseToDenseMatMul", sparse_matmul},
    {"TransposeMatMul", fused_matmul},
};

}  // namespace contrib_products

ONNXDET_API RuleTable contrib_products_rules() { return contrib_products::rules; }

}  // namespace onnxdet::inline v1::detail
