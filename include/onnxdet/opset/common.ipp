#pragma once

#include <numeric>

#include "onnxdet/infer/common.hpp"
#include "onnxdet/opset/common.hpp"

namespace onnxdet::inline v1::detail {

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
  const Tensor* known = node.emitter.constant(given);
  if (known == nullptr || node.emitter.constant(rest) == nullptr) {
    return node.op("Gather", {node.op("Concat", {rest, given}, {{"axis", 0}}), node.integers(sources)});
  }
  const std::vector<std::uint64_t> elements = element_bits(*known);
  if (elements.size() != places.size()) {
    fail(ErrorCode::ShapeMismatch, {"expected ", places.size(), " elements for the axes, but got ", elements.size()});
  }
  std::vector<std::uint64_t> all = element_bits(*node.emitter.constant(rest));
  for (std::size_t i = 0; i < places.size(); ++i) all[places[i]] = elements[i];
  return node.emitter.literal(tensor_from_bits(known->dtype(), {size}, all));
}

ONNXDET_API std::vector<std::size_t> starts_and_ends(std::span<const std::size_t> axes, std::size_t rank) {
  std::vector<std::size_t> places(axes.begin(), axes.end());
  for (const std::size_t axis : axes) places.push_back(rank + axis);
  return places;
}

ONNXDET_API DataType dtype_named(const Rewrite& node, std::string_view attribute) {
  const std::optional<DataType> dtype = data_type_from_code(node.int_attribute(attribute));
  if (!dtype) fail(ErrorCode::InvalidAttribute, {"attribute ", quote(attribute), " names no element type"});
  return *dtype;
}

}  // namespace onnxdet::inline v1::detail
