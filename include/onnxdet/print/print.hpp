// A model in ONNX's textual syntax.
#pragma once

#include <string>

#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// How much `to_text` writes.
struct TextOptions {
  /// Writes all elements, so that `onnx.parser` can read the model back. Otherwise a tensor of more than 16 shows its
  /// shape and the hash of its data.
  bool full_tensors = false;
  /// Cuts an attribute's list after 16 items, and tells its length. `onnx.parser` cannot read that back.
  bool short_lists = false;
};

/// The model in ONNX's textual syntax: everything in its own order, with the type of every value that has or can be
/// given one. An invalid model prints too.
ONNXDET_API std::string to_text(const Model& model, const TextOptions& options = {},
                                const OperatorLibrary& operators = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/print/print.ipp"
#endif
