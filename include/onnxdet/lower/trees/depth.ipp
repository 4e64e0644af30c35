#pragma once

#include <algorithm>
#include <vector>

#include "onnxdet/lower/trees/depth.hpp"

namespace onnxdet::inline v1::detail::trees {
namespace depths {

/// Returns the levels of a settled tree once its sets of more than `largest` members are taken out.
inline std::size_t levels_of(const Pool& tree, std::size_t largest) {
  // A settled node stands before the nodes that it leads to.
  std::vector<std::size_t> below(tree.nodes.size(), 0);
  for (std::size_t i = below.size(); i-- > 0;) {
    const Node& node = tree.nodes[i];
    if (node.is_leaf()) continue;
    const std::size_t own = node.has_members() && node.count <= largest ? node.count : 1;
    below[i] = own + std::max(below[node.if_true], below[node.if_false]);
  }
  return below[0];
}

}  // namespace depths

ONNXDET_API std::optional<Pool> SetColumns::take_sets_from(const Pool& tree, std::int64_t tree_id) {
  if (tree.size() <= most_levels || depths::levels_of(tree, SIZE_MAX) <= most_levels) return std::nullopt;
  if (const std::size_t levels = depths::levels_of(tree, 1); levels > most_levels) {
    fail(ErrorCode::LimitExceeded,
         {"tree ", tree_id, " has ", levels,
          " levels, and onnxruntime may overflow its stack on a tree more than 10,000 levels deep"});
  }
  std::size_t largest = members_in_a_part;
  while (depths::levels_of(tree, largest) > most_levels) largest /= 2;

  Pool shallow = tree;
  for (Node& node : shallow.nodes) {
    if (!node.has_members() || node.count <= largest) continue;
    Node set = node;
    set.first = next_position(sets_.members);
    for (std::uint32_t i = 0; i < node.count; ++i) sets_.members.push_back(tree.members[node.first + i]);
    sets_.nodes.push_back(set);
    node = {.test = Test::Greater, .if_true = node.if_true, .if_false = node.if_false, .feature = -count()};
  }
  return shallow;
}

ONNXDET_API Ensemble SetColumns::as_trees(DataType dtype) const {
  Ensemble parts{.scoring = {.targets = count()}};
  Pool& pool = parts.pool;
  for (const Bits member : sets_.members) pool.members.push_back(encode(decode(dtype, member), DataType::Double).bits);
  std::int64_t column = count();
  for (const Node& set : sets_.nodes) {
    pool.votes.push_back({--column, encode({.significand = 1}, DataType::Double).bits});
    for (std::uint32_t start = 0; start < set.count; start += members_in_a_part) {
      const std::uint32_t root = next_position(pool.nodes);
      parts.roots.push_back({0, root});
      pool.nodes.push_back({.test = Test::Member,
                            .missing_is_true = set.missing_is_true && start == 0,
                            .if_true = root + 1,
                            .if_false = root + 2,
                            .first = set.first + start,
                            .count = std::min(members_in_a_part, set.count - start),
                            .feature = set.feature});
      pool.nodes.push_back({.first = next_position(pool.votes) - 1, .count = 1});
      pool.nodes.emplace_back();
    }
  }
  return parts;
}

}  // namespace onnxdet::inline v1::detail::trees
