// Rewrites meet the nodes in an order that follows from the graph alone, and the result gets the source's order back.
#pragma once

#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1::detail {

/// Lists the nodes as the walk from the outputs meets them. Dead nodes come last.
ONNXDET_API Model in_canonical_order(const Model& source);

/// Lists the nodes as `source` lists those with the same outputs. A new one comes just before its first reader.
ONNXDET_API Model in_order_of(const Model& source, const Model& result);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/node_order.ipp"
#endif
