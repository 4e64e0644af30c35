// Checks one node and runs its rule: the step that a builder and the inference of a whole model share.
#pragma once

#include <functional>

#include "onnxdet/infer/context.hpp"

namespace onnxdet::inline v1::detail {

/// Fills `node.outputs` as far as `rule`, which may be empty, can.
ONNXDET_API void infer_node(NodeFacts& node, const std::function<void(InferenceContext&)>& rule);

/// The signature's type constraints, over the inputs and the outputs that have a type by now.
ONNXDET_API void check_node_types(const NodeFacts& node);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/node.ipp"
#endif
