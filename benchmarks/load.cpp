// The program behind load.py. It uses nothing newer than release 0.2.0, so that it can be built there too.
//
//   write FOLDER   writes the models
//   load FILE      prints the CPU seconds that `load` takes, and the peak MiB
//   parse FILE     the same for protobuf's parser alone
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <onnxdet/proto.hpp>
#include <string>
#include <vector>

#include "process_status.hpp"
#include "workloads.hpp"

namespace {

using namespace onnxdet;

constexpr std::size_t small_nodes = 1'000'000;

/// 128 different weights of 4 MiB. Each is read through a Transpose, which `simplify` folds.
Model heavy_model() {
  constexpr int side = 1024;
  GraphBuilder g("weights");
  Value x = g.add_input("x", {DataType::Float, {"N", side}});
  for (int layer = 0; layer < 128; ++layer) {
    const Tensor weight = Tensor::on_demand(DataType::Float, {side, side}, [layer] {
      return Tensor::of(std::vector(side * side, static_cast<float>(layer + 2)), {side, side});
    });
    x = op::Relu(op::MatMul(x, op::Transpose(g.add_initializer("w", weight))));
  }
  g.add_output("y", x);
  return g.finish();
}

void write_models(const std::filesystem::path& folder) {
  heavy_model().save(folder / "weights.onnx");
  std::ofstream(folder / "layers.onnx", std::ios::binary) << workloads::layers(small_nodes);
  onnx::ModelProto chain = to_proto(deserialize(workloads::one_hint(small_nodes)));
  chain.mutable_graph()->clear_value_info();
  std::ofstream(folder / "chain.onnx", std::ios::binary) << chain.SerializeAsString();
}

void report(std::clock_t start) {
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::cout << seconds << ' ' << process_status_kib("VmHWM:") / 1024 << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  const std::string verb = argc == 3 ? argv[1] : "";
  const std::clock_t start = std::clock();
  if (verb == "write") {
    write_models(argv[2]);
  } else if (verb == "load") {
    const Model model = load(argv[2]);
    report(start);
  } else if (verb == "parse") {
    std::ifstream file(argv[2], std::ios::binary);
    onnx::ModelProto proto;
    if (!proto.ParseFromIstream(&file)) return 1;
    report(start);
  } else {
    return 2;
  }
  return 0;
}
