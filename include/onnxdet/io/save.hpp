// Puts a model on disk without ever leaving half of one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1 {

/// How `Model::save` writes.
struct SaveOptions {
  /// A file for the large tensors, relative to the model's folder. Empty keeps all data inline. The save
  /// is refused if another model in the folder reads that file.
  std::string external_data{};
  /// Called now and then with the bytes written so far and in all. If it throws, the save is abandoned.
  std::function<void(std::uint64_t written, std::uint64_t total)> progress{};
};

namespace detail {

/// `observer` is a `StagedFile::StepObserver`.
ONNXDET_API void save_model(const ModelData& model, const std::filesystem::path& path, const SaveOptions& options,
                            const std::function<void(std::string_view)>& observer = {});

}  // namespace detail
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/io/save.ipp"
#endif
