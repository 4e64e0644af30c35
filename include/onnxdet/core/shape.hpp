// The dimensions of a tensor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/core/dim.hpp"

namespace onnxdet::inline v1 {

/// The dimensions of a tensor: `Shape{"N", 3}`. `Shape{}` is a scalar, which is not `Shape{1}`.
class Shape {
 public:
  ONNXDET_API Shape(std::initializer_list<Dim> dims);
  ONNXDET_API Shape(std::vector<Dim> dims);

  template <detail::RangeOf<Dim> R>
    requires(!std::same_as<std::remove_cvref_t<R>, Shape> && !std::same_as<std::remove_cvref_t<R>, std::vector<Dim>>)
  Shape(R&& dims) : Shape({}) {
    for (auto&& dim : dims) dims_.emplace_back(dim);
    validate();
  }

  // A moved-from shape must not pass for a scalar's, so it is marked, and using it is an error.
  Shape(Shape&& other) noexcept
      : dims_(std::move(other.dims_)), state_(std::exchange(other.state_, State::MovedFrom)) {}
  Shape& operator=(Shape&& other) noexcept {
    dims_ = std::move(other.dims_);
    state_ = other.state_;
    other.state_ = State::MovedFrom;
    return *this;
  }
  Shape(const Shape&) = default;
  Shape& operator=(const Shape&) = default;

  /// A shape of which not even the rank is known.
  ONNXDET_API static Shape unranked();
  /// A shape of `rank` unknown dimensions.
  ONNXDET_API static Shape of_rank(std::size_t rank);

  /// Whether the number of dimensions is known.
  bool is_ranked() const {
    if (state_ == State::MovedFrom) detail::refuse_moved_from("Shape");
    return state_ == State::Ranked;
  }
  /// Whether the rank and every size are plain numbers.
  ONNXDET_API bool is_static() const;

  /// An error if the shape is unranked, as are `dims()`, indexing and iteration.
  std::size_t rank() const { return dims().size(); }
  const std::vector<Dim>& dims() const {
    if (state_ != State::Ranked) refuse_unranked();
    return dims_;
  }
  /// A negative axis counts from the end. One out of range is an error.
  template <detail::Integer Integer>
  const Dim& operator[](Integer axis) const {
    return at(static_cast<std::int64_t>(axis));
  }
  auto begin() const { return dims().begin(); }
  auto end() const { return dims().end(); }

  /// The product of the dimensions; unknown if the shape is unranked.
  ONNXDET_API Dim element_count() const;

  friend Equality operator==(const Shape& a, const Shape& b) {
    return Equality(a.dims_ == b.dims_ && a.state_ == b.state_);
  }
  friend Equality operator!=(const Shape& a, const Shape& b) { return Equality(!(a == b)); }

 private:
  friend class Type;

  enum class State : std::uint8_t { Ranked, Unranked, MovedFrom };

  ONNXDET_API const Dim& at(std::int64_t axis) const;
  ONNXDET_API void validate() const;
  [[noreturn]] ONNXDET_API void refuse_unranked() const;

  std::vector<Dim> dims_;
  State state_ = State::Ranked;
};

/// `[N,3]`, `[]` for a scalar, `[...]` if unranked.
ONNXDET_API void append_text(std::string& out, const Shape& shape);

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/core/shape.ipp"
#endif
