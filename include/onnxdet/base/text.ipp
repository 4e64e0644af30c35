#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "onnxdet/base/text.hpp"

namespace onnxdet::inline v1::detail {

namespace texts {

struct Character {
  std::size_t length = 0;  ///< 0 if the bytes are not UTF-8.
  unsigned code = 0;
};

inline Character first_character(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U; };
  const unsigned lead = byte(0);
  if (lead < 0x80) return {1, lead};
  if (lead < 0xC2 || lead > 0xF4) return {};
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  unsigned code = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0U) != 0x80) return {};
    code = (code << 6U) | (byte(i) & 0x3FU);
  }
  const bool overlong = code < (length == 2 ? 0x80U : length == 3 ? 0x800U : 0x10000U);
  const bool surrogate = code >= 0xD800 && code < 0xE000;
  return overlong || surrogate || code > 0x10FFFF ? Character{} : Character{length, code};
}

/// Unicode's Bidi_Control: these change the order in which the rest of a line is shown.
constexpr bool is_bidi_control(unsigned code) {
  return code == 0x61C || code == 0x200E || code == 0x200F || (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

/// Unicode's format characters, line and paragraph separators, and Default_Ignorable_Code_Point. They can make two
/// different names look the same.
constexpr bool is_invisible(unsigned code) {
  constexpr unsigned ranges[][2] = {
      {0xAD, 0xAD},       {0x34F, 0x34F},     {0x600, 0x605},     {0x61C, 0x61C},     {0x6DD, 0x6DD},
      {0x70F, 0x70F},     {0x890, 0x891},     {0x8E2, 0x8E2},     {0x115F, 0x1160},   {0x17B4, 0x17B5},
      {0x180B, 0x180F},   {0x200B, 0x200F},   {0x2028, 0x202E},   {0x2060, 0x206F},   {0x3164, 0x3164},
      {0xFE00, 0xFE0F},   {0xFEFF, 0xFEFF},   {0xFFA0, 0xFFA0},   {0xFFF0, 0xFFFB},   {0x110BD, 0x110BD},
      {0x110CD, 0x110CD}, {0x13430, 0x1343F}, {0x1BCA0, 0x1BCA3}, {0x1D173, 0x1D17A}, {0xE0000, 0xE0FFF}};
  for (const auto& [first, last] : ranges) {
    if (code <= last) return code >= first;
  }
  return false;
}

/// The length of the UTF-8 character that starts `text`; 0 if there is none, or if it must be escaped.
inline std::size_t printable_length(std::string_view text, bool is_data) {
  const auto [length, code] = first_character(text);
  if (code < 0x20) return is_data && (code == '\n' || code == '\t') ? 1 : 0;
  if (code < 0xA0) return code < 0x7F ? 1 : 0;
  return (is_data ? is_bidi_control(code) : is_invisible(code)) ? 0 : length;
}

inline char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// Insertions, deletions and replacements, ignoring case.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (lower_case(c) == lower_case(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min(replaced, std::min(row[j], row[j - 1]) + 1);
    }
  }
  return row.back();
}

}  // namespace texts

ONNXDET_API std::vector<std::string_view> words_of(std::string_view names) {
  std::vector<std::string_view> words;
  for (std::size_t end = 0, start = 0; (start = names.find_first_not_of(' ', end)) != std::string_view::npos;) {
    end = names.find(' ', start);
    words.push_back(names.substr(start, end - start));
  }
  return words;
}

ONNXDET_API bool is_utf8(std::string_view text) {
  unsigned all_bits = 0;
  for (const char c : text) all_bits |= static_cast<unsigned char>(c);
  if (all_bits < 0x80) return true;
  while (!text.empty()) {
    const std::size_t length = texts::first_character(text).length;
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

ONNXDET_API void append_escaped(std::string& out, std::string_view text, char delimiter, bool is_data) {
  while (!text.empty()) {
    const char c = text.front();
    const std::size_t length = texts::printable_length(text, is_data);
    if (length == 0 && c == '\n') {
      out += "\\n";
    } else if (length == 0) {
      const auto byte = static_cast<unsigned char>(c);
      out += {'\\', 'x', "0123456789abcdef"[byte >> 4U], "0123456789abcdef"[byte & 15U]};
    } else {
      if (c == '\\' || c == delimiter) out += '\\';
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

ONNXDET_API void append_text(std::string& out, Quoted quoted) {
  out += '\'';
  append_escaped(out, quoted.text, '\'');
  out += '\'';
}

ONNXDET_API std::string text(Pieces pieces) {
  std::string out;
  for (const Piece& piece : pieces) piece.append_to(out);
  return out;
}

ONNXDET_API void NearestWord::consider(std::string_view known) {
  const std::size_t tolerated = known.size() < 4 ? 1 : 2 + known.size() / 8;
  if (misspelt_.size() > known.size() + tolerated) return;
  const std::size_t distance = texts::edit_distance(misspelt_, known);
  if (distance > tolerated || distance >= best_distance_) return;
  best_ = known;
  best_distance_ = distance;
}

ONNXDET_API std::string NearestWord::suggestion() const {
  return best_.empty() ? std::string() : text({"; did you mean ", quote(best_), "?"});
}

}  // namespace onnxdet::inline v1::detail

namespace onnxdet::inline v1 {

ONNXDET_API std::string escape_text(std::string_view text) {
  std::string escaped;
  detail::append_escaped(escaped, text, '\\');
  return escaped;
}

}  // namespace onnxdet::inline v1
