// Mistakes of converters that the rules of ai.onnx.ml and of networks catch, as the user of a builder meets them.
#include <cstdint>
#include <string>

#include "onnxdet/builder/lifecycle.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

namespace {

using namespace onnxdet;
using testing::refusal;

TEST_CASE("tree lists of unequal length are refused at the call, by name") {
  GraphBuilder g("forest");
  const Value x = g.add_input("x", {DataType::Float, {"N", 2}});
  const Value y = g.add_intermediate_variable("y", {DataType::Float, {"N", 1}});
  const auto add_leaf = [&](const Attribute& weights) {
    g.add_node("TreeEnsembleRegressor", {x}, {y},
               {{"n_targets", 1},
                {"nodes_treeids", {0}},
                {"nodes_nodeids", {0}},
                {"nodes_featureids", {0}},
                {"nodes_modes", {"LEAF"}},
                {"nodes_values", {0}},
                {"nodes_truenodeids", {0}},
                {"nodes_falsenodeids", {0}},
                {"target_treeids", {0}},
                {"target_nodeids", {0}},
                {"target_ids", {0}},
                weights});
  };
  CHECK_THAT(refusal([&] { add_leaf({"target_weights", {1, 2}}); }),
             Catch::StartsWith("InvalidAttribute") && Catch::Contains("TreeEnsembleRegressor") &&
                 Catch::Contains("attribute 'target_weights' has length 2, but 'target_nodeids' has length 1"));
  CHECK(refusal([&] { add_leaf({"target_weights", {1}}); }) == "accepted");
}

TEST_CASE("a regressor's column cannot be declared a vector") {
  GraphBuilder g("linear");
  const Value x = g.add_input("x", {DataType::Float, {"N", 2}});
  const Value y = g.add_intermediate_variable("y", {DataType::Float, {"N"}});
  CHECK_THAT(refusal([&] { g.add_node("LinearRegressor", {x}, {y}, {{"coefficients", {1, 2}}}); }),
             Catch::StartsWith("ShapeMismatch") && Catch::Contains("float[N]") && Catch::Contains("float[N,1]"));
}

TEST_CASE("one element stands for a scalar in NonMaxSuppression, but not in Dropout") {
  GraphBuilder g("detector");
  const Value boxes = g.add_input("boxes", {DataType::Float, {1, "B", 4}});
  const Value scores = g.add_input("scores", {DataType::Float, {1, 3, "B"}});
  const Value half = g.constant(Tensor::of({0.5F}));
  const Value kept = g.add_intermediate_variable("kept", {DataType::Int64, {"K", 3}});
  CHECK_NOTHROW(g.add_node("NonMaxSuppression", {boxes, scores, g.constant(std::int64_t{5}), half}, {kept}));
  const Value dropped = g.add_intermediate_variable("dropped", scores.type());
  CHECK_THAT(refusal([&] { g.add_node("Dropout", {scores, half}, {dropped}); }),
             Catch::StartsWith("ShapeMismatch") && Catch::Contains("(ratio) must be a scalar, but has shape [1]"));
}

}  // namespace
