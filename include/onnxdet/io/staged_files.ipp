#pragma once

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/io/staged_files.hpp"

namespace onnxdet::inline v1::detail {

namespace staging {

using std::filesystem::path;

inline constexpr std::size_t buffer_bytes = std::size_t{1} << 16U;
inline constexpr std::size_t sync_interval = std::size_t{1} << 25U;

inline constexpr const char* model_mark = ".onnxdet";
inline constexpr const char* data_mark = ".onnxdet-data";
inline constexpr const char* new_suffix = ".partial";
inline constexpr const char* old_suffix = ".previous";

inline std::string stem_for(const path& model, const char* mark) {
  constexpr std::size_t longest = 225;  // Most file systems end a name at 255 bytes.
  std::string name = path_text(model.filename());
  while (name.size() > longest || (!name.empty() && (name.front() & 0xC0) == 0x80)) name.erase(0, 1);
  return name + mark;
}

/// `model.onnx.onnxdet.partial`, then `model.onnx.onnxdet.partial1` and so on.
inline path numbered(path stem, const char* suffix, unsigned number) {
  return stem += number == 0 ? std::string(suffix) : text({suffix, number});
}

inline bool is_taken(const path& name) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(name, ignored));
}

/// Visits the temporary files that exist. Listing the folder would make each save slower with every file in it. A save
/// takes the lowest free number, so only saves that ran at once leave gaps.
inline void for_each_numbered(const path& stem, const char* suffix, const std::function<void(const path&)>& visit) {
  constexpr unsigned widest_gap = 16;
  for (unsigned number = 0, end = widest_gap; number < end; ++number) {
    const path name = numbered(stem, suffix, number);
    if (!is_taken(name)) continue;
    end = number + 1 + widest_gap;
    visit(name);
  }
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

ONNXDET_API std::filesystem::perms for_readers_of(std::filesystem::perms mode) {
  using std::filesystem::perms;
  return perms::owner_all | ((mode & perms::group_read) != perms::none ? perms::group_all : perms::none) |
         ((mode & perms::others_read) != perms::none ? perms::others_all : perms::none);
}

ONNXDET_API bool is_temporary_name(const std::filesystem::path& file, const std::filesystem::path& model) {
  using namespace staging;
  std::string name = path_text(file.filename());
  name.erase(name.find_last_not_of("0123456789") + 1);
  for (const char* suffix : {new_suffix, old_suffix}) {
    if (!name.ends_with(suffix)) continue;
    return name == stem_for(model, model_mark) + suffix || name == stem_for(model, data_mark) + suffix;
  }
  return false;
}

ONNXDET_API StagedFile::StagedFile(std::filesystem::path target, InheritedMode mode, const StepObserver& observer,
                                   const StagedFile* model)
    : target_(std::move(target)), mode_(mode), observer_(observer) {
  using namespace staging;
  const path& named_after = model != nullptr ? model->target_ : target_;
  if (model == nullptr) stems_.push_back(target_.parent_path() / path_from_text(stem_for(named_after, model_mark)));
  stems_.push_back(target_.parent_path() / path_from_text(stem_for(named_after, data_mark)));
  step("create");
  // These go first, since the new files may need their space.
  for (const path& stem : stems_) for_each_numbered(stem, new_suffix, File::remove_if_abandoned);
  // It is closed from the start, because whoever has opened a file can go on reading it.
  const std::filesystem::perms allowed = (mode.allowed & permissions_of(target_)) | std::filesystem::perms::owner_all;
  for (unsigned number = 0; !file_; ++number) {
    if (std::optional<File> file = File::create(numbered(stems_[0], new_suffix, number), allowed))
      file_.emplace(std::move(*file));
  }
}

ONNXDET_API void StagedFile::settle_permissions() const {
  std::error_code ignored;
  if (!mode_.is_successor && !std::filesystem::is_regular_file(target_, ignored)) return;
  const std::filesystem::perms limit = mode_.is_successor ? mode_.allowed : for_readers_of(mode_.allowed);
  std::filesystem::permissions(file_->path(), permissions_of(target_) & limit, ignored);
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

ONNXDET_API void StagedFile::publish(StagedFile* data, const std::function<void()>& last_check) {
  if (data != nullptr) data->finish();
  finish();
  File folder = File::open_folder(target_.parent_path());
  folder.lock();  // Two saves must not interleave their renames.
  if (last_check) last_check();
  settle_permissions();
  if (data != nullptr) {
    data->settle_permissions();
    publish_with(*data, folder);
    // The old model goes before its data, so that a kill cannot leave it to be restored alone.
    remove_old_files();
    return data->remove_old_files();
  }

  step("rename");
  staging::move(file_->path(), target_);
  published_ = true;
  try {
    step("sync");
    folder.sync();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the old file is gone, so the save can no longer fail.
  }
  remove_old_files();
}

/// Also those of a killed save. Until now they may have been the only copy of the model.
ONNXDET_API void StagedFile::remove_old_files() const {
  const auto remove = [&](const staging::path& name) {
    step("remove");
    std::error_code ignored;
    std::filesystem::remove(name, ignored);
  };
  try {
    for (const staging::path& stem : stems_) staging::for_each_numbered(stem, staging::old_suffix, remove);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a leftover does not make the new files wrong.
  }
}

ONNXDET_API void StagedFile::publish_with(StagedFile& data, File& folder) {
  const auto backup = [](const StagedFile& file, unsigned number) {
    return staging::numbered(file.stems_[0], staging::old_suffix, number);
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
}

}  // namespace onnxdet::inline v1::detail
