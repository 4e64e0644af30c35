// Faults of the layers of networks: recurrent ones, normalization and sampling.
#pragma once

#include <algorithm>

#include "onnxdet/onnxruntime/faults.hpp"
#include "onnxdet/opset/common.hpp"
#include "onnxdet/targeting/formulas.hpp"

namespace onnxdet::inline v1::detail {
namespace ort_layer_faults {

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

inline bool skips_a_statistic(const JudgedNode& node) {
  return node.int_attribute("training_mode") != 0 && !(node.has_output(1) && node.has_output(2));
}

inline bool is_on_double(const JudgedNode& node) { return node.dtype(0) == DataType::Double; }

inline bool is_on_float16(const JudgedNode& node) { return node.dtype(0) == DataType::Float16; }

inline constexpr std::string_view inlines_wrongly = "inlines a function for float16 that it then refuses";

inline constexpr KnownFault faults[] = {
    {"MeanVarianceNormalization", up_to(16), inlines_wrongly, is_on_float16},
    {"MeanVarianceNormalization", since(17), inlines_wrongly,
     [](const JudgedNode& node) {
       return is_on_float16(node) && (node.opset == 9 || node.opset == 13 || node.opset == 18);
     }},
    {"LogSoftmax Softmax", up_to(16), inlines_wrongly,
     [](const JudgedNode& node) { return is_on_float16(node) && node.opset >= 18; }},
    {"GRU LSTM", every_release, "fails on double, though it lists a kernel", is_on_double},
    {"GRU LSTM", every_release, "refuses a 'clip' that is not positive",
     [](const JudgedNode& node) { return is_not_positive(node, "clip"); }},
    {"GRU LSTM", every_release, "crashes on an empty batch", is_empty},
    {"GRU LSTM RNN", every_release, "refuses layout 1",
     [](const JudgedNode& node) { return node.int_attribute("layout") != 0; }, as_before<14>},
    {"GRU LSTM RNN", every_release, "needs the attribute 'hidden_size'",
     [](const JudgedNode& node) { return node.attribute("hidden_size") == nullptr; }, state_hidden_size},
    {"Resize", every_release, "fails on negative 'axes'", has_negative_axes,
     [](Rewrite& node) { count_from_front(node, "axes", node.input(0)); }},
    {"Resize", every_release, "refuses 'exclude_outside' in this mode", excludes_nothing,
     [](Rewrite& node) { node.drop("exclude_outside"); }},
    {"Resize", every_release, "fails on cubic interpolation of integers",
     [](const JudgedNode& node) {
       return is_cubic(node) && is_integer(node.dtype(0)) && node.int_attribute("antialias") == 0;
     }},
    {"GridSample", every_release, "has the cubic mode only on two spatial axes",
     [](const JudgedNode& node) { return is_cubic(node) && node.shape(0).is_ranked() && node.shape(0).rank() != 4; }},
    {"LRN", every_release, "needs an odd 'size', and a positive 'alpha' and 'beta'", is_unusual_lrn},
    {"BatchNormalization", every_release, "crashes in training unless the node has all three outputs",
     skips_a_statistic,
     [](Rewrite& node) { node.replace(node.emitter.emit(node.call.name, node.call.inputs, node.call.attributes, 3)); }},
    {"DFT", every_release, "does not compute the inverse one-sided transform",
     [](const JudgedNode& node) { return node.int_attribute("inverse") != 0 && node.int_attribute("onesided") != 0; }},
};

}  // namespace ort_layer_faults

ONNXDET_API FaultTable layer_faults() { return ort_layer_faults::faults; }

}  // namespace onnxdet::inline v1::detail
