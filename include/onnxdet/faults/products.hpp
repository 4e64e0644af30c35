// Faults of the optimizer where it fuses a Transpose into a matrix product.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "onnxdet/faults/known_fault.hpp"
#include "onnxdet/infer/common.hpp"

namespace onnxdet::inline v1::detail::product_faults {

/// A FusedMatMul can swap the last two axes, and can move the first axis to one of their places.
inline bool is_absorbed_by_product(const JudgedNode& node) {
  if (node.dtype(0) != DataType::Double) return false;
  const std::span<const std::int64_t> order = node.ints_attribute("perm");
  const auto rank = static_cast<std::int64_t>(order.size());
  const bool has_such_form =
      order.empty() ? !node.shape(0).is_ranked() || node.shape(0).rank() == 2
                    : order.back() == rank - 2 || (rank > 2 && (order.back() == 0 || order[order.size() - 2] == 0));
  return has_such_form && node.may_be_read_by({"MatMul"});
}

inline void transpose_by_einsum(Rewrite& node) {
  const std::string letters = std::string("abcdefghijklmnopqrstuvwxyz").substr(0, node.rank(node.input(0)));
  std::string order(letters.rbegin(), letters.rend());
  if (const Attribute* given = node.attribute("perm")) {
    order.clear();
    for (const std::size_t axis : resolve_axes(given->as_ints(), letters.size())) order += letters[axis];
  }
  node.replace({node.op("Einsum", {node.input(0)}, {{"equation", letters + "->" + order}})});
}

/// The fused product also takes in a Cast and a constant factor.
inline Traced before_cast_and_factor(Traced value) {
  const auto is_factor = [](const Traced& other) { return other.shape().element_count() == 1 && other.is_foldable(); };
  for (int step = 0; step < most_traced_nodes; ++step) {
    if (value.is("Cast") || (value.is("Div Mul") && is_factor(value.input(1)))) {
      value = value.operand(0);
    } else if (value.is("Mul") && is_factor(value.input(0))) {
      value = value.operand(1);
    } else {
      break;
    }
  }
  return value;
}

inline bool multiplies_transpose_by_vector(const JudgedNode& node) {
  if (!node.has_rank(1, 1) || node.has_rank(0, 1) || !is_floating(node.dtype(0))) return false;
  const Traced matrix = before_cast_and_factor(node.operand(0));
  if (!matrix.is("Transpose")) return false;
  // It joins two Transposes first.
  if (matrix.operand(0).is("Transpose")) return true;
  const Shape& shape = node.shape(0);
  if (shape.is_ranked() && (shape[-1] == 1 || shape[-2] == 1)) return false;
  const std::span<const std::int64_t> order = matrix.ints_attribute("perm");
  if (order.empty()) return !shape.is_ranked() || shape.rank() == 2;
  return order.back() == std::ssize(order) - 2;
}

inline void vector_as_column(Rewrite& node) {
  const ValueId column = node.op("Unsqueeze", {node.input(1), node.integers({1})});
  node.replace({node.op("Squeeze", {node.op("MatMul", {node.input(0), column}), node.integers({-1})})});
}

inline bool moves_nothing(std::span<const std::int64_t> order) { return order.size() == 2 && order[0] == 0; }

/// The first Transpose of a matrix to itself among the no-ops that make the value.
inline Traced idle_transpose_before(Traced value) {
  for (int step = 0; step < most_traced_nodes && value; ++step, value = value.copied()) {
    if (value.is("Transpose") && moves_nothing(value.ints_attribute("perm"))) return value;
  }
  return {};
}

/// A MatMul of matrices becomes a Gemm if an Add follows it.
inline bool reads_idle_transpose(const JudgedNode& node) {
  return is_floating(node.dtype(0)) && node.has_rank(1, 2) &&
         (idle_transpose_before(node.input(0)) || idle_transpose_before(node.input(1)));
}

inline void skip_idle_transposes(Rewrite& node) {
  for (std::size_t i = 0; i < 2; ++i) {
    const Traced transpose = idle_transpose_before(traced_input(node, i));
    if (!transpose) continue;
    // A product with 1 may have given the matrix more axes.
    if (node.rank(node.input(i)) == 2) {
      node.set_input(i, transpose.source().id());
    } else {
      node.set_input(i, barrier(node, node.input(i)));
    }
  }
}

inline bool is_idle_after_product(const JudgedNode& node) {
  if (!moves_nothing(node.ints_attribute("perm"))) return false;
  const Traced product = node.operand(0);
  const auto is_product = [&](std::size_t i) { return product.operand(i).is("Gemm MatMul"); };
  return product.is("Gemm") || (product.is("Add Sum") && (is_product(0) || is_product(1)));
}

using enum Harm;

inline constexpr std::string_view always_swaps =
    "fuses a Transpose that moves nothing into a Gemm as if it swapped axes";

inline constexpr KnownFault rows[] = {
    {"Transpose", up_to(25), FailsIfOptimized,
     "fuses it into the MatMul that follows, and has no such kernel for double", is_absorbed_by_product,
     transpose_by_einsum},
    {"Transpose", every_release, WrongIfOptimized, always_swaps, is_idle_after_product,
     [](Rewrite& node) { node.replace({node.op("Identity", {node.input(0)})}); }},
    {"Gemm MatMul", every_release, WrongIfOptimized, always_swaps, reads_idle_transpose, skip_idle_transposes},
    {"MatMul", every_release, WrongIfOptimized,
     "fuses the Transpose before it, and ignores that in a product with a vector", multiplies_transpose_by_vector,
     vector_as_column},
};

}  // namespace onnxdet::inline v1::detail::product_faults
