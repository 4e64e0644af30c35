#pragma once

#ifndef XXH_INLINE_ALL
#define XXH_INLINE_ALL
#endif
// xxHash 0.8.1 does not compile under `g++ -Og` with its inline hints.
#ifndef XXH_NO_INLINE_HINTS
#define XXH_NO_INLINE_HINTS 1
#endif
#include <xxhash.h>

#include "onnxdet/base/hash.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API void append_text(std::string& out, const Digest& digest) {
  for (const std::uint64_t half : {digest.high, digest.low}) {
    for (unsigned shift = 64; shift > 0; shift -= 4) out += "0123456789abcdef"[(half >> (shift - 4)) & 15U];
  }
}

namespace detail {

ONNXDET_API std::uint64_t hash64(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

ONNXDET_API Digest hash128(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

ONNXDET_API Hasher::Hasher()
    : state_(new XXH3_state_t(), [](void* state) { delete static_cast<XXH3_state_t*>(state); }) {
  XXH3_128bits_reset(static_cast<XXH3_state_t*>(state_.get()));
}

ONNXDET_API void Hasher::update(std::string_view bytes) {
  XXH3_128bits_update(static_cast<XXH3_state_t*>(state_.get()), bytes.data(), bytes.size());
}

ONNXDET_API Digest Hasher::digest() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(static_cast<const XXH3_state_t*>(state_.get()));
  return {hash.high64, hash.low64};
}

}  // namespace detail
}  // namespace onnxdet::inline v1
