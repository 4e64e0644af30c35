// The predictors of ai.onnx.ml: linear models, support vector machines and tree ensembles.
//
// Their parameters are parallel lists that a runtime indexes with each other, so most of the work is to see that the
// lists fit. A forest's lists hold millions of items, and are checked in a few passes.
/// Input 0 as `[examples, features]`. A vector is one example.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace ml_models {

inline Shape examples(const InferenceContext& node) {
  if (!expect_rank_in(node, 0, 1, 2)) return Shape::of_rank(2);
  const Shape& shape = node.shape(0);
  return shape.rank() == 2 ? shape : Shape{1, shape[0]};
}

inline void check_post_transform(const InferenceContext& node) {
  enum_attribute(node, "post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
}

/// Types a classifier's labels, and gives the number of classes.
inline std::size_t classify(InferenceContext& node, const Dim& rows, std::string_view integer_labels) {
  check_post_transform(node);
  const std::string_view labels = one_list_of(node, {integer_labels, "classlabels_strings"});
  const std::size_t classes = list_length(node, labels);
  if (classes == 0) fail(ErrorCode::InvalidAttribute, {"attribute ", quote(labels), " is empty"});
  node.set_type(0, {list_dtype(node, labels), {rows}});
  return classes;
}

/// The list `name` must be a matrix of this size. onnxruntime ignores a surplus.
inline void expect_matrix(const InferenceContext& node, std::string_view name, const Dim& rows, const Dim& columns) {
  const Dim needed = rows * columns;
  const std::size_t length = list_length(node, name);
  if (!needed.is_static() || needed == length) return;
  const std::string message =
      text({"attribute ", quote(name), " must have ", rows, " x ", columns, " items, but has ", length});
  if (std::cmp_less(length, needed.size())) fail(ErrorCode::InvalidAttribute, {message});
  node.refuse_or_warn(ErrorCode::InvalidAttribute, {message});
}

inline void linear_classifier(InferenceContext& node) {
  const Shape input = examples(node);
  const std::size_t classes = classify(node, input[0], "classlabels_ints");
  const std::size_t scores = list_length(node, "intercepts");
  const bool binary = scores == 1 && classes == 2;
  if (scores != classes && !binary) {
    const std::string message =
        text({"attribute 'intercepts' must have one item for each of ", classes, " classes, but has ", scores});
    if (scores == 0) fail(ErrorCode::InvalidAttribute, {message});
    node.refuse_or_warn(ErrorCode::InvalidAttribute, {message});
  }
  expect_matrix(node, "coefficients", scores, input[1]);
  node.set_shape(1, {input[0], binary ? classes : scores});
}

inline void linear_regressor(InferenceContext& node) {
  check_post_transform(node);
  const Shape input = examples(node);
  const Dim targets = bounded_attribute(node, "targets", 1);
  expect_matrix(node, "coefficients", targets, input[1]);
  if (const std::size_t intercepts = list_length(node, "intercepts"); intercepts > 0 && targets != intercepts) {
    node.refuse_or_warn(ErrorCode::InvalidAttribute, {"attribute 'intercepts' must have one item for each of ", targets,
                                                      " targets, but has ", intercepts});
  }
  node.set_shape(0, {input[0], targets});
}

inline void check_kernel(const InferenceContext& node) {
  enum_attribute(node, "kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  if (list_length(node, "kernel_params") > 0) expect_matrix(node, "kernel_params", 1, 3);
}

inline void svm_classifier(InferenceContext& node) {
  check_kernel(node);
  const Shape input = examples(node);
  const Dim classes = classify(node, input[0], "classlabels_ints");
  expect_same_length(node, "prob_b", "prob_a");
  Dim vectors = 0;
  for (const std::int64_t count :
       per_axis_attribute(node, "vectors_per_class", static_cast<std::size_t>(classes.size()), 0)) {
    vectors = vectors + count;
  }
  if (vectors == 0) {
    expect_matrix(node, "coefficients", classes, input[1]);
    return node.set_shape(1, {input[0], classes});
  }
  const Dim pairs = maximum(classes * (classes - 1) / 2, 1);
  expect_matrix(node, "support_vectors", vectors, input[1]);
  expect_matrix(node, "coefficients", maximum(classes - 1, 1), vectors);
  expect_matrix(node, "rho", 1, pairs);
  const bool probabilities = list_length(node, "prob_a") > 0;
  if (probabilities) expect_matrix(node, "prob_a", 1, pairs);
  // Without probabilities there is a score for each pair of classes, and a lone one comes with its negation.
  node.set_shape(1, {input[0], probabilities ? classes : maximum(pairs, 2)});
}

inline void svm_regressor(InferenceContext& node) {
  check_kernel(node);
  check_post_transform(node);
  const Shape input = examples(node);
  const Dim vectors = bounded_attribute(node, "n_supports", 0);
  expect_matrix(node, "support_vectors", vectors, input[1]);
  expect_matrix(node, "coefficients", 1, vectors == 0 ? input[1] : vectors);
  expect_matrix(node, "rho", 1, 1);
  node.set_shape(0, {input[0], 1});
}

/// `index`, an item of the list `name`, must select one of `count` things.
inline void check_index(std::string_view name, std::int64_t index, const Dim& count, const char* things) {
  if (index < 0 || (count.is_static() && index >= count.size())) {
    fail(ErrorCode::InvalidAttribute,
         {"attribute ", quote(name), " holds the index ", index, ", but the number of ", things, " is ", count});
  }
}

inline void check_indices(const InferenceContext& node, std::string_view name, const Dim& count, const char* things) {
  for (const std::int64_t index : node.ints_attribute(name)) check_index(name, index, count, things);
}

/// The form in which the node has a list of reals: from version 3, a tensor may stand in for it.
inline std::string real_list(const InferenceContext& node, std::string_view name) {
  const std::string as_tensor = text({name, "_as_tensor"});
  return std::string(node.attribute(as_tensor) == nullptr ? name : one_list_of(node, {name, as_tensor}));
}

/// The nodes of a forest, by the pair of ids with which the lists refer to them.
class TreeNodes {
 public:
  TreeNodes(std::span<const std::int64_t> trees, std::span<const std::int64_t> nodes) {
    ids_.reserve(nodes.size());
    for (std::size_t index = 0; index < nodes.size(); ++index) ids_.push_back({trees[index], nodes[index]});
    if (!std::is_sorted(ids_.begin(), ids_.end())) std::sort(ids_.begin(), ids_.end());
    if (const auto twin = std::adjacent_find(ids_.begin(), ids_.end()); twin != ids_.end()) {
      fail(ErrorCode::InvalidAttribute,
           {"attribute 'nodes_nodeids' lists node ", twin->node, " of tree ", twin->tree, " twice"});
    }
  }

  /// An error unless the node that the list `name` refers to exists.
  void require(std::string_view name, std::int64_t tree, std::int64_t node) {
    const Id id{tree, node};
    // Converters number each tree's nodes from 0 and refer to them tree by tree, which saves the search.
    const std::uint64_t guess = tree_start_ + static_cast<std::uint64_t>(node);
    if (guess < ids_.size() && ids_[static_cast<std::size_t>(guess)] == id) return;
    const auto found = std::lower_bound(ids_.begin(), ids_.end(), id);
    if (found == ids_.end() || *found != id) {
      fail(ErrorCode::InvalidAttribute,
           {"attribute ", quote(name), " refers to node ", node, " of tree ", tree, ", which does not exist"});
    }
    tree_start_ = static_cast<std::uint64_t>(found - ids_.begin()) - static_cast<std::uint64_t>(node);
  }

 private:
  struct Id {
    std::int64_t tree;
    std::int64_t node;

    bool operator==(const Id&) const = default;
    bool operator<(const Id& other) const { return tree != other.tree ? tree < other.tree : node < other.node; }
  };

  std::vector<Id> ids_;
  std::uint64_t tree_start_ = 0;
};

inline bool is_leaf(std::string_view mode) {
  if (mode == "LEAF") return true;
  static constexpr std::string_view branches[] = {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                                  "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
  for (const std::string_view branch : branches) {
    if (mode == branch) return false;
  }
  fail(ErrorCode::InvalidAttribute, {"attribute 'nodes_modes' holds ", quote(mode),
                                     ", which is not LEAF or one of BRANCH_LEQ, _LT, _GTE, _GT, _EQ and _NEQ"});
}

inline TreeNodes check_branches(const InferenceContext& node, const Dim& features) {
  for (const char* name :
       {"nodes_treeids", "nodes_featureids", "nodes_modes", "nodes_truenodeids", "nodes_falsenodeids"}) {
    expect_same_length(node, name, "nodes_nodeids");
  }
  expect_same_length(node, real_list(node, "nodes_values"), "nodes_nodeids");
  for (const std::string& name : {real_list(node, "nodes_hitrates"), std::string("nodes_missing_value_tracks_true")}) {
    if (list_length(node, name) > 0) expect_same_length(node, name, "nodes_nodeids");
  }
  const std::span<const std::int64_t> trees = node.ints_attribute("nodes_treeids");
  const std::span<const std::int64_t> ids = node.ints_attribute("nodes_nodeids");
  TreeNodes nodes(trees, ids);
  if (ids.empty()) return nodes;
  const std::span<const std::string> modes = node.attribute("nodes_modes")->as_strings();
  const std::span<const std::int64_t> tested = node.ints_attribute("nodes_featureids");
  const std::span<const std::int64_t> if_true = node.ints_attribute("nodes_truenodeids");
  const std::span<const std::int64_t> if_false = node.ints_attribute("nodes_falsenodeids");
  for (std::size_t index = 0; index < ids.size(); ++index) {
    if (is_leaf(modes[index])) continue;
    check_index("nodes_featureids", tested[index], features, "features");
    nodes.require("nodes_truenodeids", trees[index], if_true[index]);
    nodes.require("nodes_falsenodeids", trees[index], if_false[index]);
    if (if_true[index] == ids[index] || if_false[index] == ids[index]) {
      fail(ErrorCode::InvalidAttribute, {"node ", ids[index], " of tree ", trees[index], " branches to itself"});
    }
  }
  return nodes;
}

/// `vote` is the first word in the names of the leaves' lists: "class" or "target".
inline void check_forest(const InferenceContext& node, const Dim& features, const std::string& vote,
                         const Dim& scores) {
  TreeNodes nodes = check_branches(node, features);
  const std::string leaves = vote + "_nodeids";
  for (const std::string& name : {vote + "_treeids", vote + "_ids", real_list(node, vote + "_weights")}) {
    expect_same_length(node, name, leaves);
  }
  const std::span<const std::int64_t> trees = node.ints_attribute(vote + "_treeids");
  const std::span<const std::int64_t> ids = node.ints_attribute(leaves);
  for (std::size_t index = 0; index < ids.size(); ++index) nodes.require(leaves, trees[index], ids[index]);
  check_indices(node, vote + "_ids", scores, "scores");

  const std::string bases = real_list(node, "base_values");
  const std::size_t length = list_length(node, bases);
  const bool binary = vote == "class" && scores == 2 && length == 1;
  if (length > 0 && scores != length && !binary) {
    node.refuse_or_warn(ErrorCode::InvalidAttribute, {"attribute ", quote(bases), " must have one item for each of ",
                                                      scores, " scores, but has ", length});
  }
}

inline Shape forest_examples(const InferenceContext& node) {
  return node.version() >= 3 ? require_rank(node, 0, 2) : examples(node);
}

inline void tree_ensemble_classifier(InferenceContext& node) {
  const Shape input = forest_examples(node);
  const Dim classes = classify(node, input[0], "classlabels_int64s");
  check_forest(node, input[1], "class", classes);
  node.set_shape(1, {input[0], classes});
}

inline void tree_ensemble_regressor(InferenceContext& node) {
  check_post_transform(node);
  enum_attribute(node, "aggregate_function", {"AVERAGE", "SUM", "MIN", "MAX"});
  const Shape input = forest_examples(node);
  const Dim targets = bounded_attribute(node, "n_targets", 1);
  check_forest(node, input[1], "target", targets);
  node.set_shape(0, {input[0], targets});
}

inline void expect_list_dtype(const InferenceContext& node, std::string_view name, DataType dtype) {
  if (node.attribute(name) != nullptr && list_dtype(node, name) != dtype) {
    fail(ErrorCode::TypeMismatch,
         {"attribute ", quote(name), " must hold ", dtype, ", but holds ", list_dtype(node, name)});
  }
}

/// Each branch leads to a position among the leaves or among the nodes, as `to_leaf` says.
inline void check_children(const InferenceContext& node, std::string_view children, std::string_view to_leaf) {
  const std::span<const std::int64_t> positions = node.ints_attribute(children);
  const std::span<const std::int64_t> leaf = node.ints_attribute(to_leaf);
  const Dim leaves = list_length(node, "leaf_weights");
  const Dim nodes = positions.size();
  for (std::size_t index = 0; index < positions.size(); ++index) {
    check_index(children, positions[index], leaf[index] != 0 ? leaves : nodes, leaf[index] != 0 ? "leaves" : "nodes");
  }
}

inline void tree_ensemble(InferenceContext& node) {
  const Shape input = require_rank(node, 0, 2);
  bounded_attribute(node, "aggregate_function", 0, 3);
  bounded_attribute(node, "post_transform", 0, 4);
  const Dim targets = bounded_attribute(node, "n_targets", 1);
  for (const char* name : {"nodes_splits", "nodes_modes", "nodes_truenodeids", "nodes_trueleafs", "nodes_falsenodeids",
                           "nodes_falseleafs"}) {
    expect_same_length(node, name, "nodes_featureids");
  }
  for (const char* name : {"nodes_hitrates", "nodes_missing_value_tracks_true"}) {
    if (list_length(node, name) > 0) expect_same_length(node, name, "nodes_featureids");
  }
  expect_same_length(node, "leaf_weights", "leaf_targetids");
  for (const char* name : {"nodes_splits", "leaf_weights", "membership_values"}) {
    expect_list_dtype(node, name, node.dtype(0));
  }
  expect_list_dtype(node, "nodes_modes", DataType::UInt8);
  const Dim comparisons = 7;
  for (const std::int64_t mode : integers_of(node.attribute("nodes_modes")->as_tensor())) {
    check_index("nodes_modes", mode, comparisons, "comparisons");
  }
  check_indices(node, "nodes_featureids", input[1], "features");
  check_indices(node, "leaf_targetids", targets, "targets");
  check_indices(node, "tree_roots", list_length(node, "nodes_featureids"), "nodes");
  check_children(node, "nodes_truenodeids", "nodes_trueleafs");
  check_children(node, "nodes_falsenodeids", "nodes_falseleafs");
  node.set_shape(0, {input[0], targets});
}

}  // namespace ml_models

ONNXDET_API RuleTable ml_models_rules() {
  static constexpr RuleEntry rules[] = {
      {"LinearClassifier", ml_models::linear_classifier},
      {"LinearRegressor", ml_models::linear_regressor},
      {"SVMClassifier", ml_models::svm_classifier},
      {"SVMRegressor", ml_models::svm_regressor},
      {"TreeEnsemble", ml_models::tree_ensemble},
      {"TreeEnsembleClassifier", ml_models::tree_ensemble_classifier},
      {"TreeEnsembleRegressor", ml_models::tree_ensemble_regressor},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
