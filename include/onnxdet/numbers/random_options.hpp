// What a user can say about random inputs.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <type_traits>

#include "onnxdet/numbers/datum.hpp"

namespace onnxdet::inline v1 {

/// From `low` up to `high`, which is left out. Floats are spread evenly over it.
struct InputRange {
  InputRange() = default;
  /// From any two numbers: `{0, vocabulary_size}`, `{-0.5, 0.5}`.
  template <class Low, class High>
    requires(std::is_arithmetic_v<Low> && std::is_arithmetic_v<High>)
  InputRange(Low from, High to) : low(static_cast<double>(from)), high(static_cast<double>(to)) {}

  double low = 0;
  double high = 0;
};

/// The sizes, the seed and the bounds of random inputs.
struct RandomOptions {
  /// The sizes of symbols: `{{"N", 8}}`. The sizes without a name on axis 0 are called "?0", and so on.
  std::map<std::string, std::int64_t> sizes{};
  /// Of every other size where the model allows it, and the length of a sequence. Without it, sizes start at 3.
  std::optional<std::int64_t> default_size{};
  std::uint64_t seed = 0;
  /// By the name of an input.
  std::map<std::string, InputRange> ranges{};
  /// Inputs that are taken as they are. They fix the sizes of their symbols.
  NamedData given{};
};

}  // namespace onnxdet::inline v1
