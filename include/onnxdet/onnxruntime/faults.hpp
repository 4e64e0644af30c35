// The valid nodes that onnxruntime has a kernel for, and yet refuses, fails on or computes wrongly.
//
// The rows are in faults/, a file for each family. Each row has a case in tools/targets/faults.py, which shows
// the fault in the real runtime and that the way around avoids it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "onnxdet/targeting/runtime.hpp"

namespace onnxdet::inline v1::detail {

/// By their second number: `{16, 20}` is 1.16 to 1.20.
struct FaultyReleases {
  int first = 0;
  int last = 1000;
};

inline constexpr FaultyReleases every_release;
constexpr FaultyReleases up_to(int last) { return {0, last}; }
constexpr FaultyReleases since(int first) { return {first}; }

struct KnownFault {
  std::string_view operators;  ///< Separated by spaces.
  FaultyReleases releases;
  std::string_view what;  ///< It follows "onnxruntime 1.20 " in a sentence.
  bool (*applies)(const JudgedNode& node);
  /// It sees the node at its own opset, and edits or replaces it; the result is judged in turn. Where there is none, or
  /// it refuses the node, the operator's formulas and wider types are tried.
  Adapter way_around = nullptr;
  std::string_view domain{};
  /// A warning if it only rarely goes wrong. It must come after the operator's other rows.
  Severity severity = Severity::Error;
};

/// Whether a float attribute is given, and is zero or negative. By its bits, which no compiler flag changes.
inline bool is_not_positive(const JudgedNode& node, std::string_view attribute) {
  const Attribute* given = node.attribute(attribute);
  return given != nullptr && static_cast<std::int32_t>(AttributeAccess::float_bits(*given)) <= 0;
}

/// Whether the first input is known to have no elements.
inline bool is_empty(const JudgedNode& node) {
  return node.shape(0).is_ranked() && std::ranges::any_of(node.shape(0), [](const Dim& size) { return size == 0; });
}

using FaultTable = std::span<const KnownFault>;

ONNXDET_API FaultTable attention_faults();
ONNXDET_API FaultTable fusion_faults();
ONNXDET_API FaultTable layer_faults();
ONNXDET_API FaultTable quantization_faults();
ONNXDET_API FaultTable tensor_faults();
ONNXDET_API FaultTable tree_faults();
ONNXDET_API FaultTable window_faults();

inline constexpr FaultTable (*fault_families[])() = {
    attention_faults, fusion_faults, layer_faults, quantization_faults, tensor_faults, tree_faults, window_faults,
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/onnxruntime/faults/attention.ipp"
#include "onnxdet/onnxruntime/faults/fusions.ipp"
#include "onnxdet/onnxruntime/faults/layers.ipp"
#include "onnxdet/onnxruntime/faults/quantization.ipp"
#include "onnxdet/onnxruntime/faults/tensors.ipp"
#include "onnxdet/onnxruntime/faults/trees.ipp"
#include "onnxdet/onnxruntime/faults/windows.ipp"
#endif
