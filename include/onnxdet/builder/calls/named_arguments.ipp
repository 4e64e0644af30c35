#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/builder/calls/literals.hpp"
#include "onnxdet/builder/calls/named_arguments.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/infer/known_tensor.hpp"

namespace onnxdet::inline v1::detail {
namespace named_arguments {

using Kind = Argument::Kind;

inline const Signature& signature_of(Recorder& recorder, const OperatorRef& op) {
  const Signature* newest = nullptr;
  for (int opset = newest_opset; opset > 0 && (newest == nullptr || newest->deprecated); --opset)
    newest = recorder.hooks.find_signature(op.name, opset);
  const bool is_standard = newest != nullptr && (op.domain.empty() || canonical_domain(op.domain) == newest->domain);
  if (const Signature* found = is_standard ? newest : recorder.resolve(op).signature) return *found;
  fail(ErrorCode::UnknownOperator, {quote(op.name), " is not registered, so its arguments have no names"});
}

inline Operand as_operand(const Argument& argument) {
  if (argument.kind != Kind::Attribute) return Operand::of(argument);
  const auto& given = argument.held<Attribute>();
  switch (given.kind()) {
    case AttributeKind::Absent: return absent;
    case AttributeKind::Int: return given.as_int();
    case AttributeKind::Float: return given.as_float();
    case AttributeKind::String: return given.as_string();
    case AttributeKind::Tensor: return given.as_tensor();
    case AttributeKind::Ints: return given.as_ints();
    case AttributeKind::Floats: return given.as_floats();
    case AttributeKind::Strings: return given.as_strings();
    default: fail(ErrorCode::TypeMismatch, {"an input cannot be ", given.kind()});
  }
}

/// The data of an operand, with numbers in the type that they were written in.
inline Tensor data_of(Recorder& recorder, const Argument& argument) {
  if (argument.kind == Kind::Tensor) return argument.held<Tensor>();
  ElementTypeChoice choice;
  choice.consider(argument);
  const DataType dtype = choice.decide({}, std::nullopt);
  if (is_literal(argument, dtype)) return literal_tensor(argument, dtype);
  const std::optional<Tensor> known =
      argument.value ? known_tensor(recorder.facts_of(recorder.own(*argument.value))) : std::nullopt;
  if (!known) fail(ErrorCode::InvalidAttribute, {"it is an attribute, so it must be a constant"});
  return *known;
}

inline Attribute as_attribute(Recorder& recorder, const Argument& argument, const AttributeSpecView& spec) {
  using enum AttributeKind;
  if (argument.kind == Kind::Attribute) return argument.held<Attribute>();
  const onnxdet::Tensor data = data_of(recorder, argument);
  if (spec.kind == Tensor) return {spec.name, data};
  const bool is_single = spec.kind == Int || spec.kind == Float || spec.kind == String;
  const bool is_text = spec.kind == String || spec.kind == Strings;
  const bool fits = is_single ? data.element_count() == 1
                              : (spec.kind == Ints || spec.kind == Floats || is_text) && data.shape().rank() <= 1;
  if (!fits || (data.element_count() > 0 && is_text != (data.dtype() == DataType::String)))
    fail(ErrorCode::InvalidAttribute, {"expected ", spec.kind, ", but got ", data.type()});
  if (spec.kind == String) return {spec.name, data.strings()[0]};
  if (spec.kind == Strings && data.element_count() > 0) return {spec.name, data.strings()};
  if (is_single) return attribute_of({data.dtype(), element_bits(data)[0]}, spec);
  return attribute_of({Kind::Numbers, data}, spec);
}

inline void add_input(std::vector<Operand>& inputs, const Signature& signature, std::size_t position,
                      const Argument& argument) {
  if (is_variadic(signature.inputs[position])) {
    inputs.resize(std::max(inputs.size(), position), absent);
    const bool lists_values =
        argument.kind == Kind::List &&
        any_of(argument.held<std::vector<Argument>>(), [](const Argument& item) { return item.value.has_value(); });
    if (!lists_values) return inputs.push_back(as_operand(argument));
    for (const Argument& item : argument.held<std::vector<Argument>>()) inputs.push_back(as_operand(item));
    return;
  }
  inputs.resize(std::max(inputs.size(), position + 1), absent);
  if (inputs[position].kind != Kind::Absent) fail(ErrorCode::InvalidArgument, {"it is given twice"});
  inputs[position] = as_operand(argument);
}

inline void add(SortedArguments& sorted, Recorder& recorder, const Signature& signature, const NamedArgument& named) {
  NearestWord nearest(named.name);
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    if (signature.inputs[i].name == named.name) return add_input(sorted.inputs, signature, i, named.argument);
    nearest.consider(signature.inputs[i].name);
  }
  for (const AttributeSpecView& spec : signature.attributes) {
    if (spec.name == named.name && named.argument.kind == Kind::Absent) return;
    if (spec.name == named.name) return sorted.attributes.push_back(as_attribute(recorder, named.argument, spec));
    nearest.consider(spec.name);
  }
  fail(ErrorCode::InvalidArgument, {"there is no such input or attribute", nearest.suggestion()});
}

}  // namespace named_arguments

ONNXDET_API SortedArguments sort_arguments(Recorder& recorder, const OperatorRef& op,
                                           std::span<const NamedArgument> arguments) {
  const Signature& signature = named_arguments::signature_of(recorder, op);
  SortedArguments sorted;
  for (const NamedArgument& named : arguments) {
    try {
      named_arguments::add(sorted, recorder, signature, named);
    } catch (const Error& error) {
      fail(error.code(), {quote(op.name), ": argument ", quote(named.name), ": ", error.what()});
    }
  }
  return sorted;
}

}  // namespace onnxdet::inline v1::detail
