#pragma once

#include <string_view>

#include "onnxdet/builder/calls/literals.hpp"
#include "onnxdet/ops/generated/functions.hpp"
#include "onnxdet/ops/logic.hpp"

namespace onnxdet::inline v1 {
namespace detail::logic {

inline bool are_bools(const Operand& a, const Operand& b = absent) {
  ElementTypeChoice choice;
  for (const Operand* operand : {&a, &b}) choice.consider(*operand);
  return choice.partner() == DataType::Bool;
}

/// "And", "Or" or "Xor"
inline Value connect(std::string_view name, const Operand& a, const Operand& b, SourceLocation location) {
  return binary(text({are_bools(a, b) ? "" : "Bitwise", name}), a, b, location);
}

inline Value differ(const Operand& a, const Operand& b, SourceLocation location) {
  return are_bools(a, b) ? binary("Xor", a, b, location) : op::Not(binary("Equal", a, b, location), location);
}

}  // namespace detail::logic

ONNXDET_API Value operator<(const detail::ValueTerm& a, const Operand& b) {
  return detail::binary("Less", a.operand, b, a.location);
}
ONNXDET_API Value operator<(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::binary("Less", a.operand, b.operand, b.location);
}

ONNXDET_API Value operator<=(const detail::ValueTerm& a, const Operand& b) {
  return detail::binary("LessOrEqual", a.operand, b, a.location);
}
ONNXDET_API Value operator<=(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::binary("LessOrEqual", a.operand, b.operand, b.location);
}

ONNXDET_API Value operator>(const detail::ValueTerm& a, const Operand& b) {
  return detail::binary("Greater", a.operand, b, a.location);
}
ONNXDET_API Value operator>(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::binary("Greater", a.operand, b.operand, b.location);
}

ONNXDET_API Value operator>=(const detail::ValueTerm& a, const Operand& b) {
  return detail::binary("GreaterOrEqual", a.operand, b, a.location);
}
ONNXDET_API Value operator>=(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::binary("GreaterOrEqual", a.operand, b.operand, b.location);
}

ONNXDET_API Value operator==(const detail::ValueTerm& a, const Operand& b) {
  return detail::binary("Equal", a.operand, b, a.location);
}
ONNXDET_API Value operator==(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::binary("Equal", a.operand, b.operand, b.location);
}

ONNXDET_API Value operator!=(const detail::ValueTerm& a, const Operand& b) {
  return detail::logic::differ(a.operand, b, a.location);
}
ONNXDET_API Value operator!=(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::logic::differ(a.operand, b.operand, b.location);
}

ONNXDET_API Value operator&(const detail::ValueTerm& a, const Operand& b) {
  return detail::logic::connect("And", a.operand, b, a.location);
}
ONNXDET_API Value operator&(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::logic::connect("And", a.operand, b.operand, b.location);
}
ONNXDET_API Value& operator&=(Value& a, const detail::AnyTerm& b) {
  return a = detail::logic::connect("And", a, b.operand, b.location);
}

ONNXDET_API Value operator|(const detail::ValueTerm& a, const Operand& b) {
  return detail::logic::connect("Or", a.operand, b, a.location);
}
ONNXDET_API Value operator|(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::logic::connect("Or", a.operand, b.operand, b.location);
}
ONNXDET_API Value& operator|=(Value& a, const detail::AnyTerm& b) {
  return a = detail::logic::connect("Or", a, b.operand, b.location);
}

ONNXDET_API Value operator^(const detail::ValueTerm& a, const Operand& b) {
  return detail::logic::connect("Xor", a.operand, b, a.location);
}
ONNXDET_API Value operator^(const detail::OtherTerm& a, const detail::ValueTerm& b) {
  return detail::logic::connect("Xor", a.operand, b.operand, b.location);
}
ONNXDET_API Value& operator^=(Value& a, const detail::AnyTerm& b) {
  return a = detail::logic::connect("Xor", a, b.operand, b.location);
}

ONNXDET_API Value operator~(const detail::ValueTerm& a) {
  return detail::logic::are_bools(a.operand) ? op::Not(a.operand, a.location) : op::BitwiseNot(a.operand, a.location);
}
ONNXDET_API Value operator!(const detail::ValueTerm& a) {
  return detail::logic::are_bools(a.operand) ? op::Not(a.operand, a.location) : op::Equal(a.operand, 0, a.location);
}

}  // namespace onnxdet::inline v1
