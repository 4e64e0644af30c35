// Copies functions from one model to another.
#pragma once

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// Gathers functions into a model, one of each name.
class FunctionLibrary {
 public:
  explicit FunctionLibrary(ModelData& model) : model_(model) {}

  /// Copies each function of `source` whose name the model does not have yet.
  ONNXDET_API void add_all(const ModelData& source);

 private:
  ModelData& model_;
  HashSet<OperatorId> present_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ir/copy.ipp"
#endif
