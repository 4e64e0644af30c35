// Running on onnxruntime. The argument is the folder of saved files.
#include <filesystem>
#include <onnxdet/onnxdet.hpp>
#include <onnxdet/proto.hpp>
#include <onnxdet/run.hpp>
#include <onnxdet/simplify.hpp>

#include "../show.hpp"

using namespace onnxdet;

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];

  GraphBuilder g("scorer");
  Value x = g.add_input("x", {DataType::Float, {"N", 2}});
  Value hidden = op::MatMul(x, g.add_initializer("w", Tensor::of({1.0F, 2.0F, 3.0F, 4.0F}, {2, 2})));
  g.add_output("y", op::Log(hidden));
  const Model model = g.finish();
  const NamedData ones{{"x", Tensor::of({1.0F, 1.0F}, {1, 2})}};

  RunResults results = run(model, ones, {.values = {hidden}});
  SHOW_EACH(results[hidden].values<float>());
  SHOW(static_cast<bool>(compare_tensors(results["y"], Tensor::of({1.3862944F, 1.7917595F}, {1, 2}))));
  SHOW_REFUSAL(run(model, {{"x", Tensor::of({1.0F})}}));

  bool is_configured = false;
  const Runner runner(
      model,
      {.values = {model.value(model.name_of(hidden))},
       .runtime = {.optimize = true, .threads = 1, .scratch_folder = ".", .configure = [&](Ort::SessionOptions&) {
                     is_configured = true;
                   }}});
  for (const auto& [name, datum] : runner.run(random_inputs(model))) SHOW(name);
  SHOW(is_configured);

  const RunComparison same = compare_runs(model, convert_opset(model, 11), ones);
  SHOW(same && same.culprits.empty());
  const NamedData recorded{{model.name_of(hidden), results[hidden]}};
  const RunComparison other = compare_activations(model, {{"x", Tensor::of({1.0F, 2.0F}, {1, 2})}}, recorded);
  SHOW(static_cast<bool>(other));
  SHOW(other.culprits.at(0).value);
  for (const Culprit& culprit : find_non_finite(model, {{"x", Tensor::of({-1.0F, -1.0F}, {1, 2})}})) {
    SHOW(culprit.node + ' ' + culprit.value);
  }

  const Model heads = load(folder / "heads.onnx");
  SHOW(static_cast<bool>(compare_runs(heads, simplify(heads).model, random_inputs(heads))));
  const Model net = load(folder / "net.onnx");
  const TestData data = load_test_data(net, folder / "data");
  SHOW(static_cast<bool>(compare_tensors(run(net, data.inputs)["logits"], data.outputs.at("logits"))));
  const Tensor rows = Tensor::of({0.0F, 0.0F, 1.0F, 2.0F, 1.0F, 1.0F}, {3, 2});
  for (const char* name : {"forest.onnx", "forest5.onnx"}) {
    SHOW(run(load(folder / name), {{"rows", rows}})["label"] == Tensor::of({"stays", "leaves", "leaves"}));
  }

  GraphBuilder maps("maps");
  maps.add_output("y", op::ZipMap(maps.add_input("x", {DataType::Float, {"N", 2}}), {.classlabels_int64s = {7, 9}}));
  const Datum zipped = run(maps.finish(), ones).at("y");
  SHOW_EACH(zipped.elements().at(0).keys().values<std::int64_t>());
  SHOW_EACH(zipped.elements().at(0).values().values<float>());
}
