#pragma once

#include "onnxdet/infer/rules.hpp"
#include "onnxdet/opset/infer_call.hpp"
#include "onnxdet/schema/check.hpp"

namespace onnxdet::inline v1::detail {
namespace lone_call {

class Host final : public InferenceHost {
 public:
  explicit Host(bool strict) : strict_(strict) {}

  BodyTypes infer_body(GraphId /*body*/, std::span<const Type> /*inputs*/) override { return {}; }
  void refuse_or_warn(ErrorCode code, const std::string& message) override {
    if (strict_) fail(code, {message});
  }

 private:
  bool strict_;
};

}  // namespace lone_call

ONNXDET_API std::vector<OutputFacts> infer_call(Emitter& emitter, const Signature& signature, const Call& call,
                                                bool strict) {
  const Rule rule = find_rule(signature.name);
  bool can_infer = rule != nullptr;
  for (const Attribute& attribute : call.attributes) {
    can_infer = can_infer && !attribute.is_reference() && attribute.subgraphs().empty();
  }
  std::vector<InputFacts> inputs;
  std::vector<SlotView> slots;
  for (const ValueId input : call.inputs) {
    const bool present = input != ValueId::none;
    inputs.push_back(present ? InputFacts{emitter.type(input), emitter.constant(input)} : InputFacts{});
    slots.push_back({present, inputs.back().type});
    can_infer = can_infer && (!present || inputs.back().type != nullptr);
  }
  const std::vector<SlotView> output_slots(call.output_count, SlotView{true});
  check_arity(signature, slots, output_slots);
  check_attributes(signature, call.attributes);
  check_types(signature, slots, output_slots);

  std::vector<OutputFacts> outputs(call.output_count);
  if (can_infer) {
    lone_call::Host host(strict);
    NodeFacts facts{signature, inputs, call.attributes, outputs, host};
    InferenceContext context(facts);
    try {
      rule(context);
    } catch (const Error&) {
      if (strict) throw;
      outputs.assign(call.output_count, {});
    }
  }
  return outputs;
}

}  // namespace onnxdet::inline v1::detail
