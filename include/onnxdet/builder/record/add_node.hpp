// From an operator's name and some values to a checked, typed and recorded node.
#pragma once

#include <span>

#include "onnxdet/builder/record/recorder.hpp"

namespace onnxdet::inline v1::detail {

// Reached through `RecorderHooks`: see `Recorder::resolve` and `Recorder::add_node`.

ONNXDET_API const ResolvedOperator& resolve_operator(Recorder& recorder, const OperatorRef& name);

ONNXDET_API NodeId record_node(Recorder& recorder, const ResolvedOperator& op, std::span<const ValueId> inputs,
                               std::span<const ValueId> outputs, std::span<const Attribute> attributes,
                               IfUntaken untaken);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/record/add_node.ipp"
#endif
