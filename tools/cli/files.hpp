// How every verb reads and writes models. The path `-` is standard input or output.
#pragma once

#include <istream>
#include <onnxdet/onnxruntime.hpp>
#include <string>
#include <vector>

#include "terminal.hpp"
#include "verb.hpp"

namespace onnxdet::cli {

inline bool is_standard_stream(const std::string& path) { return path == "-"; }

/// In binary mode. It can be read only once, so asking again is wrong usage.
std::istream& standard_input();

Model read_model(const std::string& path);
/// For a verb that can do without the external data, if that is absent.
Model read_structure(const std::string& path);
/// For a verb that goes through all the weights. `line` shows how far it has got, and must outlive the model.
Model read_model(const std::string& path, ProgressLine& line);

/// The model that a verb makes its result from, which writing that result must not harm.
struct Input {
  explicit Input(const std::string& file) : path(file), model(read_model(file)) {}

  std::string path;
  Model model;
};

enum class Weights {
  LikeInput,  ///< In a data file if the input has one.
  Inline,
};

/// `weights` is the verb's default. Under that, a model that is too large for one file always gets a data file. Data
/// files that are named unexpectedly or are no longer used are mentioned on standard error.
void write_model(const Model& result, const Input& input, const Output& output, Weights weights = Weights::LikeInput);

/// Prints each as a warning.
void print_notes(const std::vector<std::string>& notes);

}  // namespace onnxdet::cli
