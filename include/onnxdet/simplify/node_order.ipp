#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/sort.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/simplify/node_order.hpp"
#include "onnxdet/simplify/sweep.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API Model in_canonical_order(const Model& source) {
  ModelEditor editor(source.data());
  const ModelData& model = editor.model();
  Table<GraphId, std::vector<NodeId>> orders(model.graphs.size(), {});
  HashSet<NodeId> listed;
  Walker walker(model);
  for (const GraphId root : roots_of(model)) {
    for (const Step step : walker.walk(root)) {
      if (step.kind == Step::Kind::Node && listed.insert(step.node()))
        orders[model.nodes[step.node()].graph].push_back(step.node());
    }
  }
  bool is_canonical = true;
  for (const GraphId graph : plain_graphs(model)) {
    for (const NodeId node : model.graphs[graph].nodes) {
      if (!listed.contains(node)) orders[graph].push_back(node);
    }
    is_canonical = is_canonical && orders[graph] == model.graphs[graph].nodes;
    editor.set_nodes(graph, std::move(orders[graph]));
  }
  return is_canonical ? source : Model(std::move(editor).commit());
}

ONNXDET_API Model in_order_of(const Model& source, const Model& result) {
  const ModelData& before = source.data();
  HashMap<std::string_view, std::size_t> places;
  for (const GraphId graph : plain_graphs(before)) {
    for (const NodeId node : before.graphs[graph].nodes) {
      for (const ValueId output : before.outputs_of(node)) {
        if (output != ValueId::none) places.insert(before.values[output].name.view(), places.size());
      }
    }
  }
  ModelEditor editor(result.data());
  const ModelData& model = editor.model();
  const auto place_of = [&](NodeId node) {
    const std::span<const ValueId> outputs = model.outputs_of(node);
    const bool is_named = !outputs.empty() && outputs[0] != ValueId::none;
    const std::size_t* place = is_named ? places.find(model.values[outputs[0]].name.view()) : nullptr;
    return place != nullptr ? *place : SIZE_MAX;
  };
  for (const GraphId graph : plain_graphs(model)) {
    std::vector<std::pair<std::size_t, NodeId>> placed;
    for (const NodeId node : model.graphs[graph].nodes) placed.emplace_back(place_of(node), node);
    sort_stably(placed, [](const auto& a, const auto& b) { return a.first < b.first; });
    std::vector<NodeId> nodes;
    for (const auto& [place, node] : placed) nodes.push_back(node);
    editor.set_nodes(graph, std::move(nodes));
  }
  editor.sort();
  return Model(std::move(editor).commit());
}

}  // namespace onnxdet::inline v1::detail
