#pragma once

#include <algorithm>

#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/ir/walk.hpp"

namespace onnxdet::inline v1::detail {
namespace ir_versions {

inline int of_import(const OpsetImport& import) {
  const int version = import.version;
  if (import.domain == "ai.onnx.ml")
    return version >= 5 ? 10 : version == 4 ? 9 : version == 3 ? 8 : version == 2 ? 6 : 4;
  if (import.domain == "ai.onnx.preview.training") return 7;
  if (!canonical_domain(import.domain).empty()) return 4;
  int ir = 4;
  for (const int first_opset : {10, 11, 12, 15, 19, 21, 23, 24, 25}) ir += version >= first_opset ? 1 : 0;
  return ir;
}

class Needs {
 public:
  Needs(const ModelData& model, InnerMetadata metadata)
      : model_(model), metadata_(metadata), seen_types_(model.types.size(), 0) {}

  int version() const { return version_; }
  void at_least(int version) { version_ = std::max(version_, version); }

  void add(std::span<const OpsetImport> imports) { at_least(static_cast<int>(lowest_ir_version(imports))); }

  void add_graphs(GraphId root) {
    for (const GraphId id : graphs_under(model_, root)) {
      const GraphData& graph = model_.graphs[id];
      add(graph.notes);
      for (const ValueId value : graph.inputs) add(value);
      for (const ValueId value : graph.initializers) add(value);
      for (const NodeId node : graph.nodes) {
        add(model_.nodes[node].notes);
        for (const ValueId value : model_.outputs_of(node)) add(value);
        for (const Attribute& attribute : model_.attributes_of(node)) add(attribute);
      }
    }
  }

 private:
  void add(NotesId notes) {
    if (metadata_ == InnerMetadata::Counts && notes != NotesId::none && !model_.notes[notes].metadata.empty())
      at_least(10);
  }

  void add(const Type& type) {
    if (type.kind() == TypeKind::Optional || type.kind() == TypeKind::SparseTensor) at_least(8);
    type.has_element() ? add(type.element()) : at_least(facts_of(type.dtype()).ir_version);
  }

  void add(ValueId id) {
    if (id == ValueId::none) return;
    const ValueData& value = model_.values[id];
    add(value.notes);
    if (value.kind == ValueKind::SparseInitializer) at_least(6);
    if (value.type != TypeId::none && std::exchange(seen_types_[value.type], 1) == 0) add(model_.types[value.type]);
  }

  void add(const Attribute& attribute) {
    if (attribute.is_reference()) return;
    const AttributeKind kind = attribute.kind();
    if (kind == AttributeKind::SparseTensor || kind == AttributeKind::SparseTensors) at_least(6);
    if (kind == AttributeKind::Type || kind == AttributeKind::Types) at_least(8);
    if (kind == AttributeKind::Tensor || kind == AttributeKind::Tensors) {
      for (const Tensor& tensor : attribute.as_tensors()) add(tensor.type());
    }
  }

  const ModelData& model_;
  InnerMetadata metadata_;
  Table<TypeId, std::uint8_t> seen_types_;
  int version_ = 4;
};

}  // namespace ir_versions

ONNXDET_API std::int64_t lowest_ir_version(std::span<const OpsetImport> imports) {
  int version = 4;
  for (const OpsetImport& import : imports) version = std::max(version, ir_versions::of_import(import));
  return version;
}

ONNXDET_API std::int64_t lowest_ir_version(const ModelData& model, InnerMetadata metadata) {
  ir_versions::Needs needs(model, metadata);
  needs.add(model.imports);
  needs.add_graphs(model.main);
  for (const FunctionData& function : model.functions) {
    needs.at_least(function.attribute_defaults.empty() ? 8 : 9);
    if (!model.operators[function.op].overload.empty()) needs.at_least(10);
    needs.add(function.imports);
    needs.add_graphs(function.body);
  }
  return needs.version();
}

}  // namespace onnxdet::inline v1::detail
