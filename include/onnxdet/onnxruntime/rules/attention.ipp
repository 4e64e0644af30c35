// Attention in onnxruntime's several forms, and its rotary positions.
//
// Queries and results are `[batch, length, heads*size]`. A cache is `[batch, heads, length, size]`; it either grows by
// the new keys, or is a buffer of fixed length that the node writes into.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/onnxruntime/rules/checks.hpp"
#include "onnxdet/onnxruntime/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace contrib_attention {

/// The sizes of the scores, which are `[batch, heads, length, total]`.
struct Scores {
  Dim batch;
  Dim heads;
  Dim length;
  Dim total;  ///< Of the keys, cached ones included.

  Shape shape() const { return {batch, heads, length, total}; }
};

inline Dim head_size(const InferenceContext& node, std::size_t input, const Dim& width, const Dim& heads) {
  return divide_evenly(width, heads, text({"the width of ", node.input_name(input), ", which its heads share,"}));
}

inline void check_attention_bias(const InferenceContext& node, std::size_t input, const Scores& scores) {
  expect_shape(node, input, {Dim::unknown(), Dim::unknown(), scores.length, scores.total});
  require_broadcast_to(node, input, scores.shape());
}

// Attention and QAttention, which project their own input

/// The widths of the queries, the keys and the values, side by side in the weights.
inline std::vector<Dim> projected_widths(const InferenceContext& node, const Dim& all) {
  if (list_length(node, "qkv_hidden_sizes") == 0) {
    return std::vector<Dim>(3, divide_evenly(all, 3, "the width of the weights, for queries, keys and values,"));
  }
  std::vector<Dim> widths = Shape(per_axis_attribute(node, "qkv_hidden_sizes", 3, 0)).dims();
  unify(widths[0], widths[1], "the widths of the queries and the keys in 'qkv_hidden_sizes'");
  expect_size(all, widths[0] + widths[1] + widths[2], "the width of the weights, the sum of 'qkv_hidden_sizes',");
  return widths;
}

/// Returns the scores. `mask` and `past` are the positions of those inputs.
inline Scores attend_to_self(InferenceContext& node, std::size_t mask, std::size_t past) {
  const Dim any = Dim::unknown();
  const Dim heads = bounded_attribute(node, "num_heads", 1);
  const Shape input = require_rank(node, 0, 3);
  const std::vector<Dim> widths =
      projected_widths(node, expect_shape(node, 2, {expect_shape(node, 1, {input[2], any})[1]})[0]);
  const Dim size = head_size(node, 1, widths[0], heads);
  const Dim value_size = head_size(node, 1, widths[2], heads);

  Scores scores{input[0], heads, input[1], input[1]};
  Dim cache_length = input[1];
  if (node.has_input(past)) {
    if (!node.has_output(1)) fail(ErrorCode::WrongArity, {node.input_name(past), " needs the output 'present'"});
    unify(size, value_size, "with a cache, the head sizes of the keys and the values");
    const Dim cached = expect_shape(node, past, {2, input[0], heads, any, size})[3];
    const bool is_buffer = node.int_attribute("past_present_share_buffer") != 0;
    scores.total = is_buffer ? any : cached + input[1];
    cache_length = is_buffer ? cached : scores.total;
  }
  const Dim& batch = scores.batch;
  // Ends; ends and starts; three kinds of offsets; a flag for each key, for each pair, or for each pair of a buffer.
  expect_any_shape(node, mask,
                   {{batch},
                    {2 * batch},
                    {3 * batch + 2},
                    {batch, scores.total},
                    {batch, 1},
                    {1, 1},
                    {batch, scores.length, scores.total},
                    {batch, 1, any, any}});
  node.set_shape(0, {batch, scores.length, widths[2]});
  node.set_shape(1, {2, batch, heads, cache_length, size});
  return scores;
}

inline void self_attention(InferenceContext& node) { check_attention_bias(node, 5, attend_to_self(node, 3, 4)); }

inline void quantized_self_attention(InferenceContext& node) {
  attend_to_self(node, 5, 8);
  expect_scalars(node, {3, 6});
  for (const std::size_t input : {4U, 7U}) expect_any_shape(node, input, {{}, {1}, {require_rank(node, 1, 2)[1]}});
}

// MultiHeadAttention, and its form for one token

struct Projected {
  Scores scores;  ///< As if there were no cache.
  Dim key_size;
  Dim value_size;
};

/// Inputs 0 to 2. Queries may hold the keys and values too, and keys the values; both may come split into heads.
inline Projected read_projections(const InferenceContext& node) {
  const Dim any = Dim::unknown();
  const Dim heads = bounded_attribute(node, "num_heads", 1);
  if (!node.has_input(1)) {
    expect_together(node, 1, 2);
    if (!node.shape(0).is_ranked()) return {{any, heads, any, any}, any, any};
    expect_any_shape(node, 0, {{any, any, any}, {any, any, heads, 3, any}});
    const Shape& all = node.shape(0);
    const Dim size = all.rank() == 5 ? all[4] : head_size(node, 0, all[2], 3 * heads);
    return {{all[0], heads, all[1], all[1]}, size, size};
  }
  const Shape query = require_rank(node, 0, 3);
  const Dim size = head_size(node, 0, query[2], heads);
  const auto with_keys = [&](const Dim& length, const Dim& value_size) {
    return Projected{{query[0], heads, query[1], length}, size, value_size};
  };
  if (!node.has_input(2)) return with_keys(expect_shape(node, 1, {query[0], any, heads, 2, size})[1], size);
  if (!expect_rank_in(node, 1, 3, 4)) return with_keys(any, any);
  if (node.shape(1).rank() == 4) {
    const Dim length = expect_shape(node, 1, {query[0], heads, any, size})[2];
    return with_keys(length, expect_shape(node, 2, {query[0], heads, length, size})[3]);
  }
  const Dim length = expect_shape(node, 1, {query[0], any, query[2]})[1];
  return with_keys(length, head_size(node, 2, expect_shape(node, 2, {query[0], length, any})[2], heads));
}

/// Where the two operators have their other inputs. The cached values follow the cached keys.
struct Positions {
  std::size_t bias;
  std::size_t mask;
  std::size_t attention_bias;
  std::size_t past_key;
  unsigned past_length;
};

inline Scores attend(InferenceContext& node, const Positions& at, bool is_buffer) {
  auto [scores, key_size, value_size] = read_projections(node);
  const Dim& batch = scores.batch;
  const Dim& heads = scores.heads;
  expect_shape(node, at.bias, {heads * (2 * key_size + value_size)});
  expect_together(node, at.past_key, at.past_key + 1);
  Dim cache_length = scores.total;
  if (node.has_input(at.past_key)) {
    Dim cached = expect_shape(node, at.past_key, {batch, heads, Dim::unknown(), key_size})[2];
    cached = expect_shape(node, at.past_key + 1, {batch, heads, cached, key_size})[2];
    expect_scalars(node, {at.past_length});
    scores.total = scores.total + (is_buffer ? only_element(node, at.past_length) : cached);
    cache_length = is_buffer ? cached : scores.total;
  }
  // In a buffer, the mask and the bias may cover either its whole length or the part in use.
  const Dim covered = is_buffer ? Dim::unknown() : scores.total;
  expect_any_shape(node, at.mask, {{batch}, {3 * batch + 2}, {batch, covered}, {batch, scores.length, covered}});
  check_attention_bias(node, at.attention_bias, {batch, heads, scores.length, covered});
  node.set_shape(0, {batch, scores.length, heads * value_size});
  node.set_shape(1, {batch, heads, cache_length, key_size});
  node.set_shape(2, {batch, heads, cache_length, value_size});
  node.set_type(3, {node.dtype(0), scores.shape()});
  return scores;
}

inline void multi_head(InferenceContext& node) { attend(node, {3, 4, 5, 6, 8}, node.has_input(8)); }

inline void multi_head_step(InferenceContext& node) {
  const Scores scores = attend(node, {10, 3, 4, 5, 7}, node.int_attribute("past_present_share_buffer") != 0);
  expect_size(scores.length, 1, "the number of queries");
}

// GroupQueryAttention and SparseAttention

struct Groups {
  Dim batch;
  Dim length;
  Dim heads;
  Dim key_heads;
  Dim size;
};

/// Inputs 0 to 2. Without keys, the queries hold the keys and the values too. Sets output 0.
inline Groups read_groups(InferenceContext& node) {
  const Dim heads = bounded_attribute(node, "num_heads", 1);
  const Dim key_heads = bounded_attribute(node, "kv_num_heads", 1);
  divide_evenly(heads, key_heads, "attribute 'num_heads', since groups of heads share the key heads,");
  expect_together(node, 1, 2);
  const Shape query = require_rank(node, 0, 3);
  const Dim size = head_size(node, 0, query[2], node.has_input(1) ? heads : heads + 2 * key_heads);
  divide_evenly(size, 8, "the size of a head");
  expect_shape(node, 2, expect_shape(node, 1, {query[0], query[1], key_heads * size}));
  node.set_shape(0, {query[0], query[1], node.has_input(1) ? query[2] : heads * size});
  return {query[0], query[1], heads, key_heads, size};
}

/// The cosines at `cosines`, and the sines after them.
inline void check_angles(const InferenceContext& node, std::size_t cosines, const Dim& size) {
  expect_together(node, cosines, cosines + 1);
  if (!node.has_input(cosines)) {
    if (node.int_attribute("do_rotary") != 1) return;
    fail(ErrorCode::WrongArity, {"attribute 'do_rotary' needs ", node.input_name(cosines)});
  }
  divide_evenly(size, 16, "with rotary positions, the size of a head");
  const Dim pairs = expect_shape(node, cosines + 1, {Dim::unknown(), require_rank(node, cosines, 2)[1]})[1];
  divide_evenly(pairs, 8, "the width of " + node.input_name(cosines));
  if (proven_at_most(size + 1, 2 * pairs)) {
    fail(ErrorCode::ShapeMismatch, {node.input_name(cosines), " turns ", pairs, " pairs, but a head has size ", size});
  }
}

inline void group_query(InferenceContext& node) {
  const Dim any = Dim::unknown();
  const Groups given = read_groups(node);
  check_angles(node, 7, given.size);
  expect_together(node, 3, 4);
  expect_scalars(node, {6});
  expect_rank_in(node, 5, 1);
  expect_size(node.shape(5).element_count(), given.batch, "the number of elements of " + node.input_name(5));
  expect_shape(node, 9, {given.batch, any});
  expect_shape(node, 11, {given.heads});

  const Scores scores{given.batch, given.heads, given.length, only_element(node, 6)};
  check_attention_bias(node, 10, scores);
  if (node.has_output(3) != (node.int_attribute("qk_output") != 0)) {
    fail(ErrorCode::WrongArity, {"the scores must be an output exactly when attribute 'qk_output' asks for them"});
  }
  if (proven_at_most(2, given.batch) && proven_at_most(2, given.length) &&
      proven_different(given.length, scores.total)) {
    fail(ErrorCode::ShapeMismatch,
         {"several tokens can follow cached ones only in a batch of 1, not of ", given.batch});
  }
  for (const std::size_t angles : {7U, 8U}) {
    if (!proven_at_most(require_rank(node, angles, 2)[0] + 1, scores.total)) continue;
    fail(ErrorCode::ShapeMismatch,
         {node.input_name(angles), " has shape ", node.shape(angles), ", but there are ", scores.total, " positions"});
  }
  node.set_shape(3, scores.shape());
  const Dim stored_size = node.int_attribute("kv_cache_bit_width") == 4 ? given.size / 2 : given.size;
  const Shape past = expect_shape(node, 4, expect_shape(node, 3, {given.batch, given.key_heads, any, stored_size}));
  // The cache is a buffer if it is long enough, and otherwise grows.
  Dim length = node.has_input(3) ? maximum(past[2], scores.total) : scores.total;
  if (node.int_attribute("sliding_window_cache") != 0) length = node.has_input(3) ? past[2] : any;
  const Type present(node.dtype(node.has_input(3) ? 3 : 0), {past[0], past[1], length, past[3]});
  node.set_type(1, present);
  node.set_type(2, present);
}

inline void sparse(InferenceContext& node) {
  const Dim any = Dim::unknown();
  const Groups given = read_groups(node);
  check_angles(node, 9, given.size);
  const Dim layouts = expect_shape(node, 6, {require_rank(node, 5, 2)[0], any})[0];
  divide_evenly(given.heads, layouts, "attribute 'num_heads', since the heads share the layouts,");
  expect_scalars(node, {7});
  expect_shape(node, 8, {given.batch});
  const Shape cache = expect_shape(node, 4, expect_shape(node, 3, {given.batch, given.key_heads, any, given.size}));
  node.set_shape(1, cache);
  node.set_shape(2, cache);
}

// The others

/// Unlike ONNX's, it may have more value heads than query heads, and fewer key heads than either.
inline void linear(InferenceContext& node) {
  const std::string_view rule = enum_attribute(node, "update_rule", {"linear", "gated", "delta", "gated_delta"});
  const std::int64_t query_heads = bounded_attribute(node, "q_num_heads", 1);
  const std::int64_t heads = bounded_attribute(node, "kv_num_heads", 1);
  const std::int64_t most_heads = std::max(query_heads, heads);
  divide_evenly(most_heads, std::min(query_heads, heads), "the larger of 'q_num_heads' and 'kv_num_heads'");
  const Shape query = require_rank(node, 0, 3);
  const Dim key_size = head_size(node, 0, query[2], query_heads);
  const Shape tokens = {query[0], query[1], Dim::unknown()};
  const Dim key_heads = divide_evenly(expect_shape(node, 1, tokens)[2], key_size, "the width of " + node.input_name(1));
  divide_evenly(heads, key_heads, "attribute 'kv_num_heads', since groups of heads share the key heads,");
  const Dim value_size = head_size(node, 2, expect_shape(node, 2, tokens)[2], heads);

  const auto check_gate = [&](std::size_t input, bool needed, const Dim& narrow, const Dim& wide) {
    if (!needed) return;
    if (!node.has_input(input))
      fail(ErrorCode::WrongArity, {"the rule ", quote(rule), " needs ", node.input_name(input)});
    expect_any_shape(node, input, {{query[0], query[1], narrow}, {query[0], query[1], wide}});
  };
  check_gate(4, rule.starts_with("gated"), heads, heads * key_size);
  check_gate(5, rule.ends_with("delta"), 1, heads);
  node.set_shape(0, {query[0], query[1], most_heads * value_size});
  if (node.int_attribute("state_window") != 0)
    return node.set_type(1, {node.dtype(node.has_input(3) ? 3 : 0), Shape::unranked()});
  node.set_type(
      1, {node.dtype(node.has_input(3) ? 3 : 0), expect_shape(node, 3, {query[0], heads, key_size, value_size})});
}

inline void rotary_embedding(InferenceContext& node) {
  node.set_shape(0, node.shape(0));
  const Dim pairs = expect_shape(node, 3, require_rank(node, 2, 2))[1];
  const std::int64_t turned = node.int_attribute("rotary_embedding_dim");
  const std::int64_t heads = turned > 0 ? bounded_attribute(node, "num_heads", 1) : node.int_attribute("num_heads");
  if (!expect_rank_in(node, 0, 3, 4)) return;
  const Shape& input = node.shape(0);
  expect_any_shape(node, 1, {{}, {1}, {input[0], input[-2]}});
  const Dim width = input.rank() == 4 ? input[1] * input[3] : input[2];
  if (turned <= 0) {
    if (input.rank() == 4) expect_shape(node, 2, {Dim::unknown(), input[3] / 2});
    divide_evenly(width, 2 * pairs, "the width of the input, which holds heads twice as wide as the cosines,");
    return;
  }
  const Dim size = head_size(node, 0, width, heads);
  expect_any_shape(node, 2, {{Dim::unknown(), turned / 2}, {Dim::unknown(), size / 2}});
  if (proven_at_most(size + 1, turned)) {
    fail(ErrorCode::InvalidAttribute, {"attribute 'rotary_embedding_dim' is ", turned, ", but a head has size ", size});
  }
}

/// A cache that goes in at input `Past` must come out, in the outputs up to `Last`.
template <std::size_t Past, std::size_t Last>
inline constexpr Traits caching{
    .output_count = [](const NodeOutline& node) -> std::int64_t { return node.has_input(Past) ? Last + 1 : 1; },
    .needs_output = [](const NodeOutline& node, std::size_t output) { return node.has_input(Past) && output <= Last; }};

/// The kernel wants the scores as an output exactly when an attribute asks for them.
inline bool gives_scores(const NodeOutline& node, std::string_view attribute) {
  const Attribute* mode = node.attribute(attribute);
  return mode != nullptr && (mode->is_reference() || mode->kind() != AttributeKind::Int || mode->as_int() != 0);
}

inline constexpr Traits grouped{
    .output_count = [](const NodeOutline& node) -> std::int64_t { return gives_scores(node, "qk_output") ? 4 : 3; },
    .why_no_output = [](const NodeOutline& node, std::size_t /*output*/) -> std::string_view {
      return gives_scores(node, "qk_output") ? "" : "it exists only with qk_output";
    },
    // The releases before 1.27 require the cache outputs.
    .needs_output = [](const NodeOutline& node,
                       std::size_t output) { return output < 3 || gives_scores(node, "qk_output"); }};
inline constexpr Traits stepping{
    .output_count = [](const NodeOutline& node) -> std::int64_t {
      return gives_scores(node, "output_qk") ? 4 : node.has_input(5) ? 3 : 1;
    },
    .why_no_output = [](const NodeOutline& node, std::size_t output) -> std::string_view {
      return output < 3 || gives_scores(node, "output_qk") ? "" : "it exists only with output_qk";
    },
    .needs_output =
        [](const NodeOutline& node, std::size_t output) {
          return output == 3 ? gives_scores(node, "output_qk") : node.has_input(5);
        }};

inline constexpr RuleEntry rules[] = {
    {"Attention", self_attention, caching<4, 1>},
    {"DecoderMaskedMultiHeadAttention", multi_head_step, stepping},
    {"GroupQueryAttention", group_query, grouped},
    {"LinearAttention", linear},
    {"MultiHeadAttention", multi_head, caching<6, 2>},
    {"QAttention", quantized_self_attention, caching<8, 1>},
    {"RotaryEmbedding", rotary_embedding},
    {"SparseAttention", sparse},
};

}  // namespace contrib_attention

ONNXDET_API RuleTable contrib_attention_rules() { return contrib_attention::rules; }

}  // namespace onnxdet::inline v1::detail
