// Layer normalization, alone or fused with what comes before it: a residual sum, or the embeddings.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/onnxruntime/rules/borrowed_rule.hpp"
#include "onnxdet/onnxruntime/rules/checks.hpp"
#include "onnxdet/onnxruntime/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace contrib_normalization {

/// Also SimplifiedLayerNormalization, which has no bias and one output of statistics.
inline void layer(InferenceContext& node) {
  const Type statistics(dtype_attribute(node, "stash_type").value_or(DataType::Float),
                        BorrowedRule(node, "LayerNormalization", 17, 3).output_shape(1));
  node.set_shape(0, node.shape(0));
  node.set_type(1, statistics);
  node.set_type(2, statistics);
}

inline void skip_layer(InferenceContext& node) {
  const Shape& input = node.shape(0);
  Shape statistics = input;
  if (expect_rank_in(node, 0, 2, 3)) {
    if (input.rank() == 2) expect_shape(node, 1, input);
    // The kernel repeats the addend along the batch as often as it takes.
    expect_any_shape(node, 1, {{Dim::unknown(), input[-2], input[-1]}, {input[-2], input[-1]}});
    for (const std::size_t parameter : {2U, 3U, 4U}) expect_shape(node, parameter, {input[-1]});
    std::vector<Dim> dims = input.dims();
    dims.back() = 1;
    statistics = dims;
  }
  node.set_shape(0, input);
  node.set_shape(1, statistics);
  node.set_shape(2, statistics);
  node.set_shape(3, input);
}

/// Also the quantized form, whose first eight inputs are the same.
inline void embed(InferenceContext& node) {
  const Shape tokens = expect_shape(node, 7, expect_shape(node, 1, require_rank(node, 0, 2)));
  Dim width = Dim::unknown();
  for (const std::size_t table : {2U, 3U, 4U}) width = expect_shape(node, table, {Dim::unknown(), width})[1];
  width = expect_shape(node, 6, expect_shape(node, 5, {width}))[0];
  node.set_shape(0, {tokens[0], tokens[1], width});
  node.set_shape(1, {tokens[0]});
  node.set_shape(2, {tokens[0], tokens[1], width});
}

inline void embed_at_positions(InferenceContext& node) {
  const Shape tokens = require_rank(node, 0, 2);
  expect_any_shape(node, 8, {tokens, {1, tokens[1]}});
  if (node.output_count() < 2 && node.int_attribute("mask_index_type", 1) != 0) {
    node.refuse_or_warn(ErrorCode::WrongArity,
                        {"without the output 'mask_index', attribute 'mask_index_type' must be 0"});
  }
  embed(node);
}

inline void quantized_embed(InferenceContext& node) {
  expect_scalars(node, {8, 9, 10, 11, 12, 13, 14, 15, 16, 17});
  embed(node);
}

inline void mean_variance(InferenceContext& node) { node.set_shape(0, node.shape(0)); }

/// onnxruntime writes the type of output 1 without a look at whether the node has it, unless an attribute is 0.
inline bool has_mask_index(const NodeOutline& node) {
  const Attribute* kind = node.attribute("mask_index_type");
  return kind == nullptr || kind->is_reference() || kind->kind() != AttributeKind::Int || kind->as_int() != 0;
}

inline constexpr Traits embedding{
    .output_count = [](const NodeOutline& node) -> std::int64_t { return has_mask_index(node) ? 2 : 1; },
    .needs_output = [](const NodeOutline& node, std::size_t output) { return output == 1 && has_mask_index(node); }};
inline constexpr Traits usual{.follows_float_operand = InputSet::all()};
/// The statistics of `layer` have the type in which it computes, and only two are allowed.
inline constexpr Traits with_statistics{
    .follows_float_operand = InputSet::all(),
    .why_no_output = [](const NodeOutline& node, std::size_t /*output*/) -> std::string_view {
      const Attribute* stash = node.attribute("stash_type");
      if (stash == nullptr || stash->is_reference() || stash->kind() != AttributeKind::Int) return {};
      const std::optional<DataType> dtype = data_type_from_code(stash->as_int());
      return dtype == DataType::Float || dtype == DataType::Double ? "" : "its stash_type must be float or double";
    },
    .ignores_other_attributes = true};

inline constexpr RuleEntry rules[] = {
    {"EmbedLayerNormalization", embed_at_positions, embedding},
    {"LayerNormalization", layer, with_statistics},
    {"MeanVarianceNormalization", mean_variance},
    {"QEmbedLayerNormalization", quantized_embed},
    {"SimplifiedLayerNormalization", layer, with_statistics},
    {"SkipLayerNormalization", skip_layer, usual},
    {"SkipSimplifiedLayerNormalization", skip_layer, usual},
};

}  // namespace contrib_normalization

ONNXDET_API RuleTable contrib_normalization_rules() { return contrib_normalization::rules; }

}  // namespace onnxdet::inline v1::detail
