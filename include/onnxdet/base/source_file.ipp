#pragma once

#include "onnxdet/base/share.hpp"
#include "onnxdet/base/source_file.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API SourceFile::SourceFile(const std::filesystem::path& path, std::shared_ptr<LoadedFiles> owner)
    : owner_(std::move(owner)) {
  File file = File::open(path);
  std::error_code error;
  path_ = std::filesystem::absolute(path, error);
  if (error) fail_on_file("find", path, error);
  stamp_ = file.stamp();
  // A model's data is held from the start, so that it outlives a save by someone else. But some exporters write a file
  // for each tensor, which is more than a process may keep open.
  constexpr std::size_t most_held_files = 32;
  if (owner_ && owner_->data.size() <= most_held_files && !file.descriptors_are_scarce()) {
    held_ = share<HeldFile>(std::move(file));
  }
}

ONNXDET_API void SourceFile::hold(std::shared_ptr<HeldFile>& shared) {
  const std::lock_guard lock(holding_);
  if (held_) return;
  if (!shared || shared->file.stamp() != stamp_) shared = share<HeldFile>(File::open(path_));
  if (shared->file.stamp() == stamp_) held_ = shared;
}

ONNXDET_API void SourceFile::read(std::uint64_t offset, char* bytes, std::size_t count) {
  std::shared_ptr<HeldFile> source;
  {
    const std::lock_guard lock(holding_);
    source = held_ ? held_ : share<HeldFile>(File::open(path_));
  }
  {
    const std::lock_guard lock(source->reading);
    require_unchanged(source->file);
    source->file.read(offset, bytes, count);
    require_unchanged(source->file);
  }
  if (owner_ && owner_->progress) owner_->progress(owner_->bytes_read += count, owner_->total_bytes);
}

ONNXDET_API void SourceFile::require_unchanged(const File& file) const {
  if (file.stamp() == stamp_) return;
  fail(ErrorCode::Io, {quote(path_text(path_)), " has changed since a tensor was made from it"});
}

}  // namespace onnxdet::inline v1::detail
