#pragma once

#include "onnxdet/numbers/input_drawer.hpp"
#include "onnxdet/numbers/random_inputs.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API NamedData random_inputs(const Model& model, const RandomOptions& options) {
  const detail::InputDrawer drawer(model, options);
  return drawer.draw(drawer.sizes().solve(false), options.seed);
}

}  // namespace onnxdet::inline v1
