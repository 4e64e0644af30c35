// Collects what the inference of a model finds wrong, each error once, and says where it lies.
#pragma once

#include <string>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/infer/finding.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

inline constexpr std::string_view newer_model_id = "newer-model";

/// All are `none` for the model as a whole.
struct FindingPlace {
  NodeId node = NodeId::none;
  OperatorId function = OperatorId::none;  ///< The one whose body holds the node.
  NodeId call = NodeId::none;              ///< The outermost call that led into that body.
};

struct PlacedFinding {
  Finding finding;
  FindingPlace place;
};

class FindingLog {
 public:
  explicit FindingLog(const ModelData& model) : model_(model) {}

  ONNXDET_API void add(Severity severity, const Error& problem, FindingPlace place, std::string_view id = {});
  /// Hands over the findings, and forgets them.
  ONNXDET_API FlatArray<PlacedFinding> take();

 private:
  const ModelData& model_;
  FlatArray<PlacedFinding> findings_;
  HashSet<CompoundKey<NodeId, NodeId, std::string>> seen_;
};

/// A finding about a node, or about the whole model if that is `none`.
ONNXDET_API Finding finding_at(const ModelData& model, NodeId node, Severity severity, const Error& problem);

/// "node 'mul_3' (Mul)", or "the Mul that produces 'y'" if it has no name.
ONNXDET_API std::string describe_node(const ModelData& model, NodeId node);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/finding_log.ipp"
#endif
