#pragma once

#include <vector>

#include "onnxdet/load/message.hpp"

namespace onnxdet::inline v1::detail::reading {
namespace merging {

template <class Visit>
void for_each_field(std::span<const std::string_view> parts, const Visit& visit) {
  for (const std::string_view part : parts) {
    for (const Field& field : Fields(part)) visit(field);
  }
}

/// Appends the one field that stands for all occurrences of a known number. Lists grow, messages merge, and otherwise
/// the last value counts. Setting one field of a choice clears the others.
inline void append_field(std::string& out, MessageKind message, std::span<const std::string_view> parts, int number,
                         const Payloads& payloads) {
  const FieldRule& rule = field_rules[static_cast<std::size_t>(message)][static_cast<std::size_t>(number)];
  const auto for_each_occurrence = [&](const auto& visit) {
    for_each_field(parts, [&](const Field& field) {
      if (field.number == number && field.rule_in(message) != nullptr) visit(field);
    });
  };
  if (rule.count == FieldRule::List) return for_each_occurrence([&](const Field& field) { out += field.bytes; });

  std::string_view last;
  std::size_t count = 0;
  std::vector<std::string_view> contents;
  for_each_field(parts, [&](const Field& field) {
    const FieldRule* other = field.rule_in(message);
    if (other == &rule) {
      last = field.bytes;
      ++count;
      if (rule.content == FieldRule::Nested) contents.push_back(field.content);
    } else if (other != nullptr && other->count == FieldRule::Choice && rule.count == FieldRule::Choice) {
      last = {};
      count = 0;
      contents.clear();
    }
  });
  if (contents.empty() && (rule.count != FieldRule::Packed || count == 1)) {
    out += last;
    return;
  }
  append_delimited(out, number, last.size(), [&] {
    if (rule.content == FieldRule::Nested) {
      append_merged(out, rule.inner, contents, payloads);
    } else {
      for_each_occurrence([&](const Field& field) { append_content(out, field, payloads); });
    }
    return true;
  });
}

}  // namespace merging

ONNXDET_API void append_merged(std::string& out, MessageKind message, std::span<const std::string_view> parts,
                               const Payloads& payloads) {
  // A pass for each number that occurs needs no list of the fields, which could be far larger than they are.
  std::uint32_t present = 0;
  std::string unknown;
  merging::for_each_field(parts, [&](const Field& field) {
    if (field.rule_in(message) != nullptr) {
      present |= 1U << field.number;
    } else {
      unknown += field.bytes;
    }
  });
  for (int number = 1; number < field_number_end; ++number) {
    if ((present >> number & 1U) != 0) merging::append_field(out, message, parts, number, payloads);
  }
  out += unknown;
}

ONNXDET_API void append_whole(std::string& out, MessageKind message, std::string_view fields,
                              const Payloads& payloads) {
  for (const Field& field : Fields(fields)) {
    const FieldRule* rule = field.rule_in(message);
    const bool is_nested = rule != nullptr && rule->content == FieldRule::Nested;
    if (!is_nested && field.encoding != left_in_place) {
      out += field.bytes;
      continue;
    }
    append_delimited(out, field.number, field.size, [&] {
      is_nested ? append_whole(out, rule->inner, field.content, payloads) : append_content(out, field, payloads);
      return true;
    });
  }
}

}  // namespace onnxdet::inline v1::detail::reading
