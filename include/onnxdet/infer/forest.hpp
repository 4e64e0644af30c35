// Checks that the parallel lists of a tree ensemble describe trees.
//
// A runtime indexes the lists with each other and follows the branches without a bound. The lists hold millions of
// items, so those that converters write, in order and with children after their parents, take a few passes and no copy.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "onnxdet/infer/context.hpp"

namespace onnxdet::inline v1::detail {
namespace trees {

/// What a node does with a row. The numbers are those of TreeEnsemble, which lists its leaves apart.
enum class Test : std::uint8_t { LessOrEqual, Less, GreaterOrEqual, Greater, Equal, NotEqual, Member, Leaf };

/// What the older operators call them. They have no `Member`.
inline constexpr std::string_view test_names[] = {"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE", "BRANCH_GT",
                                                  "BRANCH_EQ",  "BRANCH_NEQ", "",           "LEAF"};

/// An error for an unknown name.
ONNXDET_API Test test_named(std::string_view name);

/// Runtimes hold a feature's index in 32 bits.
inline constexpr std::int64_t most_features = INT32_MAX;

}  // namespace trees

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
