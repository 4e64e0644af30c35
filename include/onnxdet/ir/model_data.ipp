#pragma once

#include <algorithm>

#include "onnxdet/base/hash.hpp"
#include "onnxdet/base/limits.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API OperatorId ModelData::intern_operator(std::string_view operator_domain, std::string_view name,
                                                  std::string_view overload) {
  const std::uint64_t hash = mix(mix(hash64(name), hash64(operator_domain)), hash64(overload));
  const std::uint32_t found = operator_index.find(hash, [&](std::uint32_t i) {
    const OperatorData& op = operators[OperatorId{i}];
    return op.name.view() == name && op.domain.view() == operator_domain && op.overload.view() == overload;
  });
  if (found != HashIndex::missing) return OperatorId{found};
  const OperatorId id = operators.add({text.store(operator_domain), text.store(name), text.store(overload)});
  operator_index.insert(hash, index_of(id));
  return id;
}

ONNXDET_API NodeId ModelData::add_node(GraphId graph, OperatorId op, std::span<const ValueId> inputs,
                                       std::span<const ValueId> outputs, std::span<const Attribute> node_attributes) {
  const auto append = [](auto& all, auto items) {
    const Run run{static_cast<std::uint32_t>(all.size()), static_cast<std::uint32_t>(items.size())};
    for (const auto& item : items) all.push_back(item);
    return run;
  };
  const NodeId node = nodes.add({.op = op,
                                 .graph = graph,
                                 .inputs = append(slots, inputs),
                                 .outputs = append(slots, outputs),
                                 .attributes = append(attributes, node_attributes)});
  for (const ValueId output : outputs) {
    if (output == ValueId::none) continue;
    values[output].kind = ValueKind::NodeOutput;
    values[output].producer = node;
    values[output].graph = graph;
  }
  return node;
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

ONNXDET_API void describe_node_outputs(ModelData& model, GraphId graph) {
  GraphData& data = model.graphs[graph];
  std::vector<ValueId> outputs = data.outputs;
  std::sort(outputs.begin(), outputs.end());
  data.described.clear();
  data.described.reserve(data.nodes.size());
  for (const NodeId node : data.nodes) {
    for (const ValueId value : model.outputs_of(node)) {
      if (model.type_of(value) != nullptr && !std::binary_search(outputs.begin(), outputs.end(), value)) {
        data.described.push_back(value);
      }
    }
  }
}

}  // namespace onnxdet::inline v1::detail
