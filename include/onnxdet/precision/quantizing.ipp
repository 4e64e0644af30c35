#pragma once

#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/lower/emitter.hpp"
#include "onnxdet/precision/quantizing.hpp"
#include "onnxdet/transform/convert.hpp"
#include "onnxdet/transform/infer.hpp"
#include "onnxdet/transform/node_writer.hpp"

namespace onnxdet::inline v1::detail {
namespace quantizing {

inline Model quantized(const TransformStep& step, const Target& target, const Quantizer& quantizer,
                       PrecisionResult& result) {
  for (Model source = inferable_source(step);;) {
    TypedEditor typed(source, step.operators);
    result.kept.clear();
    const std::optional<int> needed = quantizer(typed, result);
    if (!needed) return std::move(typed).finish();
    try {
      const ConvertResult raised = convert(source, {.opset = *needed, .operators = step.operators, .target = target});
      step.notes.push_back(
          text({"the opset was raised from ", typed.opset(), " to ", *needed, ", which these integers need"}));
      step.notes.insert(step.notes.end(), raised.notes.begin(), raised.notes.end());
      source = raised.model;
    } catch (const Error& error) {
      fail(error.code(), {"these integers need opset ", *needed, ", but ", error.what()});
    }
  }
}

inline std::vector<Finding> errors_for(const Model& model, const Target& target, const OperatorLibrary& operators) {
  std::vector<Finding> findings = check(model, target, operators);
  erase_where(findings, [](const Finding& finding) { return finding.severity != Severity::Error; });
  return findings;
}

}  // namespace quantizing

ONNXDET_API PrecisionResult run_quantizer(const Model& model, const OperatorLibrary& operators, const Target& target,
                                          const Quantizer& quantizer) {
  using namespace quantizing;
  PrecisionResult result{model};
  Transformed done = run_transform(model, {operators, target}, [&](const TransformStep& step) {
    return quantized(step, target, quantizer, result);
  });
  const std::vector<Finding> errors = target ? errors_for(done.model, target, operators) : std::vector<Finding>();
  if (!errors.empty() && errors.size() > errors_for(model, target, operators).size())
    fail_with(errors.front(), "once it is quantized, ");
  result.model = done.model;
  result.notes = std::move(done.notes);
  return result;
}

ONNXDET_API ValueId behind_identities(const ModelData& model, ValueId value) {
  while (value != ValueId::none && producer_in(model, value).name == "Identity")
    value = producer_in(model, value).inputs[0];
  return value;
}

ONNXDET_API Tensor zero_points(DataType dtype, const Shape& shape) {
  const std::uint64_t zero = facts_of(dtype).family == Family::Unsigned ? 1U << (bit_width(dtype) - 1) : 0;
  return tensor_from_bits(dtype, shape, std::vector(static_cast<std::size_t>(shape.element_count().size()), zero));
}

ONNXDET_API std::vector<ValueId> dequantize_in_place(ModelEditor& editor, ValueId weight, const Tensor& levels,
                                                     const Tensor& scales, Sharing sharing) {
  const NodeWriter writer(editor, weight);
  std::vector<ValueId> inputs{writer.constant("levels", levels), writer.constant("scales", scales)};
  std::vector<Attribute> attributes{{"axis", sharing.axis}};
  // Without zero points, onnxruntime's optimizer fails on scales by channel. For blocks they would only take room.
  if (sharing.block > 0) {
    attributes.emplace_back("block_size", sharing.block);
  } else {
    inputs.push_back(writer.constant("zero_points", zero_points(levels.dtype(), scales.shape())));
  }
  editor.erase_if_unused(editor.split_off(weight));
  writer.define(weight, "DequantizeLinear", inputs, attributes);
  return inputs;
}

}  // namespace onnxdet::inline v1::detail
