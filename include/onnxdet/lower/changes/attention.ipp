// Attention, RotaryEmbedding and LinearAttention, in the operators that came before them.
//
// Any size may be symbolic, and a batch, a sequence or a cache may be empty. So no Reshape here has a -1, and a size
// that may be 0 only ever replaces one that is 0 with it, which is what a 0 in the target copies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/lower/adapt.hpp"
#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail {
namespace attention_adapters {

/// From `[batch, length, heads*size]` to `[batch, length, heads, size]`.
inline ValueId unpack(Rewrite& node, ValueId x, std::int64_t heads) {
  return node.op("Reshape", {x, list_of(node, {0, 0, heads, compute(node, "Div", {node.size_of(x, 2), heads})})});
}

inline ValueId swap_heads_and_length(Rewrite& node, ValueId x) {
  return node.op("Transpose", {x}, {{"perm", {0, 2, 1, 3}}});
}

/// Scaling the queries alone keeps the scores from overflowing, and leaves a long cache untouched. The graph takes
/// the root, so that no arithmetic of this machine reaches the bytes.
inline ValueId scale_queries(Rewrite& node, ValueId queries, ValueId head_size, bool is_stated) {
  if (is_stated) return node.op("Mul", {queries, node.literal_like(node.float_attribute("scale"), queries)});
  const ValueId root = node.op("Sqrt", {node.cast(head_size, working_type(node.dtype(queries)))});
  return node.op("Div", {queries, node.cast_like(root, queries)});
}

/// What hides a key. It is finite, so that a query that sees no key makes no NaN on the way, which a gradient would
/// keep. In float16 it leaves room for the score that it is added to.
inline Tensor finite_penalty(DataType dtype) {
  if (dtype == DataType::Float16) return Tensor::scalar(-32768);
  const std::uint64_t lowest = element_bits(infinite_float(true).cast(dtype))[0] - 1;
  return tensor_from_bits(dtype, {}, {&lowest, 1});
}

/// One Attention node.
class Attention {
 public:
  enum Input : std::uint8_t { Query, Key, Value, Mask, PastKey, PastValue, Lengths };

  explicit Attention(Rewrite& node) : node_(node) {}

  /// `pads_mask` is the meaning from opset 24: a mask hides the keys that it stops short of.
  void decompose(bool pads_mask) {
    const ValueId keys = with_past(Key, PastKey);
    const ValueId values = with_past(Value, PastValue);
    const ValueId head_size = size_of_head(Query);
    const ValueId queries = scale_queries(node_, heads_first(Query), head_size, node_.attribute("scale") != nullptr);
    const ValueId products = multiply_by_head(queries, node_.op("Transpose", {keys}, {{"perm", {0, 1, 3, 2}}}));
    const ValueId capped = cap(products);

    const ValueId zero = node_.literal_like(Tensor::scalar(0), queries);
    const auto masked = [&](const Tensor& hidden) {
      const ValueId bias = join_masks(zero, hidden, pads_mask);
      return bias == zero ? capped : node_.op("Add", {capped, bias});
    };
    ValueId weights = masked(finite_penalty(node_.dtype(queries)));
    if (node_.attribute("softmax_precision") != nullptr) {
      weights = node_.cast(weights, dtype_named(node_, "softmax_precision"));
    }
    weights = node_.cast_like(node_.op("Softmax", {weights}), queries);

    ValueId y = multiply_by_head(weights, node_.cast_like(values, queries));
    if (may_hide_every_key()) {
      const ValueId endless = node_.literal_like(infinite_float(true), queries);
      const ValueId highest =
          node_.op("ReduceMax", {join_masks(zero, infinite_float(true), pads_mask), node_.integers({-1})});
      const ValueId sees_nothing = node_.op("Equal", {highest, endless});
      y = node_.op("Where", {sees_nothing, zero, y});
      weights = node_.op("Where", {sees_nothing, zero, weights});
    }
    if (is_packed()) {
      const ValueId width = compute(node_, "Mul", {heads(Query), size_of_head(Value)});
      y = node_.op("Reshape", {swap_heads_and_length(node_, y), list_of(node_, {0, 0, width})});
    }
    const auto present = [&](ValueId all, Input given) {
      return all == node_.input(given) ? node_.op("Identity", {all}) : all;
    };
    const std::int64_t stage = node_.int_attribute("qk_matmul_output_mode");
    const ValueId shown = stage == 2 ? masked(infinite_float(true)) : stage == 3 ? weights : capped;
    node_.replace({y, present(keys, Key), present(values, Value), stage == 0 ? products : shown});
  }

  bool mask_covers_keys() const {
    const Dim past = node_.has_input(PastKey) ? node_.dim(node_.input(PastKey), 2) : Dim(0);
    return proven_equal(node_.dim(node_.input(Mask), -1), past + node_.dim(node_.input(Key), length_axis));
  }

  /// `mask` has the shape of the node's own, and is bool or of the type of the queries.
  ValueId pad_to_keys(ValueId mask) {
    const ValueId missing = compute(node_, "Sub", {key_count(), node_.size_of(node_.input(Mask), -1)});
    const ValueId hidden =
        node_.dtype(mask) == DataType::Bool ? ValueId::none : node_.literal_like(infinite_float(true), mask);
    return node_.op("Pad", {mask, list_of(node_, {0, missing}), hidden, node_.integers({-1})});
  }

  /// How many keys before and after its own a query sees. A negative number is no limit.
  std::int64_t window(std::string_view side) const {
    const std::string name = text({side, "_window_size"});
    return node_.attribute(name) != nullptr ? node_.int_attribute(name) : -1;
  }
  bool has_window() const { return window("left") >= 0 || window("right") >= 0; }

  ValueId key_count() { return compute(node_, "Add", {past_count(), length(Key)}); }

 private:
  static constexpr std::int64_t length_axis = -2;  ///< Whether or not the heads are packed into the last axis.

  bool is_packed() const { return node_.rank(node_.input(Query)) == 3; }
  ValueId past_count() { return node_.has_input(PastKey) ? node_.size_of(node_.input(PastKey), 2) : node_.integer(0); }
  ValueId length(Input input) { return node_.size_of(node_.input(input), length_axis); }
  std::int64_t stated_heads(Input input) const {
    return node_.int_attribute(input == Query ? "q_num_heads" : "kv_num_heads");
  }
  ValueId heads(Input input) {
    return is_packed() ? node_.integer(stated_heads(input)) : node_.size_of(node_.input(input), 1);
  }
  ValueId size_of_head(Input input) {
    const ValueId last = node_.size_of(node_.input(input), -1);
    return is_packed() ? compute(node_, "Div", {last, heads(input)}) : last;
  }

  ValueId heads_first(Input input) {
    const ValueId x = node_.input(input);
    return is_packed() ? swap_heads_and_length(node_, unpack(node_, x, stated_heads(input))) : x;
  }

  ValueId with_past(Input input, Input past) {
    const ValueId x = heads_first(input);
    return node_.has_input(past) ? node_.op("Concat", {node_.input(past), x}, {{"axis", 2}}) : x;
  }

  /// `rows` has the heads of the queries, and `shared` those of the keys. The rows of the heads that share one are
  /// stacked into one matrix, so that the cache is not copied for each.
  ValueId multiply_by_head(ValueId rows, ValueId shared) {
    const bool is_one_to_one = is_packed()
                                   ? stated_heads(Query) == stated_heads(Key)
                                   : proven_equal(node_.dim(node_.input(Query), 1), node_.dim(node_.input(Key), 1));
    if (is_one_to_one) return node_.op("MatMul", {rows, shared});
    const ValueId count = length(Query);
    const ValueId height = compute(node_, "Mul", {compute(node_, "Div", {heads(Query), heads(Key)}), count});
    const ValueId stacked = node_.op("Reshape", {rows, list_of(node_, {0, heads(Key), height, 0})});
    return node_.op("Reshape", {node_.op("MatMul", {stacked, shared}), list_of(node_, {0, heads(Query), count, 0})});
  }

  ValueId cap(ValueId scores) {
    const Tensor stated = node_.float_attribute("softcap");
    const std::uint64_t bits = element_bits(stated)[0];
    if (bits == 0 || bits > INT32_MAX) return scores;  // Not positive.
    const ValueId limit = node_.literal_like(stated, scores);
    return node_.op("Mul", {node_.op("Tanh", {node_.op("Div", {scores, limit})}), limit});
  }

  /// Such a query, as a padding token is, gives zeros. A causal mask alone leaves each query the first key.
  bool may_hide_every_key() const {
    if (window("left") >= 0 || (has_window() && node_.has_input(Mask))) return true;
    if (!node_.has_input(Mask) || node_.has_input(Lengths)) return node_.has_input(Lengths);
    const Tensor* mask = node_.constant(Mask);
    if (mask == nullptr || mask->shape().rank() == 0 || mask->element_count() == 0) return true;
    if (mask->dtype() != DataType::Bool && !is_floating(mask->dtype())) return false;
    const std::uint64_t hidden =
        mask->dtype() == DataType::Bool ? 0 : element_bits(infinite_float(true).cast(mask->dtype()))[0];
    const std::vector<std::uint64_t> bits = element_bits(*mask);
    const auto width = static_cast<std::size_t>(mask->shape()[-1].size());
    for (std::size_t start = 0; start < bits.size(); start += width) {
      const auto row = std::span(bits).subspan(start, node_.flag("is_causal") ? 1 : width);
      if (all_of(row, [&](std::uint64_t item) { return item == hidden; })) return true;
    }
    return false;
  }

  /// The masks are joined before they meet the scores, as they seldom have an axis for the heads. `hidden` is what
  /// false stands for. Without a mask the result is `zero`.
  ValueId join_masks(ValueId zero, const Tensor& hidden, bool pads_mask) {
    ValueId bias = zero;
    if (node_.has_input(Mask)) {
      const ValueId mask = node_.input(Mask);
      bias = node_.dtype(mask) == DataType::Bool ? node_.op("Where", {mask, zero, node_.literal_like(hidden, zero)})
                                                 : node_.cast_like(mask, zero);
      if (pads_mask && !mask_covers_keys()) bias = pad_to_keys(bias);
    }
    const bool is_causal = node_.flag("is_causal");
    const bool is_by_place = is_causal || has_window();
    const ValueId places = is_by_place || node_.has_input(Lengths) ? count_to(node_, key_count()) : ValueId::none;
    ValueId ends = ValueId::none;
    if (node_.has_input(Lengths)) {
      ends = node_.op("Unsqueeze", {node_.input(Lengths), node_.integers({1, 2, 3})});
      bias = node_.op("Where", {node_.op("Less", {places, ends}), bias, node_.literal_like(hidden, zero)});
    }
    if (!is_by_place) return bias;
    ValueId own = node_.op("Unsqueeze", {count_to(node_, length(Query)), node_.integers({1})});
    if (node_.has_input(PastKey)) own = node_.op("Add", {own, past_count()});
    // In a cache of fixed size the last query is for the last key that counts.
    if (ends != ValueId::none) own = node_.op("Add", {own, node_.op("Sub", {ends, length(Query)})});
    const auto hide_where_greater = [&](ValueId a, ValueId b) {
      bias = node_.op("Where", {node_.op("Greater", {a, b}), node_.literal_like(infinite_float(true), zero), bias});
    };
    const auto hide_past = [&](std::int64_t distance, ValueId from, ValueId to) {
      if (distance < 0) return;
      const ValueId distances = node_.op("Sub", {to, from});
      hide_where_greater(distances, node_.integer(distance));
    };
    hide_past(window("left"), places, own);
    is_causal ? hide_where_greater(places, own) : hide_past(window("right"), own, places);
    return bias;
  }

  Rewrite& node_;
};

inline void attention(Rewrite& node) { Attention(node).decompose(false); }

// At 23 a mask whose last size is 1 holds for every key. At 24 it holds for the first, and hides the others.

inline void pad_mask(Rewrite& node) {
  if (node.target() < 23 || node.has_input(Attention::Lengths)) return Attention(node).decompose(true);
  if (!node.has_input(Attention::Mask) || Attention(node).mask_covers_keys()) return;
  ValueId mask = node.input(Attention::Mask);
  if (node.dtype(mask) != DataType::Bool) mask = node.cast_like(mask, node.input(Attention::Query));
  node.set_input(Attention::Mask, Attention(node).pad_to_keys(mask));
}

inline void broadcast_mask(Rewrite& node) {
  const ValueId mask = node.input(Attention::Mask);
  if (mask == ValueId::none || proven_different(node.dim(mask, -1), 1) || Attention(node).mask_covers_keys()) return;
  node.set_input(Attention::Mask, node.op("Expand", {mask, list_of(node, {Attention(node).key_count()})}));
}

inline void without_window(Rewrite& node) {
  if (Attention(node).has_window()) return Attention(node).decompose(true);
  node.drop("left_window_size");
  node.drop("right_window_size");
}

/// The channels of a head form pairs, each of which turns as a point in the plane does.
inline void rotary_embedding(Rewrite& node) {
  const ValueId given = node.input(0);
  const bool is_packed = node.rank(given) == 3;
  const ValueId x = is_packed ? unpack(node, given, node.int_attribute("num_heads")) : given;
  const auto for_each_head = [&](std::size_t table) {
    const ValueId rows = node.has_input(3) ? node.op("Gather", {node.input(table), node.input(3)}) : node.input(table);
    return node.op("Unsqueeze", {rows, node.integers({is_packed ? 2 : 1})});
  };
  const ValueId cosine = for_each_head(1);
  const ValueId sine = for_each_head(2);
  const auto channels = [&](const Extent& start, const Extent& end, std::int64_t step) {
    const ValueId steps = step == 1 ? ValueId::none : node.integers({step});
    return node.op("Slice", {x, list_of(node, {start}), list_of(node, {end}), node.integers({3}), steps});
  };
  const std::int64_t part = node.int_attribute("rotary_embedding_dim");
  const ValueId turned = part != 0 ? node.integer(part) : node.size_of(x, 3);
  const ValueId half = compute(node, "Div", {turned, 2});
  const bool alternates = node.int_attribute("interleaved") != 0;
  const ValueId a = alternates ? channels(0, turned, 2) : channels(0, half, 1);
  const ValueId b = alternates ? channels(1, turned, 2) : channels(half, turned, 1);

  std::vector<ValueId> pieces{node.op("Sub", {node.op("Mul", {a, cosine}), node.op("Mul", {b, sine})}),
                              node.op("Add", {node.op("Mul", {b, cosine}), node.op("Mul", {a, sine})})};
  if (alternates) {
    for (ValueId& piece : pieces) piece = node.op("Unsqueeze", {piece, node.integers({4})});
    pieces = {node.op("Reshape", {node.op("Concat", pieces, {{"axis", 4}}), list_of(node, {0, 0, 0, turned})})};
  }
  if (part != 0 && node.dim(x, 3) != part) pieces.push_back(channels(part, INT64_MAX, 1));
  const ValueId y = pieces.size() == 1 ? pieces[0] : node.op("Concat", pieces, {{"axis", 3}});
  node.replace({is_packed ? node.op("Reshape", {y, list_of(node, {0, 0, node.size_of(given, 2)})}) : y});
}

/// One token of LinearAttention. The state is `[batch, heads, key size, value size]`. After it come the queries of
/// each head, a key and a value as rows, and then the decay and the rate, where the update rule has them.
inline std::vector<ValueId> update_state(Rewrite& node, std::span<const ValueId> given) {
  const ValueId state = node.has_input(4) ? node.op("Mul", {given[0], given[4]}) : given[0];
  const ValueId key = given[2];
  ValueId news = given[3];
  if (node.has_input(5)) news = node.op("Mul", {node.op("Sub", {news, node.op("MatMul", {key, state})}), given.back()});
  const ValueId key_column = node.op("Transpose", {key}, {{"perm", {0, 1, 3, 2}}});
  const ValueId next = node.op("Add", {state, node.op("Mul", {key_column, news})});
  return {next, node.op("MatMul", {given[1], next})};
}

/// A Scan over the tokens, in float, since the state gathers the rounding of every step.
inline void linear_attention(Rewrite& node) {
  const std::int64_t heads = node.int_attribute("kv_num_heads");
  const std::int64_t query_heads = node.int_attribute("q_num_heads");
  const auto floats = [&](std::size_t input) { return node.cast(node.input(input), DataType::Float); };
  const auto widened = [&](ValueId x, const Integers& axes) { return node.op("Unsqueeze", {x, node.integers(axes)}); };
  const ValueId key_size = compute(node, "Div", {node.size_of(node.input(1), 2), heads});
  const ValueId value_size = compute(node, "Div", {node.size_of(node.input(2), 2), heads});
  const ValueId batch = node.size_of(node.input(0), 0);
  const bool has_scale = (element_bits(node.float_attribute("scale"))[0] & INT32_MAX) != 0;
  std::vector<ValueId> inputs{
      node.has_input(3) ? floats(3) : node.op("ConstantOfShape", {list_of(node, {batch, heads, key_size, value_size})}),
      node.op("Reshape", {scale_queries(node, floats(0), key_size, has_scale),
                          list_of(node, {0, 0, heads, compute(node, "Div", {query_heads, heads}), key_size})}),
      widened(unpack(node, floats(1), heads), {3}), widened(unpack(node, floats(2), heads), {3})};
  if (node.has_input(4)) inputs.push_back(widened(unpack(node, node.op("Exp", {floats(4)}), heads), {4}));
  if (node.has_input(5)) inputs.push_back(widened(floats(5), {3, 4}));

  std::vector<Type> slices;
  for (const ValueId input : inputs) {
    const int skipped = slices.empty() ? 0 : 1;  // The state has no axis for the tokens.
    slices.emplace_back(DataType::Float, Shape{node.dim(input, 0), node.dim(input, 1 + skipped), node.dim(input, -2),
                                               node.dim(input, -1)});
  }
  std::vector<const Type*> types;
  for (const Type& slice : slices) types.push_back(&slice);
  const Subgraph body = node.emitter.subgraph(types, [&](auto given) { return update_state(node, given); });
  const std::vector<Attribute> attributes{{"body", body},
                                          {"num_scan_inputs", inputs.size() - 1},
                                          {"scan_input_axes", Integers(inputs.size() - 1, 1)},
                                          {"scan_output_axes", {1}}};
  const std::vector<ValueId> results = adapt(node.emitter, {"Scan", inputs, attributes, 2}, newest_opset);
  const ValueId packed = list_of(node, {0, 0, compute(node, "Mul", {query_heads, value_size})});
  node.replace({node.cast_like(node.op("Reshape", {results[1], packed}), node.input(0)),
                node.cast_like(results[0], node.input(node.has_input(3) ? 3 : 0))});
}

inline constexpr Change changes[] = {
    {23, "Attention", attention},
    {23, "RotaryEmbedding", rotary_embedding},
    {24, "Attention", pad_mask, broadcast_mask},
    {25, "Attention", without_window},
    {27, "LinearAttention", linear_attention},
};

}  // namespace attention_adapters

ONNXDET_API ChangeTable attention_changes() { return attention_adapters::changes; }

}  // namespace onnxdet::inline v1::detail
