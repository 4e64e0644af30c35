#pragma once

#include <vector>

#include "onnxdet/infer/node.hpp"
#include "onnxdet/schema/check.hpp"

namespace onnxdet::inline v1::detail {
namespace nodes {

struct Slots {
  explicit Slots(const NodeFacts& node) {
    all.reserve(node.inputs.size() + node.outputs.size());
    for (const InputFacts& input : node.inputs) all.push_back({input.is_present(), input.type});
    for (const OutputFacts& output : node.outputs)
      all.push_back({output.present, output.type ? &*output.type : nullptr});
    inputs = std::span(all).first(node.inputs.size());
    outputs = std::span(all).last(node.outputs.size());
  }

  std::vector<SlotView> all;
  std::span<const SlotView> inputs;
  std::span<const SlotView> outputs;
};

inline void check_attributes_with(const Traits& traits, const NodeFacts& node) {
  if (!traits.ignores_other_attributes) return check_attributes(node.signature, node.attributes);
  std::vector<Attribute> known;
  for (const Attribute& attribute : node.attributes) {
    if (node.signature.attribute(attribute.name()) != nullptr) {
      known.push_back(attribute);
    } else {
      node.host.refuse_or_warn(ErrorCode::InvalidAttribute,
                               describe_unknown_attribute(node.signature, attribute.name()));
    }
  }
  check_attributes(node.signature, known);
}

}  // namespace nodes

ONNXDET_API bool infer_node(const OperatorDefinition& definition, NodeFacts& node, Strictness strictness) {
  const nodes::Slots slots(node);
  check_arity(node.signature, slots.inputs, slots.outputs);
  nodes::check_attributes_with(definition.traits, node);
  check_types(node.signature, slots.inputs, slots.outputs);
  for (const InputFacts& input : node.inputs) {
    if (input.untyped) return false;
  }
  for (const Attribute& attribute : node.attributes) {
    if (attribute.is_reference()) return false;
  }
  if (!definition.rule) return true;

  InferenceContext context(node);
  try {
    definition.rule(context);
  } catch (const Error&) {
    if (strictness != Strictness::SignatureOnly) throw;
    for (OutputFacts& output : node.outputs) output = {output.present};
  }
  if (strictness == Strictness::Full) check_node_types(node);
  return true;
}

ONNXDET_API void check_node_types(const NodeFacts& node) {
  const nodes::Slots slots(node);
  check_types(node.signature, slots.inputs, slots.outputs);
}

}  // namespace onnxdet::inline v1::detail
