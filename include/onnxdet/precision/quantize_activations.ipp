// Static quantization, in the form from which onnxruntime makes integer kernels.
//
// A layer reads a DequantizeLinear of each operand. A Conv's kernel also returns integers, so its result is quantized
// for all its readers; a MatMul's or Gemm's returns floats, which saves a rounding. The integers are unsigned, because
// without VNNI the processor's sums of unsigned times signed bytes overflow, and onnxruntime does not notice.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/precision/quantize.hpp"
#include "onnxdet/precision/quantizing.hpp"
#include "onnxdet/transform/node_writer.hpp"

namespace onnxdet::inline v1 {
namespace detail::activation_quantizing {

/// `value = (level - zero) * scale`
struct Grid {
  Real scale;
  Real zero;
};

struct Layer {
  NodeId node;
  ValueId weight;
  std::optional<Reals> bias;
};

struct Weight {
  std::size_t channel_axis;
  Reals least_scales;
  std::optional<Tensor> scales{};
};

class ActivationQuantizer {
 public:
  ActivationQuantizer(TypedEditor& typed, const ValueRanges& ranges, const ActivationQuantizationOptions& options,
                      PrecisionResult& result)
      : typed_(typed),
        editor_(typed.editor),
        model_(typed.model),
        ranges_(ranges),
        result_(result),
        named_(model_, options.keep),
        dtype_(options.target || options.target.is_default() ? DataType::UInt8 : DataType::Int8) {}

  std::optional<int> run() {
    for (const NodeId node : typed_.nodes) {
      if (is_layer(node)) plan_layer(node);
      if (is_among(typed_.op(node), "Add AveragePool Concat GlobalAveragePool MaxPool")) plan_between_layers(node);
    }
    if (layers_.empty() && lacks_ranges_)
      fail(ErrorCode::InvalidArgument, {"the ranges are for none of the model's layers; calibrate this very model"});
    if (!layers_.empty() && typed_.opset() < first_with_channel_scales) return first_with_channel_scales;
    for (const Layer& layer : layers_) quantize(layer);
    for (const auto& [value, grid] : results_) quantize_for_all(value, grid);
    result_.converted = layers_.size();
    return std::nullopt;
  }

 private:
  // The plan

  bool is_layer(NodeId node) const { return is_among(typed_.op(node), "Conv Gemm MatMul"); }

  /// The range always holds 0, so that padding is exact.
  std::optional<Grid> grid_of(ValueId value) const {
    if (const Grid* decided = results_.find(value)) return *decided;
    const auto found = ranges_.find(model_.values[value].name.view());
    if (found == ranges_.end()) return std::nullopt;
    Real low = found->second.low;
    Real high = found->second.high;
    if (!low.is_finite() || !high.is_finite() || low > high)
      fail(ErrorCode::InvalidArgument,
           {"the range of ", quote(found->first), " is not from one finite number up to another"});
    low = std::min(low, Real());
    high = std::max(high, Real());
    const Real step = dtype_ == DataType::Int8 ? std::max(-low, high) / 127 : (high - low) / 255;
    const Real scale = step < 1e-30 ? 1 : Real(step.as_float());
    return Grid{scale, dtype_ == DataType::Int8 ? 0 : round(-low / scale)};
  }

  /// The runtime drops a Relu or Clip between a kernel and its QuantizeLinear, since that clips too.
  ValueId result_of(NodeId node) const {
    const ValueId output = model_.outputs_of(node)[0];
    if (editor_.use_count(output) != 1 || editor_.is_output(output)) return output;
    const Use use = editor_.uses_of(output).back();
    const bool clips = use.index == 0 && is_among(typed_.op(use.node), "Clip Relu") &&
                       model_.nodes[use.node].graph == model_.nodes[node].graph;
    return clips ? model_.outputs_of(use.node)[0] : output;
  }

  std::optional<Tensor> constant_behind(ValueId value) const {
    return value != ValueId::none ? constant_of(model_, behind_identities(model_, value)) : std::nullopt;
  }

  void plan_layer(NodeId node) {
    const Call call = call_of(model_, node);
    const auto keep = [&](const char* reason) {
      result_.kept.push_back(
          {std::string(typed_.op(node)), std::string(model_.values[model_.outputs_of(node)[0]].name), reason});
    };
    const ValueId weight = behind_identities(model_, call.input(1));
    const std::optional<Tensor> matrix = constant_of(model_, weight);
    const std::optional<Tensor> bias = constant_behind(call.input(2));
    const bool is_conv = typed_.op(node) == "Conv";
    if (named_.nodes.contains(node) || named_.values.contains(weight)) return keep("it was named");
    if (!matrix || (call.has_input(2) && !bias) || constant_behind(call.input(0)))
      return keep("it has no constant weight, or only constants");
    if (matrix->dtype() != DataType::Float) return keep("it does not compute in float");
    const std::size_t axis = is_conv || typed_.integer(node, "transB") != 0 ? 0 : 1;
    const auto scales_by = [&](std::string_view name) {
      return call.attribute(name) != nullptr && Real(call.attribute(name)->as_float()) != 1;
    };
    if ((!is_conv && matrix->shape().rank() != 2) || matrix->element_count() == 0 || scales_by("alpha") ||
        scales_by("beta") || (bias && bias->shape() != Shape{matrix->shape()[axis]}) ||
        (weights_.contains(weight) && weights_.find(weight)->channel_axis != axis))
      return keep("no integer kernel takes its form");
    const std::optional<Grid> input = grid_of(call.input(0));
    const std::optional<Grid> output = is_conv ? grid_of(result_of(node)) : input;
    if (!input || !output) {
      lacks_ranges_ = true;
      return keep("it has no range, since no sample reached it");
    }
    Layer layer{node, weight, bias ? std::optional(reals_of(*bias)) : std::nullopt};
    if (!scales_for(*matrix, {axis}, 8) ||
        (layer.bias && !all_of(*layer.bias, [](const Real& one) { return one.is_finite(); })))
      return keep("its weight holds an infinity or a NaN");

    // A channel whose weights are all next to 0 would have so small a scale that its bias overflowed int32.
    const auto channels = static_cast<std::size_t>(matrix->shape()[axis].size());
    Reals& least =
        weights_.find_or_add(weight, [&] { return Weight{axis, Reals(channels, 1e-30 / input->scale)}; }).least_scales;
    for (std::size_t i = 0; layer.bias && i < channels; ++i)
      least[i] = std::max(least[i], abs((*layer.bias)[i]) / input->scale / (1 << 30));
    if (is_conv) results_.insert(result_of(node), *output);
    layers_.push_back(std::move(layer));
  }

  /// A node between two layers runs in integers too if its operands are quantized and its result is.
  void plan_between_layers(NodeId node) {
    const std::span<const ValueId> inputs = model_.inputs_of(node);
    if (named_.nodes.contains(node) || model_.outputs_of(node).size() > 1 ||
        !all_of(inputs, [&](ValueId input) { return results_.contains(input); }))
      return;
    const ValueId result = typed_.op(node) == "Add" ? result_of(node) : model_.outputs_of(node)[0];
    const auto wants_integers = [&](Use use) {
      return use.index == 0 && is_layer(use.node) && !named_.nodes.contains(use.node);
    };
    const std::optional<Grid> grid = grid_of(typed_.op(node) == "MaxPool" ? inputs[0] : result);
    if (grid && !editor_.is_output(result) && any_of(editor_.uses_of(result), wants_integers))
      results_.insert(result, *grid);
  }

  // The new nodes

  void requantize(const NodeWriter& writer, ValueId from, ValueId to, const Grid& grid) const {
    const ValueId scale = writer.constant("scale", tensor_from_reals(DataType::Float, {}, {&grid.scale, 1}));
    const ValueId zero = writer.constant("zero_point", tensor_from_reals(dtype_, {}, {&grid.zero, 1}));
    writer.define(to, "DequantizeLinear", {writer.node("QuantizeLinear", {from, scale, zero}), scale, zero});
  }

  void quantize_for_all(ValueId value, const Grid& grid) {
    const NodeWriter writer(editor_, value);
    requantize(writer, editor_.split_off(value), value, grid);
  }

  /// The value's other readers keep all its digits.
  ValueId quantized_for_layers(ValueId value, const Grid& grid) {
    if (results_.contains(value)) return value;
    return copies_.find_or_add(value, [&] {
      const NodeWriter writer(editor_, value);
      const ValueId copy = writer.value("rounded");
      requantize(writer, value, copy, grid);
      return copy;
    });
  }

  void quantize(const Layer& layer) {
    Weight& weight = *weights_.find(layer.weight);
    if (!weight.scales) {
      const Tensor matrix = constant_of(model_, layer.weight).value();
      const Sharing sharing{weight.channel_axis};
      const Tensor scales = scales_for(matrix, sharing, 8, weight.least_scales).value();
      dequantize_in_place(editor_, layer.weight, levels_of(matrix, scales, sharing, dtype_), scales, sharing);
      weight.scales = scales;
    }
    const Call before = call_of(model_, layer.node);
    const Grid input = grid_of(before.input(0)).value();
    std::vector<ValueId> inputs{quantized_for_layers(before.input(0), input), layer.weight};
    if (layer.bias) {
      Reals scales = reals_of(*weight.scales);
      Reals levels = *layer.bias;
      for (std::size_t i = 0; i < levels.size(); ++i) {
        scales[i] = (scales[i] * input.scale).as_float();
        levels[i] = round(levels[i] / scales[i]);
      }
      const NodeWriter writer(editor_, model_.outputs_of(layer.node)[0]);
      const Shape channels{levels.size()};
      inputs.push_back(
          writer.node("DequantizeLinear",
                      {writer.constant("bias", tensor_from_reals(DataType::Int32, channels, levels)),
                       writer.constant("bias_scales", tensor_from_reals(DataType::Float, channels, scales))},
                      {{"axis", 0}}));
    }
    editor_.set_inputs(layer.node, inputs);
    for (const ValueId old : before.inputs) editor_.erase_if_unused(old);
  }

  TypedEditor& typed_;
  ModelEditor& editor_;
  const ModelData& model_;
  const ValueRanges& ranges_;
  PrecisionResult& result_;
  Named named_;
  DataType dtype_;
  bool lacks_ranges_ = false;
  std::vector<Layer> layers_;
  HashMap<ValueId, Weight> weights_;
  /// The values that are quantized for all their readers, in the order of their nodes.
  HashMap<ValueId, Grid> results_;
  HashMap<ValueId, ValueId> copies_;
};

}  // namespace detail::activation_quantizing

ONNXDET_API PrecisionResult quantize_activations(const Model& model, const ValueRanges& ranges,
                                                 const ActivationQuantizationOptions& options) {
  using namespace detail;
  return run_quantizer(model, options.operators, options.target, [&](TypedEditor& typed, PrecisionResult& result) {
    return activation_quantizing::ActivationQuantizer(typed, ranges, options, result).run();
  });
}

}  // namespace onnxdet::inline v1
