#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <system_error>

#include "onnxdet/base/share.hpp"
#include "onnxdet/base/source_file.hpp"
#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/io/external_data.hpp"
#include "onnxdet/safetensors/checkpoint.hpp"
#include "onnxdet/safetensors/parse.hpp"

namespace onnxdet::inline v1 {
namespace detail::safetensors {

using Tensors = std::map<std::string, Tensor>;

inline constexpr std::uint64_t length_bytes = 8;
/// The format sets this limit for a header. An index is held to it too.
inline constexpr std::uint64_t most_json_bytes = 100'000'000;

inline std::string read_json_text(SourceFile& file, std::uint64_t offset, std::uint64_t size) {
  if (size > most_json_bytes) {
    fail(ErrorCode::LimitExceeded, {"it has ", size, " bytes of JSON, past the limit of ", most_json_bytes});
  }
  std::string json(static_cast<std::size_t>(size), '\0');
  file.read(offset, json.data(), json.size());
  return json;
}

inline std::uint64_t read_header_size(SourceFile& file) {
  if (file.stamp().size < length_bytes) fail(ErrorCode::InvalidModel, {"it is too short to have a header"});
  std::string bytes(length_bytes, '\0');
  file.read(0, bytes.data(), bytes.size());
  if (bytes == "version ") fail(ErrorCode::InvalidModel, {"it is a Git LFS pointer; run git lfs pull"});

  std::uint64_t size = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) size |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  if (size > file.stamp().size - length_bytes) {
    fail(ErrorCode::InvalidModel, {"it is cut off or not safetensors: it claims a header of ", size, " bytes"});
  }
  return size;
}

inline Tensors read_single_file(const std::shared_ptr<SourceFile>& file) {
  const std::uint64_t header_size = read_header_size(*file);
  const Header header = parse_header(read_json_text(*file, length_bytes, header_size));
  const std::uint64_t start = length_bytes + header_size;
  if (const std::uint64_t present = file->stamp().size - start; present != header.data_size) {
    fail(ErrorCode::InvalidModel, {"its header describes ", header.data_size, " bytes of data, but it has ", present,
                                   present < header.data_size ? "; was the download cut off?" : ""});
  }
  Tensors tensors;
  for (const auto& [name, stored] : header.tensors) {
    tensors.emplace(name, tensor_in_file(stored.type.dtype(), stored.type.shape(), file, start + stored.offset));
  }
  return tensors;
}

/// Calls `read` with the file at `path`, and puts that path in front of any error.
template <class Read>
Tensors read_naming_errors(const std::filesystem::path& path, Read read) {
  const auto file = share<SourceFile>(path);
  try {
    return read(file);
  } catch (const Error& error) {
    fail(error.code(), {quote(path_text(path)), ": ", error.what()});
  }
}

inline Tensors read_shards(const std::shared_ptr<SourceFile>& index) {
  // In Hugging Face's cache, the index and its shards are all links into one other folder.
  std::error_code ignored;
  const std::filesystem::path linked_folder = std::filesystem::canonical(index->path(), ignored).parent_path();

  Tensors all;
  for (const auto& [shard, names] : parse_index(read_json_text(*index, 0, index->stamp().size))) {
    Tensors tensors =
        read_naming_errors(resolve_location(index->path().parent_path(), shard, linked_folder), read_single_file);
    for (const std::string& name : names) {
      if (!tensors.contains(name)) fail(ErrorCode::InvalidModel, {"shard ", quote(shard), " lacks ", quote(name)});
    }
    all.merge(tensors);  // It leaves behind the tensors whose names are taken.
    if (!tensors.empty()) fail(ErrorCode::InvalidModel, {"two shards have ", quote(tensors.begin()->first)});
  }
  return all;
}

inline std::filesystem::path checkpoint_in(const std::filesystem::path& folder) {
  for (const char* name : {"model.safetensors", "model.safetensors.index.json"}) {
    if (std::error_code ignored; std::filesystem::exists(folder / name, ignored)) return folder / name;
  }
  fail(ErrorCode::Io, {quote(path_text(folder)), " has neither model.safetensors nor model.safetensors.index.json"});
}

}  // namespace detail::safetensors

ONNXDET_API std::map<std::string, Tensor> load_safetensors(const std::filesystem::path& path) {
  using namespace detail::safetensors;
  std::error_code ignored;
  const std::filesystem::path file = std::filesystem::is_directory(path, ignored) ? checkpoint_in(path) : path;
  return read_naming_errors(file, file.extension() == ".json" ? read_shards : read_single_file);
}

}  // namespace onnxdet::inline v1
