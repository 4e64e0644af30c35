// Whether two models compute the same, found by running both.
#pragma once

#include "onnxdet/model/model.hpp"
#include "onnxdet/numbers/random_options.hpp"
#include "onnxdet/run/report.hpp"

namespace onnxdet::inline v1 {

/// Compares the outputs of `second` with those of `first`, and if they differ, finds the values at which that starts.
///
/// `inputs` has the names of `first`. The inputs and outputs of the two are paired by name, and the rest in order.
/// An output that is left over, or has another element type, counts as a difference. Inner values are paired by
/// structure, as `diff` pairs them, so their names need not be kept. The result is inconclusive if no output holds a
/// number, or if a node that differs did not run.
ONNXDET_API RunComparison compare_runs(const Model& first, const Model& second, const NamedData& inputs,
                                       const CompareOptions& options = {});

/// The same on several seeded sets of inputs: of other magnitudes and sizes, and around the constants that the models
/// compare with. It stops at the first set that shows a difference. What `random` fixes is the same in all sets.
ONNXDET_API RunComparison compare_random_runs(const Model& first, const Model& second, const RandomOptions& random = {},
                                              const CompareOptions& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/compare_runs.ipp"
#endif
