#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/builder/call_inference.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/infer/symbols.hpp"
#include "onnxdet/infer/visit_budget.hpp"

namespace onnxdet::inline v1::detail {
namespace call_inference {

inline constexpr auto passes = static_cast<std::int64_t>(limits::inference_passes);

inline bool may_decide_a_shape(const Type& type) {
  return type.is_tensor() && type.shape().is_ranked() && type.shape().rank() <= 2 &&
         (!is_floating(type.dtype()) || type.shape().rank() <= 1);
}

/// `function` as the body of another one sees it. That call was checked when it was made, so any arguments will do.
inline SharedDefinition as_callee(const FunctionDefinition& function, std::function<void(InferenceContext&)> rule) {
  const OperatorDefinition& op = *function.as_operator;
  const Parameter any{"value", {}, {}, Arity::ZeroOrMore};
  const OperatorSignature own = copy_of(op.versions.front());
  return define_operator({own.domain, own.name, {any}, {any}, own.attributes, std::move(rule)});
}

/// A body was judged as it was built, but only a call gives its attributes their values.
inline auto judge_of(const TargetRules& target, const ModelData& body) {
  return [&target, &body](const ModelInference& /*inference*/, NodeId node, int opset,
                          NodeFacts* facts) -> std::optional<Objection> {
    const OperatorData& op = body.operator_of(node);
    const std::optional<Error> refusal = target.refusal({op.domain, op.name, opset, facts});
    return refusal ? std::optional(Objection{Severity::Error, *refusal}) : std::nullopt;
  };
}

inline void set_outputs(InferenceContext& call, std::vector<OutputFacts> results) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (call.has_output(i)) call.facts().outputs[i] = std::move(results[i]);
  }
}

}  // namespace call_inference

ONNXDET_API void CallInference::infer(const SharedFunction& function, InferenceContext& call) {
  if (function->depth > limits::call_depth)
    fail(ErrorCode::LimitExceeded, {"functions and subgraphs nest past ", limits::call_depth, " levels"});
  SymbolBindings symbols;
  std::vector<InputFacts> arguments(call.facts().inputs.begin(), call.facts().inputs.end());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!call.has_input(i)) continue;
    symbols.bind(call.input_name(i), function->parameters[i], call.type(i));
    if (call_inference::may_decide_a_shape(call.type(i))) {
      call.facts().read_data = true;
    } else {
      arguments[i] = {arguments[i].type};
    }
  }

  ++round_;
  call_sites_ = 1;
  nodes_left_ = call_inference::passes * 4096;  // A small function is counted as larger than it is.
  std::vector<OutputFacts> results = through_body(function, arguments, call.facts());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::optional<Type>& stated = function->results[i];
    if (!stated) continue;
    std::optional<Type>& type = results[i].type;
    const Type declared = symbols.apply(*stated);
    if (!type || compare_declared(declared, *type) == Agreement::Agrees)
      type = sharpen(type.value_or(declared), declared);
  }
  call_inference::set_outputs(call, std::move(results));
}

ONNXDET_API std::vector<OutputFacts> CallInference::through_body(const SharedFunction& function,
                                                                 std::span<const InputFacts> arguments,
                                                                 const NodeFacts& call) {
  const std::span<const Attribute> attributes = call.attributes;
  CallKey key{known(function).number,
              {},
              std::vector<Attribute>(attributes.begin(), attributes.end()),
              call.host.is_in_branch(),
              false};
  for (const InputFacts& argument : arguments) {
    KnownValue& value = key.arguments.emplace_back();
    value.absent = !argument.is_present();
    if (argument.type != nullptr) value.type = types_.intern(*argument.type);
    if (argument.constant != nullptr) value.constant = *argument.constant;
    if (argument.elements != nullptr) value.elements = *argument.elements;
    if (value.has_large_constant()) value.constant.reset();  // The driver drops it too.
  }
  const Outcome& outcome = outcomes_.find_or_add(key, [&] {
    spend_on(known(function));
    InferenceSettings settings{known(function).operators};
    if (target_) settings.objection = call_inference::judge_of(target_.rules(), function->model);
    Outcome inferred;
    try {
      inferred.results = infer_function_call(function->model, 0, arguments, attributes, settings, key.in_branch);
    } catch (const Error& problem) {
      inferred.problem = problem;
    }
    require_budget();  // What was cut short must not be remembered.
    return inferred;
  });
  if (outcome.problem) throw Error(*outcome.problem);
  return outcome.results;
}

ONNXDET_API CallInference::Known& CallInference::known(const SharedFunction& function) {
  return functions_.find_or_add(reinterpret_cast<std::uintptr_t>(function.get()), [&] {
    std::vector<SharedDefinition> operators = function->custom_operators;
    for (const SharedFunction& callee : function->callees) {
      operators.push_back(call_inference::as_callee(*callee, [this, callee](InferenceContext& call) {
        call_inference::set_outputs(call, through_body(callee, call.facts().inputs, call.facts()));
      }));
    }
    const VisitBudget budget(function->model);
    std::uint64_t cost = 0;
    for (std::uint32_t i = 0; i < function->model.nodes.size(); ++i) cost += budget.cost_of(NodeId{i});
    return Known{function, OperatorLibrary::of_definitions(operators), functions_.size(),
                 static_cast<std::int64_t>(cost)};
  });
}

/// A body may be inferred once for each call that the bodies spell out. Only further visits cost.
ONNXDET_API void CallInference::spend_on(Known& body) {
  require_budget();
  if (std::exchange(body.round, round_) != round_) {
    body.visits = 0;
    call_sites_ += body.function->call_count;
    nodes_left_ += call_inference::passes * body.cost;
  }
  if (++body.visits > call_sites_) nodes_left_ -= body.cost;
}

ONNXDET_API void CallInference::require_budget() const {
  if (nodes_left_ >= 0) return;
  fail(ErrorCode::LimitExceeded, {"nested calls would take more than ", limits::inference_passes, " passes to infer"});
}

}  // namespace onnxdet::inline v1::detail
