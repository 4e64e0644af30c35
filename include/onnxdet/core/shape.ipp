#pragma once

#include "onnxdet/base/limits.hpp"
#include "onnxdet/core/shape.hpp"

namespace onnxdet::inline v1 {
namespace detail::shapes {

inline void check_rank(std::size_t rank) {
  if (rank > limits::rank) fail(ErrorCode::LimitExceeded, {"a rank of ", rank, " is past the limit of ", limits::rank});
}

}  // namespace detail::shapes

ONNXDET_API Shape::Shape(std::initializer_list<Dim> dims) : dims_(dims) { validate(); }

ONNXDET_API Shape::Shape(std::vector<Dim> dims) : dims_(std::move(dims)) { validate(); }

ONNXDET_API Shape Shape::unranked() {
  Shape shape{};
  shape.state_ = State::Unranked;
  return shape;
}

ONNXDET_API Shape Shape::of_rank(std::size_t rank) {
  detail::shapes::check_rank(rank);
  return std::vector<Dim>(rank, Dim::unknown());
}

ONNXDET_API bool Shape::is_static() const {
  for (const Dim& dim : dims_) {
    if (!dim.is_static()) return false;
  }
  return is_ranked();
}

ONNXDET_API Dim Shape::element_count() const {
  if (!is_ranked()) return Dim::unknown();
  Dim count = 1;
  for (const Dim& dim : dims_) count = count * dim;
  return count;
}

ONNXDET_API const Dim& Shape::at(std::int64_t axis) const {
  const auto count = static_cast<std::int64_t>(rank());
  if (axis < -count || axis >= count) detail::fail(ErrorCode::ShapeMismatch, {"shape ", *this, " has no axis ", axis});
  return dims_[static_cast<std::size_t>(axis < 0 ? axis + count : axis)];
}

ONNXDET_API void Shape::validate() const {
  detail::shapes::check_rank(dims_.size());
  for (const Dim& dim : dims_) {
    dim.require_intact();
    if (dim.is_static() && dim.size() < 0)
      detail::fail(ErrorCode::ShapeMismatch, {"shape ", *this, " has a negative size"});
  }
}

ONNXDET_API void Shape::refuse_unranked() const {
  if (state_ == State::MovedFrom) detail::refuse_moved_from("Shape");
  detail::fail(ErrorCode::ShapeMismatch, {"the shape is unranked, so it has no dimensions to read"});
}

ONNXDET_API void append_text(std::string& out, const Shape& shape) {
  out += shape.is_ranked() ? "[" : "[...";
  for (std::size_t axis = 0; shape.is_ranked() && axis < shape.rank(); ++axis) {
    if (axis > 0) out += ',';
    append_text(out, shape[axis]);
  }
  out += ']';
}

}  // namespace onnxdet::inline v1
