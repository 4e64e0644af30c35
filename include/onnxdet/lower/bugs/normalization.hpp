// Bugs of the optimizer where it fuses a normalization.
//
// It takes `x / Sqrt(ReduceMean(Pow(x, 2)) + epsilon) * scale` over the last axis for one node, with or without a mean
// that is subtracted first, and checks too little of it. Such a normalization is judged at its last Mul.
#pragma once

#include <cstddef>
#include <optional>

#include "onnxdet/infer/known_tensor.hpp"
#include "onnxdet/lower/bugs/known_bug.hpp"

namespace onnxdet::inline v1::detail::normalization_bugs {

/// The values of a normalization that is spelled out.
struct Spelled {
  std::size_t side;  ///< The input of the Mul that is not the scale.
  Traced power{};
  Traced mean_square{};
  Traced sum{};
  Traced epsilon{};
  Traced centered{};  ///< The Sub, if a mean is subtracted.
  Traced mean{};
  Traced data{};
};

/// A ReduceMean that keeps its axes is known by its shapes. Another is taken to be over the last axis.
inline bool is_mean_of_last_axis(const Traced& mean) {
  if (!mean.is("ReduceMean")) return false;
  const Shape& before = mean.input(0).shape();
  const Shape& after = mean.shape();
  if (!before.is_ranked() || !mean.has_rank(before.rank())) return true;
  for (std::size_t axis = 0; axis + 1 < before.rank(); ++axis) {
    if (after[axis] == 1 && before[axis] != 1) return false;
  }
  return true;
}

/// The divisor of `x / root` or of `x * (1 / root)`.
inline Traced root_of(const Traced& quotient) {
  if (quotient.is("Div")) return quotient.input(0).is_foldable() ? Traced() : quotient.operand(1);
  for (std::size_t i = 0; i < 2 && quotient.is("Mul"); ++i) {
    if (const Traced inverse = quotient.operand(i); inverse.is("Div")) return inverse.operand(1);
  }
  return {};
}

inline std::optional<Spelled> match(const Traced& factor, std::size_t side) {
  const Traced root = root_of(factor.is("Cast") ? factor.operand(0) : factor);
  Spelled found{.side = side, .sum = root.operand(0)};
  if (!root.is("Sqrt") || !found.sum.is("Add")) return std::nullopt;
  const std::size_t first = found.sum.operand(0).is("ReduceMean") ? 0 : 1;
  found.mean_square = found.sum.operand(first);
  found.epsilon = found.sum.input(1 - first);
  found.power = found.mean_square.operand(0);
  if (!is_mean_of_last_axis(found.mean_square) || !found.power.is("Pow")) return std::nullopt;
  found.data = found.power.operand(0);
  for (std::size_t i = 0; i < 2 && found.data.is("Sub"); ++i) {
    if (!is_mean_of_last_axis(found.data.operand(i))) continue;
    found.centered = found.data;
    found.mean = found.data.operand(i);
    found.data = found.mean.operand(0);
    break;
  }
  return found;
}

template <bool (*IsFaulty)(const JudgedNode&, const Spelled&)>
bool is_spelled_and(const JudgedNode& node) {
  for (std::size_t side = 0; side < 2 && is_floating(node.dtype(0)); ++side) {
    // Where the data is a vector, it takes that for the scale.
    const std::optional<Spelled> found =
        node.has_rank(0, 1) || node.has_rank(1, 1) ? match(node.operand(side), side) : std::nullopt;
    if (found && IsFaulty(node, *found)) return true;
  }
  return false;
}

inline void barrier_before_scale(Rewrite& node) {
  (match(traced_input(node, 0).source(), 0) ? barrier_before<0> : barrier_before<1>)(node);
}

inline constexpr int first_with_layer_normalization = 17;

/// It reads epsilon only from a float constant on the right, and otherwise takes 1e-5. float16 becomes float in time
/// unless the standard operator is there to fuse into.
inline bool has_unread_epsilon(const JudgedNode& node, const Spelled& norm) {
  const std::optional<Tensor> epsilon = norm.epsilon.is_foldable() ? known_tensor(norm.epsilon.facts()) : std::nullopt;
  if (!epsilon || epsilon->element_count() != 1) return true;
  const DataType coarser = epsilon->dtype() == DataType::Double ? DataType::Float : epsilon->dtype();
  const auto rounded = [&](DataType dtype, std::uint64_t bits) { return encode(decode(dtype, bits), coarser).bits; };
  constexpr std::uint64_t usual = 0x3727C5AC;  // The float nearest to 1e-5.
  if (rounded(epsilon->dtype(), element_bits(*epsilon)[0]) == rounded(DataType::Float, usual)) return false;
  const bool becomes_float = !norm.centered || node.opset < first_with_layer_normalization;
  return norm.sum.input(1).id() != norm.epsilon.id() ||
         !(epsilon->dtype() == DataType::Float || (epsilon->dtype() == DataType::Float16 && becomes_float));
}

inline bool is_another_formula(const JudgedNode& /*node*/, const Spelled& norm) {
  return norm.power.input(1).number() != 2 || norm.mean_square.int_attribute("keepdims", 1) == 0 ||
         norm.mean.int_attribute("keepdims", 1) == 0 ||
         (norm.centered && norm.centered.operand(0).id() == norm.mean.id());
}

inline bool has_unfit_scale(const JudgedNode& node, const Spelled& norm) {
  const Shape& data = node.shape(norm.side);
  if (!data.is_ranked() || data.rank() == 0) return false;
  // It takes the last vector that it finds for the scale, and likewise for the bias.
  if (data.rank() == 1 && (norm.side == 1 || norm.centered || !node.has_rank(1, 1))) return true;
  return has_no_elements(data) || (data[-1] == 1 && node.shape(1 - norm.side)[0] != 1);
}

/// The fused node reads the input of a Cast before it, and its scale must have that type too.
inline bool has_absorbed_cast(const JudgedNode& node, const Spelled& norm) {
  if (!norm.centered) return false;
  const std::optional<DataType> read = (norm.data.is("Cast") ? norm.data.input(0) : norm.data).dtype();
  return read != node.dtype(0) && (read != DataType::Float16 || node.opset >= first_with_layer_normalization);
}

/// It fails where the exponent is no constant by then. Two float16 nodes share one Cast of theirs.
inline bool has_computed_exponent(const JudgedNode& node, const Spelled& norm) {
  const Traced exponent = norm.power.operand(1);
  return (exponent.input_count() > 0 && !exponent.is_foldable()) ||
         (norm.power.dtype() == DataType::Float16 && node.may_be_read_by({.operators = "Pow", .is_repeated = true}));
}

// A LayerNormalization after an Add becomes one node, which knows only the last axis and returns only the result.

inline bool is_after_skip(const JudgedNode& node) {
  if (!node.has_rank(0, 3) || !node.has_rank(1, 1) || node.dtype(0) == DataType::Double) return false;
  const Traced sum = node.operand(0);
  return sum.is("Add") && sum.input(0).has_rank(3) && sum.input(1).has_rank(3);
}

inline bool skips_into_more_axes(const JudgedNode& node) {
  return node.int_attribute("axis") != -1 && node.int_attribute("axis") != 2 && is_after_skip(node);
}

inline bool skips_into_broadcast_scale(const JudgedNode& node) {
  const auto is_one = [&](std::size_t input) { return node.has_input(input) && node.shape(input) == Shape{1}; };
  return (is_one(1) || is_one(2)) && is_after_skip(node) && node.shape(0)[2] != 1;
}

inline bool skips_into_statistics(const JudgedNode& node) {
  return (node.has_output(1) || node.has_output(2)) && is_after_skip(node);
}

/// The statistics come from a node of their own, which is left out if nothing reads them.
inline void statistics_apart(Rewrite& node) {
  const ValueId result = node.emitter.emit(node.call.name, node.call.inputs, node.call.attributes, 1)[0];
  barrier_before<0>(node);
  std::vector<ValueId> outputs =
      node.emitter.emit(node.call.name, node.call.inputs, node.call.attributes, node.call.output_count);
  outputs[0] = result;
  node.replace(std::move(outputs));
}

using enum Harm;

inline constexpr KnownBug rows[] = {
    {"norm-epsilon", "Mul", every_release, WrongIfOptimized,
     "fuses the normalization that it ends, and takes its epsilon for 1e-5", is_spelled_and<has_unread_epsilon>,
     barrier_before_scale},
    {"norm-formula", "Mul", every_release, WrongIfOptimized,
     "takes the formula that it ends for a normalization, which it is not", is_spelled_and<is_another_formula>,
     barrier_before_scale},
    {"norm-scale", "Mul", every_release, FailsIfOptimized,
     "fuses the normalization that it ends, and fails on these shapes", is_spelled_and<has_unfit_scale>,
     barrier_before_scale},
    {"norm-exponent", "Mul", between(23, 27), FailsIfOptimized,
     "fuses the normalization that it ends, and then misses its exponent", is_spelled_and<has_computed_exponent>,
     barrier_before_scale},
    {"norm-cast", "Mul", every_release, FailsIfOptimized,
     "may fuse a Cast into the layer normalization that it ends, and refuse that", is_spelled_and<has_absorbed_cast>,
     barrier_before_scale, "", Severity::Warning},
    {"skip-norm-axes", "LayerNormalization", every_release, WrongIfOptimized,
     "fuses the Add before it, and then normalizes one axis only", skips_into_more_axes, barrier_before<0>},
    {"skip-norm-scale", "LayerNormalization", every_release, FailsIfOptimized,
     "fuses the Add before it, and then cannot broadcast a weight", skips_into_broadcast_scale, barrier_before<0>},
    {"skip-norm-statistics", "LayerNormalization", up_to(29), FailsIfOptimized,
     "fuses the Add before it, and then returns no statistics", skips_into_statistics, statistics_apart, "",
     Severity::Warning},
};

}  // namespace onnxdet::inline v1::detail::normalization_bugs
