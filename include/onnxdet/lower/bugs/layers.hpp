// Bugs of the layers of networks: recurrent ones, normalization and sampling.
#pragma once

#include <algorithm>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/common.hpp"
#include "onnxdet/lower/bugs/known_bug.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail::layer_bugs {

inline void state_hidden_size(Rewrite& node) {
  const Dim size = node.dim(node.input(2), 2);
  if (!size.is_static()) node.refuse({"on weights of unknown size"});
  node.set({"hidden_size", size.size()});
}

inline bool has_negative_axes(const JudgedNode& node) {
  return std::ranges::any_of(node.ints_attribute("axes"), [](std::int64_t axis) { return axis < 0; });
}

inline bool is_cubic(const JudgedNode& node) { return node.string_attribute("mode") == "cubic"; }

/// Only a filter wider than two elements reaches outside, so dropping the attribute changes nothing.
inline bool excludes_nothing(const JudgedNode& node) {
  const bool is_wide =
      is_cubic(node) || (node.string_attribute("mode") == "linear" && node.int_attribute("antialias") != 0);
  return node.int_attribute("exclude_outside") != 0 && !is_wide;
}

inline bool is_unusual_lrn(const JudgedNode& node) {
  return node.int_attribute("size") % 2 == 0 || is_not_positive(node, "alpha") || is_not_positive(node, "beta");
}

inline bool broadcasts_weights(const JudgedNode& node) {
  const Shape& data = node.shape(0);
  if (!data.is_ranked() || data.rank() == 0) return false;
  const Dim normalized =
      Shape(std::span(data.dims()).subspan(resolve_axis(node.int_attribute("axis"), data.rank()))).element_count();
  const auto differs = [&](std::size_t input) {
    return node.has_input(input) && proven_different(node.shape(input).element_count(), normalized);
  };
  return differs(1) || differs(2);
}

inline bool skips_a_statistic(const JudgedNode& node) {
  return node.int_attribute("training_mode") != 0 && !(node.has_output(1) && node.has_output(2));
}

inline constexpr int first_dft_with_axis_input = 20;

/// Each frequency that the input leaves out is the conjugate of one that it has, and adds the same real part.
inline void real_part_of_inverse(Rewrite& node) {
  const ValueId x = node.input(0);
  const std::int64_t given = node.has_input(2)                           ? integers_of(node.require_constant(2))[0]
                             : node.target() < first_dft_with_axis_input ? node.int_attribute("axis")
                                                                         : -2;
  const auto axis = static_cast<std::int64_t>(resolve_axis(given, node.rank(x)));
  const ValueId length = node.has_input(1)
                             ? node.cast(node.input(1), DataType::Int64)
                             : compute(node, "Mul", {compute(node, "Sub", {node.size_of(x, axis), 1}), 2});
  const ValueId twice = node.op("Mul", {count_to(node, node.size_of(x, axis)), node.integer(2)});
  const auto one_where = [&](ValueId condition) { return node.cast_like(condition, x); };
  const ValueId is_paired =
      node.op("And", {node.op("Greater", {twice, node.integer(0)}), node.op("Less", {twice, length})});
  const ValueId weights = node.op("Add", {one_where(node.op("LessOrEqual", {twice, length})), one_where(is_paired)});
  Integers sizes(node.rank(x) - static_cast<std::size_t>(axis), 1);
  sizes[0] = -1;
  node.set_input(0, node.op("Mul", {x, node.op("Reshape", {weights, node.integers(sizes)})}));
  node.set_input(1, length);
  node.drop("onesided");
  const ValueId full = node.emitter.emit(node.call.name, node.call.inputs, node.call.attributes, 1)[0];
  node.replace({node.op("Slice", {full, node.integers({0}), node.integers({1}), node.integers({-1})})});
}

inline void in_float(Rewrite& node) {
  const ValueId x = node.input(0);
  node.set_input(0, node.cast(x, DataType::Float));
  node.replace({node.cast_like(node.emitter.emit(node.call.name, node.call.inputs, node.call.attributes, 1)[0], x)});
}

inline bool is_on_double(const JudgedNode& node) { return node.dtype(0) == DataType::Double; }

inline bool is_on_float16(const JudgedNode& node) { return node.dtype(0) == DataType::Float16; }

inline constexpr std::string_view inlines_wrongly = "inlines a function for float16 that it then refuses";

using enum Harm;

inline constexpr KnownBug rows[] = {
    {"float16-function", "MeanVarianceNormalization", up_to(16), Fails, inlines_wrongly, is_on_float16},
    {"float16-function", "MeanVarianceNormalization", since(17), Fails, inlines_wrongly,
     [](const JudgedNode& node) {
       return is_on_float16(node) && (node.opset == 9 || node.opset == 13 || node.opset == 18);
     },
     in_float},
    {"float16-function", "LogSoftmax Softmax", up_to(16), Fails, inlines_wrongly,
     [](const JudgedNode& node) { return is_on_float16(node) && node.opset >= 18; }},
    {"norm-broadcast", "LayerNormalization RMSNormalization", up_to(23), Fails,
     "may refuse a scale or a bias that is broadcast", broadcasts_weights, nullptr, "", Severity::Warning},
    {"recurrent-double", "GRU LSTM", every_release, Fails, "fails on double, though it lists a kernel", is_on_double},
    {"recurrent-clip", "GRU LSTM", every_release, Fails, "refuses a 'clip' that is not positive",
     [](const JudgedNode& node) { return is_not_positive(node, "clip"); }},
    {"recurrent-empty", "GRU LSTM", every_release, Fails, "crashes on an empty batch", is_empty},
    {"recurrent-layout", "GRU LSTM RNN", every_release, Fails, "refuses layout 1",
     [](const JudgedNode& node) { return node.int_attribute("layout") != 0; }, as_before<14>},
    {"recurrent-hidden-size", "GRU LSTM RNN", every_release, Fails, "needs the attribute 'hidden_size'",
     [](const JudgedNode& node) { return node.attribute("hidden_size") == nullptr; }, state_hidden_size},
    {"resize-negative-axes", "Resize", up_to(26), Fails, "fails on negative 'axes'", has_negative_axes,
     [](Rewrite& node) { count_from_front(node, "axes", node.input(0)); }},
    {"resize-exclude-outside", "Resize", every_release, Fails, "refuses 'exclude_outside' in this mode",
     excludes_nothing, [](Rewrite& node) { node.drop("exclude_outside"); }},
    {"resize-cubic-integers", "Resize", every_release, Fails, "fails on cubic interpolation of integers",
     [](const JudgedNode& node) {
       return is_cubic(node) && is_integer(node.dtype(0)) && node.int_attribute("antialias") == 0;
     }},
    {"grid-sample-cubic", "GridSample", every_release, Fails, "has the cubic mode only on two spatial axes",
     [](const JudgedNode& node) { return is_cubic(node) && node.shape(0).is_ranked() && node.shape(0).rank() != 4; }},
    {"lrn-attributes", "LRN", every_release, Fails, "needs an odd 'size', and a positive 'alpha' and 'beta'",
     is_unusual_lrn},
    {"training-outputs", "BatchNormalization", every_release, Fails,
     "crashes in training unless the node has all three outputs", skips_a_statistic,
     [](Rewrite& node) { node.replace(node.emitter.emit(node.call.name, node.call.inputs, node.call.attributes, 3)); }},
    {"inverse-dft", "DFT", up_to(26), Wrong, "does not compute the inverse one-sided transform",
     [](const JudgedNode& node) { return node.int_attribute("inverse") != 0 && node.int_attribute("onesided") != 0; },
     real_part_of_inverse},
};

}  // namespace onnxdet::inline v1::detail::layer_bugs
