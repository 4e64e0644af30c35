// The operating system's files, as far as the standard library does not reach: syncing, locking and identity.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "onnxdet/base/error.hpp"

namespace onnxdet::inline v1::detail {

/// UTF-8 on every system.
ONNXDET_COLD ONNXDET_API std::string path_text(const std::filesystem::path& path);
ONNXDET_API std::filesystem::path path_from_text(std::string_view text);

/// "cannot write 'model.onnx': No space left on device"
[[noreturn]] ONNXDET_API void fail_on_file(const char* verb, const std::filesystem::path& path, std::error_code cause);

/// `path` in its real folder. Its last part is kept even if it is a link, since that is what a rename would replace.
ONNXDET_COLD ONNXDET_API std::filesystem::path folder_entry(const std::filesystem::path& path);
/// Whether replacing the folder entry `entry` changes what `path` names: it is that entry, or links to it.
ONNXDET_COLD ONNXDET_API bool leads_through(const std::filesystem::path& path, const std::filesystem::path& entry);

/// Those of the file that `path` leads to, or all if there is none.
ONNXDET_COLD ONNXDET_API std::filesystem::perms permissions_of(const std::filesystem::path& path);

/// Enough to tell that a file was replaced or rewritten.
struct FileStamp {
  std::uint64_t device;
  std::uint64_t inode;
  std::uint64_t size;
  std::uint64_t modified;  ///< In the system's finest unit.

  friend bool operator==(const FileStamp&, const FileStamp&) = default;
};

/// An open file. Every failure is an `Error` that names the file and the system's reason.
class File {
 public:
  /// A regular file, for reading. It stays readable when its name is moved or removed.
  ONNXDET_API static File open(const std::filesystem::path& path);
  /// A new file, for writing, with at most the permissions `allowed`; nothing if the name is in use.
  ONNXDET_COLD ONNXDET_API static std::optional<File> create(const std::filesystem::path& path,
                                                             std::filesystem::perms allowed);
  /// Removes a file that `create` made, unless its writer still has it open. Windows cannot tell, and keeps it.
  ONNXDET_COLD ONNXDET_API static void remove_if_abandoned(const std::filesystem::path& path);
  /// A folder, for `sync` and `lock`. Where the system cannot open one, both do nothing.
  ONNXDET_COLD ONNXDET_API static File open_folder(const std::filesystem::path& path);

  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  File& operator=(File&&) = delete;
  ONNXDET_API ~File();

  const std::filesystem::path& path() const { return path_; }
  ONNXDET_API FileStamp stamp() const;
  std::uint64_t size() const { return stamp().size; }
  /// Whether the process was using half of its descriptors when it opened this file.
  ONNXDET_API bool descriptors_are_scarce() const;

  /// Exactly `count` bytes. For one thread at a time.
  ONNXDET_API void read(std::uint64_t offset, char* bytes, std::size_t count) const;
  ONNXDET_API void write(std::string_view bytes);
  /// Asks for what was written to go to disk now, without waiting, so that `sync` has little left to do.
  ONNXDET_API void start_sync();
  /// Returns once what was written, or a folder's names, would survive a loss of power.
  ONNXDET_API void sync();
  /// Waits for others who have locked the file to close it, if the file system has locks.
  ONNXDET_API void lock();

 private:
  File(int descriptor, std::filesystem::path path) : descriptor_(descriptor), path_(std::move(path)) {}

  int descriptor_;
  std::filesystem::path path_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/base/file.ipp"
#endif
