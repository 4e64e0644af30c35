// How far two tensors or attributes are apart.
//
// This computes with floats, which the rest of the library avoids. The results reach messages, never a model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/compare/structure.hpp"

namespace onnxdet::inline v1::detail {

/// Both 0 compares bits.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

struct Deviation {
  std::string before{};
  std::string after{};
  std::string text{};       ///< "1 -> 2", or "3 of 90 elements differ, by at most 0.5: [7] 1.0 -> 1.5, ..."
  std::uint64_t count = 0;  ///< Of differing elements, if the two have one type and shape.
  double largest = 0;
  std::vector<std::size_t> places{};  ///< Of the first few elements or items that differ.
};

ONNXDET_API Deviation replacement(std::string before, std::string after);

/// Nothing if they agree. One of the two is held in memory, and the other is streamed.
ONNXDET_API std::optional<Deviation> deviation(const Weight& a, const Weight& b, Tolerance tolerance);
/// Either may be null. Subgraphs are only counted.
ONNXDET_API std::optional<Deviation> deviation(const Attribute* a, const Attribute* b, Tolerance tolerance);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/compare/deviation.ipp"
#endif
