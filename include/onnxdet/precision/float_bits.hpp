// Streams the bit patterns of a tensor's floats. Without their sign they are ordered as the magnitudes are.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "onnxdet/core/tensor.hpp"
#include "onnxdet/simplify/evaluate.hpp"

namespace onnxdet::inline v1::detail {

inline constexpr std::uint32_t float_sign = 0x80000000;
inline constexpr std::uint32_t float_infinity = 0x7F800000;

inline std::uint32_t float_bits_at(const char* bytes) {
  const auto byte = [&](int i) { return std::uint32_t{static_cast<unsigned char>(bytes[i])}; };
  return byte(0) | byte(1) << 8U | byte(2) << 16U | byte(3) << 24U;
}

/// A tensor of any floating type as floats, which are made as they are read.
inline Tensor lazy_floats(const Tensor& tensor) { return lazy_if_large(tensor).cast(DataType::Float); }

/// The bits of the least magnitude but 0, and of the greatest but infinity. Both are 0 if there are no such.
struct Magnitudes {
  explicit Magnitudes(const Tensor& tensor) {
    std::uint32_t below_least = UINT32_MAX;  // So that 0 wraps around, and never wins.
    std::uint32_t most = 0;
    lazy_floats(tensor).read([&](std::string_view piece) {
      std::uint32_t low = below_least;
      std::uint32_t high = most;
      for (std::size_t i = 0; i < piece.size(); i += sizeof(float)) {
        const std::uint32_t magnitude = float_bits_at(&piece[i]) & ~float_sign;
        low = std::min(low, magnitude - 1);
        high = std::max(high, magnitude < float_infinity ? magnitude : 0);
      }
      below_least = low;
      most = high;
    });
    least = below_least + 1;
    greatest = most;
  }

  std::uint32_t least;
  std::uint32_t greatest;
};

}  // namespace onnxdet::inline v1::detail
