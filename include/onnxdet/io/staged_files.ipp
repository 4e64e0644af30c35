#pragma once

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/io/staged_files.hpp"

namespace onnxdet::inline v1::detail {

namespace staging {

using std::filesystem::path;

inline constexpr std::size_t buffer_bytes = std::size_t{1} << 16U;
inline constexpr std::size_t sync_interval = std::size_t{1} << 25U;

/// `model.onnx.partial`, then `model.onnx.partial1` and so on.
inline path sibling(const path& target, const char* suffix, unsigned number) {
  constexpr std::size_t longest_stem = 230;  // Most file systems end a name at 255 bytes.
  std::string stem = path_text(target.filename());
  while (stem.size() > longest_stem || (!stem.empty() && (stem.front() & 0xC0) == 0x80)) stem.erase(0, 1);
  return target.parent_path() / path_from_text(number == 0 ? stem + suffix : text({stem, suffix, number}));
}

inline bool is_taken(const path& name) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(name, ignored));
}

inline void move(const path& from, const path& to) {
  std::error_code error;
  std::filesystem::rename(from, to, error);
  if (error) fail_on_file("write", to, error);
}

struct Move {
  path from;
  path to;
};

}  // namespace staging

ONNXDET_API bool is_temporary_name(const std::filesystem::path& file, const std::filesystem::path& target) {
  const std::string name = path_text(file);
  const std::string unnumbered = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return unnumbered.ends_with(".partial") &&
         folder_entry(path_from_text(unnumbered)) == staging::sibling(target, ".partial", 0);
}

ONNXDET_API StagedFile::StagedFile(std::filesystem::path target, InheritedMode mode, const StepObserver& observer)
    : target_(std::move(target)), mode_(mode), observer_(observer) {
  step("create");
  for (unsigned number = 0; !file_; ++number) {
    if (std::optional<File> file = File::create(staging::sibling(target_, ".partial", number))) {
      file_.emplace(std::move(*file));
    }
  }
  using std::filesystem::perm_options;
  using std::filesystem::perms;
  const perms withheld = perms::all & ~(mode.allowed | perms::owner_all);
  std::error_code ignored;
  std::filesystem::permissions(file_->path(), mode.is_successor ? mode.allowed : withheld,
                               mode.is_successor ? perm_options::replace : perm_options::remove, ignored);
  keep_old_permissions();
}

ONNXDET_API void StagedFile::keep_old_permissions() const {
  std::error_code ignored;
  const std::filesystem::file_status old = std::filesystem::status(target_, ignored);
  if (!std::filesystem::is_regular_file(old)) return;
  const std::filesystem::perms kept = mode_.is_successor ? old.permissions() & mode_.allowed : old.permissions();
  std::filesystem::permissions(file_->path(), kept, ignored);
}

ONNXDET_API StagedFile::~StagedFile() {
  std::error_code ignored;
  if (!published_) std::filesystem::remove(file_->path(), ignored);
}

ONNXDET_API void StagedFile::step(std::string_view name) const {
  if (observer_) observer_(name);
}

ONNXDET_API void StagedFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > staging::buffer_bytes) flush();
  if (bytes.size() < staging::buffer_bytes) {
    buffer_ += bytes;
  } else {
    write_through(bytes);
  }
}

ONNXDET_API void StagedFile::write_through(std::string_view bytes) {
  step("write");
  file_->write(bytes);
  // The disk then works while the next tensors are read or produced.
  unsynced_ += bytes.size();
  if (unsynced_ < staging::sync_interval) return;
  file_->start_sync();
  unsynced_ = 0;
}

ONNXDET_API void StagedFile::flush() {
  if (buffer_.empty()) return;
  write_through(buffer_);
  buffer_.clear();
}

ONNXDET_API void StagedFile::finish() {
  flush();
  step("sync");
  file_->sync();
}

ONNXDET_API void StagedFile::publish(StagedFile* data) {
  if (data != nullptr) data->finish();
  finish();
  File folder = File::open_folder(target_.parent_path());
  folder.lock();  // Two saves must not interleave their renames.
  // Again, because another save may have had the old files moved aside when these were created.
  keep_old_permissions();
  if (data != nullptr) {
    data->keep_old_permissions();
    return publish_with(*data, folder);
  }

  step("rename");
  staging::move(file_->path(), target_);
  published_ = true;
  try {
    step("sync");
    folder.sync();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the old file is gone, so the save can no longer fail.
  }
}

ONNXDET_API void StagedFile::publish_with(StagedFile& data, File& folder) {
  const auto backup = [](const StagedFile& file, unsigned number) {
    return staging::sibling(file.target_, ".previous", number);
  };
  unsigned number = 0;
  while (staging::is_taken(backup(*this, number)) || staging::is_taken(backup(data, number))) ++number;

  FlatArray<staging::Move> moves;
  for (const StagedFile* file : {this, &data}) {
    if (staging::is_taken(file->target_)) moves.push_back({file->target_, backup(*file, number)});
  }
  const std::size_t backups = moves.size();
  for (const StagedFile* file : {&data, this}) moves.push_back({file->file_->path(), file->target_});

  // Each move is synced before the next, since a loss of power could otherwise keep a later one alone.
  const auto move = [&](const staging::path& from, const staging::path& to) {
    step("rename");
    staging::move(from, to);
  };
  const auto sync_folders = [&] {
    step("sync");
    folder.sync();
    const staging::path data_folder = data.target_.parent_path();
    if (data_folder != folder.path()) File::open_folder(data_folder).sync();
  };

  std::size_t done = 0;
  try {
    while (done < moves.size()) {
      move(moves[done].from, moves[done].to);
      ++done;
      sync_folders();
    }
  } catch (...) {
    try {
      for (; done > 0; --done) move(moves[done - 1].to, moves[done - 1].from);
    } catch (const Error& error) {
      if (backups == 0) throw;
      fail(ErrorCode::Io, {"the save failed and could not be undone (", error.what(), "); the old model is kept as ",
                           quote(path_text(moves[0].to))});
    }
    throw;
  }
  published_ = data.published_ = true;

  for (std::size_t i = 0; i < backups; ++i) {
    try {
      step("remove");
      std::error_code ignored;
      std::filesystem::remove(moves[i].to, ignored);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a leftover does not make the new pair wrong.
    }
  }
}

}  // namespace onnxdet::inline v1::detail
