// The canonical writer.
//
// Protobuf does not promise the same bytes from one version to the next, so the library encodes a model itself: fields
// in number order, tensors as little-endian `raw_data`, and every list in the order in which `ModelData` holds it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

class DataLayout;

/// All data inline. A model past `limits::model_bytes` is refused before anything is read or allocated.
ONNXDET_API std::string serialize(const ModelData& model);

/// Streams the same bytes, whatever their size.
ONNXDET_API void write_model(const ModelData& model, const ByteSink& sink);

/// Streams a model file, leaving out the tensors that `layout`, if there is one, places. `start` gets the size before
/// `sink` gets a byte, and by then `layout` is complete. A size past `limits::model_bytes` is refused.
ONNXDET_API void write_model_file(const ModelData& model, DataLayout* layout,
                                  const std::function<void(std::uint64_t size)>& start, const ByteSink& sink);

/// A lone `TypeProto`, `TensorProto`, `SparseTensorProto` or `AttributeProto`. A subgraph cannot stand alone.
ONNXDET_API std::string serialize(const Type& type);
ONNXDET_API std::string serialize(const Tensor& tensor, std::string_view name);
ONNXDET_API std::string serialize(const SparseTensor& tensor, std::string_view name);
ONNXDET_API std::string serialize(const Attribute& attribute);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/io/writer.ipp"
#endif
