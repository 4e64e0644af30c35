// What a comparison must know of the tree operators' lists: which hold thresholds, and which node an item belongs to.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

inline bool is_tree_operator(const OperatorData& op) {
  return op.domain.view() == "ai.onnx.ml" && op.name.view().starts_with("TreeEnsemble");
}

inline bool holds_thresholds(std::string_view list) {
  return list.starts_with("nodes_values") || list == "nodes_splits" || list == "membership_values";
}

/// "tree 3, node 12" for an item of the attribute `list`; empty if it belongs to no node. The attributes may be faulty.
ONNXDET_API std::string tree_place(std::span<const Attribute> attributes, std::string_view list, std::size_t item);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/compare/tree_places.ipp"
#endif
