// Reads types, tensors and attributes from their protos.
//
// A reader that takes a mutable proto empties it of all that it understood. The rest is kept, encoded, for the writer.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "onnxdet/io/external_data.hpp"
#include "onnxdet/ir/model_data.hpp"
#include "onnxdet/proto/classes.hpp"

namespace onnxdet::inline v1::detail {

/// The files of external data, if their folder is known.
using DataFiles = std::optional<ExternalData>;

inline DataFiles files_in(const std::optional<std::filesystem::path>& folder) {
  return folder ? DataFiles(std::in_place, *folder) : std::nullopt;
}

/// An initializer's name is its value's, so its tensor does not keep it.
enum class TensorName : bool { Dropped, Kept };

/// Nothing for a type that is opaque, incomplete, or of an element type newer than the library.
ONNXDET_API std::optional<Type> read_type(const pb::TypeProto& proto, int depth = 0);
/// An error in those cases.
ONNXDET_API Type read_complete_type(const pb::TypeProto& proto);

ONNXDET_API Tensor read_tensor(pb::TensorProto& proto, DataFiles& files, TensorName name = TensorName::Kept);
ONNXDET_API SparseTensor read_sparse_tensor(pb::SparseTensorProto& proto, DataFiles& files,
                                            TensorName name = TensorName::Kept);
ONNXDET_API Attribute read_attribute(pb::AttributeProto& proto, DataFiles& files,
                                     const std::function<GraphId(pb::GraphProto&)>& read_subgraph);

inline MetadataEntry read_entry(const pb::StringStringEntryProto& entry) {
  return {std::string(entry.key()), std::string(entry.value())};
}

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/proto/value_reader.ipp"
#endif
