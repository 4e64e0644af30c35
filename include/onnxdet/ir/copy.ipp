#pragma once

#include "onnxdet/ir/cloner.hpp"
#include "onnxdet/ir/copy.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void FunctionLibrary::add_all(const ModelData& source) {
  Cloner cloner(source, model_);
  for (const FunctionData& function : source.functions) {
    if (present_.insert(cloner.clone(function.op))) model_.functions.push_back(cloner.clone(function));
  }
}

}  // namespace onnxdet::inline v1::detail
