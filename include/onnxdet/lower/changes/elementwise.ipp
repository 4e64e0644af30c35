// Arithmetic, comparisons and activations.
#pragma once

#include <cfloat>

#include "onnxdet/core/number.hpp"
#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail {
namespace elementwise_adapters {

inline bool is_on_integers(const Rewrite& node) {
  const std::optional<DataType> dtype = node.known_dtype(node.input(0));
  return dtype && is_integer(*dtype);
}

inline void refuse_integers(Rewrite& node) {
  if (is_on_integers(node)) node.refuse({"on integers"});
}

inline void require_equal_shapes(Rewrite& node) {
  for (const ValueId input : node.call.inputs) {
    if (input == node.input(0)) continue;
    const Shape* first = node.known_shape(node.input(0));
    const Shape* shape = node.known_shape(input);
    bool equal = first != nullptr && shape != nullptr && *first == *shape;
    for (std::size_t i = 0; equal && i < shape->rank(); ++i) equal = !(*shape)[i].is_unknown();
    if (!equal) node.refuse({"on shapes that may differ"});
  }
}

inline void select_integer_extreme(Rewrite& node) {
  if (!is_on_integers(node) || node.call.inputs.empty()) return;
  const std::string_view beats = node.call.name == "Max" ? "Greater" : "Less";
  ValueId best = node.call.inputs.size() == 1 ? node.op("Identity", {node.input(0)}) : node.input(0);
  for (const ValueId other : std::span(node.call.inputs).subspan(1)) {
    best = node.op("Where", {node.op(beats, {other, best}), other, best});
  }
  node.replace({best});
}

inline void integer_relu(Rewrite& node) {
  const ValueId x = node.input(0);
  if (is_on_integers(node)) node.replace({node.op("Max", {x, node.literal_like(Tensor::scalar(0), x)})});
}

inline void clip_by_extremes(Rewrite& node) {
  ValueId result = node.input(0);
  if (node.has_input(1)) result = node.op("Max", {result, node.input(1)});
  if (node.has_input(2)) result = node.op("Min", {result, node.input(2)});
  node.replace({result == node.input(0) ? node.op("Identity", {result}) : result});
}

inline void integer_clip(Rewrite& node) {
  if (is_on_integers(node)) clip_by_extremes(node);
}

/// A NaN bounds nothing in Clip, but would spread through Max and Min. This picks the infinity in its place, by an
/// index because opset 8 has no Where.
inline ValueId without_nan(Rewrite& node, ValueId bound, bool is_lower) {
  const ValueId endless = node.literal_like(infinite_float(is_lower).reshape({1}), bound);
  const ValueId choices = node.op("Concat", {endless, node.op("Reshape", {bound, node.integers({1})})}, {{"axis", 0}});
  const ValueId is_number =
      node.op(is_lower ? "Greater" : "Less", {bound, node.literal_like(infinite_float(is_lower), bound)});
  const ValueId operands[] = {choices, node.cast(is_number, DataType::Int64)};
  return node.emitter.emit("Gather", operands, {}, 1)[0];
}

/// Rises with the float that the tensor holds.
inline std::int64_t order_of(const Tensor& scalar) {
  const auto bits = static_cast<std::int64_t>(element_bits(scalar.cast(DataType::Float))[0]);
  return bits > INT32_MAX ? INT32_MAX - bits + 1 : bits;
}

/// The attributes are floats, and default to the range of a float. onnxruntime wants them in order.
inline void clip_down(Rewrite& node) {
  bool needs_extremes = node.known_dtype(node.input(0)).value_or(DataType::Double) == DataType::Double;
  Tensor bounds[] = {Tensor::scalar(-FLT_MAX), Tensor::scalar(FLT_MAX)};
  for (const std::size_t index : {1U, 2U}) {
    if (!node.has_input(index)) continue;
    const Tensor* bound = node.constant(index);
    if (bound == nullptr || bound->element_count() != 1) {
      needs_extremes = true;
      node.set_input(index, without_nan(node, node.input(index), index == 1));
    } else if (decode(bound->dtype(), element_bits(*bound)[0]).kind == Number::Kind::NaN) {
      node.set_input(index, ValueId::none);
    } else {
      bounds[index - 1] = *bound;
    }
  }
  if (needs_extremes) return clip_by_extremes(node);
  if (order_of(bounds[0]) > order_of(bounds[1])) node.set_input(1, node.emitter.literal(bounds[1]));
}

inline void clip_up(Rewrite& node) {
  if (node.known_dtype(node.input(0)).value_or(DataType::Double) != DataType::Double) return;
  for (const std::string_view bound : {"min", "max"}) {
    if (node.attribute(bound) == nullptr) node.set(node.value_of(bound));
  }
}

inline void match_exponent(Rewrite& node) {
  const std::optional<DataType> base = node.known_dtype(node.input(0));
  const Tensor* exponent = node.known(1);
  if (!base || exponent == nullptr || exponent->dtype() == *base) return;
  const Tensor matched = exponent->cast(*base);
  if (matched.cast(exponent->dtype()) == *exponent) node.set_input(1, node.emitter.literal(matched));
}

/// Before 11 only bool, int32 and int64 can be compared for equality. A NaN is neither less nor greater, yet unequal.
inline void equal_by_order(Rewrite& node) {
  const ValueId a = node.input(0);
  const ValueId b = node.input(1);
  const DataType dtype = node.dtype(a);
  if (dtype == DataType::Bool || dtype == DataType::Int32 || dtype == DataType::Int64) return;
  ValueId differ = node.op("Or", {node.op("Less", {a, b}), node.op("Greater", {a, b})});
  if (is_floating(dtype))
    differ = node.op("Or", {differ, node.op("Or", {node.op("IsNaN", {a}), node.op("IsNaN", {b})})});
  node.replace({node.op("Not", {differ})});
}

/// For floats, "not less" would be true of a NaN.
inline void or_equal(Rewrite& node) {
  const bool greater = node.call.name == "GreaterOrEqual";
  const std::vector<ValueId>& pair = node.call.inputs;
  node.replace({is_on_integers(node)
                    ? node.op("Not", {node.op(greater ? "Less" : "Greater", pair)})
                    : node.op("Or", {node.op(greater ? "Greater" : "Less", pair), node.op("Equal", pair)})});
}

inline void thresholded_relu(Rewrite& node) {
  const ValueId x = node.input(0);
  const ValueId passes = node.op("Greater", {x, node.literal_like(node.float_attribute("alpha"), x)});
  node.replace({node.op("Where", {passes, x, node.literal_like(Tensor::scalar(0), x)})});
}

inline void celu(Rewrite& node) {
  const ValueId x = node.input(0);
  const ValueId alpha = node.emitter.literal(node.float_attribute("alpha"));
  const ValueId grown = node.op("Exp", {node.op("Div", {x, alpha})});
  const ValueId curve = node.op("Mul", {alpha, node.op("Sub", {grown, node.emitter.literal(Tensor::scalar(1.0F))})});
  node.replace({node.op("Sub", {node.op("Relu", {x}), node.op("Relu", {node.op("Neg", {curve})})})});
}

inline void hard_swish(Rewrite& node) {
  const ValueId x = node.input(0);
  node.replace({node.op("Mul", {x, node.op("HardSigmoid", {x}, {{"alpha", 0.16666667F}, {"beta", 0.5F}})})});
}

inline void mish(Rewrite& node) {
  const ValueId x = node.input(0);
  node.replace({node.op("Mul", {x, node.op("Tanh", {node.op("Softplus", {x})})})});
}

inline void swish(Rewrite& node) {
  const ValueId x = node.input(0);
  const Tensor alpha = node.float_attribute("alpha");
  const ValueId scaled = alpha == Tensor::scalar(1.0F) ? x : node.op("Mul", {x, node.literal_like(alpha, x)});
  node.replace({node.op("Mul", {x, node.op("Sigmoid", {scaled})})});
}

inline void gelu(Rewrite& node) {
  constexpr double root_of_two = 0x1.6a09e667f3bcdp+0;
  constexpr double root_of_two_over_pi = 0x1.9884533d43651p-1;
  constexpr double cubic_weight = 0x1.6e4e26d4801f7p-5;  // 0.044715
  const ValueId x = node.input(0);
  const auto number = [&](const double& value) { return node.literal_like(Tensor::scalar(value), x); };
  ValueId step = ValueId::none;
  if (node.string_attribute("approximate") == "tanh") {
    const ValueId cubic = node.op("Mul", {node.op("Mul", {node.op("Mul", {x, x}), x}), number(cubic_weight)});
    step = node.op("Tanh", {node.op("Mul", {node.op("Add", {x, cubic}), number(root_of_two_over_pi)})});
  } else {
    step = node.op("Erf", {node.op("Div", {x, number(root_of_two)})});
  }
  node.replace({node.op("Mul", {node.op("Mul", {x, number(0.5)}), node.op("Add", {step, number(1.0)})})});
}

inline constexpr Change changes[] = {
    {8, "Max Mean Min Sum", require_equal_shapes},
    {10, "ThresholdedRelu", thresholded_relu},
    {11, "Clip", clip_down, clip_up},
    {11, "Equal", equal_by_order},
    {12, "Celu", celu},
    {12, "Clip", integer_clip},
    {12, "GreaterOrEqual LessOrEqual", or_equal},
    {12, "Max Min", select_integer_extreme},
    {12, "Pow", match_exponent},
    {13, "Erf", nullptr, refuse_integers},
    {14, "HardSwish", hard_swish},
    {14, "Relu", integer_relu},
    {18, "Mish", mish},
    {20, "Gelu", gelu},
    {24, "Swish", swish},
};

}  // namespace elementwise_adapters

ONNXDET_API ChangeTable elementwise_changes() { return elementwise_adapters::changes; }

}  // namespace onnxdet::inline v1::detail
