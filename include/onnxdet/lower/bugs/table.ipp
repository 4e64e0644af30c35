#pragma once

#include <array>
#include <vector>

#include "onnxdet/lower/bugs/attention.hpp"
#include "onnxdet/lower/bugs/fusions.hpp"
#include "onnxdet/lower/bugs/layers.hpp"
#include "onnxdet/lower/bugs/normalization.hpp"
#include "onnxdet/lower/bugs/products.hpp"
#include "onnxdet/lower/bugs/quantization.hpp"
#include "onnxdet/lower/bugs/table.hpp"
#include "onnxdet/lower/bugs/tensors.hpp"
#include "onnxdet/lower/bugs/trees.hpp"
#include "onnxdet/lower/bugs/windows.hpp"

namespace onnxdet::inline v1::detail {
namespace bug_table {

inline constexpr std::span<const KnownBug> families[] = {
    attention_bugs::rows,    fusion_bugs::rows, layer_bugs::rows,  normalization_bugs::rows, product_bugs::rows,
    quantization_bugs::rows, tensor_bugs::rows, trees::bugs::rows, window_bugs::rows,
};

/// Copies the chosen rows if there is room for them, and returns how many there are.
consteval std::size_t gather(bool only_silent, KnownBug* out) {
  std::size_t count = 0;
  for (const std::span<const KnownBug> family : families) {
    for (const KnownBug& row : family) {
      if (only_silent && !row.is_silent()) continue;
      if (out != nullptr) out[count] = row;
      ++count;
    }
  }
  return count;
}

template <bool OnlySilent>
consteval auto gathered() {
  std::array<KnownBug, gather(OnlySilent, nullptr)> rows{};
  gather(OnlySilent, rows.data());
  return rows;
}

inline constexpr auto all = gathered<false>();
inline constexpr auto silent = gathered<true>();

}  // namespace bug_table

ONNXDET_API BugRows bugs_of(std::string_view name) {
  static const BugIndex& index = *new BugIndex(bug_table::all);
  return index.find(name);
}

ONNXDET_API BugRows silent_bugs_of(std::string_view name) {
  static const BugIndex& index = *new BugIndex(bug_table::silent);
  return index.find(name);
}

}  // namespace onnxdet::inline v1::detail
