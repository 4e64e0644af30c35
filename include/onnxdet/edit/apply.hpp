// Carries out what an `Editor` has collected.
#pragma once

#include "onnxdet/edit/edits.hpp"

namespace onnxdet::inline v1::detail {

/// The edits stay as they are. `location` is for the errors that no one edit causes.
ONNXDET_API Model apply_edits(Edits& edits, SourceLocation location);
/// The same without the steps of `run_transform`, for a transform that makes many rounds of edits within them.
ONNXDET_API Model apply_edits_alone(Edits& edits, SourceLocation location);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/apply.ipp"
#endif
