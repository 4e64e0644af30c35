// A file that tensors read their data from.
//
// An open descriptor keeps a file's data readable after a save has given its name to another file, but a process has
// few descriptors. So a source is opened for each read until it is told to hold one, which any number of sources may
// share. Either way a file that has changed is an error, never different data.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "onnxdet/base/file.hpp"

namespace onnxdet::inline v1::detail {

/// An open file that threads can share.
struct HeldFile {
  explicit HeldFile(File opened) : file(std::move(opened)) {}

  File file;
  std::mutex reading;
};

/// The files that one model was loaded from.
struct LoadedFiles {
  std::filesystem::path model{};              ///< With links resolved. Empty if the model came from memory or a pipe.
  std::vector<std::filesystem::path> data{};  ///< In their real folders, under the names that the model uses.
  std::filesystem::perms permissions = std::filesystem::perms::all;  ///< Of `model`, when it was loaded.
  std::function<void(std::uint64_t read, std::uint64_t total)> progress{};
  std::uint64_t total_bytes = 0;
  std::atomic<std::uint64_t> bytes_read = 0;
};

class SourceFile {
 public:
  /// Notes which file `path` names now. `owner` is the model whose external data it is, if any.
  ONNXDET_API explicit SourceFile(const std::filesystem::path& path, std::shared_ptr<LoadedFiles> owner = nullptr);

  const std::filesystem::path& path() const { return path_; }
  const FileStamp& stamp() const { return stamp_; }
  const LoadedFiles* owner() const { return owner_.get(); }

  /// Keeps the file open from now on. If `shared` is that file it is used; if it is null, it receives the file.
  ONNXDET_API void hold(std::shared_ptr<HeldFile>& shared);
  ONNXDET_API void read(std::uint64_t offset, char* bytes, std::size_t count);

 private:
  ONNXDET_API void require_unchanged(const File& file) const;

  std::filesystem::path path_;  ///< Absolute, because the working directory may change.
  FileStamp stamp_{};
  std::shared_ptr<LoadedFiles> owner_;
  std::mutex holding_;
  std::shared_ptr<HeldFile> held_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/base/source_file.ipp"
#endif
