#include "onnxdet/rewrite.hpp"

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "onnxdet/onnxruntime.hpp"
#include "support/catch.hpp"
#include "support/random_graph.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

namespace {

void merge_transposes(Match& match) {
  const std::optional<NodeView> first = match.node().input(0).producer();
  if (!first || !first->is("Transpose")) return match.decline("it follows no Transpose");
  std::vector<std::int64_t> order;
  for (const std::int64_t axis : match.node().attribute("perm")->as_ints())
    order.push_back(first->attribute("perm")->as_ints()[static_cast<std::size_t>(axis)]);
  match.replace(op::Transpose(match[first->input(0)], {.perm = order}));
}

void subtract_by_adding(Match& match) {
  match.replace(match[match.node().input(0)] + op::Neg(match[match.node().input(1)]));
}

void add_by_subtracting(Match& match) {
  const std::optional<NodeView> negation = match.node().input(1).producer();
  if (negation && negation->is("Neg")) match.replace(match[match.node().input(0)] - match[negation->input(0)]);
}

Model difference() {
  GraphBuilder g("difference");
  const Value x = g.add_input("x", {DataType::Float, {"N"}});
  g.add_output("y", x - g.add_input("z", x.type()));
  return g.finish();
}

}  // namespace

TEST_CASE("a rule is applied until it applies no more") {
  GraphBuilder g("chain");
  Value x = g.add_input("x", {DataType::Float, {2, 3, 4}});
  for (int i = 0; i < 1000; ++i) x = op::Transpose(x, {.perm = {1, 2, 0}});
  g.add_output("y", x);
  const RewriteResult result = rewrite(g.finish(), {{"merge", "Transpose", merge_transposes}});
  REQUIRE(result.model.node_count() == 1);
  CHECK(*result.model.nodes()[0].attribute("perm") == Attribute("perm", {1, 2, 0}));
  CHECK(result.rewrite_counts[0].times == 999);
  REQUIRE(result.declined.size() == 1);
  CHECK(result.declined[0].value == "y");
  CHECK(result.declined[0].reason == "it follows no Transpose");
}

TEST_CASE("rules that never stop are an error that names them") {
  const RewriteRule add{"add", "Sub", subtract_by_adding};
  const RewriteRule idle{"idle", "Mul", add_by_subtracting};
  CHECK_REFUSED(rewrite(difference(), {add, idle, {"subtract", "Add", add_by_subtracting}}), InvalidArgument,
                "the rules 'add' and 'subtract' led back");
  const auto twice = [](Match& match) {
    const Value x = match[match.node().input(0)];
    match.replace((x - x) - match[match.node().input(1)]);
  };
  CHECK_REFUSED(rewrite(difference(), {{"twice", "Sub", twice}}), LimitExceeded, "the rule 'twice' made the model");
}

TEST_CASE("a mistake in a rule names the rule and the node") {
  const auto narrow = [](Match& match) { match.replace(op::Cast(match[match.node().input(0)], DataType::Int8)); };
  try {
    rewrite(difference(), {{"narrow", "Sub", narrow}});
    FAIL("it was accepted");
  } catch (const Error& error) {
    CHECK_THAT(error.what(), Catch::Contains("the rule 'narrow'") && Catch::Contains("its replacement is int8[N]"));
    CHECK(error.node() == "Sub");
    CHECK(error.value() == "y");
  }
  CHECK_REFUSED(rewrite(difference(), {{"empty", "Sub", {}}}), InvalidArgument, "has no function");
}

TEST_CASE("a rule can ask for types, computed constants and default attributes") {
  GraphBuilder g("asking");
  const Value x = g.add_input("x", {DataType::Float, {"N", 2}});
  const Value stored = g.add_initializer("w", Tensor::of({1, 2, 3, 4}, {2, 2}));
  const Value width = op::Cast(op::Gather(op::Shape(x), 1), DataType::Float);
  g.add_output("y", op::Gemm(x, op::Transpose(op::Identity(op::Cast(stored, DataType::Float))) * width));
  const auto ask = [](Match& match) {
    const NodeView& gemm = match.node();
    CHECK(to_string(*match.type(gemm.input(0))) == "float[N,2]");
    CHECK_FALSE(match.constant(gemm.input(0)));
    CHECK(match.constant(gemm.input(1)) == Tensor::of({2.0F, 6.0F, 4.0F, 8.0F}, {2, 2}));
    CHECK(match.attribute(gemm, "alpha") == Attribute("alpha", 1.0F));
    CHECK(match.attribute(gemm, "transB") == Attribute("transB", 0));
    CHECK_FALSE(match.attribute(gemm, "gamma"));
    match.decline("it only asks");
  };
  const Model model = g.finish();
  const RewriteResult result = rewrite(model, {{"ask", "Gemm", ask}});
  CHECK(result.declined.size() == 1);
  CHECK(result.model.digest() == model.digest());
}

TEST_CASE("a rule that removes every Identity leaves the one that an output needs") {
  GraphBuilder g("copies");
  const Value x = g.add_input("x", {DataType::Float, {2}});
  g.add_output("y", op::Identity(op::Identity(x)));
  g.add_output("z", op::Identity(op::Neg(x)));
  const auto remove = [](Match& match) { match.replace(match.node().input(0)); };
  CHECK(rewrite(g.finish(), {{"remove", "Identity", remove}}).model.node_count() == 2);
}

TEST_CASE("rules apply in subgraphs and functions, whatever the order of the calls that built the model") {
  for (std::uint32_t seed = 0; seed < 8; ++seed) {
    const auto swap = [](Match& match) {
      match.replace(op::Sum({match[match.node().input(1)], match[match.node().input(0)]}));
    };
    const auto rewritten = [&](std::uint32_t order) {
      return rewrite(testing::RandomGraph(seed, order).build(), {{"sum", "Add", [&](Match& match) {
                                                                    const std::optional<Type> type =
                                                                        match.type(match.node().output(0));
                                                                    if (type && type->dtype() == DataType::Float)
                                                                      swap(match);
                                                                  }}});
    };
    const RewriteResult result = rewritten(0);
    CHECK(result.rewrite_counts[0].times ==
          result.model.nodes("Sum").size() - testing::RandomGraph(seed, 0).build().nodes("Sum").size());
    CHECK(result.model.digest() == rewritten(1).model.digest());
    CHECK(check(result.model).empty());
  }
}

TEST_CASE("a rule gets the builder of the function that its node lies in") {
  GraphBuilder g("functions");
  const Value x = g.add_input("x", {DataType::Float, {2}});
  const auto negate = [](FunctionBody& body) -> Values { return {op::Neg(body.input("a"))}; };
  Value y = op::Neg(x);
  for (const char* name : {"First", "Second"})
    y = define_function(g, {.name = name, .inputs = {{"a", x.type()}}}, negate)({y})[0];
  g.add_output("y", y);
  const auto subtract = [](Match& match) {
    match.replace(match.builder().constant(Tensor::of({0.0F, 0.0F})) - match[match.node().input(0)]);
  };
  const Model rewritten = rewrite(g.finish(), {{"subtract", "Neg", subtract}}).model;
  CHECK(rewritten.nodes("Sub").size() == 3);
  CHECK(check(rewritten).empty());
}

TEST_CASE("a pattern that a rule brings about is mended, and a target's own operators are known") {
  GraphBuilder g("hidden");
  const Value x = op::Transpose(g.add_input("x", {DataType::Float, {3, 4}}));
  g.add_output("y", op::MatMul(op::Abs(x), g.add_input("v", {DataType::Float, {3}})));
  const auto remove = [](Match& match) { match.replace(match.node().input(0)); };
  const RewriteResult result = rewrite(g.finish(), {{"remove", "Abs", remove}});
  CHECK(result.notes.size() == 1);
  CHECK(check(result.model).empty());

  const auto gelu = [](Match& match) { match.replace(contrib::FastGelu(match[match.node().input(0)])); };
  const Target target = onnxruntime_cpu("1.26");
  CHECK(check(rewrite(g.finish(), {{"gelu", "Abs", gelu}}, {.target = target}).model, target).empty());
}
