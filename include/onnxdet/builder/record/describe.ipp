#pragma once

#include <concepts>

#include "onnxdet/builder/record/describe.hpp"
#include "onnxdet/ir/ir_version.hpp"

namespace onnxdet::inline v1::detail {
namespace describing {

/// Gives a value or node a hint or an exact name. An exact name outranks a hint, whichever came first.
template <class Id, class Data, class Record>
void set_name(Recorder& recorder, Table<Id, Data>& data, Table<Id, Record>& records, Id id, std::string_view name,
              Naming naming) {
  require_name(name, "a name");
  const Name old_name = data[id].name;
  const Naming old_naming = records[id].naming;
  if (old_naming == Naming::Literal) {
    fail(ErrorCode::InvalidName, {"a literal is shared by all its uses and cannot be named; use add_initializer"});
  }
  if (old_naming == naming && old_name.view() != name) {
    fail(ErrorCode::InvalidName, {quote(name), " would be a second ", naming == Naming::Exact ? "exact name" : "hint",
                                  " after ", quote(old_name)});
  }
  if (old_naming == naming || old_naming == Naming::Exact) return;
  if (naming == Naming::Exact) {
    if constexpr (std::same_as<Id, ValueId>) {
      const ValueKind kind = data[id].kind;
      const bool may_be_output = kind == ValueKind::NodeOutput || kind == ValueKind::Unproduced;
      recorder.exact_names.take(name, may_be_output ? NameRole::Pin : NameRole::Other, id);
    } else {
      recorder.exact_names.take(name, NameRole::Other);
    }
  }
  data[id].name = recorder.model.text.store(name);
  records[id].naming = naming;
  if (!recorder.is_nested()) return;
  recorder.on_failure([&data, &records, id, old_name, old_naming] {
    data[id].name = old_name;
    records[id].naming = old_naming;
  });
}

template <class Id, class Data, class Record>
void apply(Recorder& recorder, Table<Id, Data>& data, Table<Id, Record>& records, Id id, const Description& given) {
  switch (given.kind) {
    case Description::Kind::Hint: return set_name(recorder, data, records, id, given.text, Naming::Hinted);
    case Description::Kind::Pin: return set_name(recorder, data, records, id, given.text, Naming::Exact);
    case Description::Kind::Doc: return set_doc(recorder, data[id].notes, given.text);
    case Description::Kind::Metadata: return set_metadata(recorder, data[id].notes, given.key, given.text);
  }
}

/// So that `finish` can tell whether the description counts.
inline void remember(Recorder& recorder, ValueId value, NodeId node, Ticket ticket, const Description& said) {
  TextArena& arena = recorder.model.text;
  recorder.shared.described.push_back({value, node, ticket, said.kind, arena.store(said.text), arena.store(said.key)});
  recorder.on_failure([&recorder] { recorder.shared.described.pop_back(); });
}

}  // namespace describing

ONNXDET_API void set_once(Recorder& recorder, const std::function<std::string&()>& field, std::string_view value,
                          const char* what) {
  require_utf8(value, what);
  if (field() == value) return;
  if (!field().empty()) fail(ErrorCode::InvalidArgument, {what, " is ", quote(field()), " already"});
  field() = value;
  recorder.on_failure([field] { field().clear(); });
}

ONNXDET_API void set_doc(Recorder& recorder, NotesId& id, std::string_view doc) {
  recorder.model.edit_notes(id);
  set_once(
      recorder, [&recorder, notes = id]() -> std::string& { return recorder.model.notes[notes].doc; }, doc,
      "the doc string");
}

ONNXDET_API void set_metadata(Recorder& recorder, NotesId& id, std::string_view key, std::string_view value) {
  require_name(key, "a metadata key");
  require_utf8(value, "a metadata value");
  if (&id != &recorder.model.model_notes)
    recorder.require_ir_version(ir_with_inner_metadata, {"metadata below the model"});
  std::vector<MetadataEntry>& entries = recorder.model.edit_notes(id).metadata;
  std::size_t& position = recorder.metadata_positions[CompoundKey(id, std::string(key))];
  // A failed call may have taken the entry back.
  if (position < entries.size() && entries[position].key == key) {
    if (entries[position].value == value) return;
    fail(ErrorCode::InvalidArgument, {"metadata ", quote(key), " is ", quote(entries[position].value), " already"});
  }
  position = entries.size();
  entries.push_back({std::string(key), std::string(value)});
  recorder.on_failure([&recorder, id = id] { recorder.model.notes[id].metadata.pop_back(); });
}

ONNXDET_API void describe(Recorder& recorder, ValueId value, Ticket ticket, const Description& description) {
  describing::apply(recorder, recorder.model.values, recorder.values, value, description);
  if (recorder.values[value].is_shared) describing::remember(recorder, value, NodeId::none, ticket, description);
}

ONNXDET_API void describe(Recorder& recorder, NodeId node, Ticket ticket, const Description& description) {
  describing::apply(recorder, recorder.model.nodes, recorder.nodes, node, description);
  if (recorder.nodes[node].is_shared) describing::remember(recorder, ValueId::none, node, ticket, description);
}

}  // namespace onnxdet::inline v1::detail
