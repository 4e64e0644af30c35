#pragma once

#include "onnxdet/model/state.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API NameIndex::NameIndex(const ModelData& model) {
  const Nesting nesting(model);
  const auto file = [&](auto& index, GraphId graph, Name name, auto id) {
    for (; graph != GraphId::none && !name.empty(); graph = nesting.parent(graph)) index.insert({graph, name}, id);
  };
  for (const GraphId root : roots_of(model)) {
    for (const GraphId graph : graphs_under(model, root)) {
      for (const ValueId value : values_of(model, graph)) file(values, graph, model.values[value].name, value);
      for (const NodeId node : model.graphs[graph].nodes) file(nodes, graph, model.nodes[node].name, node);
    }
  }
}

ONNXDET_API FlowIndex::FlowIndex(const ModelData& model)
    : sorted_nodes(model.graphs.size(), {}),
      node_ranks(model.nodes.size(), 0),
      value_ranks(model.values.size(), 0),
      is_output(model.values.size(), false) {
  uses.catch_up(model);
  Walker walker(model);
  std::uint32_t rank = 0;
  for (const GraphId root : roots_of(model)) {
    for (const Step step : walker.walk(root, Walker::Reach::AllNodes)) {
      switch (step.kind) {
        case Step::Kind::EnterGraph:
          for (const ValueId input : model.graphs[step.graph()].inputs) value_ranks[input] = ++rank;
          break;
        case Step::Kind::LeaveGraph:
          for (const ValueId output : model.graphs[step.graph()].outputs) is_output[output] = true;
          break;
        case Step::Kind::Leaf: value_ranks[step.value()] = ++rank; break;
        case Step::Kind::Node:
          sorted_nodes[model.nodes[step.node()].graph].push_back(step.node());
          node_ranks[step.node()] = ++rank;
          for (const ValueId output : model.outputs_of(step.node())) {
            if (output != ValueId::none) value_ranks[output] = ++rank;
          }
      }
    }
  }
}

}  // namespace onnxdet::inline v1::detail
