#pragma once

#include <utility>
#include <vector>

#include "onnxdet/base/share.hpp"
#include "onnxdet/infer/definition.hpp"
#include "onnxdet/names/name_table.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::shared_ptr<OperatorDefinition> define_operator(CustomOperator custom) {
  require_name(custom.name, "an operator's name");
  for (const std::vector<Parameter>* side : {&custom.inputs, &custom.outputs}) {
    for (const Parameter& parameter : *side) {
      if (is_variadic(parameter) && &parameter != &side->back())
        fail(ErrorCode::InvalidArgument, {quote(parameter.name), " is variadic, so it must come last"});
    }
  }
  struct Owner {
    CustomOperator custom{};
    Signature signature{};
    OperatorDefinition definition{};
  };
  const auto owner = share<Owner>();
  CustomOperator& own = owner->custom = std::move(custom);
  const std::string_view domain = canonical_domain(own.domain);
  owner->signature = {domain, own.name, every_version, false, own.inputs, own.outputs, own.attributes};
  owner->definition = {domain, own.name, {&owner->signature, 1}, std::move(own.rule)};
  Traits& traits = owner->definition.traits;
  traits.random = true;  // For all that is known of it.
  // Runtimes add normalizations to the default domain, and their literals are typed like those of ONNX's own.
  if (domain.empty() && own.name.ends_with("Normalization")) traits.follows_float_operand = InputSet::all();
  return {owner, &owner->definition};
}

}  // namespace onnxdet::inline v1::detail
