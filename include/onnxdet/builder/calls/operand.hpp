// What a caller may give where an operator wants a value.
//
// An operand only remembers what was written. It becomes a value inside the call, where the operator's signature says
// which type a literal must have, and where a refusal can name the caller's line.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "onnxdet/builder/record/value.hpp"

namespace onnxdet::inline v1 {

/// A vector of values that can stand for its only element, and be made from one.
class Values : public std::vector<Value> {
  using Location = SourceLocation;

 public:
  Values() = default;
  Values(std::initializer_list<Value> values, Location location = Location::current())
      : std::vector<Value>(values), origin_(location) {}
  template <detail::RangeOf<Value> R>
    requires(!std::same_as<std::remove_cvref_t<R>, Values>)
  Values(R&& values, Location location = Location::current()) : origin_(location) {
    for (auto&& value : values) push_back(value);
  }
  template <class T>
    requires(!detail::Range<T> && std::is_convertible_v<const T&, Value>)
  Values(const T& value, Location location = Location::current()) : Values({Value(value)}, location) {}

  /// An error unless there is exactly one.
  ONNXDET_API operator Value() const;

 private:
  Location origin_{"", 0};
};

namespace detail {

template <class T>
concept ValueLike = std::is_convertible_v<const T&, Value>;
template <class T>
concept TextLike = std::is_convertible_v<const T&, std::string_view> && !std::same_as<T, std::nullptr_t>;
template <class T>
concept Numeric = Integer<T> || std::same_as<T, bool> || std::same_as<T, float> || std::same_as<T, double>;

/// The one representation behind operands and settings. It owns its data; a value or a number allocates nothing.
struct Argument {
  enum class Kind : std::uint8_t {
    Absent,
    Value,
    Number,     ///< `bits` of the C++ type `dtype`.
    Numbers,    ///< A `Tensor` of the C++ type, which like a number has yet to be given its type.
    Tensor,     ///< A `Tensor` that keeps its type.
    Text,       ///< A `std::string`.
    Dim,        ///< A `Dim` that is not a number.
    List,       ///< A `std::vector<Argument>` of values, numbers, texts and dimensions.
    Attribute,  ///< An `Attribute` that lacks only its name.
  };

  Argument() = default;
  explicit Argument(Value handle) : kind(Kind::Value), value(handle) {}
  Argument(DataType number_type, std::uint64_t number_bits)
      : kind(Kind::Number), dtype(number_type), bits(number_bits) {}
  ONNXDET_API Argument(Kind tensor_kind, Tensor tensor);
  ONNXDET_API explicit Argument(std::string_view text);
  ONNXDET_API explicit Argument(const Dim& dim);
  ONNXDET_API explicit Argument(const AxisSize& size);
  ONNXDET_API explicit Argument(std::vector<Argument> items);
  ONNXDET_API explicit Argument(Attribute attribute);

  template <class T>
  static Argument of_item(const T& item) {
    if constexpr (Numeric<T>) {
      return {data_type_of<T>(), bits_of(item)};
    } else if constexpr (ValueLike<T> && !std::same_as<T, AxisSize>) {
      return Argument(Value(item));
    } else if constexpr (TextLike<T>) {
      return Argument(std::string_view(item));
    } else {
      return Argument(item);
    }
  }

  template <class R>
  static Argument of_range(R& range) {
    if constexpr (Numeric<RangeElement<R>>) {
      return {Kind::Numbers, Tensor::of(range)};
    } else {
      std::vector<Argument> items;
      for (auto&& item : range) items.push_back(of_item(item));
      return Argument(std::move(items));
    }
  }

  template <class T>
  const T& held() const {
    return *static_cast<const T*>(data.get());
  }

  Kind kind = Kind::Absent;
  DataType dtype = DataType::Int64;
  std::uint64_t bits = 0;
  std::optional<Value> value;
  std::optional<Value>
      sized;  ///< For an `AxisSize`, the value whose axis it is. Unless it is a number, `bits` is the axis.
  std::shared_ptr<const void> data;
};

template <class T>
concept ListItem = Numeric<T> || ValueLike<T> || TextLike<T> || std::same_as<T, Dim>;

}  // namespace detail

/// An input of an operator: a value, a literal, a `Tensor`, a `Dim`, a list, or nothing.
///
/// A literal takes the element type of the inputs that it must match. It may round, but never truncate, overflow or
/// become zero. A `Tensor` keeps its type.
class Operand : public detail::Argument {
 public:
  /// One item of a list: a number, a `Dim`, a string, or a value that is a scalar or a vector.
  struct Item : detail::Argument {
    template <detail::ListItem T>
    Item(const T& item) : Argument(of_item(item)) {}
    /// `{{1}, {2}}` must not pass for a vector: a matrix is a `Tensor`.
    Item(std::initializer_list<Item>) = delete;
  };

  Operand(Value handle) : Argument(handle) {}
  template <detail::ListItem T>
  Operand(const T& item) : Argument(of_item(item)) {}
  Operand(Tensor tensor) : Argument(Kind::Tensor, std::move(tensor)) {}

  /// A vector. `{}` is the empty one.
  Operand(std::initializer_list<Item> items) : Argument(of_range(items)) {}
  template <detail::Range R>
    requires(!detail::ValueLike<R> &&
             (detail::ListItem<detail::RangeElement<R>> || std::same_as<detail::RangeElement<R>, Item>))
  Operand(R&& range) : Argument(of_range(range)) {}

  Operand(std::nullopt_t /*absent*/) {}
  template <class T>
  Operand(const std::optional<T>& given) : Operand(given ? Operand(*given) : Operand(absent)) {}

  /// Not part of the stable interface.
  static Operand of(Argument argument) { return Operand(std::in_place, std::move(argument)); }

 private:
  Operand(std::in_place_t /*tag*/, Argument argument) : Argument(std::move(argument)) {}
};

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/calls/operand.ipp"
#endif
