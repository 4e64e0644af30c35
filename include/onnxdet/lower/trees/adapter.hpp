// Writes a node of any tree operator anew, for the emitter's ai.onnx.ml, in the form that runtimes read alike.
#pragma once

#include "onnxdet/base/config.hpp"

namespace onnxdet::inline v1::detail {

class Rewrite;

namespace trees {

ONNXDET_API void rewrite_ensemble(Rewrite& node);

}  // namespace trees
}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/trees/adapter.ipp"
#endif
