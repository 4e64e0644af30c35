#pragma once

#include <memory>
#include <optional>

#include "onnxdet/core/source_file.hpp"
#include "onnxdet/io/data_layout.hpp"
#include "onnxdet/io/external_data.hpp"
#include "onnxdet/io/save.hpp"
#include "onnxdet/io/staged_files.hpp"
#include "onnxdet/io/writer.hpp"

namespace onnxdet::inline v1::detail {

namespace saving {

namespace fs = std::filesystem;

[[noreturn]] inline void refuse(const fs::path& path, std::string_view reason) {
  fail(ErrorCode::Io, {"cannot write ", quote(path_text(path)), ": ", reason});
}

/// `path` through its real folder, so that neither a link nor a change of working directory can move it.
inline fs::path checked_target(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status)) refuse(path, "it is a folder");
  if (!path.has_filename()) refuse(path, "it has no file name");
  // Renaming would replace a device or a pipe rather than write to it.
  if (fs::exists(status) && !fs::is_regular_file(status)) refuse(path, "it is not a regular file");
  const fs::path folder = fs::canonical(path.has_parent_path() ? path.parent_path() : ".", error);
  if (error == std::errc::no_such_file_or_directory) refuse(path, "its folder does not exist");
  if (error) refuse(path, error.message());
  return folder / path.filename();
}

inline fs::path model_target(const fs::path& path, bool has_data) {
  std::error_code error;
  fs::path target = checked_target(path);
  if (!fs::is_symlink(target, error)) return target;
  if (has_data) refuse(path, "it is a symbolic link, so the model and its data would be in different folders");
  const fs::path linked = fs::canonical(target, error);
  if (error) refuse(path, "it is a symbolic link to nothing");
  return checked_target(linked);
}

inline fs::path data_target(const fs::path& model, const std::string& location) {
  const char* fault = location_fault(location);
  if (fault == nullptr && location.find("..") != std::string::npos) fault = "onnx loads no location that has '..'";
  if (fault == nullptr && location.find('\\') != std::string::npos)
    fault = "only '/' separates folders on every system";
  if (fault == nullptr) {
    const fs::path relative = path_from_text(location);
    const fs::path folder = resolve_location(model.parent_path(), path_text(relative.parent_path() / "."));
    fs::path target = checked_target(folder / relative.filename());
    if (target != model) return target;
    fault = "it is the model's own file";
  }
  fail(ErrorCode::InvalidArgument, {"external data location ", quote(location), " is refused: ", fault});
}

/// Makes the model's tensors that read `target` keep it open, so that they outlive its replacement. Returns whether it
/// is the data of a loaded model.
inline bool hold_open(const ModelData& model, const fs::path& target) {
  std::shared_ptr<HeldFile> held;
  bool is_model_data = false;
  const SourceFile* last = nullptr;
  const auto visit = [&](const Tensor& tensor) {
    SourceFile* source = source_file_of(tensor);
    if (source == nullptr || std::exchange(last, source) == source) return;
    std::error_code ignored;
    if (!fs::equivalent(source->path(), target, ignored)) return;
    if (!held) held = std::make_shared<HeldFile>(File::open(target));
    if (held->file.stamp() == source->stamp()) source->hold(held);
    is_model_data |= source->is_model_data();
  };
  const auto visit_sparse = [&](const SparseTensor& tensor) {
    visit(tensor.values());
    visit(tensor.indices());
  };
  const auto visit_attributes = [&](std::span<const Attribute> attributes) {
    for (const Attribute& attribute : attributes) {
      const AttributeKind kind = attribute.is_reference() ? AttributeKind::Absent : attribute.kind();
      if (kind == AttributeKind::Tensor || kind == AttributeKind::Tensors) {
        for (const Tensor& tensor : attribute.as_tensors()) visit(tensor);
      } else if (kind == AttributeKind::SparseTensor || kind == AttributeKind::SparseTensors) {
        for (const SparseTensor& tensor : attribute.as_sparse_tensors()) visit_sparse(tensor);
      }
    }
  };
  for (const Tensor& tensor : model.tensors) visit(tensor);
  for (const SparseTensor& tensor : model.sparse_tensors) visit_sparse(tensor);
  visit_attributes(model.attributes);
  for (const FunctionData& function : model.functions) visit_attributes(function.attribute_defaults);
  return is_model_data;
}

/// Writes to files, and reports at the start, at the end and every few megabytes.
class Progress {
 public:
  explicit Progress(const SaveOptions& options) : report_(options.progress) {}

  void start(std::uint64_t total) {
    total_ = total;
    if (report_) report_(0, total_);
  }

  void write(StagedFile& file, std::string_view bytes) {
    while (!bytes.empty()) {
      const std::string_view piece = bytes.substr(0, interval - static_cast<std::size_t>(written_ % interval));
      file.write(piece);
      bytes.remove_prefix(piece.size());
      written_ += piece.size();
      if (report_ && (written_ % interval == 0 || written_ == total_)) report_(written_, total_);
    }
  }

 private:
  static constexpr std::size_t interval = std::size_t{1} << 23U;

  const std::function<void(std::uint64_t, std::uint64_t)>& report_;
  std::uint64_t written_ = 0;
  std::uint64_t total_ = 0;
};

inline void write_data(const DataLayout& layout, StagedFile& file, Progress& progress) {
  std::uint64_t end = 0;
  for (const DataLayout::Entry& entry : layout.entries()) {
    progress.write(file, std::string(static_cast<std::size_t>(entry.offset - end), '\0'));
    entry.tensor->read([&](std::string_view piece) { progress.write(file, piece); });
    end = entry.offset + entry.tensor->byte_count();
  }
}

}  // namespace saving

ONNXDET_API void save_model(const ModelData& model, const std::filesystem::path& path, const SaveOptions& options,
                            const std::function<void(std::string_view)>& observer) {
  const bool has_data = !options.external_data.empty();
  const std::filesystem::path model_path = saving::model_target(path, has_data);
  saving::hold_open(model, model_path);

  std::filesystem::path data_path;
  std::optional<DataLayout> layout;
  if (has_data) {
    data_path = saving::data_target(model_path, options.external_data);
    std::error_code ignored;
    if (saving::hold_open(model, data_path) && !std::filesystem::exists(model_path, ignored)) {
      saving::refuse(data_path, "it is the data of the model that was loaded, which this save does not replace");
    }
    layout.emplace(model, options.external_data);
  }

  std::optional<StagedFile> model_file;
  std::optional<StagedFile> data_file;
  saving::Progress progress(options);
  const auto start = [&](std::uint64_t size) {
    model_file.emplace(model_path, observer);
    if (layout) data_file.emplace(data_path, observer);
    progress.start(size + (layout ? layout->size() : 0));
  };
  write_model_file(model, layout ? &*layout : nullptr, start,
                   [&](std::string_view piece) { progress.write(*model_file, piece); });
  if (layout) saving::write_data(*layout, *data_file, progress);
  model_file->publish(data_file ? &*data_file : nullptr);
}

}  // namespace onnxdet::inline v1::detail
