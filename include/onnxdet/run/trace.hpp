// Follows one run of a model through its graph, to the first value that is wrong.
#pragma once

#include <vector>

#include "onnxdet/model/model.hpp"
#include "onnxdet/run/report.hpp"

namespace onnxdet::inline v1 {

/// Compares values of the main graph with what the model's source computed for them, by their names in the model. The
/// culprits are those that differ while all recorded values before them agree.
ONNXDET_API RunComparison compare_activations(const Model& model, const NamedData& inputs, const NamedData& recorded,
                                              const CompareOptions& options = {});

/// The nodes that give a NaN or an infinity though no node before them handed them one, the first first. One that takes
/// it from a weight or an input counts, and so does one that turns an infinity into a NaN.
ONNXDET_API std::vector<Culprit> find_non_finite(const Model& model, const NamedData& inputs,
                                                 const RuntimeOptions& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/trace.ipp"
#endif
