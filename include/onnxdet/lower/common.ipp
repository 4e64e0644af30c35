#pragma once

#include <numeric>
#include <optional>

#include "onnxdet/infer/common.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail {
namespace extents {

/// Unknown unless it is a constant.
inline Dim number_in(const Rewrite& node, const Extent& extent) {
  if (extent.value == ValueId::none) return Dim::integer(extent.number);
  const Tensor* held = node.emitter.constant(extent.value);
  return held != nullptr ? Dim::integer(integers_of(*held)[0]) : Dim::unknown();
}

}  // namespace extents

ONNXDET_API Integers from_front(const Rewrite& node, Integers axes, ValueId value, std::size_t added) {
  for (std::int64_t& axis : axes) {
    if (axis < 0) axis = static_cast<std::int64_t>(resolve_axis(axis, node.rank(value) + added));
  }
  return axes;
}

ONNXDET_API void count_from_front(Rewrite& node, std::string_view attribute, ValueId value, std::size_t added) {
  if (node.attribute(attribute) == nullptr) return;
  const Attribute given = node.value_of(attribute);
  if (given.kind() == AttributeKind::Int) {
    node.set({attribute, from_front(node, {given.as_int()}, value, added)[0]});
  } else {
    node.set({attribute, from_front(node, Integers(given.as_ints().begin(), given.as_ints().end()), value, added)});
  }
}

ONNXDET_API ValueId spread(Rewrite& node, ValueId given, std::span<const std::size_t> places, ValueId rest,
                           std::size_t size) {
  Integers sources(size);
  std::iota(sources.begin(), sources.end(), 0);
  for (std::size_t i = 0; i < places.size(); ++i) sources[places[i]] = static_cast<std::int64_t>(size + i);
  // Before 11 the result may have to become an attribute.
  const Tensor* known = node.target() < 11 ? node.emitter.known(given) : node.emitter.constant(given);
  const std::optional<Tensor> items = known != nullptr ? std::optional(*known) : std::nullopt;
  if (!items || node.emitter.constant(rest) == nullptr) {
    return node.op("Gather", {node.op("Concat", {rest, given}, {{"axis", 0}}), node.integers(sources)});
  }
  const std::vector<std::uint64_t> elements = element_bits(*items);
  if (elements.size() != places.size()) {
    fail(ErrorCode::ShapeMismatch, {"expected ", places.size(), " elements for the axes, but got ", elements.size()});
  }
  std::vector<std::uint64_t> all = element_bits(*node.emitter.constant(rest));
  for (std::size_t i = 0; i < places.size(); ++i) all[places[i]] = elements[i];
  return node.emitter.literal(tensor_from_bits(items->dtype(), {size}, all));
}

ONNXDET_API std::vector<std::size_t> starts_and_ends(std::span<const std::size_t> axes, std::size_t rank) {
  std::vector<std::size_t> places(axes.begin(), axes.end());
  for (const std::size_t axis : axes) places.push_back(rank + axis);
  return places;
}

ONNXDET_API ValueId compute(Rewrite& node, std::string_view operation, std::initializer_list<Extent> pair) {
  const Extent& first = pair.begin()[0];
  const Extent& second = pair.begin()[1];
  const Dim a = extents::number_in(node, first);
  const Dim b = extents::number_in(node, second);
  const Dim result = operation == "Add" ? a + b : operation == "Sub" ? a - b : operation == "Mul" ? a * b : a / b;
  if (result.is_static()) return node.integer(result.size());
  const auto scalar = [&](const Extent& x) { return x.value != ValueId::none ? x.value : node.integer(x.number); };
  if (operation == "Add" && a == 0) return scalar(second);
  return node.op(operation, {scalar(first), scalar(second)});
}

ONNXDET_API ValueId list_of(Rewrite& node, std::initializer_list<Extent> extents) {
  std::vector<ValueId> parts;
  Integers numbers;  // Those since the last computed one.
  for (const Extent& extent : extents) {
    if (const Dim number = extents::number_in(node, extent); number.is_static()) {
      numbers.push_back(number.size());
      continue;
    }
    if (!numbers.empty()) parts.push_back(node.integers(numbers));
    numbers.clear();
    parts.push_back(node.op("Unsqueeze", {extent.value, node.integers({0})}));
  }
  if (!numbers.empty()) parts.push_back(node.integers(numbers));
  return parts.size() == 1 ? parts[0] : node.op("Concat", parts, {{"axis", 0}});
}

ONNXDET_API ValueId count_to(Rewrite& node, ValueId count) {
  return node.op("Range", {node.integer(0), count, node.integer(1)});
}

ONNXDET_API Tensor infinite_float(bool negative) {
  const std::uint64_t bits = negative ? 0xff800000 : 0x7f800000;
  return tensor_from_bits(DataType::Float, {}, {&bits, 1});
}

ONNXDET_API DataType dtype_named(const Rewrite& node, std::string_view attribute) {
  const std::optional<DataType> dtype = data_type_from_code(node.int_attribute(attribute));
  if (!dtype) fail(ErrorCode::InvalidAttribute, {"attribute ", quote(attribute), " names no element type"});
  return *dtype;
}

}  // namespace onnxdet::inline v1::detail
