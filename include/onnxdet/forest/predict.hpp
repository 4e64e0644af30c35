// Adds a described forest to a graph, written for the builder's version of ai.onnx.ml.
#pragma once

#include <optional>

#include "onnxdet/builder/record/value.hpp"
#include "onnxdet/core/tensor.hpp"
#include "onnxdet/forest/description.hpp"

namespace onnxdet::inline v1 {

/// The scores, of shape `[rows, forest.outputs]`.
///
/// `rows` is a matrix of floats or doubles, in which NaN is a missing value. Each row takes the branches that exact
/// comparisons would give it. The results have the rows' type and precision. A tree may be 10,000 levels deep.
ONNXDET_API Value predict_scores(Value rows, const Forest& forest, SourceLocation location = SourceLocation::current());

/// What `predict_classes` gives.
struct Classification {
  Value labels;         ///< `[rows]`: that of the highest score, and of the first among equal ones.
  Value probabilities;  ///< `[rows, classes]`: the scores, after the transform.
};

/// The class of each row. `rows` is as for `predict_scores`.
///
/// `labels` is a vector of any type with an item for each score; by default 0, 1, 2 ... as int64. A forest of one score
/// has two classes. The score is then the second one's: its log-odds under `Logistic`, or under `None` its probability.
ONNXDET_API Classification predict_classes(Value rows, const Forest& forest,
                                           const std::optional<Tensor>& labels = std::nullopt,
                                           SourceLocation location = SourceLocation::current());

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/forest/predict.ipp"
#endif
