// Text for messages and names, built without streams so that no locale can reach it.
//
// A type becomes printable through an overload of `append_text` beside it.
#pragma once

#include <charconv>
#include <concepts>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "onnxdet/base/config.hpp"

namespace onnxdet::inline v1::detail {

/// A user's text inside a message: in single quotes, with quotes and control characters escaped.
struct Quoted {
  std::string_view text;
};

inline Quoted quote(std::string_view text) { return {text}; }

ONNXDET_API bool is_utf8(std::string_view text);

/// Escapes backslashes, `delimiter`, control characters, invisible characters and bytes that are not UTF-8.
///
/// `is_data` is for text that a parser is to read back. It keeps newlines, tabs and those invisible characters that
/// cannot reorder a line, such as the joiners within Persian words and emoji.
ONNXDET_API void append_escaped(std::string& out, std::string_view text, char delimiter, bool is_data = false);
ONNXDET_API void append_text(std::string& out, Quoted quoted);
inline void append_text(std::string& out, std::string_view text) { out += text; }

template <std::integral Integer>
void append_text(std::string& out, Integer value) {
  if constexpr (std::same_as<Integer, char>) {
    out += value;
  } else {
    char digits[24];
    out.append(digits, std::to_chars(digits, digits + sizeof digits, +value).ptr);
  }
}

/// A view of anything printable. Erasing the type keeps each message to one call, which compiles quickly.
class Piece {
 public:
  Piece(const char* text) : object_(text), append_(append_characters) {}

  template <class T>
    requires(!std::is_array_v<T>)
  Piece(const T& value) : object_(&value), append_(append_object<T>) {}

  void append_to(std::string& out) const { append_(out, object_); }

 private:
  static void append_characters(std::string& out, const void* text) { out += static_cast<const char*>(text); }
  template <class T>
  static void append_object(std::string& out, const void* object) {
    append_text(out, *static_cast<const T*>(object));
  }

  const void* object_;
  void (*append_)(std::string&, const void*);
};

using Pieces = std::initializer_list<Piece>;

/// `text({"rank ", 3, " of ", shape})`
ONNXDET_API std::string text(Pieces pieces);

template <class T>
concept Printable = !std::is_arithmetic_v<T> && !std::is_convertible_v<const T&, std::string_view> &&
                    requires(std::string& out, const T& value) { append_text(out, value); };

constexpr bool fits_identifier(char c, bool is_first) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (!is_first && c >= '0' && c <= '9');
}

/// As in C: ASCII letters, digits and underscores, with no digit first.
constexpr bool is_identifier(std::string_view name) {
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (!fits_identifier(name[i], i == 0)) return false;
  }
  return !name.empty();
}

/// Whether `word` is one of `words`, which are separated by spaces.
constexpr bool is_among(std::string_view word, std::string_view words) {
  for (std::size_t at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

/// Splits at spaces.
ONNXDET_API std::vector<std::string_view> words_of(std::string_view names);

/// Tracks which of some known words a misspelt one most likely meant.
class NearestWord {
 public:
  explicit NearestWord(std::string_view misspelt) : misspelt_(misspelt) {}

  ONNXDET_API void consider(std::string_view known);
  /// "; did you mean 'Relu'?", or nothing if no word was near.
  ONNXDET_API std::string suggestion() const;

 private:
  std::string_view misspelt_;
  std::string_view best_;
  std::size_t best_distance_ = std::string_view::npos;
};

}  // namespace onnxdet::inline v1::detail

namespace onnxdet::inline v1 {

/// A name from a model or a user, made safe to print on one line: backslashes are doubled, and control characters,
/// invisible characters such as U+202E, and bytes that are not UTF-8 become `\n` or `\x1b`, byte by byte.
ONNXDET_API std::string escape_text(std::string_view text);

/// The text of anything that the library can print: a type, a shape, a tensor, a value, a view, a finding.
template <detail::Printable T>
std::string to_string(const T& value) {
  return detail::text({value});
}

/// Writes `to_string(value)`.
template <class Traits, detail::Printable T>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream, const T& value) {
  return stream << to_string(value);
}

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/base/text.ipp"
#endif
