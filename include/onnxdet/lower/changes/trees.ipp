// Version 5 of ai.onnx.ml replaced the two older tree operators with TreeEnsemble. In either direction the trees are
// read and written anew, by the code in lower/trees/.
#pragma once

#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/trees/adapter.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API ChangeTable tree_changes() {
  static constexpr Change changes[] = {
      {3, "TreeEnsembleClassifier TreeEnsembleRegressor"},
      {5, "TreeEnsemble", trees::rewrite_ensemble},
      {5, "TreeEnsembleClassifier TreeEnsembleRegressor", nullptr, trees::rewrite_ensemble},
  };
  return changes;
}

}  // namespace onnxdet::inline v1::detail
