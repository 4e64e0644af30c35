// Whatever is done to a model gives the same bytes as it does for that model saved and loaded again.
#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/edit.hpp"
#include "onnxdet/proto.hpp"
#include "support/catch.hpp"
#include "support/random_graph.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

namespace {

using Transform = std::function<Model(const Model&)>;

Model embedded(const Model& model) {
  GraphBuilder g("host");
  std::vector<Slot> arguments;
  for (const ValueInfo& input : model.inputs()) {
    std::vector<Dim> dims;
    for (const Dim& dim : input.type->shape()) dims.push_back(dim.is_static() ? dim : Dim("rows"));
    arguments.emplace_back(g.add_input(input.name, {input.type->dtype(), dims}));
  }
  const Values outputs = embed(g, "part", model, arguments);
  for (std::size_t i = 0; i < outputs.size(); ++i) g.add_output("y" + std::to_string(i), outputs[i]);
  return g.finish();
}

Model edited(const Model& model) {
  Editor edit(model);
  const ValueView last = model.graph().outputs().front();
  const std::vector<ValueView> values = model.graph().nodes().front().outputs();
  edit.replace(last, op::Identity(edit[last]));
  if (values.front() != last) edit.replace(values.front(), op::Identity(edit[values.front()]));
  return edit.finish();
}

Model first_output(const Model& model) {
  std::vector<std::string> inputs;
  for (const ValueInfo& input : model.inputs()) inputs.push_back(input.name);
  return extract(model, inputs, {model.outputs().front().name});
}

std::vector<std::pair<std::string, Transform>> transforms() {
  std::vector<std::pair<std::string, Transform>> all{
      {"infer", [](const Model& model) { return infer(model); }},
      {"infer afresh", [](const Model& model) { return infer(model, {}, {.fresh = true}); }},
      {"inline", [](const Model& model) { return inline_functions(model).model; }},
      {"canonicalize", [](const Model& model) { return canonicalize(model).model; }},
      {"embed", embedded},
      {"edit", edited},
      {"extract", first_output}};
  for (const int opset : {11, 13, 18, 23})
    all.emplace_back("convert " + std::to_string(opset),
                     [=](const Model& model) { return convert_opset(model, opset); });
  return all;
}

/// Returns the result, or `model` if the transform refuses both twins alike.
Model check_twins(const Model& model, const Transform& transform) {
  const Model reloaded = from_proto(to_proto(model));
  Model result = model;
  Model twin = reloaded;
  const std::string refusal = testing::refusal([&] { result = transform(model); });
  CHECK(refusal == testing::refusal([&] { twin = transform(reloaded); }));
  CHECK(to_text(result) == to_text(twin));
  CHECK(result.digest() == twin.digest());
  return result;
}

/// Sizes that are expressions, on an input and where inference cannot give them.
Model with_formulas(int opset) {
  GraphBuilder g("g", {.opset = opset});
  const Dim n("N");
  const Value x = g.add_input("x", {DataType::Float, {n, 2}});
  const Value wide = g.add_input("wide", {DataType::Float, {3 * n, 2}});
  const Value found = g.refine(op::NonZero(x), {DataType::Int64, {2, 2 * n + 1}});
  g.add_output("found", op::Concat({found, found}, 1));
  g.add_output("sums", op::ReduceSum(op::Concat({x, wide, wide}, 0), {.axes = {1}}));
  return g.finish();
}

}  // namespace

TEST_CASE("no transform can tell a model from its reloaded twin, whatever was done to it before") {
  const auto all = transforms();
  for (std::uint32_t seed = 0; seed < 14; ++seed) {
    std::mt19937 random(seed);
    Model model = testing::RandomGraph(seed, seed).build();
    std::string history;
    for (int step = 0; step < 5; ++step) {
      const auto& [name, transform] = all[random() % all.size()];
      CAPTURE(seed, history += name + "; ");
      model = check_twins(model, transform);
    }
  }
}

TEST_CASE("nor by the expressions in its sizes") {
  for (const auto& [name, transform] : transforms()) {
    CAPTURE(name);
    check_twins(with_formulas(11), transform);
    check_twins(with_formulas(21), transform);
  }
  CHECK(embedded(from_proto(to_proto(with_formulas(21)))).outputs().front().type->shape() ==
        Shape{2, 4 * Dim("rows") + 2});
}

TEST_CASE("a conversion leaves nothing behind that takes a name from the next") {
  const Model model = with_formulas(11);
  const Model there_and_back = convert_opset(convert_opset(model, 13), 11);
  REQUIRE(there_and_back.digest() == model.digest());
  CHECK(convert_opset(there_and_back, 13).digest() == convert_opset(model, 13).digest());
}
