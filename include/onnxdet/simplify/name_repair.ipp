#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/simplify/name_repair.hpp"

namespace onnxdet::inline v1::detail {
namespace name_repair {

class Repairer {
 public:
  explicit Repairer(Rewriter& rewriter) : rewriter_(rewriter), editor_(rewriter.editor), model_(rewriter.model) {}

  void rename_adopted(const std::vector<GraphId>& graphs) {
    HashMap<std::string_view, std::size_t> namesakes;
    for (const GraphId graph : graphs) {
      for (const ValueId value : defined_in(graph)) ++namesakes[name_of(value)];
    }
    for (const GraphId graph : graphs) {
      for (const ValueId value : defined_in(graph)) {
        if (!rewriter_.adopted_values.contains(value) || namesakes[name_of(value)] == 1) continue;
        --namesakes[name_of(value)];
        rename(value);
      }
      rename_adopted_nodes(nodes_in(graph));
    }
  }

  void uncover(GraphId graph) {
    scopes_.emplace_back();
    for (const ValueId input : model_.graphs[graph].inputs) scopes_.back().insert(name_of(input), input);
    for (const ValueId weight : model_.graphs[graph].initializers) {
      if (is_in(weight, graph)) scopes_.back().insert(name_of(weight), weight);
    }
    for (const NodeId node : nodes_in(graph)) {
      for (const ValueId input : model_.inputs_of(node)) {
        if (input != ValueId::none) rename_what_hides(input);
      }
      for (const GraphId subgraph : subgraphs_of(model_, node)) uncover(subgraph);
      for (const ValueId output : model_.outputs_of(node)) {
        if (output == ValueId::none) continue;
        const auto has_name = [&](const Scope& scope) { return scope.contains(name_of(output)); };
        if (std::any_of(scopes_.begin(), scopes_.end() - 1, has_name)) rename(output);
        scopes_.back().insert(name_of(output), output);
      }
    }
    scopes_.pop_back();
  }

 private:
  using Scope = HashMap<std::string_view, ValueId>;

  std::string_view name_of(ValueId value) const { return model_.values[value].name; }
  void rename(ValueId value) { editor_.rename(value, editor_.fresh_name(name_of(value))); }

  // The lists of a graph still hold what has left it.
  bool is_in(ValueId value, GraphId graph) const {
    return model_.values[value].kind != ValueKind::Unproduced && model_.values[value].graph == graph;
  }
  std::vector<NodeId> nodes_in(GraphId graph) const {
    std::vector<NodeId> nodes = model_.graphs[graph].nodes;
    erase_where(nodes, [&](NodeId node) { return editor_.is_erased(node); });
    return nodes;
  }
  std::vector<ValueId> defined_in(GraphId graph) const {
    std::vector<ValueId> values = values_of(model_, graph);
    erase_where(values, [&](ValueId value) { return !is_in(value, graph); });
    return values;
  }

  void rename_adopted_nodes(const std::vector<NodeId>& nodes) {
    HashSet<std::string_view> taken;
    for (const NodeId node : nodes) {
      if (!rewriter_.adopted_nodes.contains(node)) taken.insert(model_.nodes[node].name.view());
    }
    for (const NodeId node : nodes) {
      const std::string_view name = model_.nodes[node].name;
      if (rewriter_.adopted_nodes.contains(node) && !name.empty() && !taken.insert(name))
        editor_.rename(node, editor_.fresh_name(name));
    }
  }

  void rename_what_hides(ValueId value) {
    for (std::size_t depth = scopes_.size(); depth-- > 1;) {
      const ValueId* namesake = scopes_[depth].find(name_of(value));
      if (namesake == nullptr) continue;
      if (*namesake == value) return;
      if (name_of(*namesake) == name_of(value)) rename(*namesake);
    }
  }

  Rewriter& rewriter_;
  ModelEditor& editor_;
  const ModelData& model_;
  std::vector<Scope> scopes_;
};

}  // namespace name_repair

ONNXDET_API void repair_names(Rewriter& rewriter, GraphId root) {
  name_repair::Repairer repairer(rewriter);
  const std::vector<GraphId> graphs = graphs_under(rewriter.model, root);
  if (!rewriter.adopted_values.empty()) repairer.rename_adopted(graphs);
  if (graphs.size() > 1) repairer.uncover(root);
}

}  // namespace onnxdet::inline v1::detail
