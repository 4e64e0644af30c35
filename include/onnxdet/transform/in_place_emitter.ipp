#pragma once

#include <utility>

#include "onnxdet/lower/adapt.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/in_place_emitter.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API ValueId InPlaceEmitter::literal(const Tensor& tensor) {
  const ValueId value = editor.add_value({}, nullptr);
  literals_.insert(value, tensor);
  return value;
}

ONNXDET_API Call InPlaceEmitter::lower(Call call, ValueId origin) {
  adapt(*this, std::move(call), newest_opset);
  Call lowered = std::exchange(lowered_, {});
  const Signature& signature = *find_signature(lowered.name, opset_);
  for (std::size_t i = 0; i < lowered.inputs.size(); ++i) {
    if (const Tensor* tensor = literals_.find(lowered.inputs[i]))
      lowered.inputs[i] = add_constant(*tensor, origin, parameter_at(signature.inputs, i).name);
  }
  literals_ = {};
  return lowered;
}

ONNXDET_API void InPlaceEmitter::write(NodeId node, const Call& call) {
  if (!call.name.empty() && !is_operator(model.operator_of(node), "", call.name))
    editor.set_operator(node, editor.intern_operator("", call.name));
  editor.set_inputs(node, call.inputs);
  editor.set_attributes(node, call.attributes);
}

ONNXDET_API ValueId InPlaceEmitter::add_value(ValueId origin, std::string_view role) {
  const std::string_view stem = origin != ValueId::none ? model.values[origin].name.view() : "value";
  return editor.add_value(editor.fresh_name(text({stem, "/", role})), nullptr);
}

ONNXDET_API const Type* InPlaceEmitter::type(ValueId value) {
  const Tensor* held = literals_.find(value);
  return held != nullptr ? &held->type() : facts_of(value).type;
}

ONNXDET_API const Tensor* InPlaceEmitter::constant(ValueId value) {
  const Tensor* held = literals_.find(value);
  return held != nullptr ? held : facts_of(value).constant;
}

ONNXDET_API std::vector<ValueId> InPlaceEmitter::emit(std::string_view name, std::span<const ValueId> inputs,
                                                      std::span<const Attribute> attributes, std::size_t output_count) {
  if (!lowered_.name.empty()) abort_for_bug("a call that is lowered in place became several nodes");
  lowered_ = {name, {inputs.begin(), inputs.end()}, {attributes.begin(), attributes.end()}, output_count};
  return std::vector(output_count, ValueId::none);
}

ONNXDET_API Subgraph InPlaceEmitter::subgraph(std::span<const Type* const> /*input_types*/, const Body& /*body*/) {
  abort_for_bug("a call that is lowered in place needs a subgraph");
}

}  // namespace onnxdet::inline v1::detail
