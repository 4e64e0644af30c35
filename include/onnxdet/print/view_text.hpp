// One line of text for each thing inside a model, for `to_string` and `<<`. Long lists and tensors are cut short.
#pragma once

#include <string>

#include "onnxdet/model/views.hpp"

namespace onnxdet::inline v1 {

/// `'x': float[N,3]`
ONNXDET_API void append_text(std::string& out, const ValueView& value);
/// `[fc] y = Gemm <transB = 1> (x, w)`
ONNXDET_API void append_text(std::string& out, const NodeView& node);
/// `graph 'net' (x) => (y)`
ONNXDET_API void append_text(std::string& out, const GraphView& graph);
/// `function local.Block (x) => (output)`
ONNXDET_API void append_text(std::string& out, const FunctionView& function);
/// `perm = [1, 0]`
ONNXDET_API void append_text(std::string& out, const Attribute& attribute);
/// `float[2] {0.5, 1.0}`
ONNXDET_API void append_text(std::string& out, const Tensor& tensor);

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/print/view_text.ipp"
#endif
