#pragma once

#include <algorithm>
#include <string>

#include "onnxdet/edit/notes.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void put_metadata(Notes& notes, std::string_view key, std::string_view value) {
  bool found = false;
  for (MetadataEntry& entry : notes.metadata) {
    if (entry.key != key) continue;
    entry.value = value;
    found = true;
  }
  if (!found) notes.metadata.push_back({std::string(key), std::string(value)});
}

ONNXDET_API void merge_notes(Notes& notes, Notes more) {
  if (!more.doc.empty()) notes.doc = more.doc;
  std::sort(more.metadata.begin(), more.metadata.end(),
            [](const MetadataEntry& a, const MetadataEntry& b) { return a.key < b.key; });
  for (const MetadataEntry& entry : more.metadata) put_metadata(notes, entry.key, entry.value);
}

}  // namespace onnxdet::inline v1::detail
