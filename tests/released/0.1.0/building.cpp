// Everything that builds a model.
#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <onnxdet/onnxdet.hpp>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "show.hpp"

using namespace onnxdet;

static_assert(std::is_trivially_copyable_v<Value> && std::is_trivially_copyable_v<Node>);
static_assert(std::is_nothrow_move_constructible_v<GraphBuilder> && std::is_nothrow_move_assignable_v<GraphBuilder>);
static_assert(std::is_same_v<Slot, std::optional<Value>> && std::is_base_of_v<std::vector<Value>, Values>);

namespace {

void show_handles() {
  GraphBuilder first("handles", BuilderOptions{13, 5});
  const Value x = first.add_input("x", {DataType::Float, {"N"}});
  const Type& type = x.type();
  const Value y = op::Relu(x);
  const Value unused = op::Neg(x);

  // Handles, and references from them, survive a move of their builder.
  std::vector<GraphBuilder> builders;
  builders.push_back(std::move(first));
  GraphBuilder g("other");
  g = std::move(builders.back());
  SHOW(&x.builder() == &g && type == y.type() && y.dtype() == DataType::Float && y.shape() == Shape{"N"});

  std::map<Value, int> ordered{{x, 1}, {y, 2}};
  std::unordered_map<Value, int> hashed{{x, 1}, {y, 2}};
  std::vector<Value> values{y, x, y};
  const std::less<Value> before;
  std::sort(values.begin(), values.end(), before);
  SHOW_EACH(
      std::array{ordered.at(y), hashed.at(x), static_cast<int>(std::set<Value>(values.begin(), values.end()).size())});
  SHOW_EACH(std::array{x.is(values[0]), !x.is(y), before(x, y), !before(y, x), x.producer().has_value(),
                       y.producer() == y.producer(), to_string(x).empty()});

  g.add_output("y", y);
  const Model model = g.finish();
  SHOW(fingerprint(model));
  SHOW(model.contains(unused));
  SHOW_REFUSAL(model.name_of(unused));
  SHOW_REFUSAL(GraphBuilder("foreign").add_output("y", y));

  // A model still knows its values once the builder has gone.
  g = GraphBuilder("next");
  SHOW(model.name_of(y));
  SHOW(ordered.count(x) + hashed.count(y));
}

Model operators(int opset) {
  GraphBuilder g("operators", {.opset = opset, .seed = 3});
  const Value x = g.add_input("x", {DataType::Float, {"N", 4}});
  Value y = (1 - x) * 2 / (x + 0.5) - (2 * x + 1 / x) + (1 + -x);
  y += x;
  y -= 1;
  y *= Tensor::of({1.0F, 2.0F, 3.0F, 4.0F});
  y /= std::vector{1, 2, 4, 8};
  y = op::Clip(op::Gelu(y), {.max = std::optional(6), .min = absent});
  const Setting<std::int64_t> axis = 1;
  const ListSetting<std::int64_t> order = std::vector<int>{1, 0};
  const Operand size = {x.shape()[0] * 2, 2};
  g.add_output("reshaped", op::Transpose(op::Reshape(op::Softmax(y, {.axis = axis}), size), {.perm = order}));
  const Values halves = op::Split(y, {.axis = 1, .split = {2, 2}});
  g.add_output("joined", op::Concat(halves, 0));
  const auto [best, where] = op::TopK(y, 2);
  g.add_output("best", op::Sum({best, op::Cast(where, DataType::Float), 1}));
  g.add_output("mean", op::ReduceMean(op::Dropout(y) + 1, {.axes = {1}, .keepdims = false}));
  g.add_output("called", g.call("LeakyRelu", {x}, {{"alpha", 0.25}}));
  g.add_output("part", g.call("Split", {x, {1, 3}}, {{"axis", 1}}, 2)[1]);
  g.add_output("size", g.value(Dim("N"), DataType::Int32));
  g.add_output("literal", g.value(std::vector<Operand::Item>{1, Dim("N")}));
  SHOW_REFUSAL(op::MatMul(x, Tensor::of({1.0F})));
  SHOW_REFUSAL(op::Add(where, 0.5));
  SHOW_REFUSAL(Value(halves));
  return g.finish();
}

Model control_flow() {
  GraphBuilder g("control_flow");
  const Value x = g.add_input("x", {DataType::Float, {1, 4}});
  const Value flag = g.add_input("flag", {DataType::Bool, {}});
  g.add_output("if", op::If(flag, [&] { return -x; }, [&] { return std::vector{x}; }));

  const op::LoopResult loop = op::Loop(
      g, {op::Carried(x, {DataType::Float, {"rows", 4}}), 0.0},
      [&](Value step, const Values& carried) {
        return op::LoopStep{
            .carried = {op::Concat({carried[0], x}, 0), carried[1] + 1}, .cond = op::Less(step, 3), .scanned = step};
      },
      op::LoopOptions{.cond = flag, .m = 10});
  g.add_output("cache", loop.carried[0]);
  g.add_output("steps", loop.scanned[0]);

  const op::ScanResult scan = op::Scan(
      {0.0}, {op::Squeeze(x)},
      [](Value sum, Value item) { return op::ScanStep{.carried = sum + item, .scanned = sum}; },
      op::ScanOptions{.scan_input_axes = {0},
                      .scan_input_directions = {1},
                      .scan_output_axes = {0},
                      .scan_output_directions = {1}});
  g.add_output("sum", scan.carried[0]);
  g.add_output("sums", scan.scanned[0]);

  const Value rows = op::SequenceMap(op::SplitToSequence(x), [](Value row) { return row * row; });
  g.add_output("rows", op::SequenceMap(rows, {x}, [](Value row, const Values& more) { return row + more[0]; }));

  const Subgraph keep = g.subgraph({}, [&](std::span<const Value>) { return std::vector{x}; });
  const Subgraph rectify = g.subgraph({}, [&](std::span<const Value>) { return std::vector{op::Relu(x)}; });
  g.add_output("chosen", g.call("If", {flag}, {{"then_branch", rectify}, {"else_branch", keep}}));
  return g.finish();
}

void repeat_rule(InferenceContext& node) {
  if (!node.shape(0).is_ranked()) node.fail(ErrorCode::ShapeMismatch, {node.input_name(0), " is ", node.type(0)});
  if (node.int_attribute("times", 1) < 1) node.refuse_or_warn(ErrorCode::InvalidAttribute, {"at least ", 1});
  const Tensor* constant = node.constant(1);
  const std::optional<std::vector<Dim>> elements = node.elements(1);
  const std::optional<std::vector<std::int64_t>> integers = node.integers(1);
  const std::span<const std::int64_t> axes = node.ints_attribute("axes");
  const bool as_given = node.operator_name() == "Repeat" && node.version() >= 1 && node.input_count() == 2 &&
                        node.output_count() == 3 && node.has_input(1) && node.has_output(2) &&
                        node.attribute("mode") == nullptr && node.string_attribute("mode") == "fast" &&
                        axes.size() == 1 && constant && elements && integers;
  if (!as_given) node.fail(ErrorCode::InvalidArgument, {"the context is not that of the call"});
  node.set_shape(0, {node.shape(0)[0] * node.int_attribute("times") * integers->front()});
  node.set_type(1, {node.dtype(1), {1}});
  node.set_elements(1, *elements);
  node.set_constant(2, *constant);
}

void show_custom_operators() {
  const std::vector<Parameter> inputs{{"X", TypeSet::of({DataType::Float}), "T"},
                                      {"K", TypeSet::of({DataType::Int64})}};
  const CustomOperator repeat{.domain = "com.example",
                              .name = "Repeat",
                              .inputs = inputs,
                              .outputs = {{"Y", {}, "T"}, {"A"}, {"B"}},
                              .attributes = {{"times", AttributeKind::Int, Presence::Required},
                                             {"axes", AttributeKind::Ints},
                                             {"mode", AttributeKind::String, Presence::Defaulted, 0, "fast"}},
                              .rule = repeat_rule};
  const CustomOperator declared{"com.example", "Declared", {{"X"}}, {{"Y"}}, {}, nullptr};

  GraphBuilder g("custom");
  g.import_domain("com.example", 2);
  g.register_operator(repeat);
  g.register_operator(declared);
  SHOW_EACH(std::array{g.opset(), g.opset("com.example"), g.opset("ai.onnx.ml")});
  Value x = g.add_input("x", {DataType::Float, {"N"}});
  for (const OperatorName& op :
       {OperatorName{"com.example", "Declared"}, OperatorName{"com.example", "Fuse"}, unchecked("Affine")}) {
    const Value y = g.add_intermediate_variable("y", x.type());
    g.add_node(op, {x}, {y});
    x = y;
  }
  const Values repeated = g.call({"com.example", "Repeat"}, {x, {2}}, {{"times", 3}, {"axes", {0}}});
  SHOW(repeated[0].type());
  SHOW_REFUSAL(g.call({"com.example", "Repeat"}, {x, {2}}, {{"times", 0}}));
  g.add_output("y", repeated[0]);
  const Model model = g.finish();
  SHOW(fingerprint(model));
  SHOW(fingerprint(infer(model, {repeat, declared})));
  SHOW(analyze(model, std::vector{repeat}).findings.size() == check(model, {repeat}).size());
}

}  // namespace

Model declared_model() {
  GraphBuilder g("declared", {}, SourceLocation::current());
  g.set_doc("model");
  g.set_graph_doc("graph");
  g.set_metadata("key", "value");
  g.set_producer("converter", "1.0");
  g.set_model_id("com.example", 4);
  g.reserve("dense/weight");
  g.reserve({"a", "b"});
  g.reserve(std::vector<std::string>{"c"});

  const Value x = g.add_input("x", {DataType::Float, {"N", 4}});
  const Value bias = g.add_input("bias", {DataType::Float, {128}}, Tensor::of(std::vector<float>(128, 0.5F)));
  ScopeGuard scope = g.scope("dense");
  const Value weight = g.add_initializer("weight", Tensor::of(std::vector<float>(512, 0.25F), {4, 128}));
  const Value score = g.add_intermediate_variable("score", {DataType::Float, {"N", 128}});
  const Node node = g.add_node("Gemm", {x, weight, bias}, {score}, {{"alpha", 2}});
  node.hint("product").set_doc("node").set_metadata("key", "value");
  scope.close();

  const auto resumed = g.resume_scope("dense");
  const Value sparse =
      g.add_initializer("sparse", SparseTensor(Tensor::of({5.0F}), Tensor::of<std::int64_t>({2}), {128}));
  const Value clipped = g.add_intermediate_variable("clipped", score.type());
  g.add_node("Clip", std::vector<Slot>{score + sparse, absent, g.constant(6.0F)}, std::vector{clipped}).pin("clip");
  const Value scaled =
      (clipped * g.constant(Tensor::scalar(2.0F))).hint("scaled").set_doc("value").set_metadata("key", "value");
  const Value found = op::NonZero(scaled).pin("found");
  g.add_output("y", g.refine(found, {DataType::Int64, {2, "K"}}), Type{DataType::Int64, {2, "K"}});
  const Model model = g.finish();
  for (const Value value : {weight, score, sparse, clipped, scaled, found}) SHOW(model.name_of(value));
  return model;
}

Model model_with_functions() {
  GraphBuilder g("functions", {.opset = 18});
  const Type matrix{DataType::Float, {"rows", "columns"}};
  const FunctionSignature signature{
      .name = "Block",
      .domain = "blocks",
      .inputs = {{"x", matrix}, FunctionInput{.name = "limit", .type = {DataType::Float, {}}, .optional = true}},
      .attributes = {{"slope", 0.1}},
      .required_attributes = {{"axis", 1}},
      .doc = "block"};
  const Function block = define_function(g, signature, [](FunctionBody& f) {
    const AttributeReference slope = f.attribute("slope");
    const Value active = op::LeakyRelu(f.inputs()[0] + f.builder().constant(1.0F), {.alpha = slope});
    return op::Clip(op::Softmax(active, {.axis = f.attribute("axis")}), {.max = f.input("limit")});
  });
  const Function twice =
      define_function(g, {"Twice", "local", {{"x", matrix}}}, [](FunctionBody& f) { return f.input("x") * 2; });
  const Value x = g.add_input("x", {DataType::Float, {"N", 8}});
  const Value y = block({twice({x}), 6}, {{"axis", 0}, {"slope", 0.2}});
  g.add_output("y", g.call(block.name(), {y}, {{"axis", 1}}));
  SHOW(twice.name().domain);
  SHOW(twice.name().name);
  return g.finish();
}

void show_building() {
  show_handles();
  for (const int opset : {11, 13, 21, 27}) SHOW(fingerprint(operators(opset)));
  SHOW(fingerprint(control_flow()));
  show_custom_operators();
}
