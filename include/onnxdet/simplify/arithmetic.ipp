#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include "onnxdet/simplify/arithmetic.hpp"

namespace onnxdet::inline v1::detail {
namespace soft_float {

using Kind = Number::Kind;

inline constexpr Number not_a_number{.kind = Kind::NaN};

/// The same number, which is not zero, with its leading bit at position `top`. That is no lower than it was.
inline Number led_by(Number a, int top) {
  const int shift = std::countl_zero(a.significand) - (63 - top);
  a.significand <<= shift;
  a.exponent -= shift;
  return a;
}

/// `value >> shift`, with its last bit set if a bit was lost.
inline std::uint64_t shifted_sticky(std::uint64_t value, int shift) {
  if (shift >= 64) return value != 0 ? 1 : 0;
  return value >> shift | ((value >> shift << shift) != value ? 1 : 0);
}

inline std::strong_ordering compare_magnitudes(const Number& a, const Number& b) {
  if (a.kind != b.kind || a.kind == Kind::Infinity) return a.kind <=> b.kind;
  if (a.significand == 0 || b.significand == 0) return a.significand <=> b.significand;
  const Number x = led_by(a, 63);
  const Number y = led_by(b, 63);
  return x.exponent != y.exponent ? x.exponent <=> y.exponent : x.significand <=> y.significand;
}

}  // namespace soft_float

ONNXDET_API Number sum_of(Number a, Number b) {
  using namespace soft_float;
  if (a.kind == Kind::NaN || b.kind == Kind::NaN) return not_a_number;
  const std::strong_ordering order = compare_magnitudes(a, b);
  if (std::is_eq(order) && a.negative != b.negative) return a.kind == Kind::Infinity ? not_a_number : Number{};
  if (std::is_lt(order)) std::swap(a, b);
  if (a.kind == Kind::Infinity || b.significand == 0) return a;
  a = led_by(a, 62);
  b = led_by(b, 62);
  const std::uint64_t aligned = shifted_sticky(b.significand, a.exponent - b.exponent);
  a.significand = a.negative == b.negative ? a.significand + aligned : a.significand - aligned;
  return a;
}

ONNXDET_API Number product_of(Number a, Number b) {
  using namespace soft_float;
  const bool negative = a.negative != b.negative;
  if (a.kind == Kind::NaN || b.kind == Kind::NaN) return not_a_number;
  if (a.kind == Kind::Infinity || b.kind == Kind::Infinity)
    return is_zero(a) || is_zero(b) ? not_a_number : Number{Kind::Infinity, negative};
  if (is_zero(a) || is_zero(b)) return {.negative = negative};
  a = led_by(a, 63);
  b = led_by(b, 63);
  // The high half of the 128-bit product, from 32-bit pieces.
  constexpr std::uint64_t half = 0xFFFFFFFF;
  const std::uint64_t low = (a.significand & half) * (b.significand & half);
  const std::uint64_t first = (a.significand >> 32U) * (b.significand & half) + (low >> 32U);
  const std::uint64_t second = (a.significand & half) * (b.significand >> 32U) + (first & half);
  const std::uint64_t high = (a.significand >> 32U) * (b.significand >> 32U) + (first >> 32U) + (second >> 32U);
  const bool is_inexact = ((low | second) & half) != 0;
  return {Kind::Finite, negative, a.exponent + b.exponent + 64, high | (is_inexact ? 1 : 0)};
}

ONNXDET_API Number quotient_of(Number a, Number b) {
  using namespace soft_float;
  const bool negative = a.negative != b.negative;
  if (a.kind == Kind::NaN || b.kind == Kind::NaN) return not_a_number;
  if ((a.kind == Kind::Infinity && b.kind == Kind::Infinity) || (is_zero(a) && is_zero(b))) return not_a_number;
  if (a.kind == Kind::Infinity || is_zero(b)) return {Kind::Infinity, negative};
  if (b.kind == Kind::Infinity || is_zero(a)) return {.negative = negative};
  a = led_by(a, 52);
  b = led_by(b, 52);
  // Long division, with as many bits a step as fit beside the remainder.
  constexpr int steps = 6;
  constexpr int step_bits = 10;
  std::uint64_t quotient = 0;
  std::uint64_t rest = a.significand;
  for (int i = 0; i < steps; ++i) {
    rest <<= step_bits;
    quotient = (quotient << step_bits) + rest / b.significand;
    rest %= b.significand;
  }
  return {Kind::Finite, negative, a.exponent - b.exponent - steps * step_bits, quotient | (rest != 0 ? 1 : 0)};
}

ONNXDET_API Number square_root_of(Number a) {
  using namespace soft_float;
  if (is_zero(a)) return a;
  if (a.kind == Kind::NaN || a.negative) return not_a_number;
  if (a.kind == Kind::Infinity) return a;
  a = led_by(a, 62);
  if (a.exponent % 2 != 0) a = led_by(a, 63);
  // One bit of the root for each two of the significand, which runs out after 32 steps and goes on with zeros.
  constexpr int steps = 58;
  std::uint64_t root = 0;
  std::uint64_t rest = 0;
  for (int i = 0; i < steps; ++i, a.significand <<= 2U) {
    rest = rest << 2U | a.significand >> 62U;
    const std::uint64_t trial = root << 2U | 1U;
    root = root << 1U | (rest >= trial ? 1 : 0);
    if (rest >= trial) rest -= trial;
  }
  return {Kind::Finite, false, a.exponent / 2 - (steps - 32), root | (rest != 0 ? 1 : 0)};
}

ONNXDET_API std::partial_ordering compare_numbers(const Number& a, const Number& b) {
  if (a.kind == Number::Kind::NaN || b.kind == Number::Kind::NaN) return std::partial_ordering::unordered;
  if (is_zero(a) && is_zero(b)) return std::partial_ordering::equivalent;
  if (a.negative != b.negative) return a.negative ? std::partial_ordering::less : std::partial_ordering::greater;
  return a.negative ? soft_float::compare_magnitudes(b, a) : soft_float::compare_magnitudes(a, b);
}

ONNXDET_API Number whole_number(Number a, Rounding rounding) {
  if (a.kind != Number::Kind::Finite || a.exponent >= 0) return a;
  // The two bits after the point: a half, and anything less.
  const std::uint64_t quarters = soft_float::shifted_sticky(a.significand << 2U, -a.exponent);
  const std::uint64_t whole = quarters >> 2U;
  const std::uint64_t fraction = quarters & 3U;
  const bool grows = rounding == Rounding::NearestEven ? fraction == 3 || (fraction == 2 && whole % 2 == 1)
                                                       : fraction != 0 && a.negative == (rounding == Rounding::Down);
  return {Number::Kind::Finite, a.negative, 0, whole + (grows ? 1 : 0)};
}

}  // namespace onnxdet::inline v1::detail
