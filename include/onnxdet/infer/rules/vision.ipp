// Operators on images: decoding, sampling by a grid, and regions of interest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"
#include "onnxdet/infer/values.hpp"

namespace onnxdet::inline v1::detail {
namespace vision {

inline void affine_grid(InferenceContext& node) {
  const Shape theta = require_rank(node, 0, 3);
  Shape size = shape_input(node, 1);
  if (!size.is_ranked() && (theta[1] == 2 || theta[1] == 3)) size = Shape::of_rank(theta[1] == 2 ? 4 : 5);
  if (!size.is_ranked()) return node.set_shape(0, size);
  if (size.rank() != 4 && size.rank() != 5) {
    fail(ErrorCode::ShapeMismatch, {node.input_name(1), " must have 4 or 5 elements, but has ", size.rank()});
  }
  const std::size_t axes = size.rank() - 2;
  std::vector<Dim> dims(size.begin() + 1, size.end());
  dims[0] = expect_shape(node, 0, {size[0], axes, axes + 1})[0];
  dims.emplace_back(axes);
  node.set_shape(0, dims);
}

inline void grid_sample(InferenceContext& node) {
  enum_attribute(node, "padding_mode", {"zeros", "border", "reflection"});
  std::size_t rank = 4;
  if (node.version() < 20) {
    enum_attribute(node, "mode", {"bilinear", "nearest", "bicubic"});
  } else {
    enum_attribute(node, "mode", {"linear", "nearest", "cubic"});
    const std::size_t ranked = expect_rank_in(node, 0, 3) ? 0 : 1;
    if (!expect_rank_in(node, ranked, 3)) return node.set_shape(0, Shape::unranked());
    rank = node.shape(ranked).rank();
  }
  const Shape input = require_rank(node, 0, rank);
  std::vector<Dim> dims = Shape::of_rank(rank).dims();
  dims.front() = input[0];
  dims.back() = rank - 2;
  dims = expect_shape(node, 1, dims).dims();
  dims.pop_back();
  dims.insert(dims.begin() + 1, input[1]);
  node.set_shape(0, dims);
}

inline void image_decoder(InferenceContext& node) {
  require_rank(node, 0, 1);
  const bool gray = enum_attribute(node, "pixel_format", {"RGB", "BGR", "Grayscale"}) == "Grayscale";
  node.set_shape(0, {Dim::unknown(), Dim::unknown(), gray ? 1 : 3});
}

inline void max_roi_pool(InferenceContext& node) {
  if (list_length(node, "pooled_shape") == 0) fail(ErrorCode::InvalidAttribute, {"attribute 'pooled_shape' is empty"});
  const std::vector<std::int64_t> pooled = per_axis_attribute(node, "pooled_shape", 2, 1);
  const Shape input = require_rank(node, 0, 4);
  node.set_shape(0, {expect_shape(node, 1, {Dim::unknown(), 5})[0], input[1], pooled[0], pooled[1]});
}

inline void non_max_suppression(InferenceContext& node) {
  bounded_attribute(node, "center_point_box", 0, 1);
  const Shape boxes = expect_shape(node, 0, {Dim::unknown(), Dim::unknown(), 4});
  expect_shape(node, 1, {boxes[0], Dim::unknown(), boxes[1]});
  for (const std::size_t limit : {2U, 3U, 4U}) require_scalar(node, limit, ScalarForm::AlsoOneElement);
  node.set_shape(0, {Dim::unknown(), 3});
}

inline void roi_align(InferenceContext& node) {
  enum_attribute(node, "mode", {"avg", "max"});
  if (node.version() >= 16) enum_attribute(node, "coordinate_transformation_mode", {"half_pixel", "output_half_pixel"});
  bounded_attribute(node, "sampling_ratio", 0);
  const Shape input = require_rank(node, 0, 4);
  const Dim regions = expect_shape(node, 2, {expect_shape(node, 1, {Dim::unknown(), 4})[0]})[0];
  node.set_shape(
      0, {regions, input[1], bounded_attribute(node, "output_height", 1), bounded_attribute(node, "output_width", 1)});
}

}  // namespace vision

ONNXDET_API RuleTable vision_rules() {
  static constexpr RuleEntry rules[] = {
      {"AffineGrid", vision::affine_grid, {.size_inputs = {1}}},
      {"GridSample", vision::grid_sample},
      {"ImageDecoder", vision::image_decoder},
      {"MaxRoiPool", vision::max_roi_pool},
      {"NonMaxSuppression", vision::non_max_suppression},
      {"RoiAlign", vision::roi_align},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
