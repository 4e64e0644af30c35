// Finds the nodes that have an input's old size built in, once an edit has given that input another.
//
// Inference cannot: it lets a symbol be whatever a node needs, and a Reshape to [1,-1] takes any batch, and mixes its
// rows. So the edited model is inferred with numbers, once at the old sizes and once at others, and the two compared.
#pragma once

#include "onnxdet/edit/edits.hpp"

namespace onnxdet::inline v1::detail {

/// An error, at the edit's line, for the first such node of `result`.
ONNXDET_API void refuse_built_in_sizes(const Model& result, const Edits& edits, const OperatorLibrary& operators);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/built_in_sizes.ipp"
#endif
