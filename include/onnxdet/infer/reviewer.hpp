// Lets a caller of `ModelInference` decide what to believe. The model's declarations then count only through it.
#pragma once

#include <span>

#include "onnxdet/infer/definition.hpp"
#include "onnxdet/infer/known_value.hpp"

namespace onnxdet::inline v1::detail {

class Reviewer {
 public:
  struct ReviewContext {
    TypePool& types;   ///< That of the known values.
    bool in_function;  ///< In a function's body.
    bool in_call;      ///< On behalf of one call of it, whose results may be reused for a call of the same types.
  };

  /// The definition and the signature are null unless the node has them and drew no objection.
  struct CheckedOperator {
    const OperatorDefinition* definition = nullptr;
    const Signature* signature = nullptr;
    Assumption assumes = Assumption::Nothing;
  };

  /// An input or an initializer of any graph. `is_stated` if its type is the model's word, and not a caller's.
  virtual void review_input(ValueId value, bool is_stated, KnownValue& known, const ReviewContext& context) = 0;
  /// `results` has an entry for each output.
  virtual void review_outputs(NodeId node, CheckedOperator checked, std::span<KnownValue> results,
                              const ReviewContext& context) = 0;

 protected:
  ~Reviewer() = default;
};

}  // namespace onnxdet::inline v1::detail
