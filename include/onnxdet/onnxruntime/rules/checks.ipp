#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/onnxruntime/rules/checks.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API bool may_have_shape(const InferenceContext& node, std::size_t input, const Shape& shape) {
  if (!node.has_input(input) || !node.shape(input).is_ranked() || !shape.is_ranked()) return true;
  const Shape& given = node.shape(input);
  return std::equal(given.begin(), given.end(), shape.begin(), shape.end(),
                    [](const Dim& a, const Dim& b) { return !proven_different(a, b); });
}

ONNXDET_API void expect_any_shape(const InferenceContext& node, std::size_t input,
                                  std::initializer_list<Shape> shapes) {
  std::string choices;
  for (const Shape& shape : shapes) {
    if (may_have_shape(node, input, shape)) return;
    choices += text({choices.empty() ? "" : " or ", shape});
  }
  fail(ErrorCode::ShapeMismatch,
       {node.input_name(input), " must have shape ", choices, ", but has ", node.shape(input)});
}

ONNXDET_API void want_elements(const InferenceContext& node, std::size_t input, const Dim& count) {
  if (!node.has_input(input) || !proven_different(node.shape(input).element_count(), count)) return;
  node.refuse_or_warn(ErrorCode::ShapeMismatch,
                      {node.input_name(input), " must have ", count, " elements, but has shape ", node.shape(input)});
}

ONNXDET_API void expect_scalars(const InferenceContext& node, std::initializer_list<unsigned> inputs) {
  for (const unsigned input : inputs) require_scalar(node, input, ScalarForm::AlsoOneElement);
}

ONNXDET_API void expect_together(const InferenceContext& node, std::size_t first, std::size_t second) {
  if (node.has_input(first) == node.has_input(second)) return;
  fail(ErrorCode::WrongArity, {node.input_name(first), " and ", node.input_name(second), " must be given together"});
}

ONNXDET_API Dim only_element(const InferenceContext& node, std::size_t input) {
  const std::optional<std::vector<Dim>> elements = node.elements(input);
  return elements && elements->size() == 1 ? elements->front() : Dim::unknown();
}

ONNXDET_API std::int64_t quantization_block(const InferenceContext& node) {
  const std::int64_t block = node.int_attribute("block_size");
  if (block < 16 || !std::has_single_bit(static_cast<std::uint64_t>(block))) {
    fail(ErrorCode::InvalidAttribute, {"attribute 'block_size' must be a power of 2 from 16 up, but is ", block});
  }
  return block;
}

ONNXDET_API std::int64_t packed_bits(const InferenceContext& node, std::string_view name) {
  const std::int64_t bits = node.int_attribute(name);
  if (bits == 2 || bits == 4 || bits == 8) return bits;
  fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name), " must be 2, 4 or 8, but is ", bits});
}

}  // namespace onnxdet::inline v1::detail
