#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "onnxdet/base/interruption.hpp"
#include "onnxdet/core/tensor.hpp"
#include "onnxdet/core/tensor_data.hpp"

namespace onnxdet::inline v1 {
namespace detail {
namespace tensors {

/// So that a size in bytes fits an int64 for every element type.
inline constexpr std::uint64_t most_elements = std::uint64_t{1} << 58U;

inline std::uint64_t count_elements(const Shape& shape) {
  if (!shape.is_static()) fail(ErrorCode::InvalidTensor, {"a tensor's data needs a static shape, not ", shape});
  std::uint64_t count = 1;
  bool empty = false;
  for (const Dim& dim : shape) {
    const auto size = static_cast<std::uint64_t>(dim.size());
    empty |= size == 0;
    // An empty tensor is held to the limit too, since others multiply its sizes in their own order.
    const bool cannot_overflow = ((count | size) >> 28U) == 0;
    if (!cannot_overflow && size > most_elements / count) {
      fail(ErrorCode::InvalidTensor, {"shape ", shape, " overflows the limit of ", most_elements, " elements"});
    }
    count *= std::max<std::uint64_t>(size, 1);
  }
  return empty ? 0 : count;
}

inline Type checked_type(DataType dtype, Shape* shape, std::uint64_t given) {
  Type type(dtype, shape != nullptr ? std::move(*shape) : Shape{given});
  const std::uint64_t needed = count_elements(type.shape());
  if (needed != given) fail(ErrorCode::InvalidTensor, {type, " has ", needed, " elements, but ", given, " were given"});
  return type;
}

inline void refuse_strings(DataType dtype) {
  if (dtype == DataType::String) fail(ErrorCode::TypeMismatch, {"a tensor of strings has no raw bytes"});
}

template <std::size_t Capacity>
std::shared_ptr<TensorData> with_room(Type&& type, char*& bytes) {
  struct Roomy : TensorData {
    explicit Roomy(Type&& given) : TensorData{std::move(given)} {}
    alignas(8) char room[Capacity];
  };
  auto data = std::make_shared<Roomy>(std::move(type));
  bytes = data->room;
  return data;
}

/// Between the host's byte order and little-endian, in either direction.
inline void reorder_bytes(char* bytes, std::size_t size, DataType dtype) {
  if (std::endian::native == std::endian::little) return;
  const auto width = static_cast<std::size_t>(bit_width(dtype) / 8);
  for (std::size_t i = 0; i < size; i += width) std::reverse(bytes + i, bytes + i + width);
}

/// The bits of the last byte that belong to no element.
inline unsigned padding_mask(DataType dtype, std::uint64_t count) {
  const std::uint64_t used = count % 8 * static_cast<std::uint64_t>(bit_width(dtype)) % 8;
  return used == 0 ? 0 : (0xFFU << used) & 0xFFU;
}

inline bool is_normal(DataType dtype, std::uint64_t count, std::string_view bytes) {
  unsigned stray = bytes.empty() ? 0 : static_cast<unsigned char>(bytes.back()) & padding_mask(dtype, count);
  if (dtype == DataType::Bool) {
    for (const char byte : bytes) stray |= static_cast<unsigned char>(byte) & 0xFEU;
  }
  return stray == 0;
}

inline ElementReader memory_reader(DataType dtype, const char* bytes, std::shared_ptr<const void> owner) {
  return [dtype, bytes, owner = std::move(owner)](std::uint64_t first, std::size_t count, char* out) {
    std::copy_n(bytes + packed_size(dtype, first), packed_size(dtype, count), out);
  };
}

/// Streams lazy data with its bools made 0 or 1 and its padding bits zero, as bytes from outside need not be.
inline void stream(const TensorData& data, const ByteSink& sink) {
  const DataType dtype = data.type.dtype();
  const ElementReader reader = data.extras->open();
  std::string piece;
  for (std::uint64_t first = 0; first < data.element_count; first += piece_elements(dtype)) {
    const auto count =
        static_cast<std::size_t>(std::min<std::uint64_t>(data.element_count - first, piece_elements(dtype)));
    piece.resize(static_cast<std::size_t>(packed_size(dtype, count)));
    reader(first, count, piece.data());
    if (dtype == DataType::Bool) {
      for (char& byte : piece) byte = static_cast<char>(byte != 0);
    }
    piece.back() = static_cast<char>(static_cast<unsigned char>(piece.back()) & ~padding_mask(dtype, count));
    sink(piece);
  }
}

inline Tensor pointing_to(std::span<const std::byte> bytes, Type type, std::shared_ptr<const void> owner) {
  const DataType dtype = type.dtype();
  refuse_strings(dtype);
  const std::uint64_t count = count_elements(type.shape());
  const std::uint64_t size = packed_size(dtype, count);
  if (size != bytes.size())
    fail(ErrorCode::InvalidTensor, {type, " takes ", size, " bytes, but ", bytes.size(), " were given"});
  const std::string_view data = bytes.empty() ? "" : as_chars(bytes);
  if (is_normal(dtype, count, data))
    return TensorData::with_extras(std::move(type), data.data(), {.owner = std::move(owner)});
  return TensorData::lazy(std::move(type),
                          [dtype, data, owner = std::move(owner)] { return memory_reader(dtype, data.data(), owner); });
}

}  // namespace tensors

ONNXDET_API const TensorData& TensorData::of(const Tensor& tensor) { return tensor.data(); }

ONNXDET_API Tensor TensorData::allocate(Type type, char*& bytes) {
  const std::uint64_t count = tensors::count_elements(type.shape());
  const std::size_t size = size_in_memory(packed_size(type.dtype(), count));
  if (size > small_tensor_bytes) {
    bytes = static_cast<char*>(::operator new(size));
    std::shared_ptr<const void> owner(bytes, [](char* memory) { ::operator delete(memory); });
    return with_extras(std::move(type), bytes, {.owner = std::move(owner)});
  }
  std::shared_ptr<TensorData> data = size <= 16   ? tensors::with_room<16>(std::move(type), bytes)
                                     : size <= 64 ? tensors::with_room<64>(std::move(type), bytes)
                                                  : tensors::with_room<small_tensor_bytes>(std::move(type), bytes);
  data->element_count = count;
  data->bytes = bytes;
  return Tensor(std::move(data));
}

ONNXDET_API Tensor TensorData::with_extras(Type type, const char* bytes, TensorExtras extras) {
  const std::uint64_t count = extras.opaque ? extras.opaque->size : tensors::count_elements(type.shape());
  return Tensor(std::make_shared<TensorData>(
      TensorData{std::move(type), count, bytes, std::make_unique<TensorExtras>(std::move(extras))}));
}

ONNXDET_API Tensor TensorData::lazy(Type type, LazyData open, SourceFiles files) {
  tensors::refuse_strings(type.dtype());
  return with_extras(std::move(type), nullptr, {.open = std::move(open), .files = std::move(files)});
}

ONNXDET_API Tensor TensorData::resident(const Tensor& tensor) {
  char* end = nullptr;
  const bool is_opaque = is_newer(tensor.dtype());
  Tensor copy = allocate(is_opaque ? Type(DataType::UInt8, {tensor.byte_count()}) : tensor.type(), end);
  tensor.read([&](std::string_view piece) { end = std::copy(piece.begin(), piece.end(), end); });
  return is_opaque ? opaque(copy, tensor.type(), holds_varints(tensor)) : copy;
}

ONNXDET_API Tensor TensorData::opaque(const Tensor& bytes, Type type, bool is_varints) {
  tensors::count_elements(type.shape());
  const TensorData& data = of(bytes);
  TensorExtras extras = data.extras ? *data.extras : TensorExtras{.owner = bytes.data_};
  extras.opaque = {data.element_count, is_varints};
  return with_extras(std::move(type), data.bytes, std::move(extras));
}

ONNXDET_API Tensor TensorData::alias(const Tensor& tensor, Type type, std::string unmodelled_fields) {
  const TensorData& data = of(tensor);
  TensorExtras extras = data.extras ? *data.extras : TensorExtras{.owner = tensor.data_};
  extras.unmodelled_fields = std::move(unmodelled_fields);
  return with_extras(std::move(type), data.bytes, std::move(extras));
}

ONNXDET_API std::size_t size_in_memory(std::uint64_t size) {
  if (size > static_cast<std::uint64_t>(std::numeric_limits<std::ptrdiff_t>::max())) {
    fail(ErrorCode::LimitExceeded, {"a tensor of ", size, " bytes does not fit this host's address space"});
  }
  return static_cast<std::size_t>(size);
}

ONNXDET_API std::uint64_t raw_size(DataType dtype, const Shape& shape) {
  const Type valid(dtype, {});
  return packed_size(valid.dtype(), tensors::count_elements(shape));
}

ONNXDET_API ElementReader open_reader(const Tensor& tensor) {
  const TensorData& data = TensorData::of(tensor);
  if (data.bytes == nullptr) return data.extras->open();
  return tensors::memory_reader(tensor.dtype(), data.bytes, std::make_shared<Tensor>(tensor));
}

ONNXDET_API std::string_view whole_data(const Tensor& tensor, std::string& buffer) {
  const std::size_t size = size_in_memory(tensor.byte_count());
  if (const char* bytes = resident_bytes(tensor)) return {bytes, size};
  buffer.clear();
  tensor.read([&](std::string_view piece) { buffer += piece; });
  return buffer;
}

ONNXDET_API const char* resident_bytes(const Tensor& tensor) { return TensorData::of(tensor).bytes; }

ONNXDET_API Digest data_digest(const Tensor& tensor) {
  if (const char* bytes = resident_bytes(tensor)) return hash128({bytes, size_in_memory(tensor.byte_count())});
  Hasher hasher;
  if (tensor.dtype() != DataType::String) {
    tensor.read([&](std::string_view piece) { hasher.update(piece); });
    return hasher.digest();
  }
  for (const std::string& element : tensor.strings()) {
    char length[8];
    for (unsigned i = 0; i < 8; ++i) length[i] = static_cast<char>(std::uint64_t{element.size()} >> (8 * i));
    hasher.update({length, sizeof length});
    hasher.update(element);
  }
  return hasher.digest();
}

ONNXDET_API std::string_view unmodelled_fields(const Tensor& tensor) {
  const TensorData& data = TensorData::of(tensor);
  return data.extras ? std::string_view(data.extras->unmodelled_fields) : std::string_view();
}

ONNXDET_API Tensor with_unmodelled_fields(const Tensor& tensor, std::string fields) {
  if (fields == unmodelled_fields(tensor)) return tensor;
  return TensorData::alias(tensor, tensor.type(), std::move(fields));
}

}  // namespace detail

ONNXDET_API Tensor Tensor::from_native(DataType dtype, Shape* shape, const void* elements, std::size_t count,
                                       std::shared_ptr<const void> owner) {
  Type type = detail::tensors::checked_type(dtype, shape, count);
  if (owner && std::endian::native == std::endian::little) {
    return detail::TensorData::with_extras(std::move(type), static_cast<const char*>(elements),
                                           {.owner = std::move(owner)});
  }
  char* bytes = nullptr;
  Tensor tensor = detail::TensorData::allocate(std::move(type), bytes);
  const auto size = static_cast<std::size_t>(detail::packed_size(dtype, count));
  std::copy_n(static_cast<const char*>(elements), size, bytes);
  detail::tensors::reorder_bytes(bytes, size, dtype);
  return tensor;
}

ONNXDET_API Tensor Tensor::from_strings(Shape* shape, std::vector<std::string> elements) {
  Type type = detail::tensors::checked_type(DataType::String, shape, elements.size());
  return detail::TensorData::with_extras(std::move(type), nullptr,
                                         {.owner = std::make_shared<std::vector<std::string>>(std::move(elements))});
}

ONNXDET_API Tensor Tensor::from_bytes(DataType dtype, Shape shape, std::span<const std::byte> bytes,
                                      std::shared_ptr<const void> owner) {
  if (!owner) return detail::TensorData::resident(borrow_bytes(dtype, std::move(shape), bytes));
  return detail::tensors::pointing_to(bytes, {dtype, std::move(shape)}, std::move(owner));
}

ONNXDET_API Tensor Tensor::borrow_bytes(DataType dtype, Shape shape, std::span<const std::byte> bytes) {
  return detail::tensors::pointing_to(bytes, {dtype, std::move(shape)}, nullptr);
}

ONNXDET_API Tensor Tensor::on_demand(DataType dtype, Shape shape, std::function<Tensor()> produce) {
  if (!produce) detail::fail(ErrorCode::InvalidArgument, {"a tensor on demand needs a function that produces it"});
  const Type type(dtype, std::move(shape));
  return detail::TensorData::lazy(type, [type, produce = std::move(produce)] {
    const Tensor produced = produce();
    if (produced.type() != type) {
      detail::fail(ErrorCode::InvalidTensor,
                   {"a tensor on demand was declared ", type, ", but its function gave ", produced.type()});
    }
    return detail::open_reader(produced);
  });
}

ONNXDET_API DataType Tensor::dtype() const { return data().type.dtype(); }
ONNXDET_API const Shape& Tensor::shape() const { return data().type.shape(); }
ONNXDET_API const Type& Tensor::type() const { return data().type; }
ONNXDET_API std::uint64_t Tensor::element_count() const { return data().element_count; }

ONNXDET_API std::uint64_t Tensor::byte_count() const {
  if (dtype() != DataType::String) return detail::packed_size(dtype(), element_count());
  std::uint64_t size = 0;
  for (const std::string& element : strings()) size += element.size();
  return size;
}

ONNXDET_API Tensor Tensor::reshape(Shape shape) const {
  return detail::TensorData::alias(*this, detail::tensors::checked_type(dtype(), &shape, element_count()), {});
}

ONNXDET_API std::span<const std::byte> Tensor::bytes() const {
  if (dtype() == DataType::String) detail::fail(ErrorCode::TypeMismatch, {"a tensor of strings has no raw bytes"});
  const char* start = detail::resident_bytes(*this);
  if (start == nullptr && byte_count() > 0)
    detail::fail(ErrorCode::InvalidTensor,
                 {"the tensor's data is not in memory; keep the result of loaded(), and ask that"});
  return {reinterpret_cast<const std::byte*>(start), static_cast<std::size_t>(byte_count())};
}

ONNXDET_API Tensor Tensor::loaded() const {
  const bool is_in_memory = dtype() == DataType::String || detail::resident_bytes(*this) != nullptr;
  return is_in_memory ? *this : detail::TensorData::resident(*this);
}

ONNXDET_API std::span<const std::string> Tensor::strings() const {
  if (dtype() != DataType::String)
    detail::fail(ErrorCode::TypeMismatch, {"expected strings, but the tensor is ", type()});
  return *static_cast<const std::vector<std::string>*>(data_->extras->owner.get());
}

ONNXDET_API void Tensor::read(const detail::ByteSink& sink) const {
  detail::tensors::refuse_strings(dtype());
  if (element_count() == 0) return;
  if (data_->bytes != nullptr) return sink({data_->bytes, static_cast<std::size_t>(byte_count())});
  detail::tensors::stream(*data_, [&](std::string_view piece) {
    detail::allow_interruption();
    sink(piece);
  });
}

ONNXDET_API void Tensor::to_native(DataType dtype, void* elements) const {
  if (dtype != this->dtype()) {
    detail::fail(ErrorCode::TypeMismatch, {"cannot read ", type(), " as ", dtype, " values; cast it first"});
  }
  const std::size_t size = detail::size_in_memory(byte_count());
  char* end = static_cast<char*>(elements);
  read([&](std::string_view piece) { end = std::copy(piece.begin(), piece.end(), end); });
  detail::tensors::reorder_bytes(static_cast<char*>(elements), size, dtype);
}

ONNXDET_API bool Tensor::has_data_of(const Tensor& other) const {
  if (&data() == &other.data()) return true;
  if (type() != other.type() || element_count() != other.element_count()) return false;
  if (dtype() == DataType::String) return std::equal(strings().begin(), strings().end(), other.strings().begin());
  // Only if both are lazy does one have to be held whole.
  const bool resident = data_->bytes != nullptr;
  std::string buffer;
  std::string_view rest = detail::whole_data(resident ? *this : other, buffer);
  bool equal = true;
  (resident ? other : *this).read([&](std::string_view piece) {
    equal = equal && rest.starts_with(piece);
    rest.remove_prefix(piece.size());
  });
  return equal;
}

}  // namespace onnxdet::inline v1
