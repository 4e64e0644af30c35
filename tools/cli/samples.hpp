// Reads a model's inputs from files: ONNX's test data, and numpy's .npy and .npz.
#pragma once

#include <map>
#include <onnxdet/load.hpp>
#include <string>
#include <vector>

#include "verb.hpp"

namespace onnxdet::cli {

inline Argument named_input_argument(std::vector<std::string>& assignments) {
  return {.name = "--input", .target = &assignments, .help = "NAME=FILE.npy: one input, as numpy.save wrote it"};
}

/// `path` is a folder of input_N.pb, an .npz file, or empty. `assignments` are those of `--input`.
TestData read_sample(const Model& model, const std::string& path, const std::vector<std::string>& assignments);

/// The bytes of each file in a zip archive. The program has them from libzip, and the Python package from Python.
std::map<std::string, std::string> unzip(const std::string& path);

}  // namespace onnxdet::cli
