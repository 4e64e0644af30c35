// Options of the form NAME=VALUE.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "terminal.hpp"
#include "verb.hpp"

namespace onnxdet::cli {

/// Nothing unless all of `text` is one integer.
inline std::optional<std::int64_t> integer_in(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

inline std::string trimmed(std::string text, const char* blanks = " ") {
  text.erase(text.find_last_not_of(blanks) + 1);
  return text.erase(0, text.find_first_not_of(blanks));
}

inline std::string in_lower_case(std::string text) {
  for (char& letter : text) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return text;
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
    const std::optional<std::int64_t> number = integer_in(trimmed(value));
    if (!number || *number < 0) throw Unusable(written + ": " + in_quotes(value) + " is not a size");
    return *number;
  }

  /// Those of an option that may be repeated, and may hold several: "H=64,W=32". A comma before the = is part of a
  /// name.
  static std::vector<Assignment> all_in(const char* option, const std::vector<std::string>& given, const char* form) {
    std::vector<Assignment> all;
    for (const std::string& text : given) {
      for (std::size_t start = 0; start < text.size() || start == 0;) {
        const std::size_t end = std::min(text.find(',', text.find('=', start)), text.size());
        all.emplace_back(option, trimmed(text.substr(start, end - start)), form);
        start = end + 1;
      }
    }
    return all;
  }

  std::string written;  ///< For messages.
  std::string name;
  std::string value;
};

}  // namespace onnxdet::cli
