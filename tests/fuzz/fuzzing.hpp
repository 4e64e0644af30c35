// What the targets that take a model share. An `Error` is a right answer to bad input; any other way out is a finding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <optional>

#include "onnxdet/proto/load.hpp"

namespace fuzzing {

/// What `action` gives, or nothing if it refuses.
template <class Action>
auto unless_refused(const Action& action) -> std::optional<decltype(action())> {
  try {
    return action();
  } catch (const onnxdet::Error&) {
    return std::nullopt;
  }
}

inline std::optional<onnxdet::Model> model_in(const std::uint8_t* data, std::size_t size) {
  return unless_refused([&] { return onnxdet::deserialize({reinterpret_cast<const char*>(data), size}); });
}

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::cerr << "broken: " << property << '\n';
  std::abort();
}

}  // namespace fuzzing
