// The doc string of a tensor or an attribute is among the fields that the library keeps without reading them. Nothing
// else that ONNX defines there has a meaning, so those all go.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "onnxdet/edit/strip.hpp"
#include "onnxdet/ir/editor.hpp"

namespace onnxdet::inline v1 {
namespace detail::stripping {

template <class Id, class Item>
void clear_notes(ModelEditor& editor, const Table<Id, Item>& table) {
  for (std::uint32_t i = 0; i < table.size(); ++i) {
    if (table[Id{i}].notes == NotesId::none) continue;
    editor.notes(Id{i}).doc.clear();
    editor.notes(Id{i}).metadata.clear();
  }
}

inline Attribute stripped(Attribute attribute) {
  if (attribute.kind() == AttributeKind::Tensor && !attribute.is_reference())
    return {attribute.name(), with_unmodelled_fields(attribute.as_tensor(), {})};
  if (!AttributeAccess::unmodelled_fields(attribute).empty()) AttributeAccess::set_unmodelled_fields(attribute, {});
  return attribute;
}

}  // namespace detail::stripping

ONNXDET_API std::size_t strippable_bytes(const Model& model) {
  using namespace detail;
  const ModelData& data = model.data();
  std::size_t bytes = model.doc().size();
  const auto count = [&](NotesId id) {
    bytes += data.notes_at(id).doc.size();
    for (const MetadataEntry& entry : data.notes_at(id).metadata) bytes += entry.key.size() + entry.value.size();
  };
  for (const GraphData& graph : data.graphs) count(graph.notes);
  for (const NodeData& node : data.nodes) count(node.notes);
  for (const ValueData& value : data.values) count(value.notes);
  for (const Tensor& tensor : data.tensors) bytes += unmodelled_fields(tensor).size();
  return bytes;
}

ONNXDET_API Model strip(const Model& model) {
  using namespace detail;
  ModelEditor editor(model.data());
  const ModelData& data = editor.model();
  stripping::clear_notes(editor, data.graphs);
  stripping::clear_notes(editor, data.nodes);
  stripping::clear_notes(editor, data.values);
  editor.model_notes().doc.clear();
  for (std::uint32_t i = 0; i < data.tensors.size(); ++i)
    editor.set_tensor(TensorId{i}, with_unmodelled_fields(data.tensors[TensorId{i}], {}));
  for (std::uint32_t i = 0; i < data.nodes.size(); ++i) {
    std::vector<Attribute> attributes;
    for (const Attribute& attribute : data.attributes_of(NodeId{i}))
      attributes.push_back(stripping::stripped(attribute));
    editor.set_attributes(NodeId{i}, attributes);
  }
  return Model(std::move(editor).commit());
}

}  // namespace onnxdet::inline v1
