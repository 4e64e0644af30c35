// XXH3, whose results are frozen and the same on every machine.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "onnxdet/base/text.hpp"

namespace onnxdet::inline v1 {

/// An XXH3-128 hash. It prints as 32 hexadecimal digits, as `xxh128sum` does.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  friend auto operator<=>(const Digest&, const Digest&) = default;
};

ONNXDET_API void append_text(std::string& out, const Digest& digest);

namespace detail {

ONNXDET_API std::uint64_t hash64(std::string_view bytes);
ONNXDET_API Digest hash128(std::string_view bytes);

/// Gives what `hash128` gives for the concatenation of its updates.
class Hasher {
 public:
  ONNXDET_API Hasher();

  ONNXDET_API void update(std::string_view bytes);
  ONNXDET_API Digest digest() const;

 private:
  std::unique_ptr<void, void (*)(void*)> state_;  // Erased, so that only the bodies need xxhash.h.
};

inline std::string_view as_chars(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Folds a number into a hash. For hash tables only: the result is not frozen.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
  return hash ^ (hash >> 32U);
}

}  // namespace detail
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/base/hash.ipp"
#endif
