// A model with its functions inlined, so that a run can give the values inside them.
#pragma once

#include <cstdint>
#include <vector>

#include "onnxdet/model/model.hpp"
#include "onnxdet/model/state.hpp"
#include "onnxdet/run/report.hpp"

namespace onnxdet::inline v1::detail {

class FlatModel {
 public:
  ONNXDET_API explicit FlatModel(const Model& source);

  const Model& model() const { return flat_; }
  /// Those of the main graph, in the order of their nodes.
  ONNXDET_API std::vector<ValueView> computed_values() const;

  /// The value and the node as the source has them, and a message of lines that show the node under `label`.
  ONNXDET_API Culprit locate(const ValueView& value, const char* label) const;

 private:
  Model source_;
  Model flat_;
};

/// What a subgraph reads of the graph around it, each once.
ONNXDET_API std::vector<ValueView> outer_values_of(const GraphView& subgraph);

/// A node's inputs, and what its subgraphs read of the graph around it.
ONNXDET_API std::vector<ValueView> values_read_by(const NodeView& node);

/// Whether a node computes it: it is neither an input nor a weight.
inline bool is_computed(const ValueView& value) { return value.producer() && !value.constant(); }

/// Each value has a higher one than those that it is computed from.
inline std::uint32_t rank_of(const ValueView& value) { return state_of(value).flow().value_ranks[id_of(value)]; }

/// The data of any value in one run. `results` has those that are computed.
ONNXDET_API Datum datum_of(const ValueView& value, const NamedData& inputs, const NamedData& results);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/flat_model.ipp"
#endif
