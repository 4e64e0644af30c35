#pragma once

#include <mutex>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/text_arena.hpp"
#include "onnxdet/schema/lasting_text.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::string_view intern_text(std::string_view text) {
  struct Pool {
    std::mutex mutex;
    TextArena arena;
    HashMap<std::string_view, Name> known;
  };
  if (text.empty()) return {};
  static Pool& pool = *new Pool;  // Never destroyed, so that a static object may use its text to the end.
  const std::lock_guard<std::mutex> lock(pool.mutex);
  if (const Name* known = pool.known.find(text)) return known->view();
  const Name stored = pool.arena.store(text);
  pool.known.insert(stored.view(), stored);
  return stored.view();
}

}  // namespace onnxdet::inline v1::detail
