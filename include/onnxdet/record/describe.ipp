#pragma once

#include "onnxdet/base/hash.hpp"
#include "onnxdet/record/describe.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void set_once(Recorder& recorder, const std::function<std::string&()>& field, std::string_view value,
                          const char* what) {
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
  std::vector<MetadataEntry>& entries = recorder.model.edit_notes(id).metadata;
  const std::uint64_t hash = mix(hash64(key), index_of(id));
  const std::uint32_t found =
      recorder.metadata_index.find(hash, [&](std::uint32_t i) { return i < entries.size() && entries[i].key == key; });
  if (found != HashIndex::missing) {
    if (entries[found].value == value) return;
    fail(ErrorCode::InvalidArgument, {"metadata ", quote(key), " is ", quote(entries[found].value), " already"});
  }
  recorder.metadata_index.insert(hash, static_cast<std::uint32_t>(entries.size()));
  entries.push_back({std::string(key), std::string(value)});
  recorder.on_failure([&recorder, id = id] { recorder.model.notes[id].metadata.pop_back(); });
}

}  // namespace onnxdet::inline v1::detail
