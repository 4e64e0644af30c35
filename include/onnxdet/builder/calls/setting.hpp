// What a caller may give for an attribute of a typed operator.
//
// Each kind admits only what cannot change its meaning: `0.5` is no axis, and `1` is no data type. Like an operand, a
// setting owns its data and is converted inside the call.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>

#include "onnxdet/builder/calls/operand.hpp"

namespace onnxdet::inline v1 {
namespace detail {

template <class Given, class T>
concept SettingOf =
    std::same_as<Given, T> || (Integer<Given> && std::is_arithmetic_v<T>) ||
    (std::same_as<Given, Dim> && std::same_as<T, std::int64_t>) ||
    (std::same_as<Given, double> && std::same_as<T, float>) || (TextLike<Given> && std::same_as<T, std::string>);

/// ONNX stores a list of flags as integers.
template <class Given, class T>
concept ListItemOf = SettingOf<Given, T> || (std::same_as<Given, bool> && std::same_as<T, std::int64_t>);

/// The first member of an options struct. No caller can spell a value for it, so every option needs its designator,
/// and an option that a later opset adds cannot shift the others.
struct DesignatorsOnly {
  explicit DesignatorsOnly() = default;
};

}  // namespace detail

/// An attribute of type `T`, a `std::optional` of one, or a reference to the enclosing function's attribute. An
/// integer may stand for a float or a flag, and a static `Dim` for an integer.
template <class T>
class Setting : public detail::Argument {
 public:
  Setting() = default;
  Setting(std::nullopt_t /*absent*/) {}
  template <detail::SettingOf<T> Given>
  Setting(const Given& given) : Argument(of(given)) {}
  template <std::same_as<AttributeReference> Reference>
  Setting(const Reference& reference) : Argument(Attribute("", reference)) {}
  template <class Given>
  Setting(const std::optional<Given>& given) : Setting(given ? Setting(*given) : Setting()) {}

 private:
  template <class Given>
  static Argument of(const Given& given) {
    if constexpr (std::is_arithmetic_v<T>) {
      return of_item(given);
    } else {
      return Argument(Attribute("", given));
    }
  }
};

/// A `Setting` that is a list of `T`: a braced list or any range. A list of integers takes flags too.
template <class T>
class ListSetting : public detail::Argument {
 public:
  /// One item of a braced list.
  struct Item : detail::Argument {
    template <detail::ListItemOf<T> Given>
    Item(const Given& given) : Argument(of_item(given)) {}
  };

  ListSetting(std::nullopt_t /*absent*/) {}
  ListSetting(std::initializer_list<Item> items) : Argument(of_range(items)) {}
  template <detail::Range R>
    requires detail::ListItemOf<detail::RangeElement<R>, T>
  ListSetting(R&& range) : Argument(of(std::forward<R>(range))) {}
  template <std::same_as<AttributeReference> Reference>
  ListSetting(const Reference& reference) : Argument(Attribute("", reference)) {}
  template <class Given>
  ListSetting(const std::optional<Given>& given) : ListSetting(given ? ListSetting(*given) : ListSetting(absent)) {}

 private:
  /// A list that cannot be refused is stored in its final form, so a large one is copied once at most.
  template <class R>
  static Argument of(R&& range) {
    using Given = detail::RangeElement<R>;
    if constexpr (std::same_as<Given, T> || detail::TextLike<Given> ||
                  (std::signed_integral<Given> && std::integral<T>)) {
      return Argument(Attribute("", std::forward<R>(range)));
    } else {
      return of_range(range);
    }
  }
};

}  // namespace onnxdet::inline v1
