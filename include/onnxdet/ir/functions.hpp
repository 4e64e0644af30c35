// Local functions: how a node calls one, and their order in a model.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// Finds the function that a node calls, by domain, name and overload.
class FunctionIndex {
 public:
  ONNXDET_API explicit FunctionIndex(const ModelData& model);

  /// Its position in `model.functions`.
  std::optional<std::size_t> called_by(NodeId node) const {
    const OperatorId op = model_.nodes[node].op;
    return index_of(op) < by_operator_.size() ? by_operator_[op] : std::nullopt;
  }

 private:
  const ModelData& model_;
  Table<OperatorId, std::optional<std::size_t>> by_operator_;
};

/// What a reference in `function` stands for in one call: the call's attribute, else the default, else null.
ONNXDET_API const Attribute* bind_reference(const Attribute& reference, const FunctionData& function,
                                            std::span<const Attribute> given);

/// By domain, name and overload.
ONNXDET_API void sort_functions(ModelData& model);

/// An error if the call has more inputs or outputs than the function.
ONNXDET_API void check_call_arity(const ModelData& model, NodeId call, const FunctionData& function);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ir/functions.ipp"
#endif
