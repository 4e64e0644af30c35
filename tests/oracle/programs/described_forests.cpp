// Builds many forests in one process. Reads a JSON list of {"forest", "features", "double", "version", "labels", "out"}
// from standard input, and prints for each null, or the message of its refusal. With "labels" it is a classifier.
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "onnxdet/forest.hpp"

namespace {

using namespace onnxdet;
using Json = nlohmann::json;

Forest forest_of(const Json& given) {
  Forest forest{.outputs = given["outputs"],
                .aggregation = given["aggregation"],
                .base_values = given["base_values"],
                .transform = given["transform"]};
  for (const Json& each : given["trees"]) {
    Forest::Tree tree{.first_output = each["first_output"]};
    for (const Json& split : each["splits"]) {
      tree.splits.push_back({split["id"], split["feature"], split["comparison"], split["threshold"],
                             split["categories"], split["if_true"], split["if_false"], split["missing_is_true"]});
    }
    for (const Json& leaf : each["leaves"]) tree.leaves.push_back({leaf["id"], leaf["values"]});
    forest.trees.push_back(tree);
  }
  return forest;
}

Model build(const Json& job) {
  GraphBuilder g("forest", {.opset = job.value("opset", 17)});
  if (!job["version"].is_null()) g.import_domain("ai.onnx.ml", job["version"]);
  const Value x =
      g.add_input("x", {job["double"] ? DataType::Double : DataType::Float, {"N", job["features"].get<int>()}});
  const Forest forest = forest_of(job["forest"]);
  if (job.contains("labels")) {
    const Classification result = predict_classes(x, forest, Tensor::of(job["labels"].get<std::vector<std::string>>()));
    g.add_output("labels", result.labels);
    g.add_output("y", result.probabilities);
  } else {
    g.add_output("y", predict_scores(x, forest));
  }
  return g.finish();
}

}  // namespace

int main() {
  Json refusals = Json::array();
  for (const Json& job : Json::parse(std::cin)) {
    try {
      std::ofstream(job["out"].get<std::string>(), std::ios::binary) << build(job).serialize();
      refusals.push_back(nullptr);
    } catch (const Error& error) {
      refusals.push_back(error.what());
    }
  }
  std::cout << refusals << '\n';
}
