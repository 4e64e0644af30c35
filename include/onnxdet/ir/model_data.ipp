#pragma once

#include <algorithm>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/base/sort.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API OperatorId ModelData::intern_operator(std::string_view operator_domain, std::string_view name,
                                                  std::string_view overload) {
  if (const OperatorId* known = operator_ids.find({operator_domain, name, overload})) return *known;
  const OperatorData op{text.store(operator_domain), text.store(name), text.store(overload)};
  return operator_ids[{op.domain, op.name, op.overload}] = operators.add(op);
}

ONNXDET_API NodeId ModelData::add_node(GraphId graph, OperatorId op, std::span<const ValueId> inputs,
                                       std::span<const ValueId> outputs, std::span<const Attribute> node_attributes) {
  const NodeId node = nodes.add({.op = op,
                                 .graph = graph,
                                 .inputs = append_run(slots, inputs),
                                 .outputs = append_run(slots, outputs),
                                 .attributes = append_run(attributes, node_attributes)});
  for (const ValueId output : outputs) {
    if (output == ValueId::none) continue;
    values[output].kind = ValueKind::NodeOutput;
    values[output].producer = node;
    values[output].graph = graph;
  }
  return node;
}

ONNXDET_API const Notes& ModelData::notes_at(NotesId id) const {
  static const Notes no_notes;
  return id == NotesId::none ? no_notes : notes[id];
}

ONNXDET_API Notes& ModelData::edit_notes(NotesId& id) {
  if (id == NotesId::none) id = notes.add({});
  return notes[id];
}

ONNXDET_API std::optional<int> imported_version(std::span<const OpsetImport> imports, std::string_view domain) {
  std::optional<int> version;
  for (const OpsetImport& import : imports) {
    if (canonical_domain(import.domain) == canonical_domain(domain)) version = import.version;
  }
  return version;
}

ONNXDET_API void add_import(std::vector<OpsetImport>& imports, OpsetImport import) {
  if (imports.size() >= limits::imports) {
    fail(ErrorCode::LimitExceeded,
         {"domain ", quote(import.domain), " is past the limit of ", limits::imports, " imports"});
  }
  imports.push_back(std::move(import));
}

ONNXDET_API void sort_imports(std::vector<OpsetImport>& imports) {
  sort_stably(imports, [](const OpsetImport& a, const OpsetImport& b) { return a.domain < b.domain; });
}

ONNXDET_API std::vector<ValueId> fed_inputs(const ModelData& model, GraphId graph) {
  std::vector<ValueId> inputs = model.graphs[graph].inputs;
  erase_where(inputs, [&](ValueId input) { return model.values[input].kind != ValueKind::Input; });
  return inputs;
}

ONNXDET_API std::vector<ValueId> values_of(const ModelData& model, GraphId graph) {
  std::vector<ValueId> values = fed_inputs(model, graph);
  for (const ValueId weight : model.graphs[graph].initializers) {
    if (model.values[weight].kind != ValueKind::Input) values.push_back(weight);
  }
  for (const NodeId node : model.graphs[graph].nodes) {
    for (const ValueId output : model.outputs_of(node)) {
      if (output != ValueId::none) values.push_back(output);
    }
  }
  return values;
}

ONNXDET_API std::vector<ValueId> typed_inner_values(const ModelData& model, GraphId graph) {
  const GraphData& data = model.graphs[graph];
  std::vector<ValueId> outputs = data.outputs;
  std::sort(outputs.begin(), outputs.end());
  std::vector<ValueId> values;
  values.reserve(data.nodes.size());
  for (const NodeId node : data.nodes) {
    for (const ValueId value : model.outputs_of(node)) {
      if (model.type_of(value) != nullptr && !std::binary_search(outputs.begin(), outputs.end(), value))
        values.push_back(value);
    }
  }
  return values;
}

}  // namespace onnxdet::inline v1::detail
