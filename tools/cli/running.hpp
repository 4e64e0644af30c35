// What `run` and `diff --run` share. Only run.cpp knows whether the command was built with onnxruntime.
#pragma once

#include <cstdint>
#include <onnxdet/numbers.hpp>
#include <onnxdet/run/report.hpp>
#include <string>
#include <vector>

#include "verb.hpp"

namespace onnxdet::cli {

struct RunArguments {
  std::string folder;
  std::vector<std::string> sizes;
  std::vector<std::string> ranges;
  int default_size = static_cast<int>(RandomOptions().default_size);
  std::uint64_t seed = 0;
  RuntimeOptions runtime;
  Tolerances tolerances;  ///< Each verb has its own options for these.

  Arguments arguments() {
    return {
        {.name = "--inputs", .target = &folder, .help = "A folder of input_N.pb; without it, inputs are random"},
        {.name = "--dim",
         .target = &sizes,
         .help = "The size of a symbol in random inputs: N=8",
         .comma_separated = true},
        {.name = "--default-dim",
         .target = &default_size,
         .help = "That of every other symbol and unknown size",
         .shows_default = true},
        {.name = "--range", .target = &ranges, .help = "Bounds for a random input, the upper one left out: x=0:256"},
        {.name = "--seed", .target = &seed, .help = "Of the random inputs", .shows_default = true},
        {.name = "--optimize", .target = &runtime.optimize, .help = "Let onnxruntime fuse and fold nodes"},
        {.name = "--threads", .target = &runtime.threads, .help = "0 is one for each core", .shows_default = true}};
  }
};

/// Whatever keeps the two from being compared is `Unusable`, so that `Status::Found` always means a difference.
RunComparison compare_runs_of_files(const std::string& first, const std::string& second, const RunArguments& arguments);

}  // namespace onnxdet::cli
