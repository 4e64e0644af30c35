// ONNX demands a type and a rank of each of a model's inputs and outputs.
#pragma once

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

inline bool has_rank(const Type* type) { return type != nullptr && (type->has_element() || type->shape().is_ranked()); }

/// An error that tells how to state them, unless the value has both. `role` is "an input" or "an output".
ONNXDET_API void require_rank(const ModelData& model, ValueId value, const char* role);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/ranks.ipp"
#endif
