// Faults of the recurrent layers, and of Resize.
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

inline constexpr KnownFault faults[] = {
    {"GRU LSTM RNN", every_release, "refuses layout 1",
     [](const JudgedNode& node) { return node.int_attribute("layout") != 0; }, as_before<14>},
    {"GRU LSTM RNN", every_release, "needs the attribute 'hidden_size'",
     [](const JudgedNode& node) { return node.attribute("hidden_size") == nullptr; }, state_hidden_size},
    {"Resize", every_release, "fails on negative 'axes'", has_negative_axes,
     [](Rewrite& node) { count_from_front(node, "axes", node.input(0)); }},
};

}  // namespace ort_layer_faults

ONNXDET_API FaultTable layer_faults() { return ort_layer_faults::faults; }

}  // namespace onnxdet::inline v1::detail
