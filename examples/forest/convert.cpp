// Turns a forest into ONNX. It rounds exactly where scikit-learn does, so a row on a threshold takes the same branch.
#include <algorithm>
#include <optional>

#include "forest.hpp"

namespace forest {
namespace {

using namespace onnxdet;

Value cast(Value x, DataType to) { return x.dtype() == to ? x : op::Cast(x, to); }

// Applies one step of a scaler. NumPy computes it in the wider of the two types, and rounds to the rows' own.
Value apply(GraphBuilder& g, const char* operation, Value rows, const char* hint, const std::vector<double>& operand) {
  if (operand.empty()) return rows;
  const std::vector<float> narrow(operand.begin(), operand.end());
  const bool in_float = rows.dtype() == DataType::Float && std::ranges::equal(narrow, operand);
  const Value parameter = g.add_initializer(hint, in_float ? Tensor::of(narrow) : Tensor::of(operand));
  return cast(g.call(operation, {cast(rows, parameter.dtype()), parameter})[0], rows.dtype());
}

Value scale(GraphBuilder& g, Value rows, const Scaler& scaler) {
  auto scope = g.scope(scaler.name);
  rows = apply(g, "Sub", rows, "center", scaler.subtract);
  rows = apply(g, "Div", rows, "spread", scaler.divide);
  rows = apply(g, "Mul", rows, "factor", scaler.multiply);
  rows = apply(g, "Add", rows, "offset", scaler.add);
  return scaler.clip.empty() ? rows : op::Clip(rows, {.max = scaler.clip[1], .min = scaler.clip[0]});
}

// The mean of the leaves that each row reaches: [N, classes] or [N, targets].
//
// Classifiers use TreeEnsembleRegressor too, because runtimes give TreeEnsembleClassifier's scores another meaning when
// there are two classes.
Value average_trees(GraphBuilder& g, Value rows, const std::vector<Tree>& trees) {
  auto scope = g.scope("forest");
  std::vector<std::int64_t> tree_ids, node_ids, features, left, right, missing_goes_left;
  std::vector<std::int64_t> leaf_tree_ids, leaf_node_ids, targets;
  std::vector<std::string> modes;
  std::vector<double> thresholds, weights;
  for (std::int64_t tree_id = 0; const Tree& tree : trees) {
    for (std::int64_t node_id = 0; const Node& node : tree) {
      tree_ids.push_back(tree_id);
      node_ids.push_back(node_id);
      modes.emplace_back(node.is_leaf() ? "LEAF" : "BRANCH_LEQ");
      features.push_back(node.feature);
      thresholds.push_back(node.threshold);
      left.push_back(node.is_leaf() ? 0 : node.left);
      right.push_back(node.is_leaf() ? 0 : node.right);
      missing_goes_left.push_back(node.missing_goes_left);
      for (std::size_t target = 0; node.is_leaf() && target < node.value.size(); ++target) {
        leaf_tree_ids.push_back(tree_id);
        leaf_node_ids.push_back(node_id);
        targets.push_back(static_cast<std::int64_t>(target));
        weights.push_back(node.value[target]);
      }
      ++node_id;
    }
    ++tree_id;
  }

  // scikit-learn rounds the features to float32, then compares and sums in float64.
  const Value rounded = cast(cast(rows, DataType::Float), DataType::Double);
  return op::TreeEnsembleRegressor(rounded, {.aggregate_function = "AVERAGE",
                                             .n_targets = std::ssize(trees[0][0].value),
                                             .nodes_falsenodeids = right,
                                             .nodes_featureids = features,
                                             .nodes_missing_value_tracks_true = missing_goes_left,
                                             .nodes_modes = modes,
                                             .nodes_nodeids = node_ids,
                                             .nodes_treeids = tree_ids,
                                             .nodes_truenodeids = left,
                                             .nodes_values_as_tensor = Tensor::of(thresholds),
                                             .target_ids = targets,
                                             .target_nodeids = leaf_node_ids,
                                             .target_treeids = leaf_tree_ids,
                                             .target_weights_as_tensor = Tensor::of(weights)});
}

void add_class_outputs(GraphBuilder& g, Value probabilities, const Forest& forest) {
  auto scope = g.scope("classes");
  const bool strings = !forest.string_labels.empty();
  const Value labels =
      g.add_initializer("labels", strings ? Tensor::of(forest.string_labels) : Tensor::of(forest.integer_labels));
  g.add_output("label", labels(op::ArgMax(probabilities, {.axis = 1, .keepdims = false})));
  g.add_output("probabilities", strings ? op::ZipMap(probabilities, {.classlabels_strings = forest.string_labels})
                                        : op::ZipMap(probabilities, {.classlabels_int64s = forest.integer_labels}));
}

}  // namespace

Model convert(const Forest& forest) {
  GraphBuilder g("forest");
  Value rows = g.add_input("X", {forest.dtype, {"N", forest.features}});
  for (const Scaler& scaler : forest.scalers) rows = scale(g, rows, scaler);
  const Value mean = average_trees(g, rows, forest.trees);
  if (forest.is_classifier()) {
    add_class_outputs(g, mean, forest);
  } else {
    g.add_output("prediction", mean);
  }
  return g.finish();
}

}  // namespace forest
