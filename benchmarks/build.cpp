// From nothing to a model's bytes, destruction included: the library against hand-written protobuf.
#include <benchmark/benchmark.h>
#include <onnx/checker.h>
#include <onnx/shape_inference/implementation.h>

#include <onnxdet/onnxruntime.hpp>

#include "by_hand.hpp"
#include "process_status.hpp"
#include "workloads.hpp"

namespace {

std::string arena_layers(std::size_t nodes) {
  google::protobuf::Arena arena;
  return by_hand::layers(arena, nodes / 3, true).SerializeAsString();
}

std::string checked_layers(std::size_t nodes) {
  google::protobuf::Arena arena;
  onnx::ModelProto& model = by_hand::layers(arena, nodes / 3, false);
  onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(), {true, 1});
  onnx::checker::check_model(model);
  return model.SerializeAsString();
}

std::string arena_forest(const workloads::Trees& trees) {
  google::protobuf::Arena arena;
  return by_hand::forest(arena, trees).SerializeAsString();
}

void measure(benchmark::State& state, std::string (*build)(std::size_t)) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(build(static_cast<std::size_t>(state.range(0))));
  state.counters["peak_kib"] = process_status_kib("VmHWM:");
}

/// A baseline counts only if it writes the very same model.
void baseline(benchmark::State& state, std::string (*build)(std::size_t)) {
  if (build(99) != workloads::layers(99)) return state.SkipWithError("the baseline writes other bytes");
  measure(state, build);
}

void with_target(benchmark::State& state, std::string (*build)(const onnxdet::Target&, std::size_t)) {
  const onnxdet::Target target = onnxdet::onnxruntime_cpu("1.26");
  if (build(target, 99) != build({}, 99)) return state.SkipWithError("the target changes the model");
  while (state.KeepRunning()) benchmark::DoNotOptimize(build(target, static_cast<std::size_t>(state.range(0))));
}

void forest(benchmark::State& state, std::string (*build)(const workloads::Trees&)) {
  const workloads::Trees sample(2000);
  if (build(sample) != workloads::forest(sample)) return state.SkipWithError("the baseline writes other bytes");
  const workloads::Trees trees(static_cast<std::size_t>(state.range(0)));
  while (state.KeepRunning()) benchmark::DoNotOptimize(build(trees));
}

/// It numbers the nodes in another order and states where missing values go, so its bytes are not the baseline's.
void described_forest(benchmark::State& state) {
  const onnxdet::Forest trees = workloads::describe(workloads::Trees(static_cast<std::size_t>(state.range(0))));
  while (state.KeepRunning()) benchmark::DoNotOptimize(workloads::described_forest(trees));
}

BENCHMARK_CAPTURE(measure, layers, workloads::layers)->Arg(100'000)->Arg(1'000'000);
BENCHMARK_CAPTURE(with_target, layers, workloads::layers_for)->Arg(100'000);
BENCHMARK_CAPTURE(baseline, arena, arena_layers)->Arg(100'000);
BENCHMARK_CAPTURE(baseline, checked, checked_layers)->Arg(100'000);
BENCHMARK_CAPTURE(measure, one_hint, workloads::one_hint)->Arg(100'000)->Arg(1'000'000);
BENCHMARK_CAPTURE(measure, lookalike_hints, workloads::lookalike_hints)->Arg(100'000)->Arg(1'000'000);
BENCHMARK_CAPTURE(measure, scopes, workloads::scopes)->Arg(10'000)->Arg(100'000);
BENCHMARK_CAPTURE(measure, wide_concat, workloads::wide_concat)->Arg(10'000)->Arg(100'000);
BENCHMARK_CAPTURE(measure, subgraphs, workloads::subgraphs)->Arg(1'000)->Arg(10'000);
BENCHMARK_CAPTURE(measure, transformer, workloads::transformer)->Arg(10'000)->Arg(100'000);
BENCHMARK_CAPTURE(with_target, transformer, workloads::transformer_for)->Arg(100'000);
BENCHMARK_CAPTURE(forest, library, workloads::forest)->Arg(1'000'000);
BENCHMARK(described_forest)->Name("forest/described")->Arg(1'000'000);
BENCHMARK_CAPTURE(forest, arena, arena_forest)->Arg(1'000'000);

}  // namespace
