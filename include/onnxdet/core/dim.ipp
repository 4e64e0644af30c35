#pragma once

#include "onnxdet/core/dim.hpp"
// Brings the bodies of all that looks inside a symbolic dimension.
#include "onnxdet/core/expression.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API void Dim::refuse_negative(std::int64_t size) {
  detail::fail(ErrorCode::ShapeMismatch,
               {"a size cannot be negative, but got ", size,
                "; for a size that is not known, use Dim::unknown() or a symbol such as \"N\""});
}

ONNXDET_API void Dim::refuse_dynamic() const {
  detail::fail(ErrorCode::ShapeMismatch, {"the dimension ", *this, " is not a plain number"});
}

ONNXDET_API void append_text(std::string& out, const Dim& dim) {
  if (dim.is_static()) {
    detail::append_text(out, dim.size());
  } else if (dim.is_unknown()) {
    out += '?';
  } else {
    detail::append_escaped(out, dim.expression(), '\\');
  }
}

}  // namespace onnxdet::inline v1
