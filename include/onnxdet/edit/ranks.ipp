#pragma once

#include "onnxdet/edit/ranks.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void require_rank(const ModelData& model, ValueId value, const char* role) {
  const ValueData& data = model.values[value];
  const Type* type = model.type_of(value);
  // A loaded value may have a type that the library does not know, which is written back as it came.
  if (has_rank(type) || (type == nullptr && !model.notes_at(data.notes).written_type.empty())) return;
  const Type example(type != nullptr ? type->dtype() : DataType::Float, Shape::of_rank(2));
  fail(type != nullptr ? ErrorCode::ShapeMismatch : ErrorCode::TypeMismatch,
       {type != nullptr ? "the rank of " : "the type of ", quote(data.name),
        " is neither declared nor inferred, and onnx's checker refuses ", role,
        " without one; state it with Editor::set_type, or as in: onnxdet edit --type ",
        quote(text({data.name.view(), "=", example}))});
}

}  // namespace onnxdet::inline v1::detail
