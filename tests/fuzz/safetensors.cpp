// The JSON of a checkpoint: a header's tensors fill its data exactly, and an index names no shard outside its folder.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <onnxdet/safetensors.hpp>
#include <onnxdet/safetensors/parse.hpp>
#include <string>

namespace {

void check_header(std::string_view text) {
  const auto header = onnxdet::detail::safetensors::parse_header(text);
  std::uint64_t total = 0;
  for (const auto& [name, stored] : header.tensors) {
    const std::uint64_t size = onnxdet::detail::raw_size(stored.type.dtype(), stored.type.shape());
    if (size > header.data_size || stored.offset > header.data_size - size) std::abort();
    total += size;
  }
  if (total != header.data_size) std::abort();
}

void check_index(std::string_view text) {
  for (const auto& [shard, names] : onnxdet::detail::safetensors::parse_index(text)) {
    std::string generic = shard;
    std::ranges::replace(generic, '\\', '/');  // The check takes both for separators.
    const std::filesystem::path path = std::filesystem::path(generic).lexically_normal();
    if (path.empty() || path.has_root_path() || *path.begin() == "..") std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const auto check : {check_header, check_index}) {
    try {
      check({reinterpret_cast<const char*>(data), size});
    } catch (const onnxdet::Error&) {
      continue;
    }
  }
  return 0;
}
