// Two Transposes, Casts, Concats or negations in a row.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "onnxdet/simplify/rewrites.hpp"

namespace onnxdet::inline v1::detail {
namespace chains {

inline bool merge_transposes(Rewriter& rewriter, const Operation& node) {
  const std::optional<Operation> inner = rewriter.producer_of(node.input(), "Transpose");
  const std::optional<Integers> first = inner ? rewriter.permutation(*inner) : std::nullopt;
  std::optional<Integers> axes = first ? rewriter.permutation(node) : std::nullopt;
  if (!inner || !first || !axes || axes->size() != first->size()) return false;
  for (std::int64_t& axis : *axes) axis = (*first)[static_cast<std::size_t>(axis)];
  if (std::is_sorted(axes->begin(), axes->end())) return rewriter.bypass(node, inner->input());
  rewriter.become(node.id, {node.name, {inner->input()}, {{"perm", *axes}}});
  return true;
}

/// The bits of the largest magnitude up to which the type holds every integer.
constexpr int precision_of(DataType dtype) {
  switch (dtype) {
    case DataType::Bool: return 1;
    case DataType::BFloat16: return 8;
    case DataType::Float16: return 11;
    case DataType::Float: return 24;
    case DataType::Double: return 53;
    default: return bit_width(dtype) - (facts_of(dtype).family == Family::Signed ? 1 : 0);
  }
}

constexpr bool holds_all_of(DataType to, DataType from) {
  if (is_floating(from)) return is_floating(to) && bit_width(to) > bit_width(from);
  const bool loses_sign = facts_of(from).family == Family::Signed && facts_of(to).family == Family::Unsigned;
  return !loses_sign && precision_of(to) >= precision_of(from);
}

inline bool merge_casts(Rewriter& rewriter, const Operation& node) {
  const std::optional<Operation> inner = rewriter.producer_of(node.input(), "Cast");
  if (!inner) return false;
  const std::optional<DataType> first = rewriter.known.dtype(inner->input());
  const std::optional<DataType> middle = rewriter.known.dtype(node.input());
  const std::optional<DataType> last = rewriter.known.dtype(node.output());
  if (!first || !middle || !last) return false;
  if (!is_plain_number(*first) || !is_plain_number(*middle) || !is_plain_number(*last)) return false;
  if (!holds_all_of(*middle, *first)) return false;
  if (*first == *last) return rewriter.bypass(node, inner->input());
  // Out of range, an integer wraps around, while a float gives whatever the processor does.
  if (is_floating(*middle) && is_integer(*last) && !holds_all_of(*last, *first)) return false;
  rewriter.become(node.id, {node.name, {inner->input()}, node.attributes});
  return true;
}

inline bool name_cast_target(Rewriter& rewriter, const Operation& node) {
  const std::optional<DataType> to = rewriter.known.dtype(node.input(1));
  if (!to || !is_plain_number(*to) || !rewriter.can_add("Cast", rewriter.known.type(node.input()))) return false;
  rewriter.become(node.id, {"Cast", {node.input()}, {{"to", *to}}});
  return true;
}

/// Bounds the copying of lists in a long chain of Concats.
inline constexpr std::size_t most_merged_parts = 256;

inline bool have_one_axis(const Rewriter& rewriter, const Operation& concat, const Operation& other) {
  const Shape* shape = rewriter.known.shape(concat.output());
  const std::int64_t a = concat.int_attribute("axis");
  const std::int64_t b = other.int_attribute("axis");
  return a == b || (shape != nullptr && axis_from_front(a, shape->rank()) == axis_from_front(b, shape->rank()));
}

inline bool merge_concats(Rewriter& rewriter, const Operation& node) {
  std::vector<ValueId> parts;
  for (const ValueId part : node.inputs) {
    const Shape* shape = rewriter.known.shape(part);
    if (shape != nullptr && rewriter.known.shape(node.output()) != nullptr && (*shape)[node.int_attribute("axis")] == 0)
      continue;
    const std::optional<Operation> inner =
        rewriter.is_read_once(part) ? rewriter.producer_of(part, "Concat") : std::nullopt;
    if (inner && inner->inputs.size() <= most_merged_parts && have_one_axis(rewriter, node, *inner)) {
      parts.insert(parts.end(), inner->inputs.begin(), inner->inputs.end());
    } else {
      parts.push_back(part);
    }
  }
  if (parts.empty() || parts == node.inputs) return false;
  rewriter.become(node.id, {node.name, parts, node.attributes});
  return true;
}

inline bool rejoin_split(Rewriter& rewriter, const Operation& node) {
  const std::optional<Operation> split = rewriter.producer_of(node.input(), "Split");
  return split && split->outputs == node.inputs && have_one_axis(rewriter, node, *split) &&
         rewriter.bypass(node, split->input());
}

inline bool undoes_itself(Rewriter& rewriter, const Operation& node) {
  const std::optional<Operation> inner = rewriter.producer_of(node.input(), node.name);
  return inner && rewriter.bypass(node, inner->input());
}

inline bool has_effect_once(Rewriter& rewriter, const Operation& node) {
  return rewriter.producer_of(node.input(), node.name) && rewriter.bypass(node, node.input());
}

inline bool negated_choice(Rewriter& rewriter, const Operation& node) {
  const std::optional<Operation> negation = rewriter.producer_of(node.input(), "Not");
  if (!negation) return false;
  rewriter.become(node.id, {node.name, {negation->input(), node.input(2), node.input(1)}});
  return true;
}

using enum RewriteKind;

inline constexpr RewriteRow rows[] = {
    {"Abs", NoOps, has_effect_once},
    {"Cast", Casts, merge_casts},
    {"CastLike", Casts, name_cast_target},
    {"Ceil", NoOps, has_effect_once},
    {"Concat", Concats, merge_concats},
    {"Concat", Concats, rejoin_split},
    {"Floor", NoOps, has_effect_once},
    {"Neg", NoOps, undoes_itself},
    {"Not", NoOps, undoes_itself},
    {"Relu", NoOps, has_effect_once},
    {"Transpose", Transposes, merge_transposes},
    {"Where", NoOps, negated_choice},
};

}  // namespace chains

ONNXDET_API RewriteTable chain_rewrites() { return chains::rows; }

}  // namespace onnxdet::inline v1::detail
