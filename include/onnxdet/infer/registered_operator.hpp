// An operator that is not standard, in the form in which its nodes are checked.
#pragma once

#include <memory>
#include <span>

#include "onnxdet/infer/custom_operator.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// A custom operator or a local function.
struct RegisteredOperator {
  CustomOperator definition;
  Signature signature{};
  TextArena text{};                             ///< Behind the views in `definition`.
  std::shared_ptr<const ModelData> function{};  ///< Its last function is this one; the others are those it calls.
};

using RegisteredOperators = std::span<const std::shared_ptr<const RegisteredOperator>>;

/// Gives `definition` a signature, and text of its own.
ONNXDET_API std::shared_ptr<RegisteredOperator> make_registered(CustomOperator definition);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/registered_operator.ipp"
#endif
