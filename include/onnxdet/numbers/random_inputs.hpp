// Seeded random inputs for a model. They are drawn in integer code, so they are the same on every machine.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <type_traits>

#include "onnxdet/model/model.hpp"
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
  /// The sizes of symbols: `{{"N", 8}}`.
  std::map<std::string, std::int64_t> sizes{};
  /// Of every other symbol, of an unknown dimension, and the length of a sequence.
  std::int64_t default_size = 3;
  std::uint64_t seed = 0;
  /// By the name of an input.
  std::map<std::string, InputRange> ranges{};
  /// Inputs that are taken as they are. They fix the sizes of their symbols.
  NamedData given{};
};

/// Data for each input that has no default. Without a range:
///
/// - floats lie in [-1, 1);
/// - integers or bools with "mask" in their name are rows of ones, padded with zeros at the end;
/// - indices lie within their table, and other integers are small and never divide by zero;
/// - strings are among those that their readers know.
ONNXDET_API NamedData random_inputs(const Model& model, const RandomOptions& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/numbers/random_inputs.ipp"
#endif
