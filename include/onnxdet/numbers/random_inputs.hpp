// Seeded random inputs for a model. They are drawn in integer code, so they are the same on every machine.
#pragma once

#include "onnxdet/model/model.hpp"
#include "onnxdet/numbers/random_options.hpp"

namespace onnxdet::inline v1 {

/// Data for each input that has no default. An open size is the default one, unless inference shows that the model
/// needs another. Without a range:
///
/// - floats lie in [-1, 1);
/// - integers or bools with "mask" in their name are rows of ones, padded with zeros at the end;
/// - indices lie within their table, and other integers are small and never divide by zero;
/// - strings are among those that their readers know.
ONNXDET_API NamedData random_inputs(const Model& model, const RandomOptions& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/numbers/random_inputs.ipp"
#endif
