// Normalization and Dropout. The result has the input's shape; the parameters must fit its channels or its last axes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace normalization {

/// Of input 0, which is `[batch, channels, ...]`.
inline Dim channels(const InferenceContext& node, std::size_t least_rank) {
  if (!expect_rank_in(node, 0, least_rank)) return Dim::unknown();
  return node.shape(0).rank() == 1 ? Dim(1) : node.shape(0)[1];
}

/// Every input after the first must have this shape.
inline Shape expect_parameters(const InferenceContext& node, Shape shape) {
  for (std::size_t input = 1; input < node.input_count(); ++input) shape = expect_shape(node, input, shape);
  return shape;
}

/// The statistics are outputs in training, and then all of them.
inline void check_statistics(const InferenceContext& node) {
  const bool has_mode = node.version() >= 14;
  const bool trains = has_mode ? node.int_attribute("training_mode") != 0 : node.output_count() > 1;
  if (!trains && (node.has_output(1) || node.has_output(2))) {
    fail(ErrorCode::WrongArity, {"the running statistics are outputs only when attribute 'training_mode' is 1"});
  }
  const std::size_t all = node.facts().signature.outputs.size();
  if (trains && node.output_count() != all) {
    fail(ErrorCode::WrongArity, {"in training there must be ", all, " outputs, but there are ", node.output_count()});
  }
}

inline void batch_normalization(InferenceContext& node) {
  Shape statistics = {channels(node, 1)};
  if (node.attribute("spatial") != nullptr && !flag_attribute(node, "spatial")) {
    const Shape& input = node.shape(0);
    statistics = input.is_ranked() ? Shape(std::vector<Dim>(input.begin() + 1, input.end())) : input;
  }
  statistics = expect_parameters(node, statistics);
  check_statistics(node);
  node.set_shape(0, node.shape(0));
  for (std::size_t output = 1; output < node.output_count(); ++output) node.set_shape(output, statistics);
}

inline void instance_normalization(InferenceContext& node) {
  expect_parameters(node, {channels(node, 3)});
  node.set_shape(0, node.shape(0));
}

inline void group_normalization(InferenceContext& node) {
  const Dim groups = bounded_attribute(node, "num_groups", 1);
  const Dim count = channels(node, 2);
  divide_evenly(count, groups, "the number of channels, which the groups share,");
  expect_parameters(node, {node.version() >= 21 ? count : groups});
  node.set_shape(0, node.shape(0));
}

/// Also RMSNormalization, which has neither a bias nor the two outputs of statistics.
inline void layer_normalization(InferenceContext& node) {
  const Shape& input = node.shape(0);
  Shape statistics = input;
  if (input.is_ranked()) {
    std::vector<Dim> dims = input.dims();
    for (std::size_t axis = resolve_axis(node.int_attribute("axis"), dims.size()); axis < dims.size(); ++axis) {
      dims[axis] = 1;
    }
    statistics = std::move(dims);
    require_broadcast_to(node, 1, input);
    require_broadcast_to(node, 2, input);
  }
  node.set_shape(0, input);
  const Type stash(dtype_attribute(node, "stash_type").value_or(DataType::Float), statistics);
  node.set_type(1, stash);
  node.set_type(2, stash);
}

inline void lp_normalization(InferenceContext& node) {
  bounded_attribute(node, "p", 1, 2);
  if (node.shape(0).is_ranked()) resolve_axis(node.int_attribute("axis"), node.shape(0).rank());
  node.set_shape(0, node.shape(0));
}

inline void local_response_normalization(InferenceContext& node) {
  bounded_attribute(node, "size", 1);
  expect_rank_in(node, 0, 3);
  node.set_shape(0, node.shape(0));
}

inline void mean_variance_normalization(InferenceContext& node) {
  static constexpr std::int64_t default_axes[] = {0, 2, 3};
  if (node.shape(0).is_ranked()) {
    resolve_axes(node.attribute("axes") != nullptr ? node.ints_attribute("axes") : default_axes, node.shape(0).rank());
  }
  node.set_shape(0, node.shape(0));
}

inline void dropout(InferenceContext& node) {
  require_scalar(node, 1);
  require_scalar(node, 2);
  node.set_shape(0, node.shape(0));
  node.set_shape(1, node.shape(0));
}

inline bool is_training(const NodeOutline& node) {
  const Attribute* mode = node.attribute("training_mode");
  return mode != nullptr && mode->as_int() != 0;
}

/// From opset 17 on the node itself is written, and its statistics cannot have every type that it can compute in.
inline std::string_view why_no_statistics(const NodeOutline& node, std::size_t /*output*/) {
  const Attribute* stash = node.attribute("stash_type");
  if (node.opset < 17 || stash == nullptr || stash->is_reference() || stash->kind() != AttributeKind::Int) return {};
  const std::optional<DataType> dtype = data_type_from_code(stash->as_int());
  return dtype == DataType::Float || dtype == DataType::BFloat16 ? "" : "its stash_type must be float or bfloat16";
}

inline constexpr Traits usual{.follows_float_operand = InputSet::all()};
inline constexpr Traits layer{
    .follows_float_operand = InputSet::all(), .why_no_output = why_no_statistics, .ignores_other_attributes = true};
/// Its running statistics are there exactly when it trains.
inline constexpr Traits batch{
    .follows_float_operand = InputSet::all(),
    .output_count = [](const NodeOutline& node) -> std::int64_t { return is_training(node) ? 3 : 1; },
    .why_no_output = [](const NodeOutline& node, std::size_t /*output*/) -> std::string_view {
      return is_training(node) ? "" : "it exists only with training_mode";
    },
    .needs_output = [](const NodeOutline& /*node*/, std::size_t /*output*/) { return true; }};

}  // namespace normalization

ONNXDET_API RuleTable normalization_rules() {
  static constexpr RuleEntry rules[] = {
      {"BatchNormalization", normalization::batch_normalization, normalization::batch},
      {"Dropout", normalization::dropout, {.random = true}},
      {"GroupNormalization", normalization::group_normalization, normalization::usual},
      {"InstanceNormalization", normalization::instance_normalization, normalization::usual},
      {"LRN", normalization::local_response_normalization},
      {"LayerNormalization", normalization::layer_normalization, normalization::layer},
      {"LpNormalization", normalization::lp_normalization, normalization::usual},
      {"MeanVarianceNormalization", normalization::mean_variance_normalization, normalization::usual},
      {"RMSNormalization", normalization::layer_normalization, normalization::usual},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
