#pragma once

#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/opset/predict.hpp"

namespace onnxdet::inline v1::detail {
namespace predicting {

class Host final : public InferenceHost {
 public:
  explicit Host(Scrutiny scrutiny) : scrutiny_(scrutiny) {}

  std::optional<BodyTypes> infer_body(GraphId /*body*/, std::span<const Type> /*inputs*/) override {
    return std::nullopt;
  }
  void refuse_or_warn(ErrorCode code, const std::string& message) override {
    if (scrutiny_ != Scrutiny::SignatureOnly) fail(code, {message});
  }

 private:
  Scrutiny scrutiny_;
};

}  // namespace predicting

ONNXDET_API std::vector<OutputFacts> predict_outputs(Emitter& emitter, const Signature& signature, const Call& call,
                                                     Scrutiny scrutiny) {
  std::vector<InputFacts> inputs;
  for (const ValueId input : call.inputs) {
    InputFacts& facts = inputs.emplace_back();
    if (input == ValueId::none) continue;
    facts = {emitter.type(input), emitter.constant(input)};
    facts.untyped = facts.type == nullptr;
  }
  std::vector<OutputFacts> outputs(call.output_count);
  predicting::Host host(scrutiny);
  NodeFacts node{signature, inputs, call.attributes, outputs, host};
  infer_node(*find_standard(signature.name), node, scrutiny);
  return outputs;
}

}  // namespace onnxdet::inline v1::detail
