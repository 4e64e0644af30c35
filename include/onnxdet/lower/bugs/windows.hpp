// Bugs of the operators that slide a window: convolutions and pools.
#pragma once

#include <algorithm>
#include <vector>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/known_tensor.hpp"
#include "onnxdet/lower/bugs/known_bug.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail::window_bugs {

/// One spatial axis. The numbers are Dims because they may be unknown, and their arithmetic cannot overflow.
struct Axis {
  Dim size;
  Dim span;  ///< Of one window.
  Dim stride;
  Dim dilation;

  /// What SAME needs on both sides together. It is negative where the last window ends before the input does.
  Dim padding() const { return stride == 1 ? span - 1 : (size - 1) / stride * stride + span - size; }
  /// The least that it can be at any size.
  Dim least_padding() const { return padding().is_static() ? padding() : span - stride; }
};

inline bool is_below(const Dim& number, std::int64_t bound) { return number.is_static() && number.size() < bound; }

inline std::size_t weights_of(std::string_view name) { return name == "QLinearConv" ? 3 : 1; }

/// Empty if the number of axes is not known.
inline std::vector<Axis> axes_of(std::span<const Attribute> attributes, const Type* data, const Type* weights) {
  const auto list = [&](std::string_view name) {
    const Attribute* given = find_attribute(attributes, name);
    return given != nullptr ? given->as_ints() : std::span<const std::int64_t>();
  };
  const auto item = [&](std::string_view name, std::size_t i) {
    return Dim::integer(i < list(name).size() ? list(name)[i] : 1);
  };
  const auto rank = [](const Type* type) {
    return type != nullptr && type->shape().is_ranked() ? type->shape().rank() : 0;
  };
  const auto size = [&](const Type* type, std::size_t i) {
    return i + 2 < rank(type) ? type->shape()[i + 2] : Dim::unknown();
  };
  std::vector<Axis> axes;
  for (std::size_t i = 0; i + 2 < std::max({list("kernel_shape").size() + 2, rank(data), rank(weights)}); ++i) {
    const Dim kernel = list("kernel_shape").empty() ? size(weights, i) : item("kernel_shape", i);
    axes.push_back(
        {size(data, i), (kernel - 1) * item("dilations", i) + 1, maximum(item("strides", i), 1), item("dilations", i)});
  }
  return axes;
}

inline std::vector<Axis> axes_of(const JudgedNode& node) {
  const std::size_t weights = weights_of(node.operator_name());
  return axes_of(node.facts().attributes, &node.type(0), node.has_input(weights) ? &node.type(weights) : nullptr);
}

inline bool is_same(const JudgedNode& node) { return node.string_attribute("auto_pad").starts_with("SAME"); }

inline bool is_same_and_dilated(const JudgedNode& node) {
  return is_same(node) &&
         std::ranges::any_of(node.ints_attribute("dilations"), [](std::int64_t step) { return step != 1; });
}

inline bool is_same_and_spread(const JudgedNode& node) {
  return is_same(node) &&
         std::ranges::any_of(axes_of(node), [](const Axis& axis) { return axis.dilation != 1 && axis.span != 1; });
}

/// The runtime does not stop the padding at zero, so it moves the first window into the input. Its rounding hides that
/// down to a padding of `Harmless`, and one further with SAME_LOWER.
template <int Harmless>
bool is_same_and_shifted(const JudgedNode& node) {
  if (!is_same(node)) return false;
  const std::int64_t harmless = node.string_attribute("auto_pad") == "SAME_UPPER" ? Harmless : Harmless - 1;
  return std::ranges::any_of(axes_of(node), [&](const Axis& axis) { return is_below(axis.least_padding(), harmless); });
}

/// The kernel for the older opsets counts rightly.
inline bool is_same_and_counted(const JudgedNode& node) {
  return node.version() >= 19 && is_same(node) && node.int_attribute("count_include_pad") != 0 &&
         any_of(axes_of(node), [](const Axis& axis) { return !is_below(axis.padding(), 1); });
}

/// What a window ignores, or counts as it should.
inline ValueId neutral_element(Rewrite& node) {
  const std::string_view name = node.call.name;
  if (node.call.output_count > 1 || (name == "AveragePool" && node.int_attribute("count_include_pad") == 0))
    node.refuse({"with this padding on sizes that are not known"});
  if (name == "ConvInteger" || name == "QLinearConv") return node.input(2);
  if (name != "MaxPool") return ValueId::none;
  const DataType dtype = node.dtype(node.input(0));
  const Tensor lowest = is_floating(dtype) ? infinite_float(true) : Tensor::scalar(dtype == DataType::Int8 ? -128 : 0);
  return node.literal_like(lowest, node.input(0));
}

/// Each axis gets `max(span - 1 - (size - 1) % stride, 0)`, all in one vector.
inline void pad_as_it_runs(Rewrite& node, const std::vector<Axis>& axes, bool more_before) {
  Integers strides{1, 1};
  Integers steps{0, 0};
  Integers reaches{0, 0};
  for (const Axis& axis : axes) {
    strides.push_back(axis.stride.size());
    steps.push_back(axis.stride.size() - 1);
    reaches.push_back(axis.span.size() - 1);
  }
  const ValueId sizes = node.op("Shape", {node.input(0)});
  const ValueId left_over = node.op("Mod", {node.op("Add", {sizes, node.integers(steps)}), node.integers(strides)});
  const ValueId total = node.op("Max", {node.op("Sub", {node.integers(reaches), left_over}), node.integer(0)});
  const ValueId less = node.op("Div", {total, node.integer(2)});
  const ValueId more = node.op("Sub", {total, less});
  const ValueId pads = node.op("Concat", {more_before ? more : less, more_before ? less : more}, {{"axis", 0}});
  node.set_input(0, node.op("Pad", {node.input(0), pads, neutral_element(node)}));
}

inline void state_padding(Rewrite& node) {
  const std::size_t weights = weights_of(node.call.name);
  const std::vector<Axis> axes = axes_of(node.call.attributes, node.emitter.type(node.input(0)),
                                         node.has_input(weights) ? node.emitter.type(node.input(weights)) : nullptr);
  if (axes.empty()) node.refuse({"on a value of unknown rank"});
  const bool more_before = node.string_attribute("auto_pad") == "SAME_LOWER";
  node.drop("auto_pad");
  node.drop("ceil_mode");
  Integers pads(2 * axes.size(), 0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Dim total = axes[i].span == 1 ? 0 : maximum(axes[i].padding(), 0);
    if (!total.is_static()) return pad_as_it_runs(node, axes, more_before);
    pads[i] = (total.size() + (more_before ? 1 : 0)) / 2;
    pads[i + axes.size()] = total.size() - pads[i];
  }
  node.set({"pads", pads});
}

/// It pools images whose channels fill whole vectors with the kernel of the opsets before 19.
inline bool counts_overhang_in_blocks(const JudgedNode& node) {
  constexpr int first_without_overhang = 19;
  constexpr std::int64_t smallest_block = 8;
  if (node.opset < first_without_overhang || !node.has_rank(0, 4) || node.dtype(0) == DataType::Double || is_same(node))
    return false;
  if (node.int_attribute("ceil_mode") == 0 || node.int_attribute("count_include_pad") == 0) return false;
  const Dim& channels = node.shape(0)[1];
  if (!channels.is_static() || channels.size() % smallest_block != 0) return false;
  const std::vector<Axis> axes = axes_of(node);
  const std::span<const std::int64_t> pads = node.ints_attribute("pads");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Dim room =
        axes[i].size - axes[i].span + (pads.size() == 4 ? Dim::integer(pads[i]) + Dim::integer(pads[i + 2]) : 0);
    if (axes[i].stride != 1 && !proven_equal(room / axes[i].stride * axes[i].stride, room)) return true;
  }
  return false;
}

/// It has no such kernel for volumes.
inline void pool_as_volume(Rewrite& node) {
  for (const std::string_view name : {"dilations", "kernel_shape", "pads", "strides"}) {
    if (node.attribute(name) == nullptr) continue;
    const Attribute given = node.value_of(name);
    Integers list(given.as_ints().begin(), given.as_ints().end());
    if (name == "pads") list.insert(list.begin() + 2, 0);
    list.insert(list.begin(), name == "pads" ? 0 : 1);
    node.set({name, list});
  }
  const ValueId volume = node.op("Unsqueeze", {node.input(0), node.integers({2})});
  const ValueId pooled = node.emitter.emit(node.call.name, {&volume, 1}, node.call.attributes, 1)[0];
  node.replace({node.op("Squeeze", {pooled, node.integers({2})})});
}

// The optimizer makes a Pad of zeros part of a pool's own padding.

/// The amounts before each axis and then after each. Empty if the pool has no such Pad, and unknown where the runtime
/// may fold what inference does not follow.
inline std::vector<Dim> absorbed_padding(const JudgedNode& node) {
  if (node.string_attribute("auto_pad") != "NOTSET") return {};
  Traced pad = node.operand(0);
  if (pad.is("Cast")) pad = pad.operand(0);
  if (!pad.is("Pad")) return {};
  const Attribute* mode = pad.attribute("mode", AttributeKind::String);
  const Attribute* value = pad.attribute("value", AttributeKind::Float);
  if ((mode != nullptr && mode->as_string() != "constant") ||
      (value != nullptr && AttributeAccess::float_bits(*value) != 0) ||
      (pad.input(2) && !pad.input(2).may_fold_to(0)) || (pad.input(1) && !pad.input(1).is_foldable())) {
    return {};
  }
  const std::size_t rank = node.ints_attribute("kernel_shape").size() + 2;
  const std::optional<Tensor> given = known_tensor(pad.input(1).facts());
  if (pad.input(1) && (!given || given->dtype() != DataType::Int64)) return std::vector(2 * rank, Dim::unknown());
  const std::span<const std::int64_t> listed = pad.ints_attribute("pads");
  const Integers pads = given ? integers_of(*given) : Integers(listed.begin(), listed.end());
  if (pads.size() != 2 * rank || pads == Integers(2 * rank, 0) ||
      any_of(pads, [](std::int64_t amount) { return amount < 0; }))
    return {};
  if (pads[0] != 0 || pads[1] != 0 || pads[rank] != 0 || pads[rank + 1] != 0) return {};
  std::vector<Dim> amounts;
  for (const std::int64_t amount : pads) amounts.push_back(Dim::integer(amount));
  return amounts;
}

inline bool absorbs_window_of_padding(const JudgedNode& node) {
  const std::vector<Dim> added = absorbed_padding(node);
  const std::span<const std::int64_t> kernel = node.ints_attribute("kernel_shape");
  const std::span<const std::int64_t> own = node.ints_attribute("pads");
  for (std::size_t i = 0; i < 2 * kernel.size() && !added.empty(); ++i) {
    const Dim total = added[i + (i < kernel.size() ? 2 : 4)] + Dim::integer(i < own.size() ? own[i] : 0);
    if (!is_below(total, kernel[i % kernel.size()])) return true;
  }
  return false;
}

/// A maximum passes over its padding, and no window of `ceil_mode` starts in it.
inline bool absorbs_zeros_that_count(const JudgedNode& node) {
  if (absorbed_padding(node).empty()) return false;
  if (node.int_attribute("ceil_mode") != 0) return true;
  const Traced padded = node.operand(0).is("Cast") ? node.operand(0).operand(0).operand(0) : node.operand(0).operand(0);
  const bool is_never_negative =
      padded.dtype() == DataType::UInt8 || padded.is("Abs Exp HardSigmoid Relu Sigmoid Softplus") ||
      (padded.is("Clip") && padded.input(1).number() == 0 && padded.input(2).number().value_or(-1) >= 0);
  return node.operator_name() == "MaxPool" && !is_never_negative;
}

/// The optimizer leaves a pool with `auto_pad` alone, and VALID costs nothing where it means the same.
inline void keep_pad_apart(Rewrite& node) {
  const Attribute* pads = node.attribute("pads");
  const bool has_padding = pads != nullptr && any_of(pads->as_ints(), [](std::int64_t amount) { return amount != 0; });
  if (has_padding || (node.attribute("ceil_mode") != nullptr && node.flag("ceil_mode"))) return barrier_before<0>(node);
  node.drop("pads");
  node.set({"auto_pad", "VALID"});
}

inline constexpr std::string_view convolutions = "Conv ConvInteger QLinearConv";
inline constexpr std::string_view pools = "AveragePool LpPool MaxPool";
inline constexpr std::string_view counts_overhang =
    "counts what a window overhangs as padding, where it pools channels in blocks";
inline constexpr std::string_view misplaces =
    "misplaces the windows of SAME padding where the stride is longer than they are";

using enum Harm;

inline constexpr KnownBug rows[] = {
    {"same-dilated", convolutions, every_release, Fails, "fails on SAME padding with dilations", is_same_and_dilated,
     state_padding},
    {"same-strided", convolutions, up_to(19), Wrong, misplaces, is_same_and_shifted<-1>, state_padding},
    {"same-strided", convolutions, since(20), Wrong, misplaces, is_same_and_shifted<-2>, state_padding},
    {"same-dilated", pools, every_release, Wrong, "pads for SAME as if there were no dilations", is_same_and_spread,
     state_padding},
    {"same-strided", pools, every_release, Wrong, misplaces, is_same_and_shifted<-1>, state_padding},
    {"same-strided", "MaxPool", since(30), Fails, "fails on SAME padding where the stride is longer than the windows",
     [](const JudgedNode& node) {
       return is_same(node) &&
              any_of(axes_of(node), [](const Axis& axis) { return is_below(axis.least_padding(), 0); });
     },
     state_padding},
    {"same-counted", "AveragePool", between(21, 24), Wrong,
     "does not count all of SAME padding, in spite of 'count_include_pad'", is_same_and_counted, state_padding},
    {"pool-overhang", "AveragePool", up_to(20), WrongIfOptimized, counts_overhang, counts_overhang_in_blocks,
     pool_as_volume},
    {"pool-overhang", "AveragePool", between(25, 27), WrongIfOptimized, counts_overhang, counts_overhang_in_blocks,
     pool_as_volume},
    {"pad-into-pool", "AveragePool MaxPool", since(17), WrongIfOptimized,
     "takes the zeros of the Pad before it for its own padding", absorbs_zeros_that_count, keep_pad_apart},
    {"pad-into-pool", "AveragePool MaxPool", since(20), FailsIfOptimized,
     "fuses the Pad before it, and refuses padding as wide as a window", absorbs_window_of_padding, keep_pad_apart},
};

}  // namespace onnxdet::inline v1::detail::window_bugs
