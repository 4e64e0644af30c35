#pragma once

#include <charconv>

#include "onnxdet/base/error.hpp"
#include "onnxdet/base/hash.hpp"
#include "onnxdet/names/name_table.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::uint32_t NameTable::find(std::string_view name, std::uint64_t hash) const {
  return index_.find(hash, [&](std::uint32_t i) { return entries_[i].name.view() == name; });
}

ONNXDET_API std::uint32_t NameTable::add(std::string_view name, std::uint64_t hash) {
  const auto position = static_cast<std::uint32_t>(entries_.size());
  entries_.push_back({text_.store(name), 0});
  index_.insert(hash, position);
  any_entry_ends_in_digit_ |= !name.empty() && name.back() >= '0' && name.back() <= '9';
  return position;
}

ONNXDET_API bool NameTable::covered_by_counter(std::string_view name) const {
  std::size_t start = name.size();
  while (start > 0 && name[start - 1] >= '0' && name[start - 1] <= '9') --start;
  const std::string_view digits = name.substr(start);
  if (digits.empty() || start == 0 || name[start - 1] != '_' || (digits.size() > 1 && digits[0] == '0')) return false;
  std::uint32_t suffix = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), suffix).ec != std::errc()) return false;
  const std::string_view stem = name.substr(0, start - 1);
  const std::uint32_t position = find(stem, hash64(stem));
  return position != HashIndex::missing && suffix < entries_[position].next_suffix;
}

ONNXDET_API bool NameTable::contains(std::string_view name) const {
  return find(name, hash64(name)) != HashIndex::missing || covered_by_counter(name);
}

ONNXDET_API void NameTable::reserve(std::string_view name) {
  const std::uint64_t hash = hash64(name);
  if (find(name, hash) == HashIndex::missing) add(name, hash);
}

ONNXDET_API void NameTable::claim(std::string& candidate) {
  const std::uint64_t hash = hash64(candidate);
  std::uint32_t position = find(candidate, hash);
  if (position == HashIndex::missing) {
    position = add(candidate, hash);
    if (!covered_by_counter(candidate)) return;
  }
  candidate += '_';
  const std::size_t stem_size = candidate.size();
  for (;; candidate.resize(stem_size)) {
    append_text(candidate, entries_[position].next_suffix++);
    if (!any_entry_ends_in_digit_ || find(candidate, hash64(candidate)) == HashIndex::missing) return;
  }
}

ONNXDET_API std::string seed_suffix(std::uint64_t seed) { return seed == 0 ? std::string() : text({"__s", seed}); }

ONNXDET_API void require_name(std::string_view name, const char* what) {
  if (name.empty()) fail(ErrorCode::InvalidName, {what, " cannot be empty"});
  require_utf8(name, what, ErrorCode::InvalidName);
}

}  // namespace onnxdet::inline v1::detail
