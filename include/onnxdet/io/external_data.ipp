#pragma once

#include <algorithm>
#include <charconv>
#include <optional>

#include "onnxdet/core/source_file.hpp"
#include "onnxdet/io/external_data.hpp"

namespace onnxdet::inline v1::detail {

namespace external {

/// Some exporters write a file for each tensor, which is more than a process may keep open.
inline constexpr std::size_t most_held_files = 32;

inline std::uint64_t parse_size(const MetadataEntry& entry) {
  std::uint64_t size = 0;
  const char* end = entry.value.data() + entry.value.size();
  const std::from_chars_result parsed = std::from_chars(entry.value.data(), end, size);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    fail(ErrorCode::InvalidModel, {"its ", entry.key, " is ", quote(entry.value), ", which is not a number of bytes"});
  }
  return size;
}

inline std::filesystem::path real_path(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::path real = std::filesystem::weakly_canonical(path, error);
  if (error) fail_on_file("find", path, error);
  return real;
}

}  // namespace external

ONNXDET_API const char* location_fault(std::string_view location) {
  // By the rules of every system at once, because a model travels between them.
  if (location.empty()) return "it is empty";
  if (location.find('\0') != std::string_view::npos) return "it has a null character";
  if (location[0] == '/' || location[0] == '\\' || location.substr(1).starts_with(':')) return "it is absolute";
  while (!location.empty()) {
    const std::string_view step = location.substr(0, location.find_first_of("/\\"));
    if (step == "..") return "it leaves the model's folder through '..'";
    location.remove_prefix(std::min(step.size() + 1, location.size()));
  }
  return nullptr;
}

ONNXDET_API std::filesystem::path resolve_location(const std::filesystem::path& folder, std::string_view location) {
  const std::filesystem::path root = external::real_path(folder.empty() ? "." : folder);
  std::filesystem::path file = external::real_path(root / path_from_text(location));
  if (std::mismatch(root.begin(), root.end(), file.begin(), file.end()).first != root.end()) {
    fail(ErrorCode::InvalidModel, {"location ", quote(location), " leaves the model's folder through a symbolic link"});
  }
  return file;
}

ONNXDET_API std::shared_ptr<SourceFile> ExternalData::open(const std::string& location) {
  if (const auto known = files_.find(location); known != files_.end()) return known->second;
  if (const char* fault = location_fault(location)) {
    fail(ErrorCode::InvalidModel, {"location ", quote(location), " is refused: ", fault});
  }
  const SourceFile::Options options{.hold = files_.size() < external::most_held_files, .is_model_data = true};
  return files_[location] = std::make_shared<SourceFile>(resolve_location(folder_, location), options);
}

ONNXDET_API Tensor ExternalData::tensor(std::string_view name, DataType dtype, Shape shape,
                                        std::span<const MetadataEntry> entries) {
  try {
    const std::uint64_t size = raw_size(dtype, shape);
    std::string location;
    std::uint64_t offset = 0;
    for (const MetadataEntry& entry : entries) {
      if (entry.key == "location") {
        location = entry.value;
      } else if (entry.key == "offset") {
        offset = external::parse_size(entry);
      } else if (entry.key == "length") {
        if (external::parse_size(entry) == size) continue;
        fail(ErrorCode::InvalidTensor, {dtype, shape, " takes ", size, " bytes, but its length is ", entry.value});
      } else if (entry.key != "checksum" && entry.key != "basepath") {  // onnx writes these, and reads neither.
        fail(ErrorCode::InvalidModel, {"its key ", quote(entry.key), " is unknown"});
      }
    }
    return tensor_in_file(dtype, std::move(shape), open(location), offset);
  } catch (const Error& error) {
    fail(error.code(), {"the external data of tensor ", quote(name), ": ", error.what()});
  }
}

}  // namespace onnxdet::inline v1::detail
