#pragma once

#include <algorithm>
#include <string>

#include "onnxdet/edit/notes.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void merge_notes(Notes& notes, Notes more) {
  if (!more.doc.empty()) notes.doc = more.doc;
  std::sort(more.metadata.begin(), more.metadata.end(),
            [](const MetadataEntry& a, const MetadataEntry& b) { return a.key < b.key; });
  HashMap<std::string_view, std::string_view> values;
  for (const MetadataEntry& entry : more.metadata) values[std::string_view(entry.key)] = entry.value;
  HashSet<std::string> present;
  for (MetadataEntry& entry : notes.metadata) {
    if (const std::string_view* value = values.find(std::string_view(entry.key))) entry.value = *value;
    present.insert(entry.key);
  }
  for (const auto& [key, value] : values) {
    if (!present.contains(key)) notes.metadata.push_back({std::string(key), std::string(value)});
  }
}

}  // namespace onnxdet::inline v1::detail
