// Exact numbers, and their conversion between element types in integer code.
//
// Float arithmetic differs between processors and compiler flags, so the library never computes with a float: it
// takes one apart into a `Number` and rounds that.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>

#include "onnxdet/core/data_type.hpp"

namespace onnxdet::inline v1::detail {

/// `(-1)^negative * significand * 2^exponent`, an infinity or a NaN.
struct Number {
  enum class Kind : std::uint8_t { Finite, Infinity, NaN };

  Kind kind = Kind::Finite;
  bool negative = false;
  int exponent = 0;
  std::uint64_t significand = 0;
};

/// What a conversion did to a number.
enum class Fit : std::uint8_t {
  Exact,
  Rounded,    ///< To the nearest value of a floating type, ties to even.
  Truncated,  ///< An integer type dropped a fraction.
  Overflow,   ///< Outside the type's range; also an infinity or NaN that the type lacks.
  Flushed,    ///< A number that was not zero became zero.
};

struct Encoded {
  std::uint64_t bits;
  Fit fit;
};

/// `dtype` is bool, an integer type or a floating type, here and in `encode`.
ONNXDET_API Number decode(DataType dtype, std::uint64_t bits);
/// `saturate` is the attribute of ONNX's Cast: it applies to the 8-bit floats.
ONNXDET_API Encoded encode(const Number& number, DataType dtype, bool saturate = true);

/// By reference and through memory, because an x87 register would quiet a signalling NaN.
template <class T>
std::uint64_t bits_of(const T& value) {
  using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t,
                                                     std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint8_t>>>;
  Bits bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
Number number_of(const T& value) {
  return decode(data_type_of<T>(), bits_of(value));
}

/// The shortest decimal that reads back as the same number.
ONNXDET_API void append_text(std::string& out, const Number& number);
/// Writes a float or a double, given by its bits, as `std::to_chars` does without a format.
ONNXDET_API void append_shortest(std::string& out, DataType dtype, std::uint64_t bits);
/// Returns what "%.*g" gives in the C locale. `precision` is 1 to 17.
ONNXDET_API std::string rounded_text(double value, int precision);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/core/number.ipp"
#include "onnxdet/core/number_text.ipp"
#endif
