#include <functional>
#include <string>
#include <vector>

#include "onnxdet/builder/embed.hpp"
#include "onnxdet/builder/function.hpp"
#include "onnxdet/ops/operators.hpp"
#include "onnxdet/transform/infer.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

namespace function_definitions {

Type list_of(const Dim& size) { return {DataType::Float, {size}}; }

Function unary(GraphBuilder& g, const std::string& name, const std::function<Value(Value)>& body) {
  return define_function(g, {.name = name, .inputs = {{"x", list_of("A")}}},
                         [&](FunctionBody& f) { return body(f.input("x")); });
}

Function sum_refined_to(GraphBuilder& g, const Dim& size) {
  return define_function(g, {.name = "F", .inputs = {{"a", list_of("A")}, {"b", list_of("B")}}}, [&](FunctionBody& f) {
    return f.builder().refine(f.input("a") + f.input("b"), list_of(size));
  });
}

TEST_CASE("twins type their own calls, whichever came first") {
  const auto build = [](bool swapped) {
    GraphBuilder g("g");
    const Value x = g.add_input("x", list_of("X"));
    const Value y = g.add_input("y", list_of("Y"));
    const Function first = sum_refined_to(g, swapped ? "B" : "A");
    first({x, y});
    const Function second = sum_refined_to(g, swapped ? "A" : "B");
    const Function& as_a = swapped ? second : first;
    const Function& as_b = swapped ? first : second;
    const Function outer = define_function(g, {.name = "Outer", .inputs = {{"p", list_of("P")}, {"q", list_of("Q")}}},
                                           [&](FunctionBody& f) { return as_b({f.input("p"), f.input("q")}); });
    g.add_output("a", as_a({x, y}));
    g.add_output("b", as_b({x, y}));
    g.add_output("c", outer({x, y}));
    CHECK_REFUSED(as_a({x, op::Shape(x)}), TypeMismatch, "must be float");
    CHECK_REFUSED(g.call(as_a.name(), {x, y}), InvalidFunction, "defined twice");
    const Model model = g.finish();
    CHECK(model.type_of("a") == x.type());
    CHECK(model.type_of("b") == y.type());
    CHECK(model.type_of("c") == y.type());
    return model.serialize();
  };
  CHECK((build(false) == build(true)));
}

TEST_CASE("a twin keeps its own optional inputs") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", list_of("X"));
  const auto clip = [&](bool optional) {
    return define_function(g, {.name = "F", .inputs = {{"x", list_of("A")}, {"low", {DataType::Float, {}}, optional}}},
                           [](FunctionBody& f) { return op::Clip(f.input("x"), {.min = f.input("low")}); });
  };
  const Function strict = clip(false);
  CHECK(Value(clip(true)({x})).type() == x.type());
  CHECK_REFUSED(strict({x}), WrongArity, "is required");
}

TEST_CASE("twins that differ only in the names of their symbols can be called by name") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", list_of("X"));
  for (const char* symbol : {"N", "M"}) {
    const Function twice = define_function(g, {.name = "F", .inputs = {{"x", list_of(symbol)}}},
                                           [](FunctionBody& f) { return op::Tile(f.input("x"), {2}); });
    CHECK(Value(g.call(twice.name(), {x})).type() == list_of(2 * Dim("X")));
  }
}

TEST_CASE("a clash of bodies is found however deep in a nest it lies") {
  GraphBuilder library("library");
  const Function leaf = unary(library, "Leaf", [](Value v) { return op::Binarizer(v); });
  const Function middle = unary(library, "Middle", [&](Value v) { return leaf({v}); });
  const Function top = unary(library, "Top", [&](Value v) { return middle({v}); });

  GraphBuilder clashing("clashing");
  unary(clashing, "Leaf", [](Value v) { return -v; });
  CHECK_REFUSED(top({clashing.add_input("x", list_of("X"))}), InvalidFunction, "'Leaf'");

  GraphBuilder g("g");
  g.add_output("y", top({g.add_input("x", list_of("X"))}));
  const Model model = g.finish();
  CHECK(model.data().functions.size() == 3);
  CHECK(model.opset("ai.onnx.ml") == 3);
  CHECK(check(model).empty());
}

TEST_CASE("a call is inferred through the functions that its body calls") {
  GraphBuilder g("g");
  const Function doubled = unary(g, "Doubled", [](Value v) { return op::Concat({v, v}, 0); });
  const Function paired = unary(g, "Paired", [](Value v) { return op::Reshape(v, {-1, 4}); });
  const Function outer = unary(g, "Outer", [&](Value v) { return paired({doubled({v})}); });
  CHECK(Value(outer({g.add_input("even", list_of(6))})).shape() == Shape{3, 4});
  const Value odd = g.add_input("odd", list_of(5));
  for (int again = 0; again < 2; ++again) CHECK_REFUSED(outer({odd}), ShapeMismatch, "in function 'Paired'");
}

TEST_CASE("a computed shape need not fit in a function that is called from a branch") {
  GraphBuilder g("g");
  const Function square = unary(g, "Square", [](Value v) { return op::Reshape(op::Reshape(v, op::Shape(v)), {2, 2}); });
  const Function choose = unary(g, "Choose", [&](Value v) {
    return op::If(op::Less(op::ReduceSum(v), 4), [&] { return square({v}); }, [&] { return op::Unsqueeze(v, {0}); });
  });
  const Value three = g.add_input("three", list_of(3));
  CHECK(Value(choose({three})).shape().rank() == 2);
  CHECK_REFUSED(square({three}), ShapeMismatch, "in function 'Square'");
}

TEST_CASE("a nest of functions is refused if it is too deep, or has ever new shapes") {
  GraphBuilder g("g");
  Function level = unary(g, "Level0", [](Value v) { return -v; });
  for (int i = 1; i <= limits::call_depth; ++i)
    level = unary(g, "Level" + std::to_string(i), [&](Value v) { return level({v}); });
  CHECK_REFUSED(level({g.add_input("x", list_of(1))}), LimitExceeded, "nest past 128 levels");

  // The long attribute makes each visit count for many, which keeps the test quick.
  Function growing = unary(g, "Grow", [](Value v) {
    const Value extra = v.builder().add_intermediate_variable("extra", list_of(1));
    v.builder().add_node({"local", "Custom"}, {v}, {extra}, {{"items", std::vector<int>(100'000)}});
    return op::Concat({v, extra}, 0);
  });
  const auto nest = [&] {
    for (int i = 0; i < 40; ++i)
      growing = unary(g, "Grow" + std::to_string(i), [&](Value v) { return growing({growing({v})}); });
  };
  CHECK_REFUSED(nest(), LimitExceeded, "passes to infer");
}

TEST_CASE("an operator cannot be registered once a function or a model has used it, but can after a refused use") {
  const CustomOperator fuse{"example", "Fuse", {{"X"}},
                            {{"Y"}},   {},     [](InferenceContext& node) { node.set_type(0, node.type(0)); }};
  const auto fused = [](Value v) {
    const Value result = v.builder().add_intermediate_variable("result", list_of(Dim::unknown()));
    v.builder().add_node({"example", "Fuse"}, {v}, {result});
    return result;
  };
  GraphBuilder g("g");
  g.import_domain("example", 1);
  const Value x = g.add_input("x", list_of("X"));
  SECTION("used") {
    unary(g, "Outer", [&](Value v) { return unary(v.builder(), "Inner", fused)({v}); });
    CHECK_REFUSED(g.register_operator(fuse), InvalidArgument, "in use already");
  }
  SECTION("embedded") {
    GraphBuilder part("part");
    part.import_domain("example", 1);
    part.add_output("y", fused(part.add_input("x", list_of("X"))));
    embed(g, "part", part.finish(), {x});
    CHECK_REFUSED(g.register_operator(fuse), InvalidArgument, "in use already");
  }
  SECTION("refused") {
    CHECK_REFUSED(g.call({"example", "Fuse"}, {x}), TypeMismatch, "declare it");
    CHECK_REFUSED(unary(g, "F", [&](Value v) { return fused(v) + x; }), InvalidValue, "only its parameters");
    g.register_operator(fuse);
    CHECK(Value(g.call({"example", "Fuse"}, {x})).type() == x.type());
    CHECK(Value(unary(g, "F", fused)({x})).type() == x.type());
  }
}

}  // namespace function_definitions
