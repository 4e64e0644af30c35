// Bugs of the operators that compare, reduce, scatter and draw elements.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/lower/bugs/known_bug.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail::tensor_bugs {

/// What an int64 is known to be, from best to worst.
enum class Magnitude : std::uint8_t {
  Size,   ///< Computed from sizes, positions and small constants.
  Small,  ///< It fits in 32 bits, but a sum or product may not.
  Any,
};

inline bool is_small(const Tensor& constant) {
  if (!is_integer(constant.dtype()) && !is_floating(constant.dtype())) return constant.dtype() == DataType::Bool;
  return all_of(element_bits(constant), [&](std::uint64_t bits) {
    // The largest and the smallest int64 stand for "no bound", and share their upper half with no size.
    const bool is_no_bound = constant.dtype() == DataType::Int64 && bits - INT64_MAX <= 1;
    return is_no_bound || encode(decode(constant.dtype(), bits), DataType::Int32).fit != Fit::Overflow;
  });
}

/// Follows a value back to the sizes, positions and constants that it is made of.
class Magnitudes {
 public:
  Magnitude of(const Traced& value) {
    if (!value) return Magnitude::Size;
    if (const Magnitude* known = seen_.find(value.id())) return *known;
    if (!seen_.insert(value.id(), Magnitude::Any) || seen_.size() > most_traced_nodes) return Magnitude::Any;
    const Magnitude found = trace(value);
    return seen_[value.id()] = found;
  }

 private:
  Magnitude trace(const Traced& value) {
    using enum Magnitude;
    if (value.is("ArgMax ArgMin NonMaxSuppression NonZero Shape Size")) return Size;
    if (value.is("TopK") && value.dtype() != value.input(0).dtype()) return Size;
    const InputFacts known = value.facts();
    if (known.constant != nullptr && (value.dtype() == DataType::Int64 || known.constant->element_count() == 1))
      return is_small(*known.constant) ? Size : Any;
    const auto is_small_size = [](const Dim& size) {
      return size.is_static() ? is_small(Tensor::scalar(size.size())) : !size.is_unknown();
    };
    if (known.elements != nullptr && all_of(*known.elements, is_small_size)) return Size;
    if (value.is("ConstantOfShape")) {
      const Attribute* filling = value.attribute("value", AttributeKind::Tensor);
      return filling == nullptr || is_small(filling->as_tensor()) ? Size : Any;
    }
    if (value.is("Cast CastLike") && value.input(0).dtype() != DataType::Int64) {
      const DataType from = value.input(0).dtype().value_or(DataType::Double);
      if (from == DataType::Bool || (is_integer(from) && facts_of(from).bits < 32)) return Size;
      if (from == DataType::Int32) return std::min(of(value.input(0)), Small);
    }
    const bool is_arithmetic = value.is("Abs Add Ceil CumSum Floor Log Mul Neg ReduceSum Round Sign Sqrt Sub");
    const bool reads_all = is_arithmetic || value.is("Clip Concat Div Max Min Mod Range Where");
    if (!reads_all && !value.is("Cast CastLike Expand Flatten Gather GatherElements GatherND Identity ReduceMax "
                                "ReduceMin Reshape Slice Split Squeeze Tile Transpose Trilu Unsqueeze")) {
      return Any;
    }
    Magnitude worst = Size;
    for (std::size_t i = value.is("Where") ? 1 : 0; i < (reads_all ? value.input_count() : 1) && worst != Any; ++i)
      worst = std::max(worst, of(value.input(i)));
    return is_arithmetic && worst != Size ? Any : worst;
  }

  HashMap<ValueId, Magnitude> seen_;
};

/// Two numbers with the same upper half are compared as if their lower halves had a sign. Sizes are too small for that.
inline bool may_hold_large_int64(const JudgedNode& node) {
  if (node.dtype(0) != DataType::Int64) return false;
  const bool is_pairwise = is_among(node.operator_name(), "Clip Max Min");
  bool is_large = false;
  bool compares = !is_pairwise;
  for (std::size_t i = 0; i < (is_pairwise ? node.input_count() : 1); ++i) {
    if (!node.has_input(i)) continue;
    const Traced operand = node.input(i);
    is_large |= !operand || Magnitudes().of(operand) == Magnitude::Any;
    compares |= !operand || operand.id() != node.input(0).id();
  }
  return is_large && compares;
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

using enum Harm;

inline constexpr KnownBug rows[] = {
    {"empty-negative-axis", reductions, since(17), Wrong, "passes over a negative axis of an empty input",
     counts_empty_from_back, count_all_from_front},
    {"top-k-empty", "TopK", up_to(30), Fails, "crashes on an empty batch", is_empty},
    {"scatter-reduction", "ScatterElements ScatterND", every_release, Fails, no_reduction, lacks_reduction},
    {"scatter-reduction", "ScatterElements", up_to(17), Fails, no_reduction, is_float16_reduction},
    {"scatter-strings", "TensorScatter", every_release, Fails, "crashes on strings",
     [](const JudgedNode& node) { return node.dtype(0) == DataType::String; }},
    {"bernoulli", "Bernoulli", every_release, Wrong, "gives 1 with the chance that should give 0", always,
     as_before_it_came},
    {"int64-order", "Clip Max Min", since(21), Wrong, misorders, may_hold_large_int64, as_before<12>, "",
     Severity::Warning},
    {"int64-order", "ReduceMax ReduceMin", since(21), Wrong, misorders, may_hold_large_int64, extreme_by_position, "",
     Severity::Warning},
    {"int64-order", "Sign", since(21), Wrong, misorders, may_hold_large_int64, sign_by_comparing, "",
     Severity::Warning},
    {"int64-sums", "ReduceL1 ReduceProd ReduceSum", since(27), Rounds,
     "adds and multiplies int64 numbers as doubles, which hold 53 bits", may_hold_large_int64, nullptr, "",
     Severity::Warning},
    {"one-string-tensor", "LabelEncoder", between(25, 26), FailsIfOptimized,
     "refuses a tensor of one string as an attribute when it optimizes",
     [](const JudgedNode& node) { return std::ranges::any_of(node.facts().attributes, is_one_string); },
     strings_without_tensors, "ai.onnx.ml"},
    {"binarizer-nan", "Binarizer", every_release, Fails, "fails on NaN",
     [](const JudgedNode& node) { return is_floating(node.dtype(0)); }, binarize_by_comparing, "ai.onnx.ml",
     Severity::Warning},
};

}  // namespace onnxdet::inline v1::detail::tensor_bugs
