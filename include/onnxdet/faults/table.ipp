#pragma once

#include <array>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/faults/attention.hpp"
#include "onnxdet/faults/fusions.hpp"
#include "onnxdet/faults/layers.hpp"
#include "onnxdet/faults/normalization.hpp"
#include "onnxdet/faults/products.hpp"
#include "onnxdet/faults/quantization.hpp"
#include "onnxdet/faults/table.hpp"
#include "onnxdet/faults/tensors.hpp"
#include "onnxdet/faults/trees.hpp"
#include "onnxdet/faults/windows.hpp"

namespace onnxdet::inline v1::detail {
namespace fault_table {

inline constexpr std::span<const KnownFault> families[] = {
    attention_faults::rows,     fusion_faults::rows,  layer_faults::rows,
    normalization_faults::rows, product_faults::rows, quantization_faults::rows,
    tensor_faults::rows,        trees::faults::rows,  window_faults::rows,
};

/// Copies the chosen rows if there is room for them, and returns how many there are.
consteval std::size_t gather(bool only_silent, KnownFault* out) {
  std::size_t count = 0;
  for (const std::span<const KnownFault> family : families) {
    for (const KnownFault& row : family) {
      if (only_silent && !row.is_silent()) continue;
      if (out != nullptr) out[count] = row;
      ++count;
    }
  }
  return count;
}

template <bool OnlySilent>
consteval auto gathered() {
  std::array<KnownFault, gather(OnlySilent, nullptr)> rows{};
  gather(OnlySilent, rows.data());
  return rows;
}

inline constexpr auto all = gathered<false>();
inline constexpr auto silent = gathered<true>();

/// It is never destroyed, so that a static object may use the library to the end.
class Index {
 public:
  explicit Index(std::span<const KnownFault> rows) {
    for (const KnownFault& row : rows) {
      for (const std::string_view name : words_of(row.operators)) by_name_[name].push_back(&row);
    }
  }

  FaultRows find(std::string_view name) const {
    const FlatArray<const KnownFault*>* found = by_name_.find(name);
    return found != nullptr ? FaultRows(found->begin(), found->size()) : FaultRows();
  }

 private:
  HashMap<std::string_view, FlatArray<const KnownFault*>> by_name_;
};

}  // namespace fault_table

ONNXDET_API FaultRows faults_of(std::string_view name) {
  static const fault_table::Index& index = *new fault_table::Index(fault_table::all);
  return index.find(name);
}

ONNXDET_API FaultRows silent_faults_of(std::string_view name) {
  static const fault_table::Index& index = *new fault_table::Index(fault_table::silent);
  return index.find(name);
}

}  // namespace onnxdet::inline v1::detail
