// Puts into words what a pairing of two structures leaves unequal.
#pragma once

#include <vector>

#include "onnxdet/compare/difference.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// The differences, and where a drawing of the second model shows them.
struct Comparison {
  std::vector<Difference> differences;
  std::vector<NodeId> added;    ///< In the second model, as are the changed ones.
  std::vector<NodeId> removed;  ///< In the first.
  std::vector<NodeId> changed_nodes;
  std::vector<ValueId> changed_values;
  Table<NodeId, NodeId> node_partners;  ///< From the first model to the second.
  Table<ValueId, ValueId> value_partners;
};

ONNXDET_API Comparison compare(const ModelData& first, const ModelData& second, const DiffOptions& options);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/compare/comparison.ipp"
#endif
