#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "onnxdet/ir/verify.hpp"

namespace onnxdet::inline v1::detail {
namespace verifying {

class Verifier {
 public:
  explicit Verifier(const ModelData& model)
      : model_(model),
        parents_(model.graphs.size(), GraphId::none),
        graphs_(model.graphs.size(), false),
        nodes_(model.nodes.size(), false),
        definitions_(model.values.size(), false),
        mentions_(model.values.size(), false),
        operators_(model.operators.size(), false),
        tensors_(model.tensors.size(), false) {}

  void run() {
    reach(model_.main, GraphId::none);
    for (const FunctionData& function : model_.functions) {
      mark(operators_, function.op, "a function's operator");
      reach(function.body, GraphId::none);
      reach_subgraphs(function.attribute_defaults, function.body);
    }
    // The list grows as subgraphs are found.
    for (std::size_t i = 0; i < reached_.size(); ++i) check_definitions(reached_[i]);
    for (const GraphId graph : reached_) check_reads(graph);
    for (std::uint32_t i = 0; i < model_.values.size(); ++i) check_value(ValueId{i});
    require_all(graphs_, "graph");
    require_all(nodes_, "node");
    require_all(operators_, "operator");
    require_all(tensors_, "tensor");
  }

 private:
  static void require(bool holds, Pieces otherwise) {
    if (!holds) fail(ErrorCode::InvalidModel, otherwise);
  }

  /// Returns whether it was marked before.
  template <class Id>
  static bool mark(Table<Id, bool>& marks, Id id, const char* what) {
    require(index_of(id) < marks.size(), {what, " has the id ", index_of(id), ", which is past its table"});
    return std::exchange(marks[id], true);
  }

  template <class Id>
  static void require_all(const Table<Id, bool>& marks, const char* what) {
    for (std::uint32_t i = 0; i < marks.size(); ++i) require(marks[Id{i}], {what, " ", i, " is not live"});
  }

  void reach(GraphId graph, GraphId parent) {
    require(!mark(graphs_, graph, "a graph"), {"graph ", index_of(graph), " is held twice"});
    parents_[graph] = parent;
    reached_.push_back(graph);
  }

  void reach_subgraphs(std::span<const Attribute> attributes, GraphId parent) {
    for (const Attribute& attribute : attributes) {
      for (const Subgraph& subgraph : attribute.subgraphs()) reach(subgraph.id, parent);
    }
  }

  const ValueData& mentioned(ValueId value) {
    mark(mentions_, value, "a value");
    return model_.values[value];
  }

  void check_definitions(GraphId id) {
    const GraphData& graph = model_.graphs[id];
    for (const ValueId input : graph.inputs) {
      const ValueData& data = mentioned(input);
      // Below IR 4 a graph lists its weights among its inputs.
      require(data.graph == id && data.kind != ValueKind::NodeOutput && data.kind != ValueKind::Unproduced,
              {"the input ", quote(data.name), " is no input of its graph"});
      definitions_[input] |= data.kind == ValueKind::Input;
    }
    for (const ValueId weight : graph.initializers) {
      const ValueData& data = mentioned(weight);
      require(data.graph == id && data.tensor != TensorId::none && data.kind != ValueKind::NodeOutput,
              {"the weight ", quote(data.name), " has no tensor, or lies in another graph"});
      if (data.kind == ValueKind::Input) continue;
      require(!std::exchange(definitions_[weight], true), {quote(data.name), " is defined twice"});
    }
    for (const NodeId node : graph.nodes) check_node(node, id);
  }

  void check_node(NodeId node, GraphId graph) {
    require(!mark(nodes_, node, "a node"), {"node ", index_of(node), " is listed twice"});
    const NodeData& data = model_.nodes[node];
    require(data.graph == graph, {"node ", index_of(node), " is listed in another graph than its own"});
    const auto lies_in = [](Run run, std::size_t size) { return std::uint64_t{run.start} + run.size <= size; };
    require(lies_in(data.inputs, model_.slots.size()) && lies_in(data.outputs, model_.slots.size()) &&
                lies_in(data.attributes, model_.attributes.size()),
            {"a list of node ", index_of(node), " is past its table"});
    mark(operators_, data.op, "a node's operator");
    for (const ValueId output : model_.outputs_of(node)) {
      if (output == ValueId::none) continue;
      const ValueData& value = mentioned(output);
      require(!std::exchange(definitions_[output], true), {quote(value.name), " is defined twice"});
      require(value.kind == ValueKind::NodeOutput && value.producer == node && value.graph == graph,
              {quote(value.name), " does not agree with the node that produces it"});
    }
    reach_subgraphs(model_.attributes_of(node), graph);
  }

  void check_reads(GraphId graph) {
    const auto read = [&](ValueId value) {
      if (value == ValueId::none) return;
      const ValueData& data = mentioned(value);
      GraphId around = graph;
      while (around != GraphId::none && around != data.graph) around = parents_[around];
      require(around != GraphId::none || data.kind == ValueKind::Unproduced,
              {quote(data.name), " is read where it cannot be seen"});
    };
    for (const NodeId node : model_.graphs[graph].nodes) {
      for (const ValueId input : model_.inputs_of(node)) read(input);
    }
    for (const ValueId output : model_.graphs[graph].outputs) read(output);
    for (const ValueId described : model_.graphs[graph].described) mentioned(described);
  }

  void check_value(ValueId value) {
    const ValueData& data = model_.values[value];
    require(mentions_[value], {"the value ", quote(data.name), " is not live"});
    require(definitions_[value] || data.kind == ValueKind::Unproduced, {quote(data.name), " has no definition"});
    require(data.type == TypeId::none || index_of(data.type) < model_.types.size(),
            {"the type of ", quote(data.name), " is past its table"});
    if (data.kind == ValueKind::SparseInitializer) {
      require(index_of(data.tensor) < model_.sparse_tensors.size(), {"a sparse tensor is past its table"});
    } else if (data.tensor != TensorId::none) {
      mark(tensors_, data.tensor, "a tensor");
    }
  }

  const ModelData& model_;
  std::vector<GraphId> reached_;
  Table<GraphId, GraphId> parents_;
  Table<GraphId, bool> graphs_;
  Table<NodeId, bool> nodes_;
  Table<ValueId, bool> definitions_;
  Table<ValueId, bool> mentions_;
  Table<OperatorId, bool> operators_;
  Table<TensorId, bool> tensors_;
};

}  // namespace verifying

ONNXDET_API std::optional<std::string> find_broken_invariant(const ModelData& model) {
  try {
    verifying::Verifier(model).run();
  } catch (const Error& broken) {
    return broken.what();
  }
  return std::nullopt;
}

}  // namespace onnxdet::inline v1::detail
