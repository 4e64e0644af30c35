#pragma once

#include <utility>
#include <vector>

#include "onnxdet/base/share.hpp"
#include "onnxdet/infer/definition.hpp"
#include "onnxdet/names/name_table.hpp"

namespace onnxdet::inline v1::detail {

namespace defining {

inline std::vector<ParameterView> views_of(const std::vector<Parameter>& parameters) {
  std::vector<ParameterView> views;
  for (const Parameter& parameter : parameters) {
    if (!views.empty() && is_variadic(views.back()))
      fail(ErrorCode::InvalidArgument, {quote(views.back().name), " is variadic, so it must come last"});
    views.push_back({parameter.name, parameter.types, parameter.type_variable, parameter.arity});
  }
  return views;
}

}  // namespace defining

ONNXDET_API std::shared_ptr<OperatorDefinition> define_operator(CustomOperator custom) {
  require_name(custom.name, "an operator's name");
  struct Owner {
    CustomOperator custom{};
    std::vector<ParameterView> inputs{};
    std::vector<ParameterView> outputs{};
    std::vector<AttributeSpecView> attributes{};
    Signature signature{};
    OperatorDefinition definition{};
  };
  const auto owner = share<Owner>();
  CustomOperator& own = owner->custom = std::move(custom);
  owner->inputs = defining::views_of(own.inputs);
  owner->outputs = defining::views_of(own.outputs);
  for (const AttributeSpec& spec : own.attributes)
    owner->attributes.push_back({spec.name, spec.kind, spec.presence, spec.default_int, spec.default_string});
  const std::string_view domain = canonical_domain(own.domain);
  owner->signature = {domain, own.name, every_version, false, owner->inputs, owner->outputs, owner->attributes};
  owner->definition = {domain, own.name, {&owner->signature, 1}, std::move(own.rule)};
  Traits& traits = owner->definition.traits;
  traits.random = true;  // For all that is known of it.
  // Runtimes add normalizations to the default domain, and their literals are typed like those of ONNX's own.
  if (domain.empty() && own.name.ends_with("Normalization")) traits.follows_float_operand = InputSet::all();
  return {owner, &owner->definition};
}

}  // namespace onnxdet::inline v1::detail
