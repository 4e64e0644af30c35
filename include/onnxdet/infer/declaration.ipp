#pragma once

#include "onnxdet/dims/expression.hpp"
#include "onnxdet/infer/declaration.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API Agreement compare_declared(const Type& declared, const Type& inferred) {
  if (!same_but_for_shape(declared, inferred)) return Agreement::TypeConflict;
  const Shape& a = innermost(declared).shape();
  const Shape& b = innermost(inferred).shape();
  if (!a.is_ranked() || !b.is_ranked()) return Agreement::Agrees;
  if (a.rank() != b.rank()) return Agreement::ShapeConflict;
  Agreement agreement = Agreement::Agrees;
  for (std::size_t axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] == b[axis] || a[axis].is_unknown() || b[axis].is_unknown()) continue;
    if (a[axis].is_static() && b[axis].is_static()) return Agreement::ShapeConflict;
    if (!proven_equal(a[axis], b[axis])) agreement = Agreement::Unproven;
  }
  return agreement;
}

ONNXDET_API Type sharpen(const Type& inferred, const Type& declared) {
  const Shape& known = innermost(inferred).shape();
  const Shape& stated = innermost(declared).shape();
  if (!known.is_ranked()) return declared;
  if (!stated.is_ranked()) return inferred;
  std::vector<Dim> dims = known.dims();
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis].is_unknown()) dims[axis] = stated[axis];
  }
  return with_innermost_shape(inferred, std::move(dims));
}

ONNXDET_API Error declaration_error(Agreement agreement, std::string_view subject, const Type& declared,
                                    const Type& inferred) {
  return {agreement == Agreement::TypeConflict ? ErrorCode::TypeMismatch : ErrorCode::ShapeMismatch,
          text({subject, " is declared as ", declared, ", but is ", inferred})};
}

ONNXDET_API bool fits(const Type& constant, const Type& type) {
  const Agreement agreement = compare_declared(type, constant);
  return agreement == Agreement::Agrees || agreement == Agreement::Unproven;
}

}  // namespace onnxdet::inline v1::detail
