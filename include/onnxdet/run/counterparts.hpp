// Pairs nodes by their numbers, for where two models are rewritten so far that structure pairs too little.
//
// Two nodes are counterparts if they have one operator, their computed operands agree, and their weights have equal
// types. That alone proves nothing, as the three projections of an attention layer show, so the caller tests each pair.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "onnxdet/numbers/agreement.hpp"
#include "onnxdet/run/value_pairs.hpp"

namespace onnxdet::inline v1::detail {

struct ModelRun {
  const Model& model;
  std::function<Datum(const ValueView&)> datum_of;
};

/// The first `limit` values of the second model that agree with the result of no counterpart, each with the nearest
/// one. Only those before `bound` are looked at.
ONNXDET_API std::vector<ValuePair> differing_counterparts(const ModelRun& first, const ModelRun& second,
                                                          const Tolerances& tolerances, std::size_t limit,
                                                          const std::optional<ValueView>& bound);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/counterparts.ipp"
#endif
