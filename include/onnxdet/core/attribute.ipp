#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/core/attribute.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API void append_text(std::string& out, AttributeKind kind) {
  constexpr const char* names[] = {"absent",
                                   "a float",
                                   "an int",
                                   "a string",
                                   "a tensor",
                                   "a graph",
                                   "a list of floats",
                                   "a list of ints",
                                   "a list of strings",
                                   "a list of tensors",
                                   "a list of graphs",
                                   "a sparse tensor",
                                   "a list of sparse tensors",
                                   "a type",
                                   "a list of types"};
  const auto index = static_cast<std::size_t>(kind);
  out += index < std::size(names) ? names[index] : "of an unknown kind";
}

ONNXDET_API Attribute::Attribute(std::string_view name, const Tensor& value) : name_(name) {
  hold(AttributeKind::Tensor, std::vector<Tensor>{value});
}

ONNXDET_API Attribute::Attribute(std::string_view name, const SparseTensor& value) : name_(name) {
  hold(AttributeKind::SparseTensor, std::vector<SparseTensor>{value});
}

ONNXDET_API Attribute::Attribute(std::string_view name, const Type& value) : name_(name) {
  hold(AttributeKind::Type, std::vector<Type>{value});
}

ONNXDET_API Attribute::Attribute(std::string_view name, std::initializer_list<ListedNumber> values) : name_(name) {
  bool any_floating = false;
  for (const ListedNumber& value : values) any_floating |= is_floating(value.dtype);
  const DataType to = any_floating ? DataType::Float : DataType::Int64;
  std::vector<float> floats;
  std::vector<std::int64_t> ints;
  for (const ListedNumber& value : values) {
    const std::uint64_t bits = value.dtype == to ? value.bits : convert(detail::decode(value.dtype, value.bits), to);
    if (any_floating) {
      append_float(floats, static_cast<std::uint32_t>(bits));
    } else {
      ints.push_back(static_cast<std::int64_t>(bits));
    }
  }
  any_floating ? hold(AttributeKind::Floats, std::move(floats)) : hold(AttributeKind::Ints, std::move(ints));
}

ONNXDET_API std::uint64_t Attribute::convert(const detail::Number& number, DataType to) const {
  const detail::Encoded encoded = detail::encode(number, to);
  if (encoded.fit != detail::Fit::Exact && encoded.fit != detail::Fit::Rounded) {
    detail::fail(ErrorCode::LossyLiteral, {"attribute ", detail::quote(name_), ": ", number, " does not fit in ", to});
  }
  return encoded.bits;
}

ONNXDET_API void Attribute::append_float(std::vector<float>& floats, std::uint32_t bits) {
  std::memcpy(&floats.emplace_back(), &bits, sizeof bits);
}

ONNXDET_API void Attribute::hold_string(std::string_view value) {
  hold(AttributeKind::String, std::vector<std::string>(1, std::string(value)));
}

ONNXDET_API void Attribute::require(AttributeKind kind, AttributeKind also) const {
  if (is_reference_) {
    detail::fail(ErrorCode::InvalidAttribute,
                 {"attribute ", detail::quote(name_), " refers to the function's attribute ",
                  detail::quote(reference()), ", whose value is not known here"});
  }
  if (kind_ != kind && kind_ != also) {
    detail::fail(ErrorCode::InvalidAttribute,
                 {"attribute ", detail::quote(name_), " must be ", kind, ", but is ", kind_});
  }
}

ONNXDET_API const std::string& Attribute::reference() const {
  if (!is_reference_)
    detail::fail(ErrorCode::InvalidAttribute, {"attribute ", detail::quote(name_), " is not a reference"});
  return held<std::string>().front();
}

ONNXDET_API std::int64_t Attribute::as_int() const {
  require(AttributeKind::Int, AttributeKind::Int);
  return scalar_;
}
ONNXDET_API float Attribute::as_float() const {
  return std::bit_cast<float>(detail::AttributeAccess::float_bits(*this));
}
ONNXDET_API const std::string& Attribute::as_string() const {
  return items<std::string>(AttributeKind::String, AttributeKind::String)[0];
}
ONNXDET_API const Tensor& Attribute::as_tensor() const {
  return items<Tensor>(AttributeKind::Tensor, AttributeKind::Tensor)[0];
}
ONNXDET_API const SparseTensor& Attribute::as_sparse_tensor() const {
  return items<SparseTensor>(AttributeKind::SparseTensor, AttributeKind::SparseTensor)[0];
}
ONNXDET_API const Type& Attribute::as_type() const { return items<Type>(AttributeKind::Type, AttributeKind::Type)[0]; }
ONNXDET_API std::span<const std::int64_t> Attribute::as_ints() const {
  return items<std::int64_t>(AttributeKind::Ints, AttributeKind::Ints);
}
ONNXDET_API std::span<const float> Attribute::as_floats() const {
  return items<float>(AttributeKind::Floats, AttributeKind::Floats);
}
ONNXDET_API std::span<const std::string> Attribute::as_strings() const {
  return items<std::string>(AttributeKind::Strings, AttributeKind::String);
}
ONNXDET_API std::span<const Tensor> Attribute::as_tensors() const {
  return items<Tensor>(AttributeKind::Tensors, AttributeKind::Tensor);
}
ONNXDET_API std::span<const SparseTensor> Attribute::as_sparse_tensors() const {
  return items<SparseTensor>(AttributeKind::SparseTensors, AttributeKind::SparseTensor);
}
ONNXDET_API std::span<const Type> Attribute::as_types() const {
  return items<Type>(AttributeKind::Types, AttributeKind::Type);
}

ONNXDET_API std::span<const Subgraph> Attribute::subgraphs() const {
  if (is_reference_ || (kind_ != AttributeKind::Graph && kind_ != AttributeKind::Graphs)) return {};
  return items<Subgraph>(kind_, kind_);
}

ONNXDET_API Attribute Attribute::renamed(std::string_view name) const {
  Attribute copy = *this;
  copy.name_ = name;
  return copy;
}

ONNXDET_API bool Attribute::operator==(const Attribute& other) const {
  if (name_ != other.name_ || kind_ != other.kind_ || is_reference_ != other.is_reference_) return false;
  if (is_reference_) return reference() == other.reference();
  const auto equal = [](auto a, auto b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); };
  switch (kind_) {
    case AttributeKind::Absent:
    case AttributeKind::Float:
    case AttributeKind::Int: return scalar_ == other.scalar_;
    case AttributeKind::Floats: return equal(std::as_bytes(as_floats()), std::as_bytes(other.as_floats()));
    case AttributeKind::Ints: return equal(as_ints(), other.as_ints());
    case AttributeKind::String:
    case AttributeKind::Strings: return equal(as_strings(), other.as_strings());
    case AttributeKind::Tensor:
    case AttributeKind::Tensors: return equal(as_tensors(), other.as_tensors());
    case AttributeKind::SparseTensor:
    case AttributeKind::SparseTensors: return equal(as_sparse_tensors(), other.as_sparse_tensors());
    case AttributeKind::Type:
    case AttributeKind::Types: return equal(as_types(), other.as_types());
    case AttributeKind::Graph:
    case AttributeKind::Graphs: return items_ == other.items_;
  }
  return false;
}

namespace detail {

ONNXDET_API std::uint32_t AttributeAccess::float_bits(const Attribute& attribute) {
  attribute.require(AttributeKind::Float, AttributeKind::Float);
  return static_cast<std::uint32_t>(attribute.scalar_);
}

ONNXDET_API std::optional<Attribute> AttributeAccess::coerce(const Attribute& attribute, AttributeKind kind) {
  if (attribute.is_reference_) return std::nullopt;
  Attribute result = attribute;
  bool exact = true;
  const auto to_float = [&](std::int64_t value) {
    const Encoded encoded = encode(number_of(value), DataType::Float);
    exact &= encoded.fit == Fit::Exact;
    return static_cast<std::uint32_t>(encoded.bits);
  };
  const bool ints = attribute.kind_ == AttributeKind::Ints;
  if (attribute.kind_ == AttributeKind::Int && kind == AttributeKind::Float) {
    result.kind_ = kind;
    result.scalar_ = to_float(attribute.scalar_);
  } else if (ints && kind == AttributeKind::Floats) {
    std::vector<float> floats;
    for (const std::int64_t value : attribute.as_ints()) Attribute::append_float(floats, to_float(value));
    result.hold(kind, std::move(floats));
  } else if (ints && kind == AttributeKind::Strings && attribute.as_ints().empty()) {
    result.hold(kind, std::vector<std::string>());
  } else {
    exact = false;
  }
  return exact ? std::optional(std::move(result)) : std::nullopt;
}

ONNXDET_API Attribute AttributeAccess::with_subgraphs(Attribute attribute, std::vector<Subgraph> subgraphs) {
  attribute.hold(attribute.kind_, std::move(subgraphs));
  return attribute;
}

ONNXDET_API std::string_view AttributeAccess::unmodelled_fields(const Attribute& attribute) {
  return attribute.unmodelled_fields_ ? std::string_view(*attribute.unmodelled_fields_) : std::string_view();
}

ONNXDET_API void AttributeAccess::set_unmodelled_fields(Attribute& attribute, std::string fields) {
  attribute.unmodelled_fields_ = fields.empty() ? nullptr : std::make_shared<std::string>(std::move(fields));
}

ONNXDET_API std::size_t item_count(const Attribute& attribute) {
  if (attribute.is_reference()) return 1;
  switch (attribute.kind()) {
    case AttributeKind::Floats: return attribute.as_floats().size();
    case AttributeKind::Ints: return attribute.as_ints().size();
    case AttributeKind::Strings: return attribute.as_strings().size();
    case AttributeKind::Tensors: return attribute.as_tensors().size();
    case AttributeKind::Graphs: return attribute.subgraphs().size();
    case AttributeKind::SparseTensors: return attribute.as_sparse_tensors().size();
    case AttributeKind::Types: return attribute.as_types().size();
    default: return 1;
  }
}

ONNXDET_API std::optional<std::string> repetition_among(std::span<const Attribute> attributes) {
  const auto out_of_order = [](const Attribute& a, const Attribute& b) { return a.name() >= b.name(); };
  if (std::adjacent_find(attributes.begin(), attributes.end(), out_of_order) == attributes.end()) return std::nullopt;
  HashSet<std::string_view> names;
  for (const Attribute& attribute : attributes) {
    if (!names.insert(attribute.name())) return text({"attribute ", quote(attribute.name()), " is given twice"});
  }
  return std::nullopt;
}

ONNXDET_API const Attribute* find_attribute(std::span<const Attribute> attributes, std::string_view name) {
  for (const Attribute& attribute : attributes) {
    if (attribute.name() == name) return &attribute;
  }
  return nullptr;
}

}  // namespace detail
}  // namespace onnxdet::inline v1
