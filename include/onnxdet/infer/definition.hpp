// All that the library knows about one operator.
//
// ONNX's operators, a runtime's, a user's and a builder's functions each have a definition, which is found by domain
// and name in an `OperatorLibrary`. Definitions are immutable and shared.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "onnxdet/infer/custom_operator.hpp"
#include "onnxdet/infer/traits.hpp"

namespace onnxdet::inline v1::detail {

/// The hand-written part of a definition: a row in the table of a family of rules.
struct RuleEntry {
  std::string_view name;
  Rule rule;  ///< Serves all the operator's versions.
  Traits traits{};
};

using RuleTable = std::span<const RuleEntry>;
using RuleFamily = RuleTable (*)();

struct FunctionDefinition;

struct OperatorDefinition {
  std::string_view domain;  ///< Canonical.
  std::string_view name;
  /// Oldest first. A deprecated one marks where the operator ends.
  std::span<const Signature> versions{};
  std::function<void(InferenceContext&)> rule{};  ///< Without one, outputs must be declared.
  Traits traits{};
  /// The version of its domain that a builder imports for it; 0 if the user must choose one.
  int domain_version = 0;
  std::shared_ptr<const FunctionDefinition> function{};  ///< Set for a builder's function.
  bool is_ambiguous = false;  ///< The function has a variant that types its calls differently.
  /// Whether it came in a table of all that its domain has.
  bool is_from_table = false;

  /// The version in force at `opset` of its domain. Null if there is none, or if it is deprecated.
  const Signature* signature_at(int opset) const {
    const Signature* found = nullptr;
    for (const Signature& version : versions) {
      if (version.since <= opset) found = &version;
    }
    return found != nullptr && !found->deprecated ? found : nullptr;
  }
};

using SharedDefinition = std::shared_ptr<const OperatorDefinition>;

/// It has one signature, which holds at every version of its domain.
ONNXDET_API std::shared_ptr<OperatorDefinition> define_operator(CustomOperator custom);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/definition.ipp"
#endif
