// Reads the attributes of ONNX's three tree operators as plain nodes.
#pragma once

#include <cstdint>
#include <span>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/core/attribute.hpp"
#include "onnxdet/lower/trees/nodes.hpp"

namespace onnxdet::inline v1::detail::trees {

struct Ensemble {
  Pool pool{};
  FlatArray<Root> roots{};
  Scoring scoring{};
  Transform transform = Transform::None;
};

/// The attributes are those of a TreeEnsemble, TreeEnsembleRegressor or TreeEnsembleClassifier that has passed its
/// rule. In the last two, the pool's nodes stand in the order of the lists, and a tree's root is its first node that no
/// branch leads to. Hit rates are left out: they do not change a result.
ONNXDET_API Ensemble read_ensemble(std::span<const Attribute> attributes);

/// Whether a classifier has two classes but weights for the first alone. By custom, that is the second one's score.
ONNXDET_API bool has_one_score(const Ensemble& classifier);
ONNXDET_API bool has_negative_weight(const Ensemble& ensemble);

}  // namespace onnxdet::inline v1::detail::trees

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/trees/reader.ipp"
#endif
