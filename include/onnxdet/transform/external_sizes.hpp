// Sizes, axes and the like that a loaded model keeps in external data.
//
// onnx's inference must read them and cannot, so neither its checker nor onnxruntime takes the file. That is an error
// of the file alone: the library reads them, and saving the model brings them inside.
#pragma once

#include <vector>

#include "onnxdet/infer/finding.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::vector<Finding> find_external_sizes(const ModelData& model);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/external_sizes.ipp"
#endif
