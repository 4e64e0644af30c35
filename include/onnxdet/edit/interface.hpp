// The edits of a model's lists of inputs and outputs.
#pragma once

#include <span>

#include "onnxdet/edit/edits.hpp"
#include "onnxdet/edit/reinference.hpp"

namespace onnxdet::inline v1::detail {

/// Lists the new inputs and outputs, and unlists the outputs that are removed. It comes before any replacement, since
/// an output is replaced in another way than other values.
ONNXDET_API void extend_interface(ModelEditor& editor, const Edits& edits, std::span<const ValueId> new_inputs,
                                  std::span<const ValueId> new_outputs);

/// Once all that is no longer needed is erased.
ONNXDET_API void remove_inputs(ModelEditor& editor, const Edits& edits, Reinference& reinference);

ONNXDET_API void reorder_interface(ModelEditor& editor, const Edits& edits);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/interface.ipp"
#endif
