#include <string>
#include <vector>

#include "onnxdet/builder/embed.hpp"
#include "onnxdet/builder/function.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ops/operators.hpp"
#include "onnxdet/transform/infer.hpp"
#include "onnxdet/transform/inline.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

namespace {

Type matrix() { return {DataType::Float, {"R", "C"}}; }

Function unary(GraphBuilder& g, const std::string& name, const std::function<Value(Value)>& body) {
  return define_function(g, {.name = name, .inputs = {{"x", matrix()}}},
                         [&](FunctionBody& f) { return body(f.input("x")); });
}

}  // namespace

TEST_CASE("each call is checked, and inferred through the body") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {"N", 3}});
  const Function twice =
      define_function(g,
                      {.name = "Twice",
                       .inputs = {{"x", matrix()}, {"low", {DataType::Float, {}}, true}},
                       .required_attributes = {{"axis", 0}}},
                      [](FunctionBody& f) {
                        const Value clipped = op::Clip(f.input("x"), {.min = f.input("low")});
                        return f.builder().call("Concat", {clipped, clipped}, {{"axis", f.attribute("axis")}});
                      });
  CHECK(Value(twice({x}, {{"axis", 0}})).shape() == Shape{2 * Dim("N"), 3});
  CHECK(Value(twice({x, 0}, {{"axis", 1}})).shape() == Shape{"N", 6});
  CHECK_REFUSED(twice({x}), InvalidAttribute, "'axis' (an int) is required");
  CHECK_REFUSED(twice({x}, {{"axis", 2}}), ShapeMismatch, "in function 'Twice'");
  CHECK_REFUSED(twice({op::Shape(x)}, {{"axis", 0}}), TypeMismatch, "input 0 (x) must be float");
  CHECK_REFUSED(twice({op::Unsqueeze(x, {0})}, {{"axis", 0}}), ShapeMismatch,
                "must be float[R,C], but is float[1,N,3]");
}

TEST_CASE("one name has one body, which is written once and only if it is called") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", matrix());
  const auto relu = [](Value v) { return op::Relu(v); };
  const Function first = unary(g, "F", relu);
  const Function second = unary(g, "F", relu);
  unary(g, "Unused", [](Value v) { return op::Binarizer(v); });
  CHECK_REFUSED(unary(g, "F", [](Value v) { return -v; }), InvalidFunction, "another body");
  CHECK_REFUSED(unary(g, "G", [&](Value v) { return v + x; }), InvalidValue, "only its parameters");
  g.add_output("y", second({first({x})}));
  const Model model = g.finish();
  CHECK(model.data().functions.size() == 1);
  CHECK_FALSE(model.opset("ai.onnx.ml"));

  GraphBuilder other("other");
  other.add_output("y", first({other.add_input("x", matrix())}));
  CHECK(other.finish().data().functions.size() == 1);
  GraphBuilder older("older", {.opset = 13});
  CHECK_REFUSED(first({older.add_input("x", matrix())}), UnsupportedOpset, "opset 13");
}

TEST_CASE("a function's domains are settled at its call, not in finish") {
  GraphBuilder g("g");
  const Function binarize = unary(g, "F", [](Value v) { return op::Binarizer(v); });
  CHECK_REFUSED(g.import_domain("ai.onnx.ml", 1), UnsupportedOpset, "ai.onnx.ml 3 already");
  GraphBuilder other("other");
  other.import_domain("ai.onnx.ml", 1);
  CHECK_REFUSED(binarize({other.add_input("x", matrix())}), UnsupportedOpset, "ai.onnx.ml 1 already");
}

TEST_CASE("a function cannot call itself") {
  GraphBuilder g("g");
  g.import_domain("local", 1);
  const auto calls_itself = [](Value v) {
    const Value result = v.builder().add_intermediate_variable("result", v.type());
    v.builder().add_node({"local", "Self"}, {v}, {result});
    return result;
  };
  CHECK_REFUSED(unary(g, "Self", calls_itself), InvalidFunction, "recursive");
}

TEST_CASE("inlining numbers the calls, keeps imports, and can be selective") {
  GraphBuilder g("g");
  const Function inner = unary(g, "Inner", [](Value v) { return -op::Binarizer(v).hint("temp"); });
  const Function same = unary(g, "Same", [](Value v) { return v; });
  const Function outer = unary(g, "Outer", [&](Value v) { return same({Value(inner({v})).hint("temp")}); });
  g.add_output("y", inner({Value(outer({g.add_input("x", matrix())})).pin("temp__4")}));
  const Model model = g.finish();
  CHECK(model.opset("ai.onnx.ml") == 3);

  const Model flat = inline_functions(model).model;
  for (const char* name : {"temp__1", "temp__2", "temp__4_0"}) CHECK(flat.type_of(name));
  CHECK(flat.data().functions.empty());
  CHECK(flat.node_count() == 5);
  CHECK(check(flat).empty());
  CHECK(inline_functions(model, {.only = {{"local.Inner"}}}).model.data().functions.size() == 2);
  CHECK(inline_functions(model, {.except = {"Outer"}}).model.data().functions.size() == 1);
  CHECK_REFUSED(inline_functions(model, {.except = {"Outr"}}), InvalidFunction, "did you mean 'Outer'?");
  CHECK(inline_functions(model, {.node_limit = 5}).kept.empty());
  CHECK_REFUSED(inline_functions(model, {.node_limit = 4}), LimitExceeded, "more than 4 nodes");
}

TEST_CASE("an exponential nest is built and checked quickly, and refused before it is inlined") {
  GraphBuilder g("g");
  Function level = unary(g, "Level0", [](Value v) { return -v; });
  for (int i = 1; i <= 40; ++i)
    level = unary(g, "Level" + std::to_string(i), [&](Value v) { return level({level({v})}); });
  g.add_output("y", level({g.add_input("x", matrix())}));
  const Model model = g.finish();
  CHECK(check(model).empty());
  CHECK_REFUSED(inline_functions(model), LimitExceeded, "10000000");
}

TEST_CASE("an embedded model takes the builder's opset and the arguments' sizes") {
  GraphBuilder part("part", {.opset = 11});
  const Value rows = part.add_input("rows", {DataType::Float, {"batch", 3}});
  const Value gain = part.add_input("gain", {DataType::Float, {}}, Tensor::scalar(2.0F));
  part.add_output("sums", op::ReduceSum(op::Concat({rows, rows}, 0) * gain, {.axes = {1}}));
  const Model model = part.finish();

  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {"N", 3}});
  const Value first = embed(g, "net", model, {x});
  const Value second = embed(g, "net", model, {g.add_input("z", {DataType::Float, {5, 3}}), g.constant(3.0F)});
  CHECK(first.shape() == Shape{2 * Dim("N"), 1});
  CHECK(second.shape() == Shape{10, 1});
  CHECK_REFUSED(embed(g, "net", model, {first}), ShapeMismatch,
                "input 'rows' must be float[batch,3], but is float[2*N,1]");
  CHECK_REFUSED(embed(g, "net", model, {}), WrongArity, "'rows' has no default");
  g.add_output("y", op::Concat({first, second}, 0));
  const Model whole = g.finish();
  CHECK(whole.name_of(second) == "net_0/sums");
  CHECK(check(whole).empty());
}

TEST_CASE("a builder goes on after an embedded model is refused halfway") {
  GraphBuilder part("part");
  part.add_output("out", op::Relu(op::Neg(op::Abs(part.add_input("in", matrix()))).pin("middle")));
  const Model sound = part.finish();
  detail::ModelEditor editor(sound.data());
  editor.rename(id_of(sound.value("middle")), editor.exact_name("\xff"));  // As a file could have it.
  const Model flawed(std::move(editor).commit());

  const auto built = [&](bool is_tried) {
    GraphBuilder g("g");
    const Value x = g.add_input("x", matrix());
    if (is_tried) CHECK_REFUSED(embed(g, "net", flawed, {x}), InvalidName, "UTF-8");
    g.add_output("y", op::Exp(op::Sin(x).pin("sine")));
    return g.finish().serialize();
  };
  CHECK(built(true) == built(false));
}
