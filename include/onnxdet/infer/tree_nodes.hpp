// Finds a node of a forest in the lists of TreeEnsembleClassifier and TreeEnsembleRegressor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/error.hpp"
#include "onnxdet/base/sort.hpp"

namespace onnxdet::inline v1::detail {

/// The nodes of a forest, by the pair of ids with which the lists refer to them.
class TreeNodes {
 public:
  TreeNodes(std::span<const std::int64_t> trees, std::span<const std::int64_t> nodes) : trees_(trees), nodes_(nodes) {
    if (first_out_of_order() == nodes.size()) return;
    for (std::size_t index = 0; index < nodes.size(); ++index) order_.push_back(index);
    sort_stably(order_, [&](std::size_t a, std::size_t b) { return id_of(a) < id_of(b); });
    if (const std::size_t repeated = first_out_of_order(); repeated != nodes.size()) {
      const auto [tree, node] = id_of(index_at(repeated));
      fail(ErrorCode::InvalidAttribute, {"attribute 'nodes_nodeids' lists node ", node, " of tree ", tree, " twice"});
    }
  }

  /// Where the lists have the node that the list `name` refers to. An error if there is none.
  std::size_t find(std::string_view name, std::int64_t tree, std::int64_t node) {
    const Id id{tree, node};
    // Converters number each tree's nodes from 0 and refer to them tree by tree, which saves the search.
    std::size_t rank = tree_start_ + static_cast<std::size_t>(node);
    if (has_at(rank, id)) return index_at(rank);
    rank = 0;
    for (std::size_t end = nodes_.size(); rank < end;) {
      const std::size_t middle = rank + (end - rank) / 2;
      id_of(index_at(middle)) < id ? rank = middle + 1 : end = middle;
    }
    if (!has_at(rank, id)) {
      fail(ErrorCode::InvalidAttribute,
           {"attribute ", quote(name), " refers to node ", node, " of tree ", tree, ", which does not exist"});
    }
    tree_start_ = rank - static_cast<std::size_t>(node);
    return index_at(rank);
  }

 private:
  using Id = std::pair<std::int64_t, std::int64_t>;

  Id id_of(std::size_t index) const { return {trees_[index], nodes_[index]}; }
  std::size_t index_at(std::size_t rank) const { return order_.empty() ? rank : order_[rank]; }
  bool has_at(std::size_t rank, const Id& id) const { return rank < nodes_.size() && id_of(index_at(rank)) == id; }

  std::size_t first_out_of_order() const {
    for (std::size_t rank = 1; rank < nodes_.size(); ++rank) {
      if (id_of(index_at(rank)) <= id_of(index_at(rank - 1))) return rank;
    }
    return nodes_.size();
  }

  std::span<const std::int64_t> trees_;
  std::span<const std::int64_t> nodes_;
  std::vector<std::size_t> order_;  ///< The indices by rising id; empty if the lists are in that order.
  std::size_t tree_start_ = 0;
};

}  // namespace onnxdet::inline v1::detail
