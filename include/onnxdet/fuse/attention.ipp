// `softmax(scale * q k^T + mask) v` on tensors of [batch, heads, length, size].
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/fuse/rules.hpp"
#include "onnxdet/ops/operators.hpp"
#include "onnxdet/simplify/operation.hpp"

namespace onnxdet::inline v1::detail::fusing {
namespace attention {

inline constexpr std::size_t rank = 4;

struct Scores {
  ValueView queries;
  ValueView transposed_keys;
  Real scale;
  std::optional<ValueView> mask{};
};

/// The value without the numbers that multiply it, which go into `scale`.
inline ValueView unscaled(const Pattern& pattern, const ValueView& value, Real& scale) {
  const Product product = pattern.product_of(value);
  if (product.factors.size() != 1) return value;
  scale = scale * product.coefficient;
  return product.factors.front();
}

inline std::optional<Scores> as_unmasked_scores(const Pattern& pattern, const ValueView& value) {
  Real scale = 1;
  const std::optional<NodeView> product = pattern.inner(unscaled(pattern, value, scale), "MatMul");
  if (!product) return std::nullopt;
  const ValueView queries = unscaled(pattern, product->input(0), scale);
  const ValueView keys = unscaled(pattern, product->input(1), scale);
  return Scores{queries, keys, scale};
}

inline std::optional<Scores> as_scores(const Pattern& pattern, const ValueView& value) {
  const std::optional<NodeView> sum = pattern.inner(value, "Add");
  if (!sum) return as_unmasked_scores(pattern, value);
  for (const std::size_t position : {0U, 1U}) {
    std::optional<Scores> scores = as_unmasked_scores(pattern, sum->input(position));
    if (!scores) continue;
    scores->mask = sum->input(1 - position);
    return scores;
  }
  return std::nullopt;
}

/// PyTorch gives a query that may see no key the weight 0 for all, with `Where(IsNaN(w), 0, w)`. Returns that `w`.
inline std::optional<ValueView> unguarded(const Pattern& pattern, const ValueView& weights) {
  const std::optional<NodeView> choice = pattern.inner(weights, "Where");
  const std::optional<NodeView> test = choice ? pattern.inner(choice->input(0), "IsNaN") : std::nullopt;
  if (!choice || !test || test->input(0) != choice->input(2) || pattern.number(choice->input(1)) != 0)
    return std::nullopt;
  return test->input(0);
}

inline bool has_heads(const Shape& shape) {
  return shape.is_ranked() && shape.rank() == rank && shape[1].is_static() && shape[1] != 0;
}

/// The keys or values before an Unsqueeze, an Expand and a Reshape repeated each head for a group of queries.
inline std::optional<ValueView> unrepeated(const Pattern& pattern, const ValueView& value) {
  const std::optional<NodeView> merge = pattern.inner(value, "Reshape");
  const std::optional<NodeView> expand = merge ? pattern.inner(merge->input(0), "Expand") : std::nullopt;
  const std::optional<NodeView> lift = expand ? pattern.inner(expand->input(0), "Unsqueeze") : std::nullopt;
  if (!expand || !lift || pattern.list(*lift, "axes", 1) != Integers{2}) return std::nullopt;
  const std::optional<Integers> repeats = pattern.list(*expand, "shape", 1);
  const Shape few = pattern.shape(lift->input(0));
  const Shape many = pattern.shape(value);
  if (!has_heads(few) || !has_heads(many) || !repeats || repeats->size() != rank + 1) return std::nullopt;
  for (const std::size_t axis : {0U, 1U, 3U, 4U}) {
    if ((*repeats)[axis] != 1 && few[axis < 2 ? axis : axis - 1] != (*repeats)[axis]) return std::nullopt;
  }
  const bool only_merges_heads = many[1] == few[1] * (*repeats)[2] && proven_equal(many[3], few[3]) &&
                                 (proven_equal(many[0], few[0]) || proven_equal(many[2], few[2]));
  return only_merges_heads ? std::optional(lift->input(0)) : std::nullopt;
}

/// The operator does not broadcast the batch or the heads, but for those of the mask.
inline bool have_fitting_shapes(const Pattern& pattern, const Scores& scores, const ValueView& values) {
  const Shape queries = pattern.shape(scores.queries);
  if (!has_heads(queries)) return false;
  for (const Shape& other : {pattern.shape(scores.transposed_keys), pattern.shape(values)}) {
    if (!has_heads(other) || other[1] != queries[1] || (other[0] == 1) != (queries[0] == 1)) return false;
  }
  if (!scores.mask) return true;
  const Shape mask = pattern.shape(*scores.mask);
  if (!mask.is_ranked() || mask.rank() > rank) return false;
  const Dim sizes[] = {queries[0], queries[1], queries[2], pattern.shape(scores.transposed_keys)[3]};
  for (std::size_t from_end = 1; from_end <= mask.rank(); ++from_end) {
    if (sizes[rank - from_end] == 1 && mask[mask.rank() - from_end] != 1) return false;
  }
  return true;
}

/// onnxruntime wants a mask in which each query has a row and each key a column. `simplify` removes the Expand again
/// where it can prove that there is nothing to expand.
inline Value with_all_rows(Value mask, Value queries, Value keys) {
  const auto length_of = [](Value heads) { return op::Gather(op::Shape(heads), {2}); };
  return op::Expand(mask, op::Concat({length_of(queries), length_of(keys)}, 0));
}

}  // namespace attention

ONNXDET_API void fuse_attention(Pattern& pattern) {
  using namespace attention;
  Match& match = pattern.match;
  const ValueView values = pattern.node.input(1);
  const std::optional<ValueView> guarded = unguarded(pattern, pattern.node.input(0));
  const std::optional<NodeView> softmax =
      pattern.inner(guarded.value_or(pattern.node.input(0)), "Softmax", guarded ? 2 : 1);
  if (!softmax || axis_from_front(pattern.integer(*softmax, "axis"), rank) != rank - 1) return;
  const std::optional<Scores> scores = as_scores(pattern, softmax->input(0));
  if (!scores || !(Real(scores->scale.as_float()) > 0) || !Real(scores->scale.as_float()).is_finite()) return;
  if (!have_fitting_shapes(pattern, *scores, values)) return;

  const std::optional<NodeView> transpose = pattern.inner(scores->transposed_keys, "Transpose");
  const bool swaps_last_axes = transpose && pattern.list(*transpose, "perm", 1) == Integers{0, 1, 3, 2};
  const std::optional<ValueView> few_keys = swaps_last_axes ? unrepeated(pattern, transpose->input(0)) : std::nullopt;
  const std::optional<ValueView> few_values = unrepeated(pattern, values);
  const bool is_grouped = few_keys && few_values && pattern.shape(*few_keys)[1] == pattern.shape(*few_values)[1];
  pattern.become(
      "Attention", 23, scores->queries,
      [&] {
        const Value q = match[scores->queries];
        const Value k =
            is_grouped ? match[*few_keys] : op::Transpose(match[scores->transposed_keys], {.perm = {0, 1, 3, 2}});
        const Slot mask = scores->mask ? Slot(with_all_rows(match[*scores->mask], q, k)) : absent;
        return op::Attention(q, k, match[is_grouped ? *few_values : values],
                             {.attn_mask = mask, .scale = scores->scale.as_float()})
            .y;
      },
      [&](Value y) {
        // Releases of onnxruntime differ in what the operator gives for a query that may see no key.
        return guarded && scores->mask ? op::Where(op::IsNaN(y), 0, y) : y;
      });
}

}  // namespace onnxdet::inline v1::detail::fusing
