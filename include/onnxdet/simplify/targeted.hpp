// Keeps a model running on its target.
//
// A rewrite asks before it adds an operator. That covers missing kernels, but a target may also object to a node's
// attributes or neighbours. So each round is checked as a whole, and done again without the rewrites that it objects
// to.
#pragma once

#include <optional>

#include "onnxdet/model/model.hpp"
#include "onnxdet/simplify/tally.hpp"

namespace onnxdet::inline v1::detail {

/// As `simplify_once`, but the target finds no more errors in the result than in `source`.
ONNXDET_API std::optional<Model> simplify_once_for_target(const Model& source, const SimplifyOptions& options,
                                                          Tally& tally);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/targeted.ipp"
#endif
