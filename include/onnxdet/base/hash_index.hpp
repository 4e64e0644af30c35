// The table under `HashMap`: it finds positions in an array that its user keeps.
//
// Use it directly only where the keys lie in such an array already. It cannot be iterated, so its order cannot reach a
// model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "onnxdet/base/config.hpp"

namespace onnxdet::inline v1::detail {

class HashIndex {
 public:
  static constexpr std::uint32_t missing = 0xFFFFFFFF;

  /// The position stored under `hash` that `matches`, or `missing`.
  template <class Predicate>
  std::uint32_t find(std::uint64_t hash, Predicate matches) const {
    if (slots_.empty()) return missing;
    const auto tag = static_cast<std::uint32_t>(hash);
    for (std::size_t i = tag & mask(); slots_[i].position != missing; i = (i + 1) & mask()) {
      if (slots_[i].tag == tag && matches(slots_[i].position)) return slots_[i].position;
    }
    return missing;
  }

  void insert(std::uint64_t hash, std::uint32_t position) {
    if (2 * ++count_ > slots_.size()) grow();
    place({static_cast<std::uint32_t>(hash), position});
  }

 private:
  struct Slot {
    std::uint32_t tag = 0;
    std::uint32_t position = missing;
  };

  std::size_t mask() const { return slots_.size() - 1; }

  void place(Slot slot) {
    std::size_t i = slot.tag & mask();
    while (slots_[i].position != missing) i = (i + 1) & mask();
    slots_[i] = slot;
  }

  ONNXDET_NOINLINE void grow() {
    std::vector<Slot> old(slots_.empty() ? 16 : 2 * slots_.size());
    old.swap(slots_);
    for (const Slot slot : old) {
      if (slot.position != missing) place(slot);
    }
  }

  std::vector<Slot> slots_;
  std::size_t count_ = 0;
};

}  // namespace onnxdet::inline v1::detail
