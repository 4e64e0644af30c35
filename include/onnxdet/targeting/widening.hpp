// The workaround that suits most missing kernels: cast to a type that holds every value, compute there, and cast back.
//
// Floats then differ only in rounding. Integers that overflow wrap around in the cast back, just as they would have.
#pragma once

#include <optional>
#include <vector>

#include "onnxdet/lower/rewrite.hpp"

namespace onnxdet::inline v1::detail {

/// For each input, its new element type if it gets one.
using Widening = std::vector<std::optional<DataType>>;

/// All that keep the node's meaning and fit its signature, those that change the least first.
ONNXDET_API std::vector<Widening> widenings_of(Emitter& emitter, const Signature& signature, const Call& call);

ONNXDET_API void widen(Rewrite& node, const Widening& types);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/targeting/widening.ipp"
#endif
