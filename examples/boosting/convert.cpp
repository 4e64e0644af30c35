// Turns a booster into ONNX. The trees are one call; the rest prepares the rows as the booster's library does.
#include <cstddef>
#include <limits>
#include <map>
#include <vector>

#include "booster.hpp"

namespace boosting {
namespace {

using namespace onnxdet;

Value cast(Value x, DataType to) { return x.dtype() == to ? x : op::Cast(x, to); }

Value read(Value x, Reading reading) {
  if (reading == Reading::Floor) return op::Floor(x);
  if (reading == Reading::Truncate) return op::Sign(x) * op::Floor(op::Abs(x));
  return op::Where(op::Abs(x) <= lightgbm_zero, std::numeric_limits<double>::quiet_NaN(), x);
}

Value prepare(Value rows, const Booster& booster) {
  auto scope = rows.builder().scope("rows");
  if (booster.rounds_to_float) rows = cast(cast(rows, DataType::Float), rows.dtype());
  if (booster.derived.empty()) return rows;

  std::vector<std::int64_t> sources(booster.derived.size());
  std::map<Reading, std::vector<bool>> masks;
  for (const auto& [column, position] : booster.derived) {
    const auto& [feature, reading] = column;
    sources[static_cast<std::size_t>(position)] = feature;
    masks.try_emplace(reading, sources.size()).first->second[static_cast<std::size_t>(position)] = true;
  }
  Value derived = rows(slice(), sources);
  for (const auto& [reading, mask] : masks) {
    const Value changed = read(derived, reading);
    derived = masks.size() == 1 ? changed : op::Where(Tensor::of(mask), changed, derived);
  }
  return op::Concat({rows, derived}, 1);
}

}  // namespace

Model convert(const Booster& booster, DataType dtype, int ml_version) {
  GraphBuilder g("booster", {.opset = 17});
  g.import_domain("ai.onnx.ml", ml_version);
  const Value rows = prepare(g.add_input("X", {dtype, {"N", booster.features}}), booster);
  if (booster.is_classifier) {
    const Classification classes = predict_classes(rows, booster.forest, booster.labels);
    g.add_output("label", classes.labels);
    g.add_output("probabilities", classes.probabilities);
  } else {
    g.add_output("prediction", predict_scores(rows, booster.forest));
  }
  return g.finish();
}

}  // namespace boosting
