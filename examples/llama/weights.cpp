#include "weights.hpp"

#include <algorithm>
#include <onnxdet/onnxruntime.hpp>
#include <stdexcept>

#include "json.hpp"
#include "quantize.hpp"

namespace llama {

using namespace onnxdet;

namespace {

/// Compares a few rows at a time, since an embedding can take gigabytes.
bool are_equal_matrices(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape() || a.shape().rank() != 2) return false;
  constexpr std::int64_t step = 1024;
  const std::int64_t rows = a.shape()[0].size();
  for (std::int64_t row = 0; row < rows; row += step) {
    const auto part = [&](const Tensor& whole) {
      return whole.slice(0, row, std::min(row + step, rows)).cast(DataType::Float);
    };
    if (part(a) != part(b)) return false;
  }
  return true;
}

}  // namespace

bool Weights::tie(const std::string& kept, const std::string& other) {
  const auto second = unused.find(other);
  if (second == unused.end()) return true;
  const auto [first, was_missing] = unused.emplace(kept, second->second);
  if (!was_missing && !are_equal_matrices(first->second, second->second)) return false;
  unused.erase(other);
  return true;
}

void Weights::refuse_unused() const {
  for (const auto& [name, tensor] : unused) {
    // Older checkpoints store this table, which the config determines.
    if (name.ends_with("rotary_emb.inv_freq")) continue;
    throw std::runtime_error("the checkpoint has " + quote(name) + ", for which config.json has no place");
  }
}

Tensor Module::take(const std::string& name, const Shape& shape) const {
  const std::string key = path_ + "." + name;
  const auto entry = weights_.unused.extract(key);
  if (!entry) throw std::runtime_error("the checkpoint lacks " + quote(key));
  if (entry.mapped().shape() != shape) {
    throw std::runtime_error(quote(key) + " has shape " + to_string(entry.mapped().shape()) +
                             ", but config.json implies " + to_string(shape));
  }
  return entry.mapped();
}

Value Module::parameter(const std::string& name, const Shape& shape) const {
  return weights_.g.add_initializer(name, take(name, shape).cast(weights_.storage.dtype));
}

Value Module::multiply(Value x, const Dim& outputs) const {
  GraphBuilder& g = weights_.g;
  const auto& [dtype, block, fused, int8_activations] = weights_.storage;
  const Dim inputs = x.shape()[-1];
  const Tensor weight = take("weight", {outputs, inputs}).transpose();
  if (!block) return op::MatMul(x, g.add_initializer("weight", weight.cast(dtype)));

  const auto [levels, scales] = quantized(weight, *block);
  if (fused) {
    const Value bytes = g.add_initializer("levels", packed_by_output(levels, *block));
    const Value steps = g.add_initializer("scales", scales.transpose().cast(dtype));
    const std::optional<int> accuracy = int8_activations ? std::optional(4) : std::nullopt;
    return contrib::MatMulNBits(x, bytes, steps, inputs, outputs, *block, {.accuracy_level = accuracy, .bits = 4});
  }
  // onnxruntime fuses these two, and never builds the float matrix.
  return op::MatMul(
      x, op::DequantizeLinear(g.add_initializer("levels", levels), g.add_initializer("scales", scales.cast(dtype)),
                              {.axis = 0, .block_size = *block}));
}

}  // namespace llama
