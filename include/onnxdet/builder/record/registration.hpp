// Makes an operator that is not ONNX's own known to a builder.
#pragma once

#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/infer/definition.hpp"

namespace onnxdet::inline v1::detail {

/// Imports its domain if the definition names a version for that. Registering one definition again does nothing.
ONNXDET_API void register_definition(Recorder& recorder, const SharedDefinition& definition);

/// Registers each of its operators, and keeps it.
ONNXDET_API void register_library(Recorder& recorder, const OperatorLibrary& library);

/// What the builder has been given of the operators that `model` may use.
ONNXDET_API OperatorLibrary registered_for(const Recorder& recorder, const ModelData& model);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/record/registration.ipp"
#endif
