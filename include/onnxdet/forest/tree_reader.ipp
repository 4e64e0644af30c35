#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>

#include "onnxdet/forest/tree_reader.hpp"

namespace onnxdet::inline v1::detail::trees {

ONNXDET_API Root TreeReader::read(const Forest::Tree& tree, std::int64_t number) {
  number_ = number;
  if (tree.leaves.empty()) fail(ErrorCode::InvalidArgument, {"tree ", number, " has no leaves"});
  pool_.clear();
  for (const Forest::Split& split : tree.splits) add_split(split);
  for (const Forest::Leaf& leaf : tree.leaves) add_leaf(leaf, tree);
  index_ids();
  parents_.assign(pool_.nodes.size(), nowhere);
  for (std::size_t i = 0; i < tree.splits.size(); ++i) {
    const Forest::Split& split = tree.splits[i];
    pool_.nodes[i].if_true = link(split.id, split.if_true);
    pool_.nodes[i].if_false = link(split.id, split.if_false);
  }
  return {number, find_root()};
}

ONNXDET_API void TreeReader::add_split(const Forest::Split& split) {
  static_assert(static_cast<Test>(Forest::Comparison::OneOf) == Test::Member, "both have TreeEnsemble's numbers");
  const std::int64_t columns = features_.is_static() ? features_.size() : most_features;
  if (split.feature < 0 || split.feature >= columns) {
    refuse(split.id, {"it tests feature ", split.feature, ", but the rows have ", features_});
  }
  if (split.comparison > Forest::Comparison::OneOf) refuse(split.id, {"its comparison is unknown"});
  const bool is_set = split.comparison == Forest::Comparison::OneOf;
  if (!is_set && !split.categories.empty()) refuse(split.id, {"it has categories, but its comparison is not OneOf"});
  Node node{.test = static_cast<Test>(split.comparison),
            .missing_is_true = split.missing_is_true,
            .first = next_position(pool_.members),
            .feature = split.feature,
            .threshold = is_set ? 0 : bits_of(split.threshold),
            .id = split.id};
  if (is_nan(node.threshold)) refuse(split.id, {"its threshold is NaN"});
  if (node.has_members() && !is_set) pool_.members.push_back(node.threshold);
  for (const double& category : split.categories) {
    if (is_nan(bits_of(category))) refuse(split.id, {"a category is NaN; missing_is_true says where a NaN goes"});
    pool_.members.push_back(bits_of(category));
  }
  node.count = next_position(pool_.members) - node.first;
  pool_.nodes.push_back(node);
}

ONNXDET_API void TreeReader::add_leaf(const Forest::Leaf& leaf, const Forest::Tree& tree) {
  const std::int64_t count = std::ssize(leaf.values);
  if (count == 0) refuse(leaf.id, {"the leaf has no values"});
  if (const Forest::Leaf& other = tree.leaves.front(); other.values.size() != leaf.values.size()) {
    refuse(leaf.id, {"the leaf has ", count, " values, but node ", other.id, " has ", other.values.size()});
  }
  if (tree.first_output < 0 || tree.first_output > outputs_ - count) {
    refuse(leaf.id, {"the leaf has ", count, " values from output ", tree.first_output, " on, but the forest has ",
                     outputs_, " outputs"});
  }
  pool_.nodes.push_back(
      {.first = next_position(pool_.votes), .count = static_cast<std::uint32_t>(count), .id = leaf.id});
  std::int64_t target = tree.first_output;
  for (const double& value : leaf.values) {
    if (is_nan(bits_of(value))) refuse(leaf.id, {"a value is NaN"});
    pool_.votes.push_back({target++, bits_of(value)});
  }
}

ONNXDET_API void TreeReader::index_ids() {
  near_ids_.assign(2 * pool_.nodes.size() + 1, nowhere);
  if (!far_ids_.empty()) far_ids_ = {};
  for (std::uint32_t i = 0; i < pool_.nodes.size(); ++i) {
    std::uint32_t& position = position_of(pool_.nodes[i].id);
    if (position != nowhere) refuse(pool_.nodes[i].id, {"two nodes have this id"});
    position = i;
  }
}

ONNXDET_API std::uint32_t& TreeReader::position_of(std::int64_t id) {
  const std::int64_t reach = std::ssize(pool_.nodes);
  if (-reach <= id && id <= reach) return near_ids_[static_cast<std::size_t>(id + reach)];
  return far_ids_.find_or_add(id, [] { return nowhere; });
}

ONNXDET_API std::uint32_t TreeReader::link(std::int64_t parent, std::int64_t child) {
  const std::uint32_t position = position_of(child);
  if (position == nowhere) refuse(parent, {"it leads to node ", child, ", which does not exist"});
  if (const std::uint32_t other = parents_[position]; other != nowhere) {
    refuse(child, {"two branches lead to it, from nodes ", pool_.nodes[other].id, " and ", parent});
  }
  parents_[position] = position_of(parent);
  return position;
}

ONNXDET_API std::uint32_t TreeReader::find_root() {
  const auto root = std::find(parents_.begin(), parents_.end(), nowhere);
  const auto node_at = [&](auto entry) { return static_cast<std::uint32_t>(entry - parents_.begin()); };
  if (const auto second = root == parents_.end() ? root : std::find(root + 1, parents_.end(), nowhere);
      second != parents_.end()) {
    refuse(pool_.nodes[node_at(second)].id,
           {"no split leads to it, nor to node ", pool_.nodes[node_at(root)].id, ", but a tree has one root"});
  }
  // No node has two parents, so this walk ends. What it does not reach hangs from a circle.
  std::vector<std::uint32_t> reached;
  reached.reserve(parents_.size());
  if (root != parents_.end()) reached.push_back(node_at(root));
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const Node& node = pool_.nodes[reached[i]];
    if (node.is_leaf()) continue;
    reached.push_back(node.if_true);
    reached.push_back(node.if_false);
  }
  if (reached.size() == parents_.size()) return reached.front();

  for (const std::uint32_t node : reached) parents_[node] = nowhere;
  std::uint32_t node = 0;
  while (parents_[node] == nowhere) ++node;
  for (std::size_t step = 0; step < parents_.size(); ++step) node = parents_[node];
  refuse(pool_.nodes[node].id, {"it leads back to itself"});
}

ONNXDET_API void TreeReader::refuse(std::int64_t node, Pieces cause) const {
  fail(ErrorCode::InvalidArgument, {describe_place(number_, node), ": ", text(cause)});
}

}  // namespace onnxdet::inline v1::detail::trees
