#pragma once

#include <cstddef>
#include <utility>

#include "onnxdet/lower/adapt.hpp"
#include "onnxdet/lower/trees/results.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail::trees {
namespace results {

/// Only the predictors of ai.onnx.ml have the two rare transforms, so a linear model that changes nothing lends them.
inline ValueId emit_by_linear_model(Emitter& emitter, ValueId scores, std::int64_t columns, Transform transform) {
  constexpr std::int64_t most_columns = 1024;
  const std::string_view name = transform_names[static_cast<std::size_t>(transform)];
  if (columns > most_columns) fail(ErrorCode::LimitExceeded, {name, " takes at most ", most_columns, " scores"});
  const auto size = static_cast<std::size_t>(columns);
  std::vector<float> identity(size * size, 0.0F);
  for (std::size_t i = 0; i < size; ++i) identity[i * size + i] = 1.0F;
  const ValueId transformed =
      emit_op(emitter, "LinearRegressor", {emit_cast(emitter, scores, DataType::Float)},
              {{"coefficients", std::move(identity)}, {"post_transform", name}, {"targets", columns}});
  return emit_cast(emitter, transformed, emitter.type(scores)->dtype());
}

}  // namespace results

ONNXDET_API ValueId emit_op(Emitter& emitter, std::string_view name, std::vector<ValueId> inputs,
                            std::vector<Attribute> attributes) {
  return adapt(emitter, {name, std::move(inputs), std::move(attributes)}, newest_opset)[0];
}

ONNXDET_API ValueId emit_cast(Emitter& emitter, ValueId value, DataType dtype) {
  return emitter.type(value)->dtype() == dtype ? value : emit_op(emitter, "Cast", {value}, {{"to", dtype}});
}

ONNXDET_API ValueId emit_transform(Emitter& emitter, ValueId scores, std::int64_t columns, Transform transform) {
  if (transform == Transform::None) return scores;
  if (transform == Transform::Softmax) return emit_op(emitter, "Softmax", {scores}, {{"axis", 1}});
  if (transform == Transform::Logistic) return emit_op(emitter, "Sigmoid", {scores});
  if (transform == Transform::Exp) return emit_op(emitter, "Exp", {scores});
  // Runtimes pass over this transform on one column, where it gives 1 for all but 0.
  if (transform == Transform::SoftmaxZero && columns == 1)
    return emit_op(emitter, "Abs", {emit_op(emitter, "Sign", {scores})});
  return results::emit_by_linear_model(emitter, scores, columns, transform);
}

ONNXDET_API ValueId emit_both_classes(Emitter& emitter, ValueId scores, bool is_probability) {
  const Tensor whole = Tensor::scalar(is_probability ? 1 : 0).cast(emitter.type(scores)->dtype());
  const ValueId first = emit_op(emitter, "Sub", {emitter.literal(whole), scores});
  return emit_op(emitter, "Concat", {first, scores}, {{"axis", 1}});
}

ONNXDET_API ValueId emit_labels(Emitter& emitter, ValueId scores, const Tensor& labels) {
  const ValueId best = emit_op(emitter, "ArgMax", {scores}, {{"axis", 1}, {"keepdims", 0}});
  return emit_op(emitter, "Gather", {emitter.literal(labels), best});
}

}  // namespace onnxdet::inline v1::detail::trees
