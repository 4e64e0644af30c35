// The parameter type behind "wherever a braced list is accepted, so is any range".
#pragma once

#include <concepts>
#include <initializer_list>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "onnxdet/base/config.hpp"

namespace onnxdet::inline v1 {
namespace detail {

namespace iteration {

// Found as a range-based `for` finds them: as members, or as functions beside the type.
using std::begin;
using std::end;

template <class R>
concept Iterable = requires(R& range) { begin(range) != end(range); };

template <class R>
using Iterator = decltype(begin(std::declval<R&>()));

}  // namespace iteration

/// Text is never a list of characters.
template <class R>
concept Range = !std::is_convertible_v<R&, std::string_view> && iteration::Iterable<R>;

/// `value_type` rather than the reference, which is a proxy for `std::vector<bool>`.
template <Range R>
using RangeElement = std::iter_value_t<iteration::Iterator<R>>;

template <class R, class T>
concept RangeOf = Range<R> && std::is_convertible_v<RangeElement<R>, T>;

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool> && !std::same_as<T, char>;

}  // namespace detail

/// A braced list or a range of `T`, valid for the duration of one call.
template <class T>
class ListView : public std::span<const T> {
 public:
  ListView() = default;
  ListView(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}

  template <detail::RangeOf<T> R>
  ListView(R&& range) {
    if constexpr (std::is_convertible_v<R&, std::span<const T>>) {
      std::span<const T>::operator=(range);
    } else {
      for (auto&& item : range) {
        if constexpr (std::is_arithmetic_v<detail::RangeElement<R>>) {
          keep(static_cast<detail::RangeElement<R>>(item));  // It may be a proxy.
        } else {
          keep(item);
        }
      }
      if constexpr (holds_text) items_.assign(texts_.begin(), texts_.end());
      std::span<const T>::operator=(items_);
    }
  }

  ListView(const ListView&) = delete;
  ListView& operator=(const ListView&) = delete;

 private:
  static constexpr bool holds_text = std::same_as<T, std::string_view>;
  struct NoTexts {};

  template <class Item>
  void keep(Item&& item) {
    if constexpr (holds_text) {
      texts_.emplace_back(std::string_view(item));
    } else {
      items_.emplace_back(std::forward<Item>(item));
    }
  }

  std::vector<T> items_;
  /// Copies, because a range may make each string anew, or reuse one string for all its items.
  ONNXDET_NO_UNIQUE_ADDRESS std::conditional_t<holds_text, std::vector<std::string>, NoTexts> texts_;
};

}  // namespace onnxdet::inline v1
