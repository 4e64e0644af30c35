// Finds where two models whose outputs differ first go apart.
//
// Both are run again to give every value. A suspect is a pair that differs far more than its sources do. Yet two
// values can differ and mean the same, as the shapes [2,8] and [0,-1] do to a Reshape, so each suspect is put to two
// tests. If the value of the first model mends the second, it is the one culprit. If not, it is among the culprits only
// if the value of the second model breaks the first. Unless that leads to one node, counterparts.hpp proposes more.
// Where the culprit is an If, a Loop or a Scan, the search goes on in the iteration at which its bodies part.
#pragma once

#include <span>
#include <vector>

#include "onnxdet/run/flat_model.hpp"
#include "onnxdet/run/report.hpp"
#include "onnxdet/run/runner.hpp"
#include "onnxdet/run/value_pairs.hpp"

namespace onnxdet::inline v1::detail {

/// One of the two models, and its inputs under its own names.
struct ComparedModel {
  const char* label;
  FlatModel flat;
  NamedData inputs;

  /// Runs `model`, which is this one or a variant of it. An error says which of the two failed.
  ONNXDET_API RunResults run(const Model& model, const RunOptions& options) const;
  ONNXDET_API RunResults run_for_all_values(const RuntimeOptions& runtime) const;
};

/// `outputs` are the pairs of outputs that differ.
ONNXDET_API std::vector<Culprit> find_culprits(const ComparedModel& first, const ComparedModel& second,
                                               std::span<const ViewPair> outputs, const CompareOptions& options);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/culprits.ipp"
#endif
