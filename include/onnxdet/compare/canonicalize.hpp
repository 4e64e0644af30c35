// One model for each fingerprint.
#pragma once

#include <string>
#include <vector>

#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// The canonical model, and how it differs from its source.
struct CanonicalizeResult {
  Model model;
  std::vector<std::string> dropped;  ///< What the source had beyond its structure: "3 doc strings".
  /// What ONNX requires and inference could not give, so that it was taken from the source though no fingerprint covers
  /// it: "the declared rank of 'y'".
  std::vector<std::string> kept;
};

/// Rebuilds a model from what its fingerprint covers, with generated inner names and freshly inferred types. Models
/// with one fingerprint so get the same bytes, and compute what they did. `operators` give types to more values,
/// so the bytes depend on them too.
ONNXDET_API CanonicalizeResult canonicalize(const Model& model, const OperatorLibrary& operators = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/compare/canonicalize.ipp"
#endif
