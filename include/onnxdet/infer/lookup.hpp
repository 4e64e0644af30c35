// Finds the definition of a node's operator. Including this brings in every standard rule.
#pragma once

#include <optional>
#include <string_view>

#include "onnxdet/infer/operator_library.hpp"

namespace onnxdet::inline v1::detail {

/// ONNX's own operators, of all its domains.
ONNXDET_API const OperatorLibrary& standard_operators();

/// Null if ONNX has no such operator. No two of its domains share a name.
ONNXDET_API const OperatorDefinition* find_standard(std::string_view name);

/// The usual traits, unless it is an operator of ONNX's default domain.
ONNXDET_API const Traits& standard_traits(const OperatorData& op);

/// An operator at one version of its domain.
struct FoundOperator {
  const OperatorDefinition* definition = nullptr;
  const Signature* signature = nullptr;
  /// Set instead for an operator that a valid file may hold, though nothing is known of it.
  std::optional<Error> why_unknown{};
};

/// `more` comes before ONNX's own, at the versions that it has. An error if no valid file holds the operator.
ONNXDET_API FoundOperator find_operator(const OperatorLibrary& more, std::string_view domain, std::string_view name,
                                        int opset);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/lookup.ipp"
#endif
