#pragma once

#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/ir/cloner.hpp"
#include "onnxdet/ir/editor.hpp"

// The source may be the destination, whose tables move as they grow. So entries are copied out before anything is
// added.
namespace onnxdet::inline v1::detail {

ONNXDET_API Cloner::Cloner(const ModelData& from, ModelEditor& to) : Cloner(from, to.for_cloning()) {}

ONNXDET_API void Cloner::map(ValueId from, ValueId to) {
  if (index_of(from) >= mappings_.size()) mappings_.resize(index_of(from) + std::size_t{1}, {});
  mappings_[from] = {to, round_};
}

ONNXDET_API ValueId Cloner::mapped(ValueId value, GraphId reader) {
  if (is_mapped(value)) return mappings_[value].to;
  // Between two models, this is a name that a faulty file reads and never defines.
  return value == ValueId::none || &from_ == &to_ ? value : clone(value, reader);
}

ONNXDET_API ValueId Cloner::clone(ValueId value, GraphId graph) {
  ValueData copy = from_.values[value];
  copy.name = clone_name(copy.name);
  copy.type = clone(copy.type);
  copy.notes = clone_notes(copy.notes);
  copy.graph = graph;
  if (copy.tensor != TensorId::none && &from_ != &to_) {
    copy.tensor = copy.kind == ValueKind::SparseInitializer ? to_.sparse_tensors.add(from_.sparse_tensors[copy.tensor])
                                                            : to_.tensors.add(from_.tensors[copy.tensor]);
  }
  const ValueId id = to_.values.add(copy);
  map(value, id);
  return id;
}

ONNXDET_API std::vector<NodeId> Cloner::clone(std::vector<NodeId> nodes, GraphId graph) {
  for (const NodeId node : nodes) {
    for (const ValueId output : from_.outputs_of(node)) {
      if (output != ValueId::none && !is_mapped(output)) clone(output, graph);
    }
  }
  std::vector<ValueId> slots;
  std::vector<Attribute> attributes;
  for (NodeId& node : nodes) {
    const NodeData source = from_.nodes[node];
    attributes.assign(from_.attributes_of(node).begin(), from_.attributes_of(node).end());
    clone_attributes(attributes);
    slots.clear();
    for (const ValueId input : from_.inputs_of(node)) slots.push_back(mapped(input, graph));
    for (const ValueId output : from_.outputs_of(node)) slots.push_back(mapped(output));
    node = to_.add_node(graph, clone(source.op), std::span(slots).first(source.inputs.size),
                        std::span(slots).last(source.outputs.size), attributes);
    if (!source.name.empty()) to_.nodes[node].name = clone_name(source.name);
    to_.nodes[node].notes = clone_notes(source.notes);
  }
  return nodes;
}

// This recurses only on the nesting of subgraphs, which is limited.
ONNXDET_API GraphId Cloner::clone(GraphId graph) {
  GraphData copy = from_.graphs[graph];
  const GraphId id = to_.graphs.add({});
  const auto is_own = [&](ValueId value) {
    return is_mapped(value) && mapped(value) != ValueId::none && to_.values[mapped(value)].graph == id;
  };
  for (ValueId& input : copy.inputs) input = clone(input, id);
  for (ValueId& weight : copy.initializers) weight = is_own(weight) ? mapped(weight) : clone(weight, id);
  // Whatever they are mapped to, since one graph may be copied twice.
  for (const NodeId node : copy.nodes) {
    for (const ValueId output : from_.outputs_of(node)) {
      if (output != ValueId::none) clone(output, id);
    }
  }
  copy.nodes = clone(std::move(copy.nodes), id);
  for (ValueId& output : copy.outputs) {
    const Name name = from_.values[output].name;
    output = mapped(output, id);
    if (output == ValueId::none)
      fail(ErrorCode::InvalidFunction, {"a subgraph returns ", quote(name), ", which this call leaves out"});
  }
  // A declaration of a name that the graph does not define cannot follow a renaming.
  if (&from_ == &to_) erase_where(copy.described, [&](ValueId value) { return !is_own(value); });
  for (ValueId& value : copy.described) value = is_mapped(value) ? mapped(value) : clone(value, id);
  copy.name = Cloner::clone_name(copy.name);
  copy.notes = clone_notes(copy.notes);
  to_.graphs[id] = std::move(copy);
  return id;
}

ONNXDET_API FunctionData Cloner::clone(FunctionData function) {
  function.op = clone(function.op);
  function.body = clone(function.body);
  Cloner::clone_attributes(function.attribute_defaults);
  return function;
}

ONNXDET_API void Cloner::clone_subgraphs(Attribute& attribute) {
  if (attribute.subgraphs().empty()) return;
  std::vector<Subgraph> copies;
  for (const Subgraph& subgraph : attribute.subgraphs()) copies.push_back(clone_subgraph(subgraph.id));
  attribute = AttributeAccess::with_subgraphs(attribute, std::move(copies));
}

ONNXDET_API OperatorId Cloner::clone(OperatorId op) {
  if (&from_ == &to_) return op;
  operators_.resize(from_.operators.size(), OperatorId::none);
  if (operators_[op] == OperatorId::none) operators_[op] = clone_operator(from_.operators[op]);
  return operators_[op];
}

ONNXDET_API TypeId Cloner::clone(TypeId type) {
  if (type == TypeId::none || &from_ == &to_) return type;
  types_.resize(from_.types.size(), TypeId::none);
  if (types_[type] == TypeId::none) types_[type] = to_.types.intern(from_.types[type]);
  return types_[type];
}

}  // namespace onnxdet::inline v1::detail
