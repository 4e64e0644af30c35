// A hash of what a model computes.
#pragma once

#include "onnxdet/base/hash.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// XXH3-128 of the operators, opsets, attributes, wiring, weights and interface. Inner names, the order of nodes, dead
/// nodes, inferred shapes and metadata do not count. The definition never changes. It is not cryptographic.
///
/// A cycle or a missing producer that an output needs is an error.
ONNXDET_API Digest fingerprint(const Model& model);

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/compare/fingerprint.ipp"
#endif
