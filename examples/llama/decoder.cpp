#include "decoder.hpp"

#include <numbers>
#include <string>
#include <utility>
#include <vector>

namespace llama {
namespace {

using namespace onnxdet;

struct Cache {
  Value key;
  Value value;
};

/// What every layer needs to know of where its tokens are.
struct Positions {
  Value cos;      ///< `[batch, sequence, head_size/2]`
  Value sin;      ///< Likewise.
  Value visible;  ///< `bool[batch, 1, sequence, past+sequence]`
};

Value linear(const Module& module, Value x, const Dim& outputs, bool bias = false) {
  const Value y = op::MatMul(x, module.matrix(x.shape()[-1], outputs));
  return bias ? y + module.parameter("bias", {outputs}) : y;
}

Value norm(const Config& config, const Module& module, Value x) {
  return op::RMSNormalization(x, module.parameter("weight", {config.hidden}), {.epsilon = config.norm_epsilon});
}

/// Radians per position. The graph computes them, so that this machine's `pow` stays out of the model's bytes.
Value frequencies(GraphBuilder& g, const Config& config) {
  const auto& [theta, stretch, blend] = config.rope;
  const Value channel = op::Cast(op::Range(g, 0, config.head_size, 2), DataType::Float);
  const Value original = 1 / op::Pow(g.constant(static_cast<float>(theta)), channel / config.head_size);
  if (!blend) return stretch == 1 ? original : original / stretch;

  const Value turns = original * blend->original_context / (2 * std::numbers::pi);
  const Value kept =
      op::Clip((turns - blend->slow_turns) / (blend->fast_turns - blend->slow_turns), {.max = 1, .min = 0});
  return kept * original + (1 - kept) * original / stretch;
}

Positions locate(const Config& config, Value position_ids, Value attention_mask, DataType dtype) {
  GraphBuilder& g = position_ids.builder();
  const auto scope = g.scope("positions");
  const Value angles = op::Unsqueeze(op::Cast(position_ids, DataType::Float), {2}) * frequencies(g, config);

  const Dim sequence = position_ids.shape()[1];
  const Dim total = attention_mask.shape()[1];
  const Value query = op::Range(g, 0, sequence, 1) + (total - sequence);
  const Value causal = op::LessOrEqual(op::Range(g, 0, total, 1), op::Unsqueeze(query, {1}));
  const Value not_padding = op::Unsqueeze(op::Cast(attention_mask, DataType::Bool), {1, 2});

  return {op::Cast(op::Cos(angles), dtype).hint("cos"), op::Cast(op::Sin(angles), dtype).hint("sin"),
          op::And(causal, not_padding).hint("visible")};
}

Value attention(const Config& config, const Module& module, Value x, const Positions& at, Cache& cache) {
  const auto project = [&](const char* name, std::int64_t heads) {
    return linear(module / name, x, heads * config.head_size, config.attention_bias);
  };
  const auto rotated = [&](const char* name, std::int64_t heads) {
    return op::RotaryEmbedding(project(name, heads), at.cos, at.sin, {.num_heads = heads});
  };
  const Value query = rotated("q_proj", config.heads);
  const Value key = rotated("k_proj", config.key_value_heads);
  const Value value = project("v_proj", config.key_value_heads);
  const auto mixed = op::Attention(query, key, value,
                                   {.attn_mask = at.visible,
                                    .kv_num_heads = config.key_value_heads,
                                    .past_key = cache.key,
                                    .past_value = cache.value,
                                    .q_num_heads = config.heads});
  cache = {mixed.present_key, mixed.present_value};
  return linear(module / "o_proj", mixed.y, config.hidden, config.attention_bias);
}

Value feed_forward(const Config& config, const Module& module, Value x) {
  const Value gate = linear(module / "gate_proj", x, config.intermediate, config.mlp_bias);
  const Value up = linear(module / "up_proj", x, config.intermediate, config.mlp_bias);
  const Value activated = gate * op::Sigmoid(gate) * up;
  return linear(module / "down_proj", activated, config.hidden, config.mlp_bias);
}

Value layer(const Config& config, const Module& module, Value x, const Positions& at, Cache& cache) {
  Value normed = norm(config, module / "input_layernorm", x);
  x += attention(config, module / "self_attn", normed, at, cache);
  normed = norm(config, module / "post_attention_layernorm", x);
  return x + feed_forward(config, module / "mlp", normed);
}

}  // namespace

Model build_decoder(const Config& config, Checkpoint checkpoint, const Storage& storage, int opset) {
  GraphBuilder g("llama", {.opset = opset});
  Weights weights{g, std::move(checkpoint), storage};

  const Dim batch = "batch";
  const Dim sequence = "sequence";
  const Dim past = "past";
  const Value input_ids = g.add_input("input_ids", {DataType::Int64, {batch, sequence}});
  const Value attention_mask = g.add_input("attention_mask", {DataType::Int64, {batch, past + sequence}});
  const Value position_ids = g.add_input("position_ids", {DataType::Int64, {batch, sequence}});
  const Type cached(storage.dtype, {batch, config.key_value_heads, past, config.head_size});
  std::vector<Cache> caches;
  for (std::int64_t i = 0; i < config.layers; ++i) {
    const std::string name = "past_key_values." + std::to_string(i);
    caches.push_back({g.add_input(name + ".key", cached), g.add_input(name + ".value", cached)});
  }

  const Positions at = locate(config, position_ids, attention_mask, storage.dtype);
  const Value embedding = Module(weights, "model.embed_tokens").parameter("weight", {config.vocabulary, config.hidden});
  Value x = op::Gather(embedding, input_ids);
  for (std::size_t i = 0; i < caches.size(); ++i) {
    x = layer(config, {weights, "model.layers." + std::to_string(i)}, x, at, caches[i]);
  }
  x = norm(config, {weights, "model.norm"}, x);

  if (config.tied_head) weights.unused.erase("lm_head.weight");  // Some checkpoints store the shared matrix twice.
  g.add_output("logits", config.tied_head ? op::MatMul(x, op::Transpose(embedding))
                                          : linear({weights, "lm_head"}, x, config.vocabulary));
  for (std::size_t i = 0; i < caches.size(); ++i) {
    g.add_output("present." + std::to_string(i) + ".key", caches[i].key);
    g.add_output("present." + std::to_string(i) + ".value", caches[i].value);
  }

  weights.refuse_unused();
  return g.finish();
}

}  // namespace llama
