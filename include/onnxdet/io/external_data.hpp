// Tensors that a model keeps in files beside it: which locations are allowed, and reading them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

class SourceFile;
struct LoadedFiles;

/// Why `location` cannot name a file in a model's folder, as in "it is absolute"; null if it can.
ONNXDET_API const char* location_problem(std::string_view location);

/// The file at a faultless `location`. An error if a symbolic link leads to neither `folder` nor `other_folder`.
ONNXDET_API std::filesystem::path resolve_location(const std::filesystem::path& folder, std::string_view location,
                                                   const std::filesystem::path& other_folder = {});

/// The bytes of a tensor, as its `external_data` states them. An error if it does not.
ONNXDET_API std::uint64_t stated_length(std::span<const MetadataEntry> entries);

/// Calls `visit` for the file of each tensor that has one, so often more than once for a file.
ONNXDET_API void for_each_source_file(const ModelData& model, const std::function<void(SourceFile&)>& visit);

/// The data files of one model that is being loaded.
class ExternalData {
 public:
  /// `model` is the model's own file, if it has one. `progress` is as in `LoadOptions`.
  ONNXDET_API explicit ExternalData(std::filesystem::path folder, const std::filesystem::path& model = {},
                                    std::function<void(std::uint64_t, std::uint64_t)> progress = {});

  /// As in `LoadOptions`.
  bool allows_absent_data = false;

  bool is_used() const { return !files_.empty(); }
  std::shared_ptr<const LoadedFiles> loaded() const { return loaded_; }

  /// The tensor that the `external_data` entries of a `TensorProto` describe. Its range is checked, but not read.
  ONNXDET_API Tensor tensor(std::string_view name, DataType dtype, Shape shape, std::span<const MetadataEntry> entries);

 private:
  ONNXDET_API std::shared_ptr<SourceFile> open(const std::string& location);

  std::filesystem::path folder_;
  std::shared_ptr<LoadedFiles> loaded_;
  HashMap<std::string, std::shared_ptr<SourceFile>> files_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/io/external_data.ipp"
#endif
