// Draws the elements of a model's inputs, once their sizes are chosen.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "onnxdet/numbers/input_sizes.hpp"
#include "onnxdet/numbers/input_uses.hpp"
#include "onnxdet/numbers/thresholds.hpp"

namespace onnxdet::inline v1::detail {

/// Where the numbers of one set of inputs lie. A range that the user gave comes first.
struct Spread {
  InputRange floats{-1, 1};
  /// Integers leave the few values that are safe for any use, though never a table that they index.
  bool wide_integers = false;
  const Thresholds* thresholds = nullptr;  ///< A column that has some is drawn between them,
  bool on_thresholds = false;              ///< or in part exactly on them.
};

class InputDrawer {
 public:
  /// An error if the options do not suit the model.
  ONNXDET_API InputDrawer(const Model& model, const RandomOptions& options);

  const InputSizes& sizes() const { return sizes_; }
  ONNXDET_API NamedData draw(const Sizes& sizes, std::uint64_t seed, const Spread& spread = {}) const;

 private:
  Model model_;
  RandomOptions options_;
  InputSizes sizes_;
  HashMap<std::string, InputUses> uses_;
};

/// The same inputs with the last bit of half of their floats flipped, which shows what rounding alone can do.
ONNXDET_API NamedData with_rounding_noise(const NamedData& inputs, std::uint64_t seed);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/numbers/input_drawer.ipp"
#endif
