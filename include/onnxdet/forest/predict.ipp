#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <utility>
#include <vector>

#include "onnxdet/builder/calls/builder_emitter.hpp"
#include "onnxdet/builder/graph_builder.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/forest/predict.hpp"
#include "onnxdet/forest/tree_reader.hpp"
#include "onnxdet/lower/trees/results.hpp"
#include "onnxdet/lower/trees/writer.hpp"

namespace onnxdet::inline v1 {
namespace detail::trees::predicting {

static_assert(static_cast<Aggregate>(Forest::Aggregation::Maximum) == Aggregate::Maximum &&
                  static_cast<Transform>(Forest::Transform::Exp) == Transform::Exp,
              "the description has the writer's numbers");

inline void check_rows(const Type& type) {
  if (!type.is_tensor() || (type.dtype() != DataType::Float && type.dtype() != DataType::Double)) {
    fail(ErrorCode::TypeMismatch, {"a forest takes floats or doubles, but the rows are ", type});
  }
  if (type.shape().is_ranked() && type.shape().rank() != 2) {
    fail(ErrorCode::ShapeMismatch, {"a forest takes a matrix of rows and features, but the rows are ", type});
  }
}

inline Scoring scoring_of(const Forest& forest, DataType dtype) {
  constexpr std::int64_t most_outputs = 1 << 20;
  if (forest.outputs < 1 || forest.outputs > most_outputs) {
    fail(ErrorCode::InvalidArgument, {"a forest has from 1 to ", most_outputs, " outputs, not ", forest.outputs});
  }
  if (forest.aggregation > Forest::Aggregation::Maximum || forest.transform > Forest::Transform::Exp) {
    fail(ErrorCode::InvalidArgument, {"the forest's aggregation or transform is unknown"});
  }
  if (!forest.base_values.empty() && std::ssize(forest.base_values) != forest.outputs) {
    fail(ErrorCode::InvalidArgument,
         {"the forest has ", forest.outputs, " outputs, but ", forest.base_values.size(), " base values"});
  }
  Scoring scoring{.targets = forest.outputs,
                  .aggregate = static_cast<Aggregate>(forest.aggregation),
                  .in_double = dtype == DataType::Double};
  for (const double& value : forest.base_values) {
    if (is_nan(bits_of(value)) || encode(number_of(value), dtype).fit == Fit::Overflow) {
      fail(ErrorCode::InvalidArgument,
           {"base value ", scoring.base.size(), " is ", number_of(value), ", which is no number of type ", dtype});
    }
    scoring.base.push_back(bits_of(value));
  }
  return scoring;
}

/// How many trees have a value for each score. It passes over errors, which are named when the trees are read.
inline std::vector<std::int64_t> count_voters(const Forest& forest) {
  std::vector<std::int64_t> voters(static_cast<std::size_t>(forest.outputs), 0);
  for (const Forest::Tree& tree : forest.trees) {
    const std::size_t width = tree.leaves.empty() ? 0 : tree.leaves.front().values.size();
    const auto first = static_cast<std::uint64_t>(tree.first_output);
    for (std::uint64_t i = first; i < voters.size() && i - first < width; ++i) ++voters[static_cast<std::size_t>(i)];
  }
  return voters;
}

/// The scores before the transform.
inline ValueId emit_scores(Emitter& emitter, ValueId rows, const Forest& forest) {
  const Type& type = *emitter.type(rows);
  check_rows(type);
  Scoring scoring = scoring_of(forest, type.dtype());
  // A score that no tree has a value for gets a leaf of 0. Runtimes take neither an ensemble without trees, nor alike
  // the minimum of nothing.
  Pool idle;
  scoring.divisors = count_voters(forest);
  for (std::size_t i = 0; i < scoring.divisors.size(); ++i) {
    if (scoring.divisors[i] == 0) idle.votes.push_back({static_cast<std::int64_t>(i), 0});
    scoring.divisors[i] = std::max<std::int64_t>(scoring.divisors[i], 1);
  }
  idle.nodes.push_back({.count = next_position(idle.votes)});

  std::size_t nodes = 0;
  for (const Forest::Tree& tree : forest.trees) nodes += tree.splits.size() + tree.leaves.size();
  EnsembleWriter writer(emitter, rows, std::move(scoring), nodes);
  TreeReader reader(type.shape().is_ranked() ? type.shape()[1] : Dim::unknown(), forest.outputs);
  std::int64_t number = 0;
  for (const Forest::Tree& tree : forest.trees) writer.add(reader.pool(), reader.read(tree, number++));
  if (!idle.votes.empty()) writer.add(idle, {number, 0});
  return std::move(writer).finish(type.dtype());
}

/// ONNX has SoftmaxZero only in float, so doubles get its formula.
inline ValueId emit_described_transform(Emitter& emitter, ValueId scores, std::int64_t columns, const Forest& forest) {
  const auto transform = static_cast<Transform>(forest.transform);
  if (transform != Transform::SoftmaxZero || columns == 1 || emitter.type(scores)->dtype() != DataType::Double)
    return emit_transform(emitter, scores, columns, transform);
  const Bits lowest = double_sign | double_infinity;
  const ValueId left_out = emitter.literal(tensor_from_bits(DataType::Double, {}, {&lowest, 1}));
  const ValueId kept = emit_op(emitter, "Where", {emit_cast(emitter, scores, DataType::Bool), scores, left_out});
  return emit_transform(emitter, kept, columns, Transform::Softmax);
}

inline Tensor labels_of(const Forest& forest, const std::optional<Tensor>& given) {
  const bool is_binary = forest.outputs == 1;
  if (is_binary && forest.transform != Forest::Transform::None && forest.transform != Forest::Transform::Logistic) {
    fail(ErrorCode::InvalidArgument, {"one score tells two classes apart only under the transforms None and Logistic"});
  }
  std::vector<std::int64_t> positions(static_cast<std::size_t>(is_binary ? 2 : forest.outputs));
  std::iota(positions.begin(), positions.end(), 0);
  if (given && given->shape() != Shape{positions.size()}) {
    fail(ErrorCode::ShapeMismatch,
         {"the forest has ", positions.size(), " classes, but the labels are ", given->type()});
  }
  return given ? *given : Tensor::of(positions);
}

}  // namespace detail::trees::predicting

ONNXDET_API Value predict_scores(Value rows, const Forest& forest, SourceLocation location) {
  namespace trees = detail::trees;
  detail::Recorder& recorder = detail::Handles::recorder(rows, location);
  return recorder.attempt(location, [&] {
    detail::BuilderEmitter emitter(recorder);
    const detail::ValueId scores = trees::predicting::emit_scores(emitter, recorder.readable(rows), forest);
    return recorder.handle(trees::predicting::emit_described_transform(emitter, scores, forest.outputs, forest));
  });
}

ONNXDET_API Classification predict_classes(Value rows, const Forest& forest, const std::optional<Tensor>& labels,
                                           SourceLocation location) {
  namespace trees = detail::trees;
  detail::Recorder& recorder = detail::Handles::recorder(rows, location);
  return recorder.attempt(location, [&] {
    detail::BuilderEmitter emitter(recorder);
    detail::ValueId scores = trees::predicting::emit_scores(emitter, recorder.readable(rows), forest);
    const Tensor classes = trees::predicting::labels_of(forest, labels);
    if (forest.outputs == 1)
      scores = trees::emit_both_classes(emitter, scores, forest.transform == Forest::Transform::None);
    // The labels come from the scores, which a transform may round to equal probabilities.
    return Classification{recorder.handle(trees::emit_labels(emitter, scores, classes)),
                          recorder.handle(trees::predicting::emit_described_transform(
                              emitter, scores, classes.shape()[0].size(), forest))};
  });
}

}  // namespace onnxdet::inline v1
