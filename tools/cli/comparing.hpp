// What the verbs that compare models share.
#pragma once

#include <string>

#include "files.hpp"

namespace onnxdet::cli {

inline Arguments with_diff_options(Arguments arguments, DiffOptions& options) {
  arguments.insert(
      arguments.end(),
      {{.name = "--tolerance", .target = &options.tolerance, .help = "Floats that are this close agree"},
       {.name = "--relative-tolerance",
        .target = &options.relative_tolerance,
        .help = "The same, as a share of the larger one"},
       {.name = "--tolerate-thresholds",
        .target = &options.tolerate_thresholds,
        .help = "The tolerances cover the thresholds of trees too"},
       {.name = "--strict", .target = &options.strict, .help = "Also compare inner names, doc strings and metadata"}});
  return arguments;
}

/// A model that has no fingerprint is neither equal to another nor different from it, so its file is unusable.
inline Digest fingerprint_of(const Model& model, const std::string& path) {
  try {
    return fingerprint(model);
  } catch (const Error& error) {
    throw Unusable(in_quotes(path) + ": " + error.what());
  }
}

/// Calls `compare` on two files, and blames an error on the one that has it.
template <class Compare>
auto compare_files(const std::string& first_path, const std::string& second_path, Compare compare) {
  ProgressLine line("reading");
  const Model first = read_model(first_path, line);
  const Model second = read_model(second_path, line);
  try {
    return compare(first, second);
  } catch (const Error& error) {
    fingerprint_of(first, first_path);
    fingerprint_of(second, second_path);
    throw Unusable(error.what());
  }
}

}  // namespace onnxdet::cli
