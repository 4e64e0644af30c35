// The set of names in use, and the rule that makes a new one unique: add a suffix, then retry.
//
// A name that got a suffix is not stored: `t_7` is known to be taken because the counter of `t` is past 7. The table so
// grows with the distinct candidates alone, and a million uses of one hint stay in cache.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/hash_index.hpp"
#include "onnxdet/base/text_arena.hpp"

namespace onnxdet::inline v1::detail {

class NameTable {
 public:
  ONNXDET_API bool contains(std::string_view name) const;
  ONNXDET_API void reserve(std::string_view name);
  /// Turns `candidate` into the first free one of `candidate`, `candidate_0`, `candidate_1` ... and takes that.
  ONNXDET_API void claim(std::string& candidate);

 private:
  struct Entry {
    Name name;
    std::uint32_t next_suffix;
  };

  ONNXDET_API std::uint32_t find(std::string_view name, std::uint64_t hash) const;
  ONNXDET_API std::uint32_t add(std::string_view name, std::uint64_t hash);
  ONNXDET_API bool covered_by_counter(std::string_view name) const;

  // Not a `HashMap` of strings: a model may have millions of names, and these take half the room and no allocation
  // each.
  FlatArray<Entry> entries_;
  HashIndex index_;
  TextArena text_;
  bool any_entry_ends_in_digit_ = false;  ///< If none does, no suffixed name can clash with an entry.
};

/// What follows the hint in every generated name: `__s<seed>`, or nothing for seed 0.
ONNXDET_API std::string seed_suffix(std::uint64_t seed);

/// An error if `name` is empty or is not UTF-8. `what` is "a hint", say.
ONNXDET_API void require_name(std::string_view name, const char* what);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/names/name_table.ipp"
#endif
