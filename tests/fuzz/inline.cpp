// An inlined model can be checked, written and loaded, and is sound if its source was.
#include "onnxdet/transform/inline.hpp"

#include "fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto model = fuzzing::model_in(data, size);
  // The default limit allows more work than a fuzzer waits for.
  const auto inlined =
      model ? fuzzing::unless_refused([&] { return inline_functions(*model, {.node_limit = 2000}).model; })
            : std::nullopt;
  if (!inlined) return 0;
  check(*inlined);
  if (!fuzzing::fault_of(*model) && !fuzzing::may_hide_types(*model))
    fuzzing::require_sound(*inlined, "inlining adds no fault");
  fuzzing::require(onnxdet::deserialize(inlined->serialize()).node_count() == inlined->node_count(),
                   "saving keeps every node");
  return 0;
}
