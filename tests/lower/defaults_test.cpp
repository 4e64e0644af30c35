// What a builder writes where no target is named. tests/oracle/test_defaults.py compares the numbers.
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "onnxdet/onnxdet.hpp"
#include "onnxdet/onnxruntime.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

namespace {

using Recipe = std::function<Value(GraphBuilder&)>;

Model built(const Recipe& recipe, const BuilderOptions& options = {}) {
  GraphBuilder g("test", options);
  g.add_output("y", recipe(g));
  return g.finish();
}

/// "Transpose MatMul"
std::string operators_in(const Model& model) {
  std::string names;
  for (const NodeView& node : model.graph().nodes()) names += (names.empty() ? "" : " ") + std::string(node.op());
  return names;
}

Value transpose_times_vector(GraphBuilder& g) {
  const Value x = g.add_input("x", {DataType::Float, {3, 4}});
  return op::MatMul(op::Transpose(x), g.add_input("v", {DataType::Float, {3}}));
}

}  // namespace

TEST_CASE("a typed call avoids a wrong result, unless the target is plain ONNX") {
  const Model safe = built(transpose_times_vector);
  CHECK(operators_in(safe) == "Transpose Unsqueeze MatMul Squeeze");
  CHECK(check(safe).empty());

  const Model plain = built(transpose_times_vector, {.target = plain_onnx()});
  CHECK(operators_in(plain) == "Transpose MatMul");
  CHECK(check(plain, plain_onnx()).empty());
  REQUIRE(check(plain).size() == 1);
  CHECK(check(plain)[0].severity == Severity::Warning);
  CHECK(check(plain, onnxruntime_cpu("1.26"))[0].severity == Severity::Error);
}

TEST_CASE("add_node writes what it is given") {
  const Model model = built([](GraphBuilder& g) {
    const Value y = g.add_intermediate_variable("drawn", {DataType::Float, {2}});
    g.add_node("Bernoulli", {g.add_input("x", {DataType::Float, {2}})}, {y});
    return y;
  });
  CHECK(operators_in(model) == "Bernoulli");
  CHECK(check(model).size() == 1);
}

TEST_CASE("a pattern is found after a harmless node of the same types, with a target too") {
  const Recipe recipe = [](GraphBuilder& g) {
    const Value x = g.add_input("x", {DataType::Float, {3, 3}});
    const Value first = op::MatMul(x, g.add_input("v", {DataType::Float, {3}}));
    return op::MatMul(op::Transpose(x), first);
  };
  CHECK(operators_in(built(recipe)) == "Transpose MatMul Unsqueeze MatMul Squeeze");
  CHECK(fingerprint(built(recipe, {.target = onnxruntime_cpu("1.26")})) == fingerprint(built(recipe)));
}

TEST_CASE("a call that cannot go wrong is written as it is") {
  const std::vector<Recipe> recipes{
      [](GraphBuilder& g) { return op::Max({op::Shape(g.add_input("x", {DataType::Float, Shape::of_rank(2)})), 1}); },
      [](GraphBuilder& g) {
        return op::Min({op::Cast(g.add_input("x", {DataType::Int32, {"N"}}), DataType::Int64), 7});
      },
      [](GraphBuilder& g) {
        const Value padded = op::Pad(op::Relu(g.add_input("x", {DataType::Float, {1, 1, 5}})), {0, 0, 1, 0, 0, 1});
        return Value(op::MaxPool(padded, {3}));
      },
      [](GraphBuilder& g) {
        const Value q = g.add_input("q", {DataType::Float16, {1, 2, "T", 4}});
        return Value(op::Attention(q, q, q, {.attn_mask = g.add_input("mask", {DataType::Bool, {"T", "T"}})}));
      },
  };
  for (const Recipe& recipe : recipes) {
    const Digest plain = built(recipe, {.opset = 23, .target = plain_onnx()}).digest();
    CHECK(built(recipe, {.opset = 23}).digest() == plain);
    CHECK(built(recipe, {.opset = 23, .target = onnxruntime_cpu("1.26")}).digest() == plain);
  }
}

TEST_CASE("a call with no right form is refused, and the builder goes on") {
  GraphBuilder g("test");
  const Value x = g.add_input("x", {DataType::Float, {1, 1, "L"}});
  const auto pool = [&] { op::AveragePool(x, {2}, {.auto_pad = "SAME_UPPER", .dilations = {2}, .strides = {2}}); };
  CHECK_REFUSED(pool(), UnsupportedByTarget, "plain_onnx()");
  g.add_output("y", op::Relu(x));
  CHECK(operators_in(g.finish()) == "Relu");
}

TEST_CASE("a Dim in a Reshape's target is never taken for a copy") {
  const auto allows_zero = [](const std::function<Value(Value)>& reshape, int opset = 21) {
    const Model model = built(
        [&](GraphBuilder& g) { return reshape(g.add_input("x", {DataType::Float, {"K", 4, 1}})); }, {.opset = opset});
    return !model.nodes("Reshape")[0].attributes().empty();
  };
  CHECK(allows_zero([](Value x) { return op::Reshape(x, {4, Dim("K")}); }));
  CHECK(allows_zero([](Value x) { return op::Reshape(x, {1, 0, "K"}); }));
  CHECK_FALSE(allows_zero([](Value x) { return op::Reshape(x, {Dim("K") * 2, 2}); }));
  CHECK_FALSE(allows_zero([](Value x) { return op::Reshape(x, {4, Dim("K")}); }, 13));
}

TEST_CASE("a carried value's symbol stands for one size") {
  const auto loop = [](const char* first, const char* second, bool grow_alike) {
    return built([&](GraphBuilder& g) {
      const Value x = g.add_input("x", {DataType::Float, {"N"}});
      const Value start = g.add_input("start", {DataType::Float, {1}});
      const auto step = [&](Value /*step*/, const Values& carried) {
        return op::LoopStep{
            .carried = {op::Concat({carried[0], x}, 0), op::Concat({carried[1], grow_alike ? x : start}, 0)}};
      };
      return op::Loop(g, {{start, {DataType::Float, {first}}}, {start, {DataType::Float, {second}}}}, step, {.m = 3})
          .carried[0];
    });
  };
  CHECK_NOTHROW(loop("P", "Q", false));
  CHECK_NOTHROW(loop("P", "P", true));
  CHECK_REFUSED(loop("P", "P", false), ShapeMismatch, "shares the size 'P'");
  CHECK_REFUSED(loop("N", "Q", false), ShapeMismatch, "'x' too");
}
