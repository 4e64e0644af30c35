// What inference knows of one value of a model.
#pragma once

#include <optional>
#include <vector>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/infer/context.hpp"
#include "onnxdet/ir/type_pool.hpp"

namespace onnxdet::inline v1::detail {

/// Without a type it is either absent or not inferred.
struct KnownValue {
  TypeId type = TypeId::none;  ///< In the pool of the inference, not in the model's.
  bool absent = false;         ///< A parameter that the call at hand leaves out.
  /// onnx's checker cannot infer this shape, so it lets a false declaration of it pass.
  bool beyond_checker = false;
  std::optional<Tensor> constant{};
  std::optional<std::vector<Dim>> elements{};  ///< As infer/values.hpp follows them.

  /// As a rule, or `known_tensor`, takes it.
  InputFacts facts(const TypePool& types) const {
    return {type != TypeId::none ? &types[type] : nullptr, constant ? &*constant : nullptr,
            elements ? &*elements : nullptr, type == TypeId::none && !absent};
  }

  bool has_large_constant() const { return constant && constant->element_count() > limits::tracked_elements; }
  /// Unlike `!=`, this reads no large constant.
  bool may_differ_from(const KnownValue& other) const { return has_large_constant() || *this != other; }

  friend bool operator==(const KnownValue&, const KnownValue&) = default;
};

}  // namespace onnxdet::inline v1::detail
