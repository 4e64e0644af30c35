// oracle_cast FOLDER: for each file `<from>-<to>-<saturate>-<count>.in` of raw data, writes the cast data to `.out`.
//
// Each file `<name>.steps` is a program for a stack of tensors, and the raw data of its result goes to `.out`:
//   file PATH TYPE RANK SIZES...   memory   on_demand   cast TYPE
//   transpose COUNT AXES...   slice AXIS START END STEP   concat COUNT AXIS

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "onnxdet/core/tensor.hpp"

namespace {

using namespace onnxdet;

Tensor cast_file(const std::filesystem::path& file) {
  int from = 0;
  int to = 0;
  bool saturate = false;
  std::size_t count = 0;
  char dash = 0;
  std::istringstream(file.stem().string()) >> from >> dash >> to >> dash >> saturate >> dash >> count;
  return Tensor::from_file(data_type_from_code(from).value(), {count}, file)
      .cast(data_type_from_code(to).value(), saturate);
}

Tensor in_memory(const Tensor& tensor) {
  const auto bytes = std::make_shared<std::string>();
  tensor.read([&](std::string_view piece) { *bytes += piece; });
  return Tensor::from_bytes(tensor.dtype(), tensor.shape(), std::as_bytes(std::span(*bytes)), bytes);
}

Tensor follow_steps(const std::filesystem::path& file) {
  std::ifstream steps(file);
  const auto numbers = [&](std::int64_t count) {
    std::vector<std::int64_t> read(static_cast<std::size_t>(count));
    for (std::int64_t& number : read) steps >> number;
    return read;
  };
  std::vector<Tensor> stack;
  for (std::string step; steps >> step;) {
    if (step == "file") {
      std::string name;
      steps >> name;
      const DataType dtype = data_type_from_code(numbers(1)[0]).value();
      stack.push_back(Tensor::from_file(dtype, numbers(numbers(1)[0]), file.parent_path() / name));
    } else if (step == "concat") {
      const std::vector<std::int64_t> given = numbers(2);
      const auto first = stack.end() - static_cast<std::ptrdiff_t>(given[0]);
      *first = Tensor::concat(std::span(first, stack.end()), given[1]);
      stack.erase(first + 1, stack.end());
    } else if (step == "slice") {
      const std::vector<std::int64_t> given = numbers(4);
      stack.back() = stack.back().slice(given[0], given[1], given[2], given[3]);
    } else {
      const Tensor top = stack.back();
      if (step == "transpose") stack.back() = top.transpose(numbers(numbers(1)[0]));
      if (step == "cast") stack.back() = top.cast(data_type_from_code(numbers(1)[0]).value());
      if (step == "memory") stack.back() = in_memory(top);
      if (step == "on_demand")
        stack.back() = Tensor::on_demand(top.dtype(), top.shape(), [top] { return in_memory(top); });
    }
  }
  return stack.back();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(argv[1]), {});
  for (std::filesystem::path file : files) {
    if (file.extension() != ".in" && file.extension() != ".steps") continue;
    const Tensor result = file.extension() == ".in" ? cast_file(file) : follow_steps(file);
    std::ofstream out(file.replace_extension(".out"), std::ios::binary);
    result.read([&](std::string_view piece) { out << piece; });
  }
}
