// Replaces calls of local functions by their bodies.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// Which functions to inline. One is named as "Name" or as "domain.Name", and all its overloads go with it.
struct InlineOptions {
  /// Leaves these as functions.
  std::vector<std::string> except{};
  /// The most nodes that the result may have. A larger expansion is refused before it starts.
  std::uint64_t node_limit = limits::inlined_nodes;
  /// Inlines just these. One that cannot be inlined is then an error.
  std::optional<std::vector<std::string>> only{};
  /// Rules for the types that depend on other operators than ONNX's own.
  OperatorLibrary operators{};
};

/// A function that was to be inlined, but had to stay.
struct KeptFunction {
  std::string domain;
  std::string name;
  std::string reason;
};

/// The model after inlining, and the functions that had to stay.
struct InlineResult {
  Model model;
  std::vector<KeptFunction> kept;
};

/// Replaces calls of local functions by their bodies.
///
/// The k-th call that is inlined gives its names the suffix `__k`, and then `_0`, `_1` ... on a clash. A function of
/// another default-domain opset is converted; one that needs another version of any other domain stays.
ONNXDET_API InlineResult inline_functions(const Model& model, const InlineOptions& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/inline.ipp"
#endif
