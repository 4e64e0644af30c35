// infer_batch FOLDER: infers 0.onnx, 1.onnx and so on. Beside each it writes the result as n.inferred, or the reason
// for a refusal as n.refused.
#include <filesystem>
#include <fstream>
#include <string>

#include "onnxdet/load/load.hpp"
#include "onnxdet/onnxruntime/operators.hpp"
#include "onnxdet/transform/infer.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  for (int index = 0;; ++index) {
    std::filesystem::path path = std::filesystem::path(argv[1]) / (std::to_string(index) + ".onnx");
    if (!std::filesystem::exists(path)) return 0;
    try {
      const std::string bytes = onnxdet::infer(onnxdet::load(path), onnxdet::onnxruntime_operators()).serialize();
      std::ofstream(path.replace_extension("inferred"), std::ios::binary) << bytes;
    } catch (const onnxdet::Error& error) {
      std::ofstream(path.replace_extension("refused"), std::ios::binary) << error.what();
    }
  }
}
