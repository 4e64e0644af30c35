// Finds the tensors of a checkpoint without reading their data.
//
// A safetensors file is the length of its header in 8 little-endian bytes, the header in JSON, and then the data, which
// is laid out as ONNX's is.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <onnxdet/onnxdet.hpp>
#include <string>
#include <string_view>

namespace llama {

struct StoredTensor {
  onnxdet::Type type;
  std::uint64_t offset;  ///< From the end of the header.
};

/// Checks every entry against the `data_size` bytes that follow the header. A fault is a `std::runtime_error`.
std::map<std::string, StoredTensor> parse_safetensors_header(std::string_view header, std::uint64_t data_size);

using Checkpoint = std::map<std::string, onnxdet::Tensor>;

/// From model.safetensors, or from the shards that model.safetensors.index.json lists.
Checkpoint open_checkpoint(const std::filesystem::path& folder);

}  // namespace llama
