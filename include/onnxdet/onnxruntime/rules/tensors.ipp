// Operators that pick, join or rearrange elements, and the two for text.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/values.hpp"
#include "onnxdet/onnxruntime/rules/borrowed_rule.hpp"
#include "onnxdet/onnxruntime/rules/checks.hpp"
#include "onnxdet/onnxruntime/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace contrib_tensors {

inline void gather_nd(InferenceContext& node) {
  node.set_shape(0, BorrowedRule(node, "GatherND", 13, 2).output_shape());
}

inline void slice(InferenceContext& node) { node.set_shape(0, BorrowedRule(node, "Slice", 10, 4).output_shape()); }

inline void trilu(InferenceContext& node) {
  expect_scalars(node, {1});
  expect_rank_in(node, 0, 2);
  node.set_shape(0, node.shape(0));
}

/// The pads may also be one row of a matrix.
inline void pad(InferenceContext& node) {
  expect_any_shape(node, 1, {{Dim::unknown()}, {1, Dim::unknown()}});
  want_elements(node, 2, 1);
  BorrowedRule borrowed(node, "Pad", 19, 2);
  borrowed.reshape_input(1, {node.shape(1).element_count()});
  node.set_shape(0, borrowed.output_shape());
}

inline void range(InferenceContext& node) {
  expect_scalars(node, {0, 1, 2});
  const Tensor one = Tensor::scalar(std::int64_t{1});
  const std::size_t given = node.has_input(2) ? 3 : 2;
  BorrowedRule borrowed(node, "Range", 11, given);
  for (std::size_t input = 0; input < given; ++input) borrowed.reshape_input(input, {});
  if (given == 2) borrowed.append_input(one);
  node.set_shape(0, borrowed.output_shape());
}

inline void expand_dims(InferenceContext& node) {
  const Shape& input = node.shape(0);
  if (!input.is_ranked()) return node.set_shape(0, input);
  const Dim axis = only_element(node, 1);
  if (!axis.is_static()) return node.set_shape(0, Shape::of_rank(input.rank() + 1));
  std::vector<Dim> dims = input.dims();
  dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(resolve_axis(axis.size(), dims.size() + 1)), 1);
  node.set_shape(0, dims);
}

inline void unfold(InferenceContext& node) {
  const std::int64_t size = bounded_attribute(node, "size", 0);
  const std::int64_t step = bounded_attribute(node, "step", 1);
  if (!node.shape(0).is_ranked()) return node.set_shape(0, node.shape(0));
  std::vector<Dim> dims = node.shape(0).dims();
  Dim& along = dims[resolve_axis(node.int_attribute("dim"), dims.size(), "attribute 'dim'")];
  along = as_size(along - size, "the size that is left beside one window") / step + 1;
  dims.emplace_back(size);
  node.set_shape(0, dims);
}

inline void unique(InferenceContext& node) {
  node.set_shape(0, Shape::of_rank(1));
  node.set_shape(1, require_rank(node, 0, 1));
  node.set_shape(2, Shape::of_rank(1));
}

/// After the result's scale and zero point, each tensor comes with its own.
inline void quantized_concat(InferenceContext& node) {
  if (node.input_count() % 3 != 2) {
    fail(ErrorCode::WrongArity,
         {"each tensor needs a scale and a zero point, but ", node.input_count() - 2, " inputs follow the result's"});
  }
  Shape rest = Shape::unranked();  // With the joined axis unknown.
  Dim joined = 0;
  std::size_t axis = 0;
  for (std::size_t input = 2; input < node.input_count(); input += 3) {
    if (node.dtype(input) != node.dtype(1) || node.dtype(input + 1) != DataType::Float ||
        node.dtype(input + 2) != node.dtype(1)) {
      fail(ErrorCode::TypeMismatch,
           {node.input_name(input), " and the next two must be ", node.dtype(1), ", float and ", node.dtype(1)});
    }
    if (!node.shape(input).is_ranked()) {
      joined = Dim::unknown();
      continue;
    }
    std::vector<Dim> dims = expect_shape(node, input, rest).dims();
    axis = resolve_axis(node.int_attribute("axis"), dims.size());
    joined = joined + std::exchange(dims[axis], Dim::unknown());
    rest = dims;
  }
  if (!rest.is_ranked()) return node.set_shape(0, rest);
  std::vector<Dim> dims = rest.dims();
  dims[axis] = joined;
  node.set_shape(0, dims);
}

/// A table of uint8 may hold several numbers in each element, along its last axis. So may its zero points.
inline void gather_block_quantized(InferenceContext& node) {
  const std::int64_t block = quantization_block(node);
  const bool is_bytes = node.dtype(0) == DataType::UInt8;
  const std::int64_t packing = is_bytes ? 8 / packed_bits(node, "bits") : 1;
  if (!node.shape(0).is_ranked()) return node.set_shape(0, node.shape(0));
  std::vector<Dim> dims = node.shape(0).dims();
  const std::size_t along = resolve_axis(node.int_attribute("gather_axis"), dims.size(), "gather_axis");
  const std::size_t quantized = resolve_axis(node.int_attribute("quantize_axis"), dims.size(), "quantize_axis");
  if (is_bytes && (along != 0 || quantized == 0 || quantized + 1 != dims.size())) {
    fail(ErrorCode::InvalidAttribute,
         {"a table of uint8 is gathered along its first axis and quantized along its last"});
  }
  dims[quantized] = dims[quantized] * packing;

  std::vector<Dim> blocks = dims;
  blocks[quantized] = divide_rounding_up(dims[quantized], block);
  expect_shape(node, 2, blocks);
  blocks[quantized] = divide_rounding_up(blocks[quantized], packing);
  expect_shape(node, 3, blocks);

  const Shape& indices = node.shape(1);
  if (!indices.is_ranked()) return node.set_shape(0, indices);
  dims.insert(dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(along)), indices.begin(), indices.end());
  node.set_shape(0, dims);
}

/// An input without strings gets no axis of tokens, so the rank is known only if it is known whether there are any.
inline void tokenizer(InferenceContext& node) {
  bounded_attribute(node, "mincharnum", 1);
  if (list_length(node, "separators") == 0 && node.string_attribute("tokenexp").empty()) {
    fail(ErrorCode::InvalidAttribute, {"one of the attributes 'separators' and 'tokenexp' is needed"});
  }
  const Shape& input = node.shape(0);
  if (!expect_rank_in(node, 0, 1, 2) || !proven_different(input.element_count(), 0)) {
    return node.set_shape(0, Shape::unranked());
  }
  std::vector<Dim> dims = input.dims();
  dims.push_back(Dim::unknown());
  node.set_shape(0, dims);
}

inline void embed_words(InferenceContext& node) {
  const Dim any = Dim::unknown();
  const Dim filters = expect_shape(node, 1, {any, any, any, require_rank(node, 3, 2)[1]})[0];
  want_elements(node, 2, filters);
  node.set_shape(0, {require_rank(node, 0, 2)[0], filters});
}

inline constexpr RuleEntry rules[] = {
    {"DynamicSlice", slice, {.list_inputs = {1, 2, 3}, .ignores_other_attributes = true}},
    {"ExpandDims", expand_dims},
    {"GatherBlockQuantized", gather_block_quantized},
    {"GatherND", gather_nd},
    {"Pad", pad},
    {"QLinearConcat", quantized_concat},
    {"Range", range},
    {"Tokenizer", tokenizer},
    {"Trilu", trilu},
    {"UnfoldTensor", unfold},
    {"Unique", unique},
    {"WordConvEmbedding", embed_words},
};

}  // namespace contrib_tensors

ONNXDET_API RuleTable contrib_tensors_rules() { return contrib_tensors::rules; }

}  // namespace onnxdet::inline v1::detail
