#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/outer_values.hpp"

namespace onnxdet::inline v1::detail {
namespace outer_values {

struct OuterRead {
  GraphId graph;
  std::vector<ValueId> outer;
};

/// The subgraphs of custom operators that read outer values.
inline FlatArray<OuterRead> readers_in(const ModelData& model) {
  FlatArray<OuterRead> readers;
  if (model.graphs.size() == 1) return readers;
  const Nesting nesting(model);
  for (const GraphId graph : graphs_under(model, model.main)) {
    if (graph == model.main || !is_custom_node(model, nesting.holder(graph))) continue;
    OuterRead reader{graph, {}};
    HashSet<ValueId> seen;
    for (const NodeId node : model.graphs[graph].nodes) {
      for (const ValueId value : reads_of(model, node)) {
        if (value != ValueId::none && model.values[value].graph != graph && seen.insert(value))
          reader.outer.push_back(value);
      }
    }
    if (!reader.outer.empty()) readers.push_back(std::move(reader));
  }
  return readers;
}

using Declarations = HashMap<std::string_view, const Type*>;

/// The reader of a file keeps such an entry on a second value of that name, which nothing produces.
inline void add_declarations(Declarations& declared, const ModelData& model, GraphId graph) {
  for (const ValueId value : model.graphs[graph].described) {
    if (model.values[value].kind == ValueKind::Unproduced && model.type_of(value) != nullptr)
      declared.insert(model.values[value].name.view(), model.type_of(value));
  }
}

inline Declarations declarations_in(const ModelData& model) {
  Declarations declared;
  for (const OuterRead& reader : readers_in(model)) add_declarations(declared, model, reader.graph);
  return declared;
}

}  // namespace outer_values

ONNXDET_API bool is_custom_node(const ModelData& model, NodeId node) {
  const auto is_called = [&](const FunctionData& function) { return function.op == model.nodes[node].op; };
  return find_standard_domain(canonical_domain(model.operator_of(node).domain)) == nullptr &&
         !any_of(model.functions, is_called);
}

ONNXDET_API Model with_outer_values_declared(const Model& model, const OperatorLibrary& operators,
                                             const ModelData* source) {
  using namespace outer_values;
  const FlatArray<OuterRead> readers = readers_in(model.data());
  if (readers.empty()) return model;
  const Declarations before = source != nullptr ? declarations_in(*source) : Declarations();
  ModelEditor editor(model.data());
  const ModelData& data = editor.model();
  const InferredModel inferred = infer_model(data, {operators});
  if (inferred.failure) return model;
  for (const OuterRead& reader : readers) {
    Declarations present;
    add_declarations(present, data, reader.graph);
    std::vector<ValueId> described = data.graphs[reader.graph].described;
    for (const ValueId value : reader.outer) {
      const Name name = data.values[value].name;
      const Type* type = inferred.facts_of(value).type;
      if (type == nullptr && before.contains(name.view())) type = *before.find(name.view());
      if (type != nullptr && !present.contains(name.view())) described.push_back(editor.add_value(name, type));
    }
    editor.set_described(reader.graph, std::move(described));
  }
  return Model(std::move(editor).commit());
}

ONNXDET_API Model with_outer_values_declared_as_in(const ModelData& source, const Model& model,
                                                   const OperatorLibrary& operators) {
  return outer_values::declarations_in(source).empty() ? model : with_outer_values_declared(model, operators, &source);
}

}  // namespace onnxdet::inline v1::detail
