// The fusions of `simplify`: rules on `rewrite` that merge nodes where that changes how numbers round.
//
// They run when the exact rewrites have settled, so each sees one spelling of what exporters write in many. New weights
// are computed in integer code, and so have the same bits on every machine.
#pragma once

#include <span>

#include "onnxdet/simplify/options.hpp"

namespace onnxdet::inline v1 {

/// For `SimplifyOptions::fuse`.
ONNXDET_API Fusions fusions();

/// The names that `SimplifyOptions::skip` takes for them.
ONNXDET_API std::span<const RewriteInfo> fusion_rewrites();

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/fuse/fusions.ipp"
#endif
