// From a function's signature to the inputs of its body, and from the recorded body to the function's definition.
#pragma once

#include <span>
#include <vector>

#include "onnxdet/builder/function_signature.hpp"
#include "onnxdet/builder/record/function_definition.hpp"
#include "onnxdet/builder/record/recorder.hpp"

namespace onnxdet::inline v1::detail {

/// Gives a new builder the function's inputs and attributes.
ONNXDET_API std::vector<Value> begin_function(Recorder& body, const FunctionSignature& signature);

ONNXDET_API SharedFunction finish_function(Recorder& body, const FunctionSignature& signature,
                                           std::span<const Value> results);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/function_body.ipp"
#endif
