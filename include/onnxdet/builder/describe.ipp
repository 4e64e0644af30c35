#pragma once

#include <algorithm>

#include "onnxdet/builder/describe.hpp"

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
  const auto place =
      std::partition_point(entries.begin(), entries.end(), [&](const MetadataEntry& entry) { return entry.key < key; });
  if (place != entries.end() && place->key == key) {
    if (place->value == value) return;
    fail(ErrorCode::InvalidArgument, {"metadata ", quote(key), " is ", quote(place->value), " already"});
  }
  const std::ptrdiff_t position = place - entries.begin();
  entries.insert(place, {std::string(key), std::string(value)});
  recorder.on_failure([&recorder, id = id, position] {
    std::vector<MetadataEntry>& all = recorder.model.notes[id].metadata;
    all.erase(all.begin() + position);
  });
}

ONNXDET_API void require_copyable(Recorder& recorder, ValueId value) {
  try {
    recorder.copy_of(value);
  } catch (const Error& error) {
    fail(error.code(),
         {recorder.describe(value), " has a name of its own, so this output needs an Identity node: ", error.what()});
  }
}

}  // namespace onnxdet::inline v1::detail
