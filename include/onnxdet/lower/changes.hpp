// What each version of each operator changed. The families are defined in changes/.
//
// Much of a change can be read from the two signatures, and `Rewrite` does that part for every row:
// - an element type, or a mix of types, that a version lacks is refused;
// - a new attribute is dropped if it has its default, and refused otherwise;
// - a new optional input or output is refused if it is there;
// - an attribute that became an input moves across, which on the way down takes a constant.
// An adapter does the rest, before that. A row without one states that the meaning is otherwise the same.
#pragma once

#include <span>
#include <string_view>

#include "onnxdet/base/config.hpp"
#include "onnxdet/base/text.hpp"

namespace onnxdet::inline v1::detail {

class Rewrite;

using Adapter = void (*)(Rewrite& node);

/// A row for an operator's first version, or for the one that deprecates it, has other operators stand in for it.
struct Change {
  int version;
  std::string_view operators;  ///< Separated by spaces.
  Adapter down = nullptr;      ///< From `version` to the one before it.
  Adapter up = nullptr;
};

/// The version of a row whose `down` adapter sees each call of a builder, whatever the opset, before any other.
inline constexpr int every_call = 0;

using ChangeTable = std::span<const Change>;

ONNXDET_API ChangeTable attention_changes();
ONNXDET_API ChangeTable axis_changes();
ONNXDET_API ChangeTable control_flow_changes();
ONNXDET_API ChangeTable elementwise_changes();
ONNXDET_API ChangeTable encoding_changes();
ONNXDET_API ChangeTable generator_changes();
ONNXDET_API ChangeTable layer_changes();
ONNXDET_API ChangeTable mechanical_changes();
ONNXDET_API ChangeTable pooling_changes();
ONNXDET_API ChangeTable sampling_changes();
ONNXDET_API ChangeTable tensor_changes();
ONNXDET_API ChangeTable tree_changes();

inline constexpr ChangeTable (*change_families[])() = {
    mechanical_changes, axis_changes,     control_flow_changes, elementwise_changes, encoding_changes,  layer_changes,
    pooling_changes,    sampling_changes, tensor_changes,       attention_changes,   generator_changes, tree_changes,
};

constexpr bool covers(const Change& change, std::string_view name, int version) {
  return change.version == version && is_among(name, change.operators);
}

/// Null if there is no such row.
inline const Change* find_change(std::string_view name, int version) {
  for (const auto family : change_families) {
    for (const Change& change : family()) {
      if (covers(change, name, version)) return &change;
    }
  }
  return nullptr;
}

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/changes/attention.ipp"
#include "onnxdet/lower/changes/axes.ipp"
#include "onnxdet/lower/changes/control_flow.ipp"
#include "onnxdet/lower/changes/elementwise.ipp"
#include "onnxdet/lower/changes/encoding.ipp"
#include "onnxdet/lower/changes/generators.ipp"
#include "onnxdet/lower/changes/layers.ipp"
#include "onnxdet/lower/changes/mechanical.ipp"
#include "onnxdet/lower/changes/pooling.ipp"
#include "onnxdet/lower/changes/sampling.ipp"
#include "onnxdet/lower/changes/tensors.ipp"
#include "onnxdet/lower/changes/trees.ipp"
#endif
