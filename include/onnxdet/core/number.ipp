#pragma once

#include <algorithm>
#include <bit>

#include "onnxdet/core/number.hpp"

namespace onnxdet::inline v1::detail {

namespace numbers {

constexpr std::uint64_t low_bits(int count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

/// A signed floating type. Its bit patterns are given without the sign, and 0 stands for one that it lacks.
struct Format {
  int mantissa_bits;
  int bias;
  std::uint64_t largest;
  std::uint64_t infinity;
  std::uint64_t nan;
  bool negative_zero_is_nan = false;
};

constexpr Format format_of(DataType dtype) {
  switch (dtype) {
    case DataType::Double: return {52, 1023, 0x7FEFFFFFFFFFFFFF, 0x7FF0000000000000, 0x7FF8000000000000};
    case DataType::Float16: return {10, 15, 0x7BFF, 0x7C00, 0x7E00};
    case DataType::BFloat16: return {7, 127, 0x7F7F, 0x7F80, 0x7FC0};
    case DataType::Float8E4M3FN: return {3, 7, 0x7E, 0, 0x7F};
    case DataType::Float8E4M3FNUZ: return {3, 8, 0x7F, 0, 0x80, true};
    case DataType::Float8E5M2: return {2, 15, 0x7B, 0x7C, 0x7E};
    case DataType::Float8E5M2FNUZ: return {2, 16, 0x7F, 0, 0x80, true};
    case DataType::Float4E2M1: return {1, 1, 0x7, 0, 0};
    default: return {23, 127, 0x7F7FFFFF, 0x7F800000, 0x7FC00000};
  }
}

// float8e8m0 is a bare exponent: it has no sign, no zero and no infinity.
inline constexpr int scale_bias = 127;
inline constexpr std::uint64_t scale_largest = 0xFE;
inline constexpr std::uint64_t scale_nan = 0xFF;

struct Shifted {
  std::uint64_t value;
  bool inexact;
};

/// `value / 2^shift`, to nearest even or else toward zero. Bits shifted past the top are lost.
inline Shifted shift_right(std::uint64_t value, int shift, bool to_nearest = true) {
  if (shift <= 0) return {shift <= -64 ? 0 : value << -shift, false};
  const std::uint64_t kept = shift >= 64 ? 0 : value >> shift;
  const std::uint64_t rest = value & low_bits(shift);
  if (!to_nearest || shift > 64) return {kept, rest != 0};
  const std::uint64_t half = std::uint64_t{1} << (shift - 1);
  return {kept + (rest > half || (rest == half && (kept & 1U) != 0) ? 1 : 0), rest != 0};
}

/// The power of two of the leading bit of a number that is not zero.
inline int magnitude_of(const Number& number) { return number.exponent + 63 - std::countl_zero(number.significand); }

inline Number decode_float(const Format& format, int width, std::uint64_t bits) {
  const bool negative = (bits >> (width - 1)) != 0;
  const std::uint64_t magnitude = bits & low_bits(width - 1);
  if (format.negative_zero_is_nan && bits == format.nan) return {.kind = Number::Kind::NaN};
  if (magnitude > format.largest) {
    return {.kind = magnitude == format.infinity ? Number::Kind::Infinity : Number::Kind::NaN, .negative = negative};
  }
  const auto field = static_cast<int>(magnitude >> format.mantissa_bits);
  const std::uint64_t leading_bit = field == 0 ? 0 : std::uint64_t{1} << format.mantissa_bits;
  return {Number::Kind::Finite, negative, std::max(field, 1) - format.bias - format.mantissa_bits,
          leading_bit | (magnitude & low_bits(format.mantissa_bits))};
}

inline Encoded encode_float(const Number& number, const Format& format, int width, bool saturate) {
  const std::uint64_t sign = number.negative ? std::uint64_t{1} << (width - 1) : 0;
  const std::uint64_t zero = format.negative_zero_is_nan ? 0 : sign;
  const bool clamps = format.nan == 0 || (saturate && width == 8);
  const std::uint64_t too_large = sign | (clamps                 ? format.largest
                                          : format.infinity != 0 ? format.infinity
                                                                 : format.nan);

  if (number.kind == Number::Kind::NaN) {
    return format.nan == 0 ? Encoded{format.largest, Fit::Overflow} : Encoded{sign | format.nan, Fit::Exact};
  }
  if (number.kind == Number::Kind::Infinity) {
    return {too_large, !clamps && format.infinity != 0 ? Fit::Exact : Fit::Overflow};
  }
  if (number.significand == 0) return {zero, Fit::Exact};

  const int field = std::max(magnitude_of(number) + format.bias, 1);
  if (field > static_cast<int>(format.largest >> format.mantissa_bits)) return {too_large, Fit::Overflow};
  const Shifted rounded = shift_right(number.significand, field - format.bias - format.mantissa_bits - number.exponent);
  // The leading bit adds one to the exponent field, and so does a carry out of the mantissa.
  const std::uint64_t magnitude = (static_cast<std::uint64_t>(field - 1) << format.mantissa_bits) + rounded.value;
  if (magnitude > format.largest) return {too_large, Fit::Overflow};
  if (magnitude == 0) return {zero, Fit::Flushed};
  return {sign | magnitude, rounded.inexact ? Fit::Rounded : Fit::Exact};
}

inline Encoded encode_scale(const Number& number, bool saturate) {
  if (number.kind == Number::Kind::NaN) return {scale_nan, Fit::Exact};
  const Encoded too_small{saturate ? 0 : scale_nan, Fit::Overflow};
  const Encoded too_large{saturate ? scale_largest : scale_nan, Fit::Overflow};
  if (number.kind == Number::Kind::Finite && number.significand == 0) return too_small;
  if (number.negative) return {scale_nan, Fit::Overflow};
  if (number.kind == Number::Kind::Infinity) return too_large;

  const int magnitude = magnitude_of(number);
  const Shifted rounded = shift_right(number.significand, magnitude - number.exponent);
  // ml_dtypes rounds the lowest binade as it would a subnormal number, which is always up.
  const bool up = rounded.value == 2 || (magnitude == -scale_bias && rounded.inexact);
  const int field = magnitude + scale_bias + (up ? 1 : 0);
  if (field < 0) return too_small;
  if (field > static_cast<int>(scale_largest)) return too_large;
  return {static_cast<std::uint64_t>(field), rounded.inexact ? Fit::Rounded : Fit::Exact};
}

/// A number out of range keeps its low bits, as Cast has it between integers.
inline Encoded encode_integer(const Number& number, int width, bool is_signed) {
  if (number.kind != Number::Kind::Finite) return {0, Fit::Overflow};
  if (number.significand == 0) return {0, Fit::Exact};
  const Shifted whole = shift_right(number.significand, -number.exponent, /*to_nearest=*/width < 8);
  const std::uint64_t bits = (number.negative ? 0 - whole.value : whole.value) & low_bits(width);
  const std::uint64_t largest = low_bits(is_signed ? width - 1 : width);
  const std::uint64_t limit = !number.negative ? largest : is_signed ? largest + 1 : 0;
  if (magnitude_of(number) >= 64 || whole.value > limit) return {bits, Fit::Overflow};
  return {bits, whole.inexact ? Fit::Truncated : Fit::Exact};
}

inline Encoded encode_bool(const Number& number) {
  const Encoded as_integer = encode_integer(number, 1, false);
  const bool is_zero = number.kind == Number::Kind::Finite && number.significand == 0;
  return {is_zero ? 0U : 1U, as_integer.fit};
}

}  // namespace numbers

ONNXDET_API Number decode(DataType dtype, std::uint64_t bits) {
  const int width = bit_width(dtype);
  bits &= numbers::low_bits(width);
  if (dtype == DataType::Bool) return {.significand = bits != 0 ? 1U : 0U};
  if (dtype == DataType::Float8E8M0) {
    if (bits == numbers::scale_nan) return {.kind = Number::Kind::NaN};
    return {.exponent = static_cast<int>(bits) - numbers::scale_bias, .significand = 1};
  }
  if (is_floating(dtype)) return numbers::decode_float(numbers::format_of(dtype), width, bits);
  const bool negative = facts_of(dtype).family == Family::Signed && (bits >> (width - 1)) != 0;
  return {.negative = negative, .significand = negative ? (0 - bits) & numbers::low_bits(width) : bits};
}

ONNXDET_API Encoded encode(const Number& number, DataType dtype, bool saturate) {
  if (dtype == DataType::Bool) return numbers::encode_bool(number);
  if (dtype == DataType::Float8E8M0) return numbers::encode_scale(number, saturate);
  if (is_floating(dtype)) return numbers::encode_float(number, numbers::format_of(dtype), bit_width(dtype), saturate);
  return numbers::encode_integer(number, bit_width(dtype), facts_of(dtype).family == Family::Signed);
}

}  // namespace onnxdet::inline v1::detail
