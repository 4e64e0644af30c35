// The graphs of a model's `training_info`, which stay encoded: the library writes them back, and never edits them.
#pragma once

#include <string_view>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/ir/editor.hpp"

namespace onnxdet::inline v1::detail {

struct TrainingNode {
  std::string_view domain;
  std::string_view op;
  std::vector<std::string_view> inputs;
};

/// Those of subgraphs too. The views point into `model`.
ONNXDET_API FlatArray<TrainingNode> training_nodes(const ModelData& model);

ONNXDET_API void drop_training_info(ModelEditor& editor);

/// Pins the values of the main graph that training refers to by name.
ONNXDET_API void pin_what_training_uses(ModelEditor& editor);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/io/training_info.ipp"
#endif
