// onnxruntime's own operators, as a library.
#pragma once

#include "onnxdet/infer/operator_library.hpp"

namespace onnxdet::inline v1 {

/// The operators of the domain `com.microsoft`, and those that onnxruntime adds to the default domain. Each that has a
/// CPU kernel has a shape rule; the others are checked against their signatures, and take declared outputs.
ONNXDET_API const OperatorLibrary& onnxruntime_operators();

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/onnxruntime/operators.ipp"
#endif
