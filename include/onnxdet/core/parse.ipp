#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/core/parse.hpp"

namespace onnxdet::inline v1::detail {
namespace parsing {

/// Lenient, because the result counts only if it prints as the same text. What it cannot read is unknown.
struct Parser {
  std::string_view rest;
  const std::function<bool(std::string_view)>& is_symbol;

  bool take(std::string_view token) {
    if (!rest.starts_with(token)) return false;
    rest.remove_prefix(token.size());
    return true;
  }

  Dim sum() {
    Dim total = take("-") ? 0 - product() : product();
    while (true) {
      const bool adds = take("+");
      if (!adds && !take("-")) return total;
      total = adds ? total + product() : total - product();
    }
  }

  Dim product() {
    Dim total = atom();
    while (true) {
      const bool multiplies = take("*");
      if (!multiplies && !take("//")) return total;
      const Dim operand = atom();
      total = multiplies ? total * operand : operand == 0 ? Dim::unknown() : total / operand;
    }
  }

  Dim atom() {
    if (const bool least = take("min("); least || take("max(")) {
      const Dim first = sum();
      const Dim second = take(",") ? sum() : Dim::unknown();
      take(")");
      return least ? minimum(first, second) : maximum(first, second);
    }
    if (take("(")) {
      // Parentheses also enclose a symbol that is no identifier.
      for (std::size_t end = rest.find(')'); end != std::string_view::npos; end = rest.find(')', end + 1)) {
        if (!is_symbol(rest.substr(0, end))) continue;
        const Dim symbol = Expression::symbol(rest.substr(0, end));
        rest.remove_prefix(end + 1);
        return symbol;
      }
      const Dim inner = sum();
      take(")");
      return inner;
    }
    std::size_t length = 0;
    while (length < rest.size() && fits_identifier(rest[length], false)) ++length;
    const std::string_view word = rest.substr(0, length);
    rest.remove_prefix(length);
    if (is_identifier(word)) return is_symbol(word) ? Expression::symbol(word) : Dim::unknown();
    std::int64_t number = 0;
    const bool is_number = std::from_chars(word.data(), word.data() + word.size(), number).ec == std::errc();
    return is_number ? Dim::integer(number) : Dim::unknown();
  }
};

}  // namespace parsing

ONNXDET_API std::optional<Dim> parse_expression(std::string_view text,
                                                const std::function<bool(std::string_view)>& is_symbol) {
  if (text.size() > limits::expression_length) return std::nullopt;
  const Dim parsed = parsing::Parser{text, is_symbol}.sum();
  return parsed.is_symbolic() && parsed.expression() == text ? std::optional(parsed) : std::nullopt;
}

}  // namespace onnxdet::inline v1::detail
