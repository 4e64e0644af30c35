// Turns a float model into one that computes in float16 wherever that has the range and the digits.
//
// A plan decides for each node (float16_plan.hpp). Casts then go wherever a value meets a reader of the other type.
#pragma once

#include <string>
#include <vector>

#include "onnxdet/lower/target.hpp"
#include "onnxdet/numbers/value_ranges.hpp"
#include "onnxdet/precision/result.hpp"

namespace onnxdet::inline v1 {

/// What `to_float16` must leave in float.
struct Float16Options {
  /// Nodes that stay in float, by their names or those of their outputs.
  std::vector<std::string> keep{};
  /// Makes the model's inputs and outputs float16 too, but for those that need float.
  bool convert_interface = false;
  /// From `calibrate`. A value that comes within a factor of two of float16's largest number stays in float.
  ValueRanges ranges{};
  /// Rules for other operators than ONNX's own.
  OperatorLibrary operators{};
  /// A node that this runtime does not take in float16 stays in float.
  Target target{};
};

/// The model in float16, subgraphs included and functions inlined. Large weights are converted when it is saved.
ONNXDET_API PrecisionResult to_float16(const Model& model, const Float16Options& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/precision/float16.ipp"
#endif
