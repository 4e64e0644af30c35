// Faults of ONNX's Attention. The way around each is the operator's formula.
#pragma once

#include "onnxdet/onnxruntime/faults.hpp"
#include "onnxdet/opset/common.hpp"

namespace onnxdet::inline v1::detail {
namespace ort_attention_faults {

inline constexpr std::size_t mask = 3;
inline constexpr std::size_t past_key = 4;
inline constexpr std::size_t key_counts = 6;
inline constexpr std::size_t scores = 3;

inline bool is_masked(const JudgedNode& node) {
  return node.has_input(mask) || node.has_input(key_counts) || node.int_attribute("is_causal") != 0;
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
    return size.is_static() && size != full && (size == 1 || full.is_static());
  };
  return shape.rank() < 2 || falls_short(shape[-2], length_of(node, 0)) ||
         falls_short(shape[-1], length_of(node, 1) + length_of(node, past_key));
}

/// It inlines ONNX's function for double, which makes the causal mask a float.
inline bool mixes_mask_types(const JudgedNode& node) {
  return node.dtype(0) == DataType::Double && node.version() >= 24 && node.has_input(mask) &&
         node.dtype(mask) != DataType::Bool && node.int_attribute("is_causal") != 0;
}

inline bool returns_masked_scores(const JudgedNode& node) {
  if (!node.has_output(scores) || !is_masked(node)) return false;
  const bool is_only_added = node.has_input(mask) && node.dtype(mask) != DataType::Bool &&
                             !node.has_input(key_counts) && node.int_attribute("is_causal") == 0;
  const std::int64_t stage = node.int_attribute("qk_matmul_output_mode");
  return stage == 0 ? node.dtype(0) == DataType::Float16 : stage < 3 && !is_only_added;
}

inline constexpr KnownFault faults[] = {
    {"Attention", every_release, "applies 'softcap' after the mask, not before", caps_masked_scores},
    {"Attention", every_release, "fails on a mask that is not as large as the queries and the keys", has_partial_mask},
    {"Attention", every_release, "refuses an added mask beside 'is_causal' on double", mixes_mask_types},
    {"Attention", every_release, "refuses a 'scale' that is not positive",
     [](const JudgedNode& node) { return is_not_positive(node, "scale"); }},
    {"Attention", every_release, "does not return masked scores as they are specified", returns_masked_scores},
};

}  // namespace ort_attention_faults

ONNXDET_API FaultTable attention_faults() { return ort_attention_faults::faults; }

}  // namespace onnxdet::inline v1::detail
