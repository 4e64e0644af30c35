#pragma once

#include <vector>

#include "onnxdet/lower/emitter.hpp"
#include "onnxdet/lower/judge.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::optional<Obstacle> find_obstacle_of(const Judge& judge, Emitter& emitter, const Call& call,
                                                     const Signature& signature, std::span<OutputFacts> outputs,
                                                     const ReaderTest& readers) {
  std::vector<InputFacts> inputs;
  for (const ValueId input : call.inputs)
    inputs.push_back(input != ValueId::none ? emitter.facts_of(input) : InputFacts{});
  IdleHost host;
  NodeFacts facts{signature, inputs, call.attributes, outputs, host};
  return judge.find_obstacle(
      {signature.domain, signature.name, emitter.opset(signature.domain), &facts, &emitter, call.inputs}, readers);
}

}  // namespace onnxdet::inline v1::detail
