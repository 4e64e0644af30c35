// The JSON of a checkpoint: the header of a file, and the index of the shards. Nothing here opens a file.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/core/type.hpp"

namespace onnxdet::inline v1::detail::safetensors {

struct StoredTensor {
  Type type;
  std::uint64_t offset;  ///< From the end of the header.
  std::uint64_t size;    ///< In bytes.
};

struct Header {
  std::map<std::string, StoredTensor> tensors;
  std::uint64_t data_size = 0;  ///< The tensors fill this many bytes, with no gap and no overlap.
};

ONNXDET_API Header parse_header(std::string_view text);

/// The names of the tensors in each shard. A shard's path must pass `location_problem`.
ONNXDET_API std::map<std::string, std::vector<std::string>> parse_index(std::string_view text);

}  // namespace onnxdet::inline v1::detail::safetensors

#if ONNXDET_WITH_BODIES
#include "onnxdet/safetensors/parse.ipp"
#endif
