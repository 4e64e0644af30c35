// Bugs of ONNX's Attention. The workaround for each is the operator's formula.
#pragma once

#include <vector>
#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/common.hpp"
#include "onnxdet/lower/bugs/known_bug.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail::attention_bugs {

inline constexpr std::size_t mask = 3;
inline constexpr std::size_t past_key = 4;
inline constexpr std::size_t key_counts = 6;
inline constexpr std::size_t scores = 3;

inline bool is_masked(const JudgedNode& node) {
  return node.has_input(mask) || node.has_input(key_counts) || node.int_attribute("is_causal") != 0;
}

inline bool states_window(const JudgedNode& node) {
  return node.attribute("left_window_size") != nullptr || node.attribute("right_window_size") != nullptr;
}

inline bool caps_masked_scores(const JudgedNode& node) {
  return node.attribute("softcap") != nullptr && !is_not_positive(node, "softcap") && is_masked(node);
}

/// The sequence is the last axis but one, with and without an axis for the heads.
inline Dim length_of(const JudgedNode& node, std::size_t input) {
  if (!node.has_input(input)) return 0;
  return node.shape(input).is_ranked() && node.shape(input).rank() > 1 ? node.shape(input)[-2] : Dim::unknown();
}

inline bool has_partial_mask(const JudgedNode& node) {
  if (!node.has_input(mask) || !node.shape(mask).is_ranked()) return false;
  const Shape& shape = node.shape(mask);
  const auto falls_short = [](const Dim& size, const Dim& full) {
    return size.is_static() && size != full && (full.is_static() || (size == 1 && !proven_at_most(full, 1)));
  };
  return shape.rank() < 2 || falls_short(shape[-2], length_of(node, 0)) ||
         falls_short(shape[-1], length_of(node, 1) + length_of(node, past_key));
}

/// With one query it applies no causal mask, which is right only if that query is for the last key.
inline bool may_skip_causal_mask(const JudgedNode& node) {
  if (node.int_attribute("is_causal") == 0 || node.has_input(key_counts) || node.dtype(0) == DataType::Double)
    return false;
  const Dim queries = length_of(node, 0);
  const Dim keys = length_of(node, 1);
  return !proven_different(queries, 1) && !proven_equal(queries, keys) && keys != 1;
}

inline bool skips_causal_mask(const JudgedNode& node) { return length_of(node, 0) == 1 && may_skip_causal_mask(node); }

inline bool misaligns_causal_mask(const JudgedNode& node) {
  const bool has_no_mask = length_of(node, 0) == 1 && node.dtype(0) != DataType::Double;
  return node.int_attribute("is_causal") != 0 && node.has_input(key_counts) && !has_no_mask;
}

/// It inlines ONNX's function for double, which makes the causal mask a float.
inline bool mixes_mask_types(const JudgedNode& node) {
  return node.dtype(0) == DataType::Double && node.version() >= 24 && node.has_input(mask) &&
         node.dtype(mask) != DataType::Bool && node.int_attribute("is_causal") != 0;
}

inline bool shares_heads_of_double(const JudgedNode& node) {
  if (node.dtype(0) != DataType::Double || !node.has_rank(0, 4) || !node.has_rank(1, 4)) return false;
  return node.shape(1)[1] != 1 && !proven_equal(node.shape(0)[1], node.shape(1)[1]);
}

inline bool returns_masked_scores(const JudgedNode& node) {
  if (!node.has_output(scores) || !is_masked(node)) return false;
  const bool is_only_added = node.has_input(mask) && node.dtype(mask) != DataType::Bool &&
                             !node.has_input(key_counts) && node.int_attribute("is_causal") == 0;
  const std::int64_t stage = node.int_attribute("qk_matmul_output_mode");
  return stage > 0 && stage < 3 && !is_only_added;
}

inline bool masks_float16_products(const JudgedNode& node) {
  return node.has_output(scores) && is_masked(node) && node.dtype(0) == DataType::Float16 &&
         node.int_attribute("qk_matmul_output_mode") == 0;
}

/// The formula is left out of the model if nothing reads the scores.
inline void scores_by_formula(Rewrite& node) {
  std::vector<ValueId> outputs = node.emitter.emit(node.call.name, node.call.inputs, node.call.attributes, scores);
  outputs.push_back(node.run_to(versions_of(node.call.name).front().since - 1)[scores]);
  node.replace(std::move(outputs));
}

using enum Harm;

inline constexpr KnownBug rows[] = {
    {"attention-softcap", "Attention", up_to(26), Wrong, "applies 'softcap' after the mask, not before",
     caps_masked_scores, as_before_it_came},
    {"attention-one-query", "Attention", up_to(27), Wrong, "ignores 'is_causal' where there is one query",
     skips_causal_mask, as_before_it_came},
    {"attention-key-counts", "Attention", up_to(27), Wrong,
     "does not end the causal mask at the last key that 'nonpad_kv_seqlen' counts", misaligns_causal_mask,
     as_before_it_came},
    {"attention-window", "Attention", every_release, Fails, "has no window in its Attention", states_window,
     as_before<25>},
    {"attention-partial-mask", "Attention", every_release, Fails,
     "fails on a mask that is not as large as the queries and the keys", has_partial_mask},
    {"attention-double-groups", "Attention", up_to(23), Wrong, "gives the queries of double the wrong key heads",
     shares_heads_of_double, as_before_it_came},
    {"attention-double-packed", "Attention", up_to(23), Fails, "fails on packed heads of double",
     [](const JudgedNode& node) { return node.dtype(0) == DataType::Double && node.has_rank(0, 3); }},
    {"rotary-heads", "RotaryEmbedding", up_to(23), Fails, "needs 'num_heads' beside 'rotary_embedding_dim'",
     [](const JudgedNode& node) {
       return node.int_attribute("rotary_embedding_dim") > 0 && node.int_attribute("num_heads") <= 0;
     }},
    {"attention-double-mask", "Attention", every_release, Fails, "refuses an added mask beside 'is_causal' on double",
     mixes_mask_types},
    {"attention-scale", "Attention", every_release, Fails, "refuses a 'scale' that is not positive",
     [](const JudgedNode& node) { return is_not_positive(node, "scale"); }},
    {"attention-scores", "Attention", up_to(26), Wrong, "returns masked scores in float16 where it should not",
     masks_float16_products, scores_by_formula},
    {"attention-scores", "Attention", every_release, Wrong, "does not return masked scores as they are specified",
     returns_masked_scores, scores_by_formula},
    {"attention-one-query", "Attention", up_to(27), Wrong,
     "ignores 'is_causal' if there is one query, as there may be here", may_skip_causal_mask, as_before_it_came, "",
     Severity::Warning},
    {"attention-without-bias", "Attention", every_release, Fails, "crashes without a bias",
     [](const JudgedNode& node) { return !node.has_input(2); }, nullptr, "com.microsoft"},
};

}  // namespace onnxdet::inline v1::detail::attention_bugs
