// The layers of networks: normalization, dropout, Gemm, the recurrent ones and the losses.
#pragma once

#include <numeric>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/infer/common.hpp"
#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail {
namespace layer_adapters {

inline Integers count_up(std::int64_t first, std::size_t count) {
  Integers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// Every axis from `axis` on.
inline ValueId normalized_axes(Rewrite& node) {
  const std::int64_t axis = node.int_attribute("axis");
  if (axis < 0 && axis >= -static_cast<std::int64_t>(limits::rank)) {
    return node.integers(count_up(axis, static_cast<std::size_t>(-axis)));
  }
  const std::size_t rank = node.rank(node.input(0));
  return node.integers(count_up(axis, rank - resolve_axis(axis, rank)));
}

inline ValueId root_mean_square(Rewrite& node, ValueId x, ValueId axes, DataType dtype) {
  const ValueId mean = node.op("ReduceMean", {node.op("Mul", {x, x}), axes});
  return node.op("Sqrt", {node.op("Add", {mean, node.emitter.literal(node.float_attribute("epsilon").cast(dtype))})});
}

/// `stash_type` is there to widen the statistics of narrow floats. Runtimes do not let it narrow those of doubles.
inline DataType statistics_type(const Rewrite& node) {
  const ValueId typed = node.input(node.known_dtype(node.input(0)) ? 0 : 1);
  return node.dtype(typed) == DataType::Double ? DataType::Double : dtype_named(node, "stash_type");
}

inline void layer_normalization(Rewrite& node) {
  const DataType stash = statistics_type(node);
  const ValueId axes = normalized_axes(node);
  const ValueId x = node.cast(node.input(0), stash);
  const ValueId mean = node.op("ReduceMean", {x, axes});
  const ValueId centered = node.op("Sub", {x, mean});
  const ValueId deviation = root_mean_square(node, centered, axes, stash);
  ValueId y = node.op("Mul", {node.cast_like(node.op("Div", {centered, deviation}), node.input(0)), node.input(1)});
  if (node.has_input(2)) y = node.op("Add", {y, node.input(2)});
  std::vector<ValueId> outputs{y};
  const DataType reported = dtype_named(node, "stash_type");
  if (node.call.output_count > 1) outputs.push_back(node.cast(mean, reported));
  if (node.call.output_count > 2) outputs.push_back(node.cast(node.op("Reciprocal", {deviation}), reported));
  node.replace(std::move(outputs));
}

inline void rms_normalization(Rewrite& node) {
  const DataType stash = statistics_type(node);
  const ValueId axes = normalized_axes(node);
  const ValueId x = node.cast(node.input(0), stash);
  const ValueId normalized = node.op("Div", {x, root_mean_square(node, x, axes, stash)});
  node.replace({node.op("Mul", {node.cast_like(normalized, node.input(1)), node.input(1)})});
}

inline void state_default_axes(Rewrite& node) {
  if (node.attribute("axes") == nullptr) node.set({"axes", {0, 2, 3}});
}

inline void mean_variance_normalization(Rewrite& node) {
  state_default_axes(node);
  const ValueId axes = node.emitter.literal(Tensor::of(node.value_of("axes").as_ints()));
  const ValueId x = node.cast(node.input(0), working_type(node.dtype(node.input(0))));
  const ValueId centered = node.op("Sub", {x, node.op("ReduceMean", {x, axes})});
  const ValueId deviation = node.op("Sqrt", {node.op("ReduceMean", {node.op("Mul", {centered, centered}), axes})});
  const ValueId divisor = node.op("Add", {deviation, node.literal_like(Tensor::scalar(1e-9F), x)});
  node.replace({node.cast_like(node.op("Div", {centered, divisor}), node.input(0))});
}

/// onnx's checker judges this operator by its function, which holds only for floats and, from 13, needs the axes.
inline void suit_checked_function(Rewrite& node) {
  if (node.known_dtype(node.input(0)).value_or(DataType::Float) != DataType::Float) mean_variance_normalization(node);
  if (node.target() >= 13) state_default_axes(node);
}

/// The channels in their groups, normalized: `[N, groups, the rest]`.
inline ValueId normalize_groups(Rewrite& node, DataType stash) {
  const ValueId shape = node.integers({0, node.int_attribute("num_groups"), -1});
  const ValueId groups = node.op("Reshape", {node.cast(node.input(0), stash), shape});
  const ValueId axes = node.integers({2});
  const ValueId centered = node.op("Sub", {groups, node.op("ReduceMean", {groups, axes})});
  return node.cast_like(node.op("Div", {centered, root_mean_square(node, centered, axes, stash)}), node.input(0));
}

/// Applies the scale and bias along axis 1 of `x`, which has rank 3, and restores the input's shape.
inline void scale_and_shift(Rewrite& node, ValueId x) {
  const auto column = [&](std::size_t index) { return node.op("Unsqueeze", {node.input(index), node.integers({1})}); };
  const ValueId y = node.op("Add", {node.op("Mul", {x, column(1)}), column(2)});
  node.replace({node.reshape_like(y, node.input(0))});
}

/// Opset 18 has a scale for each group, and is deprecated, so nothing is ever converted to it.
inline void scale_each_group(Rewrite& node) {
  const bool is_double = node.known_dtype(node.input(0)) == DataType::Double;
  scale_and_shift(node, normalize_groups(node, is_double ? DataType::Double : DataType::Float));
}

inline void scale_each_channel(Rewrite& node) {
  const ValueId groups = normalize_groups(node, dtype_named(node, "stash_type"));
  const ValueId shape =
      node.op("Concat", {node.integers({0}), node.op("Shape", {node.input(1)}), node.integers({-1})}, {{"axis", 0}});
  scale_and_shift(node, node.op("Reshape", {groups, shape}));
}

/// With `spatial` 0, every element of a sample has statistics of its own.
inline void flatten_features(Rewrite& node) {
  if (node.flag("spatial")) return;
  if (node.call.output_count > 1) node.refuse({"in training mode with 'spatial' 0"});
  node.drop("spatial");
  const ValueId x = node.input(0);
  for (ValueId& input : std::span(node.call.inputs).subspan(1))
    input = node.op("Reshape", {input, node.integers({-1})});
  node.set_input(0, node.op("Flatten", {x}));
  node.replace({node.reshape_like(node.resume()[0], x)});
}

/// Before 14, having more than one output is what asks for training. The two saved statistics are gone.
inline void state_training(Rewrite& node) {
  const std::size_t count = node.call.output_count;
  if (count == 1) return;
  node.set({"training_mode", 1});
  node.call.output_count = 3;
  std::vector<ValueId> outputs = node.resume();
  outputs.resize(count, ValueId::none);
  node.call.output_count = count;
  node.replace(std::move(outputs));
}

/// Outside training the mask keeps everything. Versions before 12 leave that unsaid, and onnxruntime gives zeros.
inline void keep_all(Rewrite& node) {
  if (node.call.output_count == 1) return;
  node.call.output_count = 1;
  const ValueId nonzero = node.cast(node.input(0), DataType::Bool);
  const ValueId kept = node.resume()[0];
  node.call.output_count = 2;
  node.replace({kept, node.op("Or", {nonzero, node.op("Not", {nonzero})})});
}

inline void dropout_for_inference(Rewrite& node) {
  if (node.has_input(2) && integers_of(node.require_constant(2)) != Integers{0}) node.refuse({"in training mode"});
  const Tensor* ratio = node.constant(1);
  node.call.inputs.resize(ratio != nullptr && ratio->dtype() == DataType::Float ? 2 : 1);
  node.drop("seed");
  keep_all(node);
}

/// Before 10 the mask has the type of the data.
inline void mask_as_numbers(Rewrite& node) {
  if (node.call.output_count == 1) return;
  const std::vector<ValueId> outputs = node.resume();
  node.replace({outputs[0], node.cast_like(outputs[1], node.input(0))});
}

inline void add_zero_bias(Rewrite& node) {
  if (!node.has_input(2)) node.set_input(2, node.literal_like(Tensor::of({0}), node.input(0)));
}

/// Layout 1 puts the batch first.
inline void put_time_first(Rewrite& node) {
  if (node.int_attribute("layout") == 0) return;
  node.drop("layout");
  const auto swap = [&](ValueId value) { return node.op("Transpose", {value}, {{"perm", {1, 0, 2}}}); };
  for (const std::size_t index : {0U, 5U, 6U}) {
    if (node.has_input(index)) node.set_input(index, swap(node.input(index)));
  }
  std::vector<ValueId> outputs = node.resume();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = i == 0 ? node.op("Transpose", {outputs[i]}, {{"perm", {2, 0, 1, 3}}}) : swap(outputs[i]);
  }
  node.replace(std::move(outputs));
}

inline void causal_convolution(Rewrite& node) {
  const ValueId x = node.input(0);
  const ValueId weights = node.input(1);
  const Dim channels = unify(node.dim(weights, 0), node.dim(x, 1), "the numbers of channels");
  if (!channels.is_static()) node.refuse({"on ", channels, " channels"});
  const ValueId time = node.integers({2});
  const ValueId history =
      node.has_input(3)
          ? node.op("Concat", {node.input(3), x}, {{"axis", 2}})
          : node.op("Pad", {x, list_of(node, {0, 0, compute(node, "Sub", {node.size_of(weights, 2), 1}), 0, 0, 0})});
  const ValueId y = node.op("Conv", {history, weights, node.input(2)}, {{"group", channels.size()}});
  node.replace({node.string_attribute("activation") == "none" ? y : node.op("Swish", {y}),
                node.op("Slice", {history, list_of(node, {node.size_of(x, 2)}), node.integers({INT64_MAX}), time})});
}

inline ValueId likelihood_loss(Rewrite& node, ValueId logarithms) {
  const ValueId given = node.cast(node.input(1), DataType::Int64);
  const bool ignores = node.attribute("ignore_index") != nullptr;
  const ValueId is_ignored =
      ignores ? node.op("Equal", {given, node.integer(node.int_attribute("ignore_index"))}) : ValueId::none;
  const auto unless_ignored = [&](ValueId value) {
    return ignores ? node.op("Where", {is_ignored, node.literal_like(Tensor::scalar(0), value), value}) : value;
  };
  const ValueId labels = unless_ignored(given);
  const ValueId classes = node.integers({1});
  const ValueId picked =
      node.op("GatherElements", {logarithms, node.op("Unsqueeze", {labels, classes})}, {{"axis", 1}});
  ValueId losses = node.op("Neg", {node.op("Squeeze", {picked, classes})});
  const ValueId weights = node.has_input(2) ? node.op("Gather", {node.input(2), labels}) : ValueId::none;
  losses = unless_ignored(node.has_input(2) ? node.op("Mul", {losses, weights}) : losses);

  const std::string reduction = node.string_attribute("reduction");
  const auto sum = [&](ValueId value) { return node.op("ReduceSum", {value}, {{"keepdims", 0}}); };
  if (reduction != "mean") return reduction == "sum" ? sum(losses) : losses;
  if (node.has_input(2)) return node.op("Div", {sum(losses), sum(unless_ignored(weights))});
  if (ignores) return node.op("Div", {sum(losses), sum(node.cast_like(node.op("Not", {is_ignored}), losses))});
  return node.op("ReduceMean", {losses}, {{"keepdims", 0}});
}

inline void negative_log_likelihood(Rewrite& node) { node.replace({likelihood_loss(node, node.input(0))}); }

inline void softmax_cross_entropy(Rewrite& node) {
  const ValueId logarithms = node.op("LogSoftmax", {node.input(0)}, {{"axis", 1}});
  node.replace({likelihood_loss(node, logarithms), logarithms});
}

inline constexpr Change changes[] = {
    {every_call, "MeanVarianceNormalization", suit_checked_function},
    {9, "BatchNormalization", nullptr, flatten_features},
    {9, "MeanVarianceNormalization", mean_variance_normalization},
    {10, "Dropout", keep_all, mask_as_numbers},
    {11, "Gemm", add_zero_bias},
    {12, "Dropout", dropout_for_inference},
    {12, "NegativeLogLikelihoodLoss", negative_log_likelihood},
    {12, "SoftmaxCrossEntropyLoss", softmax_cross_entropy},
    {13, "MeanVarianceNormalization", nullptr, suit_checked_function},
    {14, "BatchNormalization", nullptr, state_training},
    {14, "GRU LSTM RNN", put_time_first},
    {17, "LayerNormalization", layer_normalization},
    {18, "GroupNormalization", scale_each_group},
    {21, "GroupNormalization", scale_each_channel, scale_each_group},
    {23, "RMSNormalization", rms_normalization},
    {27, "CausalConvWithState", causal_convolution},
};

}  // namespace layer_adapters

ONNXDET_API ChangeTable layer_changes() { return layer_adapters::changes; }

}  // namespace onnxdet::inline v1::detail
