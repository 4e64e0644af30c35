#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/base/share.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/core/placeholder.hpp"
#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/io/writer.hpp"
#include "onnxdet/load/value_reader.hpp"

namespace onnxdet::inline v1::detail::reading {

/// Refuses too many dimensions before any is stored.
inline std::vector<Dim> room_for_dims(Fields fields) {
  const std::size_t rank = fields.count();
  if (rank > limits::rank) Shape::of_rank(rank);  // This throws the usual error.
  std::vector<Dim> dims;
  dims.reserve(rank);
  return dims;
}

inline Shape declared_shape(const Message& tensor_type) {
  if (!tensor_type.has(TypeField::Shape)) return Shape::unranked();
  const Fields fields = Message(MessageKind::Shape, tensor_type.one(TypeField::Shape).content).all(ShapeField::Dim);
  std::vector<Dim> dims = room_for_dims(fields);
  for (const Field& field : fields) {
    const Message dim(MessageKind::Dimension, field.content);
    const std::int64_t size = dim.one(ShapeField::Size).integer();
    const std::string_view symbol = dim.one(ShapeField::Expression).content;
    if (dim.has(ShapeField::Size) && size >= 0) {
      dims.emplace_back(size);
    } else {
      dims.push_back(is_placeholder(symbol) ? Dim::unknown() : Expression::symbol(symbol));
    }
  }
  return dims;
}

inline Shape read_dims(Fields fields) {
  std::vector<Dim> dims = room_for_dims(fields);
  for (const Field& field : fields) {
    if (field.integer() < 0) fail(ErrorCode::InvalidTensor, {"it has the negative size ", field.integer()});
    dims.emplace_back(field.integer());
  }
  return dims;
}

/// The field for numbers that are not in `raw_data`.
inline int typed_field_of(DataType dtype) {
  switch (dtype) {
    case DataType::Float:
    case DataType::Complex64: return TensorField::Floats;
    case DataType::Double:
    case DataType::Complex128: return TensorField::Doubles;
    case DataType::Int64: return TensorField::Int64s;
    case DataType::UInt32:
    case DataType::UInt64: return TensorField::UInt64s;
    default: return TensorField::Int32s;
  }
}

inline void refuse_data_left(const Message& message, DataType dtype) {
  using F = TensorField;
  for (const int field : {F::RawData, F::Floats, F::Int32s, F::Strings, F::Int64s, F::Doubles, F::UInt64s}) {
    if (message.has(field))
      fail(ErrorCode::InvalidTensor, {"it holds data in two places, or in a field that is not for ", dtype});
  }
}

/// Writes the low `width` bytes of each varint, little-endian.
inline void unpack_varints(std::string_view varints, std::size_t width, bool as_bools, char* out) {
  for (const char* at = varints.data(); at != varints.data() + varints.size();) {
    std::uint64_t bits = take_varint(at);
    if (as_bools) bits = bits != 0 ? 1 : 0;
    for (std::size_t byte = 0; byte < width; ++byte) *out++ = static_cast<char>(bits >> (8 * byte));
  }
}

/// Packed floats and doubles have the layout of `raw_data`. Types below 8 bits are packed already, a byte to a varint.
inline Tensor read_numbers(const Field& data, Type type, const Payloads& payloads) {
  using F = TensorField;
  const DataType dtype = type.dtype();
  const bool has_varints = data.number == F::Int32s || data.number == F::Int64s || data.number == F::UInt64s;
  const auto width = static_cast<std::size_t>(std::max(bit_width(dtype) / 8, 1));
  std::uint64_t given = data.size;
  if (has_varints) {
    given = 0;
    for (const char byte : data.content) given += static_cast<unsigned char>(byte) < 0x80 ? width : 0;
  }
  const std::uint64_t size = raw_size(dtype, type.shape());
  if (size != given) fail(ErrorCode::InvalidTensor, {type, " takes ", size, " bytes, but ", given, " were given"});
  if (data.encoding == left_in_place && payloads.refer)
    return payloads.refer(type, static_cast<std::size_t>(data.value));

  char* bytes = nullptr;
  Tensor tensor = TensorData::allocate(std::move(type), bytes);
  has_varints ? unpack_varints(data.content, width, dtype == DataType::Bool, bytes)
              : data.copy_content(payloads, bytes);
  if (dtype != DataType::Bool && bit_width(dtype) >= 8) return tensor;
  // A true bool may be any byte but 0, and padding bits may be set. `from_bytes` cleans both.
  const std::span<const char> span(bytes, static_cast<std::size_t>(size));
  return Tensor::from_bytes(dtype, tensor.shape(), std::as_bytes(span), share<Tensor>(tensor));
}

inline Tensor take_data(Message& message, DataType dtype, Shape shape, DataSources& sources) {
  using F = TensorField;
  if (message.one(F::RawData).size == 0) message.drop(F::RawData);
  if (message.one(F::DataLocation).value != 0) {
    refuse_data_left(message, dtype);
    if (!sources.files)
      fail(ErrorCode::InvalidArgument, {"its data is external, and no folder was given to find it in"});
    message.drop(F::DataLocation);
    return sources.files->tensor(message.one(F::Name).content, dtype, std::move(shape),
                                 read_entries(message.take_all(F::ExternalData)));
  }
  if (dtype == DataType::String) {
    const Fields strings = message.take_all(F::Strings);
    refuse_data_left(message, dtype);
    return Tensor::of(read_strings(strings), std::move(shape));
  }
  const Field data = message.take(message.has(F::RawData) ? F::RawData : typed_field_of(dtype));
  refuse_data_left(message, dtype);
  return read_numbers(data, Type(dtype, std::move(shape)), sources.payloads);
}

inline Tensor take_opaque_data(Message& message, Type type, DataSources& sources) {
  using F = TensorField;
  const bool is_varints = message.has(F::Int32s) && message.one(F::RawData).size == 0;
  if (is_varints) {
    const std::string_view varints = message.take(F::Int32s).content;
    refuse_data_left(message, type.dtype());
    return TensorData::opaque(Tensor::from_bytes(DataType::UInt8, {varints.size()}, std::as_bytes(std::span(varints))),
                              std::move(type), true);
  }
  Dim size = message.one(F::RawData).size;
  if (message.one(F::DataLocation).value != 0) size = stated_length(read_entries(message.all(F::ExternalData)));
  return TensorData::opaque(take_data(message, DataType::UInt8, {size}, sources), std::move(type), false);
}

class AttributeReader {
 public:
  AttributeReader(Message& message, DataSources& sources, const std::function<GraphId(std::string_view)>& read_subgraph)
      : message_(message), sources_(sources), read_subgraph_(read_subgraph), name_(message.take(F::Name).content) {}

  Attribute take() {
    const AttributeKind kind = find_kind();
    const std::string_view reference = message_.one(F::Reference).content;
    Attribute attribute =
        reference.empty() ? value(kind) : Attribute(name_, AttributeReference{std::string(reference), kind});
    if (!reference.empty()) {
      message_.drop(F::Reference);
    } else if ((kind != AttributeKind::Type && kind != AttributeKind::Types) || types_are_exact_) {
      // Types are kept encoded if they hold more than `Type` can, such as a denotation.
      message_.drop(field_of(kind));
    }
    if (kind != AttributeKind::Absent) message_.drop(F::Kind);
    AttributeAccess::set_unmodelled_fields(attribute, message_.rest(sources_.payloads));
    return attribute;
  }

 private:
  using F = AttributeField;

  /// The field for a value of the kind, or 0.
  static int field_of(AttributeKind kind) {
    static constexpr int fields[] = {0,         F::Float,        F::Int,           F::String,  F::Tensor,
                                     F::Graph,  F::Floats,       F::Ints,          F::Strings, F::Tensors,
                                     F::Graphs, F::SparseTensor, F::SparseTensors, F::Type,    F::Types};
    return fields[static_cast<std::size_t>(kind)];
  }

  /// Before IR 2 an attribute had no `type`, and some writers still leave it out.
  AttributeKind find_kind() const {
    if (const std::uint64_t stated = message_.one(F::Kind).value; stated != 0)
      return static_cast<AttributeKind>(stated);
    for (int code = 1; code <= static_cast<int>(AttributeKind::Types); ++code) {
      const auto kind = static_cast<AttributeKind>(code);
      if (message_.has(field_of(kind))) return kind;
    }
    return AttributeKind::Absent;
  }

  Attribute value(AttributeKind kind) {
    const Fields all = message_.all(field_of(kind));
    const Field first = all.front();
    float number = 0;
    switch (kind) {
      case AttributeKind::Absent: return {name_, std::nullopt};
      case AttributeKind::Float: return {name_, set_bits(number, first)};
      case AttributeKind::Int: return {name_, first.integer()};
      case AttributeKind::String: return {name_, first.content};
      case AttributeKind::Tensor: return {name_, tensor(first)};
      case AttributeKind::Graph: return {name_, subgraph(first)};
      case AttributeKind::SparseTensor: return {name_, sparse_tensor(first)};
      case AttributeKind::Type: return {name_, type(first)};
      case AttributeKind::Floats: return floats(all);
      case AttributeKind::Ints: return list(all, [](const Field& field) { return field.integer(); });
      case AttributeKind::Strings: return {name_, read_strings(all)};
      case AttributeKind::Tensors: return list(all, [this](const Field& field) { return tensor(field); });
      case AttributeKind::Graphs: return list(all, [this](const Field& field) { return subgraph(field); });
      case AttributeKind::SparseTensors: return list(all, [this](const Field& field) { return sparse_tensor(field); });
      case AttributeKind::Types: return list(all, [this](const Field& field) { return type(field); });
    }
    fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name_), " is of an unknown kind"});
  }

  template <class Read>
  Attribute list(Fields fields, const Read& read) {
    std::vector<decltype(read(Field()))> items;
    items.reserve(fields.count());
    for (const Field& field : fields) items.push_back(read(field));
    return {name_, std::move(items)};
  }

  /// A float is never passed by value, which could change a NaN's bits on x87.
  static const float& set_bits(float& number, const Field& field) {
    const auto bits = static_cast<std::uint32_t>(field.value);
    std::memcpy(&number, &bits, sizeof bits);
    return number;
  }

  Attribute floats(Fields fields) const {
    std::vector<float> numbers;
    numbers.reserve(fields.count());
    for (const Field& field : fields) set_bits(numbers.emplace_back(), field);
    return {name_, std::move(numbers)};
  }

  Tensor tensor(const Field& field) { return read_tensor({MessageKind::Tensor, field.content}, sources_); }
  SparseTensor sparse_tensor(const Field& field) {
    return read_sparse_tensor({MessageKind::SparseTensor, field.content}, sources_);
  }
  Subgraph subgraph(const Field& field) { return {read_subgraph_(field.content), nullptr}; }
  Type type(const Field& field) {
    Type read = read_complete_type(field.content);
    types_are_exact_ = types_are_exact_ && serialize(read) == field.content;
    return read;
  }

  Message& message_;
  DataSources& sources_;
  const std::function<GraphId(std::string_view)>& read_subgraph_;
  std::string_view name_;
  // If a file sets both `tp` and `type_protos`, both stay encoded: the writer prefers encoded types, and would
  // otherwise write only the one that does not belong to the attribute's kind.
  bool types_are_exact_ = !message_.has(F::Type) || !message_.has(F::Types);
};

ONNXDET_API std::optional<Type> read_type(std::string_view bytes, int depth) {
  using F = TypeField;
  if (depth > limits::type_depth) {
    fail(ErrorCode::LimitExceeded, {"a type nests past the limit of ", limits::type_depth, " levels"});
  }
  const Message type(MessageKind::Type, bytes);
  if (type.has(F::Tensor) || type.has(F::SparseTensor)) {
    const bool is_dense = type.has(F::Tensor);
    const Message tensor(MessageKind::TensorType, type.one(is_dense ? F::Tensor : F::SparseTensor).content);
    const std::int64_t code = tensor.one(F::Element).integer();
    if (is_dense) return Type::as_loaded(code, declared_shape(tensor));
    if (const auto dtype = data_type_from_code(code)) return Type::sparse(*dtype, declared_shape(tensor));
  } else if (type.has(F::Sequence) || type.has(F::Optional)) {
    const bool is_sequence = type.has(F::Sequence);
    const Message holder(MessageKind::ElementType, type.one(is_sequence ? F::Sequence : F::Optional).content);
    if (auto element = read_type(holder.one(F::Element).content, depth + 1))
      return is_sequence ? Type::sequence(*std::move(element)) : Type::optional(*std::move(element));
  } else if (type.has(F::Map)) {
    const Message map(MessageKind::MapType, type.one(F::Map).content);
    const auto key = data_type_from_code(map.one(F::MapKey).integer());
    auto element = read_type(map.one(F::MapElement).content, depth + 1);
    if (key && element) return Type::map(*key, *std::move(element));
  }
  return std::nullopt;
}

ONNXDET_API Type read_complete_type(std::string_view bytes) {
  std::optional<Type> type = read_type(bytes);
  if (!type) fail(ErrorCode::TypeMismatch, {"the type is opaque, incomplete, or of an unknown element type"});
  return *std::move(type);
}

ONNXDET_API Tensor read_tensor(Message&& message, DataSources& sources, TensorName name) {
  const std::int64_t code = message.take(TensorField::DataType).integer();
  const std::optional<Type> type = Type::as_loaded(code, read_dims(message.take_all(TensorField::Dims)));
  if (!type) fail(ErrorCode::InvalidTensor, {code, " is not a known element type"});
  Tensor tensor = is_newer(type->dtype()) ? take_opaque_data(message, *type, sources)
                                          : take_data(message, type->dtype(), type->shape(), sources);
  if (name == TensorName::Dropped) message.drop(TensorField::Name);
  std::string rest = message.rest(sources.payloads);
  return rest.empty() ? std::move(tensor) : with_unmodelled_fields(tensor, std::move(rest));
}

ONNXDET_API SparseTensor read_sparse_tensor(const Message& message, DataSources& sources, TensorName name) {
  using F = SparseTensorField;
  Tensor values = read_tensor({MessageKind::Tensor, message.one(F::Values).content}, sources, name);
  if (is_newer(values.dtype())) fail(ErrorCode::InvalidTensor, {"a sparse tensor cannot be of ", values.dtype()});
  // With no values, ONNX lets the indices be left out.
  const bool unindexed = !message.has(F::Indices) && values.element_count() == 0;
  Tensor indices = unindexed ? Tensor::of(std::vector<std::int64_t>())
                             : read_tensor({MessageKind::Tensor, message.one(F::Indices).content}, sources);
  return {std::move(values), std::move(indices), read_dims(message.all(F::Dims))};
}

ONNXDET_API Attribute read_attribute(Message&& message, DataSources& sources,
                                     const std::function<GraphId(std::string_view)>& read_subgraph) {
  return AttributeReader(message, sources, read_subgraph).take();
}

}  // namespace onnxdet::inline v1::detail::reading
