// simplify IN ROUNDS: simplifies and fuses a model file from bytes to bytes, and prints the median CPU seconds and the
// nodes left. simplify --large FOLDER: simplifies and saves 3 GiB of weights there, and prints the extra MiB that each
// step took.
#include <algorithm>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <onnxdet/fuse.hpp>
#include <onnxdet/proto.hpp>
#include <string>
#include <vector>

#include "process_status.hpp"

using namespace onnxdet;

namespace {

void measure_time(const char* path, int rounds) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  std::vector<std::clock_t> ticks;
  std::string result;
  for (int round = 0; round < rounds; ++round) {
    const std::clock_t start = std::clock();
    result = simplify(deserialize(bytes), {.fuse = fusions()}).model.serialize();
    ticks.push_back(std::clock() - start);
  }
  std::ranges::sort(ticks);
  std::cout << static_cast<double>(ticks[ticks.size() / 2]) / CLOCKS_PER_SEC << ' ' << deserialize(result).node_count()
            << '\n';
}

/// Each weight is larger than the memory that is allowed, and is transposed on its way out.
void measure_memory(const std::filesystem::path& folder) {
  constexpr std::uint64_t layers = 12;
  constexpr std::uint64_t width = 8192;
  constexpr std::uint64_t weight_bytes = width * width * sizeof(float);
  const std::filesystem::path weights = folder / "weights";
  std::ofstream(weights).close();
  std::filesystem::resize_file(weights, layers * weight_bytes);
  GraphBuilder g("large");
  Value x = g.add_input("x", {DataType::Float, {"N", width}});
  for (std::uint64_t i = 0; i < layers; ++i) {
    const Tensor weight = Tensor::from_file(DataType::Float, {width, width}, weights, i * weight_bytes);
    x = op::Relu(op::MatMul(op::Identity(x), op::Transpose(g.add_initializer("w", weight))));
  }
  g.add_output("y", x);
  const Model model = g.finish();

  const double before = process_status_kib("VmRSS:");
  const Model simple = simplify(model).model;
  std::cout << model.node_count() << ' ' << simple.node_count() << ' '
            << (process_status_kib("VmHWM:") - before) / 1024;
  simple.save(folder / "simple.onnx", {.external_data = "simple.data"});
  std::cout << ' ' << (process_status_kib("VmHWM:") - before) / 1024 << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  if (std::string(argv[1]) == "--large") {
    measure_memory(argv[2]);
  } else {
    measure_time(argv[1], std::max(std::stoi(argv[2]), 1));
  }
}
