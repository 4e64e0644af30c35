#pragma once

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/base/sort.hpp"
#include "onnxdet/compare/encoding.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void Encoding::number(std::int64_t value) {
  char little_endian[8];
  for (unsigned i = 0; i < 8; ++i) little_endian[i] = static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * i));
  bytes_.append(little_endian, sizeof little_endian);
}

ONNXDET_API void Encoding::text(std::string_view value) {
  count(value.size());
  bytes_ += value;
}

ONNXDET_API void Encoding::hash(const Digest& value) {
  count(value.low);
  count(value.high);
}

ONNXDET_API void Encoding::type(const Type* value) {
  if (value == nullptr) return number(0);
  switch (value->kind()) {
    case TypeKind::Tensor: number(1); break;
    case TypeKind::SparseTensor: number(2); break;
    case TypeKind::Sequence: number(3); break;
    case TypeKind::Map: number(4); break;
    case TypeKind::Optional: number(5); break;
  }
  if (value->kind() == TypeKind::Map) number(static_cast<int>(value->key()));
  if (value->has_element()) return type(&value->element());
  number(static_cast<int>(value->dtype()));
  if (!value->shape().is_ranked()) return number(-1);
  count(value->shape().rank());
  for (const Dim& dim : value->shape()) {
    number(dim.is_static() ? dim.size() : dim.is_unknown() ? -1 : -2);
    if (dim.is_symbolic()) text(dim.expression());
  }
}

ONNXDET_API void Encoding::attribute_value(const Attribute& attribute) {
  const int kind = static_cast<int>(attribute.kind());
  if (attribute.is_reference()) {
    number(-kind);
    return text(attribute.reference());
  }
  number(kind);
  const auto list = [&](auto items, auto add) {
    count(items.size());
    for (const auto& item : items) add(item);
  };
  switch (attribute.kind()) {
    case AttributeKind::Absent: return;
    case AttributeKind::Int: count(1); return number(attribute.as_int());
    case AttributeKind::Float: count(1); return count(AttributeAccess::float_bits(attribute));
    case AttributeKind::Ints: return list(attribute.as_ints(), [&](std::int64_t item) { number(item); });
    case AttributeKind::Floats: return list(attribute.as_floats(), [&](const float& item) { count(bits_of(item)); });
    case AttributeKind::String:
    case AttributeKind::Strings: return list(attribute.as_strings(), [&](const std::string& item) { text(item); });
    case AttributeKind::Tensor:
    case AttributeKind::Tensors:
      return list(attribute.as_tensors(), [&](const Tensor& item) { hash(value_digest(item)); });
    case AttributeKind::SparseTensor:
    case AttributeKind::SparseTensors:
      return list(attribute.as_sparse_tensors(), [&](const SparseTensor& item) { hash(value_digest(item)); });
    case AttributeKind::Type:
    case AttributeKind::Types: return list(attribute.as_types(), [&](const Type& item) { type(&item); });
    case AttributeKind::Graph:
    case AttributeKind::Graphs: return count(attribute.subgraphs().size());
  }
}

ONNXDET_API void Encoding::attributes(std::span<const Attribute> all) {
  const std::vector<const Attribute*> sorted = attributes_by_name(all);
  count(sorted.size());
  for (const Attribute* attribute : sorted) {
    text(attribute->name());
    attribute_value(*attribute);
  }
}

ONNXDET_API Digest value_digest(const Tensor& tensor) {
  Encoding encoding;
  encoding.type(&tensor.type());
  encoding.hash(data_digest(tensor));
  return hash128(encoding.bytes());
}

ONNXDET_API Digest value_digest(const SparseTensor& tensor) {
  const Type type = Type::sparse(tensor.values().dtype(), tensor.shape());
  Encoding encoding;
  encoding.type(&type);
  encoding.hash(data_digest(tensor.values()));
  encoding.hash(data_digest(with_positions(tensor).indices()));
  return hash128(encoding.bytes());
}

ONNXDET_API SparseTensor with_positions(const SparseTensor& tensor) {
  Tensor indices = with_unmodelled_fields(tensor.indices(), {});
  if (indices.shape().rank() == 2) {
    const std::vector<std::int64_t> coordinates = integers_of(indices);
    std::vector<std::int64_t> positions(static_cast<std::size_t>(tensor.values().element_count()));
    std::size_t next = 0;
    for (std::int64_t& position : positions) {
      for (const Dim& dim : tensor.shape()) position = position * dim.size() + coordinates[next++];
    }
    indices = Tensor::of(positions);
  }
  return {with_unmodelled_fields(tensor.values(), {}), indices, tensor.shape()};
}

ONNXDET_API std::vector<const Attribute*> attributes_by_name(std::span<const Attribute> attributes) {
  if (const auto problem = repetition_among(attributes)) fail(ErrorCode::InvalidModel, {*problem});
  std::vector<const Attribute*> sorted;
  for (const Attribute& attribute : attributes) sorted.push_back(&attribute);
  sort_stably(sorted, [](const Attribute* a, const Attribute* b) { return a->name() < b->name(); });
  erase_where(sorted, [](const Attribute* attribute) { return is_left_out(*attribute); });
  return sorted;
}

}  // namespace onnxdet::inline v1::detail
