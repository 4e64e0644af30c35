// Leaves a model with the types that its file would give it.
//
// In memory a model can know more than it writes: the type of a value that has no `value_info`, or that `2*N` is an
// expression and not a name. A transform that used such knowledge would give other bytes for a model than for the same
// model saved and loaded again.
#pragma once

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// Takes the type from each value that the writer would not declare.
ONNXDET_API void forget_unwritten_types(ModelData& model);

/// Reads each symbolic size anew from its text. On an input it is a name, because no runtime holds an input to a
/// formula. Elsewhere it is an expression if it is spelled as one over the model's other symbols.
ONNXDET_API void reread_symbols(ModelData& model);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ir/written_types.ipp"
#endif
