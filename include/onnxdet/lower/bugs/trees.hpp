// onnxruntime's bugs in the tree operators. The one workaround is to write the trees anew: see lower/trees/.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/lower/bugs/known_bug.hpp"
#include "onnxdet/lower/trees/adapter.hpp"
#include "onnxdet/lower/trees/depth.hpp"
#include "onnxdet/lower/trees/reader.hpp"
#include "onnxdet/lower/trees/settle.hpp"

namespace onnxdet::inline v1::detail::trees::bugs {

inline bool has_foreign_tensor(const JudgedNode& node) {
  const DataType own = node.dtype(0) == DataType::Double ? DataType::Double : DataType::Float;
  const std::span<const Attribute> all = node.facts().attributes;
  return any_of(all, [&](const Attribute& attribute) {
    return attribute.kind() == AttributeKind::Tensor && attribute.as_tensor().dtype() != own;
  });
}

/// It takes the first node of each run of one tree id for a root, and holds ids in 32 bits.
inline bool has_unusual_layout(const JudgedNode& node) {
  const Ensemble& ensemble = node.ensemble();
  const std::span<const std::int64_t> tree_ids = node.ints_attribute("nodes_treeids");
  std::size_t runs = 0;
  for (std::size_t i = 0; i < tree_ids.size(); ++i) {
    const Node& each = ensemble.pool.nodes[i];
    if (tree_ids[i] < 0 || tree_ids[i] > INT32_MAX || each.id < 0 || std::cmp_greater_equal(each.id, tree_ids.size())) {
      return true;
    }
    if (i > 0 && tree_ids[i] == tree_ids[i - 1]) continue;
    if (runs == ensemble.roots.size() || ensemble.roots[runs].position != i) return true;
    ++runs;
  }
  return false;
}

inline bool has_leaf_with_unknown_feature(const JudgedNode& node) {
  const std::span<const std::int64_t> features = node.ints_attribute("nodes_featureids");
  const Shape& rows = node.shape(0);
  return rows.is_ranked() && rows[rows.rank() - 1].is_static() &&
         *std::max_element(features.begin(), features.end()) >= rows[rows.rank() - 1].size();
}

struct Layout {
  bool shares_false_branch = false;
  std::size_t depth = 0;
};

/// Walks as it does when it loads the trees: by recursion, and into the false branch first, which must be a new node.
inline Layout layout_of(const Ensemble& ensemble) {
  struct Visit {
    std::uint32_t node;
    std::size_t depth;
    bool is_false;
  };
  Layout layout;
  std::vector<std::uint8_t> seen(ensemble.pool.nodes.size(), 0);
  std::vector<Visit> pending;
  for (const Root& root : ensemble.roots) pending.push_back({root.position, 0, false});
  while (!pending.empty()) {
    const Visit visit = pending.back();
    pending.pop_back();
    if (std::exchange(seen[visit.node], std::uint8_t{1}) != 0) {
      layout.shares_false_branch |= visit.is_false;
      continue;
    }
    layout.depth = std::max(layout.depth, visit.depth);
    if (const Node& split = ensemble.pool.nodes[visit.node]; !split.is_leaf()) {
      pending.push_back({split.if_true, visit.depth + 1, false});
      pending.push_back({split.if_false, visit.depth + 1, true});
    }
  }
  return layout;
}

inline bool shares_false_branch(const JudgedNode& node) { return layout_of(node.ensemble()).shares_false_branch; }

inline bool is_too_deep(const JudgedNode& node) {
  // The ids of a tree's nodes all differ, so small ones prove that it is small.
  const auto has_large_id = [](const Node& each) { return each.id < 0 || std::cmp_greater(each.id, most_levels); };
  return any_of(node.ensemble().pool.nodes, has_large_id) && layout_of(node.ensemble()).depth > most_levels;
}

template <class Predicate>
bool any_node(const Ensemble& ensemble, Predicate holds) {
  return any_of(ensemble.pool.nodes, holds);
}

/// A leaf without a weight gives its threshold instead.
inline bool lacks_single_weight(const JudgedNode& node) {
  return node.int_attribute("n_targets") == 1 && any_node(node.ensemble(), [](const Node& each) {
           return each.is_leaf() && (each.count > 1 || (each.count == 0 && !is_zero(each.threshold)));
         });
}

inline bool transforms_one_target(const JudgedNode& node) {
  if (node.int_attribute("n_targets") != 1 || node.attribute("post_transform") == nullptr) return false;
  const Transform transform = node.ensemble().transform;
  return transform != Transform::None && transform != Transform::Probit;
}

/// The scores that every leaf of some tree votes for. Only such a score is sure to get a vote.
inline HashSet<std::int64_t> sure_scores(const JudgedNode& node, const Pool& pool) {
  const std::span<const std::int64_t> tree_ids = node.ints_attribute("nodes_treeids");
  HashSet<std::int64_t> sure;
  for (std::size_t i = 0; i < tree_ids.size();) {
    HashMap<std::int64_t, std::size_t> unbroken;  // How many of the tree's leaves, from its first on, vote for each.
    std::size_t leaves = 0;
    for (const std::int64_t tree = tree_ids[i]; i < tree_ids.size() && tree_ids[i] == tree; ++i) {
      const Node& leaf = pool.nodes[i];
      if (!leaf.is_leaf()) continue;
      for (const Vote& vote : std::span(pool.votes).subspan(leaf.first, leaf.count)) {
        if (std::size_t& count = unbroken[vote.target]; count == leaves) ++count;
      }
      ++leaves;
    }
    for (const auto& [score, count] : unbroken) {
      if (count == leaves) sure.insert(score);
    }
  }
  return sure;
}

inline bool may_lose_base_value(const JudgedNode& node) {
  if (node.attribute("base_values") == nullptr && node.attribute("base_values_as_tensor") == nullptr) return false;
  const Ensemble& ensemble = node.ensemble();
  const HashSet<std::int64_t> sure = sure_scores(node, ensemble.pool);
  std::int64_t score = 0;
  for (const Bits base : ensemble.scoring.base) {
    if (!sure.contains(score++) && !is_zero(base) && ensemble.scoring.targets > 1) return true;
  }
  return false;
}

/// A class without a vote has the score 0, which may be the highest unless every leaf gives some class more.
inline bool may_pass_over_class(const JudgedNode& node) {
  const Ensemble& ensemble = node.ensemble();
  const Pool& pool = ensemble.pool;
  if (ensemble.scoring.targets <= 2 || !ensemble.scoring.base.empty()) return false;
  const auto is_idle = [&](const Node& leaf) {
    if (!leaf.is_leaf()) return false;
    const std::span<const Vote> votes = std::span(pool.votes).subspan(leaf.first, leaf.count);
    return all_of(votes, [](const Vote& vote) { return is_zero(vote.weight); });
  };
  return std::cmp_less(sure_scores(node, pool).size(), ensemble.scoring.targets) &&
         (has_negative_weight(ensemble) || any_node(ensemble, is_idle));
}

inline bool has_unusual_two_classes(const JudgedNode& node) {
  const Ensemble& ensemble = node.ensemble();
  return ensemble.scoring.targets <= 2 &&
         (!has_one_score(ensemble) || ensemble.scoring.base.size() > 1 ||
          (ensemble.transform != Transform::None && ensemble.transform != Transform::Logistic));
}

template <Transform Kind>
bool has_one_positive_score(const JudgedNode& node) {
  const Ensemble& ensemble = node.ensemble();
  return ensemble.transform == Kind && has_one_score(ensemble) && !has_negative_weight(ensemble);
}

inline bool misdirects_nan(const JudgedNode& node) {
  const std::span<const std::int64_t> flags = node.ints_attribute("nodes_missing_value_tracks_true");
  return any_of(flags, [](std::int64_t flag) { return flag != 0 && flag != 1; }) ||
         any_node(node.ensemble(),
                  [](const Node& each) { return each.test == Test::NotEqual && !each.missing_is_true; });
}

inline bool is_equality(const Node& node) { return node.test == Test::Equal || node.test == Test::Member; }

/// It merges two equalities whose true branches have the same tests and first weights, whatever else differs.
inline bool may_merge_equalities(const JudgedNode& node) {
  const Ensemble& ensemble = node.ensemble();
  const Pool& pool = ensemble.pool;
  return any_node(ensemble, [&](const Node& first) {
    const Node& second = pool.nodes[first.if_false];
    if (!is_equality(first) || !is_equality(second) || first.feature != second.feature) return false;
    if (first.if_true == second.if_true) return second.missing_is_true && !first.missing_is_true;
    const Node& a = pool.nodes[first.if_true];
    const Node& b = pool.nodes[second.if_true];
    if (a.is_leaf() != b.is_leaf()) return false;
    if (!a.is_leaf())
      return a.feature == b.feature &&
             (a.has_members() ? b.has_members() : a.test == b.test && a.threshold == b.threshold);
    if (a.count == 0 || b.count == 0) return true;
    const Vote& x = pool.votes[a.first];
    const Vote& y = pool.votes[b.first];
    return x.weight == y.weight &&
           (x.target != y.target || a.count + b.count > 2 || second.missing_is_true != first.missing_is_true);
  });
}

/// It tests the integers from 1 to 32 in another way than other numbers, but gives all nodes the way of the root.
inline bool has_only_equalities(const JudgedNode& node) {
  const Ensemble& ensemble = node.ensemble();
  if (any_node(ensemble, [](const Node& each) { return !each.is_leaf() && !is_equality(each); })) return false;
  const std::uint64_t highest = node.dtype(0) == DataType::Double ? 64 : 32;
  std::size_t in_range = 0;
  for (const Bits member : ensemble.pool.members) {
    const Encoded whole = encode(decode(DataType::Double, member), DataType::UInt8);
    in_range += whole.fit == Fit::Exact && whole.bits >= 1 && whole.bits <= highest ? 1U : 0U;
  }
  return in_range != 0 && in_range != ensemble.pool.members.size();
}

inline bool has_large_set_of_fractions(const JudgedNode& node) {
  const Ensemble& ensemble = node.ensemble();
  return any_node(ensemble, [&](const Node& each) {
    if (each.test != Test::Member) return false;
    const std::span<const Bits> members = std::span(ensemble.pool.members).subspan(each.first, each.count);
    return !is_small_set(members, DataType::Double) && any_of(members, [](Bits member) {
      return encode(decode(DataType::Double, member), DataType::Int32).fit != Fit::Exact;
    });
  });
}

/// The trees that the library writes read such a feature through a Where, which puts a fraction out of every set.
inline bool may_truncate_feature(const JudgedNode& node) {
  const Ensemble& ensemble = node.ensemble();
  const bool has_large_set = any_node(ensemble, [&](const Node& each) {
    return each.test == Test::Member &&
           !is_small_set(std::span(ensemble.pool.members).subspan(each.first, each.count), DataType::Double);
  });
  return has_large_set && !(node.input(0).is("Concat") && node.input(0).input(0).input(0).input(0).is("Floor"));
}

/// It looks for the leaf at the position of the root.
inline bool has_root_with_one_leaf(const JudgedNode& node) {
  const Ensemble& ensemble = node.ensemble();
  return any_of(ensemble.roots, [&](const Root& root) {
    const Node& split = ensemble.pool.nodes[root.position];
    const Node& child = ensemble.pool.nodes[split.if_true];
    return split.if_true == split.if_false && child.is_leaf() && child.id != split.id;
  });
}

inline bool has_root_like_leaf(const JudgedNode& node) {
  const std::span<const std::int64_t> roots = node.ints_attribute("tree_roots");
  return any_of(roots, [&](std::int64_t root) {
    const auto of_root = [&](const char* list) { return node.ints_attribute(list)[static_cast<std::size_t>(root)]; };
    return of_root("nodes_truenodeids") == of_root("nodes_falsenodeids") &&
           (of_root("nodes_trueleafs") == 0 || of_root("nodes_falseleafs") == 0);
  });
}

inline bool has_swapped_transform(const JudgedNode& node) {
  const auto transform = static_cast<Transform>(node.int_attribute("post_transform"));
  return transform == Transform::Softmax || transform == Transform::Logistic;
}

constexpr KnownBug row(std::string_view id, std::string_view operators, AffectedReleases releases, Harm harm,
                       std::string_view what, bool (*applies)(const JudgedNode&),
                       Adapter workaround = rewrite_ensemble) {
  return {id, operators, releases, harm, what, applies, workaround, "ai.onnx.ml"};
}

inline constexpr std::string_view all = "TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor";
inline constexpr std::string_view older = "TreeEnsembleClassifier TreeEnsembleRegressor";
inline constexpr std::string_view classifier = "TreeEnsembleClassifier";
inline constexpr std::string_view regressor = "TreeEnsembleRegressor";

using enum Harm;

inline constexpr KnownBug rows[] = {
    // A crash of the whole process is no error that anyone can catch.
    row("tree-depth", all, every_release, Wrong, "may overflow its stack on a tree more than 10,000 levels deep",
        is_too_deep),
    row("tree-tensor-type", older, every_release, Fails,
        "does not load trees whose tensors have another type than their rows", has_foreign_tensor),
    row("tree-layout", older, every_release, Wrong,
        "misreads trees unless each is listed in one run, from its root, with small ids", has_unusual_layout),
    row("tree-leaf-feature", older, every_release, Fails, "fails on a leaf that names a feature which the rows lack",
        has_leaf_with_unknown_feature),
    row("tree-shared-branch", older, every_release, Fails, "does not load trees in which a false branch joins another",
        shares_false_branch),
    row("tree-leaf-weights", regressor, every_release, Wrong,
        "reads just one weight of each leaf when there is one target", lacks_single_weight),
    row("tree-base-value", regressor, every_release, Wrong,
        "leaves the base value out of a score that no leaf votes for", may_lose_base_value),
    row("tree-post-transform", "TreeEnsemble TreeEnsembleRegressor", every_release, Wrong,
        "ignores this post_transform when there is one target", transforms_one_target),
    row("tree-unvoted-class", classifier, every_release, Wrong, "never picks a class that no leaf votes for",
        may_pass_over_class),
    row("tree-two-classes", classifier, every_release, Wrong,
        "gives wrong labels or scores for this form of one or two classes", has_unusual_two_classes),
    row("tree-two-classes", classifier, since(25), Wrong,
        "takes the probability of the second of two classes for a margin", has_one_positive_score<Transform::None>),
    row("tree-two-classes", classifier, up_to(24), Wrong, "ignores LOGISTIC for two classes when no weight is negative",
        has_one_positive_score<Transform::Logistic>),
    row("tree-nan", all, every_release, Wrong,
        "sends a NaN down the wrong branch of BRANCH_NEQ, or under a flag other than 0 and 1", misdirects_nan),
    row("tree-equalities", all, since(21), Wrong, "merges successive equalities whose true branches only look alike",
        may_merge_equalities),
    row("tree-equalities", all, between(21, 22), Wrong, "misreads trees whose splits are all equalities",
        has_only_equalities),
    row("tree-sets", "TreeEnsemble", since(23), Fails,
        "does not load a set that has both fractions and numbers outside 0 to 30", has_large_set_of_fractions),
    row("tree-root", "TreeEnsemble", every_release, Wrong,
        "reads the wrong leaf where both branches of a root lead to one", has_root_with_one_leaf),
    row("tree-root", "TreeEnsemble", up_to(22), Wrong,
        "takes a root for a leaf where its two branches hold the same number", has_root_like_leaf),
    row("tree-post-transform", "TreeEnsemble", every_release, Wrong,
        "takes SOFTMAX for LOGISTIC, and LOGISTIC for SOFTMAX", has_swapped_transform),
    {"tree-sets", "TreeEnsemble", since(23), Wrong,
     "takes a feature with a fraction for a member of a set with numbers outside 0 to 30", may_truncate_feature,
     rewrite_ensemble, "ai.onnx.ml", Severity::Warning},
};

}  // namespace onnxdet::inline v1::detail::trees::bugs
