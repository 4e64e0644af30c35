// Finds the values in which the sign of a zero counts.
//
// `x + 0` turns -0 into +0, and most readers cannot tell. A divisor can, since it decides the sign of an infinity. So
// can whatever leads to one without losing that sign.
#pragma once

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

class Knowledge;

/// The model is sorted. One pass backwards from the divisors serves all its graphs and functions.
ONNXDET_API HashSet<ValueId> values_with_signed_zeros(const ModelData& model, const Knowledge& known);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/signed_zeros.ipp"
#endif
