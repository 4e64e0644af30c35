#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "onnxdet/base/file.hpp"

#ifdef _WIN32
#include <io.h>

// The C runtime cannot open a file so that it may be renamed meanwhile. These match <windows.h>, whose macros would
// otherwise reach every user.
struct _SECURITY_ATTRIBUTES;
struct _BY_HANDLE_FILE_INFORMATION;
extern "C" __declspec(dllimport) int __stdcall GetFileInformationByHandle(void*, _BY_HANDLE_FILE_INFORMATION*);
extern "C"
    __declspec(dllimport) void* __stdcall CreateFileW(const wchar_t*, unsigned long, unsigned long,
                                                      _SECURITY_ATTRIBUTES*, unsigned long, unsigned long, void*);
extern "C" __declspec(dllimport) unsigned long __stdcall GetLastError();
#else
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace onnxdet::inline v1::detail {

// One name for each system call. A failure gives -1 and sets errno.
namespace system_calls {

using std::filesystem::path;

/// Some systems refuse a larger transfer.
inline constexpr std::size_t largest_transfer = std::size_t{1} << 30U;

inline std::error_code last_error() { return {errno, std::generic_category()}; }

#ifdef _WIN32

using Status = struct ::_stat64;

inline int open_shared(const path& name, unsigned long access, unsigned long disposition) {
  constexpr unsigned long share_all = 7;
  constexpr unsigned long normal_file = 0x80;
  const auto handle = reinterpret_cast<std::intptr_t>(
      ::CreateFileW(name.c_str(), access, share_all, nullptr, disposition, normal_file, nullptr));
  if (handle != -1) return ::_open_osfhandle(handle, _O_BINARY);
  const unsigned long code = ::GetLastError();
  errno = code == 2 || code == 3 ? ENOENT : code == 80 ? EEXIST : code == 112 ? ENOSPC : EACCES;
  return -1;
}
inline int open_to_read(const path& name) { return open_shared(name, /*read*/ 0x80000000, /*existing*/ 3); }
inline int create_new(const path& name, unsigned /*mode*/) {
  return open_shared(name, /*read, write*/ 0xC0000000, /*new*/ 1);
}
inline void remove_if_abandoned(const path& /*name*/) {}
inline int open_folder(const path& /*name*/) { return -1; }
inline int lock(int /*file*/) { return 0; }
inline int status(int file, Status& result) { return ::_fstat64(file, &result); }
inline std::uint64_t descriptor_limit() { return 2048; }

/// The C runtime's status has whole seconds and no inode.
inline int stamp(int file, FileStamp& result) {
  struct {  // Laid out as BY_HANDLE_FILE_INFORMATION.
    std::uint32_t attributes, created[2], accessed[2], written_low, written_high, volume, size_high, size_low, links,
        index_high, index_low;
  } facts{};
  if (::GetFileInformationByHandle(reinterpret_cast<void*>(::_get_osfhandle(file)),
                                   reinterpret_cast<_BY_HANDLE_FILE_INFORMATION*>(&facts)) == 0) {
    errno = EIO;
    return -1;
  }
  const auto joined = [](std::uint64_t high, std::uint64_t low) { return high << 32U | low; };
  result = {facts.volume, joined(facts.index_high, facts.index_low), joined(facts.size_high, facts.size_low),
            joined(facts.written_high, facts.written_low)};
  return 0;
}
inline std::int64_t read_at(int file, std::uint64_t offset, char* bytes, std::size_t count) {
  if (::_lseeki64(file, static_cast<std::int64_t>(offset), 0) < 0) return -1;
  return ::_read(file, bytes, static_cast<unsigned>(count));
}
inline std::int64_t write(int file, const char* bytes, std::size_t count) {
  return ::_write(file, bytes, static_cast<unsigned>(count));
}
inline int sync(int file) { return ::_commit(file); }
inline void close(int file) { ::_close(file); }

#else

// On a 32-bit host, glibc's plain calls stop at 2 GiB.
#ifdef __GLIBC__
using Status = struct ::stat64;
inline constexpr int open_flags = O_CLOEXEC | O_LARGEFILE;
inline int status(int file, Status& result) { return ::fstat64(file, &result); }
inline int status(const path& name, Status& result) { return ::lstat64(name.c_str(), &result); }
inline std::int64_t read_at(int file, std::uint64_t offset, char* bytes, std::size_t count) {
  return ::pread64(file, bytes, count, static_cast<off64_t>(offset));
}
#else
using Status = struct ::stat;
inline constexpr int open_flags = O_CLOEXEC;
inline int status(int file, Status& result) { return ::fstat(file, &result); }
inline int status(const path& name, Status& result) { return ::lstat(name.c_str(), &result); }
inline std::int64_t read_at(int file, std::uint64_t offset, char* bytes, std::size_t count) {
  return ::pread(file, bytes, count, static_cast<off_t>(offset));
}
#endif

inline int stamp(int file, FileStamp& result) {
  Status facts{};
  if (status(file, facts) != 0) return -1;
#ifdef __APPLE__
  const timespec& time = facts.st_mtimespec;
#else
  const timespec& time = facts.st_mtim;
#endif
  result = {static_cast<std::uint64_t>(facts.st_dev), static_cast<std::uint64_t>(facts.st_ino),
            static_cast<std::uint64_t>(facts.st_size),
            static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000U + static_cast<std::uint64_t>(time.tv_nsec)};
  return 0;
}
inline std::uint64_t descriptor_limit() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : 0;
}
inline std::int64_t write(int file, const char* bytes, std::size_t count) { return ::write(file, bytes, count); }
inline int sync(int file) { return ::fsync(file); }
inline void close(int file) { ::close(file); }

// Without O_NONBLOCK, opening a named pipe would wait for ever.
inline int open_to_read(const path& name) { return ::open(name.c_str(), O_RDONLY | O_NONBLOCK | open_flags); }

inline bool is_named(int file, const path& name) {
  Status opened{};
  Status named{};
  return status(file, opened) == 0 && status(name, named) == 0 && opened.st_ino == named.st_ino;
}

/// A writer holds a lock on its file, so a file without one is abandoned.
inline void remove_if_abandoned(const path& name) {
  const int file = open_to_read(name);
  if (file < 0) return;
  if (::flock(file, LOCK_EX | LOCK_NB) == 0 && is_named(file, name)) ::unlink(name.c_str());
  close(file);
}

inline int create_new(const path& name, unsigned mode) {
  const int file = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | open_flags, mode & 0666U);
  if (file < 0) return file;
  // Until it is locked, another writer may take the new file for an abandoned one.
  const bool contested = ::flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (!contested && is_named(file, name)) return file;
  close(file);
  errno = EEXIST;
  return -1;
}

inline int open_folder(const path& name) { return open_to_read(name); }
inline int lock(int file) { return ::flock(file, LOCK_EX); }

#endif

}  // namespace system_calls

ONNXDET_API std::string path_text(const std::filesystem::path& path) {
  const std::u8string text = path.generic_u8string();
  return {reinterpret_cast<const char*>(text.data()), text.size()};
}

ONNXDET_API std::filesystem::path path_from_text(std::string_view text) {
  return std::u8string(text.begin(), text.end());
}

ONNXDET_API void fail_on_file(const char* verb, const std::filesystem::path& path, std::error_code cause) {
  fail(ErrorCode::Io, {"cannot ", verb, " ", quote(path_text(path)), ": ", cause.message()});
}

ONNXDET_API std::filesystem::path folder_entry(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path folder =
      std::filesystem::canonical(path.has_parent_path() ? path.parent_path() : ".", error);
  return error ? path : folder / path.filename();
}

ONNXDET_API bool leads_through(const std::filesystem::path& path, const std::filesystem::path& entry) {
  namespace fs = std::filesystem;
  constexpr int most_links = 64;
  std::error_code error;
  fs::path step = folder_entry(path);
  for (int links = 0; step != entry && fs::is_symlink(step, error) && links < most_links; ++links) {
    step = folder_entry(step.parent_path() / fs::read_symlink(step, error));
  }
  // A file with a single name can still be spelled in two ways, where the file system ignores case.
  return step == entry || (!fs::is_symlink(entry, error) && fs::equivalent(step, entry, error) &&
                           fs::hard_link_count(entry, error) == 1);
}

ONNXDET_API std::filesystem::perms permissions_of(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(path, ignored);
  return std::filesystem::is_regular_file(status) ? status.permissions() : std::filesystem::perms::all;
}

ONNXDET_API File File::open(const std::filesystem::path& path) {
  const int descriptor = system_calls::open_to_read(path);
  if (descriptor < 0) fail_on_file("open", path, system_calls::last_error());
  File file(descriptor, path);
  system_calls::Status status{};
  if (system_calls::status(descriptor, status) != 0 || (status.st_mode & S_IFMT) != S_IFREG) {
    fail(ErrorCode::Io, {"cannot open ", quote(path_text(path)), ": it is not a regular file"});
  }
  return file;
}

ONNXDET_API std::optional<File> File::create(const std::filesystem::path& path, std::filesystem::perms allowed) {
  const int descriptor = system_calls::create_new(path, static_cast<unsigned>(allowed));
  if (descriptor >= 0) return File(descriptor, path);
  if (errno != EEXIST) fail_on_file("create", path, system_calls::last_error());
  return std::nullopt;
}

ONNXDET_API void File::remove_if_abandoned(const std::filesystem::path& path) {
  system_calls::remove_if_abandoned(path);
}

ONNXDET_API File File::open_folder(const std::filesystem::path& path) {
  return {system_calls::open_folder(path), path};
}

ONNXDET_API File::~File() {
  if (descriptor_ >= 0) system_calls::close(descriptor_);
}

ONNXDET_API FileStamp File::stamp() const {
  FileStamp stamp{};
  if (system_calls::stamp(descriptor_, stamp) != 0) fail_on_file("examine", path_, system_calls::last_error());
  return stamp;
}

ONNXDET_API bool File::descriptors_are_scarce() const {
  // A new file gets the lowest free number.
  return static_cast<std::uint64_t>(descriptor_) >= system_calls::descriptor_limit() / 2;
}

ONNXDET_API void File::read(std::uint64_t offset, char* bytes, std::size_t count) const {
  for (std::size_t done = 0; done < count;) {
    const std::size_t wanted = std::min(count - done, system_calls::largest_transfer);
    const std::int64_t got = system_calls::read_at(descriptor_, offset + done, bytes + done, wanted);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) fail_on_file("read", path_, system_calls::last_error());
    if (got == 0) fail(ErrorCode::Io, {quote(path_text(path_)), " ends before byte ", offset + count});
    done += static_cast<std::size_t>(got);
  }
}

ONNXDET_API void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t wanted = std::min(bytes.size(), system_calls::largest_transfer);
    const std::int64_t written = system_calls::write(descriptor_, bytes.data(), wanted);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_on_file("write", path_, system_calls::last_error());
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

ONNXDET_API void File::lock() {
  while (descriptor_ >= 0 && system_calls::lock(descriptor_) != 0 && errno == EINTR) continue;
}

ONNXDET_API void File::start_sync() {
#ifdef SYNC_FILE_RANGE_WRITE
  ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);  // A failure shows again in `sync`.
#endif
}

ONNXDET_API void File::sync() {
  if (descriptor_ < 0 || system_calls::sync(descriptor_) == 0) return;
  const bool unsupported = errno == EINVAL || errno == ENOTSUP;
  if (!unsupported) fail_on_file("sync", path_, system_calls::last_error());
}

}  // namespace onnxdet::inline v1::detail
