// Converts a scikit-learn forest, as dump.py writes it, to ONNX, and prints the model's digest.
#include <exception>
#include <iostream>

#include "forest.hpp"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: example_forest DUMP.json MODEL.onnx\n";
    return 2;
  }
  try {
    const onnxdet::Model model = forest::convert(forest::read(argv[1]));
    model.save(argv[2]);
    std::cout << model.digest() << '\n';
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
