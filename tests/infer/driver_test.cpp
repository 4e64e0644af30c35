// The inference of a whole model as the transforms use it: results by value, findings by node, and following edits.
#include "onnxdet/infer/driver.hpp"

#include <string_view>
#include <vector>

#include "onnxdet/builder/function.hpp"
#include "onnxdet/builder/lifecycle.hpp"
#include "onnxdet/infer/known_tensor.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ops/operators.hpp"
#include "onnxdet/transform/infer.hpp"
#include "support/catch.hpp"

namespace driver_test {

using namespace onnxdet;
using namespace onnxdet::detail;

NodeId first_node(const ModelData& model, std::string_view op) {
  std::uint32_t index = 0;
  while (model.operator_of(NodeId{index}).name.view() != op) ++index;
  return NodeId{index};
}

ValueId result_of(const ModelData& model, std::string_view op) { return model.outputs_of(first_node(model, op))[0]; }

/// `y = Neg(Pair(x))`, where `Pair` adds `[1, 2]` to each row of `x`.
ModelData calling_model() {
  GraphBuilder g("g");
  const Function pair =
      define_function(g, {.name = "Pair", .inputs = {{"x", {DataType::Float, {"R", "C"}}}}},
                      [](FunctionBody& f) { return f.input("x") + f.builder().constant(Tensor::of<float>({1, 2})); });
  g.add_output("y", op::Neg(Value(pair({g.add_input("x", {DataType::Float, {3, 2}})}))));
  return ModelEditor(g.finish().data()).commit();
}

TEST_CASE("a changed type is pushed downstream one node at a time") {
  ModelData model = calling_model();
  const ValueId x = model.graphs[model.main].inputs[0];
  const NodeId call = first_node(model, "Pair");
  ModelInference inference(model, {.fresh = true});
  inference.infer_all();
  CHECK(inference.infer_again(call).empty());
  CHECK(!inference.reread(x));

  const Type wider(DataType::Float, {"N", 2});
  model.values[x].type = model.types.intern(wider);
  CHECK(inference.reread(x));
  CHECK(inference.infer_again(call) == std::vector{result_of(model, "Pair")});
  CHECK(inference.infer_again(first_node(model, "Neg")).size() == 1);
  const ValueId y = result_of(model, "Neg");
  CHECK(*inference.facts_of(y).type == wider);

  const ValueId sizes = model.values.add({.graph = model.main});
  inference.infer_again(model.add_node(model.main, model.intern_operator("", "Shape"), {&y, 1}, {&sizes, 1}, {}));
  CHECK(inference.known(sizes).elements == std::vector<Dim>{"N", 2});
  CHECK(inference.take_findings().empty());

  model.values[x].type = model.types.intern({DataType::Float, {3, 5}});
  inference.reread(x);
  for (int time = 0; time < 2; ++time) {
    inference.infer_again(call);
    const FlatArray<PlacedFinding> findings = inference.take_findings();
    REQUIRE(findings.size() == 1);
    CHECK(findings[0].place.node == first_node(model, "Add"));
    CHECK(findings[0].place.call == call);
  }
}

TEST_CASE("what is kept of a function's body holds for every call") {
  const ModelData model = calling_model();
  ModelInference inference(model, {.function_bodies = true});
  inference.infer_all();
  const auto check_body = [&] {
    CHECK(known_tensor(inference.facts_of(result_of(model, "Constant"))) == Tensor::of<float>({1, 2}));
    CHECK(*inference.facts_of(result_of(model, "Add")).type == Type(DataType::Float, {Dim::unknown(), 2}));
  };
  check_body();
  CHECK(inference.infer_again(first_node(model, "Add")).empty());
  CHECK(inference.infer_again(first_node(model, "Pair")).empty());
  check_body();
}

TEST_CASE("afresh, a declaration only fills in what inference leaves open") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {"N", 2}});
  g.add_output("found", op::NonZero(op::Neg(x)), Type(DataType::Int64, {2, "K"}));
  ModelData model = ModelEditor(g.finish().data()).commit();
  model.values[result_of(model, "Neg")].type = model.types.intern({DataType::Int32, {8}});

  const FlatArray<PlacedFinding> findings = infer_model(model).findings;
  REQUIRE_FALSE(findings.empty());
  CHECK(findings.front().place.node == first_node(model, "Neg"));
  const InferredModel fresh = infer_model(model, {.fresh = true});
  CHECK(fresh.findings.empty());
  CHECK(fresh.types[fresh.values[result_of(model, "Neg")].type] == x.type());
  CHECK(fresh.types[fresh.values[result_of(model, "NonZero")].type] == Type(DataType::Int64, {2, "K"}));
}

}  // namespace driver_test
