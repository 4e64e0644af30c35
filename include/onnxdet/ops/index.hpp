// The items of an index expression.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>

#include "onnxdet/builder/calls/operand.hpp"

namespace onnxdet::inline v1 {
namespace detail {

/// No `bool` is one, since it is more likely a comparison that was made in C++.
template <class T>
concept Position = Integer<T> || std::same_as<T, Dim> || ValueLike<T>;

template <class R>
concept IndexList = Range<R> && !ValueLike<R> && (Integer<RangeElement<R>> || std::same_as<RangeElement<R>, bool>);

struct Ellipsis {};
struct NewAxis {};

}  // namespace detail

/// The start, stop or step of a `slice`: an integer, a `Dim`, a scalar value, or `{}` to leave it out.
class SliceBound : public Operand {
 public:
  SliceBound() : Operand(absent) {}
  SliceBound(std::nullopt_t /*absent*/) : Operand(absent) {}
  template <detail::Position T>
  SliceBound(const T& bound) : Operand(bound) {}
  template <detail::Position T>
  SliceBound(const std::optional<T>& bound) : Operand(bound) {}
};

/// As many whole axes as the other indices leave, like Python's `...`.
inline constexpr detail::Ellipsis ellipsis;
/// A new axis of size 1, like `None`.
inline constexpr detail::NewAxis newaxis;

/// One item of an index expression.
class Index {
  using Location = SourceLocation;

 public:
  /// A position, which takes its axis away. A value may also be an array of positions, or a mask.
  template <detail::Position T>
  Index(const T& position, Location where = Location::current()) : operand(position), location(where) {}
  /// An array of positions, or a mask.
  Index(Tensor positions, Location where = Location::current()) : operand(std::move(positions)), location(where) {}
  template <detail::IndexList R>
  Index(const R& positions, Location where = Location::current()) : Index(Tensor::of(positions), where) {}
  Index(detail::Ellipsis /*ellipsis*/, Location where = Location::current()) : kind(Kind::Ellipsis), location(where) {}
  Index(detail::NewAxis /*newaxis*/, Location where = Location::current()) : kind(Kind::NewAxis), location(where) {}

  // The rest is not part of the stable interface.

  enum class Kind : std::uint8_t { Positions, Slice, Ellipsis, NewAxis };

  Index(Operand start, Operand slice_stop, Operand slice_step, Location where)
      : kind(Kind::Slice),
        operand(std::move(start)),
        stop(std::move(slice_stop)),
        step(std::move(slice_step)),
        location(where) {}

  Kind kind = Kind::Positions;
  Operand operand = absent;  ///< The positions, or the start of a slice.
  Operand stop = absent;
  Operand step = absent;
  Location location;
};

/// Python's `start:stop:step`.
inline Index slice(const SliceBound& start, const SliceBound& stop, const SliceBound& step = {},
                   SourceLocation location = SourceLocation::current()) {
  return {start, stop, step, location};
}
/// A whole axis, like Python's `:`.
inline Index slice(SourceLocation location = SourceLocation::current()) { return {absent, absent, absent, location}; }

}  // namespace onnxdet::inline v1
