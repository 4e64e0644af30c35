// The input values at which a model's behaviour changes: the thresholds of its trees, the bounds of a Clip, the
// constants of its comparisons, and the centres of its scalers and kernels.
//
// Each column of an input is followed through the nodes that only move, shift or scale it, so that a constant further
// on can be traced back to the input's own units. This computes with floats. The results never reach a model.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1::detail {

struct ColumnThresholds {
  std::vector<double> all{};  ///< Ascending, each once.
  /// Those that the input meets with no arithmetic between, so that rounding cannot decide on which side it is.
  std::vector<double> exact{};
};

/// By the name of an input, for each position on its last axis. One entry stands for an axis of any size.
using Thresholds = HashMap<std::string, std::vector<ColumnThresholds>>;

/// Those of both models, whose functions must be inlined. `inputs` pairs their inputs, and the result has the first's
/// names. Where the two look an input up in tables that differ, the row that differs most counts as a threshold.
ONNXDET_API Thresholds find_thresholds(const Model& first, const Model& second,
                                       std::span<const std::pair<ValueView, ValueView>> inputs);

/// The magnitudes of the floats that only one of the models compares with, wherever it does so, in ascending order.
ONNXDET_API std::vector<double> unshared_bounds(const Model& first, const Model& second);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/numbers/thresholds.ipp"
#endif
