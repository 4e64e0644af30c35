#include <string>
#include <vector>

#include "onnxdet/targeting.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

namespace {

std::string operators_of(const Model& model) {
  std::string names;
  for (const NodeView& node : model.nodes()) names += (names.empty() ? "" : " ") + node.op();
  return names;
}

const Type halves{DataType::Float16, {"N", 4}};

std::string written(const std::vector<TargetKernels>& kernels, const std::function<Value(Value)>& body) {
  const Target chip = make_target({.name = "the chip", .kernels = kernels});
  GraphBuilder g("g", {.target = chip});
  g.add_output("y", body(g.add_input("x", halves)));
  const Model model = g.finish();
  CHECK(check(model, chip).empty());
  return operators_of(model);
}

}  // namespace

TEST_CASE("a formula's own operators are worked around in turn") {
  const auto gelu = [](Value x) { return op::Gelu(x); };
  CHECK(written({{"Add Div Erf Mul"}}, gelu) == "Mul Div Erf Add Mul");
  CHECK(written({{"Add Cast Div Mul"}, {"Erf", {DataType::Float}}}, gelu) == "Mul Div Cast Erf Cast Add Mul");
  CHECK(written({{"Add Mul"}}, [](Value x) { return x - x; }) == "Mul Add");
  CHECK_REFUSED(written({{"Add Div Mul"}}, gelu), UnsupportedByTarget, "the chip has no Gelu");
}

TEST_CASE("the way with the fewest nodes wins") {
  const auto relu = [](Value x) { return op::Relu(x); };
  CHECK(written({{"Cast Max"}, {"Relu", {DataType::Float}}}, relu) == "Max");
  CHECK(written({{"Cast"}, {"Relu", {DataType::Float}}}, relu) == "Cast Relu Cast");
}

TEST_CASE("no workaround narrows a type, and a circle of formulas ends") {
  const auto in_float = [](Value x) { return op::Exp(op::Cast(x, DataType::Float)); };
  CHECK_REFUSED(written({{"Cast"}, {"Exp", {DataType::Float16}}}, in_float), UnsupportedByTarget,
                "no Exp for float; it has float16");
  CHECK_REFUSED(written({{"Cast"}}, [](Value x) { return op::Less(x, x); }), UnsupportedByTarget, "has no Less");
}

TEST_CASE("a kernel's types are those of its data, and not of its indices") {
  CHECK(written({{"Gather", {DataType::Float16}}}, [](Value x) { return op::Gather(x, {0}); }) == "Gather");
}

TEST_CASE("a limit is asked for each node whose constants it reads") {
  const auto small_powers = [](const InferenceContext& node) {
    const Tensor* exponent = node.constant(1);
    return exponent != nullptr && exponent->cast(DataType::Int32).values<int>()[0] < 4 ? "" : "has only small powers";
  };
  const std::vector<TargetKernels> kernels{{"Pow", {}, small_powers}};
  CHECK(written(kernels, [](Value x) { return op::Pow(x, 2); }) == "Pow");
  CHECK_REFUSED(written(kernels, [](Value x) { return op::Pow(op::Pow(x, 2), 5); }), UnsupportedByTarget,
                "the chip has only small powers");
}

TEST_CASE("a target's own operators need no registering") {
  const CustomOperator swirl{"com.acme", "Swirl", {{"x"}},
                             {{"y"}},    {},      [](InferenceContext& node) { node.set_type(0, node.type(0)); }};
  const Target chip = make_target({.name = "the chip",
                                   .kernels = {{"com.acme.Swirl", {DataType::Float16}}},
                                   .domains = {{"com.acme", 2}},
                                   .operators = swirl});
  GraphBuilder g("g", {.target = chip});
  g.add_output("y", g.call({"com.acme", "Swirl"}, {g.add_input("x", halves)}));
  CHECK(g.finish().opset("com.acme") == 2);
  CHECK(check(g.finish(), chip).empty());
  CHECK_REFUSED(g.call({"com.acme", "Swirl"}, {g.constant(1.0F)}), UnsupportedByTarget, "no com.acme.Swirl for float");
}

TEST_CASE("a mistake in a description is refused") {
  CHECK_REFUSED(make_target({.name = "chip", .kernels = {{"Add Rleu"}}}), UnknownOperator, "did you mean 'Relu'");
  CHECK_REFUSED(make_target({.name = "chip", .kernels = {{"com.acme.Swirl"}}}), UnknownOperator, "not among");
  CHECK_REFUSED(make_target({.name = "chip", .opset = 3}), UnsupportedOpset, "not 3");
  CHECK_REFUSED(make_target({.name = ""}), InvalidName, "a target's name");
  CHECK_REFUSED(Target().name(), InvalidArgument, "names no runtime");
}
