#pragma once

#include <span>
#include <utility>

#include "onnxdet/lower/call.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void Call::set_input(std::size_t index, ValueId value) {
  if (index >= inputs.size()) inputs.resize(index + 1, ValueId::none);
  inputs[index] = value;
  while (!inputs.empty() && inputs.back() == ValueId::none) inputs.pop_back();
}

ONNXDET_API void Call::set(Attribute value) {
  const Attribute* found = attribute(value.name());
  if (found == nullptr) return attributes.push_back(std::move(value));
  attributes[static_cast<std::size_t>(found - attributes.data())] = std::move(value);
}

ONNXDET_API std::optional<Attribute> Call::take(std::string_view attribute_name) {
  const Attribute* found = attribute(attribute_name);
  if (found == nullptr) return std::nullopt;
  Attribute taken = *found;
  attributes.erase(attributes.begin() + (found - attributes.data()));
  return taken;
}

ONNXDET_API Call call_of(const ModelData& model, NodeId node) {
  const std::span<const ValueId> inputs = model.inputs_of(node);
  Call call{model.operator_of(node).name, {inputs.begin(), inputs.end()}, {}, model.outputs_of(node).size()};
  for (const Attribute& attribute : model.attributes_of(node)) {
    if (!is_left_out(attribute)) call.attributes.push_back(attribute);
  }
  return call;
}

}  // namespace onnxdet::inline v1::detail
