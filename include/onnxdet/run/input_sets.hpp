// The sets of inputs on which two models are compared when the user gives none.
//
// A change often shows only for some inputs: a bound that small numbers never reach, an epsilon that large ones drown,
// two sizes that happen to be equal. So the sets differ in their magnitudes and sizes, and some are drawn around the
// constants that the models compare with. The cheap and ordinary ones come first.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "onnxdet/numbers/input_drawer.hpp"

namespace onnxdet::inline v1::detail {

struct InputsToTry {
  std::function<NamedData()> draw;
  std::string description{};  ///< Empty if the user gave them.
  /// A difference counts even if the last bit of an input can undo it.
  bool is_exact = true;
};

/// The first set passes `trial`, and the others may not. They refer to `drawer` and `thresholds`. `bounds` are
/// further magnitudes to reach.
ONNXDET_API std::vector<InputsToTry> input_sets(const Model& model, const InputDrawer& drawer,
                                                const Thresholds& thresholds, std::vector<double> bounds,
                                                const RandomOptions& options, const InputSizes::Trial& trial);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/input_sets.ipp"
#endif
