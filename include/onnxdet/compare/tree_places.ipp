#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "onnxdet/compare/tree_places.hpp"
#include "onnxdet/lower/trees/nodes.hpp"

namespace onnxdet::inline v1::detail {
namespace tree_places {

inline const Attribute* find(std::span<const Attribute> attributes, std::string_view name, AttributeKind kind) {
  const Attribute* found = find_attribute(attributes, name);
  return found != nullptr && found->kind() == kind && !found->is_reference() ? found : nullptr;
}

inline std::span<const std::int64_t> ints(std::span<const Attribute> attributes, std::string_view name) {
  const Attribute* found = find(attributes, name, AttributeKind::Ints);
  return found != nullptr ? found->as_ints() : std::span<const std::int64_t>();
}

/// The node of a TreeEnsemble whose set has this item: each NaN before it ends the set of an earlier one.
inline std::optional<std::size_t> owner_of_member(std::span<const Attribute> attributes, std::size_t item) {
  const Attribute* modes = find(attributes, "nodes_modes", AttributeKind::Tensor);
  const Attribute* sets = find(attributes, "membership_values", AttributeKind::Tensor);
  if (modes == nullptr || sets == nullptr || modes->as_tensor().dtype() != DataType::UInt8 ||
      !is_floating(sets->as_tensor().dtype())) {
    return std::nullopt;
  }
  const std::vector<std::uint64_t> members = element_bits(sets->as_tensor().cast(DataType::Double));
  std::size_t earlier = 0;
  for (std::size_t i = 0; i < std::min(item, members.size()); ++i) earlier += trees::is_nan(members[i]) ? 1U : 0U;
  const std::vector<std::int64_t> tests = integers_of(modes->as_tensor());
  for (std::size_t node = 0; node < tests.size(); ++node) {
    if (static_cast<trees::Test>(tests[node]) == trees::Test::Member && earlier-- == 0) return node;
  }
  return std::nullopt;
}

/// TreeEnsemble lists its nodes and leaves without their trees, so this walks from each root in turn.
inline std::string walk_to(std::span<const Attribute> attributes, std::size_t wanted, bool is_leaf) {
  const std::span<const std::int64_t> children[] = {ints(attributes, "nodes_truenodeids"),
                                                    ints(attributes, "nodes_falsenodeids")};
  const std::span<const std::int64_t> to_leaf[] = {ints(attributes, "nodes_trueleafs"),
                                                   ints(attributes, "nodes_falseleafs")};
  std::vector<std::uint8_t> seen(
      std::min({children[0].size(), children[1].size(), to_leaf[0].size(), to_leaf[1].size()}));
  const std::span<const std::int64_t> roots = ints(attributes, "tree_roots");
  for (std::size_t tree = 0; tree < roots.size(); ++tree) {
    for (std::vector<std::int64_t> pending{roots[tree]}; !pending.empty();) {
      const auto node = static_cast<std::size_t>(pending.back());
      pending.pop_back();
      if (node >= seen.size() || seen[node] != 0) continue;
      seen[node] = 1;
      bool found = !is_leaf && node == wanted;
      for (const std::size_t side : {0U, 1U}) {
        if (to_leaf[side][node] == 0) pending.push_back(children[side][node]);
        found |= is_leaf && to_leaf[side][node] != 0 && static_cast<std::size_t>(children[side][node]) == wanted;
      }
      if (found) return text({"tree ", tree, is_leaf ? ", leaf " : ", node ", wanted});
    }
  }
  return {};
}

}  // namespace tree_places

ONNXDET_API std::string tree_place(std::span<const Attribute> attributes, std::string_view list, std::size_t item) {
  using namespace tree_places;
  const std::string_view family = list.substr(0, list.find('_'));
  if (find_attribute(attributes, "tree_roots") == nullptr) {
    const std::span<const std::int64_t> tree_ids = ints(attributes, text({family, "_treeids"}));
    const std::span<const std::int64_t> node_ids = ints(attributes, text({family, "_nodeids"}));
    return item < std::min(tree_ids.size(), node_ids.size()) ? trees::describe_place(tree_ids[item], node_ids[item])
                                                             : "";
  }
  if (family == "nodes" || family == "leaf") return walk_to(attributes, item, family == "leaf");
  const std::optional<std::size_t> owner = family == "membership" ? owner_of_member(attributes, item) : std::nullopt;
  return owner ? walk_to(attributes, *owner, false) : "";
}

}  // namespace onnxdet::inline v1::detail
