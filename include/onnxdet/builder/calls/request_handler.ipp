#pragma once

#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/builder/calls/call_outputs.hpp"
#include "onnxdet/builder/calls/literals.hpp"
#include "onnxdet/builder/calls/request_handler.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {
namespace request_handler {

/// Whether a single number can only mean a list of one, as in `TopK(x, 3)`.
inline bool wants_list(const OperatorPlan& plan, std::size_t input) {
  if (plan.traits().list_inputs.contains(input)) return true;
  if (!plan.signature->domain.empty()) return false;
  // ONNX gives such inputs the same names in all its operators.
  constexpr std::string_view lists[] = {"K", "axes", "ends", "repeats", "shape", "starts", "steps"};
  const std::string_view name = parameter_at(plan.signature->inputs, input).name;
  return has_item(lists, name);
}

/// Refuses an attribute that is an input in the newest version. The check of the node would blame the builder's opset,
/// but a call has the same form at every opset.
inline void refuse_older_form(const Signature& signature, std::span<const Attribute> attributes) {
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const std::string_view name = signature.inputs[i].name;
    if (find_attribute(attributes, name) == nullptr || signature.attribute(name) != nullptr) continue;
    fail(ErrorCode::InvalidAttribute, {"a call has the newest version's form at every opset, so ", quote(name),
                                       " is not an attribute but input ", i});
  }
}

/// `!` and `&&` on a `std::optional<Value>`, or a test of a pointer, look like logic on values but give a `bool`.
inline void refuse_fixed_condition(const Operand& condition) {
  if (condition.kind != Argument::Kind::Number || condition.dtype != DataType::Bool) return;
  fail(ErrorCode::InvalidArgument,
       {"the condition is a C++ bool, which the model cannot decide; choose with ?: or pass g.constant(flag)"});
}

/// The type that a literal should have where its type variable gives it no partner, but the operator does.
inline std::optional<DataType> preferred_type(const Request& request, const Traits& traits, const Call& call,
                                              std::size_t input) {
  // A call that spells out its standard domain has always had the plain defaults, and models keep their bytes.
  if (request.op.domain == "ai.onnx") return std::nullopt;
  if (!traits.typed_by_attribute.attribute.empty() && traits.typed_by_attribute.input == input) {
    const Attribute* named = call.attribute(traits.typed_by_attribute.attribute);
    return named != nullptr ? data_type_from_code(named->as_int()) : std::nullopt;
  }
  const bool follows_any = traits.follows_any_operand.contains(input);
  if (!follows_any && !traits.follows_float_operand.contains(input)) return std::nullopt;
  ElementTypeChoice all;
  for (std::size_t i = 0; i < request.operand_count(); ++i) all.consider(request.operand(i));
  return all.partner() && (follows_any || is_floating(*all.partner())) ? all.partner() : std::nullopt;
}

/// The element type for the literals at one input.
inline DataType element_type(const Request& request, const OperatorPlan& plan, const Call& call, std::size_t input) {
  const Signature* signature = plan.signature;
  ElementTypeChoice choice;
  choice.consider(request.operand(input));
  if (signature == nullptr || signature->inputs.empty()) return choice.decide({}, std::nullopt);
  const ParameterView& parameter = parameter_at(signature->inputs, input);
  for (std::size_t i = 0; i < request.operand_count() && !parameter.type_variable.empty(); ++i) {
    if (parameter_at(signature->inputs, i).type_variable == parameter.type_variable)
      choice.consider(request.operand(i));
  }
  return choice.decide(parameter.types, preferred_type(request, plan.traits(), call, input));
}

/// Whether `size` can be 0 while `copied`, which a Reshape would then put in its place, is not.
inline bool may_copy_wrongly(const Dim& size, const Dim& copied) {
  if (size.is_unknown()) return true;
  if (!size.is_symbolic() || bounds_of(size).low > 0 || size == copied) return false;
  const auto zero_for = [](std::string_view chosen) {
    return [chosen](std::string_view symbol) { return symbol == chosen ? Dim(0) : Expression::symbol(symbol); };
  };
  // A product of symbols is 0 just where one of them is.
  const Polynomial terms = terms_of(size);
  return terms.size() != 1 || any_of(terms[0].factors, [&](const Dim& factor) {
           return !factor.is_symbol() || copied.substitute(zero_for(factor.expression())) != 0;
         });
}

/// A `Dim` in a Reshape's target is the size that was asked for, even where it is 0. If that needs `allowzero`, this
/// sets it and returns the target, in which each literal 0 has become the size that it copies.
inline std::optional<Argument> allow_zero(const Argument& target, const OperatorPlan& plan, Call& call,
                                          Emitter& emitter) {
  constexpr int first_with_allowzero = 14;
  const bool has_dims = target.kind == Argument::Kind::List || target.kind == Argument::Kind::Dim;
  if (!has_dims || plan.opset < first_with_allowzero || !call.attributes.empty() || call.inputs[0] == ValueId::none)
    return std::nullopt;
  const Type& data = *emitter.type(call.inputs[0]);
  std::vector<Argument> items =
      target.kind == Argument::Kind::List ? target.held<std::vector<Argument>>() : std::vector{target};
  bool is_needed = false;
  for (std::size_t axis = 0; axis < items.size(); ++axis) {
    Argument& item = items[axis];
    const bool has_axis = data.is_tensor() && data.shape().is_ranked() && axis < data.shape().rank();
    const Dim copied = has_axis ? data.shape()[axis] : Dim::unknown();
    if (item.kind == Argument::Kind::Dim || item.kind == Argument::Kind::Text) {
      is_needed |=
          may_copy_wrongly(item.kind == Argument::Kind::Dim ? item.held<Dim>() : Dim(item.held<std::string>()), copied);
      continue;
    }
    // A value means what ONNX says, and a -1 cannot be solved beside a 0.
    if (item.kind != Argument::Kind::Number || decode(item.dtype, item.bits).negative) return std::nullopt;
    if (item.bits != 0) continue;
    if (copied.is_unknown()) return std::nullopt;
    item = Argument(copied);
  }
  if (!is_needed) return std::nullopt;
  call.attributes.emplace_back("allowzero", 1);
  return Argument(std::move(items));
}

}  // namespace request_handler

ONNXDET_API ValueId RequestHandler::carry_out(const Request& request, Values* outputs) {
  const OperatorPlan plan =
      request.library != nullptr ? emitter_.plan(request.op, *request.library) : emitter_.plan(request.op);
  if (const ValueId direct = outputs == nullptr ? try_direct(request, plan) : ValueId::none; direct != ValueId::none) {
    return direct;
  }
  Call call = prepare(request, plan);
  const std::size_t implied = call.output_count;
  call.output_count = request.output_count.value_or(implied);
  if (call.output_count == 0) fail(ErrorCode::WrongArity, {request.op.name, " must have at least one output"});
  if (call.output_count > limits::call_outputs) {
    fail(ErrorCode::LimitExceeded, {request.op.name, " may have at most ", limits::call_outputs, " outputs"});
  }
  const std::vector<ValueId> results = lower(plan, std::move(call), implied);
  if (outputs != nullptr) {
    for (const ValueId result : results) outputs->push_back(Handles::value(recorder_, result));
  }
  return results.front();
}

ONNXDET_API ValueId RequestHandler::try_direct(const Request& request, const OperatorPlan& plan) {
  ValueId inputs[9];
  if (plan.direct == nullptr || request.operand_count() > std::size(inputs)) return ValueId::none;
  if (plan.traits().complete_attributes != nullptr) return ValueId::none;
  for (const NamedSetting& named : request.settings) {
    if (named.setting.kind != Argument::Kind::Absent) return ValueId::none;
  }
  std::size_t count = 0;
  for (std::size_t i = 0; i < request.operand_count(); ++i) {
    const Operand& operand = request.operand(i);
    if (!operand.value && operand.kind != Argument::Kind::Absent) return ValueId::none;
    inputs[i] = operand.value ? recorder_.readable(*operand.value) : ValueId::none;
    if (operand.value || i >= request.operands.size()) count = i + 1;
  }
  const NodeId node = recorder_.emit(*plan.direct, {inputs, count}, request.attributes, 1, IfUntaken::Decline);
  if (node == NodeId::none) return ValueId::none;
  if (const KnownBug* bug = emitter_.silent_bug_of(*plan.direct, node))
    return emitter_.avoid(*bug, *plan.direct, node).front();
  return recorder_.model.outputs_of(node).front();
}

ONNXDET_API Call RequestHandler::prepare(const Request& request, const OperatorPlan& plan) {
  const Signature* signature = plan.signature;
  const Traits& traits = plan.traits();
  Call call{request.op.name};
  const char* setting = nullptr;
  std::optional<std::size_t> input;
  try {
    call.attributes.assign(request.attributes.begin(), request.attributes.end());
    for (const NamedSetting& named : request.settings) {
      if (named.setting.kind == Argument::Kind::Absent) continue;
      setting = named.name;
      call.attributes.push_back(attribute_of(named.setting, *signature->attribute(named.name)));
    }
    setting = nullptr;
    normalize_attributes(signature, call.attributes);
    if (signature != nullptr) request_handler::refuse_older_form(*signature, call.attributes);
    if (traits.complete_attributes != nullptr) traits.complete_attributes(call.attributes);
    for (input = 0; *input < request.operand_count(); ++*input) check_readable(request.operand(*input));

    const ParameterView* decided = nullptr;  // A long variadic input is decided once.
    DataType dtype = DataType::Int64;
    for (input = 0; *input < request.operand_count(); ++*input) {
      const Operand& operand = request.operand(*input);
      if (traits.chooses && *input == 0) request_handler::refuse_fixed_condition(operand);
      const bool described = signature != nullptr && !signature->inputs.empty();
      const ParameterView* parameter = described ? &parameter_at(signature->inputs, *input) : nullptr;
      const bool needs_type = !operand.value && operand.kind != Argument::Kind::Absent;
      if (needs_type && (!described || parameter != decided || parameter->type_variable.empty())) {
        dtype = request_handler::element_type(request, plan, call, *input);
        decided = parameter;
      }
      const bool wants_list = needs_type && described && request_handler::wants_list(plan, *input);
      const std::optional<Argument> exact = traits.zero_copies_size && *input == 1
                                                ? request_handler::allow_zero(operand, plan, call, emitter_)
                                                : std::nullopt;
      call.inputs.push_back(input_of(exact ? *exact : operand, request, dtype, wants_list));
    }
    input.reset();
    if (signature == nullptr) return call;
    const auto is_omitted = [&](std::size_t i) {
      return call.inputs[i] == ValueId::none && i < signature->inputs.size() &&
             signature->inputs[i].arity == Arity::Optional;
    };
    while (!call.inputs.empty() && !traits.keeps_absent_inputs && is_omitted(call.inputs.size() - 1))
      call.inputs.pop_back();
    call.output_count = implied_output_count(
        *signature, traits, {recorder_.model, call.inputs, call.attributes, plan.opset, request.output_count});
    return call;
  } catch (const Error& error) {
    std::string place;
    append_escaped(place, call.name, '\'');
    if (signature != nullptr) place += text({" (", describe_opset(signature->domain, plan.opset), ")"});
    if (setting != nullptr) place += text({": attribute ", quote(setting)});
    if (input) {
      const bool described = signature != nullptr && !signature->inputs.empty();
      place += described ? ": " + describe_slot("input", signature->inputs, *input) : text({": input ", *input});
    }
    fail(error.code(), {place, ": ", std::string_view(error.what())});
  }
}

ONNXDET_API void RequestHandler::check_readable(const Argument& operand) const {
  if (operand.value) recorder_.readable(*operand.value);
  if (operand.sized && operand.kind == Argument::Kind::Dim) recorder_.readable(*operand.sized);
  if (operand.kind != Argument::Kind::List) return;
  for (const Argument& item : operand.held<std::vector<Argument>>()) check_readable(item);
}

ONNXDET_API ValueId RequestHandler::input_of(const Argument& operand, const Request& request, DataType dtype,
                                             bool wants_list) {
  if (is_literal(operand, dtype)) {
    const bool wrap = wants_list && operand.kind == Argument::Kind::Number;
    return emitter_.literal(wrap ? literal_vector({&operand, 1}, dtype) : literal_tensor(operand, dtype));
  }
  switch (operand.kind) {
    case Argument::Kind::Value: return Handles::id(*operand.value);
    case Argument::Kind::Tensor: return emitter_.literal(operand.held<Tensor>());
    case Argument::Kind::Dim: return dims_.size(operand, {request, dtype, wants_list});
    case Argument::Kind::List: return dims_.list(operand.held<std::vector<Argument>>(), request, dtype);
    default: return ValueId::none;
  }
}

ONNXDET_API std::vector<ValueId> RequestHandler::lower(const OperatorPlan& plan, Call call, std::size_t implied) {
  const std::size_t wanted = call.output_count;
  std::optional<Error> reason;
  if (plan.signature != nullptr && implied < wanted && wanted <= plan.signature->outputs.size()) {
    const NodeOutline node{recorder_.model, call.inputs, call.attributes, plan.opset};
    for (call.output_count = implied; call.output_count < wanted; ++call.output_count) {
      reason = why_no_output(*plan.definition, node, call.output_count);
      const Target& target = recorder_.target;
      if (!reason && target && call.output_count >= target.rules().own_signature(*plan.signature).outputs.size())
        reason = Error(ErrorCode::UnsupportedByTarget, target.name() + " does not have it");
      if (reason) break;
    }
  }
  std::vector<ValueId> results = emitter_.lower(plan, std::move(call));
  while (reason && results.size() < wanted) {
    const std::string message = text({describe_slot("output", plan.signature->outputs, results.size()), " of ",
                                      plan.signature->name, " cannot be used: ", reason->what()});
    const TypeId no_type = recorder_.model.types.intern({DataType::Float, Shape::unranked()});
    results.push_back(recorder_.add_value(no_type, ValueKind::Unproduced));
    recorder_.missing_outputs.insert(results.back(), {reason->code(), message});
  }
  return results;
}

ONNXDET_API ValueId RequestHandler::lone_value(const Operand& operand, std::optional<DataType> dtype,
                                               SourceLocation location) {
  if (operand.kind == Argument::Kind::Absent) fail(ErrorCode::InvalidArgument, {"expected a value, but it is absent"});
  check_readable(operand);
  ElementTypeChoice choice;
  choice.consider(operand);
  if (dtype && choice.partner() && choice.partner() != dtype) {
    fail(ErrorCode::TypeMismatch, {"expected ", *dtype, ", but got ", *choice.partner()});
  }
  return input_of(operand, {location, ""}, choice.decide({}, dtype), false);
}

}  // namespace onnxdet::inline v1::detail
