// Converts a Llama checkpoint in Hugging Face's layout to ONNX. The architecture is in decoder.cpp.

#include <CLI/CLI.hpp>
#include <exception>
#include <filesystem>
#include <iostream>
#include <onnxdet/edit.hpp>
#include <onnxdet/onnxruntime.hpp>
#include <onnxdet/precision.hpp>
#include <onnxdet/safetensors.hpp>

#include "decoder.hpp"

namespace {

/// Only for an onnxruntime `target` do the products become its MatMulNBits.
onnxdet::Model in_int4(const onnxdet::Model& model, std::int64_t block, const onnxdet::Target& target) {
  onnxdet::WeightQuantizationOptions options{.dtype = onnxdet::DataType::Int4, .block = block, .target = target};
  // A runtime would dequantize the whole embedding for each token.
  for (const onnxdet::NodeView& lookup : model.nodes("Gather")) options.keep.push_back(lookup.output(0).name());
  const onnxdet::PrecisionResult result = quantize_weights(model, options);
  for (const std::string& note : result.notes) std::cerr << "note: " << note << '\n';
  return infer(result.model, onnxdet::onnxruntime_operators());
}

onnxdet::Model with_int8_activations(const onnxdet::Model& model) {
  onnxdet::Editor edit(model, {.operators = onnxdet::onnxruntime_operators()});
  for (const onnxdet::NodeView& product : model.nodes("MatMulNBits", "com.microsoft"))
    edit.set_attribute(product, {"accuracy_level", 4});
  return edit.finish();
}

}  // namespace

int main(int argc, char** argv) {
  std::filesystem::path folder;
  std::filesystem::path output;
  int opset = 21;
  std::string runtime;
  bool float16 = false;
  bool int4 = false;
  std::int64_t block = 32;
  bool fused = false;
  bool int8_activations = false;
  bool progress = false;

  CLI::App app("Converts a Llama checkpoint to an ONNX decoder with a key-value cache.");
  app.add_option("folder", folder, "Holds config.json and model.safetensors")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_option("output", output, "The model to write; its weights go to <output>.data")->required();
  app.add_option("--opset", opset, "--int4 without --fused raises it to 21")
      ->check(CLI::Range(11, 27))
      ->capture_default_str();
  app.add_option("--target", runtime, "The release that is to run it, such as onnxruntime-1.20");
  app.add_flag("--float16", float16, "Store and compute in float16 rather than float32");
  CLI::Option* quantize = app.add_flag("--int4", int4, "Quantize the matrices to 4 bits");
  app.add_option("--block", block, "Weights that share a scale")
      ->check(CLI::Range(2, 4096))
      ->needs(quantize)
      ->capture_default_str();
  CLI::Option* fuse = app.add_flag("--fused", fused, "Write onnxruntime's own operators, which only it runs");
  app.add_flag("--int8-activations", int8_activations, "Multiply the 4-bit matrices in integers: faster, less exact")
      ->needs(quantize, fuse);
  app.add_flag("--progress", progress, "Show how much is written");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  try {
    if (fused && (block < 16 || block > 256 || (block & (block - 1)) != 0))
      throw std::runtime_error("--fused takes a --block that is a power of 2, from 16 to at most 256");
    const llama::Storage storage{float16 ? onnxdet::DataType::Float16 : onnxdet::DataType::Float, fused};
    const llama::Config config = llama::read_config(folder / "config.json");
    const onnxdet::Target target = runtime.empty() ? onnxdet::Target() : onnxdet::target_named(runtime);
    onnxdet::Model model =
        llama::build_decoder(config, onnxdet::load_safetensors(folder), storage, {.opset = opset, .target = target});
    if (int4) model = in_int4(model, block, !fused ? onnxdet::Target() : target ? target : onnxdet::onnxruntime_cpu());
    if (int8_activations) model = with_int8_activations(model);

    const auto report = [&](std::uint64_t written, std::uint64_t total) {
      if (progress) std::cerr << '\r' << written * 100 / total << (written == total ? "%\n" : "%");
    };
    model.save(output, {.external_data = output.filename().string() + ".data", .progress = report});
    std::cout << "wrote " << onnxdet::escape_text(output.string()) << ": " << config.layers << " layers, "
              << model.node_count() << " nodes\n";
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
