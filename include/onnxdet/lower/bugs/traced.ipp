#pragma once

#include <algorithm>

#include "onnxdet/core/number.hpp"
#include "onnxdet/infer/known_tensor.hpp"
#include "onnxdet/lower/bugs/traced.hpp"

namespace onnxdet::inline v1::detail {
namespace tracing {

inline bool is_foldable(const Traced& value, int& budget) {
  if (!value || value.facts().constant != nullptr) return true;
  if (value.is("Shape Size") && value.input(0).shape().is_static()) return true;
  if (value.input_count() == 0 || --budget < 0) return false;
  for (std::size_t i = 0; i < value.input_count(); ++i) {
    if (!is_foldable(value.input(i), budget)) return false;
  }
  return true;
}

/// The axis of its input that a Transpose puts at `place`.
inline std::int64_t axis_at(const Traced& transpose, std::int64_t place, std::int64_t rank) {
  const std::span<const std::int64_t> order = transpose.ints_attribute("perm");
  if (order.empty()) return rank - 1 - place;
  return place >= 0 && place < std::ssize(order) ? order[static_cast<std::size_t>(place)] : -1;
}

/// The input of a Transpose that moves nothing, or of the one that this Transpose undoes.
inline Traced before_transposes(const Traced& transpose) {
  if (!transpose.shape().is_ranked()) return {};
  const auto rank = static_cast<std::int64_t>(transpose.shape().rank());
  const Traced inner = transpose.input(0);
  bool moves = false;
  bool undoes = inner.is("Transpose");
  for (std::int64_t place = 0; place < rank; ++place) {
    moves |= axis_at(transpose, place, rank) != place;
    undoes = undoes && axis_at(inner, axis_at(transpose, place, rank), rank) == place;
  }
  return !moves ? inner : undoes ? inner.input(0) : Traced();
}

}  // namespace tracing

ONNXDET_API Traced::Traced(GraphReader* graph, ValueId value) {
  if (graph == nullptr || value == ValueId::none) return;
  graph_ = graph;
  value_ = value;
  producer_ = graph->producer(value);
}

ONNXDET_API const Shape& Traced::shape() const {
  static const Shape& unknown = *new Shape(Shape::unranked());
  const Type* type = facts().type;
  return type != nullptr && type->is_tensor() ? type->shape() : unknown;
}

ONNXDET_API std::optional<DataType> Traced::dtype() const {
  const Type* type = facts().type;
  return type != nullptr && type->is_tensor() ? std::optional(type->dtype()) : std::nullopt;
}

ONNXDET_API std::optional<std::int64_t> Traced::number() const {
  if (!shape().is_static() || shape().element_count() != 1) return std::nullopt;
  const std::optional<Tensor> tensor = known_tensor(facts());
  if (!tensor || !(is_floating(tensor->dtype()) || is_integer(tensor->dtype()))) return std::nullopt;
  const Encoded whole = encode(decode(tensor->dtype(), element_bits(*tensor)[0]), DataType::Int32);
  if (whole.fit != Fit::Exact) return std::nullopt;
  return static_cast<std::int32_t>(whole.bits);
}

ONNXDET_API bool Traced::is_foldable() const {
  int budget = most_traced_nodes;
  return *this && tracing::is_foldable(*this, budget);
}

ONNXDET_API bool Traced::may_fold_to(std::int64_t wanted) const {
  if (!shape().is_static() || shape().element_count() != 1) return false;
  return known_tensor(facts()) ? number() == wanted && is_foldable() : is_foldable();
}

ONNXDET_API const Attribute* Traced::attribute(std::string_view name, AttributeKind kind) const {
  const Attribute* given = find_attribute(producer_.attributes, name);
  return given != nullptr && !given->is_reference() && given->kind() == kind ? given : nullptr;
}

ONNXDET_API std::int64_t Traced::int_attribute(std::string_view name, std::int64_t fallback) const {
  const Attribute* given = attribute(name, AttributeKind::Int);
  return given != nullptr ? given->as_int() : fallback;
}

ONNXDET_API std::span<const std::int64_t> Traced::ints_attribute(std::string_view name) const {
  const Attribute* given = attribute(name, AttributeKind::Ints);
  return given != nullptr ? given->as_ints() : std::span<const std::int64_t>();
}

ONNXDET_API Traced Traced::copied() const {
  if (!is("Add Cast CastLike Div Dropout Expand Identity Mul Slice Sub Transpose")) return {};
  const Traced first = input(0);
  if (is("Transpose")) return tracing::before_transposes(*this);
  if (is("Identity Dropout Cast CastLike")) return first.dtype() == dtype() ? first : Traced();
  if (is("Expand Slice")) return first.shape() == shape() && input(1).is_foldable() ? first : Traced();
  const std::int64_t neutral = is("Add Sub") ? 0 : 1;
  if (input(1).may_fold_to(neutral)) return first;
  return is("Add Mul") && first.may_fold_to(neutral) ? input(1) : Traced();
}

ONNXDET_API Traced Traced::source() const {
  Traced value = *this;
  for (int step = 0; step < most_traced_nodes; ++step) {
    const Traced earlier = value.copied();
    if (!earlier) break;
    value = earlier;
  }
  return value;
}

}  // namespace onnxdet::inline v1::detail
