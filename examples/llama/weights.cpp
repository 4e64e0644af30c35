#include "weights.hpp"

#include <onnxdet/onnxruntime.hpp>
#include <stdexcept>

#include "json.hpp"
#include "quantize.hpp"

namespace llama {

using namespace onnxdet;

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
