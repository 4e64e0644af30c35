// Floats as decimal text, in integer code. The text is that of `std::to_chars`, which macOS lacks before 13.3.
//
// A float is divided exactly by a power of ten that leaves a quotient of 64 bits. Its digits are then rounded, with the
// knowledge of whether the division left a remainder.
#pragma once

#include <bit>

#include "onnxdet/core/number.hpp"

namespace onnxdet::inline v1::detail {

namespace decimals {

/// An unsigned integer that can hold any double, scaled as this file scales it.
class BigInteger {
 public:
  explicit BigInteger(std::uint64_t value)
      : limbs_{static_cast<std::uint32_t>(value), static_cast<std::uint32_t>(value >> 32U)} {}

  /// Multiplies by `base^count`, or does nothing if `count` is not positive.
  void multiply(std::uint32_t base, int count) {
    while (count > 0) {
      const std::uint64_t factor = take_power(base, count);
      std::uint64_t carry = 0;
      for (int i = 0; i < size_; ++i) {
        carry += limbs_[i] * factor;
        limbs_[i] = static_cast<std::uint32_t>(carry);
        carry >>= 32U;
      }
      if (carry != 0) limbs_[size_++] = static_cast<std::uint32_t>(carry);
    }
  }

  /// Divides likewise, and returns whether there was a remainder.
  bool divide(std::uint32_t base, int count) {
    bool inexact = false;
    while (count > 0) inexact = divide_by(take_power(base, count)) != 0 || inexact;
    return inexact;
  }

  /// Returns the remainder.
  std::uint64_t divide_by(std::uint32_t divisor) {
    std::uint64_t rest = 0;
    for (int i = size_; i-- > 0;) {
      rest = rest << 32U | limbs_[i];
      limbs_[i] = static_cast<std::uint32_t>(rest / divisor);
      rest %= divisor;
    }
    if (size_ > 2 && limbs_[size_ - 1] == 0) --size_;
    return rest;
  }

  std::uint64_t low_bits() const { return std::uint64_t{limbs_[1]} << 32U | limbs_[0]; }

 private:
  /// Returns as much of `base^count` as fits a limb, and leaves the rest in `count`.
  static std::uint32_t take_power(std::uint32_t base, int& count) {
    std::uint64_t power = 1;
    for (; count > 0 && (power * base) >> 32U == 0; --count) power *= base;
    return static_cast<std::uint32_t>(power);
  }

  std::uint32_t limbs_[28];  // The largest product is below 2^56 * 5^325, which has 811 bits.
  int size_ = 2;
};

/// `digits * 10^exponent`, rounded toward zero if it is `inexact`.
struct Decimal {
  std::uint64_t digits = 0;
  int exponent = 0;
  bool inexact = false;
};

/// Returns the power of ten of the first digit of `2^exponent`. The factor is log10(2), precise enough for any double.
constexpr int decimal_exponent_of(int exponent) { return (exponent * 315653) >> 20; }

/// Returns `significand * 2^twos` in units of `10^tens`.
inline Decimal to_decimal(std::uint64_t significand, int twos, int tens) {
  BigInteger number(significand);
  number.multiply(5, -tens);
  number.multiply(2, twos - tens);
  const bool lost_bits = number.divide(2, tens - twos);
  const bool lost_digits = number.divide(5, tens);
  return {number.low_bits(), tens, lost_bits || lost_digits};
}

/// Drops at least one digit, and rounds to nearest even.
inline Decimal drop_digits(Decimal number, int count) {
  std::uint64_t unit = 1;
  for (int i = 0; i < count; ++i) unit *= 10;
  const std::uint64_t kept = number.digits / unit;
  const std::uint64_t rest = number.digits % unit;
  const bool up = rest > unit / 2 || (rest == unit / 2 && (number.inexact || kept % 2 != 0));
  return {kept + (up ? 1 : 0), number.exponent + count};
}

/// Returns the nearest of the shortest decimals that read back as `number`. Below a power of two, floats lie twice as
/// close together, which `is_denser_below` says.
inline Decimal shortest(const Number& number, bool is_denser_below) {
  // In quarters of the last bit, the midpoints to both neighbours are integers. A quarter is 10 to 100 decimal units.
  const std::uint64_t quarters = 4 * number.significand;
  const int twos = number.exponent - 2;
  const int tens = decimal_exponent_of(twos) - 1;
  const Decimal below = to_decimal(quarters - (is_denser_below ? 1 : 2), twos, tens);
  const Decimal above = to_decimal(quarters + 2, twos, tens);

  // A reader rounds a midpoint to the even significand.
  const bool is_even = number.significand % 2 == 0;
  std::uint64_t least = below.digits + (is_even && !below.inexact ? 0 : 1);
  std::uint64_t greatest = above.digits - (is_even || above.inexact ? 0 : 1);
  int spare_digits = 0;
  for (; (least + 9) / 10 <= greatest / 10; ++spare_digits) {
    least = (least + 9) / 10;
    greatest /= 10;
  }
  Decimal nearest = drop_digits(to_decimal(quarters, twos, tens), spare_digits);
  if (nearest.digits < least) nearest.digits = least;
  return nearest;
}

inline int digit_count(std::uint64_t digits) {
  int count = 1;
  for (; digits >= 10; digits /= 10) ++count;
  return count;
}

inline int leading_exponent(Decimal number) { return number.exponent + digit_count(number.digits) - 1; }

inline void append_fixed(std::string& out, Decimal number) {
  const int leading = leading_exponent(number);
  if (leading < 0) out.append(static_cast<std::size_t>(-leading), '0');
  append_text(out, number.digits);
  if (number.exponent > 0) out.append(static_cast<std::size_t>(number.exponent), '0');
  if (number.exponent < 0) out.insert(out.size() - static_cast<std::size_t>(-number.exponent), 1, '.');
}

inline void append_scientific(std::string& out, Decimal number) {
  const int leading = leading_exponent(number);
  append_fixed(out, {number.digits, number.exponent - leading});
  out += leading < 0 ? "e-" : "e+";
  if (leading > -10 && leading < 10) out += '0';
  append_text(out, leading < 0 ? -leading : leading);
}

/// Writes every digit of a whole number below 10^28, which may need more than 64 bits.
inline void append_whole(std::string& out, const Number& number) {
  constexpr std::uint32_t billion = 1'000'000'000;
  BigInteger whole(number.significand);
  whole.multiply(2, number.exponent);
  const std::uint64_t last_digits = whole.divide_by(billion);
  if (whole.low_bits() != 0) {
    append_text(out, whole.low_bits());
    out.append(static_cast<std::size_t>(9 - digit_count(last_digits)), '0');
  }
  append_text(out, last_digits);
}

/// Writes the sign, and all of a zero, an infinity or a NaN. Returns whether digits must follow.
inline bool start_number(std::string& out, const Number& number) {
  if (number.negative) out += '-';
  if (number.kind == Number::Kind::Finite && number.significand != 0) return true;
  out += number.kind == Number::Kind::Finite ? "0" : number.kind == Number::Kind::NaN ? "nan" : "inf";
  return false;
}

}  // namespace decimals

ONNXDET_API void append_shortest(std::string& out, DataType dtype, std::uint64_t bits) {
  const Number number = decode(dtype, bits);
  if (!decimals::start_number(out, number)) return;
  const decimals::Decimal decimal = decimals::shortest(number, decode(dtype, bits - 1).exponent < number.exponent);

  // The shorter notation wins, and the fixed one wins a tie. A point and "e+00" take as much room as five zeros.
  const int room = decimal.digits < 10 ? 4 : 5;
  if (decimal.exponent > room || 1 - decimals::leading_exponent(decimal) > room) {
    decimals::append_scientific(out, decimal);
  } else if (number.exponent > 0) {
    decimals::append_whole(out, number);  // The true digits are no longer than the zeros that would pad the shortest.
  } else {
    decimals::append_fixed(out, decimal);
  }
}

ONNXDET_API std::string rounded_text(double value, int precision) {
  std::string out;
  const Number number = number_of(value);
  if (!decimals::start_number(out, number)) return out;
  // This leaves one or two digits more than are wanted.
  const int magnitude = number.exponent + 63 - std::countl_zero(number.significand);
  const int tens = decimals::decimal_exponent_of(magnitude) - precision;
  decimals::Decimal decimal = decimals::to_decimal(number.significand, number.exponent, tens);
  decimal = decimals::drop_digits(decimal, decimals::digit_count(decimal.digits) - precision);
  for (; decimal.digits % 10 == 0; decimal.digits /= 10) ++decimal.exponent;

  const int leading = decimals::leading_exponent(decimal);
  leading < -4 || leading >= precision ? decimals::append_scientific(out, decimal)
                                       : decimals::append_fixed(out, decimal);
  return out;
}

ONNXDET_API void append_text(std::string& out, const Number& number) {
  if (number.kind == Number::Kind::NaN) {
    out += "nan";
    return;
  }
  if (number.negative) out += '-';
  const Number absolute{number.kind, false, number.exponent, number.significand};
  const Encoded single = encode(absolute, DataType::Float);
  if (number.kind == Number::Kind::Infinity) {
    out += "inf";
  } else if (number.exponent == 0) {
    append_text(out, number.significand);
  } else if (single.fit == Fit::Exact && number.significand < (1U << 24U)) {  // A double's significand is longer.
    append_shortest(out, DataType::Float, single.bits);
  } else {
    append_shortest(out, DataType::Double, encode(absolute, DataType::Double).bits);
  }
}

}  // namespace onnxdet::inline v1::detail
