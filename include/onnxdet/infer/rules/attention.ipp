// Attention and its relatives.
//
// Heads come either on an axis of their own, `[batch, heads, length, size]`, or packed into the last one,
// `[batch, length, heads*size]`. Each rule first brings its inputs to the first form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace attention {

struct Heads {
  Dim batch;
  Dim count;
  Dim length;
  Dim size;
};

/// `count_attribute` says how many heads a packed input has; it is empty for an input that is not packed.
inline Heads heads_of(const InferenceContext& node, std::size_t input, std::string_view count_attribute = {}) {
  if (count_attribute.empty()) {
    const Shape shape = require_rank(node, input, 4);
    return {shape[0], shape[1], shape[2], shape[3]};
  }
  const Shape shape = require_rank(node, input, 3);
  const Dim count = bounded_attribute(node, count_attribute, 1);
  return {shape[0], count, shape[1], divide_evenly(shape[2], count, "the last size of " + node.input_name(input))};
}

/// Inputs 0 to 2, with what each tells about the others.
struct Projections {
  Projections(const InferenceContext& node, bool packed)
      : query(heads_of(node, 0, packed ? "q_num_heads" : "")),
        key(heads_of(node, 1, packed ? "kv_num_heads" : "")),
        value(heads_of(node, 2, packed ? "kv_num_heads" : "")) {
    query.batch = unify(unify(query.batch, key.batch, "the batch sizes"), value.batch, "the batch sizes");
    key.count = unify(key.count, value.count, "the numbers of key and value heads");
    key.length = unify(key.length, value.length, "the lengths of the keys and the values");
    key.size = unify(key.size, query.size, "the head sizes of the keys and the queries");
    divide_evenly(query.count, key.count, "the number of query heads, which share the key heads,");
  }

  Shape result(bool packed) const {
    if (packed) return {query.batch, query.length, query.count * value.size};
    return {query.batch, query.count, query.length, value.size};
  }

  Heads query;
  Heads key;
  Heads value;
};

/// A mask broadcasts to the scores. From opset 24 it may stop short of the last keys.
inline void check_mask(const InferenceContext& node, const Shape& scores) {
  if (!node.has_input(3) || !expect_rank_in(node, 3, 1, 4)) return;
  std::vector<Dim> target = scores.dims();
  const Dim& covered = node.shape(3)[-1];
  if (!covered.is_static() || !target[3].is_static() || (node.version() >= 24 && covered.size() < target[3].size())) {
    target[3] = covered;
  }
  require_broadcast_to(node, 3, target);
}

inline void scaled_dot_product(InferenceContext& node) {
  bounded_attribute(node, "qk_matmul_output_mode", 0, 3);
  dtype_attribute(node, "softmax_precision");
  flag_attribute(node, "is_causal");
  for (const char* window : {"left_window_size", "right_window_size"}) bounded_attribute(node, window, -1);
  if (node.has_input(4) != node.has_input(5)) {
    fail(ErrorCode::WrongArity, {node.input_name(4), " and ", node.input_name(5), " must be given together"});
  }
  std::size_t ranked = 0;
  while (ranked < 3 && !expect_rank_in(node, ranked, 3, 4)) ++ranked;
  if (ranked == 3) {
    node.set_shape(0, Shape::unranked());
    for (const std::size_t output : {1U, 2U, 3U}) node.set_shape(output, Shape::of_rank(4));
    return;
  }
  const bool packed = node.shape(ranked).rank() == 3;
  const Projections given(node, packed);
  const Dim& batch = given.query.batch;
  Dim past = 0;
  if (node.has_input(4)) {
    past = expect_shape(node, 4, {batch, given.key.count, Dim::unknown(), given.key.size})[2];
    past = expect_shape(node, 5, {batch, given.key.count, past, given.value.size})[2];
  }
  const Dim total = past + given.key.length;
  const Shape scores = {batch, given.query.count, given.query.length, total};
  check_mask(node, scores);
  expect_shape(node, 6, {batch});
  node.set_shape(0, given.result(packed));
  node.set_shape(1, {batch, given.key.count, total, given.key.size});
  node.set_shape(2, {batch, given.key.count, total, given.value.size});
  node.set_shape(3, scores);
}

/// The subgraph `name`, if there is one, must turn `scores` into a tensor of the same type.
inline void check_modifier(const InferenceContext& node, std::string_view name, const Type& scores) {
  const Attribute* modifier = node.attribute(name);
  if (modifier == nullptr) return;
  const auto inferred = node.facts().host.infer_body(modifier->subgraphs().front().id, std::span(&scores, 1));
  if (!inferred) return;
  const BodyTypes& body = *inferred;
  if (body.inputs.size() != 1 || body.outputs.size() != 1) {
    fail(ErrorCode::WrongArity, {"subgraph ", quote(name), " must have one input and one output, but has ",
                                 body.inputs.size(), " and ", body.outputs.size()});
  }
  for (const Type& type : {body.inputs[0], body.outputs[0]}) {
    const bool same_kind = same_but_for_shape(type, scores);
    if (same_kind && !type.shape().is_ranked()) continue;
    if (!same_kind || type.shape().rank() != 4) {
      fail(same_kind ? ErrorCode::ShapeMismatch : ErrorCode::TypeMismatch,
           {"subgraph ", quote(name), " must take and give ", scores, ", but has ", type});
    }
    for (std::size_t axis = 0; axis < 4; ++axis) {
      expect_size(type.shape()[axis], scores.shape()[axis], text({"size ", axis, " in subgraph ", quote(name)}));
    }
  }
}

inline void flex(InferenceContext& node) {
  const Projections given(node, false);
  const DataType usual = node.dtype(0) == DataType::Double ? DataType::Double : DataType::Float;
  const Type scores(dtype_attribute(node, "softmax_precision").value_or(usual),
                    {given.query.batch, given.query.count, given.query.length, given.key.length});
  check_modifier(node, "prob_mod", scores);
  check_modifier(node, "score_mod", scores);
  node.set_shape(0, given.result(false));
}

/// A gate of LinearAttention is `[batch, length, width]`, with one of two widths.
inline void check_gate(const InferenceContext& node, std::size_t input, bool needed, const Heads& query,
                       const Dim& narrow, const Dim& wide) {
  if (node.has_input(input) != needed) {
    fail(ErrorCode::WrongArity, {node.input_name(input), needed ? " is needed" : " must be absent",
                                 " when attribute 'update_rule' is ", quote(node.string_attribute("update_rule"))});
  }
  const Dim width = expect_shape(node, input, {query.batch, query.length, Dim::unknown()})[2];
  if (width.is_static() && wide.is_static() && width != narrow && width != wide) {
    fail(ErrorCode::ShapeMismatch,
         {"the last size of ", node.input_name(input), " must be ", narrow, " or ", wide, ", but is ", width});
  }
}

inline void linear(InferenceContext& node) {
  const std::string_view rule = enum_attribute(node, "update_rule", {"linear", "gated", "delta", "gated_delta"});
  Projections given(node, true);
  given.query.length = unify(given.query.length, given.key.length, "the lengths of the queries and the keys");
  const Dim& heads = given.key.count;
  check_gate(node, 4, rule.starts_with("gated"), given.query, heads, heads * given.key.size);
  check_gate(node, 5, rule.ends_with("delta"), given.query, 1, heads);
  node.set_shape(0, given.result(true));
  node.set_type(1, {node.dtype(node.has_input(3) ? 3 : 0),
                    expect_shape(node, 3, {given.query.batch, heads, given.key.size, given.value.size})});
}

inline void rotary_embedding(InferenceContext& node) {
  node.set_shape(0, node.shape(0));
  if (!expect_rank_in(node, 0, 3, 4)) return;
  const Heads heads = heads_of(node, 0, node.shape(0).rank() == 3 ? "num_heads" : "");
  const std::int64_t part =
      bounded_attribute(node, "rotary_embedding_dim", 0, heads.size.is_static() ? heads.size.size() : INT64_MAX);
  const Dim pairs = divide_evenly(part == 0 ? heads.size : Dim(part), 2, "the rotated size of a head");
  const Dim any = Dim::unknown();
  expect_shape(node, 2, expect_shape(node, 1, node.has_input(3) ? Shape{any, pairs} : Shape{any, any, pairs}));
  if (node.has_input(3)) {
    require_rank(node, 3, 2);
    require_broadcast_to(node, 3, {heads.batch, heads.length});
  } else {
    require_broadcast_to(node, 1, {heads.batch, heads.length, pairs});
  }
}

/// A cache that goes in must come out.
inline bool is_cache_output(const NodeOutline& node, std::size_t output) { return node.has_input(4) && output <= 2; }

}  // namespace attention

ONNXDET_API RuleTable attention_rules() {
  static constexpr RuleEntry rules[] = {
      {"Attention", attention::scaled_dot_product, {.needs_output = attention::is_cache_output}},
      {"FlexAttention", attention::flex},
      {"LinearAttention", attention::linear},
      {"RotaryEmbedding", attention::rotary_embedding},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
