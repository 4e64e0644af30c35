#pragma once

#include <string>
#include <vector>

#include "onnxdet/builder/calls/literals.hpp"

namespace onnxdet::inline v1::detail {
namespace literals {

constexpr std::uint32_t bit(DataType dtype) { return 1U << static_cast<unsigned>(dtype); }

/// `element` is its position, if the number is one of a list.
inline std::uint64_t convert(DataType from, std::uint64_t bits, DataType to, std::optional<std::size_t> element = {}) {
  if (from == to) return bits;
  const Number number = decode(from, bits);
  if (!is_floating(to) && !is_integer(to) && to != DataType::Bool) {
    fail(ErrorCode::TypeMismatch, {"expected ", to, ", but got the number ", number});
  }
  const Encoded encoded = encode(number, to);
  if (encoded.fit == Fit::Exact || encoded.fit == Fit::Rounded) return encoded.bits;
  const char* loss = encoded.fit == Fit::Overflow ? " is outside the range of "
                     : is_floating(to)            ? " would become zero as "
                                                  : " would be truncated as ";
  fail(ErrorCode::LossyLiteral, {"the literal ", number, loss, to, element ? text({", at element ", *element}) : ""});
}

inline Tensor convert(std::span<const Argument> items, DataType dtype, Shape shape,
                      std::optional<std::size_t> element = {}) {
  std::vector<std::uint64_t> bits;
  std::vector<std::string> texts;
  for (const Argument& item : items) {
    if (item.kind == Argument::Kind::Number) {
      bits.push_back(convert(item.dtype, item.bits, dtype, element));
    } else if (item.kind == Argument::Kind::Dim) {
      fail(ErrorCode::InvalidAttribute, {"expected a number, but the size ", item.held<Dim>(), " is not static"});
    } else if (dtype == DataType::String) {
      texts.push_back(item.held<std::string>());
    } else {
      fail(ErrorCode::TypeMismatch, {"expected ", dtype, ", but got the string ", quote(item.held<std::string>())});
    }
    if (element) ++*element;
  }
  if (dtype == DataType::String) return Tensor::of(texts, std::move(shape));
  return tensor_from_bits(dtype, std::move(shape), bits);
}

}  // namespace literals

ONNXDET_API void ElementTypeChoice::consider(const Argument& operand) {
  switch (operand.kind) {
    case Argument::Kind::Value:
      if (!partner_) partner_ = innermost(operand.value->type()).dtype();
      break;
    case Argument::Kind::Tensor:
      if (!partner_) partner_ = operand.dtype;
      break;
    case Argument::Kind::Number:
    case Argument::Kind::Numbers:
    case Argument::Kind::Dim: number_types_ |= literals::bit(operand.dtype); break;
    case Argument::Kind::Text: has_text_ = true; break;
    case Argument::Kind::List:
      for (const Argument& item : operand.held<std::vector<Argument>>()) consider(item);
      break;
    case Argument::Kind::Absent:
    case Argument::Kind::Attribute: break;
  }
}

ONNXDET_API DataType ElementTypeChoice::decide(const TypeSet& allowed, std::optional<DataType> preferred) const {
  using enum DataType;
  using literals::bit;
  if (partner_) return *partner_;
  const auto allows = [&](DataType dtype) { return allowed.tensors == 0 || (allowed.tensors & bit(dtype)) != 0; };
  if (preferred && allows(*preferred)) return *preferred;
  if (has_text_ && number_types_ == 0 && allows(String)) return String;
  if ((number_types_ & (bit(Float) | bit(Double))) != 0 && allows(Float)) return Float;
  // Nobody writes one of these by accident, and they are the same on every platform.
  for (const DataType narrow : {Bool, Int8, UInt8, Int16, UInt16}) {
    if (number_types_ == bit(narrow) && allows(narrow)) return narrow;
  }
  for (const DataType common : {Int64, UInt8, Int32, Float}) {
    if (allows(common)) return common;
  }
  int code = 1;
  while (code < data_type_count && !allows(static_cast<DataType>(code))) ++code;
  return static_cast<DataType>(code);
}

ONNXDET_API bool is_literal(const Argument& argument, DataType dtype) {
  if (argument.kind != Argument::Kind::List) {
    return argument.kind == Argument::Kind::Number || argument.kind == Argument::Kind::Numbers ||
           argument.kind == Argument::Kind::Text;
  }
  for (const Argument& item : argument.held<std::vector<Argument>>()) {
    const bool is_string = item.kind == Argument::Kind::Text && dtype == DataType::String;
    if (item.kind != Argument::Kind::Number && !is_string) return false;
  }
  return true;
}

ONNXDET_API Tensor literal_vector(std::span<const Argument> items, DataType dtype, std::size_t first) {
  return literals::convert(items, dtype, {items.size()}, first);
}

ONNXDET_API Tensor literal_tensor(const Argument& literal, DataType dtype) {
  if (literal.kind == Argument::Kind::List) return literal_vector(literal.held<std::vector<Argument>>(), dtype);
  if (literal.kind != Argument::Kind::Numbers) return literals::convert({&literal, 1}, dtype, {});
  const auto& numbers = literal.held<Tensor>();
  if (numbers.dtype() == dtype) return numbers;
  if (numbers.element_count() == 0) return literal_vector({}, dtype);
  std::vector<std::uint64_t> bits = element_bits(numbers);
  for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = literals::convert(literal.dtype, bits[i], dtype, i);
  return tensor_from_bits(dtype, numbers.shape(), bits);
}

ONNXDET_API Attribute attribute_of(const Argument& setting, const AttributeSpecView& spec) {
  if (setting.kind == Argument::Kind::Attribute) return setting.held<Attribute>().renamed(spec.name);
  if (setting.kind == Argument::Kind::Number && spec.kind == AttributeKind::Int) {
    return {spec.name, static_cast<std::int64_t>(literals::convert(setting.dtype, setting.bits, DataType::Int64))};
  }
  switch (spec.kind) {
    case AttributeKind::Float: return {spec.name, literal_tensor(setting, DataType::Float).values<float>().front()};
    case AttributeKind::Floats: return {spec.name, literal_tensor(setting, DataType::Float).values<float>()};
    case AttributeKind::Strings: return {spec.name, literal_tensor(setting, DataType::String).strings()};
    default: return {spec.name, literal_tensor(setting, DataType::Int64).values<std::int64_t>()};
  }
}

}  // namespace onnxdet::inline v1::detail
