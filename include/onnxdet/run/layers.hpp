// How far apart two models are after each layer, for models that are meant to differ a little.
#pragma once

#include <vector>

#include "onnxdet/model/model.hpp"
#include "onnxdet/run/report.hpp"

namespace onnxdet::inline v1 {

/// A row for each floating value of the main graph that both models have, the largest error first. Values are paired
/// by structure and by name, and `inputs` is as for `compare_runs`.
ONNXDET_API std::vector<LayerError> compare_layers(const Model& first, const Model& second, const NamedData& inputs,
                                                   const RuntimeOptions& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/layers.ipp"
#endif
