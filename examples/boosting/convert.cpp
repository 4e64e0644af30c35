// Turns a booster into ONNX. The trees are one call; the rest prepares the rows as the booster's library does.
#include <cstddef>
#include <limits>
#include <vector>

#include "booster.hpp"

namespace boosting {
namespace {

using namespace onnxdet;

Value cast(Value x, DataType to) { return x.dtype() == to ? x : op::Cast(x, to); }

// `changed` in the given columns, and `rows` in the others.
Value in_columns(const std::set<std::int64_t>& columns, Value changed, Value rows) {
  std::vector<bool> mask(static_cast<std::size_t>(rows.shape()[1].size()));
  for (const std::int64_t column : columns) mask.at(static_cast<std::size_t>(column)) = true;
  return op::Where(Tensor::of(mask), changed, rows);
}

Value prepare(Value rows, const Booster& booster) {
  auto scope = rows.builder().scope("rows");
  if (booster.rounds_to_float) rows = cast(cast(rows, DataType::Float), rows.dtype());
  if (!booster.categorical.empty()) {
    const Value whole = booster.drops_toward_zero ? op::Sign(rows) * op::Floor(op::Abs(rows)) : op::Floor(rows);
    rows = in_columns(booster.categorical, whole, rows);
  }
  if (!booster.zero_is_missing.empty()) {
    const Value is_zero = op::LessOrEqual(op::Abs(rows), lightgbm_zero);
    rows =
        in_columns(booster.zero_is_missing, op::Where(is_zero, std::numeric_limits<double>::quiet_NaN(), rows), rows);
  }
  return rows;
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
