// Keeps what a simplified model declares true, since runtimes and onnx's checker act on it.
#pragma once

#include "onnxdet/simplify/knowledge.hpp"
#include "onnxdet/simplify/tally.hpp"

namespace onnxdet::inline v1::detail {

/// Takes from each body the fixed sizes that may hold only in its first step. That counts as a rewrite.
ONNXDET_API void correct_bodies(ModelEditor& editor, const Knowledge& knowledge, Tally& tally);

/// A false declaration may have passed only because shape code hid the truth from the checker and the runtime.
ONNXDET_API void correct_declarations(ModelEditor& editor, const Knowledge& knowledge, const ModelData& source);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/declared_sizes.ipp"
#endif
