#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "onnxdet/lower/predict.hpp"
#include "onnxdet/lower/rewrite.hpp"
#include "onnxdet/lower/trees/adapter.hpp"
#include "onnxdet/lower/trees/reader.hpp"
#include "onnxdet/lower/trees/results.hpp"
#include "onnxdet/lower/trees/writer.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail::trees {
namespace rewriting {

/// The rows as a matrix of floats or doubles. Runtimes compare integers as floats, and the first version takes a
/// vector.
inline ValueId rows_of(Rewrite& node) {
  ValueId rows = node.input(0);
  if (const Shape* shape = node.known_shape(rows); shape != nullptr && shape->rank() == 1) {
    rows = node.op("Unsqueeze", {rows, node.integers({0})});
  }
  return node.dtype(rows) == DataType::Double ? rows : node.cast(rows, DataType::Float);
}

/// A loaded node is converted even if its rule objects, but the reader trusts the lists.
inline Ensemble read_checked(Rewrite& node, ValueId rows) {
  for (const Attribute& attribute : node.call.attributes) node.value_of(attribute.name());
  Call call = node.call;
  const bool is_newest = call.name == "TreeEnsemble";
  if (!is_newest) call.inputs = {rows};
  predict_outputs(node.emitter, require_signature(call.name, is_newest ? 5 : 3), call, Strictness::BeforeLowering);
  return read_ensemble(call.attributes);
}

inline ValueId write_scores(Rewrite& node, ValueId rows, const Ensemble& ensemble, DataType dtype) {
  constexpr std::size_t most_growth = 64;
  const Pool& pool = ensemble.pool;
  EnsembleWriter writer(node.emitter, rows, ensemble.scoring, pool.nodes.size(),
                        most_growth * (pool.size() + ensemble.roots.size()));
  for (const Root& root : ensemble.roots) writer.add(pool, root);
  return std::move(writer).finish(dtype);
}

inline std::vector<ValueId> write_classifier(Rewrite& node, ValueId rows, Ensemble ensemble) {
  const std::int64_t classes = ensemble.scoring.targets;
  const bool one_score = has_one_score(ensemble);
  Scoring& scoring = ensemble.scoring;
  if (one_score) scoring.targets = 1;
  if (!scoring.base.empty()) scoring.base.resize(static_cast<std::size_t>(scoring.targets), Bits{scoring.base[0]});
  ValueId scores = write_scores(node, rows, ensemble, node.emitter.type(rows)->dtype());
  if (one_score) {
    const bool is_probability = ensemble.transform == Transform::Probit ||
                                (ensemble.transform == Transform::None && !has_negative_weight(ensemble));
    scores = emit_both_classes(node.emitter, scores, is_probability);
  }
  const Attribute* strings = node.attribute("classlabels_strings");
  const Tensor labels = strings != nullptr && item_count(*strings) > 0
                            ? Tensor::of(strings->as_strings())
                            : Tensor::of(node.attribute("classlabels_int64s")->as_ints());
  return {emit_labels(node.emitter, scores, labels),
          node.cast(emit_transform(node.emitter, scores, classes, ensemble.transform), DataType::Float)};
}

}  // namespace rewriting

ONNXDET_API void rewrite_ensemble(Rewrite& node) {
  using namespace rewriting;
  const ValueId rows = rows_of(node);
  Ensemble ensemble = read_checked(node, rows);
  if (node.call.name == "TreeEnsembleClassifier")
    return node.replace(write_classifier(node, rows, std::move(ensemble)));
  // The older operator gives floats whatever its rows are.
  const DataType dtype = node.call.name == "TreeEnsemble" ? node.dtype(node.input(0)) : DataType::Float;
  ensemble.scoring.in_double = dtype == DataType::Double;
  const ValueId scores = write_scores(node, rows, ensemble, dtype == DataType::Double ? dtype : DataType::Float);
  node.replace({node.cast(emit_transform(node.emitter, scores, ensemble.scoring.targets, ensemble.transform), dtype)});
}

}  // namespace onnxdet::inline v1::detail::trees
