// How many outputs a call has, where its signature leaves that open.
#pragma once

#include <cstddef>
#include <span>

#include "onnxdet/opset/emitter.hpp"
#include "onnxdet/schema/signature.hpp"

namespace onnxdet::inline v1::detail {

/// The outputs that a call must have: those that are required, or as many as its inputs and attributes call for.
ONNXDET_API std::size_t implied_output_count(const ModelData& model, const Signature& signature, const Call& call);

/// Whether a node means the same without this output.
ONNXDET_API bool is_droppable(const Signature& signature, std::span<const ValueId> inputs, std::size_t output);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/calls/call_outputs.ipp"
#endif
