// Frees a batch size that an export has built in.
//
// Inference cannot do this, since a size of 1 fits anywhere. So the batch is followed through the graph as an axis of
// each value that depends on an input, in which it is the outermost factor: [batch * heads, ...] counts. Shape code
// keeps the old sizes, and is scaled only where a node takes a size from it. Each row is thus computed as it was
// before.
#pragma once

#include <string>
#include <vector>

#include "onnxdet/edit/options.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// The model with another batch size, and what was done to it.
struct BatchResult {
  Model model;
  std::vector<std::string> notes{};  ///< What a user of the result should know, a sentence each.
};

/// The old batch size is the first size of the first input. Every input that starts with it gets `batch` there, which
/// is a symbol or a number. An error names the first node at which the rows cannot be proven to stay apart.
ONNXDET_API BatchResult set_batch(const Model& model, const Dim& batch, const EditorOptions& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/batch.ipp"
#endif
