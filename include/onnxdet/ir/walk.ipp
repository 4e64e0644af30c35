#pragma once

#include <algorithm>

#include "onnxdet/base/sort.hpp"
#include "onnxdet/ir/walk.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API Walker::Walker(const ModelData& model)
    : model_(model), nodes_(model.nodes.size(), Mark::Unseen), leaves_(model.values.size(), Mark::Unseen) {}

ONNXDET_API FlatArray<Step> Walker::walk(GraphId root, Reach reach) {
  stack_.clear();
  steps_.clear();
  if (root == model_.main) steps_.reserve(model_.values.size());
  enter(root);
  while (!stack_.empty()) {
    const Step step = stack_.back().step;
    std::uint32_t next = stack_.back().next++;
    const bool is_node = step.kind == Step::Kind::Node;
    const std::span<const ValueId> needs =
        is_node ? model_.inputs_of(step.node()) : model_.graphs[step.graph()].outputs;
    if (!is_node && reach == Reach::AllNodes) {
      const std::vector<NodeId>& listed = model_.graphs[step.graph()].nodes;
      if (next < listed.size()) {
        visit(listed[next]);
        continue;
      }
      next -= static_cast<std::uint32_t>(listed.size());
    }
    if (next < needs.size()) {
      visit(needs[next]);
      continue;
    }
    if (is_node && next == needs.size() && model_.nodes[step.node()].attributes.size > 0) {
      // Stacked in reverse, so that they are walked in order. Each is entered when it comes to the top.
      const std::vector<GraphId> subgraphs = subgraphs_of(model_, step.node());
      for (std::size_t i = subgraphs.size(); i-- > 0;)
        stack_.push_back({{Step::Kind::EnterGraph, index_of(subgraphs[i])}, 0});
    } else {
      if (is_node) nodes_[step.node()] = Mark::Done;
      steps_.push_back(step);
      stack_.pop_back();
    }
    if (!stack_.empty() && stack_.back().step.kind == Step::Kind::EnterGraph) {
      const GraphId subgraph = stack_.back().step.graph();
      stack_.pop_back();
      enter(subgraph);
    }
  }
  return std::exchange(steps_, {});
}

ONNXDET_API void Walker::enter(GraphId graph) {
  steps_.push_back({Step::Kind::EnterGraph, index_of(graph)});
  stack_.push_back({{Step::Kind::LeaveGraph, index_of(graph)}, 0});
}

ONNXDET_API void Walker::visit(ValueId value) {
  if (value == ValueId::none) return;
  const ValueData& data = model_.values[value];
  if (data.kind == ValueKind::Input) return;
  if (data.kind != ValueKind::NodeOutput) {
    if (std::exchange(leaves_[value], Mark::Done) == Mark::Unseen)
      steps_.push_back({Step::Kind::Leaf, index_of(value)});
    return;
  }
  if (nodes_[data.producer] == Mark::Open) {
    fail(ErrorCode::InvalidModel, {"the graph has a cycle through ", quote(data.name)});
  }
  visit(data.producer);
}

ONNXDET_API void Walker::visit(NodeId node) {
  if (nodes_[node] != Mark::Unseen) return;
  nodes_[node] = Mark::Open;
  stack_.push_back({{Step::Kind::Node, index_of(node)}, 0});
}

ONNXDET_API Nesting::Nesting(const ModelData& model) : places_(model.graphs.size(), {}) {
  for (std::size_t i = 0; i < model.functions.size(); ++i) places_[model.functions[i].body].function = i;
  for (std::vector<GraphId> pending = roots_of(model); !pending.empty();) {
    const GraphId graph = pending.back();
    pending.pop_back();
    for (const NodeId node : model.graphs[graph].nodes) {
      for (const GraphId subgraph : subgraphs_of(model, node)) {
        places_[subgraph] = {node, graph};
        pending.push_back(subgraph);
      }
    }
  }
}

ONNXDET_API std::vector<GraphId> subgraphs_of(const ModelData& model, NodeId node) {
  std::vector<const Attribute*> holders;
  for (const Attribute& attribute : model.attributes_of(node)) {
    if (!attribute.subgraphs().empty()) holders.push_back(&attribute);
  }
  sort_stably(holders, [](const Attribute* a, const Attribute* b) { return a->name() < b->name(); });
  std::vector<GraphId> graphs;
  for (const Attribute* holder : holders) {
    for (const Subgraph& subgraph : holder->subgraphs()) graphs.push_back(subgraph.id);
  }
  return graphs;
}

ONNXDET_API std::vector<NodeId> nodes_within(const ModelData& model, NodeId node) {
  std::vector<NodeId> nodes;
  for (const GraphId subgraph : subgraphs_of(model, node)) {
    for (const NodeId inner : model.graphs[subgraph].nodes) {
      for (const NodeId found : nodes_within(model, inner)) nodes.push_back(found);
    }
  }
  nodes.push_back(node);
  return nodes;
}

ONNXDET_API std::vector<ValueId> reads_of(const ModelData& model, NodeId node) {
  const std::vector<NodeId> nodes = nodes_within(model, node);
  HashSet<GraphId> inner;
  for (const NodeId holder : nodes) {
    for (const GraphId subgraph : subgraphs_of(model, holder)) inner.insert(subgraph);
  }
  std::vector<ValueId> reads;
  for (const NodeId reader : nodes) {
    for (const ValueId input : model.inputs_of(reader)) {
      if (input != ValueId::none && !inner.contains(model.values[input].graph)) reads.push_back(input);
    }
  }
  return reads;
}

ONNXDET_API std::vector<GraphId> roots_of(const ModelData& model) {
  std::vector<GraphId> roots{model.main};
  for (const FunctionData& function : model.functions) roots.push_back(function.body);
  return roots;
}

ONNXDET_API std::vector<GraphId> graphs_under(const ModelData& model, GraphId root) {
  std::vector<GraphId> graphs{root};
  for (std::size_t i = 0; i < graphs.size(); ++i) {
    for (const NodeId node : model.graphs[graphs[i]].nodes) {
      for (const GraphId subgraph : subgraphs_of(model, node)) graphs.push_back(subgraph);
    }
  }
  return graphs;
}

}  // namespace onnxdet::inline v1::detail
