// Runs the check and the shape rule of a node that is in no graph.
#pragma once

#include <vector>

#include "onnxdet/infer/context.hpp"
#include "onnxdet/opset/emitter.hpp"

namespace onnxdet::inline v1::detail {

/// What the outputs of `call` would be. Nothing is found for a node with an untyped input, an attribute reference or a
/// subgraph. Unless `strict`, neither is for one that its rule refuses: it may lie in a branch that never runs.
ONNXDET_API std::vector<OutputFacts> infer_call(Emitter& emitter, const Signature& signature, const Call& call,
                                                bool strict);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/opset/infer_call.ipp"
#endif
