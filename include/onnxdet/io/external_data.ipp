#pragma once

#include <algorithm>
#include <charconv>
#include <optional>

#include "onnxdet/base/share.hpp"
#include "onnxdet/base/source_file.hpp"
#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/io/external_data.hpp"

namespace onnxdet::inline v1::detail {

namespace external {

/// onnx writes the first two, and reads neither. onnxruntime adds copies of a weight that it packed for one processor.
inline bool is_ignored_key(std::string_view key) {
  return key == "checksum" || key == "basepath" || key.starts_with("prepacked_");
}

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
  // Once more, because links that follow `missing/..` are left as they are the first time.
  if (!error) real = std::filesystem::weakly_canonical(real, error);
  if (error) fail_on_file("find", path, error);
  return real;
}

inline bool lies_in(const std::filesystem::path& folder, const std::filesystem::path& file) {
  return !folder.empty() && std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first == folder.end();
}

}  // namespace external

ONNXDET_API const char* location_problem(std::string_view location) {
  // By the rules of every system at once, because a model travels between them.
  if (location.empty()) return "it is empty";
  if (location.find('\0') != std::string_view::npos) return "it has a null character";
  if (location[0] == '/' || location[0] == '\\' || location.substr(1).starts_with(':')) return "it is absolute";
  for (std::size_t depth = 0; !location.empty();) {
    const std::string_view step = location.substr(0, location.find_first_of("/\\"));
    if (step == "..") {
      if (depth-- == 0) return "it leaves the model's folder through '..'";
    } else if (!step.empty() && step != ".") {
      ++depth;
    }
    location.remove_prefix(std::min(step.size() + 1, location.size()));
  }
  return nullptr;
}

ONNXDET_API std::filesystem::path resolve_location(const std::filesystem::path& folder, std::string_view location,
                                                   const std::filesystem::path& other_folder) {
  const std::filesystem::path root = external::real_path(folder.empty() ? "." : folder);
  std::filesystem::path file = external::real_path(root / path_from_text(location));
  if (!external::lies_in(root, file) && !external::lies_in(other_folder, file)) {
    fail(ErrorCode::InvalidModel, {"location ", quote(location), " leaves the model's folder through a symbolic link"});
  }
  return file;
}

ONNXDET_API std::uint64_t stated_length(std::span<const MetadataEntry> entries) {
  for (const MetadataEntry& entry : entries) {
    if (entry.key == "length" && external::parse_size(entry) > 0) return external::parse_size(entry);
  }
  fail(ErrorCode::InvalidTensor, {"its external data has no length, and its element type is too new to tell one"});
}

ONNXDET_API void for_each_source_file(const ModelData& model, const std::function<void(SourceFile&)>& visit) {
  const auto visit_dense = [&](const Tensor& tensor) {
    for (const std::shared_ptr<SourceFile>& file : source_files_of(tensor)) visit(*file);
  };
  const auto visit_sparse = [&](const SparseTensor& tensor) {
    visit_dense(tensor.values());
    visit_dense(tensor.indices());
  };
  const auto visit_attributes = [&](std::span<const Attribute> attributes) {
    for (const Attribute& attribute : attributes) {
      const AttributeKind kind = attribute.is_reference() ? AttributeKind::Absent : attribute.kind();
      if (kind == AttributeKind::Tensor || kind == AttributeKind::Tensors) {
        for (const Tensor& tensor : attribute.as_tensors()) visit_dense(tensor);
      } else if (kind == AttributeKind::SparseTensor || kind == AttributeKind::SparseTensors) {
        for (const SparseTensor& tensor : attribute.as_sparse_tensors()) visit_sparse(tensor);
      }
    }
  };
  for (const Tensor& tensor : model.tensors) visit_dense(tensor);
  for (const SparseTensor& tensor : model.sparse_tensors) visit_sparse(tensor);
  visit_attributes(model.attributes);
  for (const FunctionData& function : model.functions) visit_attributes(function.attribute_defaults);
}

ONNXDET_API ExternalData::ExternalData(std::filesystem::path folder, const std::filesystem::path& model,
                                       std::function<void(std::uint64_t, std::uint64_t)> progress)
    : folder_(folder.empty() ? "." : std::move(folder)), loaded_(share<LoadedFiles>()) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(model, ignored)) loaded_->model = std::filesystem::canonical(model, ignored);
  loaded_->permissions = permissions_of(model);
  loaded_->progress = std::move(progress);
}

ONNXDET_API std::shared_ptr<SourceFile> ExternalData::open(const std::string& location) {
  return files_.find_or_add(location, [&] {
    if (const char* problem = location_problem(location)) {
      fail(ErrorCode::InvalidModel, {"location ", quote(location), " is refused: ", problem});
    }
    // In a download cache such as Hugging Face's, the model and its data are both links into one other folder.
    const std::filesystem::path file = resolve_location(folder_, location, loaded_->model.parent_path());
    const std::filesystem::path named = folder_ / path_from_text(location);
    loaded_->data.push_back(external::real_path(named.parent_path()) / named.filename());
    return share<SourceFile>(file, loaded_);
  });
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
        const std::uint64_t length = external::parse_size(entry);
        if (length == size || length == 0) continue;  // onnx and onnxruntime take 0 for "not given".
        fail(ErrorCode::InvalidTensor, {dtype, shape, " takes ", size, " bytes, but its length is ", entry.value});
      } else if (!external::is_ignored_key(entry.key)) {
        fail(ErrorCode::InvalidModel, {"its key ", quote(entry.key), " is unknown"});
      }
    }
    std::error_code ignored;
    if (allows_absent_data && location_problem(location) == nullptr &&
        !std::filesystem::exists(folder_ / path_from_text(location), ignored)) {
      const auto refuse = [location]() -> ElementReader {
        fail(ErrorCode::Io, {"the data file ", quote(location), " was absent when the model was loaded"});
      };
      return TensorData::with_extras({dtype, std::move(shape)}, nullptr, {.open = refuse, .is_absent = true});
    }
    loaded_->total_bytes += size;
    return tensor_in_file(dtype, std::move(shape), open(location), offset);
  } catch (const Error& error) {
    fail(error.code(), {"the external data of tensor ", quote(name), ": ", error.what()});
  }
}

}  // namespace onnxdet::inline v1::detail
