// Puts a scaler in front of a trained classifier and an ArgMax behind it, so that one file does the whole job.
#include <CLI/CLI.hpp>
#include <iostream>
#include <onnxdet/load.hpp>
#include <string>
#include <vector>

namespace {

using namespace onnxdet;

/// `network` takes one `[N, features]` input, and its last output is `[N, classes]` scores.
Model wrap(const Model& network, const std::vector<float>& mean, const std::vector<float>& deviation) {
  GraphBuilder g("wrapped");
  const Value raw = g.add_input("features", {DataType::Float, {"N", mean.size()}});

  ScopeGuard scaler = g.scope("scaler");
  const Value centered = raw - g.add_initializer("mean", Tensor::of(mean));
  const Value scaled = centered / g.add_initializer("deviation", Tensor::of(deviation));
  scaler.close();

  // Whatever the network's opset and whatever it calls its batch size, the scores come back as [N, classes].
  const Value scores = embed(g, "network", network, {scaled}).back();

  g.add_output("label", op::ArgMax(scores, {.axis = 1, .keepdims = false}));
  g.add_output("scores", scores);
  return g.finish();
}

}  // namespace

int main(int argc, char** argv) try {
  std::string input;
  std::string output;
  std::vector<float> mean;
  std::vector<float> deviation;
  CLI::App app("Wraps a classifier in a scaler and an ArgMax");
  app.add_option("IN", input)->required();
  app.add_option("OUT", output)->required();
  app.add_option("--mean", mean, "Of each feature")->required()->delimiter(',');
  app.add_option("--deviation", deviation, "Of each feature")->required()->delimiter(',');
  CLI11_PARSE(app, argc, argv);

  wrap(load(input), mean, deviation).save(output);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
