#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/base/share.hpp"
#include "onnxdet/base/source_file.hpp"
#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/io/field_numbers.hpp"
#include "onnxdet/io/wire.hpp"
#include "onnxdet/load/load.hpp"
#include "onnxdet/load/model_reader.hpp"
#include "onnxdet/load/normalizer.hpp"

namespace onnxdet::inline v1 {
namespace detail::loading {

inline void check_size(std::uint64_t size) {
  if (size > limits::model_bytes) {
    fail(ErrorCode::LimitExceeded, {"it is past the limit of ", limits::model_bytes,
                                    " bytes for a model; a larger one keeps its weights as external data"});
  }
}

/// A pipe has no size, so the bytes are counted as they come.
inline std::string read_stream(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) fail(ErrorCode::Io, {"it is a folder"});
  std::ifstream file(path, std::ios::binary);
  if (!file) fail(ErrorCode::Io, {std::generic_category().message(errno)});
  std::string bytes;
  std::string piece(std::size_t{1} << 16U, '\0');
  while (file.read(piece.data(), static_cast<std::streamsize>(piece.size())).gcount() > 0) {
    const auto count = static_cast<std::size_t>(file.gcount());
    check_size(std::uint64_t{bytes.size()} + count);
    bytes.append(piece, 0, count);
  }
  if (file.bad()) fail(ErrorCode::Io, {std::generic_category().message(errno)});
  return bytes;
}

/// What people most often have in a model's place, or null.
inline const char* other_content(std::string_view start) {
  if (start.starts_with("version https://git-lfs")) return "a Git LFS pointer; `git lfs pull` fetches the model";
  if (start.starts_with("PK\x03\x04")) return "a zip archive, such as a PyTorch checkpoint, and not an ONNX model";
  if (start.starts_with("\x1F\x8B")) return "compressed with gzip; unpack it first";
  if (start.size() >= 8 && start.substr(4, 4) == "ORTM")
    return "in onnxruntime's own .ort form, which cannot be turned back; use the .onnx file that it was made from";
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    return "text in UTF-16, and not a binary ONNX model";
  const auto is_text = [](char c) {
    return static_cast<unsigned char>(c) >= ' ' || c == '\t' || c == '\n' || c == '\r';
  };
  if (!all_of(start, is_text)) return nullptr;
  const auto has = [&](std::string_view word) { return start.find(word) != std::string_view::npos; };
  if (has("<html") || has("<!")) return "a web page, saved in place of the model";
  if (has("\"ir_version\"") || has("\"irVersion\""))
    return "a model in JSON; in Python, onnx.save(onnx.load(path, format='json'), 'model.onnx') makes it binary";
  if (has("ir_version") && has("<"))
    return "a model in ONNX's text form; in Python, onnx.save(onnx.load(path, format='onnxtxt'), 'model.onnx') makes "
           "it binary";
  if (has("ir_version"))
    return "a model in protobuf's text form; in Python, onnx.save(onnx.load(path, format='textproto'), 'model.onnx') "
           "makes it binary";
  return "text, and not a binary ONNX model";
}

/// Whether the bytes begin as a model does, and end inside one of its fields or before its graph.
inline bool is_cut_off(reading::ByteSource& source) {
  if (source.peek(0, 1).front() != wire::tag(ModelField::IrVersion, wire::Varint)) return false;
  const std::size_t size = source.size();
  bool has_graph = false;
  for (std::size_t at = 0; at < size;) {
    const bool near_end = size - at < reading::longest_varint;
    std::uint64_t tag = 0;
    std::uint64_t value = 0;
    if (!source.take_varint(at, size, tag) || tag == 0 || !source.take_varint(at, size, value)) return near_end;
    if ((tag & 7U) == wire::Varint) continue;
    if ((tag & 7U) != wire::Delimited || value > limits::model_bytes) return false;
    if (value > size - at) return true;
    at += static_cast<std::size_t>(value);
    has_graph = has_graph || tag == wire::tag(ModelField::Graph, wire::Delimited);
  }
  return !has_graph;
}

inline std::string normal_form(reading::ByteSource& source) {
  if (source.size() == 0) fail(ErrorCode::InvalidModel, {"it is empty"});
  std::string bytes;
  // Growing would copy, and pages that stay untouched cost nothing.
  bytes.reserve(std::min(source.size(), std::size_t{1} << 27U));
  const reading::Normalized result = reading::normalize(reading::MessageKind::Model, source, true, bytes);
  if (result.is_sound && reading::Message(reading::MessageKind::Model, bytes).has(ModelField::Graph)) return bytes;
  if (const char* content = other_content(source.peek(0, std::min<std::size_t>(source.size(), 256))))
    fail(ErrorCode::InvalidModel, {"it is ", content});
  if (is_cut_off(source)) {
    fail(ErrorCode::InvalidModel, {"it is cut off after ", source.size(), " bytes, as by an interrupted download"});
  }
  reading::check_subgraph_depth(result.subgraph_depth);
  fail(ErrorCode::InvalidModel,
       {result.is_sound ? "it has no graph, so it is not an ONNX model"
                        : "protobuf cannot parse it: it is damaged, nests too deeply, or is not an ONNX model"});
}

inline Model from_memory(std::string_view bytes, std::optional<ExternalData> files) {
  check_size(bytes.size());
  reading::ByteSource source(bytes);
  reading::DataSources sources{reading::payloads_in(source), std::move(files)};
  return Model(reading::read_model(normal_form(source), sources));
}

/// Has tensors read their data from `opened` when they need it, unless `path` no longer names that file.
inline void leave_on_disk(reading::Payloads& payloads, const std::filesystem::path& path,
                          std::shared_ptr<HeldFile> opened, const FileStamp& stamp) {
  if (path.empty()) return;
  const auto file = share<SourceFile>(path);
  if (file->stamp() != stamp) return;
  // An open file outlives a save by someone else.
  if (!opened->file.descriptors_are_scarce()) file->hold(opened);
  payloads.refer = [file](const Type& type, std::size_t position) {
    return tensor_in_file(type.dtype(), type.shape(), file, position);
  };
}

inline Model from_path(const std::filesystem::path& path, const LoadOptions& options) {
  std::error_code ignored;
  const auto opened = std::filesystem::is_regular_file(path, ignored) ? share<HeldFile>(File::open(path)) : nullptr;
  const FileStamp before = opened ? opened->file.stamp() : FileStamp{};
  ExternalData files(path.parent_path(), path, options.progress);
  files.allows_absent_data = options.allow_absent_data;
  if (before.size == 0) return from_memory(read_stream(path), std::move(files));

  check_size(before.size);
  reading::ByteSource source(opened->file, static_cast<std::size_t>(before.size));
  reading::DataSources sources{reading::payloads_in(source), std::move(files)};
  if (options.leave_weights_on_disk) leave_on_disk(sources.payloads, sources.files->loaded()->model, opened, before);
  Model model(reading::read_model(normal_form(source), sources));
  if (opened->file.stamp() != before) fail(ErrorCode::Io, {"it changed while it was read"});
  if (sources.files->is_used() &&
      (!std::filesystem::is_regular_file(path, ignored) || File::open(path).stamp() != before)) {
    fail(ErrorCode::Io, {"it was replaced meanwhile, so the data beside it may be another model's"});
  }
  return model;
}

}  // namespace detail::loading

ONNXDET_API Model load(const std::filesystem::path& path, const LoadOptions& options) {
  try {
    return detail::loading::from_path(path, options);
  } catch (const Error& error) {
    detail::fail(error.code(), {"cannot load ", detail::quote(detail::path_text(path)), ": ", error.what()});
  }
}

ONNXDET_API Model deserialize(std::string_view bytes, const std::optional<std::filesystem::path>& folder) {
  try {
    return detail::loading::from_memory(bytes, detail::reading::files_in(folder));
  } catch (const Error& error) {
    detail::fail(error.code(), {"cannot load the model: ", error.what()});
  }
}

}  // namespace onnxdet::inline v1
