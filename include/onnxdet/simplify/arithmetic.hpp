// IEEE arithmetic in integer code, so that a folded float has the same bits on every machine and under every flag.
//
// Operands have at most 53 significant bits. A result is exact, or has more than 55 bits of which the last is set to
// say that something was cut off. `encode` then rounds it as it would the exact result.
#pragma once

#include <compare>
#include <cstdint>

#include "onnxdet/core/number.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API Number sum_of(Number a, Number b);
ONNXDET_API Number product_of(Number a, Number b);
ONNXDET_API Number quotient_of(Number a, Number b);
ONNXDET_API Number square_root_of(Number a);

inline Number negation_of(Number a) {
  a.negative = !a.negative;
  return a;
}

inline bool is_zero(const Number& a) { return a.kind == Number::Kind::Finite && a.significand == 0; }

/// This one takes any 64 bits.
ONNXDET_API std::partial_ordering compare_numbers(const Number& a, const Number& b);

enum class Rounding : std::uint8_t { Down, Up, NearestEven };
ONNXDET_API Number whole_number(Number a, Rounding rounding);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/arithmetic.ipp"
#endif
