// Reads a model from a file or from memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// How `load` reads.
struct LoadOptions {
  /// Called whenever the model's external data is read, which is after `load` has returned, on the thread that reads.
  /// Data that is read again counts again, so `read` can pass `total`. If it throws, the reading is abandoned.
  std::function<void(std::uint64_t read, std::uint64_t total)> progress{};
  /// Leaves the larger inline weights in the model's file until they are needed, as external data is. The model then
  /// keeps that file open. A save may replace the file, but any other change to it makes reading a weight an error.
  bool leave_weights_on_disk = false;
  /// Loads a model whose external data files are not there, to look at its structure. Reading such a weight is an
  /// error.
  bool allow_absent_data = false;
};

/// The model in a file, as it is: `check` finds its errors. By default it does not depend on that file afterwards.
/// External data is read only when it is needed.
ONNXDET_API Model load(const std::filesystem::path& path, const LoadOptions& options = {});

/// The same from the bytes of a file. A model with external data needs the `folder` that its locations start from.
ONNXDET_API Model deserialize(std::string_view bytes,
                              const std::optional<std::filesystem::path>& folder = std::nullopt);

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/load/load.ipp"
#endif
