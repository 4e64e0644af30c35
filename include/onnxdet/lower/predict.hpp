// Infers a node that is not yet emitted, from what its emitter knows of the inputs.
#pragma once

#include <vector>

#include "onnxdet/infer/node.hpp"
#include "onnxdet/lower/emitter.hpp"

namespace onnxdet::inline v1::detail {

/// What the outputs of `call` would be at `signature`, a version of a standard operator. Subgraphs are not entered, so
/// an output that depends on one stays untyped.
ONNXDET_API std::vector<OutputFacts> predict_outputs(Emitter& emitter, const Signature& signature, const Call& call,
                                                     Strictness strictness);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/predict.ipp"
#endif
