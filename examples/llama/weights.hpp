// Hands a checkpoint's tensors to the graph, by the path of the module that owns them.
#pragma once

#include <cstdint>
#include <onnxdet/onnxdet.hpp>
#include <optional>
#include <string>

#include "safetensors.hpp"

namespace llama {

struct Storage {
  onnxdet::DataType dtype = onnxdet::DataType::Float;  ///< Of the weights, the activations and the cache.
  std::optional<std::int64_t> int4_block;              ///< Quantizes the matrices, in blocks of this size.
  bool fused = false;             ///< Writes onnxruntime's own operators, and packs 4-bit matrices for them.
  bool int8_activations = false;  ///< Lets those round what they multiply to 8 bits.
};

struct Weights {
  onnxdet::GraphBuilder& g;
  Checkpoint unused;
  Storage storage;

  /// Makes two matrices one, under the name `kept`, as transformers does: the checkpoint may hold either or both.
  /// Returns false, and changes nothing, if it holds both and they differ.
  bool tie(const std::string& kept, const std::string& other);
  /// A tensor that the decoder has no place for is an error: the checkpoint is of another architecture.
  void refuse_unused() const;
};

/// One module of the checkpoint, such as `model.layers.0.mlp`. While it lives, its scope names the graph's values.
class Module {
 public:
  Module(Weights& weights, const std::string& name) : Module(weights, name, name) {}

  Module operator/(const std::string& name) const { return {weights_, path_ + "." + name, name}; }

  onnxdet::Value parameter(const std::string& name, const onnxdet::Shape& shape) const;
  /// `x` times the module's weight.
  onnxdet::Value multiply(onnxdet::Value x, const onnxdet::Dim& outputs) const;
  bool is_fused() const { return weights_.storage.fused; }

 private:
  Module(Weights& weights, std::string path, const std::string& name)
      : weights_(weights), path_(std::move(path)), scope_(weights.g.scope(name)) {}

  onnxdet::Tensor take(const std::string& name, const onnxdet::Shape& shape) const;

  Weights& weights_;
  std::string path_;
  onnxdet::ScopeGuard scope_;
};

}  // namespace llama
