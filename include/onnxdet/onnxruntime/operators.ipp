#pragma once

#include "onnxdet/onnxruntime/generated/signatures.hpp"
#include "onnxdet/onnxruntime/operators.hpp"
#include "onnxdet/onnxruntime/rules/families.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API const OperatorLibrary& onnxruntime_operators() {
  // Never destroyed, so that a static object may use a builder to the end.
  static const OperatorLibrary& library =
      *new OperatorLibrary(OperatorLibrary::of_tables(detail::contrib_signatures::table, detail::contrib_families));
  return library;
}

}  // namespace onnxdet::inline v1
