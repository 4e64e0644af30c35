// Shows that `fingerprint` and `diff` are linear: compare the time per node at 100,000 and at 1,000,000 nodes.
// The graph is the hard case for `diff`: equal layers, and names that say nothing.
#include <benchmark/benchmark.h>

#include <unistd.h>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include "onnxdet/builder/lifecycle.hpp"
#include "onnxdet/compare/diff.hpp"
#include "onnxdet/compare/fingerprint.hpp"
#include "process_status.hpp"

namespace {

using namespace onnxdet;

/// Residual layers of four nodes, with `insertions` more nodes spread among them.
Model layers(std::int64_t nodes, std::int64_t insertions) {
  GraphBuilder g("layers", {.seed = static_cast<std::uint64_t>(insertions)});
  const Type type{DataType::Float, {"N", 8}};
  const auto apply = [&](const char* op, const ListView<Slot>& inputs) {
    const Value result = g.add_intermediate_variable("t", type);
    g.add_node(op, inputs, {result});
    return result;
  };
  const Value half = g.constant(0.5F);
  Value top = g.add_input("x", type);
  const std::int64_t spacing = nodes / 4 / (insertions + 1) + 1;
  for (std::int64_t layer = 1; layer <= nodes / 4; ++layer) {
    Value branch = apply("Relu", {apply("Mul", {top, half})});
    if (layer % spacing == 0) branch = apply("Neg", {branch});
    top = apply("Add", {top, apply("Tanh", {branch})});
  }
  g.add_output("y", top);
  return g.finish();
}

void count_per_node(benchmark::State& state) {
  state.counters["per_node"] = benchmark::Counter(
      static_cast<double>(state.range(0)), benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert);
}

void fingerprint_nodes(benchmark::State& state) {
  const Model model = layers(state.range(0), 0);
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(fingerprint(model));
  count_per_node(state);
}

void diff_nodes(benchmark::State& state) {
  const Model first = layers(state.range(0), 0);
  const Model second = layers(state.range(0), state.range(1));
  for ([[maybe_unused]] auto iteration : state)
    state.counters["differences"] = static_cast<double>(diff(first, second).size());
  count_per_node(state);
}

/// A weight in a sparse file of zeros. It runs first, before the graphs raise the peak of memory.
void fingerprint_weights(benchmark::State& state) {
  const std::int64_t bytes = state.range(0) << 20U;
  const std::filesystem::path file =
      std::filesystem::temp_directory_path() / ("onnxdet_weight_" + std::to_string(getpid()));
  std::ofstream(file).close();
  std::filesystem::resize_file(file, static_cast<std::uintmax_t>(bytes));
  GraphBuilder g("weights");
  g.add_output("y", g.add_initializer("w", Tensor::from_file(DataType::Float, {bytes / 4}, file)));
  const Model model = g.finish();
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(fingerprint(model));
  std::filesystem::remove(file);
  state.SetBytesProcessed(state.iterations() * bytes);
  state.counters["peak_MB"] = process_status_kib("VmHWM:") / 1024;
}

BENCHMARK(fingerprint_weights)->ArgName("MiB")->Arg(256)->Arg(2560)->Unit(benchmark::kMillisecond);
BENCHMARK(fingerprint_nodes)->ArgName("nodes")->Arg(100'000)->Arg(1'000'000)->Unit(benchmark::kMillisecond);
BENCHMARK(diff_nodes)
    ->ArgNames({"nodes", "inserted"})
    ->ArgsProduct({{100'000, 1'000'000}, {1, 10}})
    ->Unit(benchmark::kMillisecond);

}  // namespace
