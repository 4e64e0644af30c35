#include "model.hpp"

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace whisper {
namespace {

using namespace onnxdet;
using example::Module;
using example::Weights;

/// What queries attend to. Each is `[batch, heads, length, head_size]`.
struct Memory {
  Value keys;
  Value values;
};

std::string layer_name(std::int64_t index) { return "layers." + std::to_string(index); }

Value norm(const Module& module, Value x) {
  const Shape width{x.shape()[-1]};
  return op::LayerNormalization(x, module.parameter("weight", width), {.b = module.parameter("bias", width)});
}

Value project_to_heads(const Module& module, Value x, std::int64_t heads, bool has_bias = true) {
  const Dim width = x.shape()[-1];
  const Value split = op::Reshape(module.linear(x, width, has_bias), {0, 0, heads, width / heads});
  return op::Transpose(split, {.perm = {0, 2, 1, 3}});
}

Memory memorize(const Module& attention, Value x, std::int64_t heads) {
  const Value keys = project_to_heads(attention / "k_proj", x, heads, /*has_bias=*/false);
  return {keys, project_to_heads(attention / "v_proj", x, heads)};
}

Value attend(const Module& attention, Value x, const Memory& memory, std::optional<Value> visible = std::nullopt) {
  const Dim width = x.shape()[-1];
  const Value queries = project_to_heads(attention / "q_proj", x, memory.keys.shape()[1].size());
  const Value mixed = op::Attention(queries, memory.keys, memory.values, {.attn_mask = visible});
  const Value joined = op::Reshape(op::Transpose(mixed, {.perm = {0, 2, 1, 3}}), {0, 0, width});
  return (attention / "out_proj").linear(joined, width, /*has_bias=*/true);
}

Value feed_forward(const Module& layer, Value x, std::int64_t intermediate) {
  const Value normed = norm(layer / "final_layer_norm", x);
  const Value inner = op::Gelu((layer / "fc1").linear(normed, intermediate, /*has_bias=*/true));
  return (layer / "fc2").linear(inner, x.shape()[-1], /*has_bias=*/true);
}

Value convolve(const Module& module, Value x, std::int64_t channels, int stride) {
  const Value filters = module.parameter("weight", {channels, x.shape()[1], 3});
  return op::Gelu(
      op::Conv(x, filters, {.b = module.parameter("bias", {channels}), .pads = {1, 1}, .strides = {stride}}));
}

Value encode(const Config& config, const Module& encoder, Value features) {
  Value x = convolve(encoder / "conv1", features, config.width, 1);
  x = convolve(encoder / "conv2", x, config.width, 2);
  x = op::Transpose(x, {.perm = {0, 2, 1}});
  x += (encoder / "embed_positions").parameter("weight", {config.encoder.positions, config.width});
  for (std::int64_t i = 0; i < config.encoder.layers; ++i) {
    const Module layer = encoder / layer_name(i);
    const Value normed = norm(layer / "self_attn_layer_norm", x);
    const Memory memory = memorize(layer / "self_attn", normed, config.encoder.heads);
    x += attend(layer / "self_attn", normed, memory);
    x += feed_forward(layer, x, config.encoder.intermediate);
  }
  return norm(encoder / "layer_norm", x);
}

/// Gives the state of the last of the embedded tokens `x`, and appends them all to the caches.
Value decode(const Config& config, const Module& decoder, Value x, const std::vector<Memory>& audio,
             std::vector<Memory>& caches) {
  GraphBuilder& g = x.builder();
  const Value known = op::Range(g, 0, caches[0].keys.size(2) + x.size(1), 1);
  const Value positions = known(slice(caches[0].keys.size(2), {}));
  const Value visible = known <= positions(slice(), newaxis);
  x += (decoder / "embed_positions").parameter("weight", {config.decoder.positions, config.width})(positions);

  for (std::size_t i = 0; i < caches.size(); ++i) {
    const Module layer = decoder / layer_name(static_cast<std::int64_t>(i));
    Value normed = norm(layer / "self_attn_layer_norm", x);
    const Memory added = memorize(layer / "self_attn", normed, config.decoder.heads);
    caches[i] = {op::Concat({caches[i].keys, added.keys}, 2), op::Concat({caches[i].values, added.values}, 2)};
    x += attend(layer / "self_attn", normed, caches[i], visible);
    normed = norm(layer / "encoder_attn_layer_norm", x);
    x += attend(layer / "encoder_attn", normed, audio[i]);
    x += feed_forward(layer, x, config.decoder.intermediate);
  }
  return norm(decoder / "layer_norm", x(slice(), -1));
}

/// Scans the tokens and their logits. The first step reads the whole prompt, and each later one the token just chosen.
Values generate(const Config& config, Weights& weights, Value encoded, Value prompt, Value most_steps) {
  GraphBuilder& g = weights.g;
  const Shape table{config.vocabulary, config.width};
  const bool is_tied = config.tied_head && weights.tie("model.decoder.embed_tokens.weight", "proj_out.weight");
  const Value embedding = Module(weights, "model.decoder.embed_tokens").parameter("weight", table);
  const Value head = op::Transpose(is_tied ? embedding : Module(weights, "proj_out").parameter("weight", table));

  const Dim batch = prompt.shape()[0];
  const auto cache_shape = [&](const Dim& length) {
    return Shape{batch, config.decoder.heads, length, config.width / config.decoder.heads};
  };
  const op::Carried empty_cache(op::ConstantOfShape(g, cache_shape(0)), {DataType::Float, cache_shape("past")});
  std::vector<op::Carried> initial{{prompt, {DataType::Int64, {batch, "unread"}}}, op::Expand(g, false, {batch})};
  // The keys and values of the audio are the same at every step, so they are computed before the loop.
  std::vector<Memory> audio;
  const Module decoder(weights, "model.decoder");
  for (std::int64_t i = 0; i < config.decoder.layers; ++i) {
    audio.push_back(memorize(decoder / (layer_name(i) + ".encoder_attn"), encoded, config.decoder.heads));
    initial.insert(initial.end(), 2, empty_cache);
  }

  const auto step = [&](Value, const Values& carried) {
    const Value unread = carried[0];
    Value has_ended = carried[1];
    std::vector<Memory> caches;
    for (std::size_t i = 2; i < carried.size(); i += 2) caches.push_back({carried[i], carried[i + 1]});

    const Value logits = op::MatMul(decode(config, decoder, embedding(unread), audio, caches), head);
    const Value token = op::Where(has_ended, config.end_token, op::ArgMax(logits, {.axis = 1, .keepdims = false}));
    has_ended |= token == config.end_token;

    Values next{token(slice(), newaxis), has_ended};
    for (const Memory& cache : caches) next.insert(next.end(), {cache.keys, cache.values});
    return op::LoopStep{
        .carried = next, .cond = !op::ReduceMin(has_ended, {.keepdims = false}), .scanned = {token, logits}};
  };
  return op::Loop(g, initial, step, {.m = most_steps}).scanned;
}

}  // namespace

Model build_model(const Config& config, example::Checkpoint checkpoint, int opset) {
  GraphBuilder g("whisper", {.opset = opset});
  Weights weights{g, std::move(checkpoint)};
  const Value features =
      g.add_input("input_features", {DataType::Float, {"batch", config.mel_bins, 2 * config.encoder.positions}});
  const Value prompt = g.add_input("prompt", {DataType::Int64, {"batch", "prompt_length"}});
  const Value max_new_tokens = g.add_input("max_new_tokens", {DataType::Int64, {}});

  const Value encoded = encode(config, {weights, "model.encoder"}, features);
  const Value most_steps = op::Min({max_new_tokens, config.decoder.positions - prompt.size(1)});
  const Values steps = generate(config, weights, encoded, prompt, most_steps);
  g.add_output("tokens", op::Transpose(steps[0]));
  g.add_output("logits", op::Transpose(steps[1], {.perm = {1, 0, 2}}));

  weights.refuse_unused();
  return g.finish();
}

}  // namespace whisper
