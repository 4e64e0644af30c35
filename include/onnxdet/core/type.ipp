#pragma once

#include "onnxdet/base/limits.hpp"
#include "onnxdet/core/type.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API Type::Type(DataType dtype, Shape shape) : dtype_(dtype), shape_(std::move(shape)) {
  if (shape_.state_ == Shape::State::MovedFrom) detail::refuse_moved_from("Shape");
  const int code = static_cast<int>(dtype);
  if (!data_type_from_code(code)) detail::fail(ErrorCode::TypeMismatch, {code, " is not an element type"});
}

ONNXDET_API Type::Type(TypeKind kind, DataType key, Type element) : Type(key, {}) {
  int depth = 1;
  for (const Type* inner = &element; inner->has_element(); inner = inner->element_.get()) ++depth;
  if (depth > limits::type_depth) {
    detail::fail(ErrorCode::LimitExceeded, {"a type nests past the limit of ", limits::type_depth, " levels"});
  }
  kind_ = kind;
  element_ = std::make_shared<const Type>(std::move(element));
}

ONNXDET_API std::optional<Type> Type::as_loaded(std::int64_t code, Shape shape) {
  if (code < 1 || code > UINT8_MAX) return std::nullopt;
  Type type(DataType::UInt8, std::move(shape));
  type.dtype_ = static_cast<DataType>(code);
  return type;
}

ONNXDET_API Type Type::sparse(DataType dtype, Shape shape) {
  Type type(dtype, std::move(shape));
  type.kind_ = TypeKind::SparseTensor;
  return type;
}

ONNXDET_API Type Type::sequence(Type element) { return {TypeKind::Sequence, DataType::Int64, std::move(element)}; }

ONNXDET_API Type Type::optional(Type element) { return {TypeKind::Optional, DataType::Int64, std::move(element)}; }

ONNXDET_API Type Type::map(DataType key, Type element) {
  Type type(TypeKind::Map, key, std::move(element));
  if (key != DataType::String && !(is_integer(key) && bit_width(key) >= 8)) {
    detail::fail(ErrorCode::TypeMismatch, {"a map's key is a string or an integer, not ", key});
  }
  return type;
}

ONNXDET_API const Type& Type::element() const {
  if (!has_element()) refuse("a sequence, a map or an optional");
  return *element_;
}

ONNXDET_API DataType Type::key() const {
  if (kind() != TypeKind::Map) refuse("a map");
  return dtype_;
}

ONNXDET_API Type Type::with_element(Type element) const {
  if (!has_element()) refuse("a sequence, a map or an optional");
  return {kind_, dtype_, std::move(element)};
}

ONNXDET_API bool Type::operator==(const Type& other) const {
  if (kind() != other.kind() || dtype_ != other.dtype_) return false;
  return has_element() ? *element_ == *other.element_ : shape_ == other.shape_;
}

ONNXDET_API void Type::refuse(const char* wanted) const {
  detail::fail(ErrorCode::TypeMismatch, {"expected ", wanted, ", but the type is ", *this});
}

ONNXDET_API void append_text(std::string& out, const Type& type) {
  switch (type.kind()) {
    case TypeKind::Tensor: out += detail::text({type.dtype(), type.shape()}); break;
    case TypeKind::SparseTensor: out += detail::text({"sparse_tensor(", type.dtype(), type.shape(), ")"}); break;
    case TypeKind::Sequence: out += detail::text({"seq(", type.element(), ")"}); break;
    case TypeKind::Map: out += detail::text({"map(", type.key(), ",", type.element(), ")"}); break;
    case TypeKind::Optional: out += detail::text({"optional(", type.element(), ")"}); break;
  }
}

namespace detail {

ONNXDET_API const Type& innermost(const Type& type) { return type.has_element() ? innermost(type.element()) : type; }

ONNXDET_API Type with_innermost_shape(const Type& type, Shape shape) {
  if (type.has_element()) return type.with_element(with_innermost_shape(type.element(), std::move(shape)));
  return type.is_tensor() ? *Type::as_loaded(static_cast<int>(type.dtype()), std::move(shape))
                          : Type::sparse(type.dtype(), std::move(shape));
}

ONNXDET_API bool same_but_for_shape(const Type& a, const Type& b) {
  if (a.kind() != b.kind()) return false;
  if (!a.has_element()) return a.dtype() == b.dtype();
  if (a.kind() == TypeKind::Map && a.key() != b.key()) return false;
  return same_but_for_shape(a.element(), b.element());
}

}  // namespace detail
}  // namespace onnxdet::inline v1
