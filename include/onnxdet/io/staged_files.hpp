// Replaces a model, or a model and its data, so that no failure leaves a wrong file under a final name.
//
// Each file is written in full under a temporary name and synced. One file is then renamed into place. Two cannot be
// renamed at once, and nothing tells a model from another save's data, so the old model is moved aside first and the
// new one is moved in last: in between there is no model, never a wrong one.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "onnxdet/files/file.hpp"

namespace onnxdet::inline v1::detail {

/// What a file's permissions take from the data files that its content comes from.
struct InheritedMode {
  std::filesystem::perms allowed = std::filesystem::perms::all;  ///< What all of them allow.
  /// A successor takes their place, so it gets `allowed`, and never more. Any other file keeps the permissions of the
  /// one that it replaces; a new one gets the process's default, less what `allowed` withholds from other users.
  bool is_successor = false;
};

/// Whether a save to `target` may use the name `file`, and so remove what a killed save seems to have left there.
ONNXDET_API bool is_temporary_name(const std::filesystem::path& file, const std::filesystem::path& target);

/// A file under a temporary name, which is removed unless it is published.
class StagedFile {
 public:
  /// Told of each step before it is taken: "create", "write", "sync", "rename" or "remove". If it throws an `Error`,
  /// the step has failed, which is how tests reach every failure.
  using StepObserver = std::function<void(std::string_view step)>;

  ONNXDET_API StagedFile(std::filesystem::path target, InheritedMode mode, const StepObserver& observer);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ONNXDET_API ~StagedFile();

  ONNXDET_API void write(std::string_view bytes);

  /// Gives this file its final name, and with it `data`, if it refers to one. On an error the old files are in place.
  ONNXDET_API void publish(StagedFile* data = nullptr);

 private:
  ONNXDET_API void step(std::string_view name) const;
  ONNXDET_API void write_through(std::string_view bytes);
  ONNXDET_API void keep_old_permissions() const;
  ONNXDET_API void flush();
  ONNXDET_API void finish();
  ONNXDET_API void publish_with(StagedFile& data, File& folder);

  std::filesystem::path target_;
  InheritedMode mode_;
  const StepObserver& observer_;
  std::optional<File> file_;
  std::string buffer_;
  std::size_t unsynced_ = 0;
  bool published_ = false;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/io/staged_files.ipp"
#endif
