// A file that tensors read their data from.
//
// An open descriptor keeps a file's data readable after a save has given its name to another file, but a process has
// few descriptors. So a source is opened for each read until it is told to hold one, which any number of sources may
// share. Either way a file that has changed is an error, never different data.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>

#include "onnxdet/core/tensor.hpp"
#include "onnxdet/files/file.hpp"

namespace onnxdet::inline v1::detail {

/// An open file that threads can share.
struct HeldFile {
  explicit HeldFile(File opened) : file(std::move(opened)) {}

  File file;
  std::mutex reading;
};

class SourceFile {
 public:
  struct Options {
    bool hold = false;           ///< Keep it open from the start.
    bool is_model_data = false;  ///< It is the external data of a model on disk.
  };

  /// Notes which file `path` names now.
  ONNXDET_API SourceFile(const std::filesystem::path& path, Options options);

  const std::filesystem::path& path() const { return path_; }
  const FileStamp& stamp() const { return stamp_; }
  bool is_model_data() const { return is_model_data_; }

  /// Reads through `file` from now on. It must have the same stamp.
  ONNXDET_API void hold(std::shared_ptr<HeldFile> file);
  ONNXDET_API void read(std::uint64_t offset, std::uint64_t count, const ByteSink& sink);

 private:
  std::filesystem::path path_;  ///< Absolute, because the working directory may change.
  FileStamp stamp_{};
  bool is_model_data_;
  std::mutex holding_;
  std::shared_ptr<HeldFile> held_;
};

/// `Tensor::from_file`, for tensors that share a source.
ONNXDET_API Tensor tensor_in_file(DataType dtype, Shape shape, const std::shared_ptr<SourceFile>& file,
                                  std::uint64_t offset);
/// The file that a tensor, or the one it was cast or reshaped from, reads; null if there is none.
ONNXDET_API SourceFile* source_file_of(const Tensor& tensor);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/core/source_file.ipp"
#endif
