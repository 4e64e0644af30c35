// Measures the numbers that a model's values hold, for `to_float16` and `quantize_activations`.
#pragma once

#include "onnxdet/base/list_view.hpp"
#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/model/model.hpp"
#include "onnxdet/numbers/datum.hpp"
#include "onnxdet/numbers/value_ranges.hpp"
#include "onnxdet/run/options.hpp"

namespace onnxdet::inline v1 {

/// How `calibrate` runs the model, and what it knows.
struct CalibrationOptions {
  /// Rules for other operators than ONNX's own.
  OperatorLibrary operators{};
  RuntimeOptions runtime{};
};

/// The range of each float input and each computed float value over all the samples, in subgraphs and inlined functions
/// too. A value that held no finite number has none. It holds all the values of one run at a time.
ONNXDET_API ValueRanges calibrate(const Model& model, const ListView<NamedData>& samples,
                                  const CalibrationOptions& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/calibrate.ipp"
#endif
