#pragma once

#include <algorithm>

#include "onnxdet/infer/common.hpp"
#include "onnxdet/lower/adapt.hpp"
#include "onnxdet/lower/rewrite.hpp"
#include "onnxdet/schema/check.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API Tensor Rewrite::require_constant(std::size_t index) const {
  const Tensor* tensor = known(index);
  if (tensor == nullptr) refuse({"whose input ", quote(parameter_at(at_->inputs, index).name), " is not a constant"});
  return *tensor;
}

ONNXDET_API Attribute Rewrite::value_of(std::string_view name) const {
  if (const Attribute* given = attribute(name)) {
    if (given->is_reference()) refuse({"whose attribute ", quote(name), " is a reference"});
    return *given;
  }
  if (std::optional<Attribute> usual = default_of(at_->attribute(name))) return std::move(*usual);
  fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name), " is missing"});
}

ONNXDET_API Tensor Rewrite::float_attribute(std::string_view name) const {
  const std::uint64_t bits = AttributeAccess::float_bits(value_of(name));
  return tensor_from_bits(DataType::Float, {}, {&bits, 1});
}

ONNXDET_API void Rewrite::set(Attribute value) {
  drop(value.name());
  const auto later = [&](const Attribute& other) { return other.name() > value.name(); };
  const auto place = std::find_if(call.attributes.begin(), call.attributes.end(), later);
  call.attributes.insert(place, std::move(value));
}

ONNXDET_API void Rewrite::drop(std::string_view name) { call.take(name); }

ONNXDET_API const Shape* Rewrite::known_shape(ValueId value) const {
  const Type* type = emitter.type(value);
  return type != nullptr && type->is_tensor() && type->shape().is_ranked() ? &type->shape() : nullptr;
}

ONNXDET_API std::optional<DataType> Rewrite::known_dtype(ValueId value) const {
  const Type* type = emitter.type(value);
  if (type == nullptr || !type->is_tensor()) return std::nullopt;
  return type->dtype();
}

ONNXDET_API std::size_t Rewrite::rank(ValueId value) const {
  const Shape* shape = known_shape(value);
  if (shape == nullptr) refuse({"on a value of unknown rank"});
  return shape->rank();
}

ONNXDET_API DataType Rewrite::dtype(ValueId value) const {
  const std::optional<DataType> found = known_dtype(value);
  if (!found) refuse({"on a value of unknown type"});
  return *found;
}

ONNXDET_API Dim Rewrite::dim(ValueId value, std::int64_t axis) const {
  const Shape* shape = known_shape(value);
  return shape == nullptr ? Dim::unknown() : (*shape)[resolve_axis(axis, shape->rank())];
}

ONNXDET_API ValueId Rewrite::op(std::string_view name, std::vector<ValueId> inputs, std::vector<Attribute> attributes) {
  return adapt(emitter, {name, std::move(inputs), std::move(attributes)}, newest_opset)[0];
}

ONNXDET_API ValueId Rewrite::integers(const Integers& values) { return emitter.literal(Tensor::of(values)); }

ONNXDET_API ValueId Rewrite::op(const char* name, std::initializer_list<ValueId> inputs,
                                std::initializer_list<Attribute> attributes) {
  return op(std::string_view(name), std::vector(inputs), std::vector(attributes));
}

ONNXDET_API ValueId Rewrite::op(const char* name, std::initializer_list<ValueId> inputs) {
  return op(name, inputs, {});
}

ONNXDET_API ValueId Rewrite::integers(std::initializer_list<std::int64_t> values) { return integers(Integers(values)); }

ONNXDET_API ValueId Rewrite::integer(std::int64_t value) { return emitter.literal(Tensor::scalar(value)); }

ONNXDET_API ValueId Rewrite::literal_like(const Tensor& tensor, ValueId partner) {
  if (const auto wanted = known_dtype(partner)) return emitter.literal(tensor.cast(*wanted));
  return cast_like(emitter.literal(tensor), partner);
}

ONNXDET_API ValueId Rewrite::cast(ValueId value, DataType to) {
  return known_dtype(value) == to ? value : op("Cast", {value}, {{"to", to}});
}

ONNXDET_API ValueId Rewrite::cast_like(ValueId value, ValueId partner) {
  constexpr int first_with_cast_like = 15;
  if (known_dtype(partner) || target_ < first_with_cast_like) return cast(value, dtype(partner));
  return op("CastLike", {value, partner});
}

ONNXDET_API ValueId Rewrite::size_of(ValueId value, std::int64_t axis) {
  const Dim size = dim(value, axis);
  if (size.is_static()) return integer(size.size());
  if (const Shape* shape = known_shape(value)) axis = static_cast<std::int64_t>(resolve_axis(axis, shape->rank()));
  return op("Gather", {op("Shape", {value}), integer(axis)});
}

ONNXDET_API ValueId Rewrite::reshape_like(ValueId value, ValueId model) {
  constexpr int first_with_allowzero = 14;
  std::vector<Attribute> attributes;
  if (target_ >= first_with_allowzero) attributes.emplace_back("allowzero", 1);
  return op("Reshape", {value, op("Shape", {model})}, std::move(attributes));
}

}  // namespace onnxdet::inline v1::detail
