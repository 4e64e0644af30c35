// One round of simplifying: what must stay is pinned, dead code goes, and each graph is swept.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onnxdet/model/model.hpp"
#include "onnxdet/simplify/options.hpp"
#include "onnxdet/simplify/tally.hpp"

namespace onnxdet::inline v1::detail {

/// The values of the main graph that must stay: those that the options or a quantization annotation name.
ONNXDET_API std::vector<std::string> kept_names(const ModelData& model, const SimplifyOptions& options);

/// Nothing if no rewrite applies. It depends only on what the model's file would hold.
ONNXDET_API std::optional<Model> simplify_once(const Model& source, const SimplifyOptions& options, Tally& tally);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/round.ipp"
#endif
