// What differs between two models: the edits themselves, and not their effects on later nodes.
#pragma once

#include <vector>

#include "onnxdet/compare/difference.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// The edits that lead from `first` to `second`. With the default options, empty exactly when the fingerprints are
/// equal. It needs no help from names, and takes time in proportion to the models.
ONNXDET_API std::vector<Difference> diff(const Model& first, const Model& second, const DiffOptions& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/compare/diff.ipp"
#endif
