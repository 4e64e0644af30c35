// Finds the models on disk that read a data file, so that a save does not change their weights.
//
// A model may have any name, such as `model.onnx.bak`, so every file of a folder is looked at. Only the path to each
// tensor's location is decoded, and the weights are skipped. Most other files are ruled out by their first bytes.
#pragma once

#include <filesystem>
#include <optional>

#include "onnxdet/base/config.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_COLD ONNXDET_API bool is_model_file(const std::filesystem::path& file);

/// Whether `model` is a model file whose weights would change if `data`, a path in its real folder, were replaced.
ONNXDET_COLD ONNXDET_API bool reads_data_file(const std::filesystem::path& model, const std::filesystem::path& data);

/// A model other than `model` that reads `data`, from their folders or one between them. Both paths are in their real
/// folders, and need not exist. `data` lies in the folder of `model`, or below it.
ONNXDET_COLD ONNXDET_API std::optional<std::filesystem::path> other_reader_of(const std::filesystem::path& data,
                                                                              const std::filesystem::path& model);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/io/data_readers.ipp"
#endif
