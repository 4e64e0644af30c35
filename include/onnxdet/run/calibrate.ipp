#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "onnxdet/run/calibrate.hpp"
#include "onnxdet/run/flat_model.hpp"
#include "onnxdet/run/runner.hpp"
#include "onnxdet/transform/inference.hpp"

namespace onnxdet::inline v1 {
namespace detail::calibration {

/// A value within a subgraph is a sequence of all that it held.
inline void widen(ValueRanges& ranges, const std::string& name, const Datum& datum) {
  if (datum.kind() == Datum::Kind::Sequence) {
    for (const Datum& element : datum.elements()) widen(ranges, name, element);
  }
  if (!datum.is_tensor() || datum.tensor().dtype() != DataType::Float) return;
  const auto known = ranges.find(name);
  std::optional<ValueRange> range = known != ranges.end() ? std::optional(known->second) : std::nullopt;
  for (const float number : datum.tensor().values<float>()) {
    if (!std::isfinite(number)) continue;
    range =
        range ? ValueRange{std::min(range->low, number), std::max(range->high, number)} : ValueRange{number, number};
  }
  if (range) ranges[name] = *range;
}

}  // namespace detail::calibration

ONNXDET_API ValueRanges calibrate(const Model& model, const ListView<NamedData>& samples,
                                  const CalibrationOptions& options) {
  using namespace detail;
  if (samples.empty()) fail(ErrorCode::InvalidArgument, {"there are no sample inputs to calibrate with"});
  const FlatModel flat(model);
  Inference inference(flat.model(), {options.operators});
  RunOptions request{.runtime = options.runtime};
  for (const NodeView& node : flat.model().graph().all_nodes()) {
    for (const ValueView& output : node.outputs()) {
      const std::optional<Type> type = inference.type(output);
      if (is_computed(output) && type && type->is_tensor() && type->dtype() == DataType::Float)
        request.values.emplace_back(output);
    }
  }
  const Runner runner(flat.model(), request);
  ValueRanges ranges;
  for (const NamedData& sample : samples) {
    for (const auto& [name, datum] : sample) calibration::widen(ranges, name, datum);
    for (const auto& [name, datum] : runner.run(sample)) calibration::widen(ranges, name, datum);
  }
  return ranges;
}

}  // namespace onnxdet::inline v1
