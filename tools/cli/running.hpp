// What `run` and `diff --run` share. Only run.cpp knows whether the command was built with onnxruntime.
#pragma once

#include <cstdint>
#include <onnxdet/numbers.hpp>
#include <onnxdet/run/report.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "samples.hpp"

namespace onnxdet::cli {

struct RunArguments {
  std::string sample;
  std::vector<std::string> named_inputs;
  std::vector<std::string> sizes;
  std::vector<std::string> ranges;
  std::string save_to;
  int stated_size = 0;
  std::optional<std::int64_t> default_size;
  bool never_optimizes = false;
  std::uint64_t seed = 0;
  RuntimeOptions runtime;
  Tolerances tolerances;  ///< Each verb has its own options for these.

  Arguments arguments() {
    return {
        {.name = "--inputs",
         .target = &sample,
         .help = "An .npz file or a folder of input_N.pb; without it, inputs are random"},
        named_input_argument(named_inputs),
        {.name = "--dim", .target = &sizes, .help = "The sizes of symbols in random inputs: H=64,W=32"},
        {.name = "--default-dim",
         .target = &stated_size,
         .help = "That of every other symbol and unknown size; without it, they differ where they may"},
        {.name = "--range", .target = &ranges, .help = "Bounds for a random input, the upper one left out: x=0:256"},
        {.name = "--seed", .target = &seed, .help = "Of the random inputs", .shows_default = true},
        {.name = "--optimize", .target = &runtime.optimize, .help = "Run only with onnxruntime's optimizer on"},
        {.name = "--no-optimize",
         .target = &never_optimizes,
         .help = "Run only with it off, each node as it is written"},
        {.name = "--save", .target = &save_to, .help = "A folder for input_N.pb, and with run for output_N.pb"},
        {.name = "--threads", .target = &runtime.threads, .help = "0 is one for each core", .shows_default = true}};
  }

  /// Completes the members from the arguments that were `given`.
  void settle(const std::set<std::string>& given) {
    if (given.contains("--default-dim")) default_size = stated_size;
    if (runtime.optimize && never_optimizes) throw Unusable("--optimize cannot go with --no-optimize");
  }
};

struct FileComparison {
  RunComparison runs;
  std::vector<LayerError> layers{};
};

/// Whatever keeps the two from being compared is `Unusable`, so that `Status::Found` always means a difference.
FileComparison compare_runs_of_files(const std::string& first, const std::string& second, const RunArguments& arguments,
                                     bool with_layers);

ValueRanges calibrate_on(const Model& model, const std::vector<NamedData>& samples);

}  // namespace onnxdet::cli
