// Whatever loads can be checked, and written so that it loads again.
#include <string>

#include "fuzzing.hpp"
#include "onnxdet/transform/infer.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (const auto model = fuzzing::model_in(data, size)) {
    for (const onnxdet::Finding& finding : check(*model))
      fuzzing::require(!finding.message.empty(), "a finding has a message");
    const std::string bytes = model->serialize();
    fuzzing::require(model->digest() == onnxdet::detail::hash128(bytes), "the streamed bytes are the serialized ones");
    fuzzing::require(onnxdet::deserialize(bytes).node_count() == model->node_count(), "saving keeps every node");
  }
  return 0;
}
