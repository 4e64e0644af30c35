// A function that a builder has made. It is immutable, so builders on any thread may share it.
//
// It holds its own body and only refers to the functions that it calls; `finish` gathers them into the model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/builder/record/operator_name.hpp"
#include "onnxdet/infer/definition.hpp"

namespace onnxdet::inline v1::detail {

using SharedFunction = std::shared_ptr<const FunctionDefinition>;

struct FunctionDefinition {
  OperatorName name;
  ModelData model{};  ///< Has this function, and nothing else.
  std::vector<SharedFunction> callees{};
  std::vector<SharedDefinition> custom_operators{};  ///< Those that the body uses, as they were registered then.

  /// Its signature and the version of its domain. The builder that calls it adds the rule.
  SharedDefinition as_operator{};
  /// These two are in the function's own symbols, which the model does not have. A result has no type if that depends
  /// on the call's attributes.
  std::vector<Type> parameters{};
  std::vector<std::optional<Type>> results{};

  int depth = 1;               ///< The levels of calls and subgraphs that one call leads through.
  std::size_t call_count = 0;  ///< The body's nodes that call a function.
  /// Adds functions and all that they call to a model. `finish` gets it from here, so that a program which defines no
  /// function does not compile it.
  void (*gather)(ModelData& model, FlatArray<const FunctionDefinition*> functions) = nullptr;
};

}  // namespace onnxdet::inline v1::detail
