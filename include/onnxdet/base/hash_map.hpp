// Maps and sets whose order cannot reach a model: they iterate in the order of insertion, never in that of the hashes.
//
// A key needs `==` and an overload of `hash_of`. A `std::string_view` key must outlive the map, as one in a `TextArena`
// does; a `std::string` key can be looked up by a view.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/hash.hpp"
#include "onnxdet/base/hash_index.hpp"

namespace onnxdet::inline v1::detail {

inline std::uint64_t hash_of(std::string_view text) { return hash64(text); }
inline std::uint64_t hash_of(const Digest& digest) { return mix(mix(1, digest.high), digest.low); }

template <class Number>
  requires std::is_integral_v<Number> || std::is_enum_v<Number>
std::uint64_t hash_of(Number number) {
  return mix(1, static_cast<std::uint64_t>(number));
}

struct NoValue {
  friend constexpr bool operator==(NoValue /*a*/, NoValue /*b*/) { return true; }
};

/// A key of two or three parts. A `std::tuple` would do, but is slow to compile.
template <class First, class Second, class Third = NoValue>
struct CompoundKey {
  CompoundKey(First a, Second b, Third c = {}) : first(std::move(a)), second(std::move(b)), third(std::move(c)) {}
  template <class A, class B, class C>
  explicit CompoundKey(const CompoundKey<A, B, C>& probe)
      : first(probe.first), second(probe.second), third(probe.third) {}

  template <class A, class B, class C>
  bool operator==(const CompoundKey<A, B, C>& probe) const {
    return first == probe.first && second == probe.second && third == probe.third;
  }

  First first;
  Second second;
  ONNXDET_NO_UNIQUE_ADDRESS Third third;
};

inline std::uint64_t hash_of(NoValue /*nothing*/) { return 0; }

template <class First, class Second, class Third>
std::uint64_t hash_of(const CompoundKey<First, Second, Third>& key) {
  return mix(mix(mix(0, hash_of(key.first)), hash_of(key.second)), hash_of(key.third));
}

/// Adding may move the values, so a pointer or reference to one lasts until then.
template <class Key, class Value>
class HashMap {
 public:
  struct Entry {
    Key key;
    ONNXDET_NO_UNIQUE_ADDRESS Value value;
  };

  /// Null if there is none.
  template <class Probe = Key>
  const Value* find(const Probe& key) const {
    const std::uint32_t position = position_of(key, hash_of(key));
    return position == HashIndex::missing ? nullptr : &entries_[position].value;
  }
  template <class Probe = Key>
  Value* find(const Probe& key) {
    return const_cast<Value*>(std::as_const(*this).find(key));
  }

  /// The value under `key`. If there is none, `make()` gives it, and may itself add other keys.
  template <class Probe = Key, class Make>
  Value& find_or_add(const Probe& key, Make make) {
    const std::uint64_t hash = hash_of(key);
    const std::uint32_t position = position_of(key, hash);
    if (position != HashIndex::missing) return entries_[position].value;
    entries_.push_back({Key(key), make()});
    index_.insert(hash, static_cast<std::uint32_t>(entries_.size() - 1));
    return entries_.back().value;
  }

  template <class Probe = Key>
  Value& operator[](const Probe& key) {
    return find_or_add(key, [] { return Value(); });
  }

  /// Whether `key` is new. If it is not, it keeps its value.
  template <class Probe = Key>
  bool insert(const Probe& key, Value value = {}) {
    const std::size_t size_before = size();
    find_or_add(key, [&] { return std::move(value); });
    return size() != size_before;
  }

  template <class Probe = Key>
  bool contains(const Probe& key) const {
    return find(key) != nullptr;
  }

  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  template <class Probe>
  std::uint32_t position_of(const Probe& key, std::uint64_t hash) const {
    return index_.find(hash, [&](std::uint32_t position) { return entries_[position].key == key; });
  }

  FlatArray<Entry> entries_;
  HashIndex index_;
};

template <class Key>
using HashSet = HashMap<Key, NoValue>;

}  // namespace onnxdet::inline v1::detail
