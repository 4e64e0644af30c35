// Options of the form NAME=VALUE.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "terminal.hpp"
#include "verb.hpp"

namespace onnxdet::cli {

/// Nothing unless all of `text` is one integer.
inline std::optional<std::int64_t> integer_in(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

struct Assignment {
  /// `form` is "N=8", say.
  Assignment(const char* option, const std::string& given, const char* form)
      : written(std::string(option) + " " + in_quotes(given)) {
    const std::size_t sign = given.rfind('=');
    if (sign == std::string::npos || sign == 0) throw Unusable(written + ": expected the form " + form);
    name = given.substr(0, sign);
    value = given.substr(sign + 1);
  }

  std::int64_t size() const {
    const std::optional<std::int64_t> number = integer_in(value);
    if (!number || *number < 0) throw Unusable(written + ": " + in_quotes(value) + " is not a size");
    return *number;
  }

  std::string written;  ///< For messages.
  std::string name;
  std::string value;
};

}  // namespace onnxdet::cli
