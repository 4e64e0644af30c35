#pragma once

#include "onnxdet/builder/calls/literals.hpp"
#include "onnxdet/builder/calls/request.hpp"
#include "onnxdet/builder/graph_builder.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/ops/arithmetic.hpp"
#include "onnxdet/ops/generated/functions.hpp"

namespace onnxdet::inline v1 {
namespace detail {

ONNXDET_API Value binary(std::string_view name, const Operand& a, const Operand& b, SourceLocation location) {
  return call_for_value({location, name, {&a, &b}});
}

namespace arithmetic {

/// On floats ONNX has only C's remainder, which has the sign of the dividend.
inline Value remainder(const Operand& a, const Operand& b, SourceLocation at) {
  ElementTypeChoice choice;
  for (const Operand* operand : {&a, &b}) choice.consider(*operand);
  if (!is_floating(choice.decide({}, std::nullopt))) return binary("Mod", a, b, at);
  const Value rest = op::Mod(a, b, {.fmod = true}, at);
  const Value divisor = rest.builder().value(b, rest.dtype(), at);
  const bool is_positive = b.kind == Argument::Kind::Number && !decode(b.dtype, b.bits).negative;
  const Value is_opposed = op::Less(is_positive ? rest : op::Mul(rest, op::Sign(divisor, at), at), 0, at);
  return op::Where(is_opposed, op::Add(rest, divisor, at), rest, at);
}

}  // namespace arithmetic
}  // namespace detail

ONNXDET_API Value operator-(const detail::ValueTerm& a) {
  return detail::call_for_value({a.location, "Neg", {&a.operand}});
}

ONNXDET_API Value operator+(const detail::ValueTerm& a, const Operand& b) {
  return detail::binary("Add", a.operand, b, a.location);
}
ONNXDET_API Value operator+(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::binary("Add", a.operand, b.operand, b.location);
}
ONNXDET_API Value& operator+=(Value& a, const detail::AnyTerm& b) {
  return a = detail::binary("Add", a, b.operand, b.location);
}

ONNXDET_API Value operator-(const detail::ValueTerm& a, const Operand& b) {
  return detail::binary("Sub", a.operand, b, a.location);
}
ONNXDET_API Value operator-(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::binary("Sub", a.operand, b.operand, b.location);
}
ONNXDET_API Value& operator-=(Value& a, const detail::AnyTerm& b) {
  return a = detail::binary("Sub", a, b.operand, b.location);
}

ONNXDET_API Value operator*(const detail::ValueTerm& a, const Operand& b) {
  return detail::binary("Mul", a.operand, b, a.location);
}
ONNXDET_API Value operator*(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::binary("Mul", a.operand, b.operand, b.location);
}
ONNXDET_API Value& operator*=(Value& a, const detail::AnyTerm& b) {
  return a = detail::binary("Mul", a, b.operand, b.location);
}

ONNXDET_API Value operator/(const detail::ValueTerm& a, const Operand& b) {
  return detail::binary("Div", a.operand, b, a.location);
}
ONNXDET_API Value operator/(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::binary("Div", a.operand, b.operand, b.location);
}
ONNXDET_API Value& operator/=(Value& a, const detail::AnyTerm& b) {
  return a = detail::binary("Div", a, b.operand, b.location);
}

ONNXDET_API Value operator%(const detail::ValueTerm& a, const Operand& b) {
  return detail::arithmetic::remainder(a.operand, b, a.location);
}
ONNXDET_API Value operator%(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::arithmetic::remainder(a.operand, b.operand, b.location);
}
ONNXDET_API Value& operator%=(Value& a, const detail::AnyTerm& b) {
  return a = detail::arithmetic::remainder(a, b.operand, b.location);
}

}  // namespace onnxdet::inline v1
