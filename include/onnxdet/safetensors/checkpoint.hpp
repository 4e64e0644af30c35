// Finds the tensors of a checkpoint without reading their data.
//
// A safetensors file is the length of its header in 8 little-endian bytes, the header in JSON, and then the data, which
// is laid out as ONNX's is. A large checkpoint is split into several such files, the shards, which an index lists.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "onnxdet/core/tensor.hpp"

namespace onnxdet::inline v1 {

/// The tensors of a checkpoint by name. They are lazy, as those of `Tensor::from_file` are. `path` is a safetensors
/// file, an index of shards whose name ends in `.json`, or a folder with `model.safetensors` or
/// `model.safetensors.index.json`.
ONNXDET_API std::map<std::string, Tensor> load_safetensors(const std::filesystem::path& path);

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/safetensors/checkpoint.ipp"
#endif
