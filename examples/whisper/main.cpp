// Converts a Whisper checkpoint in Hugging Face's layout to ONNX. The architecture is in model.cpp.

#include <CLI/CLI.hpp>
#include <exception>
#include <filesystem>
#include <iostream>
#include <onnxdet/safetensors.hpp>

#include "model.hpp"

int main(int argc, char** argv) {
  std::filesystem::path folder;
  std::filesystem::path output;
  int opset = 21;

  CLI::App app("Converts a Whisper checkpoint to one ONNX model that turns a spectrogram into tokens.");
  app.add_option("folder", folder, "Holds config.json and model.safetensors")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_option("output", output, "The model to write; its weights go to <output>.data")->required();
  app.add_option("--opset", opset, "The opset to write")->check(CLI::Range(13, 27))->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  try {
    const whisper::Config config = whisper::read_config(folder / "config.json");
    const onnxdet::Model model = whisper::build_model(config, onnxdet::load_safetensors(folder), opset);
    model.save(output, {.external_data = output.filename().string() + ".data"});
    std::cout << "wrote " << onnxdet::escape_text(output.string()) << ": " << model.node_count() << " nodes\n";
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
