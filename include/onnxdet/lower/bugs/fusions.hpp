// Bugs of the optimizer where it fuses or removes elementwise nodes, reshapes and gathers.
#pragma once

#include <cstddef>
#include <optional>

#include "onnxdet/infer/values.hpp"
#include "onnxdet/lower/bugs/known_bug.hpp"

namespace onnxdet::inline v1::detail::fusion_bugs {

// Activations

inline bool is_swish_of_double(const JudgedNode& node) {
  return node.dtype(0) == DataType::Double && node.may_be_read_by({.operators = "Mul", .shares_input = true});
}

/// The fused node has the shape of the scalar, and not that of its product with the factor.
inline bool is_swish_of_scalar(const JudgedNode& node) {
  if (!is_floating(node.dtype(0)) || node.has_rank(0, 0) == node.has_rank(1, 0)) return false;
  const std::size_t scalar = node.has_rank(0, 0) ? 0 : 1;
  if (node.shape(1 - scalar) != Shape{1}) return false;
  const Traced sigmoid = node.operand(1 - scalar);
  return sigmoid.is("Sigmoid") && sigmoid.operand(0).is("Mul");
}

inline void barrier_after_sigmoid(Rewrite& node) {
  (node.rank(node.input(0)) == 0 ? barrier_before<1> : barrier_before<0>)(node);
}

inline constexpr int first_clip_with_inputs = 11;

inline bool is_clipped_relu(const JudgedNode& node) {
  const bool is_handled = is_floating(node.dtype(0)) && node.dtype(0) != DataType::Double;
  return !is_handled && node.opset >= first_clip_with_inputs && node.may_be_read_by({"Clip"});
}

inline bool clips_relu_below_zero(const JudgedNode& node) {
  return node.opset < first_clip_with_inputs && is_not_positive(node, "max") && node.operand(0).is("Relu");
}

inline bool keeps_float16(const JudgedNode& node) {
  if (node.dtype(0) != DataType::Float16 || data_type_from_code(node.int_attribute("to")) != DataType::Float16)
    return false;
  // At this opset it inlines ONNX's functions for the activations, and those end in a node of another kind.
  return node.opset != 18 || !node.input(0).is("Elu HardSigmoid LeakyRelu Relu Selu Softplus Softsign");
}

// Arithmetic

inline bool is_reciprocal(const Traced& value) { return value.is("Div") && value.input(0).may_fold_to(1); }

/// It turns `(1 / d) * x` into `x / d`. That rounds integers elsewhere, and loses any axes that only the 1 has.
inline bool multiplies_by_unsafe_reciprocal(const JudgedNode& node) {
  for (std::size_t i = 0; i < 2; ++i) {
    const Shape& own = node.shape(i);
    const Shape& other = node.shape(1 - i);
    const bool may_lose_axes = own.is_ranked() && other.is_ranked() && own.rank() > other.rank() && own[0] == 1;
    if (!is_integer(node.dtype(0)) && !may_lose_axes) continue;
    const Traced quotient = node.operand(i);
    if (is_reciprocal(quotient) && (is_integer(node.dtype(0)) || !quotient.input(1).has_rank(own.rank()))) return true;
  }
  return false;
}

inline bool is_made_of(const Traced& value, ValueId part, int& budget) {
  for (std::size_t i = 0; i < value.input_count() && value.id() != part && --budget >= 0; ++i) {
    if (is_made_of(value.input(i), part, budget)) return true;
  }
  return value.id() == part;
}

/// It moves the other factor to the Div, and then removes the copy that made that factor. A copy that the divisor is
/// made of, as in a normalization, is gone by then.
inline bool multiplies_copy_by_reciprocal(const JudgedNode& node) {
  const auto matches = [&](std::size_t i) {
    int budget = most_traced_nodes;
    const Traced factor = node.input(1 - i);
    return factor.copied() && is_reciprocal(node.operand(i)) && !is_made_of(node.operand(i), factor.id(), budget);
  };
  return matches(0) || matches(1);
}

inline void barrier_after_reciprocals(Rewrite& node) {
  if (is_reciprocal(traced_input(node, 0).source())) barrier_before<0>(node);
  if (is_reciprocal(traced_input(node, 1).source())) barrier_before<1>(node);
}

/// It finds that all the elements of such a constant are neutral.
inline bool has_empty_constant(const JudgedNode& node) {
  if (!has_no_elements(node.shape(0)) && !has_no_elements(node.shape(1))) return false;
  const bool is_first = node.input(0).is_foldable();
  return is_first != node.input(1).is_foldable() && has_no_elements(node.shape(is_first ? 0 : 1));
}

/// The result has no elements, so only its shape counts.
inline void broadcast_alone(Rewrite& node) {
  const std::size_t constant = traced_input(node, 0).is_foldable() ? 0 : 1;
  node.replace({node.op("Expand", {node.input(1 - constant), node.op("Shape", {node.input(constant)})})});
}

// Moving elements

/// The axes that an Expand with a constant target empties, if it makes no axis larger.
inline Integers emptied_axes(const Shape& input, const Integers& target) {
  if (!input.is_ranked() || target.size() > input.rank()) return {};
  Integers axes;
  for (std::size_t i = 0; i < target.size(); ++i) {
    const std::size_t axis = input.rank() - target.size() + i;
    if (target[i] > 1 && proven_different(input[axis], target[i])) return {};
    if (target[i] == 0 && input[axis] != 0) axes.push_back(static_cast<std::int64_t>(axis));
  }
  return axes;
}

inline bool only_empties(const JudgedNode& node) {
  const std::optional<Integers> target = node.integers(1);
  return target && !emptied_axes(node.shape(0), *target).empty();
}

inline void empty_first(Rewrite& node) {
  const Integers axes = emptied_axes(*node.known_shape(node.input(0)), integers_of(node.require_constant(1)));
  const ValueId zeros = node.integers(Integers(axes.size(), 0));
  node.set_input(0, node.op("Slice", {node.input(0), zeros, zeros, node.integers(axes)}));
}

/// A Slice reads a negative start or end from the back of the axis, and stops there.
inline bool gathers_signed_range(const JudgedNode& node) {
  if (!node.has_rank(1, 1)) return false;
  const Traced range = node.operand(1);
  if (!range.is("Range") || range.is_foldable()) return false;
  const auto may_be_negative = [&](std::size_t i) {
    const Traced bound = range.input(i);
    if (const std::vector<Dim>* followed = bound.facts().elements) return !all_of(*followed, never_negative);
    return bound.number().value_or(-1) < 0;
  };
  return may_be_negative(0) || may_be_negative(1);
}

/// It fuses a Reshape and the nodes of these operators after it into one, where their result has a static shape.
inline constexpr std::string_view reshapes = "Reshape Squeeze Unsqueeze";

inline bool has_static_result(const JudgedNode& node) {
  const std::optional<Type>& result = node.facts().outputs[0].type;
  return result && result->shape().is_static();
}

template <class Predicate>
bool follows_reshape(Traced value, Predicate holds) {
  for (int step = 0; step < most_traced_nodes && value.is(reshapes); ++step, value = value.operand(0)) {
    if (value.is("Reshape") && holds(value)) return true;
  }
  return false;
}

inline bool ends_empty_chain(const JudgedNode& node) {
  const bool asks_for_zero = node.int_attribute("allowzero") != 0 && has_item(node.integers(1).value_or(Integers()), 0);
  return ((is_empty(node) && node.shape(0).is_static()) || asks_for_zero) &&
         follows_reshape(node.operand(0), [](const Traced& /*reshape*/) { return true; });
}

/// The runtime may learn the sizes of a branch's result only after it has folded constants.
inline bool comes_from_branch(const Traced& value, int& budget) {
  for (std::size_t i = 0; i < value.input_count() && !value.is("If") && --budget >= 0; ++i) {
    if (comes_from_branch(value.input(i), budget)) return true;
  }
  return value.is("If");
}

inline bool ends_chain_with_computed_target(const JudgedNode& node) {
  return has_static_result(node) && follows_reshape(node.operand(0), [](const Traced& reshape) {
           const Traced target = reshape.operand(1);
           int budget = most_traced_nodes;
           return target.input_count() > 0 && (!target.is_foldable() || comes_from_branch(target, budget));
         });
}

/// It puts a -1 in place of a computed size, or joins the Reshape to the one that makes its target.
inline bool reshapes_nothing_to_computed_target(const JudgedNode& node) {
  if (!is_empty(node)) return false;
  const Traced target = node.operand(1);
  return target.is("Concat Reshape") && !target.is_foldable();
}

/// It takes the node for the next link of the chain that makes its target. A declaration may give it a static result.
inline bool has_reshaped_target(const JudgedNode& node) {
  const Traced target = node.operand(1);
  return !target.is_foldable() && follows_reshape(target, [](const Traced& /*reshape*/) { return true; });
}

using enum Harm;

inline constexpr KnownBug rows[] = {
    {"quick-gelu-double", "Sigmoid", up_to(30), FailsIfOptimized,
     "fuses it into a QuickGelu where it is multiplied by its input, and has none for double", is_swish_of_double},
    {"relu-into-clip", "Relu", every_release, FailsIfOptimized,
     "fails to fuse it into the Clip that follows, on this element type", is_clipped_relu},
    {"relu-into-clip", "Clip", every_release, FailsIfOptimized,
     "fuses the Relu before it, and then refuses a 'max' below zero", clips_relu_below_zero, barrier_before<0>},
    {"float16-cast", "Cast", up_to(30), Fails,
     "may refuse a Cast of float16 to itself between nodes that it computes in float", keeps_float16,
     [](Rewrite& node) { node.replace({node.op("Identity", {node.input(0)})}); }, "", Severity::Warning},
    {"empty-constant", "Add Div Mul Sub", up_to(26), WrongIfOptimized,
     "takes a constant without elements for a neutral one", has_empty_constant, broadcast_alone},
    {"quick-gelu-scalar", "Mul", every_release, WrongIfOptimized,
     "fuses it into a QuickGelu of a scalar, which loses an axis", is_swish_of_scalar, barrier_after_sigmoid},
    {"reciprocal-product", "Mul", every_release, WrongIfOptimized,
     "turns (1 / d) * x into x / d, which differs for these types or shapes", multiplies_by_unsafe_reciprocal,
     barrier_after_reciprocals},
    {"reciprocal-of-copy", "Mul", every_release, FailsIfOptimized,
     "turns (1 / d) * x into x / d, and loses x if a no-op makes it", multiplies_copy_by_reciprocal,
     barrier_after_reciprocals, "", Severity::Warning},
    {"emptying-expand", "Expand", every_release, WrongIfOptimized, "takes it for a no-op, though it empties an axis",
     only_empties, empty_first},
    {"range-gather", "Gather", every_release, WrongIfOptimized,
     "turns a Gather of a Range into a Slice, though a bound may be negative", gathers_signed_range, barrier_before<1>,
     "", Severity::Warning},
    {"empty-reshapes", reshapes, between(21, 26), WrongIfOptimized,
     "fuses it with the Reshape before it, and then misreads a size of 0", ends_empty_chain, barrier_before<0>},
    {"empty-reshapes", "Reshape", every_release, WrongIfOptimized,
     "rewrites its computed target in a way that does not hold for an empty input", reshapes_nothing_to_computed_target,
     barrier_before<1>, "", Severity::Warning},
    {"computed-reshapes", reshapes, between(21, 30), FailsIfOptimized,
     "may fuse it with the Reshape before it, whose target is computed, and fail", ends_chain_with_computed_target,
     barrier_before<0>, "", Severity::Warning},
    {"computed-reshapes", "Reshape", since(21), FailsIfOptimized,
     "may fuse it with the Reshape that makes its target, and fail", has_reshaped_target, barrier_before<1>, "",
     Severity::Warning},
};

}  // namespace onnxdet::inline v1::detail::fusion_bugs
