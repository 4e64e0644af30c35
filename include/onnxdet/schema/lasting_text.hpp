// Text in a signature, which cannot dangle.
//
// Signatures are constant tables, so their names must be trivial to copy and destroy; but a user's may come from
// temporary strings. Text that is not a constant expression is therefore interned: each distinct text is copied once,
// and stays until the program ends.
#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include "onnxdet/base/config.hpp"

namespace onnxdet::inline v1 {
namespace detail {

/// Safe to call from several threads.
ONNXDET_API std::string_view intern_text(std::string_view text);

}  // namespace detail

/// A `std::string_view` that outlives the string it was made from.
class LastingText : public std::string_view {
 public:
  constexpr LastingText() = default;
  template <std::convertible_to<std::string_view> Text>
  constexpr LastingText(const Text& text)
      : std::string_view(std::is_constant_evaluated() ? std::string_view(text) : detail::intern_text(text)) {}
  constexpr LastingText(const char* start, std::size_t count) : LastingText(std::string_view(start, count)) {}
};

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/schema/lasting_text.ipp"
#endif
