// The canonical writer.
//
// Protobuf does not promise the same bytes from one version to the next, so the library encodes a model itself: fields
// in number order, tensors as little-endian `raw_data`, and every list in the order in which `ModelData` holds it.
#pragma once

#include <string>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// All data inline. A model past `limits::model_bytes` is refused before anything is read or allocated.
ONNXDET_API std::string serialize(const ModelData& model);

/// Streams the same bytes, whatever their size.
ONNXDET_API void write_model(const ModelData& model, const ByteSink& sink);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/io/writer.ipp"
#endif
