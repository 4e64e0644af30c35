// Replaces a model, or a model and its data, so that no failure leaves a wrong file under a final name.
//
// Each file is written in full under a temporary name and synced. One file is then renamed into place. Two cannot be
// renamed at once, and nothing tells a model from another save's data, so the old model is moved aside first and the
// new one is moved in last: in between there is no model, never a wrong one.
//
// Temporary files are named after the model, with a suffix that only this library uses. So the next save of that model
// finds what a killed one left, whichever data file it had, and cannot take a user's file for it.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "onnxdet/base/file.hpp"
#include "onnxdet/base/flat_array.hpp"

namespace onnxdet::inline v1::detail {

/// What a file's permissions take from the files that its content comes from.
struct InheritedMode {
  std::filesystem::perms allowed = std::filesystem::perms::all;  ///< What all of them allow.
  /// A successor takes their place, so it gets `allowed`, and never more. Any other file keeps the permissions of the
  /// one that it replaces, but is closed to those who cannot read its sources. A new one gets the process's default,
  /// less what `allowed` withholds from other users.
  bool is_successor = false;
};

/// All permissions for the owner, and for the group and the others if `mode` lets them read.
ONNXDET_API std::filesystem::perms for_readers_of(std::filesystem::perms mode);

/// Whether `file` is named like a temporary file of a save to `model`, which the next such save removes.
ONNXDET_COLD ONNXDET_API bool is_temporary_name(const std::filesystem::path& file, const std::filesystem::path& model);

/// A file under a temporary name, which is removed unless it is published.
class StagedFile {
 public:
  /// Told of each step before it is taken: "create", "write", "sync", "rename" or "remove". If it throws an `Error`,
  /// the step has failed, which is how tests reach every failure.
  using StepObserver = std::function<void(std::string_view step)>;

  /// For a data file, `model` is the file that refers to it.
  ONNXDET_COLD ONNXDET_API StagedFile(std::filesystem::path target, InheritedMode mode, const StepObserver& observer,
                                      const StagedFile* model = nullptr);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ONNXDET_API ~StagedFile();

  ONNXDET_API void write(std::string_view bytes);

  /// Gives this file its final name, and with it `data`, if it refers to one. On an error the old files are in place.
  /// `last_check` runs once no other save can rename a file in the folder, and may throw.
  ONNXDET_COLD ONNXDET_API void publish(StagedFile* data = nullptr, const std::function<void()>& last_check = {});

 private:
  ONNXDET_COLD ONNXDET_API void step(std::string_view name) const;
  ONNXDET_API void write_through(std::string_view bytes);
  ONNXDET_COLD ONNXDET_API void settle_permissions() const;
  ONNXDET_API void flush();
  ONNXDET_API void finish();
  ONNXDET_COLD ONNXDET_API void publish_with(StagedFile& data, File& folder);
  ONNXDET_COLD ONNXDET_API void remove_old_files() const;

  std::filesystem::path target_;
  /// How its temporary names start. A model has a second one, for the data that an earlier save had beside it.
  FlatArray<std::filesystem::path> stems_;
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
