// Which outputs a call has, where its signature leaves that open.
#pragma once

#include <cstddef>
#include <optional>

#include "onnxdet/infer/definition.hpp"

namespace onnxdet::inline v1::detail {

/// The outputs that a call must have: those that are required, or as many as its inputs and attributes call for.
ONNXDET_API std::size_t implied_output_count(const Signature& signature, const Traits& traits, const NodeOutline& node);

/// Nothing if the node can have this optional output at its opset.
ONNXDET_API std::optional<Error> why_no_output(const OperatorDefinition& definition, const NodeOutline& node,
                                               std::size_t output);

/// Whether a node means the same without this output.
ONNXDET_API bool is_droppable(const Signature& signature, const Traits& traits, const NodeOutline& node,
                              std::size_t output);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/calls/call_outputs.ipp"
#endif
