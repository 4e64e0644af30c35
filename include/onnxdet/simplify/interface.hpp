// What `simplify` changes about a model's inputs and outputs.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1::detail {

/// The inputs of the main graph that have a default and are not among `kept`.
ONNXDET_API std::vector<ValueId> weights_among_inputs(const ModelData& model, std::span<const std::string> kept);

/// Makes constants of those.
ONNXDET_API Model with_frozen_weights(const Model& source, std::span<const std::string> kept);

/// Replaces the names that exporters make up for the sizes of outputs, such as `Concatpred_dim_0` and `unk__12`, by
/// numbers or by formulas in the inputs' symbols. Nothing if inference knows none of those sizes.
ONNXDET_API std::optional<Model> with_inferred_output_sizes(const Model& source, const OperatorLibrary& operators);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/interface.ipp"
#endif
