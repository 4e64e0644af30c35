// The second step of loading: it turns a model in normal form into `ModelData`, and resolves names as ONNX scopes them.
//
// It judges nothing that `check` can: a name that is never defined becomes an unproduced value, a name defined twice
// becomes two values, and nodes keep the file's order. It refuses only what `ModelData` cannot hold.
#pragma once

#include <string_view>

#include "onnxdet/ir/model_data.hpp"
#include "onnxdet/load/value_reader.hpp"

namespace onnxdet::inline v1::detail::reading {

ONNXDET_API ModelData read_model(std::string_view bytes, DataSources& sources);

ONNXDET_API void check_subgraph_depth(int depth);

}  // namespace onnxdet::inline v1::detail::reading

#if ONNXDET_WITH_BODIES
#include "onnxdet/load/model_reader.ipp"
#endif
