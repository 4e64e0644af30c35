// The checks that several families of onnxruntime's operators share. An absent or unranked input passes each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "onnxdet/infer/expect.hpp"

namespace onnxdet::inline v1::detail {

/// Whether the input may have this shape, in which an unknown dimension admits any.
ONNXDET_API bool may_have_shape(const InferenceContext& node, std::size_t input, const Shape& shape);
ONNXDET_API void expect_any_shape(const InferenceContext& node, std::size_t input, std::initializer_list<Shape> shapes);
/// For an input that the kernel reads as `count` elements without a look at its shape. A mismatch draws an objection.
ONNXDET_API void want_elements(const InferenceContext& node, std::size_t input, const Dim& count);
/// Each of these inputs, such as the scale and the zero point of a whole tensor, must be `[]` or `[1]`.
ONNXDET_API void expect_scalars(const InferenceContext& node, std::initializer_list<unsigned> inputs);
/// Both inputs must be there, or neither.
ONNXDET_API void expect_together(const InferenceContext& node, std::size_t first, std::size_t second);
/// The one element of an integer input. Unknown if it is absent or was not followed.
ONNXDET_API Dim only_element(const InferenceContext& node, std::size_t input);
/// The attribute `block_size`, which must be a power of two and at least 16.
ONNXDET_API std::int64_t quantization_block(const InferenceContext& node);
/// The attribute `name`, which must be 2, 4 or 8.
ONNXDET_API std::int64_t packed_bits(const InferenceContext& node, std::string_view name);

inline Dim divide_rounding_up(const Dim& whole, std::int64_t part) { return (whole + (part - 1)) / part; }

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/onnxruntime/rules/checks.ipp"
#endif
