// round_trip FOLDER: reads model paths from standard input, a line each, and writes the n-th model back as
// FOLDER/n.onnx.
#include <filesystem>
#include <iostream>
#include <string>

#include "onnxdet/load/load.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  int count = 0;
  for (std::string path; std::getline(std::cin, path); ++count) {
    try {
      onnxdet::load(path).save(std::filesystem::path(argv[1]) / (std::to_string(count) + ".onnx"));
    } catch (const onnxdet::Error& error) {
      std::cerr << error.what() << '\n';
      return 1;
    }
  }
}
