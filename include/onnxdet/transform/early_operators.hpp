// The operators of early ONNX, written with those of opset 7, where the signatures and the adapters begin.
//
// These are the versions of opsets 1 to 6, and the experimental operators, such as ImageScaler, that ONNX dropped at
// opset 10. Only `convert` comes here, before it does anything else. Most nodes just lose or rename an attribute. Those
// that need types first stand in as a node of the same output type, so that one inference serves them all.
#pragma once

#include <optional>

#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// Nothing if the model has no such operator. An experimental operator stays if `operators`
/// has it at the opset `goal`.
ONNXDET_API std::optional<ModelData> without_early_operators(const ModelData& model, int goal,
                                                             const OperatorLibrary& operators);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/early_operators.ipp"
#endif
