// Which IR version a model needs.
#pragma once

#include <cstdint>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// Metadata below the model came with IR 10, but means nothing to a runtime, and an older one passes over it.
enum class InnerMetadata : std::uint8_t { Counts, IsIgnored };

/// The lowest IR version that has the model's imports and every feature that it uses, and at least 4.
ONNXDET_API std::int64_t lowest_ir_version(const ModelData& model, InnerMetadata metadata = InnerMetadata::Counts);
/// The same for the imports alone.
ONNXDET_API std::int64_t lowest_ir_version(std::span<const OpsetImport> imports);

/// Below this version every initializer is listed among the inputs too.
inline constexpr std::int64_t ir_with_plain_weights = 4;
/// Function bodies have a field for types from this version on.
inline constexpr std::int64_t ir_with_function_types = 10;
inline constexpr std::int64_t ir_with_inner_metadata = 10;

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ir/ir_version.ipp"
#endif
