// A smaller model with the same results.
//
// Simplifying goes in rounds, until one changes nothing; so simplifying the result again gives the same bytes. A round
// infers the model (knowledge.hpp), offers each node to the rewrites (sweep.hpp), and moves Transposes (layout.hpp).
#pragma once

#include <span>
#include <string>
#include <vector>

#include "onnxdet/model/model.hpp"
#include "onnxdet/simplify/options.hpp"

namespace onnxdet::inline v1 {

/// The simplified model, and what was done to it.
struct SimplifyResult {
  Model model;
  std::vector<OperatorCount> operator_counts{};  ///< By name.
  std::vector<RewriteCount> rewrite_counts{};    ///< Those that applied, in the order of `simplify_rewrites`.
  std::vector<std::string> notes{};              ///< What a user of the result should know, a sentence each.
};

/// A smaller model with the same results.
///
/// Inputs, outputs, metadata, functions and the names of what survives stay. A node that is unknown or invalid is left
/// as it is; an undefined value, a cycle or a repeated name that `repair` cannot fix is an error.
ONNXDET_API SimplifyResult simplify(const Model& model, const SimplifyOptions& options = {});

/// All that `SimplifyOptions::skip` can name.
ONNXDET_API std::span<const RewriteInfo> simplify_rewrites();

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/simplify.ipp"
#endif
