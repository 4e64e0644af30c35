// Faults of the operators that compare, reduce, scatter and draw elements.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/onnxruntime/faults.hpp"
#include "onnxdet/opset/common.hpp"

namespace onnxdet::inline v1::detail {
namespace ort_tensor_faults {

/// Two numbers with the same upper half are compared as if their lower halves had a sign. Sizes are too small for that.
inline bool may_hold_large_int64(const JudgedNode& node) {
  if (node.dtype(0) != DataType::Int64) return false;
  const auto is_small = [](const Dim& number) {
    return number.is_symbolic() || (number.is_static() && std::in_range<std::int32_t>(number.size()));
  };
  const std::size_t operands = node.operator_name().starts_with("Reduce") ? 1 : node.input_count();
  for (std::size_t i = 0; i < operands; ++i) {
    if (!node.has_input(i)) continue;
    const std::optional<std::vector<Dim>> elements = node.elements(i);
    if (!elements || !std::ranges::all_of(*elements, is_small)) return true;
  }
  return false;
}

inline void sign_by_comparing(Rewrite& node) {
  const auto is = [&](std::string_view comparison) {
    return node.cast(node.op(comparison, {node.input(0), node.integer(0)}), DataType::Int64);
  };
  node.replace({node.op("Sub", {is("Greater"), is("Less")})});
}

/// ArgMax and ArgMin compare rightly. They need an element, so an axis that may be empty gets the neutral one.
inline void extreme_by_position(Rewrite& node) {
  const bool is_max = node.call.name == "ReduceMax";
  ValueId y = node.input(0);
  Integers axes = node.has_input(1) ? integers_of(node.require_constant(1)) : Integers{};
  if (const Attribute* listed = node.attribute("axes")) axes.assign(listed->as_ints().begin(), listed->as_ints().end());
  if (axes.empty()) {
    if (node.attribute("noop_with_empty_axes") != nullptr && node.flag("noop_with_empty_axes"))
      node.refuse({"of no axes"});
    axes.resize(node.rank(y));
    std::iota(axes.begin(), axes.end(), 0);
  }
  axes = from_front(node, axes, y);
  for (const std::int64_t axis : axes) {
    if (const Dim size = node.dim(y, axis); !size.is_static() || size == 0) {
      Integers pads(2 * node.rank(y), 0);
      pads[node.rank(y) + static_cast<std::size_t>(axis)] = 1;
      y = node.op("Pad", {y, node.integers(pads), node.integer(is_max ? INT64_MIN : INT64_MAX)});
    }
    y = node.op("GatherElements", {y, node.op(is_max ? "ArgMax" : "ArgMin", {y}, {{"axis", axis}})}, {{"axis", axis}});
  }
  node.replace({node.flag("keepdims") || axes.empty() ? y : node.op("Squeeze", {y, node.integers(axes)})});
}

inline bool counts_empty_from_back(const JudgedNode& node) {
  if (!is_empty(node)) return false;
  const auto is_negative = [](std::int64_t axis) { return axis < 0; };
  return node.int_attribute("axis") < 0 || std::ranges::any_of(node.ints_attribute("axes"), is_negative) ||
         (node.has_input(1) && std::ranges::any_of(node.integers(1).value_or(Integers{}), is_negative));
}

inline void count_all_from_front(Rewrite& node) {
  const ValueId x = node.input(0);
  count_from_front(node, "axis", x);
  count_from_front(node, "axes", x);
  if (node.has_input(1)) node.set_input(1, node.integers(from_front(node, integers_of(node.require_constant(1)), x)));
}

inline bool lacks_reduction(const JudgedNode& node) {
  const std::string_view reduction = node.string_attribute("reduction", "none");
  const bool is_extreme = reduction == "max" || reduction == "min";
  switch (node.dtype(0)) {
    case DataType::Float16: return is_extreme ? node.operator_name() == "ScatterND" : reduction != "none";
    case DataType::BFloat16: return reduction != "none";
    case DataType::Bool:
    case DataType::String: return is_extreme;
    default: return false;
  }
}

inline bool is_float16_reduction(const JudgedNode& node) {
  return node.dtype(0) == DataType::Float16 && node.string_attribute("reduction", "none") != "none";
}

inline void binarize_by_comparing(Rewrite& node) {
  const ValueId x = node.input(0);
  node.replace({node.cast_like(node.op("Greater", {x, node.literal_like(node.float_attribute("threshold"), x)}), x)});
}

inline bool is_one_string(const Attribute& attribute) {
  if (attribute.kind() != AttributeKind::Tensor) return false;
  return attribute.as_tensor().dtype() == DataType::String && attribute.as_tensor().element_count() == 1;
}

inline void strings_without_tensors(Rewrite& node) {
  for (const Attribute& given : std::vector(node.call.attributes)) {
    if (!is_one_string(given)) continue;
    const std::span<const std::string> strings = given.as_tensor().strings();
    const std::string role = given.name().substr(0, given.name().find('_'));
    node.drop(given.name());
    node.set(role == "default" ? Attribute("default_string", strings[0]) : Attribute(role + "_strings", strings));
  }
}

inline constexpr std::string_view reductions =
    "ArgMax ArgMin ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
    "ReduceSumSquare";
inline constexpr std::string_view misorders = "may misorder int64 numbers that do not fit in 32 bits";
inline constexpr std::string_view no_reduction = "has no such reduction for this element type";

inline constexpr KnownFault faults[] = {
    {reductions, since(17), "passes over a negative axis of an empty input", counts_empty_from_back,
     count_all_from_front},
    {"TopK", every_release, "crashes on an empty batch", is_empty},
    {"ScatterElements ScatterND", every_release, no_reduction, lacks_reduction},
    {"ScatterElements", up_to(17), no_reduction, is_float16_reduction},
    {"TensorScatter", every_release, "crashes on strings",
     [](const JudgedNode& node) { return node.dtype(0) == DataType::String; }},
    {"Bernoulli", every_release, "gives 1 with the chance that should give 0",
     [](const JudgedNode& /*node*/) { return true; }},
    {"Clip Max Min", since(21), misorders, may_hold_large_int64, nullptr, "", Severity::Warning},
    {"ReduceMax ReduceMin", since(21), misorders, may_hold_large_int64, extreme_by_position, "", Severity::Warning},
    {"Sign", since(21), misorders, may_hold_large_int64, sign_by_comparing, "", Severity::Warning},
    {"LabelEncoder", since(26), "refuses a tensor of one string as an attribute when it optimizes",
     [](const JudgedNode& node) { return std::ranges::any_of(node.facts().attributes, is_one_string); },
     strings_without_tensors, "ai.onnx.ml"},
    {"Binarizer", every_release, "fails on NaN", [](const JudgedNode& node) { return is_floating(node.dtype(0)); },
     binarize_by_comparing, "ai.onnx.ml", Severity::Warning},
};

}  // namespace ort_tensor_faults

ONNXDET_API FaultTable tensor_faults() { return ort_tensor_faults::faults; }

}  // namespace onnxdet::inline v1::detail
