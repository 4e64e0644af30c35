// A program on the Safetensors component.
#include <fstream>
#include <onnxdet/safetensors.hpp>
#include <string>

int main() {
  const std::string header = R"({"w":{"dtype":"U8","shape":[3],"data_offsets":[0,3]}})";
  std::ofstream("model.safetensors", std::ios::binary)
      << static_cast<char>(header.size()) << std::string(7, '\0') << header << "\1\2\3";
  return onnxdet::load_safetensors(".").at("w") == onnxdet::Tensor::of<std::uint8_t>({1, 2, 3}) ? 0 : 1;
}
