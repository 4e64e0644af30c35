#pragma once

#include <bit>
#include <string>
#include <utility>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/infer/common.hpp"
#include "onnxdet/infer/values.hpp"

namespace onnxdet::inline v1::detail {
namespace following {

inline constexpr std::int64_t tiny_count = 5;
// A float has 24 bits. These leave room for a size beside a coefficient.
inline constexpr int float_bits = 24;
inline constexpr int coefficient_bits = 10;

inline std::size_t count_of(const Shape& shape) { return static_cast<std::size_t>(shape.element_count().size()); }

/// Whether ordinary sizes may make the expression overflow, as they do in a hash: by a large factor or summand, or by a
/// high power.
inline bool may_wrap(const Dim& element, std::int64_t largest_factor, std::int64_t largest_summand) {
  constexpr std::size_t highest_power = 3;
  for (const Term& term : terms_of(element)) {
    const std::int64_t largest = term.factors.empty() ? largest_summand : largest_factor;
    if (term.coefficient < -largest || term.coefficient > largest) return true;
    for (std::size_t i = highest_power; i < term.factors.size(); ++i) {
      if (term.factors[i] == term.factors[i - highest_power]) return true;
    }
  }
  return false;
}

/// A size is taken to fit 32 bits. In a narrower type, a value must be proven to.
inline bool fits(const Dim& element, DataType dtype) {
  if (dtype == DataType::Int64) return !element.is_symbolic() || !may_wrap(element, UINT32_MAX, INT64_MAX / 2);
  if (dtype == DataType::UInt64) return false;
  if (dtype == DataType::Int32 && element.is_symbolic()) return !may_wrap(element, UINT16_MAX, UINT16_MAX);
  const bool is_signed = facts_of(dtype).family == Family::Signed;
  const std::int64_t end = std::int64_t{1} << (bit_width(dtype) - (is_signed ? 1 : 0));
  return bounds_of(element).low >= (is_signed ? -end : 0) && bounds_of(element).high < end;
}

inline bool fits_float(const Fraction& value) {
  if (value.numerator.is_unknown() || value.denominator > (1 << coefficient_bits)) return false;
  for (const Term& term : terms_of(value.numerator)) {
    const std::int64_t end = 1 << (term.factors.empty() ? float_bits : coefficient_bits);
    if (term.coefficient < -end || term.coefficient > end) return false;
  }
  return true;
}

inline Fraction fraction_of(const Number& number) {
  if (number.kind != Number::Kind::Finite) return {Dim::unknown()};
  if (number.significand == 0) return {0};
  const int zeros = std::countr_zero(number.significand);
  const int exponent = number.exponent + zeros;
  if (exponent < -coefficient_bits || exponent > float_bits) return {Dim::unknown()};
  const Dim odd = Dim(number.significand >> zeros) * (number.negative ? -1 : 1);
  return exponent < 0 ? Fraction{odd, 1 << -exponent} : Fraction{odd * (1 << exponent)};
}

/// Unlike `InferenceContext::elements`, this keeps the marks of `assume_size`.
inline std::optional<Elements> marked_elements(const InferenceContext& node, std::size_t input) {
  if (node.constant(input) != nullptr) return node.elements(input);
  const Elements* elements = node.facts().inputs[input].elements;
  return elements != nullptr ? std::optional(*elements) : std::nullopt;
}

}  // namespace following

ONNXDET_API bool is_small(const Shape& shape) {
  if (!shape.is_ranked()) return false;
  // Empty axes are left out of the count, so that no stride of a small shape is large.
  constexpr auto limit = static_cast<std::int64_t>(limits::tracked_elements);
  std::int64_t count = 1;
  for (const Dim& dim : shape) {
    if (!dim.is_static() || dim.size() > limit) return false;
    count *= dim == 0 ? 1 : dim.size();
    if (count > limit) return false;
  }
  return true;
}

ONNXDET_API std::optional<Elements> followed(const InferenceContext& node, std::size_t input) {
  if (!node.has_input(input) || !node.type(input).is_tensor()) return std::nullopt;
  const DataType dtype = node.dtype(input);
  if ((!is_integer(dtype) && dtype != DataType::Bool) || !is_small(node.shape(input))) return std::nullopt;
  const std::size_t count = following::count_of(node.shape(input));
  std::optional<Elements> elements = dtype == DataType::UInt64 ? std::nullopt : following::marked_elements(node, input);
  return elements && elements->size() == count ? std::move(*elements) : Elements(count, Dim::unknown());
}

ONNXDET_API void follow(InferenceContext& node, std::size_t output, Elements elements) {
  if (!node.has_output(output)) return;
  const DataType dtype = node.facts().outputs[output].type.value().dtype();
  if (!is_integer(dtype) && dtype != DataType::Bool) return;
  bool any_known = false;
  for (Dim& element : elements) {
    if (!following::fits(element, dtype)) element = Dim::unknown();
    any_known = any_known || !element.is_unknown();
  }
  if (any_known) node.set_elements(output, std::move(elements));
}

ONNXDET_API void forward_values(InferenceContext& node) {
  if (std::optional<Elements> elements = followed(node, 0)) {
    follow(node, 0, std::move(*elements));
    return;
  }
  if (!node.has_output(0) || !is_tiny_float(node.type(0))) return;
  const Shape shape = node.facts().outputs[0].type.value().shape();
  const Tensor* constant = node.constant(0);
  if (constant != nullptr && shape.element_count() == constant->element_count()) {
    node.set_constant(0, constant->reshape(shape));
  } else if (const auto values = fractions(node, 0)) {
    follow_fractions(node, *values);
  }
}

ONNXDET_API std::optional<Elements> list_input(const InferenceContext& node, std::size_t input) {
  require_rank(node, input, 1);
  if (std::optional<Elements> elements = followed(node, input)) return elements;
  return node.elements(input);
}

ONNXDET_API std::optional<Elements> list_operand(const InferenceContext& node, std::string_view attribute,
                                                 std::size_t input) {
  if (!node.has_input(input)) {
    Elements elements;
    for (const std::int64_t value : node.ints_attribute(attribute)) elements.push_back(Dim::integer(value));
    return elements;
  }
  if (attribute != "axes" || node.shape(input) != Shape{}) return list_input(node, input);
  node.refuse_or_warn(ErrorCode::ShapeMismatch, {node.input_name(input), " must have rank 1, but has shape []"});
  return followed(node, input);
}

ONNXDET_API Shape shape_input(const InferenceContext& node, std::size_t input) {
  std::optional<Elements> sizes = list_input(node, input);
  if (!sizes) return Shape::unranked();
  const std::string what = text({"an element of ", node.input_name(input)});
  for (Dim& size : *sizes) size = as_size(size, what);
  return std::move(*sizes);
}

ONNXDET_API std::optional<std::vector<std::int64_t>> numbers_of(const std::optional<Elements>& elements) {
  if (!elements) return std::nullopt;
  std::vector<std::int64_t> numbers;
  for (const Dim& element : *elements) {
    if (!element.is_static()) return std::nullopt;
    numbers.push_back(element.size());
  }
  return numbers;
}

ONNXDET_API std::uint64_t axis_mask(const InferenceContext& node, std::span<const std::int64_t> axes,
                                    std::size_t rank) {
  static_assert(limits::rank <= 64);
  std::uint64_t mask = 0;
  for (const std::int64_t axis : axes) {
    const std::size_t resolved = resolve_axis(axis, rank);
    if ((mask >> resolved & 1U) != 0)
      node.refuse_or_warn(ErrorCode::ShapeMismatch, {"axes names axis ", resolved, " twice"});
    mask |= std::uint64_t{1} << resolved;
  }
  return mask;
}

ONNXDET_API bool never_negative(const Dim& element) { return proven_at_most(0, element); }

ONNXDET_API Dim as_size(const Dim& element, std::string_view what) {
  if (bounds_of(element).high < 0) fail(ErrorCode::ShapeMismatch, {what, " cannot be negative, but is ", element});
  return without_assumption(element);
}

ONNXDET_API std::vector<std::int64_t> strides_of(const Shape& shape) {
  std::vector<std::int64_t> strides(shape.rank(), 1);
  for (std::size_t axis = shape.rank(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis].size();
  return strides;
}

ONNXDET_API Elements strided(const Elements& source, const Shape& shape, std::span<const std::int64_t> strides,
                             std::int64_t offset) {
  Elements result;
  const std::int64_t count = shape.element_count().size();
  for (std::int64_t index = 0; index < count; ++index) {
    std::int64_t position = offset;
    std::int64_t rest = index;
    for (std::size_t axis = shape.rank(); axis-- > 0;) {
      position += rest % shape[axis].size() * strides[axis];
      rest /= shape[axis].size();
    }
    result.push_back(source[static_cast<std::size_t>(position)]);
  }
  return result;
}

ONNXDET_API Elements broadcast_elements(const Elements& source, const Shape& from, const Shape& to) {
  if (from == to) return source;
  std::vector<std::int64_t> strides = strides_of(from);
  for (std::size_t axis = 0; axis < from.rank(); ++axis) {
    if (from[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), to.rank() - from.rank(), 0);
  return strided(source, to, strides);
}

ONNXDET_API bool is_tiny_float(const Type& type) {
  if (!type.is_tensor() || (type.dtype() != DataType::Float && type.dtype() != DataType::Double)) return false;
  const Shape& shape = type.shape();
  if (!shape.is_ranked() || shape.rank() > 1) return false;
  return shape.rank() == 0 || (shape[0].is_static() && shape[0].size() <= following::tiny_count);
}

ONNXDET_API std::optional<std::vector<Fraction>> fractions(const InferenceContext& node, std::size_t input) {
  std::vector<Fraction> values;
  if (const std::optional<Elements> elements = followed(node, input)) {
    for (const Dim& element : *elements) values.push_back({element});
    return values;
  }
  if (!is_tiny_float(node.type(input))) return std::nullopt;
  if (const Tensor* constant = node.constant(input)) {
    for (const std::uint64_t bits : element_bits(*constant)) {
      const Fraction value = following::fraction_of(decode(constant->dtype(), bits));
      values.push_back(following::fits_float(value) ? value : Fraction{Dim::unknown()});
    }
    return values;
  }
  // A float's followed elements alternate between numerator and denominator.
  const Elements* pairs = node.facts().inputs[input].elements;
  if (pairs == nullptr || pairs->size() != 2 * following::count_of(node.shape(input))) return std::nullopt;
  for (std::size_t i = 0; i < pairs->size(); i += 2) values.push_back({(*pairs)[i], (*pairs)[i + 1].size()});
  return values;
}

ONNXDET_API void follow_fractions(InferenceContext& node, const std::vector<Fraction>& values) {
  if (!node.has_output(0)) return;
  OutputFacts& output = node.facts().outputs[0];
  if (!output.type || !is_tiny_float(*output.type) || output.type->shape().element_count() != values.size()) return;
  Elements pairs;
  bool any_known = false;
  for (const Fraction& value : values) {
    const bool known = following::fits_float(value);
    any_known = any_known || known;
    pairs.push_back(known ? value.numerator : Dim::unknown());
    pairs.emplace_back(known ? value.denominator : 1);
  }
  if (any_known) output.elements = std::move(pairs);
}

ONNXDET_API Dim truncated_quotient(const Dim& dividend, const Dim& divisor) {
  if (divisor == 0) return Dim::unknown();
  if (!never_negative(divisor)) {
    const Dim magnitude = 0 - divisor;
    return never_negative(magnitude) ? 0 - truncated_quotient(dividend, magnitude) : Dim::unknown();
  }
  Dim floor = dividend / divisor;
  if (never_negative(dividend) || floor * divisor == dividend) return floor;
  return maximum(dividend, 0) / divisor - maximum(0 - dividend, 0) / divisor;
}

}  // namespace onnxdet::inline v1::detail
