// Turns a `ModelProto` into `ModelData`, resolving names to ids as ONNX scopes them.
//
// It judges nothing that `check` can: a name that is never defined becomes an unproduced value, a name defined twice
// becomes two values, and nodes keep the file's order. It refuses only what `ModelData` cannot hold.
#pragma once

#include "onnxdet/ir/model_data.hpp"
#include "onnxdet/proto/value_reader.hpp"

namespace onnxdet::inline v1::detail {

/// Empties `proto` as it goes, so that weights are moved and not copied.
ONNXDET_API ModelData read_model(pb::ModelProto& proto, DataFiles& files);

ONNXDET_API void check_subgraph_depth(int depth);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/proto/model_reader.ipp"
#endif
