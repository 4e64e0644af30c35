// Fourier transforms and their windows. A signal's last axis holds a real number, or the two parts of a complex one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace spectral {

inline DataType output_dtype(const InferenceContext& node) {
  return dtype_attribute(node, "output_datatype").value_or(DataType::Float);
}

inline void window(InferenceContext& node) { node.set_type(0, {output_dtype(node), {scalar_size(node, 0, 0)}}); }

inline void mel_weight_matrix(InferenceContext& node) {
  for (const std::size_t input : {2U, 3U, 4U}) require_scalar(node, input);
  node.set_type(0, {output_dtype(node), {scalar_size(node, 1, 0) / 2 + 1, scalar_size(node, 0, 0)}});
}

inline void check_parts(const InferenceContext& node, const Dim& parts) {
  if (parts.is_static() && parts != 1 && parts != 2) {
    fail(ErrorCode::ShapeMismatch,
         {"the last size of ", node.input_name(0), " must be 1 (real) or 2 (complex), but is ", parts});
  }
}

/// Nothing if the axis is known only at run time.
inline std::optional<std::size_t> transformed_axis(const InferenceContext& node, std::size_t rank) {
  std::int64_t axis = node.int_attribute("axis", -2);
  if (node.has_input(2)) {
    const Dim given = scalar_size(node, 2, INT64_MIN);
    if (!given.is_static()) return rank == 2 ? std::optional<std::size_t>(0) : std::nullopt;
    axis = given.size();
  }
  const std::size_t resolved = resolve_axis(axis, rank);
  if (resolved + 1 == rank) {
    fail(ErrorCode::ShapeMismatch, {"axis ", axis, " is the last one, which holds the parts of each number"});
  }
  return resolved;
}

inline void dft(InferenceContext& node) {
  const bool one_sided = node.int_attribute("onesided") != 0;
  const bool to_real = one_sided && flag_attribute(node, "inverse");
  const Dim stated_length = scalar_size(node, 1, 1);
  if (!expect_rank_in(node, 0, 2)) return node.set_shape(0, Shape::unranked());
  std::vector<Dim> dims = node.shape(0).dims();
  check_parts(node, dims.back());
  if (one_sided) expect_size(dims.back(), to_real ? 2 : 1, "the last size of a one-sided transform's input");

  if (const std::optional<std::size_t> axis = transformed_axis(node, dims.size())) {
    Dim& size = dims[*axis];
    const Dim length = node.has_input(1) ? stated_length : to_real ? 2 * (size - 1) : size;
    size = one_sided && !to_real ? length / 2 + 1 : length;
  } else if (one_sided || node.has_input(1)) {
    dims = Shape::of_rank(dims.size()).dims();
  }
  dims.back() = to_real ? 1 : 2;
  node.set_shape(0, dims);
}

inline void stft(InferenceContext& node) {
  Shape samples = node.shape(0);
  if (samples.is_ranked() && samples.rank() == 2) {
    // PyTorch exports this, and onnxruntime reads it as real.
    node.refuse_or_warn(ErrorCode::ShapeMismatch, {node.input_name(0), " must have rank 3, but has shape ", samples});
  } else {
    samples = require_rank(node, 0, 3);
    check_parts(node, samples[2]);
  }
  if (!node.has_input(2) && !node.has_input(3)) {
    fail(ErrorCode::WrongArity, {"one of ", node.input_name(2), " and ", node.input_name(3), " must be given"});
  }
  const Dim frame = expect_shape(node, 2, {scalar_size(node, 3, 1)})[0];
  const Dim slack = samples[1] - frame;
  if (slack.is_static() && slack.size() < 0) {
    fail(ErrorCode::ShapeMismatch,
         {"a frame of ", frame, " samples is longer than the signal, which has ", samples[1]});
  }
  const Dim frames = slack / scalar_size(node, 1, 1) + 1;
  Dim bins = node.int_attribute("onesided") != 0 ? frame / 2 + 1 : frame;
  // onnx's checker takes an absent `onesided` as 0, but has an opinion only where constants tell it the frames.
  const bool is_checked = frames.is_static() && node.constant(1) != nullptr;
  if (is_checked && node.attribute("onesided") == nullptr) bins = undisputed(bins, frame);
  node.set_shape(0, {samples[0], frames, bins, 2});
}

}  // namespace spectral

ONNXDET_API RuleTable signal_rules() {
  static constexpr RuleEntry rules[] = {
      {"BlackmanWindow", spectral::window, {.size_inputs = {0}}},
      {"DFT", spectral::dft, {.size_inputs = {1, 2}}},
      {"HammingWindow", spectral::window, {.size_inputs = {0}}},
      {"HannWindow", spectral::window, {.size_inputs = {0}}},
      {"MelWeightMatrix", spectral::mel_weight_matrix, {.size_inputs = {0, 1}}},
      {"STFT", spectral::stft, {.assumes = Assumption::FrameFits, .size_inputs = {1, 3}}},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
