// Shapes and types as people type them.
#pragma once

#include <onnxdet/onnxdet.hpp>
#include <string>

namespace onnxdet::cli {

/// Each error starts with `option`.
///
/// A number, a symbol, or for an unknown size "?", "None" or, as elsewhere in ONNX's tools, -1.
Dim size_in(const std::string& option, const std::string& text);
/// "N,3,?", "1x3x224x224" or "[None, 3, 224, 224]". Nothing is a scalar.
Shape shape_in(const std::string& option, const std::string& text);
/// "float[N,3,?]", with ONNX's or numpy's name for the element type.
Type type_in(const std::string& option, const std::string& text);

}  // namespace onnxdet::cli
