#pragma once

#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/lower/predict.hpp"

namespace onnxdet::inline v1::detail {
namespace predicting {

class Host final : public InferenceHost {
 public:
  explicit Host(Strictness strictness) : strictness_(strictness) {}

  std::optional<BodyTypes> infer_body(GraphId /*body*/, std::span<const Type> /*inputs*/) override {
    return std::nullopt;
  }
  void refuse_or_warn(ErrorCode code, const std::string& message) override {
    if (strictness_ != Strictness::SignatureOnly) fail(code, {message});
  }

 private:
  Strictness strictness_;
};

}  // namespace predicting

ONNXDET_API std::vector<OutputFacts> predict_outputs(Emitter& emitter, const Signature& signature, const Call& call,
                                                     Strictness strictness) {
  std::vector<InputFacts> inputs;
  for (const ValueId input : call.inputs) {
    InputFacts& facts = inputs.emplace_back();
    if (input == ValueId::none) continue;
    facts = {emitter.type(input), emitter.constant(input)};
    facts.untyped = facts.type == nullptr;
  }
  std::vector<OutputFacts> outputs(call.output_count);
  predicting::Host host(strictness);
  NodeFacts node{signature, inputs, call.attributes, outputs, host};
  infer_node(*find_standard(signature.name), node, strictness);
  return outputs;
}

}  // namespace onnxdet::inline v1::detail
