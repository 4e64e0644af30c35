// Removes what exporters write about where a node came from, such as stack traces with local paths.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "onnxdet/ir/editor.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// The bytes of text that `strip` would remove.
inline std::size_t strippable_bytes(const Model& model) {
  const detail::ModelData& data = model.data();
  std::size_t bytes = model.doc().size();
  const auto count = [&](detail::NotesId id) {
    bytes += data.notes_at(id).doc.size();
    for (const MetadataEntry& entry : data.notes_at(id).metadata) bytes += entry.key.size() + entry.value.size();
  };
  for (const detail::GraphData& graph : data.graphs) count(graph.notes);
  for (const detail::NodeData& node : data.nodes) count(node.notes);
  for (const detail::ValueData& value : data.values) count(value.notes);
  return bytes;
}

/// The model without doc strings, and without the metadata of its graphs, functions, nodes and values. The model's own
/// metadata stays, since programs read it.
inline Model strip(const Model& model) {
  detail::ModelEditor editor(model.data());
  const auto clear = [&]<class Id, class Item>(const detail::Table<Id, Item>& table) {
    for (std::uint32_t i = 0; i < table.size(); ++i) {
      if (table[Id{i}].notes == detail::NotesId::none) continue;
      editor.notes(Id{i}).doc.clear();
      editor.notes(Id{i}).metadata.clear();
    }
  };
  clear(editor.model().graphs);
  clear(editor.model().nodes);
  clear(editor.model().values);
  editor.model_notes().doc.clear();
  return Model(std::move(editor).commit());
}

}  // namespace onnxdet::inline v1
