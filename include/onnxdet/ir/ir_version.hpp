// Which IR version a model needs.
#pragma once

#include <cstdint>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// The lowest IR version that has the model's imports and every feature that it uses, and at least 4.
ONNXDET_API std::int64_t lowest_ir_version(const ModelData& model);

/// Function bodies have a field for types from this version on.
inline constexpr std::int64_t ir_with_function_types = 10;

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ir/ir_version.ipp"
#endif
