#pragma once

#include "onnxdet/builder/calls/request.hpp"
#include "onnxdet/ops/arithmetic.hpp"

namespace onnxdet::inline v1 {
namespace detail::arithmetic {

inline Value binary(std::string_view name, const Operand& a, const Operand& b, SourceLocation location) {
  return call_for_value({location, name, {&a, &b}});
}

}  // namespace detail::arithmetic

ONNXDET_API Value operator-(const detail::ValueTerm& a) {
  const Operand operand = a.value;
  return detail::call_for_value({a.location, "Neg", {&operand}});
}

ONNXDET_API Value operator+(const detail::ValueTerm& a, const Operand& b) {
  return detail::arithmetic::binary("Add", a.value, b, a.location);
}
ONNXDET_API Value operator+(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::arithmetic::binary("Add", a.operand, b.value, b.location);
}
ONNXDET_API Value& operator+=(Value& a, const detail::AnyTerm& b) {
  return a = detail::arithmetic::binary("Add", a, b.operand, b.location);
}

ONNXDET_API Value operator-(const detail::ValueTerm& a, const Operand& b) {
  return detail::arithmetic::binary("Sub", a.value, b, a.location);
}
ONNXDET_API Value operator-(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::arithmetic::binary("Sub", a.operand, b.value, b.location);
}
ONNXDET_API Value& operator-=(Value& a, const detail::AnyTerm& b) {
  return a = detail::arithmetic::binary("Sub", a, b.operand, b.location);
}

ONNXDET_API Value operator*(const detail::ValueTerm& a, const Operand& b) {
  return detail::arithmetic::binary("Mul", a.value, b, a.location);
}
ONNXDET_API Value operator*(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::arithmetic::binary("Mul", a.operand, b.value, b.location);
}
ONNXDET_API Value& operator*=(Value& a, const detail::AnyTerm& b) {
  return a = detail::arithmetic::binary("Mul", a, b.operand, b.location);
}

ONNXDET_API Value operator/(const detail::ValueTerm& a, const Operand& b) {
  return detail::arithmetic::binary("Div", a.value, b, a.location);
}
ONNXDET_API Value operator/(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::arithmetic::binary("Div", a.operand, b.value, b.location);
}
ONNXDET_API Value& operator/=(Value& a, const detail::AnyTerm& b) {
  return a = detail::arithmetic::binary("Div", a, b.operand, b.location);
}

}  // namespace onnxdet::inline v1
