// Following the values that exporters' shape code computes.
//
// A small integer tensor is followed as one `Dim` an element. Such code also strays into floats (`ceil(H/7)`,
// `Range(0.0, S, 1.0)`), so a tiny float tensor is followed as exact fractions. Every function here looks at an input's
// type before its data, because the result of a rule that reads no data can be reused.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/context.hpp"

namespace onnxdet::inline v1::detail {

using Elements = std::vector<Dim>;

/// Whether the shape is static, and small enough for its elements to be followed.
ONNXDET_API bool is_small(const Shape& shape);
/// The elements of a small integer or bool input, with unknown for each that was not followed. Nothing for other
/// inputs.
ONNXDET_API std::optional<Elements> followed(const InferenceContext& node, std::size_t input);
/// Gives them to an output whose type is set. One that the element type cannot hold becomes unknown.
ONNXDET_API void follow(InferenceContext& node, std::size_t output, Elements elements);
/// For output 0 of an operator that keeps the elements of input 0 in their order.
ONNXDET_API void forward_values(InferenceContext& node);

/// A vector input, with unknown for each element that was not followed. Nothing if even its length is unknown.
ONNXDET_API std::optional<Elements> list_input(const InferenceContext& node, std::size_t input);
/// A list that old versions take as an attribute and new ones as an input. Empty if the node has neither.
ONNXDET_API std::optional<Elements> list_operand(const InferenceContext& node, std::string_view attribute,
                                                 std::size_t input);
/// A vector input that holds sizes.
ONNXDET_API Shape shape_input(const InferenceContext& node, std::size_t input);
/// Nothing unless every element is a plain number.
ONNXDET_API std::optional<std::vector<std::int64_t>> numbers_of(const std::optional<Elements>& elements);
/// A bit for each of the axes. A repeat draws only an objection.
ONNXDET_API std::uint64_t axis_mask(const InferenceContext& node, std::span<const std::int64_t> axes, std::size_t rank);

ONNXDET_API bool never_negative(const Dim& element);
/// An element as a dimension. An error, which names `what`, if it is negative.
ONNXDET_API Dim as_size(const Dim& element, std::string_view what);

/// How far apart neighbours along each axis of a small shape lie.
ONNXDET_API std::vector<std::int64_t> strides_of(const Shape& shape);
/// The small tensor of shape `shape` that starts at `source[offset]` and moves by `strides`.
ONNXDET_API Elements strided(const Elements& source, const Shape& shape, std::span<const std::int64_t> strides,
                             std::int64_t offset = 0);
/// Both shapes are small.
ONNXDET_API Elements broadcast_elements(const Elements& source, const Shape& from, const Shape& to);

struct Fraction {
  Dim numerator;
  std::int64_t denominator = 1;  ///< Positive.

  /// Whether a float holds it as it is. Any other was rounded, and only its floor and ceiling are still sure.
  bool is_exact() const { return (denominator & (denominator - 1)) == 0; }
  Dim floor() const { return numerator / denominator; }
  Dim ceiling() const { return (numerator + (denominator - 1)) / denominator; }
};

/// Whether it is a float or double tensor no larger than a list of scales.
ONNXDET_API bool is_tiny_float(const Type& type);
/// The elements of a tiny float input or a small integer one.
ONNXDET_API std::optional<std::vector<Fraction>> fractions(const InferenceContext& node, std::size_t input);
/// Gives them to output 0, if it is a tiny float.
ONNXDET_API void follow_fractions(InferenceContext& node, const std::vector<Fraction>& values);
/// Division that rounds towards zero, as Div and Cast do.
ONNXDET_API Dim truncated_quotient(const Dim& dividend, const Dim& divisor);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/values.ipp"
#endif
