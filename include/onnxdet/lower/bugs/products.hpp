// Bugs of matrix products, most of them where the optimizer fuses a Transpose into one.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include "onnxdet/infer/common.hpp"
#include "onnxdet/lower/bugs/known_bug.hpp"

namespace onnxdet::inline v1::detail::product_bugs {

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

/// The Transpose that makes the value. The optimizer moves one behind a node if that makes one of two.
inline Traced transpose_behind(const Traced& value, int depth = 0) {
  constexpr int deepest = 4;
  const Traced made = before_cast_and_factor(value);
  if (made.is("Transpose")) return made;
  const bool joins = made.is("Add Div Max Mean Min Mul Pow Sub Sum") && made.input_count() > 1 && depth < deepest;
  return joins && transpose_behind(made.operand(1), depth + 1) ? transpose_behind(made.operand(0), depth + 1)
                                                               : Traced();
}

inline bool multiplies_transpose_by_vector(const JudgedNode& node) {
  if (!node.has_rank(1, 1) || node.has_rank(0, 1) || !is_floating(node.dtype(0))) return false;
  const Traced matrix = transpose_behind(node.operand(0));
  if (!matrix) return false;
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

/// Whether the value is a Cast of a Transpose that moves the first axis to the end, or to the place before it.
inline bool casts_moved_batch(const Traced& value) {
  const Traced transpose = value.is("Cast") ? value.operand(0) : Traced();
  const std::span<const std::int64_t> order = transpose.ints_attribute("perm");
  if (!transpose.is("Transpose") || order.size() < 3) return false;
  for (std::size_t i = 0; i + 2 < order.size(); ++i) {
    if (std::cmp_not_equal(order[i], i + 1)) return false;
  }
  return true;
}

template <std::size_t Input>
bool reads_cast_of_moved_batch(const JudgedNode& node) {
  const bool has_batch = !node.shape(Input).is_ranked() || node.shape(Input).rank() > 2;
  return has_batch && is_floating(node.dtype(0)) && casts_moved_batch(node.operand(Input));
}

inline bool moves_nothing(std::span<const std::int64_t> order) { return order.size() == 2 && order[0] == 0; }

/// The first Transpose of a matrix to itself among the no-ops and Transposes that make the value.
inline Traced idle_transpose_before(Traced value) {
  for (int step = 0; step < most_traced_nodes && value; ++step) {
    if (value.is("Transpose") && moves_nothing(value.ints_attribute("perm"))) return value;
    value = value.is("Transpose") ? value.input(0) : value.copied();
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
    node.set_input(i, transpose.id() == node.input(i) ? transpose.input(0).id() : barrier(node, node.input(i)));
  }
}

inline bool is_idle_after_product(const JudgedNode& node) {
  return moves_nothing(node.ints_attribute("perm")) && node.operand(0).is("Gemm") && !node.operand(0).input(2);
}

/// It removes a Transpose or Cast that it has fused, though the graph returns that value too.
inline bool fuses_returned_value(const Traced& read, const Traced& other) {
  const Traced source = read.source();
  if (!read.is_output() && !source.is_output()) return false;
  return source.is("Transpose") ? other.source().is("Transpose") || read.id() != source.id()
                                : source.is("Cast") && source.operand(0).is("Transpose");
}

template <std::size_t Input>
bool reads_returned_transpose(const JudgedNode& node) {
  return is_floating(node.dtype(0)) && fuses_returned_value(node.input(Input), node.input(1 - Input));
}

inline bool sums_nothing(const JudgedNode& node) {
  const Shape& left = node.shape(0);
  const Shape& right = node.shape(1);
  if (!left.is_ranked() || !right.is_ranked() || (left.rank() == 2 && right.rank() == 2)) return false;
  return left[-1] == 0 || right[right.rank() > 1 ? -2 : 0] == 0;
}

inline void zeros_by_sums(Rewrite& node) {
  const std::size_t left = node.rank(node.input(0));
  const std::size_t right = node.rank(node.input(1));
  const auto sum = [&](std::size_t input, std::size_t axis) {
    return node.op("ReduceSum", {node.input(input), node.integers({static_cast<std::int64_t>(axis)})},
                   {{"keepdims", left > 1 && right > 1}});
  };
  node.replace({node.op("Mul", {sum(0, left - 1), sum(1, right > 1 ? right - 2 : 0)})});
}

using enum Harm;

inline constexpr std::string_view always_swaps =
    "fuses a Transpose that moves nothing into a Gemm as if it swapped axes";

// A crash of the whole process is no error that anyone can catch.
inline constexpr std::string_view crashes_on_cast =
    "crashes on a Cast between it and a Transpose that moves the first axis back";

inline constexpr std::string_view loses_output =
    "may fuse the Transpose before it, though that is an output, and then fail";

inline constexpr KnownBug rows[] = {
    {"transposed-double", "Transpose", up_to(25), FailsIfOptimized,
     "fuses it into the MatMul that follows, and has no such kernel for double", is_absorbed_by_product,
     transpose_by_einsum},
    {"idle-transpose", "Transpose", up_to(29), WrongIfOptimized, always_swaps, is_idle_after_product,
     [](Rewrite& node) { node.replace({node.op("Identity", {node.input(0)})}); }},
    {"idle-transpose", "Gemm MatMul", up_to(29), WrongIfOptimized, always_swaps, reads_idle_transpose,
     skip_idle_transposes},
    {"transposed-vector", "MatMul", every_release, WrongIfOptimized,
     "fuses the Transpose before it, and ignores that in a product with a vector", multiplies_transpose_by_vector,
     vector_as_column},
    {"cast-after-transpose", "MatMul", since(19), WrongIfOptimized, crashes_on_cast, reads_cast_of_moved_batch<0>,
     barrier_before<0>},
    {"cast-after-transpose", "MatMul", since(19), WrongIfOptimized, crashes_on_cast, reads_cast_of_moved_batch<1>,
     barrier_before<1>},
    {"empty-product", "MatMul", every_release, Wrong, "may leave the result unwritten where its sums have no terms",
     sums_nothing, zeros_by_sums, "", Severity::Warning},
    {"returned-transpose", "Gemm MatMul", every_release, FailsIfOptimized, loses_output, reads_returned_transpose<0>,
     barrier_before<0>, "", Severity::Warning},
    {"returned-transpose", "Gemm MatMul", every_release, FailsIfOptimized, loses_output, reads_returned_transpose<1>,
     barrier_before<1>, "", Severity::Warning},
};

}  // namespace onnxdet::inline v1::detail::product_bugs
