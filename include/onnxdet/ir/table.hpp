// Flat arrays indexed by a 32-bit id type of their own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "onnxdet/base/error.hpp"
#include "onnxdet/base/flat_array.hpp"

namespace onnxdet::inline v1::detail {

template <class Id>
constexpr std::uint32_t index_of(Id id) {
  return static_cast<std::uint32_t>(id);
}

/// Adding may move the entries: hold ids, not references, across an `add`.
template <class Id, class Entry>
class Table {
 public:
  Table() = default;
  /// A side table: one `fill` for each of `size` ids.
  Table(std::size_t size, const Entry& fill) { resize(size, fill); }

  Id add(Entry entry) {
    entries_.push_back(std::move(entry));
    return static_cast<Id>(entries_.size() - 1);
  }

  Entry& operator[](Id id) { return entries_[checked(id)]; }
  const Entry& operator[](Id id) const { return entries_[checked(id)]; }

  std::size_t size() const { return entries_.size(); }
  void reserve(std::size_t size) { entries_.reserve(size); }
  void resize(std::size_t size, const Entry& fill) { entries_.resize(size, fill); }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::size_t checked(Id id) const {
#ifdef ONNXDET_VERIFY
    if (index_of(id) >= entries_.size()) abort_for_bug("an id is past its table");
#endif
    return index_of(id);
  }

  FlatArray<Entry> entries_;
};

/// A run of entries in a shared array.
struct Run {
  std::uint32_t start = 0;
  std::uint32_t size = 0;
};

template <class Array, class Items>
Run append_run(Array& all, const Items& items) {
  const Run run{static_cast<std::uint32_t>(all.size()), static_cast<std::uint32_t>(items.size())};
  for (const auto& item : items) all.push_back(item);
  return run;
}

}  // namespace onnxdet::inline v1::detail
