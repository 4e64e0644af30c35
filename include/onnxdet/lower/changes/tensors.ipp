// Operators that index, cut, pad or reshape.
#pragma once

#include <algorithm>
#include <limits>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/common.hpp"
#include "onnxdet/lower/adapt.hpp"
#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail {
namespace tensor_adapters {

inline bool may_be_negative(const Tensor* indices) {
  if (indices == nullptr) return true;
  const Integers values = integers_of(indices->cast(DataType::Int64));
  return any_of(values, [](std::int64_t index) { return index < 0; });
}

/// 1 where an int64 is negative, and 0 elsewhere. Opsets 7 and 8 have no Where and compare only floats, but the sign
/// survives a cast.
inline ValueId count_negative(Rewrite& node, ValueId indices) {
  const ValueId zero = node.emitter.literal(Tensor::scalar(0.0F));
  return node.cast(node.op("Less", {node.cast(indices, DataType::Float), zero}), DataType::Int64);
}

/// Before 11 no index counts from the end. `size` is an int64 scalar.
inline ValueId wrap(Rewrite& node, ValueId given, ValueId size) {
  if (node.emitter.constant(given) != nullptr && node.emitter.constant(size) != nullptr) {
    const Tensor indices = node.emitter.constant(given)->cast(DataType::Int64);
    Integers values = integers_of(indices);
    const std::int64_t count = std::max<std::int64_t>(integers_of(*node.emitter.constant(size))[0], 0);
    for (std::int64_t& index : values) index += index < 0 ? count : 0;
    return node.emitter.literal(Tensor::of(values, indices.shape()));
  }
  const ValueId wide = node.cast(given, DataType::Int64);
  return node.op("Add", {wide, node.op("Mul", {count_negative(node, wide), size})});
}

inline void index_from_front(Rewrite& node) {
  count_from_front(node, "axis", node.input(0));
  if (!may_be_negative(node.constant(1))) return;
  node.set_input(1, wrap(node, node.input(1), node.size_of(node.input(0), node.int_attribute("axis"))));
}

inline void one_hot_from_front(Rewrite& node) {
  if (node.int_attribute("axis") != -1) count_from_front(node, "axis", node.input(0), 1);
  if (!may_be_negative(node.constant(0))) return;
  const Tensor* depth = node.constant(1);
  const ValueId size = depth != nullptr
                           ? node.emitter.literal(depth->cast(DataType::Int64).reshape({}))
                           : node.op("Reshape", {node.cast(node.input(1), DataType::Int64), node.integers({})});
  const ValueId wrapped = wrap(node, node.input(0), size);
  node.set_input(0, wrapped);
  if (!may_be_negative(node.constant(0))) return;
  // An index that is still negative is out of range, but onnxruntime would wrap it once more. It becomes the depth.
  const ValueId shift = node.op("Mul", {count_negative(node, wrapped), node.op("Sub", {size, wrapped})});
  node.set_input(0, node.op("Add", {wrapped, shift}));
}

inline void as_scatter(Rewrite& node) {
  index_from_front(node);
  node.replace(adapt(node.emitter, {"Scatter", node.call.inputs, node.call.attributes}, 9));
}

inline void as_scatter_elements(Rewrite& node) {
  node.replace({node.op("ScatterElements", node.call.inputs, node.call.attributes)});
}

inline void refuse_extreme_reductions(Rewrite& node) {
  const std::string reduction = node.string_attribute("reduction");
  if (reduction == "max" || reduction == "min") node.refuse({"with reduction ", quote(reduction)});
}

/// The two modes differ only in the order of the channels.
inline void reorder_channels(Rewrite& node) {
  constexpr std::int64_t most_channels = 1 << 20;
  if (node.string_attribute("mode") != "CRD") return;
  const Dim channels = node.dim(node.input(0), 1);
  const Dim block = Dim::integer(node.int_attribute("blocksize")) * node.int_attribute("blocksize");
  if (!channels.is_static() || channels.size() > most_channels || !block.is_static() || block == 0) {
    node.refuse({"with mode 'CRD' on ", channels, " channels"});
  }
  Integers order;
  const std::int64_t step = block.size();
  for (std::int64_t offset = 0; offset < std::min(step, channels.size()); ++offset) {
    for (std::int64_t i = 0; i < channels.size() / step; ++i) order.push_back(i * step + offset);
  }
  node.set_input(0, node.op("Gather", {node.input(0), node.integers(order)}, {{"axis", 1}}));
  node.drop("mode");
}

/// `allowzero` matters only to a target that holds a 0, which only empty data can fill.
inline void require_no_zero(Rewrite& node) {
  if (!node.flag("allowzero")) return node.drop("allowzero");
  const Shape* data = node.known_shape(node.input(0));
  bool may_hold_zero = data == nullptr || !data->is_static() || data->element_count() == 0;
  if (const Tensor* target = node.known(1)) {
    const Integers sizes = integers_of(*target);
    may_hold_zero = has_item(sizes, 0);
  } else if (may_hold_zero) {
    node.refuse({"with 'allowzero' on data that may be empty (if it never is, convert with --assume-nonempty)"});
  }
  if (!may_hold_zero) node.drop("allowzero");
}

inline void slice_whole_shape(Rewrite& node) {
  const std::int64_t start = node.int_attribute("start");
  const bool has_end = node.attribute("end") != nullptr;
  if (start == 0 && !has_end) return;
  const std::int64_t end = has_end ? node.int_attribute("end") : std::numeric_limits<std::int64_t>::max();
  node.call.attributes.clear();
  node.replace({node.op("Slice", {node.resume()[0], node.integers({start}), node.integers({end})})});
}

inline void pad_all_axes(Rewrite& node) {
  if (!node.has_input(3)) return;
  const std::size_t rank = node.rank(node.input(0));
  const std::vector<std::size_t> axes = resolve_axes(integers_of(node.require_constant(3)), rank);
  node.set_input(
      1, spread(node, node.input(1), starts_and_ends(axes, rank), node.integers(Integers(2 * rank, 0)), 2 * rank));
  node.set_input(3, ValueId::none);
}

/// Negative padding crops. Either way the odd element goes to the end, as Div rounds towards zero.
inline void pad_to_size(Rewrite& node) {
  const ValueId x = node.input(0);
  ValueId sizes = node.op("Shape", {x});
  ValueId axes = ValueId::none;
  if (node.attribute("axes") != nullptr) {
    axes = node.emitter.literal(Tensor::of(node.value_of("axes").as_ints()));
    sizes = node.op("Gather", {sizes, axes});
  }
  const ValueId growth = node.op("Sub", {node.cast(node.input(1), DataType::Int64), sizes});
  const ValueId before = node.op("Div", {growth, node.integer(2)});
  const ValueId pads = node.op("Concat", {before, node.op("Sub", {growth, before})}, {{"axis", 0}});
  node.replace({node.op("Pad", {x, pads, ValueId::none, axes})});
}

inline void refuse_wrap(Rewrite& node) {
  if (node.string_attribute("mode") == "wrap") node.refuse({"with mode 'wrap'"});
}

/// Before 18 a Split without sizes must come out even.
inline void state_sizes(Rewrite& node) {
  if (node.attribute("num_outputs") == nullptr) return;
  node.drop("num_outputs");
  const auto parts = static_cast<std::int64_t>(node.call.output_count);
  const std::int64_t axis = node.int_attribute("axis");
  const Dim size = node.dim(node.input(0), axis);
  if (parts == 1 || (!size.is_unknown() && size / parts * parts == size)) return;
  if (size.is_static()) {
    Integers sizes(node.call.output_count, size.size() / parts + 1);
    sizes.back() = size.size() % parts - (parts - 1) + size.size() / parts;
    // A split that cannot work must still fail only when it runs: its branch may never be taken.
    if (sizes.back() >= 0) return node.set_input(1, node.integers(sizes));
  }
  const ValueId total = node.size_of(node.input(0), axis);
  const ValueId all_but_one = node.integers({parts - 1});
  const ValueId part = node.op("Div", {node.op("Add", {total, all_but_one}), node.integers({parts})});
  std::vector<ValueId> sizes(node.call.output_count, part);
  sizes.back() = node.op("Sub", {total, node.op("Mul", {part, all_but_one})});
  node.set_input(1, node.op("Concat", sizes, {{"axis", 0}}));
}

/// onnxruntime splits an empty axis by sizes, but not by `num_outputs`.
inline void state_output_count(Rewrite& node) {
  if (node.has_input(1) && node.dim(node.input(1), 0) != 0) return;
  const Attribute* axis = node.attribute("axis");
  const bool is_readable = axis == nullptr || !axis->is_reference();
  if (is_readable && !proven_different(node.dim(node.input(0), node.int_attribute("axis")), 0)) {
    const auto parts = static_cast<std::int64_t>(node.call.output_count);
    const ValueId part = compute(node, "Div", {node.size_of(node.input(0), node.int_attribute("axis")), parts});
    const std::vector<ValueId> sizes(node.call.output_count, list_of(node, {part}));
    return node.set_input(1, node.op("Concat", sizes, {{"axis", 0}}));
  }
  node.set_input(1, ValueId::none);
  node.set({"num_outputs", node.call.output_count});
}

inline constexpr Change changes[] = {
    {11, "DepthToSpace", reorder_channels},
    {11, "Gather", index_from_front},
    {11, "OneHot", one_hot_from_front},
    {11, "Scatter", nullptr, as_scatter_elements},
    {11, "ScatterElements", as_scatter},
    {14, "Reshape", require_no_zero},
    {15, "Shape", slice_whole_shape},
    {18, "CenterCropPad", pad_to_size},
    {18, "Pad", pad_all_axes},
    {18, "ScatterElements ScatterND", refuse_extreme_reductions},
    {18, "Split", state_sizes, state_output_count},
    {19, "Pad", refuse_wrap},
};

}  // namespace tensor_adapters

ONNXDET_API ChangeTable tensor_changes() { return tensor_adapters::changes; }

}  // namespace onnxdet::inline v1::detail
