// How every verb reads and writes models.
#pragma once

#include <stdexcept>
#include <string>

#include "onnxdet/builder/model.hpp"

namespace onnxdet::cli {

/// Ends the command with `Status::Unusable`.
struct Unusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Model read_model(const std::string& path);

/// If the model has external data or is too large for one file, its weights go to `<path>.data`. A long save shows its
/// progress on a terminal.
void write_model(const Model& model, const std::string& path);

}  // namespace onnxdet::cli
