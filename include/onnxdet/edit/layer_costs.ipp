#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/edit/layer_costs.hpp"
#include "onnxdet/transform/inline.hpp"

namespace onnxdet::inline v1 {
namespace detail::costs {

/// A weight that passes through one of these counts for the layer after it.
inline constexpr std::string_view conveying = "Cast DequantizeLinear Identity Transpose";

/// The weight that a layer reads as `value`. Single numbers and lists of sizes are none.
inline std::optional<std::pair<ValueView, Tensor>> weight_behind(ValueView value) {
  for (auto node = value.producer(); node && is_among(node->op(), conveying); node = value.producer())
    value = node->input(0);
  const std::optional<Tensor> data = value.is_input() ? value.default_value() : value.constant();
  if (!data || data->element_count() < 2 || data->dtype() == DataType::Int64 || data->dtype() == DataType::Bool)
    return std::nullopt;
  return {{value, *data}};
}

inline Dim multiply_adds(Inference& inference, const NodeView& node) {
  const auto shape_of = [&](const ValueView& value) {
    const std::optional<Type> type = inference.type(value);
    return type && type->is_tensor() ? type->shape() : Shape::unranked();
  };
  const auto count = [&](const ValueView& value) { return shape_of(value).element_count(); };
  const auto size = [&](std::size_t input, std::int64_t axis) {
    const Shape shape = shape_of(node.input(input));
    return shape.is_ranked() && axis < std::ssize(shape.dims()) && -axis <= std::ssize(shape.dims()) ? shape[axis]
                                                                                                     : Dim::unknown();
  };
  if (inference.signature_of(node) == nullptr) return 0;
  const std::string op = node.op();
  if (is_among(op, "MatMul MatMulInteger MatMulNBits QLinearMatMul")) return count(node.output(0)) * size(0, -1);
  if (op == "Gemm")
    return count(node.output(0)) * size(0, inference.attribute(node, "transA").value().as_int() != 0 ? 0 : 1);
  if (is_among(op, "Conv ConvInteger")) return count(node.output(0)) * (count(node.input(1)) / maximum(size(1, 0), 1));
  if (op == "ConvTranspose") return count(node.input(0)) * (count(node.input(1)) / maximum(size(1, 0), 1));
  if (is_among(op, "GRU LSTM RNN")) return size(0, 0) * size(0, 1) * (count(node.input(1)) + count(node.input(2)));
  if (node.is("Attention", ""))
    return (count(node.input(0)) + count(node.output(0))) * (size(1, -2) + (node.has_input(4) ? size(4, -2) : 0));
  return op == "Einsum" ? Dim::unknown() : 0;
}

}  // namespace detail::costs

ONNXDET_API std::vector<LayerCost> layer_costs(const Model& model, const InferenceOptions& options) {
  using namespace detail;
  const Model flat =
      model.functions().empty() ? model : inline_functions(model, {.operators = options.operators}).model;
  Inference inference(flat, options);
  HashSet<ValueId> counted;
  std::vector<LayerCost> layers;
  for (const NodeView& node : flat.graph().all_nodes()) {
    if (is_among(node.op(), costs::conveying) || node.outputs().empty()) continue;
    LayerCost layer{node.name().empty() ? node.outputs().front().name() : node.name(), node.op()};
    for (const ValueView& input : node.inputs()) {
      const auto weight = costs::weight_behind(input);
      if (weight && counted.insert(id_of(weight->first))) layer.parameters += weight->second.element_count();
    }
    layer.multiply_adds = costs::multiply_adds(inference, node);
    if (layer.parameters > 0 || layer.multiply_adds != 0) layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace onnxdet::inline v1
