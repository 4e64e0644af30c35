#pragma once

#include <utility>

#include "onnxdet/builder/record/builder_id.hpp"

namespace onnxdet::inline v1::detail {
namespace leasing {

/// Has no constructor or destructor to run, so a builder may be a static object. Each shared library may have a list of
/// its own: a slot is as good in one as in another.
class FreeSlots {
 public:
  /// Null if there is none.
  BuilderSlot* pop() {
    lock();
    BuilderSlot* slot = first_;
    if (slot != nullptr) first_ = slot->next_free;
    unlock();
    return slot;
  }

  void push(BuilderSlot* slot) {
    lock();
    slot->next_free = std::exchange(first_, slot);
    unlock();
  }

 private:
  // Not a `std::mutex`, which some platforms destroy at exit and others lack. It is held for two assignments.
  void lock() {
    while (locked_.exchange(true, std::memory_order_acquire)) {
    }
  }
  void unlock() { locked_.store(false, std::memory_order_release); }

  std::atomic<bool> locked_{false};
  BuilderSlot* first_ = nullptr;
};

inline constinit FreeSlots free_slots;

}  // namespace leasing

ONNXDET_API BuilderLease::BuilderLease(Recorder& recorder) {
  BuilderSlot* slot = leasing::free_slots.pop();
  if (slot == nullptr) slot = new BuilderSlot;
  slot->recorder = &recorder;
  id_ = {slot, slot->generation.load(std::memory_order_relaxed)};
}

ONNXDET_API void BuilderLease::end() noexcept {
  if (!id_.is_live()) return;
  id_.slot->generation.store(id_.generation + 1, std::memory_order_relaxed);
  id_.slot->recorder = nullptr;
  leasing::free_slots.push(id_.slot);
}

}  // namespace onnxdet::inline v1::detail
