#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/base/share.hpp"
#include "onnxdet/builder/function_table.hpp"
#include "onnxdet/infer/symbols.hpp"
#include "onnxdet/io/writer.hpp"

namespace onnxdet::inline v1::detail {
namespace function_table {

/// All that decides how a function types its calls, but for its body and the rules that it uses. Symbols are numbered,
/// as their names do not count.
inline std::string typing_of(const FunctionDefinition& function) {
  HashMap<std::string, Dim> numbered;
  const std::function<Dim(std::string_view)> number = [&](std::string_view symbol) {
    return numbered.find_or_add(symbol, [&] { return Dim(text({'s', numbered.size()})); });
  };
  SymbolBindings symbols;
  for (const Type& parameter : function.parameters) {
    const Shape& shape = innermost(parameter).shape();
    if (!shape.is_ranked()) continue;
    std::vector<Dim> dims;
    for (const Dim& dim : shape) dims.push_back(dim.substitute(number));
    symbols.bind("a parameter", parameter, with_innermost_shape(parameter, std::move(dims)));
  }
  const Signature& signature = function.as_operator->versions.front();
  std::string typing;
  for (std::size_t i = 0; i < function.parameters.size(); ++i)
    typing += text({signature.inputs[i].arity == Arity::Optional ? '?' : ' ', symbols.apply(function.parameters[i])});
  for (const std::optional<Type>& result : function.results)
    typing += result ? text({'>', symbols.apply(*result)}) : ">";
  for (const AttributeSpecView& attribute : signature.attributes) typing += text({' ', attribute.kind});
  return typing;
}

/// Whether two definitions of one body use the same registrations of custom operators, in their callees too. A name
/// stands for one body, so each callee is `compared` once.
inline bool have_same_rules(const FunctionDefinition& a, const FunctionDefinition& b, HashSet<std::string>& compared) {
  if (a.custom_operators != b.custom_operators || a.callees.size() != b.callees.size()) return false;
  for (std::size_t i = 0; i < a.callees.size(); ++i) {
    const FunctionDefinition& callee = *a.callees[i];
    const bool is_new = compared.insert(text({callee.name.domain, '\0', callee.name.name}));
    if (is_new && !have_same_rules(callee, *b.callees[i], compared)) return false;
  }
  return true;
}

/// The rule under a name whose variants type their calls differently.
inline void refuse_ambiguous(InferenceContext& call) {
  call.fail(ErrorCode::InvalidFunction,
            {"the function is defined twice, with other types for its parameters or results; "
             "call the Function that you mean, and not its name"});
}

}  // namespace function_table

ONNXDET_API FunctionTable& FunctionTable::of(Recorder& recorder) {
  if (recorder.enclosing != nullptr) return of(*recorder.enclosing);
  if (!recorder.functions) recorder.functions = share<FunctionTable>(recorder.target);
  return *recorder.functions;
}

ONNXDET_API SharedDefinition FunctionTable::with_rule(const SharedFunction& function) {
  const auto op = share<OperatorDefinition>(*function->as_operator);
  op->function = function;
  op->rule = [this, function](InferenceContext& call) { inference_.infer(function, call); };
  return op;
}

ONNXDET_API void FunctionTable::make_callable(Recorder& recorder, const SharedFunction& function) {
  const OperatorDefinition& op = *function->as_operator;
  SharedDefinition known = recorder.find_registered(op.domain, op.name);
  if (known && known->function == function) return;
  const auto address = reinterpret_cast<std::uintptr_t>(function.get());
  const Variant* variant = variants_.find(address);
  if (!known || variant == nullptr || variant->first != known->function) {
    // The nest is no deeper than `limits::call_depth`.
    for (const SharedFunction& callee : function->callees) make_callable(recorder, callee);
    known = recorder.find_registered(op.domain, op.name);
    if (!known) {
      for (const OpsetImport& needed : function->model.imports) recorder.import_domain(needed.domain, needed.version);
      recorder.import_domain(op.domain, op.domain_version);
      return recorder.register_operator(with_rule(function));
    }
    if (!known->function || serialize(known->function->model) != serialize(function->model)) {
      fail(ErrorCode::InvalidFunction,
           {"function ", quote(op.name), " of domain ", quote(op.domain), " is defined already, with another body"});
    }
    HashSet<std::string> compared;
    const bool types_alike = function_table::typing_of(*function) == function_table::typing_of(*known->function) &&
                             function_table::have_same_rules(*function, *known->function, compared);
    variant = &(variants_[address] = {function, known->function, types_alike});
  }
  if (variant->types_alike || known->is_ambiguous) return;
  const auto ambiguous = share<OperatorDefinition>(*known);
  ambiguous->is_ambiguous = true;
  ambiguous->rule = function_table::refuse_ambiguous;
  recorder.replace_operator(ambiguous);
}

ONNXDET_API Values FunctionTable::call(Recorder& recorder, const SharedFunction& function, const Request& request) {
  make_callable(recorder, function);
  const SharedDefinition known = recorder.find_registered(function->name.domain, function->name.name);
  if (!known->is_ambiguous) return call_for_values(request);
  recorder.replace_operator(with_rule(function));
  Values results = call_for_values(request);
  recorder.replace_operator(known);
  return results;
}

}  // namespace onnxdet::inline v1::detail
