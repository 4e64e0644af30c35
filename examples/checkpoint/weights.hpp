// Hands a checkpoint's tensors to the graph, by the path of the PyTorch module that owns them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <onnxdet/onnxdet.hpp>
#include <stdexcept>
#include <string>
#include <utility>

#include "config_fields.hpp"

namespace example {

using Checkpoint = std::map<std::string, onnxdet::Tensor>;

/// Compares a few rows at a time, since an embedding can take gigabytes.
inline bool are_equal_matrices(const onnxdet::Tensor& a, const onnxdet::Tensor& b) {
  if (a.shape() != b.shape() || a.shape().rank() != 2) return false;
  constexpr std::int64_t step = 1024;
  const std::int64_t rows = a.shape()[0].size();
  for (std::int64_t row = 0; row < rows; row += step) {
    const auto part = [&](const onnxdet::Tensor& whole) {
      return whole.slice(0, row, std::min(row + step, rows)).cast(onnxdet::DataType::Float);
    };
    if (part(a) != part(b)) return false;
  }
  return true;
}

struct Weights {
  onnxdet::GraphBuilder& g;
  Checkpoint unused;
  onnxdet::DataType dtype = onnxdet::DataType::Float;  ///< The parameters are cast to it.

  /// Makes two matrices one, under the name `kept`, as transformers does: the checkpoint may hold either or both.
  /// Returns false, and changes nothing, if it holds both and they differ.
  bool tie(const std::string& kept, const std::string& other) {
    const auto second = unused.find(other);
    if (second == unused.end()) return true;
    const auto [first, was_missing] = unused.emplace(kept, second->second);
    if (!was_missing && !are_equal_matrices(first->second, second->second)) return false;
    unused.erase(other);
    return true;
  }

  onnxdet::Tensor take(const std::string& name, const onnxdet::Shape& shape) {
    const auto entry = unused.extract(name);
    if (!entry) throw std::runtime_error("the checkpoint lacks " + quote(name));
    const onnxdet::Tensor& tensor = entry.mapped();
    if (tensor.shape() != shape) {
      throw std::runtime_error(quote(name) + " has shape " + to_string(tensor.shape()) + ", but config.json implies " +
                               to_string(shape));
    }
    // A cast would ignore the scales that belong to quantized weights.
    if (!is_floating(tensor.dtype()) || bit_width(tensor.dtype()) < 16) {
      throw std::runtime_error(quote(name) + " is " + to_string(tensor.dtype()) +
                               ", but only floats of 16 bits or more are supported");
    }
    return tensor;
  }

  /// A tensor that the model has no place for is an error: the checkpoint is of another architecture.
  void refuse_unused() const {
    if (unused.empty()) return;
    throw std::runtime_error("the checkpoint has " + quote(unused.begin()->first) +
                             ", for which config.json has no place");
  }
};

/// One module of the checkpoint, such as `model.layers.0.mlp`. While it lives, its scope names the graph's values.
class Module {
 public:
  Module(Weights& weights, const std::string& name) : Module(weights, name, name) {}

  Module operator/(const std::string& name) const { return {weights_, path_ + "." + name, name}; }

  onnxdet::Value parameter(const std::string& name, const onnxdet::Shape& shape) const {
    return weights_.g.add_initializer(name, weights_.take(path_ + "." + name, shape).cast(weights_.dtype));
  }

  /// Applies the module as a `torch.nn.Linear`.
  onnxdet::Value linear(onnxdet::Value x, const onnxdet::Dim& outputs, bool has_bias) const {
    const onnxdet::Tensor weight = weights_.take(path_ + ".weight", {outputs, x.shape()[-1]});
    const onnxdet::Value product =
        onnxdet::op::MatMul(x, weights_.g.add_initializer("weight", weight.transpose().cast(x.dtype())));
    return has_bias ? product + parameter("bias", {outputs}) : product;
  }

 private:
  Module(Weights& weights, std::string path, const std::string& name)
      : weights_(weights), path_(std::move(path)), scope_(weights.g.scope(name)) {}

  Weights& weights_;
  std::string path_;
  onnxdet::ScopeGuard scope_;
};

}  // namespace example
