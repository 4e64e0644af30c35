// Operators that slide a window over `[batch, channels, spatial axes...]`: convolution, pooling and their inverses.
//
// A symbolic size is taken to hold at least one window, as the specification demands.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"
#include "onnxdet/infer/values.hpp"

namespace onnxdet::inline v1::detail {
namespace convolution {

/// The attributes that place the windows, with one item for each spatial axis.
struct Windows {
  Windows(const InferenceContext& node, std::vector<Dim> kernel_sizes)
      : kernel(std::move(kernel_sizes)),
        strides(per_axis_attribute(node, "strides", kernel.size(), 1)),
        dilations(per_axis_attribute(node, "dilations", kernel.size(), 1)),
        pads(per_axis_attribute(node, "pads", 2 * kernel.size(), 0)) {
    // Old exporters write an empty string for the default.
    if (node.string_attribute("auto_pad").empty()) return;
    const std::string_view mode = enum_attribute(node, "auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
    same = mode.starts_with("SAME");
    padded_twice = mode != "NOTSET" && !node.ints_attribute("pads").empty();
  }

  /// How much of the input one window spans.
  Dim extent(std::size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  Dim padding(std::size_t axis) const { return Dim(pads[axis]) + pads[axis + kernel.size()]; }
  /// What remains of the padded input beside the first window. Negative if that does not fit.
  Dim slack(const Dim& size, std::size_t axis) const { return size + padding(axis) - extent(axis); }
  /// The number of whole windows.
  Dim count(const Dim& size, std::size_t axis) const {
    return (same ? size - 1 : slack(size, axis)) / strides[axis] + 1;
  }
  /// The size in which `count` windows fit exactly.
  Dim span(const Dim& count, std::size_t axis) const {
    return (count - 1) * strides[axis] + extent(axis) - padding(axis);
  }

  bool overhangs(const Dim& size, std::size_t axis) const {
    const Dim room = slack(size, axis);
    return !same && room.is_static() && room.size() < 0;
  }
  std::string describe_overhang(const Dim& size, std::size_t axis) const {
    return text({"the window spans ", extent(axis), " on axis ", axis + 2, ", but the padded input has size ",
                 size + padding(axis)});
  }
  Dim count_or_fail(const Dim& size, std::size_t axis) const {
    if (overhangs(size, axis)) fail(ErrorCode::ShapeMismatch, {describe_overhang(size, axis)});
    return count(size, axis);
  }

  std::vector<Dim> kernel;
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> dilations;
  std::vector<std::int64_t> pads;
  bool same = false;
  bool padded_twice = false;
};

inline constexpr const char* two_paddings = "attributes 'auto_pad' and 'pads' exclude each other";

/// The attribute `kernel_shape`, for this many axes.
inline std::vector<Dim> stated_kernel(const InferenceContext& node, std::size_t axes) {
  if (list_length(node, "kernel_shape") == 0) fail(ErrorCode::InvalidAttribute, {"attribute 'kernel_shape' is empty"});
  return Shape(per_axis_attribute(node, "kernel_shape", axes, 1)).dims();
}

struct Operands {
  Shape data;
  Shape weights;
  Windows windows;
  Dim groups;
};

/// Nothing if neither the inputs nor the attributes tell the rank.
inline std::optional<Operands> operands(const InferenceContext& node, std::size_t weights) {
  const std::size_t stated_axes = list_length(node, "kernel_shape");
  std::size_t rank = stated_axes + 2;
  if (expect_rank_in(node, weights, 3)) rank = node.shape(weights).rank();
  if (expect_rank_in(node, 0, 3)) rank = node.shape(0).rank();
  if (rank == 2) return std::nullopt;

  Shape filter = require_rank(node, weights, rank);
  if (stated_axes > 0) {
    std::vector<Dim> expected = stated_kernel(node, rank - 2);
    expected.insert(expected.begin(), 2, Dim::unknown());
    filter = expect_shape(node, weights, expected);
  }
  Windows windows(node, {filter.begin() + 2, filter.end()});
  if (windows.padded_twice) fail(ErrorCode::InvalidAttribute, {two_paddings});
  const Dim groups = bounded_attribute(node, "group", 1);
  divide_evenly(filter[0], groups, "the weights' first size, which the groups share,");
  return Operands{require_rank(node, 0, rank), std::move(filter), std::move(windows), groups};
}

inline void expect_channels(const Operands& given, const Dim& channels) {
  if (given.data[1].is_static() && channels.is_static() && given.data[1] != channels) {
    fail(ErrorCode::ShapeMismatch, {"the input ", given.data, " has ", given.data[1], " channels, but the weights ",
                                    given.weights, " with group ", given.groups, " take ", channels});
  }
}

inline constexpr std::size_t no_bias = SIZE_MAX;

inline Shape convolved(const InferenceContext& node, const std::optional<Operands>& given, std::size_t bias) {
  if (!given) return Shape::unranked();
  expect_channels(*given, given->weights[1] * given->groups);
  std::vector<Dim> dims = {given->data[0], expect_flat(node, bias, given->weights[0])};
  for (std::size_t axis = 0; axis + 2 < given->data.rank(); ++axis) {
    dims.push_back(given->windows.count_or_fail(given->data[axis + 2], axis));
  }
  return dims;
}

inline void conv(InferenceContext& node) { node.set_shape(0, convolved(node, operands(node, 1), 2)); }

/// A scale or zero point of the weights: one for all filters, or one for each.
inline void expect_per_filter(const InferenceContext& node, std::size_t input, const Shape& result) {
  require_broadcast_to(node, input, {result.is_ranked() ? result[1] : Dim::unknown()});
}

inline void conv_integer(InferenceContext& node) {
  const Shape result = convolved(node, operands(node, 1), no_bias);
  require_scalar(node, 2, ScalarForm::AlsoOneElement);
  expect_per_filter(node, 3, result);
  node.set_shape(0, result);
}

inline void qlinear_conv(InferenceContext& node) {
  const Shape result = convolved(node, operands(node, 3), 8);
  for (const std::size_t input : {1U, 2U, 6U, 7U}) require_scalar(node, input, ScalarForm::AlsoOneElement);
  for (const std::size_t input : {4U, 5U}) expect_per_filter(node, input, result);
  node.set_shape(0, result);
}

inline void deform_conv(InferenceContext& node) {
  const std::optional<Operands> given = operands(node, 1);
  const Shape result = convolved(node, given, 3);
  if (!given) return node.set_shape(0, result);
  const std::int64_t offset_groups = bounded_attribute(node, "offset_group", 1);
  divide_evenly(given->data[1], offset_groups, "the number of channels, which the offset groups share,");
  std::vector<Dim> dims = result.dims();
  dims[1] = Shape(given->windows.kernel).element_count() * offset_groups;
  expect_shape(node, 4, dims);
  dims[1] = dims[1] * given->windows.kernel.size();
  dims = expect_shape(node, 2, dims).dims();
  dims[1] = result[1];
  node.set_shape(0, dims);
}

inline void conv_transpose(InferenceContext& node) {
  const std::optional<Operands> given = operands(node, 1);
  if (!given) return node.set_shape(0, Shape::unranked());
  const Windows& windows = given->windows;
  const std::size_t axes = windows.kernel.size();
  expect_channels(*given, given->weights[0]);
  const std::vector<std::int64_t> extra = per_axis_attribute(node, "output_padding", axes, 0);
  // onnxruntime also takes the whole shape here, and ignores its batch and channels.
  const std::size_t stated_axes = list_length(node, "output_shape");
  const std::size_t skipped = stated_axes == axes + 2 ? 2 : 0;
  const std::vector<std::int64_t> stated = per_axis_attribute(node, "output_shape", axes + skipped, 0);

  std::vector<Dim> dims = {given->data[0], expect_flat(node, 2, given->weights[1] * given->groups)};
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const Dim& size = given->data[axis + 2];
    if (stated_axes > 0) {
      dims.emplace_back(stated[axis + skipped]);
    } else if (windows.same) {
      // Padding only ever crops, so a window shorter than the stride leaves the result short.
      const Dim surplus = windows.extent(axis) - windows.strides[axis];
      const Dim scaled = size * windows.strides[axis];
      dims.push_back(
          undisputed(scaled + minimum(surplus + extra[axis], 0), scaled + minimum(surplus, 0) + extra[axis]));
    } else {
      dims.push_back(windows.span(size, axis) + extra[axis]);
    }
  }
  node.set_shape(0, dims);
}

inline Windows pooling_windows(const InferenceContext& node) {
  const std::size_t axes = expect_rank_in(node, 0, 3) ? node.shape(0).rank() - 2 : list_length(node, "kernel_shape");
  return {node, stated_kernel(node, axes)};
}

inline Dim pooled_size(const InferenceContext& node, const Windows& windows, const Dim& size, std::size_t axis) {
  // Runtimes disagree on which padding wins, and on whether SAME padding allows for dilation.
  if (windows.padded_twice && (windows.same || windows.padding(axis) != 0)) return Dim::unknown();
  if (windows.same && windows.extent(axis) != windows.kernel[axis]) return Dim::unknown();
  const std::int64_t stride = windows.strides[axis];
  if (node.int_attribute("ceil_mode") != 1) {
    if (!windows.overhangs(size, axis)) return windows.count(size, axis);
    node.refuse_or_warn(ErrorCode::ShapeMismatch, {windows.describe_overhang(size, axis)});
    return Dim::unknown();
  }
  // A last, partial window counts unless it would start in the padding. Before opset 22, onnx counts that one too.
  const Dim last_start = windows.same ? size - 1 : size + windows.pads[axis] - 1;
  const Dim rounded_up = windows.same ? maximum(size - windows.extent(axis) + (stride - 1), last_start)
                                      : windows.slack(size, axis) + (stride - 1);
  const Dim count = minimum(rounded_up, last_start) / stride + 1;
  return node.version() >= 22 ? count : undisputed(count, rounded_up / stride + 1);
}

inline void pool(InferenceContext& node) {
  const Windows windows = pooling_windows(node);
  if (windows.padded_twice) node.refuse_or_warn(ErrorCode::InvalidAttribute, {two_paddings});
  bounded_attribute(node, "storage_order", 0, 1);
  flag_attribute(node, "ceil_mode");
  std::vector<Dim> dims = require_rank(node, 0, windows.kernel.size() + 2).dims();
  for (std::size_t axis = 0; axis < windows.kernel.size(); ++axis) {
    dims[axis + 2] = pooled_size(node, windows, dims[axis + 2], axis);
  }
  node.set_shape(0, dims);
  node.set_shape(1, dims);
}

inline void global_pool(InferenceContext& node) {
  if (!expect_rank_in(node, 0, 3)) return node.set_shape(0, Shape::unranked());
  std::vector<Dim> dims = node.shape(0).dims();
  for (std::size_t axis = 2; axis < dims.size(); ++axis) dims[axis] = 1;
  node.set_shape(0, dims);
}

inline void max_unpool(InferenceContext& node) {
  const Windows windows = pooling_windows(node);
  std::vector<Dim> dims = expect_shape(node, 1, require_rank(node, 0, windows.kernel.size() + 2)).dims();
  if (node.has_input(2)) return node.set_shape(0, expect_sizes(node, 2, dims.size()));
  for (std::size_t axis = 0; axis < windows.kernel.size(); ++axis) dims[axis + 2] = windows.span(dims[axis + 2], axis);
  node.set_shape(0, dims);
}

inline void col2im(InferenceContext& node) {
  const Shape columns = require_rank(node, 0, 3);
  const Shape either = shape_input(node, shape_input(node, 1).is_ranked() ? 1 : 2);
  if (!either.is_ranked()) return node.set_shape(0, either);
  std::vector<Dim> dims = expect_sizes(node, 1, either.rank()).dims();
  const Shape block = expect_sizes(node, 2, either.rank());

  const Windows windows(node, block.dims());
  Dim blocks = 1;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) blocks = blocks * windows.count_or_fail(dims[axis], axis);
  expect_size(columns[2], blocks, "the input's last size, which is the number of blocks,");
  dims.insert(dims.begin(), {columns[0], divide_evenly(columns[1], block.element_count(), "the input's second size")});
  node.set_shape(0, dims);
}

inline void causal_conv_with_state(InferenceContext& node) {
  enum_attribute(node, "activation", {"none", "silu", "swish"});
  const Shape input = require_rank(node, 0, 3);
  const Shape weights = expect_shape(node, 1, {input[1], 1, Dim::unknown()});
  expect_shape(node, 2, {weights[0]});
  node.set_shape(0, input);
  node.set_shape(1, expect_shape(node, 3, {input[0], weights[0], weights[2] - 1}));
}

}  // namespace convolution

ONNXDET_API RuleTable convolution_rules() {
  static constexpr RuleEntry rules[] = {
      {"AveragePool", convolution::pool, {.assumes = Assumption::WindowFits}},
      {"CausalConvWithState", convolution::causal_conv_with_state},
      {"Col2Im", convolution::col2im, {.size_inputs = {1, 2}}},
      {"Conv", convolution::conv},
      {"ConvInteger", convolution::conv_integer},
      {"ConvTranspose", convolution::conv_transpose},
      {"DeformConv", convolution::deform_conv},
      {"GlobalAveragePool", convolution::global_pool},
      {"GlobalLpPool", convolution::global_pool},
      {"GlobalMaxPool", convolution::global_pool},
      {"LpPool", convolution::pool, {.assumes = Assumption::WindowFits}},
      {"MaxPool", convolution::pool, {.assumes = Assumption::WindowFits}},
      {"MaxUnpool", convolution::max_unpool},
      {"QLinearConv", convolution::qlinear_conv},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
