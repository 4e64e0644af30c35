// What a model has that came into ONNX after this library was written.
#pragma once

#include <optional>

#include "onnxdet/infer/finding.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// Returns one warning that lists the later IR version, opsets and element types. Nothing if there are none.
ONNXDET_API std::optional<Finding> find_newer_features(const ModelData& model);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/newer_features.ipp"
#endif
