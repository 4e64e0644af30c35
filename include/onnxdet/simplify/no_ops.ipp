// Nodes that return one of their inputs, and broadcasts that their reader would do anyway.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/simplify/rewrites.hpp"

namespace onnxdet::inline v1::detail {
namespace no_ops {

/// A larger constant is not read just to see whether it is all zeros.
inline constexpr std::uint64_t most_compared_elements = 1U << 16U;

inline bool is_filled_with(const Rewriter& rewriter, ValueId value, std::uint64_t number) {
  const std::optional<Tensor> tensor = rewriter.known.constant(value);
  if (!tensor || !is_plain_number(tensor->dtype()) || tensor->element_count() > most_compared_elements) return false;
  const std::uint64_t wanted = encode({.significand = number}, tensor->dtype()).bits;
  const std::uint64_t negated_zero = encode({.negative = true}, tensor->dtype()).bits;
  const auto is_filled = [&](const Tensor& part) {
    const std::vector<std::uint64_t> all = element_bits(part);
    return all_of(all, [&](std::uint64_t bits) { return bits == wanted || (number == 0 && bits == negated_zero); });
  };
  // Nearly always the first element settles it.
  return is_filled(tensor->reshape({tensor->element_count()}).slice(0, 0, 1)) && is_filled(*tensor);
}

inline bool have_one_shape(const Rewriter& rewriter, ValueId a, ValueId b) {
  const Shape* first = rewriter.known.shape(a);
  const Shape* second = rewriter.known.shape(b);
  return first != nullptr && second != nullptr && *first == *second;
}

/// Whether the other inputs do not broadcast this one. Beside scalars, its own shape need not be known.
inline bool keeps_shape_of(const Rewriter& rewriter, const Operation& node, std::size_t kept) {
  if (have_one_shape(rewriter, node.input(kept), node.output())) return true;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const Shape* other = rewriter.known.shape(node.input(i));
    if (i != kept && (other == nullptr || other->rank() != 0)) return false;
  }
  return true;
}

inline bool identity(Rewriter& rewriter, const Operation& node) { return rewriter.bypass(node, node.input()); }

/// For operators that cannot move an element without changing the shape.
inline bool same_shape(Rewriter& rewriter, const Operation& node) {
  return have_one_shape(rewriter, node.input(), node.output()) && identity(rewriter, node);
}

/// For a node that adds a zero, as every sum does to its first term.
inline bool changes_signed_zero(const Rewriter& rewriter, const Operation& node) {
  return is_floating(rewriter.known.dtype(node.output()).value_or(DataType::Float)) &&
         rewriter.known.has_signed_zeros(node.output());
}

inline bool sum_of_one(Rewriter& rewriter, const Operation& node) {
  return !changes_signed_zero(rewriter, node) && same_shape(rewriter, node);
}

inline bool one_input(Rewriter& rewriter, const Operation& node) {
  return node.inputs.size() == 1 && identity(rewriter, node);
}

inline bool one_output(Rewriter& rewriter, const Operation& node) {
  return node.outputs.size() == 1 && identity(rewriter, node);
}

inline bool same_type(Rewriter& rewriter, const Operation& node) {
  const std::optional<DataType> from = rewriter.known.dtype(node.input());
  return from && from == rewriter.known.dtype(node.output()) && identity(rewriter, node);
}

inline bool inference_dropout(Rewriter& rewriter, const Operation& node) {
  if (node.output(1) != ValueId::none && rewriter.editor.is_used(node.output(1))) return false;
  return (!node.has_input(2) || is_filled_with(rewriter, node.input(2), 0)) && identity(rewriter, node);
}

inline bool whole_slice(Rewriter& rewriter, const Operation& node) {
  const std::optional<Integers> steps = rewriter.list(node, "steps", 4);
  const auto is_forward = [](std::int64_t step) { return step > 0; };
  return steps && std::all_of(steps->begin(), steps->end(), is_forward) && same_shape(rewriter, node);
}

inline bool zero_pads(Rewriter& rewriter, const Operation& node) {
  const std::optional<Integers> pads = rewriter.list(node, "pads", 1);
  return pads && *pads == Integers(pads->size(), 0) && identity(rewriter, node);
}

inline bool axes_in_order(Rewriter& rewriter, const Operation& node) {
  const std::optional<Integers> axes = rewriter.permutation(node);
  return axes && std::is_sorted(axes->begin(), axes->end()) && identity(rewriter, node);
}

inline bool all_indices_in_order(Rewriter& rewriter, const Operation& node) {
  if (!have_one_shape(rewriter, node.input(), node.output())) return false;
  const std::optional<Integers> indices = rewriter.known.integers(node.input(1));
  return indices && *indices == first_integers(indices->size()) && identity(rewriter, node);
}

/// A runtime recognizes a linear layer by its bias, and a normalization by its scale and bias. So those stay even
/// where they still hold the zeros and ones that training starts from.
inline bool ends_layer(const Rewriter& rewriter, const Operation& node, std::size_t weight) {
  const Shape* shape = rewriter.known.shape(node.input(weight));
  if (shape == nullptr || shape->rank() != 1 || shape->element_count() == 1) return false;
  const std::string_view before = producer_in(rewriter.model, node.input(1 - weight)).name;
  // Of two matrices it makes a Gemm, which is no faster than the MatMul unless a sole reader can be fused with it.
  const Shape* result = rewriter.known.shape(node.output());
  if (before == "MatMul" && result != nullptr && result->rank() == 2 && !rewriter.is_read_once(node.output()))
    return false;
  return is_floating(rewriter.known.dtype(node.output()).value_or(DataType::Bool)) &&
         (node.name == "Add" ? is_among(before, "MatMul Mul") : node.name == "Mul" && is_among(before, "Cast Div Mul"));
}

template <std::uint64_t Neutral, std::size_t Position>
bool neutral_at(Rewriter& rewriter, const Operation& node) {
  const auto is_exact = [&] {  // x - 0 and x + -0 are x.
    const std::vector<std::uint64_t> bits = element_bits(rewriter.known.constant(node.input(Position)).value());
    return all_of(bits, [&](std::uint64_t zero) { return (zero == 0) == (node.name == "Sub"); });
  };
  return keeps_shape_of(rewriter, node, 1 - Position) && is_filled_with(rewriter, node.input(Position), Neutral) &&
         !ends_layer(rewriter, node, Position) &&
         (Neutral != 0 || !changes_signed_zero(rewriter, node) || is_exact()) &&
         rewriter.bypass(node, node.input(1 - Position));
}

template <std::uint64_t Neutral>
bool neutral(Rewriter& rewriter, const Operation& node) {
  return neutral_at<Neutral, 1>(rewriter, node) || neutral_at<Neutral, 0>(rewriter, node);
}

/// Runtimes take an integer's power in doubles, which do not hold every integer.
inline bool first_power(Rewriter& rewriter, const Operation& node) {
  const std::optional<DataType> base = rewriter.known.dtype(node.input());
  return base && is_floating(*base) && neutral_at<1, 1>(rewriter, node);
}

inline bool known_choice(Rewriter& rewriter, const Operation& node) {
  for (const std::size_t chosen : {1U, 2U}) {
    if (keeps_shape_of(rewriter, node, chosen) && is_filled_with(rewriter, node.input(), chosen == 1 ? 1 : 0))
      return rewriter.bypass(node, node.input(chosen));
  }
  return false;
}

/// Whether the inputs but for the one at `position`, together with `smaller`, still broadcast to the node's shape.
inline bool still_broadcast(const Rewriter& rewriter, const Operation& node, std::size_t position,
                            const Shape* smaller) {
  const Shape* result = rewriter.known.shape(node.output());
  if (result == nullptr || smaller == nullptr) return false;
  for (std::size_t from_end = 1; from_end <= result->rank(); ++from_end) {
    bool is_given = false;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const Shape* operand = i == position ? smaller : rewriter.known.shape(node.input(i));
      is_given |= operand != nullptr && from_end <= operand->rank() &&
                  (*operand)[operand->rank() - from_end] == (*result)[result->rank() - from_end];
    }
    if (!is_given) return false;
  }
  return true;
}

/// Only for operators whose results are exact: a runtime's Pow, say, takes another path for a scalar.
inline bool implicit_broadcast(Rewriter& rewriter, const Operation& node) {
  if (node.signature->since < 7 || node.inputs.size() > 3) return false;
  const Shape scalar{};
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    Operation changed = node;
    if (const std::optional<Operation> expand = rewriter.producer_of(node.input(i), "Expand")) {
      if (!still_broadcast(rewriter, node, i, rewriter.known.shape(expand->input()))) continue;
      changed.inputs[i] = expand->input();
    } else if (const std::optional<Operation> fill = rewriter.producer_of(node.input(i), "ConstantOfShape")) {
      if (!still_broadcast(rewriter, node, i, &scalar)) continue;
      const Attribute* value = fill->attribute("value");
      const Tensor element = value != nullptr ? value->as_tensor().reshape(scalar) : Tensor::scalar(0.0F);
      changed.inputs[i] = rewriter.add_constant(element, node.input(i), "element");
    } else {
      continue;
    }
    rewriter.update(changed);
    return true;
  }
  return false;
}

/// A value that is computed only for its shape can go if one of its node's inputs has that shape too.
inline bool shape_of_operand(Rewriter& rewriter, const Operation& node) {
  const std::optional<Operation> inner =
      rewriter.is_read_once(node.input()) ? rewriter.producer_of(node.input()) : std::nullopt;
  for (const ValueId operand : inner && inner->outputs.size() == 1 ? inner->inputs : std::vector<ValueId>()) {
    if (!have_one_shape(rewriter, operand, node.input()) ||
        !rewriter.can_add(node.name, rewriter.known.type(operand)) ||
        rewriter.known.judge_claim(operand) != ShapeClaim::Confirmed)
      continue;
    rewriter.become(node.id, {node.name, {operand}, node.attributes});
    return true;
  }
  return false;
}

using enum RewriteKind;

inline constexpr RewriteRow rows[] = {
    {"Add", NoOps, neutral<0>},
    {"And", NoOps, neutral<1>},
    {"Cast", NoOps, same_type},
    {"CastLike", NoOps, same_type},
    {"Concat", NoOps, one_input},
    {"Div", NoOps, neutral_at<1, 1>},
    {"Dropout", NoOps, inference_dropout},
    {"Expand", NoOps, same_shape},
    {"Flatten", NoOps, same_shape},
    {"Gather", NoOps, all_indices_in_order},
    {"Identity", NoOps, identity},
    {"Max", NoOps, one_input},
    {"Mean", NoOps, one_input},
    {"Min", NoOps, one_input},
    {"Mul", NoOps, neutral<1>},
    {"Or", NoOps, neutral<0>},
    {"Pad", NoOps, zero_pads},
    {"Pow", NoOps, first_power},
    {"ReduceMax", NoOps, same_shape},
    {"ReduceMean", NoOps, sum_of_one},
    {"ReduceMin", NoOps, same_shape},
    {"ReduceProd", NoOps, same_shape},
    {"ReduceSum", NoOps, sum_of_one},
    {"Reshape", NoOps, same_shape},
    {"Slice", NoOps, whole_slice},
    {"Split", NoOps, one_output},
    {"Squeeze", NoOps, same_shape},
    {"Sub", NoOps, neutral_at<0, 1>},
    {"Sum", NoOps, one_input},
    {"Tile", NoOps, same_shape},
    {"Transpose", NoOps, axes_in_order},
    {"Where", NoOps, known_choice},
    {"Xor", NoOps, neutral<0>},

    {"Shape", Sizes, shape_of_operand},
    {"Size", Sizes, shape_of_operand},

    {"Add", Broadcasts, implicit_broadcast},
    {"And", Broadcasts, implicit_broadcast},
    {"Div", Broadcasts, implicit_broadcast},
    {"Equal", Broadcasts, implicit_broadcast},
    {"Greater", Broadcasts, implicit_broadcast},
    {"GreaterOrEqual", Broadcasts, implicit_broadcast},
    {"Less", Broadcasts, implicit_broadcast},
    {"LessOrEqual", Broadcasts, implicit_broadcast},
    {"Max", Broadcasts, implicit_broadcast},
    {"Min", Broadcasts, implicit_broadcast},
    {"Mul", Broadcasts, implicit_broadcast},
    {"Or", Broadcasts, implicit_broadcast},
    {"Sub", Broadcasts, implicit_broadcast},
    {"Where", Broadcasts, implicit_broadcast},
    {"Xor", Broadcasts, implicit_broadcast},
};

}  // namespace no_ops

ONNXDET_API RewriteTable no_op_rewrites() { return no_ops::rows; }

}  // namespace onnxdet::inline v1::detail
