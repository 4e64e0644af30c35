// The type of a value.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "onnxdet/core/data_type.hpp"
#include "onnxdet/core/shape.hpp"

namespace onnxdet::inline v1 {

/// The kinds of value that ONNX has.
enum class TypeKind : std::uint8_t { Tensor, SparseTensor, Sequence, Map, Optional };

/// The type of a value. `Type{DataType::Float, {"N", 3}}` is a tensor; the other kinds have named constructors.
class Type {
 public:
  ONNXDET_API Type(DataType dtype, Shape shape);

  ONNXDET_API static Type sparse(DataType dtype, Shape shape);
  ONNXDET_API static Type sequence(Type element);
  ONNXDET_API static Type optional(Type element);
  /// The key is an integer type or `String`.
  ONNXDET_API static Type map(DataType key, Type element);

  TypeKind kind() const {
    // Every kind has a shape member, which a move marks.
    if (shape_.state_ == Shape::State::MovedFrom) detail::refuse_moved_from("Type");
    return kind_;
  }
  /// Whether it is a dense tensor.
  bool is_tensor() const { return kind() == TypeKind::Tensor; }
  /// Whether it is a sequence, a map or an optional.
  bool has_element() const { return kind() >= TypeKind::Sequence; }

  /// Of a dense or sparse tensor; an error for other kinds.
  DataType dtype() const {
    if (has_element()) refuse("a tensor");
    return dtype_;
  }
  const Shape& shape() const {
    if (has_element()) refuse("a tensor");
    return shape_;
  }
  /// What a sequence or an optional holds, or what a map's keys lead to.
  ONNXDET_API const Type& element() const;
  /// The element type of a map's keys; an error for other kinds.
  ONNXDET_API DataType key() const;

  /// The same kind of type around another element.
  ONNXDET_API Type with_element(Type element) const;

  ONNXDET_API bool operator==(const Type& other) const;

  // The rest is not part of the stable interface.

  /// A tensor whose element type has the number `code`, which may be a later ONNX's. Nothing if no type can have it.
  ONNXDET_API static std::optional<Type> as_loaded(std::int64_t code, Shape shape);

 private:
  ONNXDET_API Type(TypeKind kind, DataType key, Type element);
  [[noreturn]] ONNXDET_API void refuse(const char* wanted) const;

  TypeKind kind_ = TypeKind::Tensor;
  DataType dtype_;
  Shape shape_;
  std::shared_ptr<const Type> element_;
};

/// `float[N,3]`, `seq(map(string,float[]))`
ONNXDET_API void append_text(std::string& out, const Type& type);

namespace detail {

/// The tensor type at the bottom of any sequences, maps and optionals.
ONNXDET_API const Type& innermost(const Type& type);
/// `type` with another shape at the bottom.
ONNXDET_API Type with_innermost_shape(const Type& type, Shape shape);
/// Whether two types are equal but for their shapes.
ONNXDET_API bool same_but_for_shape(const Type& a, const Type& b);

}  // namespace detail
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/core/type.ipp"
#endif
