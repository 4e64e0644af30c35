#pragma once

#include <optional>
#include <string>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/values.hpp"
#include "onnxdet/ir/constants.hpp"

namespace onnxdet::inline v1::detail {
namespace expectations {

inline std::string quoted_list(std::initializer_list<std::string_view> names) {
  std::string list;
  for (const std::string_view name : names) list += text({list.empty() ? "" : ", ", quote(name)});
  return list;
}

}  // namespace expectations

ONNXDET_API Shape expect_shape(const InferenceContext& node, std::size_t input, const Shape& expected) {
  if (!node.has_input(input) || !node.shape(input).is_ranked()) return expected;
  const Shape& given = node.shape(input);
  if (!expected.is_ranked()) return given;
  std::vector<Dim> dims = expected.dims();
  bool fits = given.rank() == dims.size();
  for (std::size_t axis = 0; fits && axis < dims.size(); ++axis) {
    fits = !proven_different(dims[axis], given[axis]);
    if (fits) dims[axis] = unify(dims[axis], given[axis], "sizes");
  }
  if (!fits) {
    fail(ErrorCode::ShapeMismatch, {node.input_name(input), " must have shape ", expected, ", but has ", given});
  }
  return dims;
}

ONNXDET_API Dim expect_flat(const InferenceContext& node, std::size_t input, const Dim& length) {
  if (!node.has_input(input)) return length;
  const Shape& given = node.shape(input);
  if (!given.is_static() || given.rank() == 1 || given.element_count() != length) {
    return expect_shape(node, input, {length})[0];
  }
  node.refuse_or_warn(ErrorCode::ShapeMismatch,
                      {node.input_name(input), " must have shape [", length, "], but has ", given});
  return length;
}

ONNXDET_API bool expect_rank_in(const InferenceContext& node, std::size_t input, std::size_t least, std::size_t most) {
  const Shape& shape = node.shape(input);
  if (!shape.is_ranked()) return false;
  if (shape.rank() >= least && shape.rank() <= most) return true;
  const std::string upper = most == SIZE_MAX ? " or more" : text({most == least + 1 ? " or " : " to ", most});
  fail(ErrorCode::ShapeMismatch, {node.input_name(input), " must have rank ", least, upper, ", but has shape ", shape});
}

ONNXDET_API void expect_size(const Dim& given, const Dim& expected, std::string_view what) {
  if (proven_different(given, expected)) {
    fail(ErrorCode::ShapeMismatch, {what, " must be ", expected, ", but is ", given});
  }
}

ONNXDET_API Dim divide_evenly(const Dim& whole, const Dim& parts, std::string_view what) {
  if (parts.is_static() && (parts.size() <= 0 || (whole.is_static() && whole.size() % parts.size() != 0))) {
    fail(ErrorCode::ShapeMismatch, {what, " must be a multiple of ", parts, ", but is ", whole});
  }
  return whole / parts;
}

ONNXDET_API Shape either_shape(const Shape& a, const Shape& b) {
  if (!a.is_ranked() || !b.is_ranked() || a.rank() != b.rank()) return Shape::unranked();
  std::vector<Dim> dims = a.dims();
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] != b[axis]) dims[axis] = Dim::unknown();
  }
  return dims;
}

ONNXDET_API Dim scalar_size(const InferenceContext& node, std::size_t input, std::int64_t least) {
  require_scalar(node, input);
  const std::optional<std::vector<Dim>> elements = node.elements(input);
  if (!elements || elements->size() != 1) return Dim::unknown();
  const Dim& size = elements->front();
  if (size.is_static() && size.size() < least) {
    fail(ErrorCode::ShapeMismatch, {node.input_name(input), " must be at least ", least, ", but is ", size});
  }
  return size;
}

ONNXDET_API Shape expect_sizes(const InferenceContext& node, std::size_t input, std::size_t count) {
  expect_flat(node, input, count);
  Elements sizes = followed(node, input).value_or(Elements(count, Dim::unknown()));
  for (Dim& size : sizes) size = as_size(size, node.input_name(input));
  return sizes;
}

ONNXDET_API std::int64_t bounded_attribute(const InferenceContext& node, std::string_view name, std::int64_t least,
                                           std::int64_t most) {
  const std::int64_t value = node.int_attribute(name);
  if (value >= least && value <= most) return value;
  const std::string range = most == INT64_MAX ? text({"at least ", least}) : text({"in [", least, ", ", most, "]"});
  if (node.attribute(name) == nullptr) {
    fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name), " is needed here, and must be ", range});
  }
  fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name), " must be ", range, ", but is ", value});
}

ONNXDET_API bool flag_attribute(const InferenceContext& node, std::string_view name) {
  const std::int64_t value = node.int_attribute(name);
  if (value != 0 && value != 1) {
    node.refuse_or_warn(ErrorCode::InvalidAttribute, {"attribute ", quote(name), " must be 0 or 1, but is ", value});
  }
  return value == 1;
}

ONNXDET_API std::vector<std::int64_t> per_axis_attribute(const InferenceContext& node, std::string_view name,
                                                         std::size_t count, std::int64_t least) {
  const std::span<const std::int64_t> given = node.ints_attribute(name);
  std::vector<std::int64_t> values(count, least);
  if (given.empty()) return values;
  if (given.size() != count) {
    fail(ErrorCode::InvalidAttribute,
         {"attribute ", quote(name), " must have length ", count, ", but has length ", given.size()});
  }
  for (std::size_t index = 0; index < count; ++index) {
    if (given[index] < least) {
      fail(ErrorCode::InvalidAttribute,
           {"the items of attribute ", quote(name), " must be at least ", least, ", but one is ", given[index]});
    }
    values[index] = given[index];
  }
  return values;
}

ONNXDET_API std::size_t list_length(const InferenceContext& node, std::string_view name) {
  const Attribute* list = node.attribute(name);
  if (list == nullptr) return 0;
  if (list->kind() != AttributeKind::Tensor) return item_count(*list);
  return static_cast<std::size_t>(list->as_tensor().element_count());
}

ONNXDET_API void expect_same_length(const InferenceContext& node, std::string_view name, std::string_view other) {
  const std::size_t length = list_length(node, name);
  const std::size_t expected = list_length(node, other);
  if (length != expected) {
    fail(ErrorCode::InvalidAttribute,
         {"attribute ", quote(name), " has length ", length, ", but ", quote(other), " has length ", expected});
  }
}

ONNXDET_API std::string_view one_list_of(const InferenceContext& node, std::initializer_list<std::string_view> names) {
  std::string_view chosen;
  for (const std::string_view name : names) {
    if (node.attribute(name) == nullptr) continue;
    if (list_length(node, chosen) == 0) {
      chosen = name;
    } else if (list_length(node, name) > 0) {
      fail(ErrorCode::InvalidAttribute, {"attributes ", quote(chosen), " and ", quote(name), " exclude each other"});
    }
  }
  if (chosen.empty()) {
    fail(ErrorCode::InvalidAttribute, {"one of the attributes ", expectations::quoted_list(names), " is needed"});
  }
  return chosen;
}

ONNXDET_API DataType list_dtype(const InferenceContext& node, std::string_view name) {
  const Attribute& list = *node.attribute(name);
  switch (list.kind()) {
    case AttributeKind::Ints: return DataType::Int64;
    case AttributeKind::Floats: return DataType::Float;
    case AttributeKind::Strings: return DataType::String;
    default: return list.as_tensor().dtype();
  }
}

ONNXDET_API std::vector<std::size_t> first_occurrences(const Attribute& list) {
  const Tensor items = dense_value(list).value();
  const bool is_text = items.dtype() == DataType::String;
  const std::vector<std::uint64_t> bits = is_text ? std::vector<std::uint64_t>() : element_bits(items);
  HashMap<std::string_view, std::size_t> seen;
  std::vector<std::size_t> firsts;
  for (std::size_t i = 0; i < items.element_count(); ++i) {
    const std::string_view item = is_text ? std::string_view(items.strings()[i])
                                          : std::string_view(reinterpret_cast<const char*>(&bits[i]), sizeof bits[i]);
    seen.insert(item, i);
    firsts.push_back(*seen.find(item));
  }
  return firsts;
}

}  // namespace onnxdet::inline v1::detail
