#pragma once

#include <utility>
#include <vector>

#include "onnxdet/infer/registered_operator.hpp"
#include "onnxdet/names/name_table.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::shared_ptr<RegisteredOperator> make_registered(CustomOperator definition) {
  require_name(definition.name, "an operator's name");
  auto op = std::make_shared<RegisteredOperator>();
  CustomOperator& own = op->definition = std::move(definition);
  for (std::vector<Parameter>* side : {&own.inputs, &own.outputs}) {
    for (Parameter& parameter : *side) {
      if (is_variadic(parameter) && &parameter != &side->back()) {
        fail(ErrorCode::InvalidArgument, {quote(parameter.name), " is variadic, so it must come last"});
      }
      parameter.name = op->text.store(parameter.name);
      parameter.type_variable = op->text.store(parameter.type_variable);
    }
  }
  for (AttributeSpec& spec : own.attributes) {
    spec.name = op->text.store(spec.name);
    spec.default_string = op->text.store(spec.default_string);
  }
  op->signature = {canonical_domain(own.domain), own.name, 1, false, own.inputs, own.outputs, own.attributes};
  return op;
}

}  // namespace onnxdet::inline v1::detail
