// The types that text and drawings show.
#pragma once

#include "onnxdet/model/model.hpp"
#include "onnxdet/transform/infer.hpp"

namespace onnxdet::inline v1::detail {

/// What the model declares, and where it declares nothing, what can be inferred.
class KnownTypes {
 public:
  explicit KnownTypes(const Model& model) : declared_(model), inferred_(analyze(model).model) {}

  /// Null if there is neither.
  const Type* operator[](ValueId value) const {
    const Type* declared = declared_.data().type_of(value);
    return declared != nullptr ? declared : inferred_.data().type_of(value);
  }

 private:
  Model declared_;
  Model inferred_;
};

}  // namespace onnxdet::inline v1::detail
