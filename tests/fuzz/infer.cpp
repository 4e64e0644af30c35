// A sound model stays sound when it is inferred, and when it is converted to an older and a newer opset.
#include "onnxdet/transform/infer.hpp"

#include "fuzzing.hpp"
#include "onnxdet/transform/convert.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto model = fuzzing::model_in(data, size);
  const auto inferred = model ? fuzzing::unless_refused([&] { return infer(*model); }) : std::nullopt;
  if (!inferred) return 0;
  fuzzing::require(onnxdet::deserialize(inferred->serialize()).node_count() == model->node_count(),
                   "inference keeps every node");
  fuzzing::require_sound(*inferred, "inference adds no fault");
  // Nothing checks the nodes of an earlier opset, so such a model may hide any fault.
  const bool was_checked = model->opset().value_or(7) >= 7;
  for (const int opset : {7 + static_cast<int>(size % 12), 27}) {
    const auto converted = fuzzing::unless_refused([&] { return convert_opset(*model, opset); });
    if (converted && was_checked) fuzzing::require_sound(*converted, "conversion adds no fault");
  }
  return 0;
}
