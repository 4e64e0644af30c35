// Names for the sizes that no formula gives, so that such a size can at least be recognized where it comes up again.
//
// A fresh symbol stands for one size in one place. The other two kinds are functions of other sizes, and equal
// arguments give the same symbol. That keeps the number of symbols in a deep network from growing with its layers.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/core/dim.hpp"

namespace onnxdet::inline v1::detail {

class SizeSymbols {
 public:
  /// With `is_nonempty`, every size that is not plainly 0 counts as positive.
  explicit SizeSymbols(bool is_nonempty) : is_nonempty_(is_nonempty) {}

  bool is_nonempty() const { return is_nonempty_; }
  ONNXDET_API Dim fresh();
  /// What the sizes broadcast to. Unknown if one of them is.
  ONNXDET_API Dim broadcast(std::span<const Dim> sizes);
  /// What a Reshape makes of `size` in its target: `size`, except that 0 stands for `copied`.
  ONNXDET_API Dim reshaped(const Dim& size, const Dim& copied);

  /// The model fails wherever this size is 0.
  ONNXDET_API void note_positive(const Dim& size);
  ONNXDET_API bool is_positive(const Dim& size) const;

 private:
  struct Meaning {
    std::vector<Dim> broadcast_of{};  ///< Sorted by text.
    std::optional<Dim> unless_zero{};
  };

  ONNXDET_API std::vector<Dim> members_of(const Dim& size) const;
  ONNXDET_API bool vanishes_with(const Dim& other, const Dim& size) const;
  ONNXDET_API Dim symbol_for(const std::string& key, Meaning meaning);

  bool is_nonempty_;
  std::size_t count_ = 0;
  HashMap<std::string, Dim> symbols_;
  HashMap<std::string, Meaning> meanings_;
  HashSet<std::string> positive_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/symbols.ipp"
#endif
