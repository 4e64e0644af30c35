#pragma once

#include <string>
#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/edit/descriptions.hpp"
#include "onnxdet/ir/walk.hpp"

namespace onnxdet::inline v1::detail {
namespace describing {

inline Notes& notes_of(ModelEditor& editor, Subject::Kind kind, std::uint32_t id) {
  switch (kind) {
    case Subject::Kind::Graph: return editor.notes(GraphId{id});
    case Subject::Kind::Node: return editor.notes(NodeId{id});
    case Subject::Kind::Value: return editor.notes(ValueId{id});
    default: return editor.model_notes();
  }
}

inline void describe_in(ModelEditor& editor, const Edits& edits, GraphId id, GraphId root) {
  const ModelData& model = editor.model();
  const ModelData& source = edits.model.data();
  const GraphData& graph = model.graphs[id];
  const auto is_new = [&](ValueId value) { return index_of(value) >= source.values.size(); };
  const auto has_notes = [&](ValueId value) {
    const Notes& notes = model.notes_at(model.values[value].notes);
    return !notes.doc.empty() || !notes.metadata.empty();
  };

  // A function lists its inputs and outputs by name alone.
  HashSet<ValueId> listed;
  for (const auto* side : {&graph.inputs, &graph.outputs}) {
    for (const ValueId value : *side) {
      if (id != root || root == model.main) listed.insert(value);
    }
  }
  HashSet<ValueId> old_outputs;
  for (const ValueId output : source.graphs[source.main].outputs) old_outputs.insert(output);

  std::vector<ValueId> described = graph.described;
  erase_where(described, [&](ValueId value) {
    const bool had_type = is_new(value) || source.type_of(value) != nullptr;
    if (had_type && model.type_of(value) == nullptr && !has_notes(value)) return true;
    return id == model.main && editor.is_output(value) && listed.contains(value) && !old_outputs.contains(value);
  });
  for (const ValueId value : described) listed.insert(value);
  for (const ValueId value : values_of(model, id)) {
    const bool is_restated = is_new(value) || edits.replacements.contains(value) || edits.value_types.contains(value);
    const bool needs_type = is_restated && root == model.main && model.type_of(value) != nullptr &&
                            model.values[value].kind == ValueKind::NodeOutput;
    if ((needs_type || has_notes(value)) && listed.insert(value)) described.push_back(value);
  }
  editor.set_described(id, std::move(described));
}

}  // namespace describing

ONNXDET_API void change_notes(ModelEditor& editor, const Edits& edits) {
  // The edits of one subject lie together, and are made in one pass over its metadata.
  for (auto next = edits.notes.begin(); next != edits.notes.end();) {
    const Subject::Kind kind = std::get<0>(next->first);
    const std::uint32_t id = std::get<1>(next->first);
    Notes& notes = describing::notes_of(editor, kind, id);
    Notes added;
    HashSet<std::string> removed;
    for (; next != edits.notes.end() && std::get<0>(next->first) == kind && std::get<1>(next->first) == id; ++next) {
      const std::optional<std::string>& key = std::get<2>(next->first);
      const std::optional<std::string>& value = next->second.change;
      if (!key) {
        notes.doc = *value;
      } else if (value) {
        added.metadata.push_back({*key, *value});
      } else {
        removed.insert(*key);
      }
    }
    erase_where(notes.metadata, [&](const MetadataEntry& entry) { return removed.contains(entry.key); });
    merge_notes(notes, std::move(added));
  }
}

ONNXDET_API void describe_edited_values(ModelEditor& editor, const Edits& edits) {
  for (const GraphId root : roots_of(editor.model())) {
    for (const GraphId graph : graphs_under(editor.model(), root)) describing::describe_in(editor, edits, graph, root);
  }
}

}  // namespace onnxdet::inline v1::detail
