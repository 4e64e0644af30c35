// Operators said with other operators, for a runtime that lacks them.
//
// A formula is an adapter that sees the node at its own opset. It must give the same results but for rounding, NaN
// included, and refuses the node where it would not. The operators that it uses need not have kernels themselves.
#pragma once

#include <string_view>
#include <vector>

#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/rewrite.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::vector<Adapter> formulas_for(std::string_view name);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/targeting/formulas.ipp"
#endif
