// Fusing, float16, quantizing and a new batch size each leave a valid model valid, or are refused.
#include "onnxdet/precision.hpp"

#include "fuzzing.hpp"
#include "onnxdet/edit.hpp"
#include "onnxdet/fuse.hpp"

namespace {

using namespace onnxdet;

/// Stands in for calibration, which would run the model.
ValueRanges ranges_for(const Model& model) {
  ValueRanges ranges;
  for (const NodeView& node : model.nodes()) {
    for (const ValueView& value : node.inputs()) ranges[value.name()] = {-1, 3};
    for (const ValueView& value : node.outputs()) ranges[value.name()] = {-1, 3};
  }
  return ranges;
}

Model transformed(const Model& model, std::size_t choice) {
  switch (choice % 7) {
    case 0: return simplify(model, {.fuse = fusions()}).model;
    case 1: return to_float16(model).model;
    case 2: return to_float16(model, {.convert_interface = true}).model;
    case 3: return quantize_weights(model).model;
    case 4: return quantize_weights(model, {.dtype = DataType::Int4}).model;
    case 5: return quantize_activations(model, ranges_for(model)).model;
    default: return set_batch(model, "batch").model;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto model = fuzzing::model_in(data, size);
  const auto result = model ? fuzzing::unless_refused([&] { return transformed(*model, size); }) : std::nullopt;
  // Nothing checks the nodes of an opset below 7, so such a model may hide any error.
  if (!result || model->opset().value_or(7) < 7 || fuzzing::fault_of(*model)) return 0;
  if (!fuzzing::has_a_faulty_body(*model) && !fuzzing::has_impossible_shapes(*model) &&
      !fuzzing::may_hide_types(*model))
    fuzzing::require_sound(*result, "a valid model stays valid");
  return 0;
}
