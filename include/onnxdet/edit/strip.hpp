// Removes what exporters write about where a node came from, such as stack traces with local paths.
#pragma once

#include <cstddef>

#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// The bytes that `strip` would remove.
ONNXDET_API std::size_t strippable_bytes(const Model& model);

/// The model without doc strings, and without the metadata of its graphs, functions, nodes, values and tensors. The
/// model's own metadata stays, since programs read it.
ONNXDET_API Model strip(const Model& model);

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/strip.ipp"
#endif
