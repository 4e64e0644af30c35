#pragma once

#include <algorithm>
#include <tuple>

#include "onnxdet/ir/copy.hpp"

namespace onnxdet::inline v1::detail {
namespace copying {

class Copier {
 public:
  Copier(const ModelData& from, ModelData& to) : from_(from), to_(to), values_(from.values.size(), ValueId::none) {}

  OperatorId copy(OperatorId id) {
    const OperatorData& op = from_.operators[id];
    return to_.intern_operator(op.domain, op.name, op.overload);
  }

  /// Recurses only on the nesting of subgraphs, which is limited.
  GraphId copy(GraphId id) {
    const GraphData& source = from_.graphs[id];
    const GraphId graph = to_.graphs.add({});
    GraphData data{.name = to_.text.store(source.name), .notes = copy(source.notes)};
    data.inputs = copy(source.inputs, graph);
    data.initializers = copy(source.initializers, graph);
    for (const NodeId node : source.nodes) data.nodes.push_back(copy(node, graph));
    data.outputs = copy(source.outputs, graph);
    data.described = copy(source.described, graph);
    to_.graphs[graph] = std::move(data);
    return graph;
  }

 private:
  NotesId copy(NotesId id) { return id == NotesId::none ? id : to_.notes.add(from_.notes[id]); }

  NodeId copy(NodeId id, GraphId graph) {
    std::vector<Attribute> attributes;
    for (const Attribute& attribute : from_.attributes_of(id)) {
      std::vector<Subgraph> subgraphs;
      for (const Subgraph& subgraph : attribute.subgraphs()) subgraphs.push_back({copy(subgraph.id), nullptr});
      attributes.push_back(subgraphs.empty() ? attribute
                                             : AttributeAccess::with_subgraphs(attribute, std::move(subgraphs)));
    }
    const std::vector<ValueId> inputs = copy(from_.inputs_of(id), graph);
    const std::vector<ValueId> outputs = copy(from_.outputs_of(id), graph);
    const NodeId node = to_.add_node(graph, copy(from_.nodes[id].op), inputs, outputs, attributes);
    to_.nodes[node].name = to_.text.store(from_.nodes[id].name);
    to_.nodes[node].notes = copy(from_.nodes[id].notes);
    return node;
  }

  std::vector<ValueId> copy(std::span<const ValueId> ids, GraphId graph) {
    std::vector<ValueId> copies;
    for (const ValueId id : ids) copies.push_back(id == ValueId::none ? id : copy(id, graph));
    return copies;
  }

  ValueId copy(ValueId id, GraphId graph) {
    if (values_[id] != ValueId::none) return values_[id];
    const ValueData& source = from_.values[id];
    ValueData value{
        .name = to_.text.store(source.name), .graph = graph, .notes = copy(source.notes), .kind = source.kind};
    if (source.type != TypeId::none) value.type = to_.types.intern(from_.types[source.type]);
    if (source.tensor != TensorId::none) {
      value.tensor = source.kind == ValueKind::SparseInitializer
                         ? to_.sparse_tensors.add(from_.sparse_tensors[source.tensor])
                         : to_.tensors.add(from_.tensors[source.tensor]);
    }
    return values_[id] = to_.values.add(value);
  }

  const ModelData& from_;
  ModelData& to_;
  Table<ValueId, ValueId> values_;
};

}  // namespace copying

ONNXDET_API void FunctionLibrary::add_all(const ModelData& source) {
  copying::Copier copier(source, model_);
  for (FunctionData function : source.functions) {
    function.op = copier.copy(function.op);
    present_.resize(model_.operators.size(), 0);
    if (std::exchange(present_[function.op], 1) != 0) continue;
    function.body = copier.copy(function.body);
    model_.functions.push_back(std::move(function));
  }
}

ONNXDET_API void FunctionLibrary::sort() {
  const auto key = [&](const FunctionData& function) {
    const OperatorData& op = model_.operators[function.op];
    return std::tuple(op.domain.view(), op.name.view(), op.overload.view());
  };
  std::sort(model_.functions.begin(), model_.functions.end(),
            [&](const FunctionData& a, const FunctionData& b) { return key(a) < key(b); });
}

ONNXDET_API void sort_imports(std::vector<OpsetImport>& imports) {
  std::sort(imports.begin(), imports.end(),
            [](const OpsetImport& a, const OpsetImport& b) { return a.domain < b.domain; });
}

}  // namespace onnxdet::inline v1::detail
