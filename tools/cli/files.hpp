// How every verb reads and writes models.
#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>

#include "onnxdet/model/model.hpp"

namespace onnxdet::cli {

/// Ends the command with `Status::Unusable`.
struct Unusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

bool is_terminal(std::FILE* stream);

Model read_model(const std::string& path);
/// For a verb that goes through all the weights: a terminal shows how much of the external data it has read.
Model read_model_with_progress(const std::string& path);

/// If the model has external data or is too large for one file, its weights go to `<path>.data`. A long save shows its
/// progress on a terminal.
void write_model(const Model& model, const std::string& path);

/// Likewise, but wherever its weights came from, only a model that is too large gets a data file.
void write_model_inline(const Model& model, const std::string& path);

}  // namespace onnxdet::cli
