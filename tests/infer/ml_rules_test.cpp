// What the rules of ai.onnx.ml refuse, and in which words. The oracle's tests judge what they accept.
#include <limits>

#include <cstdint>
#include <string>
#include <vector>

#include "lone_node.hpp"
#include "support/catch.hpp"

namespace {

using namespace lone_node;

std::vector<Attribute> with(std::vector<Attribute> attributes, const std::vector<Attribute>& changes) {
  for (const Attribute& change : changes) {
    std::erase_if(attributes, [&](const Attribute& old) { return old.name() == change.name(); });
    attributes.push_back(change);
  }
  return attributes;
}

std::string stump_with(const std::vector<Attribute>& changes) {
  const std::vector<Attribute> stump = {
      {"nodes_treeids", {0, 0, 0}},      {"nodes_nodeids", {0, 1, 2}},
      {"nodes_featureids", {3, 0, 0}},   {"nodes_modes", {"BRANCH_LEQ", "LEAF", "LEAF"}},
      {"nodes_values", {0.5, 0, 0}},     {"nodes_truenodeids", {1, 0, 0}},
      {"nodes_falsenodeids", {2, 0, 0}}, {"class_treeids", {0, 0}},
      {"class_nodeids", {1, 2}},         {"class_ids", {0, 1}},
      {"class_weights", {1, 1}},         {"classlabels_strings", {"no", "yes"}},
  };
  return outcome("TreeEnsembleClassifier", 3, {real({"N", 4})}, with(stump, changes), 2);
}

TEST_CASE("a forest's lists must have equal lengths") {
  CHECK(stump_with({}) == "string[N] float[N,2]");
  CHECK(stump_with({{"nodes_values", {0.5, 0}}}) ==
        "InvalidAttribute: attribute 'nodes_values' has length 2, but 'nodes_nodeids' has length 3");
  CHECK(stump_with({{"nodes_modes", std::nullopt}}) ==
        "InvalidAttribute: attribute 'nodes_modes' has length 0, but 'nodes_nodeids' has length 3");
  CHECK(stump_with({{"class_weights", std::nullopt}, {"class_weights_as_tensor", Tensor::of({1.0})}}) ==
        "InvalidAttribute: attribute 'class_weights_as_tensor' has length 1, but 'class_nodeids' has length 2");
  CHECK(stump_with({{"base_values", {1, 2, 3}}}) ==
        "(InvalidAttribute: attribute 'base_values' must have one item for each of 2 scores, but has 3) "
        "string[N] float[N,2]");
}

TEST_CASE("what a forest's lists refer to must exist") {
  CHECK(stump_with({{"nodes_falsenodeids", {5, 0, 0}}}) ==
        "InvalidAttribute: attribute 'nodes_falsenodeids' refers to node 5 of tree 0, which does not exist");
  CHECK(stump_with({{"class_treeids", {0, 1}}}) ==
        "InvalidAttribute: attribute 'class_nodeids' refers to node 2 of tree 1, which does not exist");
  CHECK(stump_with({{"nodes_nodeids", {1, 0, 1}}}) ==
        "InvalidAttribute: attribute 'nodes_nodeids' lists node 1 of tree 0 twice");
  CHECK(stump_with({{"nodes_featureids", {4, 0, 0}}}) ==
        "InvalidAttribute: attribute 'nodes_featureids' holds the index 4, but the number of features is 4");
  CHECK(stump_with({{"class_ids", {0, 2}}}) ==
        "InvalidAttribute: attribute 'class_ids' holds the index 2, but the number of scores is 2");
}

TEST_CASE("a forest's nodes may come in any order, but no branch may lead back") {
  const auto branches = [](std::vector<int> ids, std::vector<int> if_true, std::vector<int> if_false) {
    return stump_with({{"nodes_modes", {"BRANCH_LEQ", "BRANCH_LT", "LEAF"}},
                       {"nodes_nodeids", ids},
                       {"nodes_truenodeids", if_true},
                       {"nodes_falsenodeids", if_false}});
  };
  CHECK(branches({0, 1, 2}, {1, 2, 0}, {2, 2, 0}) == "string[N] float[N,2]");
  CHECK(branches({7, 2, 1}, {1, 7, 0}, {1, 1, 0}) == "string[N] float[N,2]");
  CHECK(branches({0, 1, 2}, {0, 2, 0}, {2, 2, 0}) == "InvalidAttribute: node 0 of tree 0 leads back to itself");
  CHECK(branches({7, 2, 1}, {2, 1, 0}, {1, 7, 0}) == "InvalidAttribute: node 7 of tree 0 leads back to itself");
}

TEST_CASE("a forest's words must be known") {
  CHECK_THAT(stump_with({{"nodes_modes", {"<=", "LEAF", "LEAF"}}}),
             Catch::StartsWith("InvalidAttribute: attribute 'nodes_modes' holds '<=', which is not LEAF"));
  CHECK_THAT(stump_with({{"post_transform", "softmax"}}),
             Catch::StartsWith("InvalidAttribute: attribute 'post_transform' must be 'NONE', 'SOFTMAX'"));
  CHECK(stump_with({{"classlabels_int64s", {0, 1}}}) ==
        "InvalidAttribute: attributes 'classlabels_int64s' and 'classlabels_strings' exclude each other");
  CHECK(stump_with({{"classlabels_strings", std::nullopt}}) ==
        "InvalidAttribute: one of the attributes 'classlabels_int64s', 'classlabels_strings' is needed");
}

TEST_CASE("a forest that would crash a runtime is refused") {
  const auto without = [](std::initializer_list<const char*> names) {
    std::vector<Attribute> changes;
    for (const char* name : names) changes.emplace_back(name, std::nullopt);
    return stump_with(changes);
  };
  CHECK(without({"nodes_treeids", "nodes_nodeids", "nodes_featureids", "nodes_modes", "nodes_values",
                 "nodes_truenodeids", "nodes_falsenodeids"}) == "InvalidAttribute: the ensemble has no trees");
  CHECK(without({"class_treeids", "class_nodeids", "class_ids", "class_weights"}) ==
        "InvalidAttribute: attribute 'class_nodeids' is empty: no leaf has a weight");
  CHECK(stump_with({{"classlabels_strings", {"only"}}}) ==
        "InvalidAttribute: attribute 'classlabels_strings' must have at least two classes");
  const auto leaf_feature = [](std::int64_t feature) {
    return stump_with({{"nodes_modes", {"BRANCH_LT", "BRANCH_EQ", "LEAF"}},
                       {"nodes_truenodeids", {1, 2, 0}},
                       {"nodes_falsenodeids", {2, 2, 0}},
                       {"nodes_featureids", {0, 0, feature}}});
  };
  CHECK(leaf_feature(-2) == stump_with({}));
  CHECK_THAT(leaf_feature(-1000000), Catch::Contains("'nodes_featureids' holds the index -1000000"));
}

TEST_CASE("TreeEnsemble's positions must lie within their lists") {
  const auto ensemble_with = [](const std::vector<Attribute>& changes) {
    const std::vector<Attribute> stump = {
        {"nodes_modes", Tensor::of<std::uint8_t>({0})},
        {"nodes_splits", Tensor::of({0.5F})},
        {"nodes_featureids", {0}},
        {"nodes_trueleafs", {1}},
        {"nodes_truenodeids", {0}},
        {"nodes_falseleafs", {1}},
        {"nodes_falsenodeids", {1}},
        {"leaf_weights", Tensor::of({1.0F, 2.0F})},
        {"leaf_targetids", {0, 0}},
        {"tree_roots", {0}},
        {"n_targets", 1},
    };
    return outcome("TreeEnsemble", 5, {real({"N", 4})}, with(stump, changes));
  };
  CHECK(ensemble_with({}) == "float[N,1]");
  CHECK(ensemble_with({{"nodes_falseleafs", {0}}}) ==
        "InvalidAttribute: attribute 'nodes_falsenodeids' holds the index 1, but the number of nodes is 1");
  CHECK(ensemble_with({{"nodes_trueleafs", {0}}}) == "InvalidAttribute: node 0 leads back to itself");
  CHECK(ensemble_with({{"nodes_splits", Tensor::of({0.5})}}) ==
        "TypeMismatch: attribute 'nodes_splits' must hold float, but holds double");
  const Attribute membership("nodes_modes", Tensor::of<std::uint8_t>({6}));
  CHECK(ensemble_with({membership, {"membership_values", Tensor::of({1.0F})}}) == "float[N,1]");
  CHECK(ensemble_with({membership}) ==
        "InvalidAttribute: node 0 tests membership, but attribute 'membership_values' has no members for it");
  CHECK(
      ensemble_with({membership, {"membership_values", Tensor::of({std::numeric_limits<float>::quiet_NaN(), 1.0F})}}) ==
      ensemble_with({membership}));
  CHECK(ensemble_with({{"tree_roots", std::vector<std::int64_t>()}}) == "InvalidAttribute: the ensemble has no trees");
  CHECK(ensemble_with({{"nodes_splits", Tensor::scalar(0.5F)}}) ==
        "InvalidAttribute: attribute 'nodes_splits' must be a vector, but is float[]");
  CHECK(ensemble_with({{"n_targets", std::nullopt}}) ==
        "InvalidAttribute: attribute 'n_targets' is needed here, and must be at least 1");
}

TEST_CASE("a model's coefficients must fit its features") {
  const Type x = real({"N", 3});
  CHECK(outcome("LinearRegressor", 1, {x}, {{"coefficients", {1, 2}}}) ==
        "InvalidAttribute: attribute 'coefficients' must have 1 x 3 items, but has 2");
  CHECK(outcome("LinearRegressor", 1, {x}, {{"coefficients", {1, 2, 3, 4, 5, 6}}}) ==
        "(InvalidAttribute: attribute 'coefficients' must have 1 x 3 items, but has 6) float[N,1]");
  CHECK(outcome("LinearClassifier", 1, {x}, {{"coefficients", {1, 2, 3}}, {"classlabels_ints", {0, 1}}}, 2) ==
        "InvalidAttribute: attribute 'intercepts' must have one item for each of 2 classes, but has 0");
  CHECK(outcome("SVMRegressor", 1, {x}, {{"n_supports", 2}, {"support_vectors", {1, 2, 3}}}) ==
        "InvalidAttribute: attribute 'support_vectors' must have 2 x 3 items, but has 3");
  CHECK(outcome("SVMClassifier", 1, {x}, {{"classlabels_ints", {0, 1}}, {"vectors_per_class", {1}}}, 2) ==
        "InvalidAttribute: attribute 'vectors_per_class' must have length 2, but has length 1");
}

TEST_CASE("a transformer's lists must fit its input") {
  const Type x = real({"N", 3});
  CHECK(outcome("Scaler", 1, {x}, {{"scale", {1, 2}}, {"offset", {1, 2}}}) ==
        "InvalidAttribute: attribute 'scale' must have one item, or one for each feature of [N,3], but has 2");
  CHECK(outcome("OneHotEncoder", 1, {x}, {{"cats_strings", {"a", "b"}}}) ==
        "TypeMismatch: attribute 'cats_strings' does not suit input 0 (X), which is float[N,3]");
  CHECK(outcome("LabelEncoder", 2, {x}, {{"keys_floats", {1, 2}}, {"values_int64s", {1}}}) ==
        "InvalidAttribute: attribute 'values_int64s' has length 1, but 'keys_floats' has length 2");
  CHECK(outcome("ArrayFeatureExtractor", 1, {x, longs({3})}) ==
        "ShapeMismatch: input 1 (Y) holds the index 3, but the last axis has size 3");
  CHECK(outcome("ZipMap", 1, {x}, {{"classlabels_int64s", {0, 1}}}) ==
        "ShapeMismatch: the number of scores in a row, one for each label, must be 2, but is 3");
  CHECK(outcome("Normalizer", 1, {real({2, 3, 4})}) ==
        "ShapeMismatch: input 0 (X) must have rank 1 or 2, but has shape [2,3,4]");
}

}  // namespace
