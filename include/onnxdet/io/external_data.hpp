// Tensors that a model keeps in files beside it: which locations are allowed, and reading them.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

class SourceFile;

/// Why `location` cannot name a file in a model's folder, as in "it is absolute"; null if it can.
ONNXDET_API const char* location_fault(std::string_view location);

/// The file at a faultless `location`. An error if a symbolic link on the way leads out of `folder`.
ONNXDET_API std::filesystem::path resolve_location(const std::filesystem::path& folder, std::string_view location);

/// The data files of one model that is being loaded.
class ExternalData {
 public:
  explicit ExternalData(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// The tensor that the `external_data` entries of a `TensorProto` describe. Its range is checked, but not read.
  ONNXDET_API Tensor tensor(std::string_view name, DataType dtype, Shape shape, std::span<const MetadataEntry> entries);

 private:
  ONNXDET_API std::shared_ptr<SourceFile> open(const std::string& location);

  std::filesystem::path folder_;
  std::map<std::string, std::shared_ptr<SourceFile>> files_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/io/external_data.ipp"
#endif
