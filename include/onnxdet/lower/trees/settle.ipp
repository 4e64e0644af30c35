#pragma once

#include <algorithm>

#include "onnxdet/lower/trees/settle.hpp"

namespace onnxdet::inline v1::detail::trees {
namespace settling {

struct Rounded {
  Bits bits;
  bool is_exact;
};

/// The smallest float that is not below a double, or the largest that is not above it. A NaN stays one.
inline Rounded round_to_float(Bits number, bool upward) {
  constexpr Bits leading_bit = Bits{1} << 52U;
  constexpr Bits lowest_normal = 1023 - 126;  // The exponent field of a double as small as a float's can be.
  const Bits sign = (number & double_sign) >> 32U;
  const Bits magnitude = number & ~double_sign;
  if (magnitude >= double_infinity) return {sign | (is_nan(number) ? 0x7FC00000U : 0x7F800000U), true};

  const Bits field = magnitude >> 52U;
  const Bits significand = (magnitude & (leading_bit - 1)) | (field == 0 ? 0 : leading_bit);
  const Bits shift = std::min<Bits>(29 + lowest_normal - std::min(field, lowest_normal), 63);
  const Bits unbounded = ((std::max(field, lowest_normal) - lowest_normal) << 23U) + (significand >> shift);
  const Bits toward_zero = std::min<Bits>(unbounded, 0x7F7FFFFF);
  const bool is_exact = toward_zero == unbounded && (significand >> shift) << shift == significand;
  // Floats of one sign follow each other as their bits do, up to infinity.
  return {sign | (toward_zero + (!is_exact && upward == (sign == 0) ? 1 : 0)), is_exact};
}

inline bool is_whole(Bits number, DataType dtype) {
  Number size = decode(dtype, number);
  size.negative = false;
  return encode(size, DataType::Int32).fit == Fit::Exact;
}

/// No number is less than minus infinity.
inline Node never_true(std::int64_t feature, DataType dtype) {
  const Bits lowest = encode({.kind = Number::Kind::Infinity, .negative = true}, dtype).bits;
  return {.test = Test::Less, .feature = feature, .threshold = lowest};
}

inline constexpr const char* needs_tensors = " is not exact as a float, and doubles need ai.onnx.ml 3 or later";

}  // namespace settling

ONNXDET_API bool is_small_set(std::span<const Bits> members, DataType dtype) {
  constexpr std::size_t limit = 30;
  // Positive numbers are ordered as their bits are, and negative ones have higher bits still.
  const Bits highest = encode({.significand = limit}, dtype).bits;
  return members.size() <= limit && *std::max_element(members.begin(), members.end()) <= highest;
}

ONNXDET_API const Pool& Settler::settle(const Pool& source, Root root) {
  tree_id_ = root.tree;
  tree_.clear();
  pending_.clear();
  pending_.push_back({root.position, 0, false});
  while (!pending_.empty()) {
    const Branch branch = pending_.back();
    pending_.pop_back();
    const Node& node = source.nodes[branch.node];
    spent_ += 1 + node.count;
    if (spent_ > options_.budget) {
      refuse(node, ErrorCode::LimitExceeded, {"so many branches share their nodes that they cannot be written out"});
    }
    const bool is_root = tree_.nodes.empty();
    bool follows_set = false;
    if (!is_root) {
      Node& parent = tree_.nodes[branch.parent];
      (branch.is_true ? parent.if_true : parent.if_false) = next_position(tree_.nodes);
      follows_set = !branch.is_true && parent.has_members() && parent.feature == node.feature;
    }
    // onnxruntime merges a set with the one on its false branch if their true branches merely look alike, and it runs
    // an ensemble of nothing but sets as if all were of the kind of the first. A split in between prevents both.
    if (node.has_members() ? is_root || follows_set : is_root && node.is_leaf() && options_.needs_split) {
      add_spacer(node.is_leaf() ? 0 : node.feature);
    }
    node.is_leaf() ? add_leaf(source, node) : node.has_members() ? add_set(source, node) : add_comparison(node);
  }
  return tree_;
}

/// A split that sends every row on to the node that is added next.
ONNXDET_API void Settler::add_spacer(std::int64_t feature) {
  Node spacer = settling::never_true(feature, options_.dtype);
  spacer.if_true = next_position(tree_.nodes) + 1;
  spacer.if_false = spacer.if_true + 1;
  tree_.nodes.push_back(spacer);
  tree_.nodes.push_back({.first = next_position(tree_.votes), .count = 1});
  tree_.votes.emplace_back();
}

ONNXDET_API void Settler::add_leaf(const Pool& source, const Node& leaf) {
  const std::uint32_t first = next_position(tree_.votes);
  for (std::uint32_t i = leaf.first; i < leaf.first + leaf.count; ++i) {
    const Vote& vote = source.votes[i];
    const Number number = decode(DataType::Double, vote.weight);
    const Encoded weight = encode(number, options_.weight_type);
    if (weight.fit == Fit::Overflow) refuse(leaf, ErrorCode::LossyLiteral, {number, " is too large for a float"});
    if (options_.sums && (weight.fit == Fit::Flushed || is_zero(vote.weight))) continue;
    tree_.votes.push_back({vote.target, weight.bits});
  }
  if (tree_.votes.size() == first) {
    if (!options_.sums) refuse(leaf, ErrorCode::UnsupportedOpset, {"a minimum or maximum needs a weight on each leaf"});
    tree_.votes.emplace_back();
  }
  tree_.nodes.push_back({.first = first, .count = next_position(tree_.votes) - first});
}

ONNXDET_API void Settler::add_comparison(const Node& split) {
  Node settled = split;
  if (options_.dtype == DataType::Float) {
    // No float lies between the threshold and its two neighbours, so one of those parts the floats just as it does.
    const bool upward = split.test == Test::Less || split.test == Test::GreaterOrEqual;
    const settling::Rounded rounded = settling::round_to_float(split.threshold, upward);
    if (options_.exact && !rounded.is_exact) {
      refuse(split, ErrorCode::UnsupportedOpset, {decode(DataType::Double, split.threshold), settling::needs_tensors});
    }
    settled.threshold = rounded.bits;
  }
  add_split(settled, split.if_true, split.if_false);
}

ONNXDET_API void Settler::add_set(const Pool& source, const Node& split) {
  Node set{.test = Test::Member, .first = next_position(tree_.members), .feature = split.feature};
  const auto take_members = [&](const Node& node) {
    for (std::uint32_t i = node.first; i < node.first + node.count; ++i) {
      const Bits member = is_zero(source.members[i]) ? 0 : source.members[i];
      const settling::Rounded rounded =
          options_.dtype == DataType::Float ? settling::round_to_float(member, true) : settling::Rounded{member, true};
      if (options_.exact && !rounded.is_exact) {
        refuse(node, ErrorCode::UnsupportedOpset, {decode(DataType::Double, member), settling::needs_tensors});
      }
      // No row can equal the others.
      if (rounded.is_exact && !is_nan(member)) tree_.members.push_back(rounded.bits);
    }
  };
  take_members(split);
  // onnxruntime finds a NaN unequal whichever side it should take, so the test is turned around.
  const bool turned = split.test == Test::NotEqual;
  set.missing_is_true = split.missing_is_true != turned;
  const std::uint32_t inside = turned ? split.if_false : split.if_true;
  std::uint32_t outside = turned ? split.if_true : split.if_false;
  // Before version 5 a set is a chain of equalities that share their true branch.
  for (const Node* link = &source.nodes[outside];
       link->test == Test::Equal && link->feature == split.feature && link->if_true == inside;
       link = &source.nodes[outside]) {
    take_members(*link);
    set.missing_is_true |= link->missing_is_true;
    outside = link->if_false;
    ++spent_;
  }
  const auto first = tree_.members.begin() + static_cast<std::ptrdiff_t>(set.first);
  std::sort(first, tree_.members.end());
  tree_.members.erase(std::unique(first, tree_.members.end()), tree_.members.end());
  auto end_of_whole = first;
  for (auto member = first; member != tree_.members.end(); ++member) {
    if (settling::is_whole(*member, options_.dtype)) std::iter_swap(member, end_of_whole++);
  }
  set.whole_count = static_cast<std::uint32_t>(end_of_whole - first);
  set.count = next_position(tree_.members) - set.first;
  Node settled = set.count > 0 ? set : settling::never_true(split.feature, options_.dtype);
  settled.missing_is_true = set.missing_is_true;
  add_split(settled, inside, outside);
}

ONNXDET_API void Settler::add_split(const Node& split, std::uint32_t if_true, std::uint32_t if_false) {
  pending_.push_back({if_false, next_position(tree_.nodes), false});
  pending_.push_back({if_true, next_position(tree_.nodes), true});
  tree_.nodes.push_back(split);
}

ONNXDET_API void Settler::refuse(const Node& node, ErrorCode code, Pieces cause) const {
  fail(code, {describe_place(tree_id_, node.id), ": ", text(cause)});
}

}  // namespace onnxdet::inline v1::detail::trees
