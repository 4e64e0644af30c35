// Makes an operator that is not ONNX's own known to a builder.
#pragma once

#include "onnxdet/infer/definition.hpp"
#include "onnxdet/record/recorder.hpp"

namespace onnxdet::inline v1::detail {

/// Imports its domain if the definition names a version for that. Registering one definition again does nothing.
ONNXDET_API void register_definition(Recorder& recorder, const SharedDefinition& definition);

/// Registers each of its operators, and keeps it.
ONNXDET_API void register_library(Recorder& recorder, const OperatorLibrary& library);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/record/registration.ipp"
#endif
