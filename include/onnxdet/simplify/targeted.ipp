#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <utility>
#include <vector>

#include "onnxdet/simplify/round.hpp"
#include "onnxdet/simplify/targeted.hpp"
#include "onnxdet/transform/infer.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::optional<Model> simplify_once_for_target(const Model& source, const SimplifyOptions& options,
                                                          Tally& tally) {
  const auto errors_of = [&](const Model& model) {
    const std::vector<Finding> findings = check(model, options.target, options.operators);
    return std::count_if(findings.begin(), findings.end(),
                         [](const Finding& finding) { return finding.code == ErrorCode::UnsupportedByTarget; });
  };
  std::optional<std::ptrdiff_t> errors_before;
  std::optional<Model> accepted;
  Tally counted = tally;
  const auto attempt = [&](Tally trial) {
    std::optional<Model> result = simplify_once(source, options, trial);
    if (const std::ptrdiff_t errors = result ? errors_of(*result) : 0; errors > 0) {
      if (!errors_before) errors_before = errors_of(source);
      if (errors > *errors_before) return false;
    }
    accepted = std::move(result);
    counted = trial;
    return true;
  };

  if (!attempt(tally)) {
    Tally allowed = tally;
    for (std::size_t i = 0; i < std::size(rewrite_infos); ++i) allowed.allow(static_cast<RewriteKind>(i), false);
    for (std::size_t i = 0; i < std::size(rewrite_infos); ++i) {
      const auto kind = static_cast<RewriteKind>(i);
      if (!tally.allows(kind)) continue;
      allowed.allow(kind, true);
      allowed.allow(kind, attempt(allowed));
    }
  }
  tally.take_counts(counted);
  return accepted;
}

}  // namespace onnxdet::inline v1::detail
