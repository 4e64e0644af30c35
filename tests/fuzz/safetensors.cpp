// The Llama example's safetensors header: whatever is accepted lies within the file.

#include "../../examples/llama/safetensors.cpp"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::uint64_t data_size = 1 << 20;
  try {
    for (const auto& [name, stored] :
         llama::parse_safetensors_header({reinterpret_cast<const char*>(data), size}, data_size)) {
      if (stored.offset + onnxdet::detail::raw_size(stored.type.dtype(), stored.type.shape()) > data_size) std::abort();
    }
  } catch (const std::runtime_error&) {
    return 0;
  }
  return 0;
}
