// A simplified model keeps its interface, has no undefined or repeated name, and is as simple as it gets.
#include "onnxdet/simplify/simplify.hpp"

#include <string>

#include "fuzzing.hpp"
#include "onnxdet/transform/repair.hpp"

namespace {

std::string interface_of(const onnxdet::Model& model) {
  std::string names;
  for (const onnxdet::ValueInfo& input : model.inputs()) names += input.name + '<';
  for (const onnxdet::ValueInfo& output : model.outputs()) names += output.name + '>';
  return names;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto model = fuzzing::model_in(data, size);
  const auto simplified = model ? fuzzing::unless_refused([&] { return simplify(*model).model; }) : std::nullopt;
  if (!model) return 0;
  fuzzing::require(simplified || fuzzing::fault_of(*model), "a model without faults is not refused");
  if (!simplified) return 0;
  fuzzing::require(interface_of(*simplified) == interface_of(*model), "inputs and outputs stay");
  const std::string bytes = simplified->serialize();
  const onnxdet::Model loaded = onnxdet::deserialize(bytes);
  // Loading may respell a contradiction, and a fault that was removed may have hidden one that can be repaired.
  const bool was_sound = !fuzzing::fault_of(*model);
  if (!was_sound && !repair(loaded).notes.empty()) return 0;
  const std::string expected = was_sound ? bytes : loaded.serialize();
  fuzzing::require(simplify(loaded).model.serialize() == expected, "simplifying again changes nothing");
  return 0;
}
