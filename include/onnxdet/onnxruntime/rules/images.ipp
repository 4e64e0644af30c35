// Convolution, pooling and cropping. Most are standard operators that are fused, quantized, or have their channels
// last.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/values.hpp"
#include "onnxdet/onnxruntime/rules/borrowed_rule.hpp"
#include "onnxdet/onnxruntime/rules/checks.hpp"
#include "onnxdet/onnxruntime/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace contrib_images {

/// The shape that the borrowed rule gives when input 0 and the result may be `[batch, spatial axes..., channels]`.
inline Shape in_layout(const InferenceContext& node, BorrowedRule borrowed, bool channels_last) {
  if (!channels_last) return borrowed.output_shape();
  if (expect_rank_in(node, 0, 3)) {
    std::vector<Dim> dims = node.shape(0).dims();
    std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
    borrowed.reshape_input(0, dims);
  }
  Shape result = borrowed.output_shape();
  if (!result.is_ranked()) return result;
  std::vector<Dim> dims = result.dims();
  std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  return dims;
}

/// From this opset on, ONNX counts the windows of `ceil_mode` as onnxruntime does.
inline constexpr int pooling_opset = 22;

inline void quantized_as(InferenceContext& node, std::string_view standard, std::size_t input_count) {
  const bool channels_last = node.int_attribute("channels_last") != 0;
  node.set_shape(0, in_layout(node, {node, standard, pooling_opset, input_count}, channels_last));
}

inline void quantized_conv(InferenceContext& node) { quantized_as(node, "QLinearConv", 9); }

inline void quantized_average_pool(InferenceContext& node) {
  for (const std::size_t input : {1U, 2U, 3U, 4U}) require_scalar(node, input);
  quantized_as(node, "AveragePool", 1);
}

inline void quantized_global_pool(InferenceContext& node) {
  expect_scalars(node, {1, 2, 3, 4});
  quantized_as(node, "GlobalAveragePool", 1);
}

inline void channels_last_max_pool(InferenceContext& node) {
  node.set_shape(0, in_layout(node, {node, "MaxPool", pooling_opset, 1}, true));
}

inline void masked_max_pool(InferenceContext& node) {
  node.set_shape(0, BorrowedRule(node, "MaxPool", pooling_opset, 1).output_shape());
}

inline void fused_conv(InferenceContext& node) {
  node.set_shape(0, expect_shape(node, 3, BorrowedRule(node, "Conv", 11, 3).output_shape()));
}

inline void conv_transpose(InferenceContext& node) {
  BorrowedRule borrowed(node, "ConvTranspose", 11, 2);
  const std::optional<std::vector<std::int64_t>> pads = node.integers(2);
  if (pads) borrowed.add_attribute({"pads", *pads});
  const Shape result = borrowed.output_shape();
  if (!result.is_ranked()) return node.set_shape(0, result);
  std::vector<Dim> dims = result.dims();
  expect_shape(node, 2, {2 * (dims.size() - 2)});
  expect_shape(node, 3, {dims[1]});
  if (node.has_input(2) && !pads) std::fill(dims.begin() + 2, dims.end(), Dim::unknown());
  node.set_shape(0, dims);
}

inline void causal_conv(InferenceContext& node) {
  const bool is_standard = bounded_attribute(node, "channels_last", 0, 1) == 0 &&
                           bounded_attribute(node, "dilation", 1) == 1 && node.int_attribute("state_window") == 0;
  if (bounded_attribute(node, "ndim", 1, 3) == 1 && is_standard) {
    const BorrowedRule borrowed(node, "CausalConvWithState", 27, 4);
    node.set_shape(1, borrowed.output_shape(1));
  } else {
    node.set_shape(1, node.has_input(3) ? node.shape(3) : Shape::unranked());
  }
  node.set_shape(0, node.shape(0));
}

inline void grid_sample(InferenceContext& node) {
  node.set_type(0, {node.dtype(0), BorrowedRule(node, "GridSample", 16, 2).output_shape()});
}

inline void crop_and_resize(InferenceContext& node) {
  const Shape images = require_rank(node, 0, 4);
  const Dim boxes = expect_shape(node, 2, {expect_shape(node, 1, {Dim::unknown(), 4})[0]})[0];
  const Shape size = expect_sizes(node, 3, 2);
  node.set_shape(0, {boxes, images[1], size[0], size[1]});
}

/// `border` is left, top, right, bottom. `scale`, a height and a width, stands in for the last two.
inline void crop(InferenceContext& node) {
  if (list_length(node, "border") == 0) fail(ErrorCode::InvalidAttribute, {"attribute 'border' is needed"});
  const std::vector<std::int64_t> border = per_axis_attribute(node, "border", 4, 0);
  const std::vector<std::int64_t> scale = per_axis_attribute(node, "scale", 2, 0);
  std::vector<Dim> dims = require_rank(node, 0, 4).dims();
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Dim rest = dims[axis + 2] - border[1 - axis];
    const Dim inside = as_size(rest - border[3 - axis], "the size inside the border");
    if (list_length(node, "scale") == 0) {
      dims[axis + 2] = inside;
    } else {
      as_size(rest - scale[axis], "the size that is left beyond the crop");
      dims[axis + 2] = scale[axis];
    }
  }
  node.set_shape(0, dims);
}

inline void image_scaler(InferenceContext& node) {
  const Shape images = require_rank(node, 0, 4);
  if (const std::size_t biases = list_length(node, "bias"); biases > 0) {
    expect_size(biases, images[1], "the length of attribute 'bias', which has a number for each channel,");
  }
  node.set_shape(0, images);
}

inline constexpr RuleEntry rules[] = {
    {"CausalConvWithState", causal_conv},
    {"ConvTransposeWithDynamicPads", conv_transpose},
    {"Crop", crop, {.ignores_other_attributes = true}},
    {"CropAndResize", crop_and_resize},
    {"FusedConv", fused_conv},
    {"GridSample", grid_sample},
    {"ImageScaler", image_scaler, {.ignores_other_attributes = true}},
    {"MaxpoolWithMask", masked_max_pool},
    {"NhwcMaxPool", channels_last_max_pool},
    {"QLinearAveragePool", quantized_average_pool},
    {"QLinearConv", quantized_conv},
    {"QLinearGlobalAveragePool", quantized_global_pool},
};

}  // namespace contrib_images

ONNXDET_API RuleTable contrib_images_rules() { return contrib_images::rules; }

}  // namespace onnxdet::inline v1::detail
