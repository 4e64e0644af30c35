// Tells builders apart, and tells whether one still lives.
//
// An address cannot do that, because the next builder may get the same one. So each builder borrows a slot that is
// never freed, and the slot counts how often it was given back. A handle holds the slot and that count, and is stale
// once the two disagree. The slots are the library's only global state, and nothing of them reaches a model.
#pragma once

#include <atomic>
#include <cstddef>

#include "onnxdet/base/config.hpp"

namespace onnxdet::inline v1::detail {

class Recorder;

struct BuilderSlot {
  /// Atomic, because a stale handle may read it while another thread's builder has the slot.
  std::atomic<std::size_t> generation{0};
  Recorder* recorder = nullptr;
  BuilderSlot* next_free = nullptr;
};

/// No two builders of a process ever have the same one.
struct BuilderId {
  BuilderSlot* slot = nullptr;
  std::size_t generation = 0;

  bool is_live() const { return slot->generation.load(std::memory_order_relaxed) == generation; }

  friend bool operator==(const BuilderId&, const BuilderId&) = default;
};

/// Keeps a `BuilderId` live until `end()` or its own destruction.
class BuilderLease {
 public:
  ONNXDET_API explicit BuilderLease(Recorder& recorder);
  BuilderLease(const BuilderLease&) = delete;
  BuilderLease& operator=(const BuilderLease&) = delete;
  ~BuilderLease() { end(); }

  const BuilderId& id() const { return id_; }
  ONNXDET_API void end() noexcept;

 private:
  BuilderId id_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/record/builder_id.ipp"
#endif
