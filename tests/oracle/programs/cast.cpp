// oracle_cast FOLDER: for each file `<from>-<to>-<saturate>-<count>.in` of raw data, writes the cast data to `.out`.

#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "onnxdet/core/tensor.hpp"

int main(int argc, char** argv) {
  using namespace onnxdet;
  if (argc != 2) return 2;
  const std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(argv[1]), {});
  for (std::filesystem::path file : files) {
    int from = 0;
    int to = 0;
    bool saturate = false;
    std::size_t count = 0;
    char dash = 0;
    std::istringstream(file.stem().string()) >> from >> dash >> to >> dash >> saturate >> dash >> count;
    const Tensor tensor = Tensor::from_file(data_type_from_code(from).value(), {count}, file);
    std::ofstream out(file.replace_extension(".out"), std::ios::binary);
    tensor.cast(data_type_from_code(to).value(), saturate).read([&](std::string_view piece) { out << piece; });
  }
}
