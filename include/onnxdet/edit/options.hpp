// What an `Editor` is told at its start.
#pragma once

#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/lower/target.hpp"

namespace onnxdet::inline v1 {

/// What an `Editor` is told at its start.
struct EditorOptions {
  /// Other operators than ONNX's own, for inference and for the builder.
  OperatorLibrary operators{};
  /// New nodes are written so that this runtime takes them, and may be of its own operators. The old stay as they are.
  Target target{};
};

}  // namespace onnxdet::inline v1
