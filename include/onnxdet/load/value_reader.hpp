// Reads types, tensors and attributes from their messages in normal form.
//
// The fields of a tensor or an attribute that the library does not model are kept, encoded, for the writer.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/io/external_data.hpp"
#include "onnxdet/ir/model_data.hpp"
#include "onnxdet/load/message.hpp"

namespace onnxdet::inline v1::detail::reading {

/// Where tensors find the data that their messages do not hold.
struct DataSources {
  Payloads payloads;
  std::optional<ExternalData> files{};  ///< Nothing if the folder of external data is not known.
};

inline std::optional<ExternalData> files_in(const std::optional<std::filesystem::path>& folder) {
  return folder ? std::optional<ExternalData>(std::in_place, *folder) : std::nullopt;
}

/// An initializer's name is its value's, so its tensor does not keep it.
enum class TensorName : bool { Dropped, Kept };

/// Nothing for a type that is opaque, incomplete, or of an element type newer than the library.
ONNXDET_API std::optional<Type> read_type(std::string_view bytes, int depth = 0);
/// An error in those cases.
ONNXDET_API Type read_complete_type(std::string_view bytes);

ONNXDET_API Tensor read_tensor(Message&& message, DataSources& sources, TensorName name = TensorName::Kept);
ONNXDET_API SparseTensor read_sparse_tensor(const Message& message, DataSources& sources,
                                            TensorName name = TensorName::Kept);
ONNXDET_API Attribute read_attribute(Message&& message, DataSources& sources,
                                     const std::function<GraphId(std::string_view)>& read_subgraph);

inline std::vector<MetadataEntry> read_entries(Fields fields) {
  std::vector<MetadataEntry> entries;
  for (const Field& field : fields) {
    const Message entry(MessageKind::Entry, field.content);
    entries.push_back(
        {std::string(entry.one(EntryField::Key).content), std::string(entry.one(EntryField::Value).content)});
  }
  return entries;
}

inline std::vector<std::string> read_strings(Fields fields) {
  std::vector<std::string> strings;
  strings.reserve(fields.count());
  for (const Field& field : fields) strings.emplace_back(field.content);
  return strings;
}

}  // namespace onnxdet::inline v1::detail::reading

#if ONNXDET_WITH_BODIES
#include "onnxdet/load/value_reader.ipp"
#endif
