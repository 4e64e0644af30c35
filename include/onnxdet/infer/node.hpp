// The one way to infer a node, for a builder, a whole model and the opset adapters alike.
#pragma once

#include <cstdint>

#include "onnxdet/infer/definition.hpp"

namespace onnxdet::inline v1::detail {

/// What is an error. A node that does not fit its signature always is.
enum class Strictness : std::uint8_t {
  Full,
  /// Not the types of the outputs: other nodes will stand in for this one, and may allow more.
  BeforeLowering,
  /// Nor what the rule refuses, which only leaves the outputs untyped: the node may be in a branch that never runs.
  SignatureOnly,
};

/// Checks the node against its signature, and fills `node.outputs` as far as the rule can. The rule does not run if an
/// input is untyped or an attribute is an open reference. Returns whether the node was known well enough for it.
ONNXDET_API bool infer_node(const OperatorDefinition& definition, NodeFacts& node,
                            Strictness strictness = Strictness::Full);

/// The signature's type constraints, over the inputs and the outputs that have a type by now.
ONNXDET_API void check_node_types(const NodeFacts& node);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/node.ipp"
#endif
