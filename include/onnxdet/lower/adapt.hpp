// Says a node of one opset in another, with the same meaning or not at all.
//
// A node moves one version of its operator at a time, up or down. A step is mechanical where the two signatures tell
// all; the others have an adapter. Below an operator's first version, and past its last, other operators stand in.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/lower/emitter.hpp"
#include "onnxdet/schema/signature.hpp"

namespace onnxdet::inline v1::detail {

/// Whether every call that is valid at `from` can be written unchanged at `to`, if `to` allows its element types. Both
/// are versions of the operator's domain.
ONNXDET_API bool is_unchanged(std::string_view name, int from, int to);

/// Emits what means the same as `call` does at version `from` of its domain, and returns a value for each output:
/// `ValueId::none` for one that later versions no longer have. `output_types`, where known, are checked on the way.
ONNXDET_API std::vector<ValueId> adapt(Emitter& emitter, Call call, int from,
                                       std::span<const Type* const> output_types = {});

/// How a call of a standard operator's newest version that is not deprecated is written at `opset` of its domain; null
/// if it is written as it is. A builder reaches the adapters through this function alone, and keeps the answer.
ONNXDET_API Lowering find_lowering(std::string_view name, int opset);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/adapt.ipp"
#endif
