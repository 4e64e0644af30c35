// Model-local functions.
//
// A body is built once, by a builder of its own, and is then an operator like any other: each call is checked against
// the parameters, and gets its types by inference through the body.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/builder/function_signature.hpp"
#include "onnxdet/builder/lifecycle.hpp"

namespace onnxdet::inline v1 {

namespace detail {
struct FunctionDefinition;
struct OpenBody;
}  // namespace detail

/// What a function's lambda works with.
class FunctionBody {
 public:
  /// Not part of the stable interface.
  FunctionBody(std::shared_ptr<detail::OpenBody> body, std::vector<Value> inputs)
      : body_(std::move(body)), inputs_(std::move(inputs)) {}

  /// The body's own builder. It and its values last only as long as the lambda runs.
  ONNXDET_API GraphBuilder& builder() const;
  /// The function's inputs, in the order of its signature.
  const std::vector<Value>& inputs() const { return inputs_; }
  ONNXDET_API Value input(std::string_view name) const;
  /// Give it to an operator in place of an attribute's value.
  ONNXDET_API AttributeReference attribute(std::string_view name) const;

 private:
  std::shared_ptr<detail::OpenBody> body_;
  std::vector<Value> inputs_;
};

/// A function that `define_function` made. It is immutable and cheap to copy. Any builder with the same opsets can call
/// it, and a model holds it only if it does.
class Function {
 public:
  /// Not part of the stable interface.
  explicit Function(std::shared_ptr<const detail::FunctionDefinition> definition)
      : definition_(std::move(definition)) {}
  // A move copies, so that there is no empty function.
  Function(const Function&) = default;
  Function& operator=(const Function&) = default;

  /// A call, in the builder of the values among the arguments.
  ONNXDET_API Values operator()(const ListView<Operand>& arguments, const ListView<Attribute>& attributes = {},
                                SourceLocation location = SourceLocation::current()) const;

  /// For `add_node` and `call` on the builder that defined it.
  ONNXDET_API OperatorName name() const;

 private:
  std::shared_ptr<const detail::FunctionDefinition> definition_;
};

/// Runs `body`, which returns the function's outputs, once. To define a name again is an error unless the body is
/// equal; each `Function` then types its own calls.
ONNXDET_API Function define_function(GraphBuilder& builder, const FunctionSignature& signature,
                                     const std::function<Values(FunctionBody&)>& body,
                                     SourceLocation location = SourceLocation::current());

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/function.ipp"
#endif
