// Comparisons and logic on values. Each adds nodes, as arithmetic does, and the other side may be any operand.
//
// A `Value` does not convert to `bool`, so `if (a < b)` and `a && b` do not compile.
#pragma once

#include <concepts>

#include "onnxdet/ops/arithmetic.hpp"

namespace onnxdet::inline v1 {

/// A comparison gives a tensor of bools, and broadcasts. With a NaN, all but `!=` are false.
ONNXDET_API Value operator<(const detail::ValueTerm& a, const Operand& b);
ONNXDET_API Value operator<=(const detail::ValueTerm& a, const Operand& b);
ONNXDET_API Value operator>(const detail::ValueTerm& a, const Operand& b);
ONNXDET_API Value operator>=(const detail::ValueTerm& a, const Operand& b);
ONNXDET_API Value operator==(const detail::ValueTerm& a, const Operand& b);
ONNXDET_API Value operator!=(const detail::ValueTerm& a, const Operand& b);

ONNXDET_API Value operator<(const detail::OtherTerm& a, const detail::ValueTerm& b);
ONNXDET_API Value operator<=(const detail::OtherTerm& a, const detail::ValueTerm& b);
ONNXDET_API Value operator>(const detail::OtherTerm& a, const detail::ValueTerm& b);
ONNXDET_API Value operator>=(const detail::OtherTerm& a, const detail::ValueTerm& b);
ONNXDET_API Value operator==(const detail::OtherTerm& a, const detail::ValueTerm& b);
ONNXDET_API Value operator!=(const detail::OtherTerm& a, const detail::ValueTerm& b);

/// The same for two results of `call`, each of one value. They take the place of the comparisons of `std::vector`.
template <std::same_as<Values> List>
Value operator==(const List& a, const List& b) {
  return Value(a) == Value(b);
}
/// Likewise.
template <std::same_as<Values> List>
Value operator!=(const List& a, const List& b) {
  return Value(a) != Value(b);
}

/// `& | ^ ~` are logical on bools, and on integers they work on the bits, from opset 18.
ONNXDET_API Value operator&(const detail::ValueTerm& a, const Operand& b);
ONNXDET_API Value operator|(const detail::ValueTerm& a, const Operand& b);
ONNXDET_API Value operator^(const detail::ValueTerm& a, const Operand& b);
ONNXDET_API Value operator~(const detail::ValueTerm& a);
/// Whether each element is false, or 0.
ONNXDET_API Value operator!(const detail::ValueTerm& a);

ONNXDET_API Value operator&(const detail::OtherTerm& a, const detail::ValueTerm& b);
ONNXDET_API Value operator|(const detail::OtherTerm& a, const detail::ValueTerm& b);
ONNXDET_API Value operator^(const detail::OtherTerm& a, const detail::ValueTerm& b);

ONNXDET_API Value& operator&=(Value& a, const detail::AnyTerm& b);
ONNXDET_API Value& operator|=(Value& a, const detail::AnyTerm& b);
ONNXDET_API Value& operator^=(Value& a, const detail::AnyTerm& b);

// So that argument-dependent lookup finds them for a result struct too.
namespace op {
using v1::operator<;
using v1::operator<=;
using v1::operator>;
using v1::operator>=;
using v1::operator==;
using v1::operator!=;
using v1::operator&;
using v1::operator|;
using v1::operator^;
using v1::operator~;
using v1::operator!;
}  // namespace op
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/ops/logic.ipp"
#endif
