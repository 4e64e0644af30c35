#pragma once

#include <algorithm>
#include <numeric>

#include "onnxdet/numbers/datum.hpp"
#include "onnxdet/print/view_text.hpp"

namespace onnxdet::inline v1 {
namespace detail::data_maps {

template <class Keys>
std::vector<std::size_t> ascending_order(const Keys& keys) {
  std::vector<std::size_t> order(keys.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });
  for (std::size_t i = 1; i < order.size(); ++i) {
    if (keys[order[i - 1]] == keys[order[i]]) fail(ErrorCode::InvalidArgument, {"a map has one key twice"});
  }
  return order;
}

inline Tensor reordered(const Tensor& vector, std::span<const std::size_t> order) {
  if (std::is_sorted(order.begin(), order.end())) return vector;
  std::vector<Tensor> items;
  for (const std::size_t index : order) {
    const auto start = static_cast<std::int64_t>(index);
    items.push_back(vector.slice(0, start, start + 1));
  }
  return Tensor::concat(items, 0);
}

}  // namespace detail::data_maps

ONNXDET_API Datum Datum::sequence(std::vector<Datum> elements) {
  Datum datum(Kind::Sequence);
  datum.elements_ = std::move(elements);
  return datum;
}

ONNXDET_API Datum Datum::map(const Tensor& keys, const Tensor& values) {
  using namespace detail::data_maps;
  if (keys.shape().rank() != 1 || keys.shape() != values.shape()) {
    detail::fail(ErrorCode::ShapeMismatch,
                 {"a map needs two vectors of one length, but got ", keys.type(), " and ", values.type()});
  }
  if (keys.dtype() != DataType::String && keys.dtype() != DataType::Int64)
    detail::fail(ErrorCode::TypeMismatch, {"a map's keys are int64 or string, but these are ", keys.dtype()});
  const std::vector<std::size_t> order =
      keys.dtype() == DataType::String ? ascending_order(keys.strings()) : ascending_order(keys.values<std::int64_t>());
  Datum datum(Kind::Map);
  datum.tensors_ = {reordered(keys, order), reordered(values, order)};
  return datum;
}

ONNXDET_API void Datum::require(Kind kind, const char* wanted) const {
  if (kind_ != kind) detail::fail(ErrorCode::TypeMismatch, {"expected ", wanted, ", but this is ", *this});
  if (kind_ != Kind::Sequence && tensors_.empty()) detail::refuse_moved_from("Datum");
}

ONNXDET_API const Tensor& Datum::tensor() const {
  require(Kind::Tensor, "a tensor");
  return tensors_[0];
}

ONNXDET_API const std::vector<Datum>& Datum::elements() const {
  require(Kind::Sequence, "a sequence");
  return elements_;
}

ONNXDET_API const Tensor& Datum::keys() const {
  require(Kind::Map, "a map");
  return tensors_[0];
}

ONNXDET_API const Tensor& Datum::values() const {
  require(Kind::Map, "a map");
  return tensors_[1];
}

ONNXDET_API bool Datum::operator==(const Datum& other) const {
  return kind_ == other.kind_ && tensors_ == other.tensors_ && elements_ == other.elements_;
}

ONNXDET_API void append_text(std::string& out, const Datum& datum) {
  switch (datum.kind()) {
    case Datum::Kind::None: out += "none"; break;
    case Datum::Kind::Tensor: append_text(out, datum.tensor()); break;
    case Datum::Kind::Sequence: out += detail::text({"a sequence of ", datum.elements().size()}); break;
    case Datum::Kind::Map: out += detail::text({"a map from ", datum.keys(), " to ", datum.values()}); break;
  }
}

ONNXDET_API NamedData::NamedData(std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries) {
    if (find(entry.name) != nullptr)
      detail::fail(ErrorCode::DuplicateName, {detail::quote(entry.name), " is given twice"});
    set(entry.name, entry.datum);
  }
}

ONNXDET_API void NamedData::set(std::string_view name, Datum datum) {
  const std::size_t position = positions_.find_or_add(name, [&] { return entries_.size(); });
  if (position == entries_.size()) {
    entries_.push_back({std::string(name), std::move(datum)});
  } else {
    entries_[position].datum = std::move(datum);
  }
}

ONNXDET_API const Datum* NamedData::find(std::string_view name) const {
  const std::size_t* position = entries_.empty() ? nullptr : positions_.find(name);
  return position != nullptr ? &entries_[*position].datum : nullptr;
}

ONNXDET_API const Datum& NamedData::at(std::string_view name) const {
  if (const Datum* datum = find(name)) return *datum;
  detail::NearestWord nearest(name);
  for (const Entry& entry : entries_) nearest.consider(entry.name);
  detail::fail(ErrorCode::InvalidName, {"there is no data named ", detail::quote(name), nearest.suggestion()});
}

ONNXDET_API const Tensor& NamedData::operator[](std::string_view name) const {
  const Datum& datum = at(name);
  if (!datum.is_tensor())
    detail::fail(ErrorCode::TypeMismatch, {detail::quote(name), " is ", datum, " and no tensor; at() gives it"});
  return datum.tensor();
}

ONNXDET_API std::map<std::string, Tensor> NamedData::tensors() const {
  std::map<std::string, Tensor> found;
  for (const Entry& entry : entries_) {
    if (entry.datum.is_tensor()) found.emplace(entry.name, entry.datum.tensor());
  }
  return found;
}

}  // namespace onnxdet::inline v1
