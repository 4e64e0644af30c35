// What goes into the weights or the attributes of a Conv, ConvTranspose, Gemm or normalization.
//
// Each of those has a weight as input 1 and a bias as input 2, and computes each channel of its output from its own
// part of both. So a factor and an offset for each channel, which follow the layer, can be applied to the weights
// instead.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/fuse/rules.hpp"
#include "onnxdet/ops/operators.hpp"
#include "onnxdet/simplify/evaluate.hpp"
#include "onnxdet/simplify/folder.hpp"

namespace onnxdet::inline v1::detail::fusing {
namespace layers {

struct Layer {
  NodeView node;
  Tensor weight;
  std::size_t rank = 0;          ///< Of its output.
  std::size_t channel_axis = 1;  ///< Of its output.
  /// The weight's elements are in the order [groups, before, channels of a group, after].
  std::int64_t groups = 1;
  std::int64_t before = 1;
  std::int64_t channels = 0;
};

inline std::optional<Layer> layer_before(const Pattern& pattern, const ValueView& value) {
  const std::optional<NodeView> node = pattern.inner(
      value, "BatchNormalization Conv ConvTranspose Gemm GroupNormalization InstanceNormalization LayerNormalization");
  const std::optional<Tensor> weight = node ? pattern.constant(node->input(1)) : std::nullopt;
  const Shape output = pattern.shape(value);
  if (!node || !weight || !output.is_ranked() || weight->element_count() == 0 || weight->dtype() != pattern.dtype() ||
      !is_floating(weight->dtype()))
    return std::nullopt;
  const Shape& sizes = weight->shape();
  Layer layer{*node, *weight, output.rank()};
  if (node->is("LayerNormalization")) {
    layer.channel_axis = output.rank() - 1;
    if (axis_from_front(pattern.integer(*node, "axis"), output.rank()) != layer.channel_axis) return std::nullopt;
  }
  if (sizes.rank() == 0 || layer.channel_axis >= output.rank() || node->output_count() > 1) return std::nullopt;
  layer.channels = sizes[0].size();
  if (node->is("ConvTranspose") || (node->is("Gemm") && pattern.integer(*node, "transB") == 0)) {
    layer.groups = std::max<std::int64_t>(pattern.integer(*node, "group"), 1);
    layer.before = sizes[0].size() / layer.groups;
    layer.channels = sizes[1].size() * layer.groups;
  }
  const bool fits = output[layer.channel_axis] == layer.channels && layer.channels <= std::int64_t{most_eager_elements};
  return fits ? std::optional(layer) : std::nullopt;
}

/// A constant's number for each channel, if it broadcasts to the layer's output along all other axes.
inline std::optional<Reals> by_channel(const Pattern& pattern, const Layer& layer, const ValueView& value,
                                       std::size_t axis) {
  const std::optional<Tensor> data = pattern.constant(value);
  if (!data || data->shape().rank() > layer.rank) return std::nullopt;
  const auto channels = static_cast<std::size_t>(layer.channels);
  if (data->element_count() == 1) return Reals(channels, reals_of(*data).front());
  const std::size_t from_end = layer.rank - axis;
  const bool is_vector = data->element_count() == channels && from_end <= data->shape().rank() &&
                         data->shape()[data->shape().rank() - from_end] == layer.channels;
  return is_vector ? std::optional(reals_of(*data)) : std::nullopt;
}

inline std::optional<Reals> vector_of(const Pattern& pattern, const Layer& layer, const ValueView& value) {
  return by_channel(pattern, layer, value, layer.rank - 1);
}

inline bool are_finite(const Tensor& tensor) {
  return all_of(reals_of(tensor), [](const Real& element) { return element.is_finite(); });
}

/// Nothing if the file would grow by a second copy of the weight, or if a 16-bit weight might leave its range.
inline std::optional<Tensor> scaled_weight(const Layer& layer, const Reals& factors) {
  const Tensor& weight = layer.weight;
  if (weight.byte_count() > most_added_bytes && layer.node.input(1).users().size() > 1) return std::nullopt;
  const bool is_narrow = bit_width(weight.dtype()) == 16;
  if (is_narrow && weight.byte_count() > most_read_bytes) return std::nullopt;
  const std::int64_t width = layer.channels / layer.groups;
  const auto after = static_cast<std::int64_t>(weight.element_count()) / layer.channels / layer.before;
  const Tensor result = scaled(weight.reshape({layer.groups, layer.before, width, after}),
                               tensor_from_reals(DataType::Double, {layer.groups, 1, width, 1}, factors));
  return !is_narrow || are_finite(result) ? std::optional(result.reshape(weight.shape())) : std::nullopt;
}

/// The node once more, with these inputs and attributes, in place of the offered one.
inline void rewrite_as(Pattern& pattern, const NodeView& node, const std::vector<Slot>& inputs,
                       const std::vector<Attribute>& attributes) {
  GraphBuilder& builder = pattern.match.builder();
  const Value output = builder.add_intermediate_variable(node.op(), pattern.match.type(pattern.node.output(0)).value());
  builder.add_node(node.op(), inputs, {output}, attributes);
  pattern.match.replace({output});
}

inline std::vector<Slot> inputs_of(Pattern& pattern, const NodeView& node) {
  std::vector<Slot> inputs;
  for (std::size_t i = 0; i < node.input_count(); ++i)
    inputs.push_back(node.has_input(i) ? Slot(pattern.match[node.input(i)]) : absent);
  return inputs;
}

inline std::vector<Attribute> attributes_but(const NodeView& node, std::string_view names) {
  std::vector<Attribute> attributes;
  for (const Attribute& given : node.attributes()) {
    if (!is_among(given.name(), names)) attributes.push_back(given);
  }
  return attributes;
}

/// Makes the layer compute `layer * factors + offsets`. Either list may be empty.
inline void absorb(Pattern& pattern, const Layer& layer, const Reals& factors, const Reals& offsets) {
  const NodeView& node = layer.node;
  const auto channels = static_cast<std::size_t>(layer.channels);
  std::optional<Reals> bias = node.has_input(2) ? vector_of(pattern, layer, node.input(2)) : Reals(channels);
  if (!bias || !all_of(factors, [](const Real& factor) { return Real(factor.as_float()).is_finite(); })) return;
  const Real beta = node.is("Gemm") ? pattern.real(node, "beta") : 1;
  for (std::size_t i = 0; i < channels; ++i)
    (*bias)[i] = (*bias)[i] * beta * (factors.empty() ? 1 : factors[i]) + (offsets.empty() ? 0 : offsets[i]);
  const Tensor new_bias = tensor_from_reals(layer.weight.dtype(), {channels}, *bias);
  const std::optional<Tensor> new_weight = factors.empty() ? layer.weight : scaled_weight(layer, factors);
  if (!new_weight || !are_finite(new_bias)) return;

  GraphBuilder& builder = pattern.match.builder();
  const std::string weight_name = node.input(1).name();
  std::vector<Slot> inputs = inputs_of(pattern, node);
  if (!factors.empty()) inputs[1] = builder.add_initializer(weight_name + "_fused", *new_weight);
  if (node.has_input(2) || !offsets.empty()) {
    inputs.resize(std::max<std::size_t>(inputs.size(), 3));
    inputs[2] = builder.add_initializer(weight_name + "_bias", new_bias);
  }
  rewrite_as(pattern, node, inputs, attributes_but(node, "beta"));
}

/// The layer before a Mul, Div, Add or Sub, and the node's constant for each of its channels.
inline std::optional<std::pair<Layer, Reals>> layer_and_constant(const Pattern& pattern) {
  const bool commutes = pattern.node.is("Add") || pattern.node.is("Mul");
  for (std::size_t position = 0; position < (commutes ? 2 : 1); ++position) {
    std::optional<Layer> layer = layer_before(pattern, pattern.node.input(position));
    std::optional<Reals> numbers =
        layer ? by_channel(pattern, *layer, pattern.node.input(1 - position), layer->channel_axis) : std::nullopt;
    if (layer && numbers) return {{std::move(*layer), std::move(*numbers)}};
  }
  return std::nullopt;
}

}  // namespace layers

ONNXDET_API void fuse_batch_norm(Pattern& pattern) {
  using namespace layers;
  const NodeView& node = pattern.node;
  const std::optional<Layer> layer = layer_before(pattern, node.input(0));
  if (!layer || layer->channel_axis != 1 || node.output_count() > 1 || pattern.integer(node, "training_mode") != 0)
    return;
  std::vector<Reals> given;
  for (std::size_t input = 1; input <= 4; ++input) {
    std::optional<Reals> numbers = vector_of(pattern, *layer, node.input(input));
    if (!numbers) return;
    given.push_back(std::move(*numbers));
  }
  auto [scale, bias, mean, variance] = std::tie(given[0], given[1], given[2], given[3]);
  const Real epsilon = pattern.real(node, "epsilon");
  for (std::size_t i = 0; i < scale.size(); ++i) {
    scale[i] = scale[i] / sqrt(variance[i] + epsilon);
    bias[i] = bias[i] - mean[i] * scale[i];
  }
  absorb(pattern, *layer, scale, bias);
}

ONNXDET_API void fuse_scale(Pattern& pattern) {
  auto found = layers::layer_and_constant(pattern);
  if (!found) return;
  for (Real& factor : found->second) factor = pattern.node.is("Div") ? 1 / factor : factor;
  layers::absorb(pattern, found->first, found->second, {});
}

ONNXDET_API void fuse_bias(Pattern& pattern) {
  auto found = layers::layer_and_constant(pattern);
  if (!found) return;
  for (Real& offset : found->second) offset = pattern.node.is("Sub") ? -offset : offset;
  layers::absorb(pattern, found->first, {}, found->second);
}

ONNXDET_API void fuse_pad(Pattern& pattern) {
  const NodeView& conv = pattern.node;
  const std::optional<NodeView> pad = pattern.inner(conv.input(0), "Pad");
  const std::optional<Integers> amounts = pad && !pad->has_input(3) ? pattern.list(*pad, "pads", 1) : std::nullopt;
  if (!pad || !amounts || pattern.match.attribute(*pad, "mode").value().as_string() != "constant") return;
  if ((pad->has_input(2) ? pattern.number(pad->input(2)) : pattern.real(*pad, "value")) != 0) return;
  if (!is_among(pattern.match.attribute(conv, "auto_pad").value().as_string(), "NOTSET VALID")) return;
  const std::size_t rank = amounts->size() / 2;
  if (rank < 3) return;
  Integers pads = pattern.list(conv, "pads", conv.input_count()).value_or(Integers(2 * (rank - 2), 0));
  if (pads.size() != 2 * (rank - 2)) return;
  for (std::size_t i = 0; i < amounts->size(); ++i) {
    const std::size_t axis = i % rank;
    if ((*amounts)[i] < 0 || (*amounts)[i] > INT32_MAX || (axis < 2 && (*amounts)[i] != 0)) return;
    if (axis >= 2) pads[i / rank * (rank - 2) + axis - 2] += (*amounts)[i];
  }
  std::vector<Slot> inputs = layers::inputs_of(pattern, conv);
  inputs[0] = pattern.match[pad->input(0)];
  std::vector<Attribute> attributes = layers::attributes_but(conv, "auto_pad pads");
  attributes.emplace_back("pads", pads);
  layers::rewrite_as(pattern, conv, inputs, attributes);
}

/// A MatMul of a dequantized weight stays, since runtimes have their integer kernels for that form.
ONNXDET_API void fuse_gemm(Pattern& pattern) {
  const auto is_matrix = [](const Shape& shape) { return shape.is_ranked() && shape.rank() == 2; };
  if (pattern.dtype() != DataType::Float && pattern.dtype() != DataType::Double && pattern.dtype() != DataType::Float16)
    return;
  for (const std::size_t position : {0U, 1U}) {
    const std::optional<NodeView> product = pattern.inner(pattern.node.input(position), "MatMul");
    if (!product || pattern.producer(product->input(1), "DequantizeLinear")) continue;
    const ValueView bias = pattern.node.input(1 - position);
    const Shape weight = pattern.shape(product->input(1));
    if (!is_matrix(pattern.shape(product->input(0))) || !is_matrix(weight) || !weight.is_static() ||
        weight.element_count() == 0)
      continue;
    if (pattern.shape(bias) != Shape{weight[1]} && pattern.shape(bias) != Shape{1, weight[1]}) continue;
    Match& match = pattern.match;
    return match.replace({op::Gemm(match[product->input(0)], match[product->input(1)], {.c = match[bias]})});
  }
}

}  // namespace onnxdet::inline v1::detail::fusing
