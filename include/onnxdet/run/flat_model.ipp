#pragma once

#include <optional>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/print/view_text.hpp"
#include "onnxdet/run/flat_model.hpp"
#include "onnxdet/transform/inline.hpp"

namespace onnxdet::inline v1::detail {
namespace flat_models {

/// The value itself if the source has it. Otherwise the nearest one after it, which is a result of the call.
inline std::optional<ValueView> in_source(const ValueView& value, const Model& source) {
  std::vector<ValueView> reached{value};
  HashSet<NodeId> seen;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const std::optional<ValueView> found = source.find_value(reached[i].name());
    if (found && found->graph() == source.graph()) return found;
    for (NodeView user : reached[i].users()) {
      while (user.graph() != value.graph()) user = *user.graph().holder();
      if (!seen.insert(id_of(user))) continue;
      for (const ValueView& output : user.outputs()) reached.push_back(output);
    }
  }
  return std::nullopt;
}

inline void add_outer_reads(const GraphView& graph, const GraphView& outer, std::vector<ValueView>& reads) {
  const auto add = [&](const std::vector<ValueView>& values) {
    for (const ValueView& value : values) {
      if (value.graph() == outer) reads.push_back(value);
    }
  };
  add(graph.outputs());
  for (const NodeView& node : graph.nodes()) {
    add(node.inputs());
    for (const GraphView& subgraph : node.subgraphs()) add_outer_reads(subgraph, outer, reads);
  }
}

}  // namespace flat_models

ONNXDET_API FlatModel::FlatModel(const Model& source)
    : source_(source), flat_(source.functions().empty() ? source : inline_functions(source).model) {}

ONNXDET_API std::vector<ValueView> FlatModel::computed_values() const {
  std::vector<ValueView> computed;
  for (const NodeView& node : flat_.graph().nodes()) {
    for (const ValueView& output : node.outputs()) {
      if (is_computed(output)) computed.push_back(output);
    }
  }
  return computed;
}

ONNXDET_API Culprit FlatModel::locate(const ValueView& value, const char* label) const {
  const ValueView known = flat_models::in_source(value, source_).value_or(value);
  Culprit culprit{.value = known.name()};
  const std::optional<NodeView> node = known.producer();
  if (!node) return culprit;
  culprit.node = node->name();
  culprit.message = text({"\n  ", label, ": ", *node});
  if (node->function() && value.producer()) culprit.message += text({"\n    within that call: ", *value.producer()});
  return culprit;
}

ONNXDET_API std::vector<ValueView> outer_values_of(const GraphView& subgraph) {
  std::vector<ValueView> reads;
  flat_models::add_outer_reads(subgraph, subgraph.holder()->graph(), reads);
  HashSet<ValueId> seen;
  erase_where(reads, [&](const ValueView& value) { return !seen.insert(id_of(value)); });
  return reads;
}

ONNXDET_API std::vector<ValueView> values_read_by(const NodeView& node) {
  std::vector<ValueView> reads = node.inputs();
  for (const GraphView& subgraph : node.subgraphs()) flat_models::add_outer_reads(subgraph, node.graph(), reads);
  return reads;
}

ONNXDET_API Datum datum_of(const ValueView& value, const NamedData& inputs, const NamedData& results) {
  if (is_computed(value)) return results.at(value.name());
  if (const Datum* given = inputs.find(value.name())) return *given;
  const std::optional<Tensor> stored = value.is_input() ? value.default_value() : value.constant();
  return stored ? Datum(*stored) : Datum::none();
}

}  // namespace onnxdet::inline v1::detail
