#include <cmath>
#include <functional>
#include <limits>
#include <string>
#include <utility>

#include "onnxdet/forest.hpp"
#include "onnxdet/onnxruntime.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

namespace {

using namespace onnxdet;
using enum Forest::Comparison;
using testing::refusal;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A stump, and then a tree of one split.
Forest small_forest() {
  return {.trees = {{.leaves = {{0, {0.5}}}},
                    {.splits = {{.id = 7, .feature = 1, .threshold = 0.1, .if_true = 8, .if_false = 9}},
                     .leaves = {{8, {1}}, {9, {2}}}}}};
}

Model build(const Forest& forest, int version = 3, DataType dtype = DataType::Float) {
  GraphBuilder g("forest", {.opset = 17});
  g.import_domain("ai.onnx.ml", version);
  g.add_output("y", predict_scores(g.add_input("x", {dtype, {"N", 2}}), forest));
  return g.finish();
}

std::string refusal_of(const std::function<void(Forest::Tree&)>& edit) {
  Forest forest = small_forest();
  edit(forest.trees[1]);
  return refusal([&] { build(forest); });
}

TEST_CASE("a fault in a tree is refused with its tree and node") {
  using Tree = Forest::Tree;
  using Catch::EndsWith;
  CHECK(refusal_of([](Tree&) {}) == "accepted");
  CHECK_THAT(refusal_of([](Tree& t) { t.splits[0].if_true = 1000; }),
             EndsWith("tree 1, node 7: it leads to node 1000, which does not exist"));
  CHECK_THAT(refusal_of([](Tree& t) { t.splits[0].if_true = 9; }),
             EndsWith("tree 1, node 9: two branches lead to it, from nodes 7 and 7"));
  CHECK_THAT(refusal_of([](Tree& t) { t.splits[0].if_true = 7; }), EndsWith("tree 1, node 7: it leads back to itself"));
  CHECK_THAT(refusal_of([](Tree& t) { t.leaves.push_back({3, {1}}); }),
             EndsWith("tree 1, node 3: no split leads to it, nor to node 7, but a tree has one root"));
  CHECK_THAT(refusal_of([](Tree& t) { t.leaves[0].id = 7; }), EndsWith("tree 1, node 7: two nodes have this id"));
  CHECK_THAT(refusal_of([](Tree& t) { t.splits[0].feature = 2; }),
             EndsWith("tree 1, node 7: it tests feature 2, but the rows have 2"));
  CHECK_THAT(refusal_of([](Tree& t) { t.splits[0].threshold = not_a_number; }),
             EndsWith("node 7: its threshold is NaN"));
  CHECK_THAT(refusal_of([](Tree& t) { t.splits[0].categories = {1}; }), EndsWith("its comparison is not OneOf"));
  CHECK_THAT(refusal_of([](Tree& t) { t.leaves[1].values = {1, 2}; }),
             EndsWith("tree 1, node 9: the leaf has 2 values, but node 8 has 1"));
  CHECK_THAT(refusal_of([](Tree& t) { t.leaves[1].values = {1e60}; }),
             EndsWith("tree 1, node 9: 1e+60 is too large for a float"));
  CHECK_THAT(refusal_of([](Tree& t) { t.first_output = 1; }), EndsWith("but the forest has 1 outputs"));
  CHECK_THAT(refusal_of([](Tree& t) { t = {}; }), EndsWith("tree 1 has no leaves"));
}

TEST_CASE("a forest that does not fit its rows or labels is refused, and the builder stays as it was") {
  GraphBuilder g("forest", {.opset = 17});
  const Value x = g.add_input("x", {DataType::Float, {"N", 2}});
  Forest forest = small_forest();
  CHECK_THAT(refusal([&] { predict_scores(op::Cast(x, DataType::Int64), forest); }), Catch::StartsWith("TypeMismatch"));
  CHECK_THAT(refusal([&] { predict_scores(op::Unsqueeze(x, {0}), forest); }), Catch::StartsWith("ShapeMismatch"));
  CHECK_THAT(refusal([&] { predict_classes(x, forest, Tensor::of({1, 2, 3})); }),
             Catch::EndsWith("the forest has 2 classes, but the labels are int32[3]"));
  forest.base_values = {1, 2};
  CHECK_THAT(refusal([&] { predict_scores(x, forest); }), Catch::EndsWith("has 1 outputs, but 2 base values"));

  g.import_domain("ai.onnx.ml", 5);
  g.add_output("y", predict_scores(x, small_forest()));
  CHECK(g.finish().serialize() == build(small_forest(), 5).serialize());
}

TEST_CASE("a threshold is rounded in the direction that keeps each decision") {
  const auto written = [](Forest::Comparison comparison, double threshold) {
    Forest forest = small_forest();
    forest.trees[1].splits[0].comparison = comparison;
    forest.trees[1].splits[0].threshold = threshold;
    return build(forest).serialize();
  };
  const float above = 0.1F;
  const float below = std::nextafter(above, 0.0F);
  CHECK(written(LessOrEqual, 0.1) == written(LessOrEqual, below));
  CHECK(written(LessOrEqual, 0.1) != written(LessOrEqual, above));
  CHECK(written(Greater, -0.1) == written(Greater, -above));
  CHECK(written(Less, 0.1) == written(Less, above));
  CHECK(written(GreaterOrEqual, 1e-60) == written(GreaterOrEqual, std::numeric_limits<float>::denorm_min()));
  CHECK(written(LessOrEqual, 1e60) == written(LessOrEqual, std::numeric_limits<float>::max()));
}

TEST_CASE("a tiny leaf becomes 0") {
  Forest tiny = small_forest();
  Forest zero = tiny;
  tiny.trees[1].leaves[0].values = {1e-60};
  zero.trees[1].leaves[0].values = {0};
  CHECK(build(tiny).serialize() == build(zero).serialize());
}

TEST_CASE("doubles below ai.onnx.ml 3 need thresholds that floats hold") {
  CHECK_THAT(refusal([] { build(small_forest(), 2, DataType::Double); }),
             Catch::EndsWith("tree 1, node 7: 0.1 is not exact as a float, and doubles need ai.onnx.ml 3 or later"));
}

TEST_CASE("a described forest needs no workaround under a target") {
  Forest forest = small_forest();
  forest.trees[1].splits[0] = {.id = 7, .comparison = OneOf, .categories = {0, 1.5, 40}, .if_true = 8, .if_false = 9};
  for (const auto& [release, version] : {std::pair{"1.16", 3}, {"1.21", 5}, {"1.26", 3}, {"1.26", 5}}) {
    GraphBuilder g("forest", {.opset = 17, .target = onnxruntime_cpu(release)});
    g.import_domain("ai.onnx.ml", version);
    g.add_output("y", predict_scores(g.add_input("x", {DataType::Float, {"N", 2}}), forest));
    CHECK(fingerprint(g.finish()) == fingerprint(build(forest, version)));
  }
}

TEST_CASE("the typed functions of the tree operators work at every version") {
  for (int version = 1; version <= 5; ++version) {
    GraphBuilder g("typed");
    g.import_domain("ai.onnx.ml", version);
    const Value x = g.add_input("x", {DataType::Float, {"N", 2}});
    g.add_output("scores",
                 op::TreeEnsemble(x, {0, 0}, Tensor::of({1.0F, 2.0F}), {1}, {1}, {0}, Tensor::of<std::uint8_t>({0}),
                                  Tensor::of({0.5F}), {1}, {0}, {0}, {.n_targets = 1}));
    const auto [labels, probabilities] = op::TreeEnsembleClassifier(x, {.class_ids = {0},
                                                                        .class_nodeids = {0},
                                                                        .class_treeids = {0},
                                                                        .class_weights = {0.75},
                                                                        .classlabels_strings = {"no", "yes"},
                                                                        .nodes_falsenodeids = {0},
                                                                        .nodes_featureids = {0},
                                                                        .nodes_modes = {"LEAF"},
                                                                        .nodes_nodeids = {0},
                                                                        .nodes_treeids = {0},
                                                                        .nodes_truenodeids = {0},
                                                                        .nodes_values = {0}});
    CHECK(labels.type() == Type(DataType::String, {"N"}));
    CHECK(probabilities.type() == Type(DataType::Float, {"N", 2}));
    g.add_output("labels", labels);
    const Model model = g.finish();
    CHECK(model.nodes("TreeEnsemble").size() == (version == 5 ? 2 : 0));
    CHECK(check(model).empty());
  }
}

}  // namespace
