// Operators that cut a tensor along an axis, or join the pieces.
#pragma once

#include <utility>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/infer/common.hpp"
#include "onnxdet/infer/rules/families.hpp"
#include "onnxdet/infer/values.hpp"

namespace onnxdet::inline v1::detail {
namespace slicing {

inline Shape joined(const InferenceContext& node) {
  const Shape* first = nullptr;
  for (std::size_t input = node.input_count(); input-- > 0;) {
    if (node.shape(input).is_ranked()) first = &node.shape(input);
  }
  if (first == nullptr) return Shape::unranked();
  const std::size_t along = resolve_axis(node.int_attribute("axis"), first->rank());
  std::vector<Dim> dims = first->dims();
  dims[along] = 0;
  for (std::size_t input = 0; input < node.input_count(); ++input) {
    const Shape& shape = node.shape(input);
    if (!shape.is_ranked()) {
      dims[along] = Dim::unknown();
      continue;
    }
    bool fits = shape.rank() == dims.size();
    for (std::size_t axis = 0; fits && axis < dims.size(); ++axis) {
      fits = axis == along || !proven_different(dims[axis], shape[axis]);
      if (fits) dims[axis] = axis == along ? dims[axis] + shape[axis] : unify(dims[axis], shape[axis], "sizes");
    }
    if (!fits) {
      fail(ErrorCode::ShapeMismatch, {"cannot concatenate ", *first, " and ", shape, " (input ", input, ") on axis ",
                                      along, ": their ranks and all other sizes must match"});
    }
  }
  return dims;
}

/// Exporters assemble the scales of a Resize in this way.
inline void join_float_constants(InferenceContext& node, const Shape& shape) {
  std::vector<std::uint64_t> bits;
  for (std::size_t input = 0; input < node.input_count(); ++input) {
    if (node.constant(input) == nullptr) return;
    for (const std::uint64_t element : element_bits(*node.constant(input))) bits.push_back(element);
  }
  node.set_constant(0, tensor_from_bits(node.dtype(0), shape, bits));
}

inline void concat(InferenceContext& node) {
  const Shape shape = joined(node);
  node.set_shape(0, shape);
  if (!is_small(shape) || shape.element_count() == 0) return;
  if (is_tiny_float({node.dtype(0), shape})) return join_float_constants(node, shape);
  const std::size_t along = resolve_axis(node.int_attribute("axis"), shape.rank());
  const auto row = static_cast<std::size_t>(strides_of(shape)[along] * shape[along].size());
  Elements elements(static_cast<std::size_t>(shape.element_count().size()), Dim::unknown());
  const std::size_t rows = elements.size() / row;
  std::size_t column = 0;
  for (std::size_t input = 0; input < node.input_count(); ++input) {
    const std::optional<Elements> piece = followed(node, input);
    if (!piece) return;
    const std::size_t width = piece->size() / rows;
    for (std::size_t i = 0; i < piece->size(); ++i) elements[i / width * row + column + i % width] = (*piece)[i];
    column += width;
  }
  follow(node, 0, std::move(elements));
}

inline std::vector<Dim> equal_parts(const InferenceContext& node, const Dim& whole) {
  const std::size_t count = node.output_count();
  if (node.version() < 18) {
    if (whole.is_static() && whole / count * count != whole) {
      fail(ErrorCode::ShapeMismatch,
           {"cannot split a size of ", whole, " in ", node.shape(0), " into ", count, " equal parts"});
    }
    return std::vector<Dim>(count, whole / count);
  }
  std::vector<Dim> parts(count, (whole + (count - 1)) / count);
  parts.back() = as_size(whole - (count - 1) * parts.front(), "the size of the last part");
  return parts;
}

inline std::vector<Dim> split_sizes(const InferenceContext& node, const Dim& whole) {
  const std::size_t count = node.output_count();
  const bool listed = node.has_input(1) || !node.ints_attribute("split").empty();
  const bool counted = node.attribute("num_outputs") != nullptr;
  if (node.version() >= 18 && listed == counted) {
    fail(ErrorCode::InvalidAttribute,
         {"expected either the input 'split' or the attribute 'num_outputs', but got ", listed ? "both" : "neither"});
  }
  if (counted && std::cmp_not_equal(node.int_attribute("num_outputs"), count)) {
    fail(ErrorCode::InvalidAttribute,
         {"attribute 'num_outputs' is ", node.int_attribute("num_outputs"), ", but the node has ", count, " outputs"});
  }
  if (!listed) return equal_parts(node, whole);
  Elements sizes = list_operand(node, "split", 1).value_or(Elements(count, Dim::unknown()));
  if (sizes.empty() && !counted && node.version() < 18) return equal_parts(node, whole);
  if (sizes.size() != count)
    fail(ErrorCode::ShapeMismatch, {"got ", sizes.size(), " split sizes for ", count, " outputs"});
  Dim total = 0;
  for (Dim& size : sizes) {
    size = as_size(size, "a split size");
    total = total + size;
  }
  if (proven_different(total, whole)) {
    fail(ErrorCode::ShapeMismatch,
         {"the split sizes add up to ", total, ", but the axis has size ", whole, " in ", node.shape(0)});
  }
  return sizes;
}

inline void split(InferenceContext& node) {
  const Shape& input = node.shape(0);
  if (!input.is_ranked()) {
    split_sizes(node, Dim::unknown());
    for (std::size_t output = 0; output < node.output_count(); ++output) node.set_shape(output, input);
    return;
  }
  const std::size_t axis = resolve_axis(node.int_attribute("axis"), input.rank());
  const std::vector<Dim> sizes = split_sizes(node, input[axis]);
  const std::optional<Elements> elements = numbers_of(sizes) ? followed(node, 0) : std::nullopt;
  std::vector<Dim> dims = input.dims();
  Dim start = 0;
  for (std::size_t output = 0; output < sizes.size(); ++output) {
    dims[axis] = sizes[output];
    node.set_shape(output, dims);
    if (!elements || !proven_at_most(start + sizes[output], input[axis])) continue;
    const std::vector<std::int64_t> strides = strides_of(input);
    follow(node, output, strided(*elements, dims, strides, start.size() * strides[axis]));
    start = start + sizes[output];
  }
}

/// Exporters spell "to the end" as the extreme of a 64-bit or a 32-bit integer.
inline bool is_endless(const Dim& index) {
  constexpr std::int64_t huge_index = std::int64_t{1} << 62;
  return index.is_static() && (index.size() >= huge_index || index.size() <= -huge_index || index == INT32_MAX ||
                               index == INT32_MIN || index == -INT32_MAX);
}

/// An index counted from the front, and not yet clamped.
inline Dim position(const Dim& index, const Dim& size, bool forward) {
  if (is_endless(index)) return index.size() > 0 ? size : Dim::integer(forward ? 0 : -1);
  if (never_negative(index)) return index;
  if (proven_at_most(index, -1) || index + size == 0) return index + size;
  // `S-1` is negative only where the axis is so short that counting from the back also ends at the front.
  if (forward && proven_at_most(size - index, 2)) return index;
  return index + size * minimum(maximum(0 - index, 0), 1);
}

struct Cut {
  Dim first;
  Dim length;
};

inline Cut cut_forward(const Dim& size, const Dim& start, const Dim& end, std::int64_t step) {
  const Dim first = position(start, size, true);
  const Dim last = minimum(position(end, size, true), size);
  const Dim span = never_negative(first) ? last - first : minimum(last - first, last);
  return {maximum(first, 0), (maximum(span, 0) - 1) / step + 1};
}

inline Cut cut_backward(const Dim& size, const Dim& start, const Dim& end, std::int64_t step) {
  // Here onnxruntime reads the largest integer as the front, against the specification.
  if (end == INT64_MAX || end == INT32_MAX) return {Dim::unknown(), Dim::unknown()};
  const Dim first = minimum(maximum(position(start, size, false), 0), size - 1);
  const Dim last = maximum(position(end, size, false), -1);
  return {first, (maximum(first - last, 0) - 1) / (step == INT64_MIN ? INT64_MAX : -step) + 1};
}

inline Cut cut(const Dim& size, const Dim& start, const Dim& end, const Dim& step) {
  if (step == 0) fail(ErrorCode::InvalidArgument, {"a step must not be 0"});
  if (size == 0) return {0, 0};
  if (!step.is_static()) return {Dim::unknown(), Dim::unknown()};
  if (start == 0 && step == 1 && (end == size || (is_endless(end) && end.size() > 0))) return {0, size};
  return (step.size() > 0 ? cut_forward : cut_backward)(assume_size(size), start, end, step.size());
}

struct SliceLists {
  Elements starts;
  Elements ends;
  Elements axes;
  Elements steps;
};

/// Nothing if not even their length is known.
inline std::optional<SliceLists> slice_lists(const InferenceContext& node) {
  const bool has_axes = node.has_input(3) || node.attribute("axes") != nullptr;
  const std::optional<Elements> lists[] = {list_operand(node, "starts", 1), list_operand(node, "ends", 2),
                                           has_axes ? list_operand(node, "axes", 3) : std::nullopt,
                                           node.has_input(4) ? list_input(node, 4) : std::nullopt};
  std::optional<std::size_t> length;
  for (const std::optional<Elements>& list : lists) {
    if (list && length && list->size() != *length) {
      fail(ErrorCode::ShapeMismatch,
           {"starts, ends, axes and steps must have one length, but got ", *length, " and ", list->size()});
    }
    if (list) length = list->size();
  }
  if (!length) return std::nullopt;
  const Elements unknown(*length, Dim::unknown());
  SliceLists result{lists[0].value_or(unknown), lists[1].value_or(unknown), lists[2].value_or(unknown),
                    node.has_input(4) ? lists[3].value_or(unknown) : Elements(*length, 1)};
  for (std::size_t i = 0; !has_axes && i < *length; ++i) result.axes[i] = i;
  return result;
}

inline void slice(InferenceContext& node) {
  const Shape& input = node.shape(0);
  const std::optional<SliceLists> lists = slice_lists(node);
  if (!input.is_ranked()) return node.set_shape(0, input);
  const auto numbers = lists ? numbers_of(lists->axes) : std::nullopt;
  if (!lists || !numbers) return node.set_shape(0, Shape::of_rank(input.rank()));
  const std::vector<std::size_t> axes = resolve_axes(*numbers, input.rank());

  std::optional<Elements> elements = followed(node, 0);
  std::vector<std::int64_t> strides = elements ? strides_of(input) : std::vector<std::int64_t>();
  std::int64_t offset = 0;
  std::vector<Dim> dims = input.dims();
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = axes[i];
    const Cut part = cut(input[axis], lists->starts[i], lists->ends[i], lists->steps[i]);
    dims[axis] = without_assumption(part.length);
    if (!part.first.is_static() || !part.length.is_static() || part.length == 0) elements.reset();
    if (!elements) continue;
    offset += part.first.size() * strides[axis];
    if (part.length != 1) strides[axis] *= lists->steps[i].size();
  }
  node.set_shape(0, dims);
  if (elements) follow(node, 0, strided(*elements, dims, strides, offset));
}

inline std::int64_t count_parts(const NodeOutline& node) {
  if (node.requested_outputs)
    return static_cast<std::int64_t>(std::min(*node.requested_outputs, limits::call_outputs + 1));
  if (const Attribute* count = node.attribute("num_outputs")) return count->as_int();
  if (!node.has_input(1)) fail(ErrorCode::InvalidAttribute, {"expected either split or num_outputs"});
  const Type& sizes = *node.model.type_of(node.inputs[1]);
  if (!sizes.shape().is_static() || sizes.shape().rank() != 1)
    fail(ErrorCode::ShapeMismatch, {"split must be a list whose length is known, but it is ", sizes});
  return sizes.shape()[0].size();
}

inline constexpr RuleEntry rules[] = {
    {"Concat", concat, {.rearranges = true, .axes = {AxisOperand::Single}}},
    {"Slice", slice, {.rearranges = true, .axes = {AxisOperand::List, 3}, .size_inputs = {1, 2, 3, 4}}},
    {"Split",
     split,
     {.rearranges = true, .axes = {AxisOperand::Single}, .output_count = count_parts, .size_inputs = {1}}},
};

}  // namespace slicing

ONNXDET_API RuleTable slicing_rules() { return slicing::rules; }

}  // namespace onnxdet::inline v1::detail
