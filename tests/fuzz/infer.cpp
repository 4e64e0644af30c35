// An inferred model can be written and loaded, and converted to an older and a newer opset.
#include "onnxdet/transform/infer.hpp"

#include "fuzzing.hpp"
#include "onnxdet/transform/convert.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto model = fuzzing::model_in(data, size);
  const auto inferred = model ? fuzzing::unless_refused([&] { return infer(*model); }) : std::nullopt;
  if (!inferred) return 0;
  fuzzing::require(onnxdet::deserialize(inferred->serialize()).node_count() == model->node_count(),
                   "inference keeps every node");
  for (const int opset : {7 + static_cast<int>(size % 12), 27}) {
    fuzzing::unless_refused([&] { return convert_opset(*model, opset).digest(); });
  }
  return 0;
}
