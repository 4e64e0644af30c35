// Exports a trained pipeline of column transforms and classifiers, as ML.NET does.
#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>
#include <onnxdet/onnxruntime.hpp>
#include <string>
#include <vector>

#include "steps.hpp"

namespace {

using namespace onnxdet;
using namespace pipeline;

struct Step {
  std::string name;
  std::function<void(GraphBuilder&, Columns&)> convert;
};

std::vector<Step> trained_pipeline() {
  using Form = OneVersusAll::Form;
  const std::vector<LinearModel> classes{
      {{1.5F, -0.5F, 0.25F, 1.0F}, 0.0F}, {{-1.0F, 2.0F, -0.25F, 0.5F}, 0.5F}, {{0.25F, 0.25F, 0.5F, 2.0F}, -1.75F}};
  return {
      {"encode the color", ValueToKey{"Color", "Color", {"red", "green", "blue"}}},
      {"gather the features", Concatenate{{"Size", "Color", "Weight"}, "Features"}},
      {"judge the ripeness", BinaryScorer{"Features", "Ripe", {{1.0F, -2.0F, 0.5F, 0.25F}, -0.5F}, 0.25F}},
      {"look up the price", CustomMapping{"Size", "Price"}},
      {"judge the price", BinaryScorer{"Price", "Cheap", {{1.0F, 1.0F}, 0.0F}, 0.0F}},
      {"classify by score", OneVersusAll{"Features", "Raw", classes, Form::Raw}},
      {"classify by probability", OneVersusAll{"Features", "Likely", classes, Form::Probabilities}},
      {"classify by softmax", OneVersusAll{"Features", "Fruit", classes, Form::Softmax}},
      {"name the fruit", KeyToValue{"Fruit", "Fruit", {"apple", "pear", "plum"}}},
  };
}

Model export_pipeline(const std::vector<Step>& steps, int opset) {
  GraphBuilder g("pipeline", {.opset = opset, .target = onnxruntime_cpu("1.26")});
  const Value size = g.add_input("Size", {DataType::Float, {"N", 2}});
  const Value color = g.add_input("Color", {DataType::String, {"N", 1}});
  // An optional column is an input with a default. That is one row, so it is repeated for the batch.
  const Value weight = g.add_input("Weight", {DataType::Float, {"WeightRows", 1}}, Tensor::of({1.0F}, {1, 1}));
  const Value weights = g.refine(op::Expand(weight, {"N", 1}), {DataType::Float, {"N", 1}});
  Columns columns{{"Size", size}, {"Color", color}, {"Weight", weights}};

  for (const Step& step : steps) {
    try {
      Columns next = columns;
      step.convert(g, next);
      columns = std::move(next);
    } catch (const NotConvertible& reason) {
      std::cout << "dropped the step '" << step.name << "': " << reason.what() << '\n';
    }
  }
  for (const auto& [name, value] : columns) g.add_output(name + ".output", value);
  return g.finish();
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Exports a trained pipeline to ONNX.");
  std::string path = "pipeline.onnx";
  int opset = 21;
  app.add_option("model", path, "Where to save it")->capture_default_str();
  app.add_option("--opset", opset, "The opset to write")->capture_default_str();
  CLI11_PARSE(app, argc, argv);
  try {
    export_pipeline(trained_pipeline(), opset).save(path);
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  std::cout << "saved " << path << '\n';
}
