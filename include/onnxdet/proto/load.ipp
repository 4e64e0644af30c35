#pragma once

#include <google/protobuf/io/coded_stream.h>

#include <cerrno>
#include <cstdint>
#include <fstream>
#include <string>
#include <system_error>
#include <utility>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/files/file.hpp"
#include "onnxdet/io/field_numbers.hpp"
#include "onnxdet/io/wire.hpp"
#include "onnxdet/proto/load.hpp"
#include "onnxdet/proto/model_reader.hpp"

namespace onnxdet::inline v1 {
namespace detail::loading {

inline void check_size(std::uint64_t size) {
  if (size > limits::model_bytes) {
    fail(ErrorCode::LimitExceeded, {"it is past the limit of ", limits::model_bytes,
                                    " bytes for a model; a larger one keeps its weights as external data"});
  }
}

/// A pipe has no size, so the bytes are counted as they come.
inline std::string read_bytes(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) fail(ErrorCode::Io, {"it is a folder"});
  std::ifstream file(path, std::ios::binary);
  if (!file) fail(ErrorCode::Io, {std::generic_category().message(errno)});
  std::string bytes;
  if (const std::uintmax_t size = std::filesystem::file_size(path, error); !error) {
    check_size(size);
    bytes.reserve(static_cast<std::size_t>(size));
  }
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
inline const char* other_content(std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs")) return "a Git LFS pointer; `git lfs pull` fetches the model";
  if (bytes.starts_with("PK\x03\x04")) return "a zip archive, such as a PyTorch checkpoint, and not an ONNX model";
  if (bytes.starts_with("\x1F\x8B")) return "compressed with gzip; unpack it first";
  const std::string_view start = bytes.substr(0, 256);
  const auto is_text = [](char c) {
    return static_cast<unsigned char>(c) >= ' ' || c == '\t' || c == '\n' || c == '\r';
  };
  if (!all_of(start, is_text)) return nullptr;
  return start.find("<html") != std::string_view::npos || start.find("<!") != std::string_view::npos
             ? "a web page, saved in place of the model"
             : "text, and not a binary ONNX model";
}

/// Whether the bytes begin as a model does, and end inside one of its fields or before its graph.
inline bool is_cut_off(std::string_view bytes) {
  if (bytes.front() != wire::tag(ModelField::IrVersion, wire::Varint)) return false;
  const auto size = static_cast<int>(bytes.size());
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.data()), size);
  bool has_graph = false;
  while (input.CurrentPosition() < size) {
    const bool near_end = size - input.CurrentPosition() < 10;
    const std::uint32_t tag = input.ReadTag();
    std::uint64_t value = 0;
    if (tag == 0 || !input.ReadVarint64(&value)) return near_end;
    if ((tag & 7U) == wire::Varint) continue;
    if ((tag & 7U) != wire::Delimited || value > limits::model_bytes) return false;
    if (!input.Skip(static_cast<int>(value))) return true;
    has_graph = has_graph || tag == wire::tag(ModelField::Graph, wire::Delimited);
  }
  return !has_graph;
}

/// How deep in subgraphs the parser was when it gave up, judging by the part that it had filled.
inline int depth_reached(const pb::ModelProto& model) {
  const auto last = [](const auto& items) { return items.empty() ? nullptr : &items[items.size() - 1]; };
  const pb::FunctionProto* function = last(model.functions());
  const pb::NodeProto* node = last(function != nullptr ? function->node() : model.graph().node());
  int depth = 0;
  for (; node != nullptr && !node->attribute().empty(); ++depth) {
    const pb::AttributeProto& attribute = *last(node->attribute());
    node = last((attribute.graphs().empty() ? attribute.g() : *last(attribute.graphs())).node());
  }
  return depth;
}

inline pb::ModelProto parse(std::string_view bytes) {
  check_size(bytes.size());
  if (bytes.empty()) fail(ErrorCode::InvalidModel, {"it is empty"});
  pb::ModelProto model;
  const bool parsed = model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  if (parsed && model.has_graph()) return model;
  if (const char* content = other_content(bytes)) fail(ErrorCode::InvalidModel, {"it is ", content});
  if (is_cut_off(bytes)) {
    fail(ErrorCode::InvalidModel, {"it is cut off after ", bytes.size(), " bytes, as by an interrupted download"});
  }
  check_subgraph_depth(depth_reached(model));
  fail(ErrorCode::InvalidModel,
       {parsed ? "it has no graph, so it is not an ONNX model"
               : "protobuf cannot parse it: it is damaged, nests too deeply, or is not an ONNX model"});
}

/// Nothing for a pipe.
inline std::optional<FileStamp> stamp_of(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) ? std::optional(File::open(path).stamp()) : std::nullopt;
}

}  // namespace detail::loading

ONNXDET_API Model load(const std::filesystem::path& path) { return load(path, {}); }

ONNXDET_API Model load(const std::filesystem::path& path, const LoadOptions& options) {
  try {
    const std::optional<detail::FileStamp> before = detail::loading::stamp_of(path);
    detail::pb::ModelProto proto = detail::loading::parse(detail::loading::read_bytes(path));
    detail::DataFiles files(std::in_place, path.parent_path(), path, options.progress);
    Model model(detail::read_model(proto, files));
    if (files->is_used() && detail::loading::stamp_of(path) != before) {
      detail::fail(ErrorCode::Io, {"it was replaced meanwhile, so the data beside it may be another model's"});
    }
    return model;
  } catch (const Error& error) {
    detail::fail(error.code(), {"cannot load ", detail::quote(detail::path_text(path)), ": ", error.what()});
  }
}

ONNXDET_API Model deserialize(std::string_view bytes, const std::optional<std::filesystem::path>& folder) {
  try {
    detail::pb::ModelProto model = detail::loading::parse(bytes);
    detail::DataFiles files = detail::files_in(folder);
    return Model(detail::read_model(model, files));
  } catch (const Error& error) {
    detail::fail(error.code(), {"cannot load the model: ", error.what()});
  }
}

}  // namespace onnxdet::inline v1
