// Copies data to and from onnxruntime. Only bodies include its header, so a compiled program never parses that.
#pragma once

#include "onnxdet/numbers/datum.hpp"

namespace Ort {
struct Value;
}

namespace onnxdet::inline v1::detail {

/// Not for `none`, which onnxruntime takes as an input that is left out.
ONNXDET_API Ort::Value to_ort(const Datum& datum);
ONNXDET_API Datum from_ort(const Ort::Value& value);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/ort_values.ipp"
#endif
