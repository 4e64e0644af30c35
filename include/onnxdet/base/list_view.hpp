// The parameter type behind "wherever a braced list is accepted, so is any range".
#pragma once

#include <concepts>
#include <initializer_list>
#include <iterator>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace onnxdet::inline v1 {
namespace detail {

/// Text is never a list of characters.
template <class R>
concept Range =
    !std::is_convertible_v<R&, std::string_view> && requires(R& range) { std::begin(range) != std::end(range); };

/// `value_type` rather than the reference, which is a proxy for `std::vector<bool>`.
template <Range R>
using RangeElement = std::iter_value_t<decltype(std::begin(std::declval<R&>()))>;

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
      for (auto&& item : range) converted_.emplace_back(item);
      std::span<const T>::operator=(converted_);
    }
  }

  ListView(const ListView&) = delete;
  ListView& operator=(const ListView&) = delete;

 private:
  std::vector<T> converted_;
};

}  // namespace onnxdet::inline v1
