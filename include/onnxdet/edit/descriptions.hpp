// The doc strings, metadata and `value_info` entries of an edited model.
#pragma once

#include "onnxdet/edit/edits.hpp"
#include "onnxdet/ir/editor.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void change_notes(ModelEditor& editor, const Edits& edits);

/// A value's type and notes are written only if a list of its graph has it. This lists those that edits gave something
/// to say, and unlists those that have lost their type or have become outputs.
ONNXDET_API void describe_edited_values(ModelEditor& editor, const Edits& edits);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/descriptions.ipp"
#endif
