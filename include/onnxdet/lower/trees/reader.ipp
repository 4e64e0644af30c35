#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/tree_nodes.hpp"
#include "onnxdet/lower/trees/reader.hpp"

namespace onnxdet::inline v1::detail::trees {
namespace reading {

/// The attributes, as lists that are empty where the node has none.
class Lists {
 public:
  explicit Lists(std::span<const Attribute> attributes) : attributes_(attributes) {}

  const Attribute* find(std::string_view name) const { return find_attribute(attributes_, name); }
  std::size_t count(std::string_view name) const { return find(name) == nullptr ? 0 : item_count(*find(name)); }

  std::span<const std::int64_t> ints(std::string_view name) const {
    return count(name) == 0 ? std::span<const std::int64_t>() : find(name)->as_ints();
  }

  /// As doubles, from a list, a tensor, or the tensor that stands in for the list.
  std::vector<Bits> reals(std::string_view name) const {
    const Attribute* given = count(name) > 0 ? find(name) : find(text({name, "_as_tensor"}));
    if (given == nullptr) return {};
    if (given->kind() == AttributeKind::Tensor) return element_bits(given->as_tensor().cast(DataType::Double));
    std::vector<Bits> numbers;
    numbers.reserve(item_count(*given));
    for (const float& number : given->as_floats())
      numbers.push_back(encode(decode(DataType::Float, bits_of(number)), DataType::Double).bits);
    return numbers;
  }

  /// TreeEnsemble numbers the choices that the older operators name.
  template <class Choice>
  Choice choice(std::string_view name, std::span<const std::string_view> words, Choice usual) const {
    const Attribute* given = find(name);
    if (given == nullptr) return usual;
    if (given->kind() == AttributeKind::Int) return static_cast<Choice>(given->as_int());
    return static_cast<Choice>(std::find(words.begin(), words.end(), given->as_string()) - words.begin());
  }

 private:
  std::span<const Attribute> attributes_;
};

/// Gives each node its feature, its side for missing values and its threshold. The tests are set already.
inline void read_splits(const Lists& lists, std::string_view thresholds_name, Pool& pool) {
  const std::span<const std::int64_t> features = lists.ints("nodes_featureids");
  const std::span<const std::int64_t> missing = lists.ints("nodes_missing_value_tracks_true");
  const std::vector<Bits> thresholds = lists.reals(thresholds_name);
  const std::vector<Bits> sets = lists.reals("membership_values");
  std::size_t next_member = 0;
  for (std::size_t i = 0; i < features.size(); ++i) {
    Node& node = pool.nodes[i];
    node.feature = features[i];
    node.missing_is_true = !missing.empty() && missing[i] != 0;
    node.threshold = thresholds[i];
    if (!node.has_members()) continue;
    node.first = next_position(pool.members);
    if (node.test == Test::Member) {
      while (next_member < sets.size() && !is_nan(sets[next_member])) pool.members.push_back(sets[next_member++]);
      ++next_member;
    } else {
      pool.members.push_back(node.threshold);
    }
    node.count = next_position(pool.members) - node.first;
  }
}

/// TreeEnsemble's layout. The pool has the splits, and then the leaves.
inline void read_by_position(const Lists& lists, Ensemble& ensemble) {
  Pool& pool = ensemble.pool;
  const std::vector<std::int64_t> modes = integers_of(lists.find("nodes_modes")->as_tensor());
  const std::span<const std::int64_t> children[] = {lists.ints("nodes_truenodeids"), lists.ints("nodes_falsenodeids")};
  const std::span<const std::int64_t> to_leaf[] = {lists.ints("nodes_trueleafs"), lists.ints("nodes_falseleafs")};
  for (std::size_t i = 0; i < modes.size(); ++i) {
    const auto child = [&](std::size_t side) {
      return static_cast<std::uint32_t>(children[side][i] + (to_leaf[side][i] != 0 ? std::ssize(modes) : 0));
    };
    pool.nodes.push_back(
        {.test = static_cast<Test>(modes[i]), .if_true = child(0), .if_false = child(1), .id = std::ssize(pool.nodes)});
  }
  read_splits(lists, "nodes_splits", pool);
  const std::span<const std::int64_t> targets = lists.ints("leaf_targetids");
  for (const Bits weight : lists.reals("leaf_weights")) {
    pool.nodes.push_back({.first = next_position(pool.votes), .count = 1, .id = std::ssize(pool.votes)});
    pool.votes.push_back({targets[pool.votes.size()], weight});
  }
  for (const std::int64_t root : lists.ints("tree_roots")) {
    ensemble.roots.push_back({std::ssize(ensemble.roots), static_cast<std::uint32_t>(root)});
  }
}

/// Sorts the votes by node, in two passes: one counts them, and the other puts them in place.
inline void read_votes(const Lists& lists, const std::string& prefix, TreeNodes& positions, Pool& pool) {
  const std::span<const std::int64_t> trees = lists.ints(prefix + "_treeids");
  const std::span<const std::int64_t> ids = lists.ints(prefix + "_nodeids");
  const std::span<const std::int64_t> targets = lists.ints(prefix + "_ids");
  const std::vector<Bits> weights = lists.reals(prefix + "_weights");
  const auto voter = [&](std::size_t vote) -> Node& {
    return pool.nodes[positions.find(prefix, trees[vote], ids[vote])];
  };
  // Old converters put weights on splits too, where they mean nothing.
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (Node& node = voter(i); node.is_leaf()) ++node.count;
  }
  std::uint32_t end = 0;
  for (Node& node : pool.nodes) {
    if (node.is_leaf()) node.first = end += node.count;
  }
  pool.votes.resize(end);
  for (std::size_t i = ids.size(); i-- > 0;) {
    if (Node& node = voter(i); node.is_leaf()) pool.votes[--node.first] = {targets[i], weights[i]};
  }
}

/// The older operators' layout, in which a node is known by the ids of its tree and of itself.
inline void read_by_id(const Lists& lists, const std::string& vote_prefix, Ensemble& ensemble) {
  Pool& pool = ensemble.pool;
  const std::span<const std::int64_t> trees = lists.ints("nodes_treeids");
  const std::span<const std::int64_t> ids = lists.ints("nodes_nodeids");
  const std::span<const std::int64_t> children[] = {lists.ints("nodes_truenodeids"), lists.ints("nodes_falsenodeids")};
  const std::span<const std::string> modes = lists.find("nodes_modes")->as_strings();
  pool.nodes.resize(modes.size());
  for (std::size_t i = 0; i < modes.size(); ++i) {
    pool.nodes[i].test = test_named(modes[i]);
    pool.nodes[i].id = ids[i];
  }
  TreeNodes positions(trees, ids);
  read_splits(lists, "nodes_values", pool);
  read_votes(lists, vote_prefix, positions, pool);

  std::vector<std::uint8_t> is_child(ids.size(), 0);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    Node& node = pool.nodes[i];
    if (node.is_leaf()) continue;
    node.if_true = static_cast<std::uint32_t>(positions.find("nodes_truenodeids", trees[i], children[0][i]));
    node.if_false = static_cast<std::uint32_t>(positions.find("nodes_falsenodeids", trees[i], children[1][i]));
    is_child[node.if_true] = is_child[node.if_false] = 1;
  }
  HashSet<std::int64_t> rooted;
  for (std::uint32_t i = 0; i < ids.size(); ++i) {
    if (is_child[i] == 0 && rooted.insert(trees[i])) ensemble.roots.push_back({trees[i], i});
  }
}

}  // namespace reading

ONNXDET_API Ensemble read_ensemble(std::span<const Attribute> attributes) {
  const reading::Lists lists(attributes);
  const Attribute* targets = lists.find("n_targets");
  const std::size_t classes = lists.count("classlabels_int64s") + lists.count("classlabels_strings");
  Ensemble ensemble;
  if (lists.find("tree_roots") != nullptr) {
    reading::read_by_position(lists, ensemble);
  } else {
    reading::read_by_id(lists, classes > 0 ? "class" : "target", ensemble);
  }
  ensemble.scoring = {.targets = targets != nullptr ? targets->as_int() : static_cast<std::int64_t>(classes),
                      .aggregate = lists.choice("aggregate_function", aggregate_names, Aggregate::Sum),
                      .divisors = {std::ssize(ensemble.roots)},
                      .base = lists.reals("base_values")};
  ensemble.transform = lists.choice("post_transform", transform_names, Transform::None);
  return ensemble;
}

ONNXDET_API bool has_one_score(const Ensemble& classifier) {
  const std::vector<Vote>& votes = classifier.pool.votes;
  return classifier.scoring.targets == 2 && all_of(votes, [](const Vote& vote) { return vote.target == 0; });
}

ONNXDET_API bool has_negative_weight(const Ensemble& ensemble) {
  const std::vector<Vote>& votes = ensemble.pool.votes;
  return any_of(votes, [](const Vote& vote) { return vote.weight > double_sign; });
}

}  // namespace onnxdet::inline v1::detail::trees
