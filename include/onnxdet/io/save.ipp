#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/source_file.hpp"
#include "onnxdet/io/data_layout.hpp"
#include "onnxdet/io/data_readers.hpp"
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
  require_utf8(location, "an external data location");
  const char* problem = location_problem(location);
  if (problem == nullptr && location.find("..") != std::string::npos) problem = "onnx loads no location that has '..'";
  if (problem == nullptr && location.find('\\') != std::string::npos)
    problem = "only '/' separates folders on every system";
  if (problem == nullptr) {
    const fs::path relative = path_from_text(location);
    const fs::path folder = resolve_location(model.parent_path(), path_text(relative.parent_path() / "."));
    fs::path target = checked_target(folder / relative.filename());
    if (target != model) return target;
    problem = "it is the model's own file";
  }
  fail(ErrorCode::InvalidArgument, {"external data location ", quote(location), " is refused: ", problem});
}

/// Refuses a save that would change what another model in the folder computes. `data_path` is empty if there is none.
inline void protect_other_models(const fs::path& model_path, const fs::path& data_path) {
  const auto require_unread = [&](const fs::path& target) {
    if (const std::optional<fs::path> reader = other_reader_of(target, model_path))
      refuse(target, text({"the model ", quote(path_text(*reader)), " keeps its weights there; choose another name"}));
  };
  // The usual save, of one file over an older model or under a new name, need not search the folder.
  std::error_code ignored;
  if (fs::exists(model_path, ignored) && !is_model_file(model_path)) require_unread(model_path);
  if (data_path.empty()) return;
  if (is_model_file(data_path)) refuse(data_path, "it is a model, and cannot become the data of another");
  require_unread(data_path);
}

struct Modes {
  InheritedMode model;
  InheritedMode data;
};

/// The files that a model's tensors read, and the loaded models that they belong to. A save must harm neither.
class Sources {
 public:
  explicit Sources(const ModelData& model) {
    HashSet<std::uintptr_t> seen;
    const auto is_new = [&](const void* object) { return seen.insert(reinterpret_cast<std::uintptr_t>(object)); };
    if (model.loaded_from && is_new(model.loaded_from.get())) owners_.push_back(model.loaded_from.get());
    for_each_source_file(model, [&](SourceFile& file) {
      if (is_new(&file)) files_.push_back(&file);
      if (file.owner() != nullptr && is_new(file.owner())) owners_.push_back(file.owner());
    });
  }

  /// Makes it safe to replace `target` in a save to `model_path`, or refuses to.
  void protect_from(const fs::path& target, const fs::path& model_path) const {
    for (const LoadedFiles* owner : owners_) {
      if (is_replaced(*owner, model_path)) continue;
      require_no_leftover(owner->model, model_path);
      require_unneeded(target, *owner);
    }
    // Tensors outlive the replacement of their file by keeping it open.
    std::shared_ptr<HeldFile> shared;
    HashMap<std::string, bool> is_target;
    for (SourceFile* file : files_) {
      const auto resolve = [&] {
        require_no_leftover(file->path(), model_path);
        return leads_through(file->path(), target);
      };
      if (is_target.find_or_add(path_text(file->path()), resolve)) file->hold(shared);
    }
  }

  /// Private weights must not become readable by being saved under another name.
  Modes modes_for(const fs::path& model_path, bool has_data) const {
    fs::perms of_data = fs::perms::all;
    fs::perms of_others = fs::perms::all;
    bool replaces_data = false;
    for (const LoadedFiles* owner : owners_) {
      of_others &= owner->permissions;
      for (const fs::path& data : owner->data) {
        const fs::perms found = permissions_of(data);
        of_data &= found;
        replaces_data |= found != fs::perms::all && is_replaced(*owner, model_path);
      }
    }
    for (const SourceFile* file : files_) {
      if (file->owner() == nullptr) of_others &= permissions_of(file->path());
    }
    const fs::perms of_all = of_data & of_others;
    // Where the weights stay in a file of their own, the model's file need not become as private as that.
    if (replaces_data && has_data) return {{of_others}, {of_data & for_readers_of(of_others), true}};
    return {{of_all}, {of_all}};
  }

 private:
  static bool is_replaced(const LoadedFiles& owner, const fs::path& model_path) {
    // Bytes from memory have no known file. They may have come from this one, if it exists.
    std::error_code ignored;
    return owner.model.empty() ? fs::exists(model_path, ignored) : leads_through(owner.model, model_path);
  }

  static void require_no_leftover(const fs::path& source, const fs::path& target) {
    if (!is_temporary_name(source, target)) return;
    refuse(target, text({"its source ", quote(path_text(source)),
                         " would be taken for a leftover of an earlier save; rename it first"}));
  }

  static void require_unneeded(const fs::path& target, const LoadedFiles& owner) {
    if (!owner.model.empty() && leads_through(owner.model, target)) {
      refuse(target, "it is the model that was loaded, and cannot become the data of another");
    }
    for (const fs::path& data : owner.data) {
      if (!leads_through(data, target)) continue;
      const std::string name = owner.model.empty() ? "" : text({" from ", quote(path_text(owner.model))});
      refuse(target, text({"it is the data of the model that was loaded", name, ", which this save does not replace"}));
    }
  }

  FlatArray<SourceFile*> files_;
  FlatArray<const LoadedFiles*> owners_;
};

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
  const std::filesystem::path data_path = has_data ? saving::data_target(model_path, options.external_data) : "";

  const saving::Sources sources(model);
  const auto protect_others = [&] { saving::protect_other_models(model_path, data_path); };
  saving::Modes modes;
  {
    // Amid the renames of another save, files would seem to be missing.
    File folder = File::open_folder(model_path.parent_path());
    folder.lock();
    sources.protect_from(model_path, model_path);
    if (has_data) sources.protect_from(data_path, model_path);
    protect_others();
    modes = sources.modes_for(model_path, has_data);
  }

  std::optional<DataLayout> layout;
  if (has_data) layout.emplace(model, options.external_data);
  std::optional<StagedFile> model_file;
  std::optional<StagedFile> data_file;
  saving::Progress progress(options);
  const auto start = [&](std::uint64_t size) {
    model_file.emplace(model_path, modes.model, observer);
    if (layout) data_file.emplace(data_path, modes.data, observer, &*model_file);
    progress.start(size + (layout ? layout->size() : 0));
  };
  write_model_file(model, layout ? &*layout : nullptr, start,
                   [&](std::string_view piece) { progress.write(*model_file, piece); });
  if (layout) saving::write_data(*layout, *data_file, progress);
  // A model may have been copied or saved while this one was written.
  model_file->publish(data_file ? &*data_file : nullptr, protect_others);
}

}  // namespace onnxdet::inline v1::detail
