#include <functional>
#include <stdexcept>
#include <string>
#include <unordered_set>
#include <vector>

#include "onnxdet/builder/function.hpp"
#include "onnxdet/ops/operators.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

namespace {

Type rows() { return {DataType::Float, {"N", 3}}; }

Model model_of(GraphBuilder& g, Value output) {
  g.add_output("y", output);
  return g.finish();
}

}  // namespace

TEST_CASE("names and scopes are handed out in the order of the walk") {
  GraphBuilder g("g", {.seed = 5});
  const Value x = g.add_input("x", rows());
  const auto step = [&] {
    const auto scope = g.scope("step");
    return op::Relu(x).hint("t");
  };
  const Value second = step();
  const Value dropped = step();
  const Value first = step();
  const auto resumed = g.resume_scope("step_0");
  const Value third = op::Neg(x).hint("t");
  g.reserve("step/t__s5");
  const Model model = model_of(g, op::Sum({first, second, third}));
  CHECK(model.name_of(x) == "x");
  CHECK(model.name_of(first) == "step/t__s5_0");
  CHECK(model.name_of(second) == "step_0/t__s5");
  CHECK(model.name_of(third) == "step_0/t__s5_0");
  CHECK_FALSE(model.contains(dropped));
  CHECK_REFUSED(model.name_of(dropped), InvalidValue, "no output needs it");
}

TEST_CASE("exact names come first and are never altered") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", rows());
  const Value hinted = op::Relu(x).hint("a b/é");
  const Value pinned = op::Neg(hinted).pin("a b/é");
  op::Abs(x).pin("dead");
  const Value like_dead = op::Abs(pinned).hint("dead");
  CHECK_REFUSED(hinted.hint("other"), InvalidName, "second hint");
  CHECK_REFUSED(hinted.pin("x"), DuplicateName, "'x'");
  CHECK_REFUSED(hinted.producer().value().pin("a b/é"), DuplicateName, "taken");
  CHECK_REFUSED(g.add_output("x", x), DuplicateName, "'x'");
  CHECK_REFUSED(g.constant(1).hint("one"), InvalidName, "add_initializer");
  const Model model = model_of(g, op::Exp(like_dead));
  CHECK(model.name_of(pinned) == "a b/é");
  CHECK(model.name_of(hinted) == "a b/é_0");
  CHECK(model.name_of(like_dead) == "dead");
}

TEST_CASE("an output that has a name of its own gets an Identity") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", rows());
  const Value y = op::Relu(x);
  const Value pinned = op::Neg(x);
  g.add_output("input", x);
  g.add_output("weight", g.add_initializer("w", Tensor::scalar(1.0F)));
  g.add_output("y", y.pin("y"));
  g.add_output("again", y);
  g.add_output("renamed", pinned);
  pinned.pin("inner");
  const Model model = g.finish();
  CHECK(model.node_count() == 2 + 4);
  CHECK(model.name_of(pinned) == "inner");
  CHECK(model.outputs()[3].name == "again");
}

TEST_CASE("an output is refused if it needs an Identity that the opset lacks") {
  GraphBuilder g("g", {.opset = 13});
  const Value items = g.add_input("items", Type::sequence(rows()));
  CHECK_REFUSED(g.add_output("same", items), TypeMismatch, "Identity cannot copy seq(");
  const Value rest = op::SequenceErase(items);
  g.add_output("rest", rest);
  CHECK(g.finish().node_count() == 1);
  rest.pin("inner");
  CHECK_REFUSED(g.finish(), TypeMismatch, "output 'rest' has another name too");
}

TEST_CASE("imports are refused past their limit") {
  GraphBuilder g("g");
  for (std::size_t i = 1; i < limits::imports; ++i) g.import_domain("d" + std::to_string(i), 1);
  CHECK_REFUSED(g.import_domain("last", 1), LimitExceeded, "1024 imports");
}

TEST_CASE("equal literals are shared, and weights are not") {
  GraphBuilder g("g");
  CHECK(g.constant(0.0F).is(g.constant(Tensor::scalar(0.0F))));
  CHECK_FALSE(g.constant(0.0F).is(g.constant(-0.0F)));
  CHECK_FALSE(g.constant(0.0F).is(g.constant(0)));
  CHECK_FALSE(g.constant(0.0F).is(g.constant(Tensor::of({0.0F}))));
  CHECK_FALSE(g.add_initializer("w", Tensor::scalar(1)).is(g.add_initializer("w", Tensor::scalar(1))));
}

TEST_CASE("a declaration may sharpen, but not contradict") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", rows());
  const auto declare = [&](const char* op, const Type& type, const std::vector<Attribute>& attributes = {}) {
    const Value result = g.add_intermediate_variable("result", type);
    g.add_node(op, {x}, {result}, attributes);
    return result;
  };
  CHECK(declare("NonZero", {DataType::Int64, {Dim::unknown(), "K"}}).shape() == Shape{2, "K"});
  CHECK(declare("Relu", {DataType::Float, Shape::unranked()}).type() == rows());
  CHECK(g.refine(op::NonZero(x), {DataType::Int64, {2, 5}}).shape() == Shape{2, 5});
  CHECK_REFUSED(declare("ArgMax", {DataType::Float, {1, 3}}), TypeMismatch,
                "'result' is declared as float[1,3], but is int64[1,3]");
  CHECK_REFUSED(declare("Cast", {DataType::Bool, {"N", 3}}, {{"to", DataType::Float}}), TypeMismatch,
                "bool[N,3], but is float[N,3]");
  CHECK_REFUSED(declare("Relu", {DataType::Float, {1, 3}}), ShapeMismatch, "float[1,3], but is float[N,3]");
  CHECK_REFUSED(declare("Relu", {DataType::Float, {}}), ShapeMismatch, "float[], but is float[N,3]");
  CHECK_REFUSED(g.add_output("y", x, Type{DataType::Float, {"M", 3}}), ShapeMismatch, "output 'y'");
  CHECK_REFUSED(g.add_output("y", op::Squeeze(x)), ShapeMismatch, "need a rank");
  CHECK_REFUSED(g.add_input("d", rows(), Tensor::of({1.0F, 2.0F}, {1, 2})), ShapeMismatch, "default of 'd'");

  const Value score = g.add_input("score", {DataType::Float, {"N", 1}}, Tensor::of({0.0F}, {1, 1}));
  const Value joined = g.add_intermediate_variable("joined", {DataType::Float, {"N", 2}});
  CHECK_REFUSED(g.add_node("Concat", {score, score}, {joined}, {{"axis", 0}}), ShapeMismatch, "float[2*N,1]");
}

TEST_CASE("a declaration may give the inferred size in another form") {
  GraphBuilder g("g");
  const Dim n("N");
  const Dim size = minimum(n, 3) + 1;
  const Dim same = minimum(n + 1, 4);
  REQUIRE(size != same);
  const Value x = g.add_input("x", {DataType::Float, {size}});
  CHECK(g.refine(x, {DataType::Float, {same}}).shape() == x.shape());
  CHECK_REFUSED(g.refine(x, {DataType::Float, {minimum(n + 1, 5)}}), ShapeMismatch, "but is float[min(N,3)+1]");
}

TEST_CASE("what other tools write for an unknown size is no symbol") {
  for (const char* text : {"", "?", "*", "-1", "None"}) CHECK_REFUSED(Dim(text), InvalidName, "Dim::unknown()");
}

TEST_CASE("a branch's weight never hides an outer one, and an ignored carried result has a name") {
  GraphBuilder g("g");
  const Value flag = g.add_input("flag", {DataType::Bool, {}});
  const Value outer = g.add_initializer("w", Tensor::scalar(1.0F));
  std::vector<Value> inner;
  const auto own_weight = [&] { return inner.emplace_back(g.add_initializer("w", Tensor::scalar(2.0F))); };
  const Value chosen = op::If(flag, own_weight, [&] { return outer; });
  const auto swap = [](Value, const Values& v) { return op::LoopStep{.carried = {v[1], v[0]}}; };
  const op::LoopResult loop = op::Loop(g, std::vector{outer, chosen}, swap, {.m = 3});
  const Model model = model_of(g, loop.carried[0]);
  CHECK(model.name_of(outer) == "w");
  CHECK(model.name_of(inner.at(0)) == "w_0");
  CHECK(model.name_of(loop.carried[1]) == "Loop_out1");
}

TEST_CASE("a model's bytes do not depend on the models built before it") {
  const auto build = [](int opset, float gain) {
    GraphBuilder g("g", {.opset = opset});
    const auto scope = g.scope("step");
    return model_of(g, op::Binarizer(g.add_input("x", rows()) * gain)).serialize();
  };
  const std::string first = build(21, 2);
  CHECK(build(13, 3) != first);
  CHECK(build(21, 2) == first);
}

TEST_CASE("metadata is sorted, in whatever order it was set") {
  const auto build = [](int stride) {
    GraphBuilder g("g");
    const Value y = op::Relu(g.add_input("x", rows()));
    for (int i = 0; i < 2000; ++i) {
      const std::string key = std::to_string(i * stride % 1000);
      g.set_metadata(key, "model");
      y.set_metadata(key, "value");
    }
    CHECK_REFUSED(g.set_metadata("7", "value"), InvalidArgument, "'7' is 'model' already");
    return model_of(g, y).serialize();
  };
  CHECK(build(1) == build(7));
}

TEST_CASE("a node is checked against its signature") {
  GraphBuilder g("g", {.opset = 13});
  const Value x = g.add_input("x", rows());
  const Value y = g.add_intermediate_variable("y", rows());
  const Value axes = g.constant(Tensor::of<std::int64_t>({1}));
  const auto scope = g.scope("step");
  CHECK_REFUSED(g.add_node("Softmx", {x}, {y}), UnknownOperator, "did you mean 'Softmax'?");
  CHECK_REFUSED(g.add_node("Gelu", {x}, {y}), UnsupportedOpset, "needs opset 20");
  CHECK_REFUSED(g.add_node("Upsample", {x}, {y}), UnsupportedOpset, "deprecated from opset 10");
  CHECK_REFUSED(g.add_node("Add", {x}, {y}), WrongArity, "in scope 'step': Add (opset 13): input 1 (B) is required");
  CHECK_REFUSED(g.add_node("Relu", {x, x}, {y}), WrongArity, "graph_builder_test.cpp:");
  CHECK_REFUSED(g.add_node("Sum", {x, absent, x}, {y}), WrongArity, "no hole");
  CHECK_REFUSED(g.add_node("Add", {x, axes}, {y}), TypeMismatch, "float[N,3] and int64[1]");
  CHECK_REFUSED(g.add_node("Not", {x}, {y}), TypeMismatch, "must be bool");
  CHECK_REFUSED(g.add_node("Elu", {x}, {y}, {{"alfa", 1}}), InvalidAttribute, "did you mean 'alpha'?");
  CHECK_REFUSED(g.add_node("Elu", {x}, {y}, {{"alpha", 16777217}}), InvalidAttribute, "must be a float");
  CHECK_REFUSED(g.add_node("Elu", {x}, {y}, {{"alpha", 1}, {"alpha", 1}}), InvalidAttribute, "twice");
  CHECK_REFUSED(g.add_node("Concat", {x}, {y}), InvalidAttribute, "'axis' (an int) is required");
  CHECK_REFUSED(g.add_node("ReduceSum", {x}, {y}, {{"axes", {1}}}), InvalidAttribute, "give it as input 1");
  CHECK_REFUSED(g.add_node("ReduceMax", {x, axes}, {y}), WrongArity, "'axes' is an attribute");
  CHECK_REFUSED(g.add_node("Split", {x}, {y, y}), InvalidValue, "two outputs");
  g.add_node("Clip", {x, absent, g.constant(1.0F)}, {y});
  CHECK_REFUSED(g.add_node("Relu", {x}, {y}), InvalidValue, "produced again");
}

TEST_CASE("integers for a float attribute are stored as floats") {
  const auto binarize = [](auto threshold) {
    GraphBuilder g("g");
    const Value y = g.add_intermediate_variable("y", rows());
    g.add_node("Binarizer", {g.add_input("x", rows())}, {y}, {{"threshold", threshold}});
    return model_of(g, y).serialize();
  };
  CHECK(binarize(2) == binarize(2.0F));
}

TEST_CASE("only the domains in use are imported, sorted, under the lowest IR version") {
  for (const auto& [opset, ir] :
       {std::pair{7, 4}, {9, 4}, {10, 5}, {11, 6}, {14, 7}, {17, 8}, {20, 9}, {22, 10}, {23, 11}, {24, 12}, {27, 13}}) {
    GraphBuilder g("g", {.opset = opset});
    CHECK(model_of(g, op::Relu(g.add_input("x", rows()))).ir_version() == ir);
  }
  GraphBuilder g("g", {.opset = 9});
  const Value x = g.add_input("x", rows());
  const Value y = g.add_intermediate_variable("y", rows());
  CHECK_REFUSED(g.add_node({"z.custom", "Fuse"}, {x}, {y}), UnknownOperator, "import_domain");
  CHECK_REFUSED(g.add_node("Scaler", {x, x}, {y}), WrongArity, "ai.onnx.ml 3");
  g.import_domain("z.custom", 2);
  g.import_domain("unused", 1);
  g.import_domain("ai.onnx.ml", 1);
  CHECK_REFUSED(g.import_domain("ai.onnx", 10), UnsupportedOpset, "opset 9 already");
  g.add_node({"z.custom", "Fuse"}, {x, absent, op::Binarizer(x)}, {y});
  const Model model = model_of(g, y);
  CHECK(std::vector(model.imports().begin(), model.imports().end()) ==
        std::vector<OpsetImport>{{"", 9}, {"ai.onnx.ml", 1}, {"z.custom", 2}});
  CHECK(model.ir_version() == 4);
  y.set_metadata("unit", "m");
  CHECK(g.finish().ir_version() == 10);
}

TEST_CASE("custom operators are checked once they are registered") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", rows());
  g.import_domain("example", 1);
  g.register_operator(
      {.domain = "example",
       .name = "Repeat",
       .inputs = {{"X", TypeSet::of({DataType::Float}), "T"}},
       .outputs = {{"Y", {}, "T"}},
       .attributes = {{"times", AttributeKind::Int, Presence::Defaulted, 2}},
       .rule = [](InferenceContext& node) { node.set_shape(0, {node.shape(0)[0] * node.int_attribute("times"), 3}); }});
  CHECK(Value(g.call({"example", "Repeat"}, {x})).shape() == Shape{2 * Dim("N"), 3});
  CHECK_REFUSED(g.call({"example", "Repeat"}, {x}, {{"time", 3}}), InvalidAttribute, "'times'");
  CHECK_REFUSED(g.call({"example", "Other"}, {x}), TypeMismatch, "declare it");
  const Value y = g.add_intermediate_variable("y", rows());
  g.add_node(unchecked("FastNorm"), {x}, {y});
  CHECK_REFUSED(g.add_node("FastNorm", {x}, {g.add_intermediate_variable("z", rows())}), UnknownOperator, "FastNorm");
}

TEST_CASE("values follow their builder when it moves, and no other builder takes them") {
  GraphBuilder first("g");
  const Value x = first.add_input("x", rows());
  const Type& type = x.type();
  GraphBuilder moved = std::move(first);
  for (int size = 0; size < 100; ++size) moved.add_intermediate_variable("t", {DataType::Float, {size}});
  CHECK(&x.builder() == &moved);
  CHECK(&type == &x.type());
  CHECK(std::unordered_set<Value>{x, x}.size() == 1);
  GraphBuilder other("other");
  CHECK_REFUSED(other.add_output("y", x), InvalidValue, "another builder");
  CHECK_REFUSED(other.finish(), InvalidModel, "no output");
}

TEST_CASE("a subgraph's lambda that throws leaves no trace") {
  const auto build = [](bool with_failure) {
    GraphBuilder g("g");
    const Value y = op::Relu(g.add_input("x", rows()));
    const auto failing = [&](std::span<const Value>) -> std::vector<Value> {
      g.add_input("late", rows());
      g.add_output("early", y.hint("lost").set_doc("lost"));
      g.set_metadata("key", "lost");
      g.reserve("kept");
      g.import_domain("ai.onnx.ml", 1);
      throw std::runtime_error("the user's own");
    };
    if (with_failure) CHECK_THROWS_WITH(g.subgraph({}, failing), "the user's own");
    g.add_input("late", rows());
    g.set_metadata("key", "kept");
    return model_of(g, op::Binarizer(y.hint("kept"))).serialize();
  };
  CHECK(build(true) == build(false));
}

TEST_CASE("bodies are checked against their node") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", rows());
  const Value flag = g.add_input("flag", {DataType::Bool, {}});
  const Value y = g.add_intermediate_variable("y", rows());
  const Type step{DataType::Int64, {}};
  const auto loop = [&](const std::vector<Type>& inputs) {
    const Subgraph body = g.subgraph(inputs, [&](std::span<const Value> in) { return std::vector{in[1], in.back()}; });
    g.add_node("Loop", {absent, flag, x}, {y}, {{"body", body}});
  };
  CHECK_REFUSED(loop({step, flag.type()}), WrongArity, "must take 3 inputs, but takes 2");
  CHECK_REFUSED(loop({step, flag.type(), {DataType::Float, {3}}}), ShapeMismatch,
                "input 2 of the body is declared as float[3], but is given float[N,3]");
  CHECK_REFUSED(loop({step, {DataType::Float, {}}, rows()}), TypeMismatch,
                "input 1 of the body, the condition, must be the scalar bool[], but is float[]");

  const auto returning = [&](Value value) { return g.subgraph({}, [&](auto) { return std::vector{value}; }); };
  const auto choose = [&](Subgraph a, Subgraph b) {
    g.add_node("If", {flag}, {y}, {{"then_branch", a}, {"else_branch", b}});
  };
  CHECK_REFUSED(choose(returning(op::Shape(x)), returning(x)), TypeMismatch,
                "output 0 is int64[2] in then_branch, but float[N,3] in else_branch");
  const Subgraph once = returning(x);
  CHECK_REFUSED(choose(once, once), InvalidValue, "in use already");
}

TEST_CASE("a long chain is finished without recursion") {
  GraphBuilder g("g");
  Value value = g.add_input("x", rows());
  for (int i = 0; i < 50000; ++i) value = op::Relu(value);
  CHECK(model_of(g, value).node_count() == 50000);
}

TEST_CASE("a list of integers takes flags") {
  const auto scan = [](const ListSetting<std::int64_t>& directions) {
    GraphBuilder g("g");
    const Value x = g.add_input("x", rows());
    const auto step = [](const Values&, const Values& in) { return op::ScanStep{.scanned = in[0] + in[1]}; };
    return model_of(g, op::Scan({}, {x, x}, step, {.scan_input_directions = directions}).scanned).serialize();
  };
  CHECK((scan(std::vector<bool>{true, false}) == scan({1, 0})));
  CHECK((scan({false, true}) == scan({0, 1})));
}

TEST_CASE("a number in a list that does not fit is named by its position") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", rows());
  const std::vector<double> numbers{1, 2, 1e-60};
  CHECK_REFUSED(op::Add(x, numbers), LossyLiteral, "1e-60 would become zero as float, at element 2");
  CHECK_REFUSED(op::Add(x, {1, 1e-60, 2}), LossyLiteral, "at element 1");
  CHECK_REFUSED(op::Reshape(x, {Dim("N"), 1, 1.5}), LossyLiteral, "at element 2");
  CHECK_REFUSED(op::Scaler(x, {.scale = numbers}), LossyLiteral, "at element 2");
}

TEST_CASE("text that is not UTF-8 is refused at the call, but string data is bytes") {
  const std::string bad = "caf\xe9";
  GraphBuilder g("g");
  const Value x = g.add_input("x", rows());
  const Value y = op::Relu(x);
  const Node node = y.producer().value();
  g.import_domain("example", 1);
  g.add_output("y", y);
  const std::string before = g.finish().serialize();
  const auto define = [&](const FunctionSignature& signature) {
    define_function(g, signature, [](FunctionBody& f) { return f.builder().constant(1); });
  };
  const std::vector<std::function<void()>> calls{
      [&] { GraphBuilder(bad).opset(); },
      [&] { g.add_input(bad, rows()); },
      [&] { g.add_output(bad, y); },
      [&] { g.add_initializer(bad, Tensor::scalar(1)); },
      [&] { g.add_intermediate_variable(bad, rows()); },
      [&] { g.add_node({"example", bad}, {x}, {g.add_intermediate_variable("z", rows())}); },
      [&] { g.add_node({"example", "Op"}, {x}, {g.add_intermediate_variable("z", rows())}, {{bad, 1}}); },
      [&] { g.scope(bad).close(); },
      [&] { g.resume_scope(bad).close(); },
      [&] { g.import_domain(bad, 1); },
      [&] { g.register_operator({"example", bad}); },
      [&] { g.set_doc(bad); },
      [&] { g.set_graph_doc(bad); },
      [&] { g.set_metadata(bad, "value"); },
      [&] { g.set_metadata("key", bad); },
      [&] { g.set_producer(bad); },
      [&] { g.set_producer("producer", bad); },
      [&] { g.set_model_id(bad, 1); },
      [&] { y.hint(bad); },
      [&] { y.pin(bad); },
      [&] { y.set_doc(bad); },
      [&] { node.hint(bad); },
      [&] { node.set_metadata("key", bad); },
      [&] { op::Reshape(x, {bad, 3}); },
      [&] { define({.name = bad}); },
      [&] { define({.name = "F", .domain = bad}); },
      [&] { define({.name = "F", .inputs = {{bad, rows()}}}); },
      [&] { define({.name = "F", .attributes = {{bad, 1}}}); },
      [&] { define({.name = "F", .doc = bad}); }};
  for (std::size_t i = 0; i < calls.size(); ++i) {
    CAPTURE(i);
    CHECK_THAT(testing::refusal(calls[i]), Catch::Contains("UTF-8") && Catch::Contains("caf\\xe9"));
  }
  CHECK((g.finish().serialize() == before));
  g.add_output("text", op::Equal(g.add_input("word", {DataType::String, {}}), bad));
  CHECK(g.finish().serialize().find(bad) != std::string::npos);
}
