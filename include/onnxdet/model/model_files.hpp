// What a model has on disk.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <vector>

#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// The files that the model's tensors read: its external data, and those of `Tensor::from_file`. The paths are absolute
/// and sorted, with external data's links resolved.
ONNXDET_API std::vector<std::filesystem::path> data_files_of(const Model& model);

/// XXH3-128 of the rest of a binary stream. For a file saved without external data, that is its model's `digest()`.
ONNXDET_API Digest stream_digest(std::istream& stream);

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/model/model_files.ipp"
#endif
