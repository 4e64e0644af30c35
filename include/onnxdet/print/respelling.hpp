// Makes the calls of local functions readable for onnx's parser.
//
// The parser wants identifiers for an operator, its domain and its attributes, and exporters write
// `inferred::LeakyRelu_alpha`. Where a local function defines such a name, it can change without changing the results.
#pragma once

#include "onnxdet/ir/editor.hpp"

namespace onnxdet::inline v1::detail {

/// Writes each byte that an identifier cannot have in its place as `_` and two hexadecimal digits. Ids stay valid.
ONNXDET_API void respell_functions(ModelEditor& editor);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/print/respelling.ipp"
#endif
