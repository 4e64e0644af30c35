#include "decoder.hpp"

#include <functional>
#include <numbers>
#include <onnxdet/onnxruntime.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace llama {
namespace {

using namespace onnxdet;
using example::Module;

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

/// What passes from layer to layer. The last update is kept apart, so that one operator can add it and normalize.
struct Stream {
  Value sum;
  bool is_fused;
  std::optional<Value> update{};
};

Value norm(const Config& config, const Module& module, Stream& stream) {
  const Value weight = module.parameter("weight", {config.hidden});
  const std::optional<Value> update = std::exchange(stream.update, std::nullopt);
  if (update && stream.is_fused) {
    const auto fused =
        contrib::SkipSimplifiedLayerNormalization(stream.sum, *update, weight, {.epsilon = config.norm_epsilon});
    stream.sum = fused.input_skip_bias_sum;
    return fused.output;
  }
  if (update) stream.sum += *update;
  return op::RMSNormalization(stream.sum, weight, {.epsilon = config.norm_epsilon});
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
  const Value angles = op::Cast(position_ids, DataType::Float)(ellipsis, newaxis) * frequencies(g, config);

  const Dim sequence = position_ids.shape()[1];
  const Dim total = attention_mask.shape()[1];
  const Value query = op::Range(g, 0, sequence, 1) + (total - sequence);
  const Value causal = op::Range(g, 0, total, 1) <= query(slice(), newaxis);
  const Value not_padding = op::Cast(attention_mask, DataType::Bool)(slice(), newaxis, newaxis);

  return {op::Cast(op::Cos(angles), dtype).hint("cos"), op::Cast(op::Sin(angles), dtype).hint("sin"),
          (causal & not_padding).hint("visible")};
}

/// Each is `[batch, sequence, heads*head_size]`.
struct Projections {
  Value query;
  Value key;
  Value value;
};

/// Turns the queries and keys by their positions, attends, and extends the cache. Every layer calls the same one.
using Attend = std::function<Value(const Projections& given, Cache& cache)>;

Value attend_to_visible(const Config& config, const Positions& at, const Projections& turned, Cache& cache) {
  const auto mixed = op::Attention(turned.query, turned.key, turned.value,
                                   {.attn_mask = at.visible,
                                    .kv_num_heads = config.key_value_heads,
                                    .past_key = cache.key,
                                    .past_value = cache.value,
                                    .q_num_heads = config.heads});
  cache = {mixed.present_key, mixed.present_value};
  return mixed.y;
}

Attend standard_attention(const Config& config, const Positions& at) {
  return [&config, at](const Projections& given, Cache& cache) {
    const Value query = op::RotaryEmbedding(given.query, at.cos, at.sin, {.num_heads = config.heads});
    const Value key = op::RotaryEmbedding(given.key, at.cos, at.sin, {.num_heads = config.key_value_heads});
    return attend_to_visible(config, at, {query, key, given.value}, cache);
  };
}

/// Left to itself GroupQueryAttention counts positions from 0 and expects padding on the right. So that this decoder
/// takes the same inputs as the other, every row is said to be full, and the mask and the angles are given apart.
Attend fused_attention(const Config& config, const Positions& at) {
  GraphBuilder& g = at.cos.builder();
  const auto scope = g.scope("positions");
  const Dim batch = at.cos.shape()[0];
  const Dim sequence = at.cos.shape()[1];
  const Value total = op::Cast(g.value(at.visible.shape()[3]), DataType::Int32);
  const Value last_keys = op::Expand(total - 1, {batch});
  // Not infinity, which would make NaN of a padding token's row, where nothing is visible.
  const Value bias = op::Cast(op::Where(at.visible, 0.0, -6e4), at.cos.dtype());
  // RotaryEmbedding looks its angles up in tables. Here each token has a row of its own.
  const Value rows = op::Reshape(op::Range(g, 0, batch * sequence, 1), {batch, sequence});
  const Value cos = op::Flatten(at.cos, {.axis = 2});
  const Value sin = op::Flatten(at.sin, {.axis = 2});

  return [=, &config](const Projections& given, Cache& cache) {
    const Value query = contrib::RotaryEmbedding(given.query, rows, cos, sin);
    const Value key = contrib::RotaryEmbedding(given.key, rows, cos, sin);
    try {
      const auto mixed = contrib::GroupQueryAttention(
          query, last_keys, total, config.key_value_heads, config.heads,
          {.attention_bias = bias, .key = key, .past_key = cache.key, .past_value = cache.value, .value = given.value});
      cache = {mixed.present_key, mixed.present_value};
      return mixed.output;
    } catch (const Error& error) {
      // Before release 1.22 it takes no mask. A refused call leaves the builder as it was.
      if (error.code() != ErrorCode::UnsupportedByTarget) throw;
      return attend_to_visible(config, at, {query, key, given.value}, cache);
    }
  };
}

Value attention(const Config& config, const Module& module, Value x, const Attend& attend, Cache& cache) {
  const auto project = [&](const char* name, std::int64_t heads) {
    return (module / name).linear(x, heads * config.head_size, config.attention_bias);
  };
  const Value query = project("q_proj", config.heads);
  const Value key = project("k_proj", config.key_value_heads);
  const Value mixed = attend({query, key, project("v_proj", config.key_value_heads)}, cache);
  return (module / "o_proj").linear(mixed, config.hidden, config.attention_bias);
}

Value feed_forward(const Config& config, const Module& module, Value x) {
  const Value gate = (module / "gate_proj").linear(x, config.intermediate, config.mlp_bias);
  const Value up = (module / "up_proj").linear(x, config.intermediate, config.mlp_bias);
  const Value activated = gate * op::Sigmoid(gate) * up;
  return (module / "down_proj").linear(activated, config.hidden, config.mlp_bias);
}

void layer(const Config& config, const Module& module, Stream& stream, const Attend& attend, Cache& cache) {
  Value normed = norm(config, module / "input_layernorm", stream);
  stream.update = attention(config, module / "self_attn", normed, attend, cache);
  normed = norm(config, module / "post_attention_layernorm", stream);
  stream.update = feed_forward(config, module / "mlp", normed);
}

}  // namespace

Model build_decoder(const Config& config, example::Checkpoint checkpoint, const Storage& storage,
                    const BuilderOptions& options) {
  GraphBuilder g("llama", options);
  // Older checkpoints store this table, which the config determines.
  std::erase_if(checkpoint, [](const auto& entry) { return entry.first.ends_with("rotary_emb.inv_freq"); });
  example::Weights weights{g, std::move(checkpoint), storage.dtype};
  const bool is_tied = config.tied_head && weights.tie("model.embed_tokens.weight", "lm_head.weight");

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
  const Attend attend = storage.fused ? fused_attention(config, at) : standard_attention(config, at);
  const Value embedding = Module(weights, "model.embed_tokens").parameter("weight", {config.vocabulary, config.hidden});
  Stream stream{embedding(input_ids), storage.fused};
  for (std::size_t i = 0; i < caches.size(); ++i) {
    layer(config, {weights, "model.layers." + std::to_string(i)}, stream, attend, caches[i]);
  }
  const Value x = norm(config, {weights, "model.norm"}, stream);

  g.add_output("logits", is_tied ? op::MatMul(x, op::Transpose(embedding))
                                 : Module(weights, "lm_head").linear(x, config.vocabulary, /*has_bias=*/false));
  for (std::size_t i = 0; i < caches.size(); ++i) {
    g.add_output("present." + std::to_string(i) + ".key", caches[i].key);
    g.add_output("present." + std::to_string(i) + ".value", caches[i].value);
  }

  weights.refuse_unused();
  return g.finish();
}

}  // namespace llama
