// What needs no runtime to judge. tests/oracle/test_simplify.py compares the numbers.
#include "onnxdet/simplify.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "onnxdet/load/load.hpp"
#include "onnxdet/targeting.hpp"
#include "support/catch.hpp"
#include "support/random_graph.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

namespace {

/// "Add 1, Relu 2"
std::string left_in(const SimplifyResult& result) {
  std::string counts;
  for (const OperatorCount& count : result.operator_counts) {
    if (count.after > 0) counts += (counts.empty() ? "" : ", ") + count.name + ' ' + std::to_string(count.after);
  }
  return counts;
}

bool runs_on(const Model& model, const Target& target) {
  return std::ranges::none_of(check(model, target),
                              [](const Finding& finding) { return finding.severity == Severity::Error; });
}

}  // namespace

TEST_CASE("the result depends on neither the order of the calls nor a trip through a file") {
  for (std::uint32_t seed = 0; seed < 12; ++seed) {
    const Model model = testing::RandomGraph(seed, 0).build();
    const Model simple = simplify(model).model;
    CHECK(check(simple).size() <= check(model).size());
    CHECK(simplify(testing::RandomGraph(seed, 1).build()).model.digest() == simple.digest());
    CHECK(simplify(deserialize(model.serialize())).model.digest() == simple.digest());
    CHECK(simplify(simple).model.digest() == simple.digest());
    CHECK(simplify(simple).rewrite_counts.empty());
  }
}

TEST_CASE("names, doc strings and metadata of what survives stay") {
  GraphBuilder g("g");
  g.set_metadata("author", "someone");
  const Value x = g.add_input("x", {DataType::Float, {"N"}});
  const Value sine = op::Sin(op::Identity(x)).pin("sine").set_doc("a wave");
  sine.producer().value().pin("oscillator");
  g.add_output("y", op::Identity(op::Cos(sine)));
  const Model source = g.finish();
  const SimplifyResult result = simplify(source);
  CHECK(left_in(result) == "Cos 1, Sin 1");
  CHECK(result.model.metadata() == source.metadata());
  CHECK_THAT(to_text(result.model),
             Catch::Contains("[oscillator] sine = Sin (x)") && Catch::Contains("y = Cos (sine)"));
  CHECK_THAT(result.model.serialize(), Catch::Contains("a wave"));
  REQUIRE(result.rewrite_counts.size() == 1);
  CHECK(result.rewrite_counts[0].name == "no-ops");
  CHECK(result.rewrite_counts[0].times == 2);
}

TEST_CASE("a kept weight is no constant, and wrong names are refused") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {"N"}});
  g.add_output("y", op::Sin(x * g.add_initializer("gain", Tensor::scalar(1.0F)).pin("gain")));
  const Model model = g.finish();
  CHECK(left_in(simplify(model)) == "Sin 1");
  CHECK(left_in(simplify(model, {.keep = {"gain"}})) == "Mul 1, Sin 1");
  CHECK_REFUSED(simplify(model, {.keep = {"loss"}}), InvalidName, "cannot keep 'loss'");
  CHECK_REFUSED(simplify(model, {.skip = {"fusion"}}), InvalidArgument, "there are dead-code, initializers");
}

TEST_CASE("a large weight is folded without being read") {
  std::size_t reads = 0;
  GraphBuilder g("g");
  Value x = g.add_input("x", {DataType::Float, {"N", 8192}});
  for (int layer = 0; layer < 2; ++layer) {
    const Value weight = g.add_initializer("w", Tensor::on_demand(DataType::Double, {8192, 8192}, [&] {
                                             ++reads;
                                             return Tensor::scalar(0.0);
                                           }));
    x = op::MatMul(x, op::Transpose(op::Cast(weight, DataType::Float)) * 0.5);
  }
  g.add_output("y", x);
  CHECK(left_in(simplify(g.finish())) == "MatMul 2");
  CHECK(reads == 0);
}

TEST_CASE("a weight too large to transpose at once is transposed in stripes") {
  const std::size_t rows = 5;
  const std::size_t columns = 700'000;
  std::vector<std::int64_t> numbers(rows * columns);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Tensor weight = Tensor::of(std::move(numbers), {rows, columns});
  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Int64, {}});
  g.add_output("y", x + op::Transpose(g.add_initializer("w", weight)).pin("turned"));
  const bool is_equal = simplify(g.finish()).model.value("turned").constant() == weight.transpose();
  CHECK(is_equal);
}

TEST_CASE("a shared weight is not copied, but one that is taken apart is folded") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {512}});
  std::vector<float> numbers(1024);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  const Value tied = g.add_initializer("tied", Tensor::of(numbers, {2, 512}));
  g.add_output("there", op::MatMul(tied, x));
  g.add_output("back", op::MatMul(x, op::Transpose(tied)));
  const Value whole = g.add_initializer("whole", Tensor::of(numbers));
  g.add_output("parts", op::Max({x, op::Slice(whole, 0, 512), op::Slice(whole, 512, 1024)}));
  CHECK_THAT(left_in(simplify(g.finish())), Catch::Contains("Transpose 1") && !Catch::Contains("S"));
}

TEST_CASE("under a target, no operator is added that it lacks") {
  GraphBuilder g("g", {.opset = 18});
  const Value x = g.add_input("x", {DataType::Float, {4, "N"}});
  const Value halves = op::Slice(x, 0, 2) + op::Slice(x, 2, 4);
  g.add_output("y", op::Reshape(halves, op::Concat({g.constant(Tensor::of<std::int64_t>({1})), op::Shape(halves)}, 0),
                                {.allowzero = 1}));
  const Model model = g.finish();
  CHECK(left_in(simplify(model)) == "Add 1, Split 1, Unsqueeze 1");

  const Target chip = make_target({.name = "chip", .kernels = {{"Add Concat Reshape Shape Slice"}}});
  const SimplifyResult result = simplify(model, {.target = chip});
  CHECK(left_in(result) == "Add 1, Reshape 1, Slice 2");
  CHECK(runs_on(result.model, chip));
}

TEST_CASE("under a target, a rewrite whose nodes it objects to is left out") {
  const auto swaps_only = [](const InferenceContext& node) {
    return node.ints_attribute("perm")[0] == 0 || node.ints_attribute("perm")[2] == 2 ? "" : "only swaps neighbours";
  };
  const Target chip = make_target({.name = "chip", .kernels = {{"Transpose", {}, swaps_only}, {"Relu"}}});
  GraphBuilder g("g", {.opset = 18});
  const Value x = g.add_input("x", {DataType::Float, {2, 3, 4}});
  g.add_output("y", op::Transpose(op::Transpose(op::Relu(op::Relu(x)), {.perm = {0, 2, 1}}), {.perm = {1, 0, 2}}));
  const Model model = g.finish();
  CHECK_FALSE(runs_on(simplify(model).model, chip));

  const SimplifyResult result = simplify(model, {.target = chip});
  CHECK(left_in(result) == "Relu 1, Transpose 2");
  CHECK(runs_on(result.model, chip));
  CHECK(simplify(result.model, {.target = chip}).model.digest() == result.model.digest());
}
