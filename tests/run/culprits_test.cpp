#include <limits>
#include <string>
#include <vector>

#include "onnxdet/run.hpp"
#include "onnxdet/simplify.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

namespace {

using Names = std::vector<std::string>;

Tensor square(int seed, float nudge = 0) {
  std::vector<float> elements;
  for (int i = 0; i < 16; ++i) elements.push_back(static_cast<float>((i * i * 7 + i * seed + seed) % 13 - 6) / 8);
  elements[1] += nudge;
  return Tensor::of(elements, {4, 4});
}

struct Network {
  Model model;
  Names products;  ///< The outputs of the nodes that read the weights.
};

/// Three blocks of which `convert` and `simplify` rewrite much.
Network network(const std::vector<float>& nudges = {0, 0, 0}) {
  GraphBuilder g("blocks");
  Value x = g.add_input("x", {DataType::Float, {"N", 3, 4}});
  std::vector<Value> products;
  for (int block = 0; block < 3; ++block) {
    const Value weight = g.add_initializer("weight", square(block + 1, nudges[products.size()]));
    const Value product = products.emplace_back(op::MatMul(x, weight));
    const Value flat = op::Flatten(op::Softmax(op::Gelu(op::Identity(product)), {.axis = 1}));
    x = op::LayerNormalization(x + op::Reshape(flat, op::Shape(x)), g.constant(Tensor::of<float>({1, 2, 3, 4})));
  }
  g.add_output("y", x);
  Network built{g.finish(), {}};
  for (const Value product : products) built.products.push_back(built.model.name_of(product));
  return built;
}

Names values_of(const std::vector<Culprit>& culprits, std::string Culprit::* field = &Culprit::value) {
  Names names;
  for (const Culprit& culprit : culprits) names.push_back(culprit.*field);
  return names;
}

template <class Build>
Model of_x(Build build) {
  GraphBuilder g("model");
  g.add_output("y", build(g, g.add_input("x", {DataType::Float, {4, 4}})));
  return g.finish();
}

Names culprits(const Model& first, const Model& second) {
  return values_of(compare_runs(first, second, random_inputs(first)).culprits);
}

}  // namespace

TEST_CASE("a changed weight is found across renaming, conversion and simplifying") {
  const Network source = network();
  const NamedData inputs = random_inputs(source.model);
  Model (*const forms[])(const Model&) = {
      [](const Model& model) { return canonicalize(model).model; },
      [](const Model& model) { return canonicalize(convert_opset(model, 11)).model; },
      [](const Model& model) { return canonicalize(simplify(convert_opset(model, 12)).model).model; }};
  for (const auto form : forms) {
    CHECK(compare_runs(source.model, form(source.model), inputs));
    for (std::size_t block = 0; block < 3; ++block) {
      std::vector<float> nudges(3);
      nudges[block] = 0.5F;
      const RunComparison found = compare_runs(source.model, form(network(nudges).model), inputs);
      INFO(found);
      CHECK_FALSE(found);
      CHECK(values_of(found.culprits, &Culprit::expected_value) == Names{source.products[block]});
      CHECK_THAT(found.message, Catch::Contains("1 of 16 elements differs; the worst is at [0,1]"));
    }
  }
}

TEST_CASE("of faults in a row only the first is named, and of faults side by side each") {
  CHECK(culprits(network().model, network({0, 1, 1}).model) == Names{network().products[1]});

  const auto branches = [](float nudge) {
    return of_x([&](GraphBuilder& g, Value x) {
      return op::MatMul(x, g.constant(square(1, nudge))).hint("left") *
             op::Add(x, g.constant(square(2, nudge))).hint("right");
    });
  };
  CHECK(culprits(branches(0), branches(1)) == Names{"left", "right"});
}

TEST_CASE("a change within the tolerances is blamed, and not the node that magnifies it") {
  const auto magnified = [](float nudge) {
    return of_x(
        [&](GraphBuilder& g, Value x) { return op::Sin((x + g.constant(square(1, nudge))).hint("sum") * 10000); });
  };
  CHECK(culprits(magnified(0), magnified(5e-6F)) == Names{"sum"});
}

TEST_CASE("a large change that is damped and magnified again is still blamed") {
  const auto damped = [](float nudge) {
    return of_x([&](GraphBuilder& g, Value x) {
      return op::Sin((x + (x * g.constant(square(1, nudge))).hint("branch") * 1e-6F) * 10000);
    });
  };
  CHECK(culprits(damped(0), damped(8)) == Names{"branch"});
}

TEST_CASE("values that differ but mean the same are not blamed") {
  const auto reshaped = [](int factor, float nudge) {
    return of_x([&](GraphBuilder& g, Value x) {
      const Value target = op::Shape(x) * factor;  // A size of 0 keeps the input's.
      return op::Transpose(op::Transpose(op::MatMul(op::Reshape(x, target), g.constant(square(1))))) +
             op::Reshape((x + g.constant(square(2, nudge))).hint("sum"), target);
    });
  };
  CHECK(culprits(reshaped(1, 0), reshaped(0, 0)).empty());
  CHECK(culprits(reshaped(1, 0), reshaped(0, 1)) == Names{"sum"});
}

TEST_CASE("another operator, attribute or order of operands is found") {
  const auto model = [](int mistake) {
    return of_x([&](GraphBuilder& /*g*/, Value x) {
      const Value active = (mistake == 1 ? op::Relu(x) : op::Tanh(x)).hint("active");
      const Value sum = op::ReduceSum(active, {.axes = {1}, .keepdims = mistake != 2}).hint("sum");
      const Value wave = op::Cos(x);
      return op::Exp((mistake == 3 ? sum - wave : wave - sum).hint("gap"));
    });
  };
  CHECK(culprits(model(0), model(1)) == Names{"active"});
  CHECK(culprits(model(0), model(2)) == Names{"sum"});
  CHECK(culprits(model(0), model(3)) == Names{"gap"});
}

TEST_CASE("a fault in a function is laid at its call, and one in a branch at its own node") {
  const auto calling = [](float nudge) {
    return of_x([&](GraphBuilder& g, Value x) {
      const Function layer = define_function(g, {.name = "Layer", .inputs = {{"x", x.type()}}}, [&](FunctionBody& f) {
        return op::Tanh(op::MatMul(f.input("x"), square(1, nudge)));
      });
      return op::Exp(Value(layer({op::Neg(x)})).hint("called"));
    });
  };
  const RunComparison found = compare_runs(calling(0), calling(1), random_inputs(calling(0)));
  CHECK(values_of(found.culprits) == Names{"called"});
  CHECK_THAT(found.message, Catch::Contains("within that call") && Catch::Contains("= MatMul"));

  const auto branching = [](float outside, float inside) {
    return of_x([&](GraphBuilder& g, Value x) {
      const Value before = (x + outside).hint("before");
      const Value chosen = op::If(g.constant(true), [&] { return before * inside; }, [&] { return x; });
      return op::Exp(chosen.hint("chosen"));
    });
  };
  CHECK(culprits(branching(1, 2), branching(1, 3)) == Names{branching(1, 3).nodes("Mul")[0].output(0).name()});
  CHECK(culprits(branching(1, 2), branching(3, 2)) == Names{"before"});
}

TEST_CASE("inputs and outputs are paired by name and then in order, in any precision") {
  const auto difference = [](const char* a, const char* b, const char* y, DataType dtype, bool has_more = false) {
    GraphBuilder g("difference");
    const Value first = g.add_input(a, {dtype, {8}});
    const Value second = g.add_input(b, {dtype, {8}});
    g.add_output(y, std::string(a) == "b" ? second - first : first - second);
    if (has_more) g.add_output("more", -first);
    return g.finish();
  };
  const Model source = difference("a", "b", "y", DataType::Float);
  const NamedData inputs = random_inputs(source);
  CHECK(compare_runs(source, difference("b", "a", "y", DataType::Float), inputs));
  CHECK(compare_runs(source, difference("p", "q", "r", DataType::Float), inputs));
  const RunComparison half = compare_runs(source, difference("p", "q", "r", DataType::Float16), inputs);
  CHECK_FALSE(half);
  CHECK_THAT(half.message, Catch::Contains("it is float16, and was float; 8 elements agree"));
  const RunComparison more = compare_runs(source, difference("a", "b", "y", DataType::Float, true), inputs);
  CHECK_FALSE(more);
  CHECK_THAT(more.message, Catch::Contains("'more': only the second model has it"));
  CHECK_REFUSED(compare_runs(source, difference("a", "b", "y", DataType::Int32), inputs), TypeMismatch,
                "the second model: input 'a'");
}

TEST_CASE("random runs give the inputs that show a difference, and given ones may prove nothing") {
  const Model relu = of_x([](GraphBuilder&, Value x) { return op::Relu(x); });
  const Model relu6 = of_x([](GraphBuilder&, Value x) { return op::Clip(x, {.max = 6, .min = 0}); });
  CHECK(compare_runs(relu, relu6, random_inputs(relu)));
  const RunComparison found = compare_random_runs(relu, relu6);
  CHECK_FALSE((found || found.is_inconclusive));
  CHECK_FALSE(compare_runs(relu, relu6, found.inputs));
  CHECK(compare_random_runs(relu, relu6, {.ranges = {{"x", {-6, 6}}}}));

  const Model root = of_x([](GraphBuilder&, Value x) { return op::Sqrt(x - 2); });
  const RunComparison empty = compare_runs(root, root, random_inputs(root));
  CHECK((!empty && empty.is_inconclusive));
}

TEST_CASE("recorded activations lead to the first that differs") {
  const Network source = network();
  const NamedData inputs = random_inputs(source.model);
  const NamedData recorded = run(source.model, inputs, {.values = {source.products.begin(), source.products.end()}});
  CHECK(compare_activations(source.model, inputs, recorded));
  const RunComparison found = compare_activations(network({0, 1, 0}).model, inputs, recorded);
  CHECK_FALSE(found);
  CHECK(found.compared.size() == 4);
  CHECK(values_of(found.culprits) == Names{source.products[1]});
  CHECK_REFUSED(compare_activations(source.model, inputs, {}), InvalidArgument, "no recorded");
}

TEST_CASE("the nodes that make a NaN or an infinity are found, and not those that pass one on") {
  const NamedData inputs{{"x", Tensor::of(std::vector<float>(16, 1), {4, 4})}};
  const auto makers = [&](auto build) { return values_of(find_non_finite(of_x(build), inputs)); };
  CHECK(makers([](GraphBuilder&, Value x) { return op::Log(x); }).empty());
  CHECK(makers([](GraphBuilder&, Value x) { return -op::Sqrt(-x).hint("root") + x; }) == Names{"root"});
  CHECK(makers([](GraphBuilder&, Value x) { return -(-op::Log(x - x).hint("log") * 0).hint("product"); }) ==
        Names{"log", "product"});
  CHECK(makers([](GraphBuilder& g, Value x) {
          return -(x + g.constant(std::numeric_limits<float>::quiet_NaN())).hint("sum");
        }) == Names{"sum"});
}
