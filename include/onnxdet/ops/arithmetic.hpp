// `+ - * / %` on values: Add, Sub, Mul, Div, Mod and Neg. The other side may be any operand.
#pragma once

#include <string_view>
#include <type_traits>
#include <utility>

#include "onnxdet/builder/calls/operand.hpp"

namespace onnxdet::inline v1 {
namespace detail {

// An overloaded operator can have no default argument, so its operands note where they were written.

struct ValueTerm {
  template <ValueLike T>
  ValueTerm(const T& term, SourceLocation where = SourceLocation::current()) : operand(term), location(where) {}

  Operand operand;
  SourceLocation location;
};

/// Any operand but a value, so that a value on the left has one overload to choose.
struct OtherTerm {
  template <class T>
    requires(!ValueLike<T> && std::is_convertible_v<const T&, Operand>)
  OtherTerm(const T& term) : operand(term) {}

  Operand operand;
};

struct AnyTerm {
  template <class T>
    requires std::is_convertible_v<const T&, Operand>
  AnyTerm(const T& term, SourceLocation where = SourceLocation::current()) : operand(term), location(where) {}

  Operand operand;
  SourceLocation location;
};

/// A call of a standard operator with two inputs.
ONNXDET_API Value binary(std::string_view name, const Operand& a, const Operand& b, SourceLocation location);

}  // namespace detail

/// `+ - * /` are Add, Sub, Mul and Div, and broadcast as they do.
ONNXDET_API Value operator+(const detail::ValueTerm& a, const Operand& b);
ONNXDET_API Value operator-(const detail::ValueTerm& a, const Operand& b);
ONNXDET_API Value operator*(const detail::ValueTerm& a, const Operand& b);
/// As in C++, a quotient of integers is rounded toward zero.
ONNXDET_API Value operator/(const detail::ValueTerm& a, const Operand& b);
/// As in numpy, a remainder has the sign of the divisor.
ONNXDET_API Value operator%(const detail::ValueTerm& a, const Operand& b);
/// Neg.
ONNXDET_API Value operator-(const detail::ValueTerm& a);

ONNXDET_API Value operator+(const detail::OtherTerm& a, const detail::ValueTerm& b);
ONNXDET_API Value operator-(const detail::OtherTerm& a, const detail::ValueTerm& b);
ONNXDET_API Value operator*(const detail::OtherTerm& a, const detail::ValueTerm& b);
ONNXDET_API Value operator/(const detail::OtherTerm& a, const detail::ValueTerm& b);
ONNXDET_API Value operator%(const detail::OtherTerm& a, const detail::ValueTerm& b);

/// `a = a + b`: the handle moves on to the new value, and the old one is unchanged.
ONNXDET_API Value& operator+=(Value& a, const detail::AnyTerm& b);
ONNXDET_API Value& operator-=(Value& a, const detail::AnyTerm& b);
ONNXDET_API Value& operator*=(Value& a, const detail::AnyTerm& b);
ONNXDET_API Value& operator/=(Value& a, const detail::AnyTerm& b);
ONNXDET_API Value& operator%=(Value& a, const detail::AnyTerm& b);

// So that argument-dependent lookup finds them for a result struct too.
namespace op {
using v1::operator+;
using v1::operator-;
using v1::operator*;
using v1::operator/;
using v1::operator%;
}  // namespace op
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/ops/arithmetic.ipp"
#endif
