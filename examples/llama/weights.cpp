#include "weights.hpp"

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

Value Module::matrix(const Dim& inputs, const Dim& outputs) const {
  GraphBuilder& g = weights_.g;
  const auto& [dtype, block] = weights_.storage;
  const Tensor weight = take("weight", {outputs, inputs}).transpose();
  if (!block) return g.add_initializer("weight", weight.cast(dtype));

  // onnxruntime fuses this with the MatMul, and never builds the float matrix.
  const auto [levels, scales] = quantized(weight, *block);
  return op::DequantizeLinear(g.add_initializer("levels", levels), g.add_initializer("scales", scales.cast(dtype)),
                              {.axis = 0, .block_size = *block});
}

}  // namespace llama
