#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/dims/expression.hpp"
#include "onnxdet/dims/placeholder.hpp"
#include "onnxdet/io/writer.hpp"
#include "onnxdet/proto/value_reader.hpp"

namespace onnxdet::inline v1::detail {
namespace reading {

template <class TensorType>
Shape declared_shape(const TensorType& proto) {
  if (!proto.has_shape()) return Shape::unranked();
  std::vector<Dim> dims;
  for (const auto& dim : proto.shape().dim()) {
    if (dim.has_dim_value() && dim.dim_value() >= 0) {
      dims.emplace_back(dim.dim_value());
    } else {
      dims.push_back(is_placeholder(dim.dim_param()) ? Dim::unknown() : Expression::symbol(dim.dim_param()));
    }
  }
  return dims;
}

template <class Message>
Shape take_dims(Message& proto) {
  std::vector<Dim> dims;
  for (const std::int64_t size : proto.dims()) {
    if (size < 0) fail(ErrorCode::InvalidTensor, {"it has the negative size ", size});
    dims.emplace_back(size);
  }
  proto.clear_dims();
  return dims;
}

/// The low `width` bytes of each number, little-endian.
template <class Numbers>
std::string take_numbers(Numbers& numbers, int width) {
  std::string bytes(static_cast<std::size_t>(numbers.size()) * static_cast<std::size_t>(width), '\0');
  char* at = bytes.data();
  for (const auto& number : numbers) {
    const std::uint64_t bits = bits_of(number);
    for (int byte = 0; byte < width; ++byte) *at++ = static_cast<char>(bits >> (8 * byte));
  }
  numbers = Numbers();
  return bytes;
}

/// Typed data in the `raw_data` layout. Types below 8 bits are packed already, a byte to an entry.
inline std::string take_typed_data(pb::TensorProto& proto, DataType dtype) {
  switch (dtype) {
    case DataType::Float:
    case DataType::Complex64: return take_numbers(*proto.mutable_float_data(), 4);
    case DataType::Double:
    case DataType::Complex128: return take_numbers(*proto.mutable_double_data(), 8);
    case DataType::Int64: return take_numbers(*proto.mutable_int64_data(), 8);
    case DataType::UInt32:
    case DataType::UInt64: return take_numbers(*proto.mutable_uint64_data(), bit_width(dtype) / 8);
    case DataType::Bool:
      for (std::int32_t& value : *proto.mutable_int32_data()) value = value != 0 ? 1 : 0;
      [[fallthrough]];
    default: return take_numbers(*proto.mutable_int32_data(), std::max(bit_width(dtype) / 8, 1));
  }
}

inline void refuse_data_left(const pb::TensorProto& proto, DataType dtype) {
  if (!proto.raw_data().empty() || !proto.float_data().empty() || !proto.int32_data().empty() ||
      !proto.string_data().empty() || !proto.int64_data().empty() || !proto.double_data().empty() ||
      !proto.uint64_data().empty()) {
    fail(ErrorCode::InvalidTensor, {"it holds data in two places, or in a field that is not for ", dtype});
  }
}

template <class Strings>
std::vector<std::string> take_strings(Strings& strings) {
  std::vector<std::string> taken;
  taken.reserve(static_cast<std::size_t>(strings.size()));
  for (std::string& one : strings) taken.push_back(std::move(one));
  strings.Clear();
  return taken;
}

inline Tensor take_data(pb::TensorProto& proto, DataType dtype, Shape shape, DataFiles& files) {
  if (proto.data_location() == pb::TensorProto::EXTERNAL) {
    refuse_data_left(proto, dtype);
    if (!files) fail(ErrorCode::InvalidArgument, {"its data is external, and no folder was given to find it in"});
    std::vector<MetadataEntry> entries;
    for (const auto& entry : proto.external_data()) entries.push_back(read_entry(entry));
    proto.clear_data_location();
    proto.clear_external_data();
    return files->tensor(proto.name(), dtype, std::move(shape), entries);
  }
  if (dtype == DataType::String) {
    const std::vector<std::string> strings = take_strings(*proto.mutable_string_data());
    refuse_data_left(proto, dtype);
    return Tensor::of(strings, std::move(shape));
  }
  const auto bytes = std::make_shared<const std::string>(
      proto.raw_data().empty() ? take_typed_data(proto, dtype) : std::exchange(*proto.mutable_raw_data(), {}));
  refuse_data_left(proto, dtype);
  return Tensor::from_bytes(dtype, std::move(shape), std::as_bytes(std::span(*bytes)), bytes);
}

/// Before IR 2 an attribute had no `type`, and some writers still leave it out.
inline AttributeKind kind_of(const pb::AttributeProto& proto) {
  if (proto.type() != pb::AttributeProto::UNDEFINED) return static_cast<AttributeKind>(proto.type());
  const bool has_kind[] = {proto.has_f(),
                           proto.has_i(),
                           proto.has_s(),
                           proto.has_t(),
                           proto.has_g(),
                           !proto.floats().empty(),
                           !proto.ints().empty(),
                           !proto.strings().empty(),
                           !proto.tensors().empty(),
                           !proto.graphs().empty(),
                           proto.has_sparse_tensor(),
                           !proto.sparse_tensors().empty(),
                           proto.has_tp(),
                           !proto.type_protos().empty()};
  const bool* first = std::find(std::begin(has_kind), std::end(has_kind), true);
  return first == std::end(has_kind) ? AttributeKind::Absent : static_cast<AttributeKind>(first - has_kind + 1);
}

class AttributeReader {
 public:
  AttributeReader(pb::AttributeProto& proto, DataFiles& files,
                  const std::function<GraphId(pb::GraphProto&)>& read_subgraph)
      : proto_(proto), files_(files), read_subgraph_(read_subgraph), name_(proto.name()) {}

  Attribute take() {
    const AttributeKind kind = kind_of(proto_);
    Attribute attribute = proto_.ref_attr_name().empty()
                              ? value(kind)
                              : Attribute(name_, AttributeReference{std::string(proto_.ref_attr_name()), kind});
    if (attribute.is_reference()) {
      proto_.clear_ref_attr_name();
    } else {
      clear_value(kind);
    }
    proto_.clear_name();
    if (kind != AttributeKind::Absent) proto_.clear_type();
    AttributeAccess::set_unmodelled_fields(attribute, proto_.SerializeAsString());
    return attribute;
  }

 private:
  Attribute value(AttributeKind kind) {
    switch (kind) {
      case AttributeKind::Absent: return {name_, std::nullopt};
      case AttributeKind::Float: return {name_, proto_.f()};
      case AttributeKind::Int: return {name_, proto_.i()};
      case AttributeKind::String: return {name_, proto_.s()};
      case AttributeKind::Tensor: return {name_, item(*proto_.mutable_t())};
      case AttributeKind::Graph: return {name_, item(*proto_.mutable_g())};
      case AttributeKind::SparseTensor: return {name_, item(*proto_.mutable_sparse_tensor())};
      case AttributeKind::Type: return {name_, item(proto_.tp())};
      case AttributeKind::Floats:
        return {name_, std::vector<float>(proto_.floats().data(), proto_.floats().data() + proto_.floats_size())};
      case AttributeKind::Ints: return {name_, std::vector<std::int64_t>(proto_.ints().begin(), proto_.ints().end())};
      case AttributeKind::Strings: return {name_, take_strings(*proto_.mutable_strings())};
      case AttributeKind::Tensors: return list(*proto_.mutable_tensors());
      case AttributeKind::Graphs: return list(*proto_.mutable_graphs());
      case AttributeKind::SparseTensors: return list(*proto_.mutable_sparse_tensors());
      case AttributeKind::Types: return list(proto_.type_protos());
    }
    fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name_), " is of an unknown kind"});
  }

  /// Types are left in the proto if they hold more than `Type` can, such as a denotation.
  void clear_value(AttributeKind kind) {
    switch (kind) {
      case AttributeKind::Float: return proto_.clear_f();
      case AttributeKind::Int: return proto_.clear_i();
      case AttributeKind::String: return proto_.clear_s();
      case AttributeKind::Tensor: return proto_.clear_t();
      case AttributeKind::Graph: return proto_.clear_g();
      case AttributeKind::SparseTensor: return proto_.clear_sparse_tensor();
      case AttributeKind::Type: return types_are_exact_ ? proto_.clear_tp() : void();
      case AttributeKind::Floats: return proto_.clear_floats();
      case AttributeKind::Ints: return proto_.clear_ints();
      case AttributeKind::Tensors: return proto_.clear_tensors();
      case AttributeKind::Graphs: return proto_.clear_graphs();
      case AttributeKind::SparseTensors: return proto_.clear_sparse_tensors();
      case AttributeKind::Types: return types_are_exact_ ? proto_.clear_type_protos() : void();
      default: return;
    }
  }

  template <class Protos>
  Attribute list(Protos& protos) {
    std::vector<decltype(item(*protos.begin()))> items;
    for (auto& one : protos) items.push_back(item(one));
    return {name_, std::move(items)};
  }

  Tensor item(pb::TensorProto& tensor) { return read_tensor(tensor, files_); }
  SparseTensor item(pb::SparseTensorProto& tensor) { return read_sparse_tensor(tensor, files_); }
  Subgraph item(pb::GraphProto& graph) { return {read_subgraph_(graph), nullptr}; }
  Type item(const pb::TypeProto& written) {
    Type type = read_complete_type(written);
    types_are_exact_ = types_are_exact_ && serialize(type) == written.SerializeAsString();
    return type;
  }

  pb::AttributeProto& proto_;
  DataFiles& files_;
  const std::function<GraphId(pb::GraphProto&)>& read_subgraph_;
  std::string name_;
  // If a file sets both `tp` and `type_protos`, both stay encoded: the writer prefers encoded types, and would
  // otherwise write only the one that does not belong to the attribute's kind.
  bool types_are_exact_ = !proto_.has_tp() || proto_.type_protos().empty();
};

}  // namespace reading

ONNXDET_API std::optional<Type> read_type(const pb::TypeProto& proto, int depth) {
  if (depth > limits::type_depth) {
    fail(ErrorCode::LimitExceeded, {"a type nests past the limit of ", limits::type_depth, " levels"});
  }
  if (proto.has_tensor_type()) {
    const auto dtype = data_type_from_code(proto.tensor_type().elem_type());
    if (dtype) return Type(*dtype, reading::declared_shape(proto.tensor_type()));
  } else if (proto.has_sparse_tensor_type()) {
    const auto dtype = data_type_from_code(proto.sparse_tensor_type().elem_type());
    if (dtype) return Type::sparse(*dtype, reading::declared_shape(proto.sparse_tensor_type()));
  } else if (proto.has_sequence_type()) {
    if (auto element = read_type(proto.sequence_type().elem_type(), depth + 1))
      return Type::sequence(*std::move(element));
  } else if (proto.has_optional_type()) {
    if (auto element = read_type(proto.optional_type().elem_type(), depth + 1))
      return Type::optional(*std::move(element));
  } else if (proto.has_map_type()) {
    const auto key = data_type_from_code(proto.map_type().key_type());
    auto element = read_type(proto.map_type().value_type(), depth + 1);
    if (key && element) return Type::map(*key, *std::move(element));
  }
  return std::nullopt;
}

ONNXDET_API Type read_complete_type(const pb::TypeProto& proto) {
  std::optional<Type> type = read_type(proto);
  if (!type) fail(ErrorCode::TypeMismatch, {"the type is opaque, incomplete, or of an unknown element type"});
  return *std::move(type);
}

ONNXDET_API Tensor read_tensor(pb::TensorProto& proto, DataFiles& files, TensorName name) {
  const std::optional<DataType> dtype = data_type_from_code(proto.data_type());
  if (!dtype) fail(ErrorCode::InvalidTensor, {proto.data_type(), " is not a known element type"});
  Tensor tensor = reading::take_data(proto, *dtype, reading::take_dims(proto), files);
  proto.clear_data_type();
  proto.clear_raw_data();
  if (name == TensorName::Dropped) proto.clear_name();
  std::string rest = proto.SerializeAsString();
  return rest.empty() ? std::move(tensor) : with_unmodelled_fields(tensor, std::move(rest));
}

ONNXDET_API SparseTensor read_sparse_tensor(pb::SparseTensorProto& proto, DataFiles& files, TensorName name) {
  Tensor values = read_tensor(*proto.mutable_values(), files, name);
  // With no values, ONNX lets the indices be left out.
  const bool unindexed = !proto.has_indices() && values.element_count() == 0;
  Tensor indices = unindexed ? Tensor::of(std::vector<std::int64_t>()) : read_tensor(*proto.mutable_indices(), files);
  return {std::move(values), std::move(indices), reading::take_dims(proto)};
}

ONNXDET_API Attribute read_attribute(pb::AttributeProto& proto, DataFiles& files,
                                     const std::function<GraphId(pb::GraphProto&)>& read_subgraph) {
  return reading::AttributeReader(proto, files, read_subgraph).take();
}

}  // namespace onnxdet::inline v1::detail
