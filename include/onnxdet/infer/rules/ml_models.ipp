// The predictors of ai.onnx.ml: linear models, support vector machines and tree ensembles.
//
// Their parameters are parallel lists that a runtime indexes with each other, so most of the work is to see that the
// lists fit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/forest.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace ml_models {

/// Input 0 as `[examples, features]`. A vector is one example.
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

inline Shape forest_examples(const InferenceContext& node) {
  return node.version() >= 3 ? require_rank(node, 0, 2) : examples(node);
}

inline void tree_ensemble_classifier(InferenceContext& node) {
  const Shape input = forest_examples(node);
  const Dim classes = classify(node, input[0], "classlabels_int64s");
  // onnxruntime would look up a second one.
  if (list_length(node, "classlabels_strings") == 1) {
    fail(ErrorCode::InvalidAttribute, {"attribute 'classlabels_strings' must have at least two classes"});
  }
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

inline void tree_ensemble(InferenceContext& node) {
  const Shape input = require_rank(node, 0, 2);
  bounded_attribute(node, "aggregate_function", 0, 3);
  bounded_attribute(node, "post_transform", 0, 4);
  const Dim targets = bounded_attribute(node, "n_targets", 1);
  check_ensemble(node, input[1], targets);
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
