#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/sort.hpp"
#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/forest.hpp"
#include "onnxdet/infer/tree_nodes.hpp"

namespace onnxdet::inline v1::detail {
namespace forests {

/// `index`, an item of the list `name`, must select one of `count` things.
inline void check_index(std::string_view name, std::int64_t index, const Dim& count, const char* things) {
  if (index < 0 || (count.is_static() && index >= count.size())) {
    fail(ErrorCode::InvalidAttribute,
         {"attribute ", quote(name), " holds the index ", index, ", but the number of ", things, " is ", count});
  }
}

inline void check_indices(const InferenceContext& node, std::string_view name, const Dim& count, const char* things) {
  for (const std::int64_t index : node.ints_attribute(name)) check_index(name, index, count, things);
}

/// The form in which the node has a list of reals: from version 3, a tensor may stand in for it.
inline std::string real_list(const InferenceContext& node, std::string_view name) {
  const std::string as_tensor = text({name, "_as_tensor"});
  if (node.attribute(as_tensor) == nullptr) return std::string(name);
  if (!is_floating(list_dtype(node, as_tensor))) {
    fail(ErrorCode::TypeMismatch,
         {"attribute ", quote(as_tensor), " must hold floats or doubles, but holds ", list_dtype(node, as_tensor)});
  }
  return std::string(one_list_of(node, {name, as_tensor}));
}

inline constexpr std::size_t no_child = SIZE_MAX;

/// A node that lies on a cycle, if any of the `count` does.
inline std::optional<std::size_t> find_cycle(std::size_t count,
                                             const std::function<std::size_t(std::size_t node, bool side)>& child_of) {
  enum Progress : std::uint8_t { Unseen, TookOneSide, TookBothSides, Done };
  std::vector<std::uint8_t> progress(count, Unseen);
  std::vector<std::size_t> path;
  for (std::size_t root = 0; root < count; ++root) {
    if (progress[root] == Unseen) path.push_back(root);
    while (!path.empty()) {
      const std::size_t node = path.back();
      if (++progress[node] == Done) {
        path.pop_back();
        continue;
      }
      const std::size_t child = child_of(node, progress[node] == TookOneSide);
      if (child == no_child || progress[child] == Done) continue;
      if (progress[child] != Unseen) return child;
      path.push_back(child);
    }
  }
  return std::nullopt;
}

inline bool is_leaf(std::string_view mode) { return trees::test_named(mode) == trees::Test::Leaf; }

/// The number of features, or where the rows do not tell it, the most that there can be.
inline Dim feature_limit(const Dim& features) { return features.is_static() ? features : Dim(trees::most_features); }

inline TreeNodes check_branches(const InferenceContext& node, const Dim& features) {
  for (const char* name :
       {"nodes_treeids", "nodes_featureids", "nodes_modes", "nodes_truenodeids", "nodes_falsenodeids"}) {
    expect_same_length(node, name, "nodes_nodeids");
  }
  expect_same_length(node, real_list(node, "nodes_values"), "nodes_nodeids");
  for (const std::string& name : {real_list(node, "nodes_hitrates"), std::string("nodes_missing_value_tracks_true")}) {
    if (list_length(node, name) > 0) expect_same_length(node, name, "nodes_nodeids");
  }
  const std::span<const std::int64_t> trees = node.ints_attribute("nodes_treeids");
  const std::span<const std::int64_t> ids = node.ints_attribute("nodes_nodeids");
  TreeNodes nodes(trees, ids);
  if (ids.empty()) fail(ErrorCode::InvalidAttribute, {"the ensemble has no trees"});
  const std::span<const std::string> modes = node.attribute("nodes_modes")->as_strings();
  const std::span<const std::int64_t> tested = node.ints_attribute("nodes_featureids");
  const std::span<const std::int64_t> if_true = node.ints_attribute("nodes_truenodeids");
  const std::span<const std::int64_t> if_false = node.ints_attribute("nodes_falsenodeids");
  bool in_order = true;
  unsigned tests = 0;
  std::optional<std::int64_t> wild_feature;
  for (std::size_t index = 0; index < ids.size(); ++index) {
    const trees::Test test = trees::test_named(modes[index]);
    if (test == trees::Test::Leaf) {
      // Trainers mark a leaf with -1 or -2.
      if (tested[index] < -2 || tested[index] > trees::most_features) wild_feature = tested[index];
      continue;
    }
    tests |= 1U << static_cast<unsigned>(test);
    check_index("nodes_featureids", tested[index], features, "features");
    in_order &= nodes.find("nodes_truenodeids", trees[index], if_true[index]) > index;
    in_order &= nodes.find("nodes_falsenodeids", trees[index], if_false[index]) > index;
  }
  // Where the splits are of several kinds, onnxruntime reads a leaf's feature too.
  if (wild_feature && std::popcount(tests) > 1) check_index("nodes_featureids", *wild_feature, features, "features");
  if (in_order) return nodes;
  const std::optional<std::size_t> looping = find_cycle(ids.size(), [&](std::size_t index, bool side) {
    return is_leaf(modes[index]) ? no_child : nodes.find("", trees[index], (side ? if_true : if_false)[index]);
  });
  if (looping) {
    fail(ErrorCode::InvalidAttribute, {"node ", ids[*looping], " of tree ", trees[*looping], " leads back to itself"});
  }
  return nodes;
}

inline void expect_list_dtype(const InferenceContext& node, std::string_view name, DataType dtype) {
  if (node.attribute(name) != nullptr && list_dtype(node, name) != dtype) {
    fail(ErrorCode::TypeMismatch,
         {"attribute ", quote(name), " must hold ", dtype, ", but holds ", list_dtype(node, name)});
  }
}

/// One side of TreeEnsemble's branches. Each leads to a position among the leaves or among the nodes.
class Children {
 public:
  Children(const InferenceContext& node, std::string_view positions, std::string_view to_leaf)
      : positions_(node.ints_attribute(positions)), to_leaf_(node.ints_attribute(to_leaf)) {
    const Dim leaves = list_length(node, "leaf_weights");
    const Dim nodes = positions_.size();
    for (std::size_t index = 0; index < positions_.size(); ++index) {
      const bool leaf = to_leaf_[index] != 0;
      check_index(positions, positions_[index], leaf ? leaves : nodes, leaf ? "leaves" : "nodes");
    }
  }

  std::size_t operator[](std::size_t index) const {
    return to_leaf_[index] != 0 ? no_child : static_cast<std::size_t>(positions_[index]);
  }

 private:
  std::span<const std::int64_t> positions_;
  std::span<const std::int64_t> to_leaf_;
};

/// Each node that tests membership takes the next set from one list, in which a NaN ends a set.
inline void check_sets(const InferenceContext& node, std::span<const std::int64_t> modes) {
  const Attribute* list = node.attribute("membership_values");
  const std::vector<std::uint64_t> members =
      list == nullptr ? std::vector<std::uint64_t>() : element_bits(list->as_tensor());
  std::size_t next = 0;
  for (std::size_t index = 0; index < modes.size(); ++index) {
    if (static_cast<trees::Test>(modes[index]) != trees::Test::Member) continue;
    const std::size_t first = next;
    while (next < members.size() && decode(node.dtype(0), members[next]).kind != Number::Kind::NaN) ++next;
    if (next++ == first) {
      fail(ErrorCode::InvalidAttribute,
           {"node ", index, " tests membership, but attribute 'membership_values' has no members for it"});
    }
  }
}

}  // namespace forests

ONNXDET_API trees::Test trees::test_named(std::string_view name) {
  if (name == "LEAF") return Test::Leaf;
  for (std::size_t test = 0; test < static_cast<std::size_t>(Test::Member); ++test) {
    if (name == test_names[test]) return static_cast<Test>(test);
  }
  fail(ErrorCode::InvalidAttribute, {"attribute 'nodes_modes' holds ", quote(name),
                                     ", which is not LEAF or one of BRANCH_LEQ, _LT, _GTE, _GT, _EQ and _NEQ"});
}

ONNXDET_API void check_forest(const InferenceContext& node, const Dim& features, const std::string& vote,
                              const Dim& scores) {
  using namespace forests;
  TreeNodes nodes = check_branches(node, feature_limit(features));
  const std::string leaves = vote + "_nodeids";
  for (const std::string& name : {vote + "_treeids", vote + "_ids", real_list(node, vote + "_weights")}) {
    expect_same_length(node, name, leaves);
  }
  const std::span<const std::int64_t> trees = node.ints_attribute(vote + "_treeids");
  const std::span<const std::int64_t> ids = node.ints_attribute(leaves);
  if (ids.empty()) fail(ErrorCode::InvalidAttribute, {"attribute ", quote(leaves), " is empty: no leaf has a weight"});
  for (std::size_t index = 0; index < ids.size(); ++index) nodes.find(leaves, trees[index], ids[index]);
  check_indices(node, vote + "_ids", scores, "scores");

  const std::string bases = real_list(node, "base_values");
  const std::size_t length = list_length(node, bases);
  const bool binary = vote == "class" && scores == 2 && length == 1;
  if (length > 0 && scores != length && !binary) {
    node.refuse_or_warn(ErrorCode::InvalidAttribute, {"attribute ", quote(bases), " must have one item for each of ",
                                                      scores, " scores, but has ", length});
  }
}

ONNXDET_API void check_ensemble(const InferenceContext& node, const Dim& features, const Dim& targets) {
  using namespace forests;
  for (const char* name : {"nodes_splits", "nodes_modes", "nodes_truenodeids", "nodes_trueleafs", "nodes_falsenodeids",
                           "nodes_falseleafs"}) {
    expect_same_length(node, name, "nodes_featureids");
  }
  for (const char* name : {"nodes_hitrates", "nodes_missing_value_tracks_true"}) {
    if (list_length(node, name) > 0) expect_same_length(node, name, "nodes_featureids");
  }
  expect_same_length(node, "leaf_weights", "leaf_targetids");
  for (const char* name : {"nodes_splits", "leaf_weights", "membership_values"}) {
    expect_list_dtype(node, name, node.dtype(0));
  }
  for (const char* name : {"nodes_splits", "leaf_weights", "nodes_modes"}) {
    if (const Tensor& list = node.attribute(name)->as_tensor(); list.shape().rank() != 1) {
      fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name), " must be a vector, but is ", list.type()});
    }
  }
  expect_list_dtype(node, "nodes_modes", DataType::UInt8);
  const Dim comparisons = 7;
  const std::vector<std::int64_t> modes = integers_of(node.attribute("nodes_modes")->as_tensor());
  for (const std::int64_t mode : modes) check_index("nodes_modes", mode, comparisons, "comparisons");
  check_sets(node, modes);
  if (list_length(node, "tree_roots") == 0) fail(ErrorCode::InvalidAttribute, {"the ensemble has no trees"});
  check_indices(node, "nodes_featureids", feature_limit(features), "features");
  check_indices(node, "leaf_targetids", targets, "targets");
  check_indices(node, "tree_roots", list_length(node, "nodes_featureids"), "nodes");
  const Children if_true(node, "nodes_truenodeids", "nodes_trueleafs");
  const Children if_false(node, "nodes_falsenodeids", "nodes_falseleafs");
  const std::optional<std::size_t> looping =
      find_cycle(list_length(node, "nodes_featureids"),
                 [&](std::size_t index, bool side) { return (side ? if_true : if_false)[index]; });
  if (looping) fail(ErrorCode::InvalidAttribute, {"node ", *looping, " leads back to itself"});
}

}  // namespace onnxdet::inline v1::detail
