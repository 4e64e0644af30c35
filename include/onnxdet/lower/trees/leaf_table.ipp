#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <iterator>

#include "onnxdet/lower/trees/leaf_table.hpp"
#include "onnxdet/lower/trees/results.hpp"

namespace onnxdet::inline v1::detail::trees {
namespace leaf_tables {

inline constexpr int float_digits = 24;

/// Returns for each vote which term of its score it is. A row reaches one leaf of a tree, so those share their terms.
inline std::vector<std::int64_t> number_terms(const VoteLists& votes, std::int64_t targets) {
  // For each score: the position of its last vote, the first term of that vote's tree, and the terms so far.
  const auto size = static_cast<std::size_t>(targets);
  std::vector<std::int64_t> last(size, -1);
  std::vector<std::int64_t> first(size, 0);
  std::vector<std::int64_t> count(size, 0);
  std::vector<std::int64_t> terms(votes.targets.size(), 0);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (is_zero(votes.weights[i])) continue;
    const auto target = static_cast<std::size_t>(votes.targets[i]);
    const auto previous = static_cast<std::size_t>(last[target]);
    const bool is_same_tree = last[target] >= 0 && votes.trees[previous] == votes.trees[i];
    if (!is_same_tree) first[target] = count[target];
    terms[i] = is_same_tree && votes.leaves[previous] == votes.leaves[i] ? terms[previous] + 1 : first[target];
    count[target] = std::max(count[target], terms[i] + 1);
    last[target] = static_cast<std::int64_t>(i);
  }
  return terms;
}

/// Returns whether any sum of that many weights, divided by `divisor`, is sure to be exact as a float.
inline bool fits_float(std::span<const Bits> weights, std::int64_t terms, std::int64_t divisor) {
  if (!std::has_single_bit(static_cast<std::uint64_t>(divisor))) return false;
  // The exponents of the lowest bit that is set in any weight, and of the bit above the highest.
  constexpr int far_from_the_ends = 100;
  int lowest = far_from_the_ends;
  int highest = -far_from_the_ends;
  for (const Bits weight : weights) {
    const Number number = decode(DataType::Double, weight);
    if (encode(number, DataType::Float).fit != Fit::Exact) return false;
    if (number.significand == 0) continue;
    lowest = std::min(lowest, number.exponent + std::countr_zero(number.significand));
    highest = std::max(highest, number.exponent + 64 - std::countl_zero(number.significand));
  }
  if (terms == 1 && divisor == 1) return true;
  const int carries = 64 - std::countl_zero(static_cast<std::uint64_t>(terms - 1));
  return lowest > -far_from_the_ends && highest < far_from_the_ends && highest + carries - lowest <= float_digits;
}

/// Doubles are ordered as these keys are.
constexpr Bits key_of(Bits number) { return (number & double_sign) != 0 ? ~number : number | double_sign; }

}  // namespace leaf_tables

ONNXDET_API LeafTable::LeafTable(const VoteLists& votes, std::int64_t targets, bool sums, std::int64_t divisor)
    : targets_(targets) {
  using namespace leaf_tables;
  const std::vector<std::int64_t> terms = sums ? number_terms(votes, targets) : std::vector<std::int64_t>();
  for (const std::int64_t term : terms) terms_ = std::max(terms_, term + 1);
  if (fits_float(votes.weights, terms_, divisor)) return;

  std::vector<Bits> keys;
  for (const Bits weight : votes.weights) keys.push_back(key_of(weight));
  std::sort(keys.begin(), keys.end());
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  if (constexpr std::int64_t most = 1 << float_digits; std::ssize(keys) > most || columns() > most) {
    fail(ErrorCode::LimitExceeded, {"below ai.onnx.ml 5, trees on doubles may have at most ", most,
                                    " different weights, and as many terms in the sums of a row"});
  }
  numbers_.assign(keys.size() + 1, 0);
  for (std::size_t i = 0; i < votes.weights.size(); ++i) {
    Bits& weight = votes.weights[i];
    if (sums) votes.targets[i] = votes.targets[i] * terms_ + terms[i];
    // A vote of 0 has no column of its own, so it must add nothing to the position in another's.
    if (sums && is_zero(weight)) continue;
    const auto position =
        static_cast<std::size_t>(std::lower_bound(keys.begin(), keys.end(), key_of(weight)) - keys.begin() + 1);
    numbers_[position] = weight;
    weight = encode({.significand = position}, DataType::Double).bits;
  }
}

ONNXDET_API ValueId LeafTable::look_up(Emitter& emitter, ValueId positions) const {
  const auto integers = [&](const std::vector<std::int64_t>& list) { return emitter.literal(Tensor::of(list)); };
  const ValueId table = emitter.literal(tensor_from_bits(DataType::Double, {numbers_.size()}, numbers_));
  const ValueId weights = emit_op(emitter, "Gather", {table, emit_cast(emitter, positions, DataType::Int32)});
  if (terms_ == 1) return weights;
  const ValueId by_score = emit_op(emitter, "Reshape", {weights, integers({0, targets_, terms_})});
  return emit_op(emitter, "ReduceSum", {by_score, integers({2})}, {{"keepdims", 0}});
}

}  // namespace onnxdet::inline v1::detail::trees
