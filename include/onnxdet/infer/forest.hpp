// Checks that the parallel lists of a tree ensemble describe trees.
//
// A runtime indexes the lists with each other and follows the branches without a bound. The lists hold millions of
// items, so those that converters write, in order and with children after their parents, take a few passes and no copy.
#pragma once

#include <string>

#include "onnxdet/infer/context.hpp"

namespace onnxdet::inline v1::detail {

/// For TreeEnsembleClassifier and TreeEnsembleRegressor. `vote` is the first word in the names of the leaves' lists:
/// "class" or "target".
ONNXDET_API void check_forest(const InferenceContext& node, const Dim& features, const std::string& vote,
                              const Dim& scores);

/// For TreeEnsemble.
ONNXDET_API void check_ensemble(const InferenceContext& node, const Dim& features, const Dim& targets);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/forest.ipp"
#endif
