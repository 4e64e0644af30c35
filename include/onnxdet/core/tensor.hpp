// Constant data with an element type and a static shape.
//
// A tensor is immutable and cheap to copy. Wherever its data lives, it reads as ONNX's `raw_data`: little-endian, with
// 4-bit and 2-bit elements packed from the low bits up and the padding zero.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/base/hash.hpp"
#include "onnxdet/core/type.hpp"

namespace onnxdet::inline v1 {
namespace detail {

struct TensorData;

/// Data up to this size shares one allocation with the rest of its tensor.
inline constexpr std::size_t small_tensor_bytes = 256;

/// Receives data piece by piece, in order. A piece is valid only during the call.
using ByteSink = std::function<void(std::string_view)>;

}  // namespace detail

/// Constant data with an element type and a static shape. It is immutable and cheap to copy. A lazy one, such as
/// `from_file` gives, reads its data only when that is needed.
class Tensor {
 public:
  // Making one

  /// Copies numbers, bools or strings from any range, in row-major order. Without a shape, the tensor is a vector.
  template <detail::Range R>
  static Tensor of(R&& elements, Shape shape) {
    return copy_of(elements, &shape);
  }
  template <detail::Range R>
  static Tensor of(R&& elements) {
    return copy_of(elements, nullptr);
  }
  template <class T>
  static Tensor of(std::initializer_list<T> elements, Shape shape) {
    return copy_of(elements, &shape);
  }
  template <class T>
  static Tensor of(std::initializer_list<T> elements) {
    return copy_of(elements, nullptr);
  }
  /// Takes over the vector's memory.
  template <class T>
    requires(std::is_arithmetic_v<T> && !std::same_as<T, bool>)
  static Tensor of(std::vector<T>&& elements, Shape shape) {
    if (elements.size() * sizeof(T) <= detail::small_tensor_bytes) return copy_of(elements, &shape);
    auto owner = std::make_shared<std::vector<T>>(std::move(elements));
    return from_native(data_type_of<T>, &shape, owner->data(), owner->size(), owner);
  }
  template <class T>
    requires(std::is_arithmetic_v<T> && !std::same_as<T, bool>)
  static Tensor of(std::vector<T>&& elements) {
    const std::size_t count = elements.size();
    return of(std::move(elements), {count});
  }
  /// One element, of shape `[]`.
  template <class T>
  static Tensor scalar(const T& element) {
    return of(std::span(&element, 1), {});
  }

  /// Copies bytes in the `raw_data` layout. With an `owner` that keeps them alive and unchanged, it shares them
  /// instead.
  ONNXDET_API static Tensor from_bytes(DataType dtype, Shape shape, std::span<const std::byte> bytes,
                                       std::shared_ptr<const void> owner = nullptr);
  /// Points to bytes in the `raw_data` layout, without a copy. They must stay alive and unchanged for as long as any
  /// tensor, builder or model uses them.
  ONNXDET_API static Tensor borrow_bytes(DataType dtype, Shape shape, std::span<const std::byte> bytes);
  /// A range of a file in the `raw_data` layout, read only when it is needed. The file must not change until then,
  /// except that a model which holds the tensor may be saved over it.
  ONNXDET_API static Tensor from_file(DataType dtype, Shape shape, const std::filesystem::path& file,
                                      std::uint64_t offset = 0);
  /// Calls `produce` each time the data is needed, and keeps nothing. It must give the same tensor every time, of this
  /// element type and shape. Two threads that read the tensor, or save a model that holds it, may call it at once.
  ONNXDET_API static Tensor on_demand(DataType dtype, Shape shape, std::function<Tensor()> produce);

  // Type and size

  ONNXDET_API DataType dtype() const;
  ONNXDET_API const Shape& shape() const;
  ONNXDET_API const Type& type() const;
  ONNXDET_API std::uint64_t element_count() const;
  /// The size of the `raw_data`; for strings, the sum of their lengths.
  ONNXDET_API std::uint64_t byte_count() const;

  // Converting

  /// Converts the elements as ONNX's Cast does: to floats and to 4-bit and 2-bit integers by rounding to nearest even,
  /// and to wider integers toward zero. `saturate` applies to the 8-bit floats. A lazy tensor gives a lazy one.
  ONNXDET_API Tensor cast(DataType to, bool saturate = true) const;
  /// The same data under another shape of as many elements.
  ONNXDET_API Tensor reshape(Shape shape) const;

  // Moving elements of any type. A negative axis counts from the end. Lazy tensors give a lazy one.

  /// Axis `i` of the result is axis `axes[i]` of this tensor. With no axes, their order is reversed.
  ONNXDET_API Tensor transpose(const ListView<std::int64_t>& axes = {}) const;
  /// Python's `[start:end:step]` along one axis: a negative index counts from the end, and one out of range is clamped.
  ONNXDET_API Tensor slice(std::int64_t axis, std::int64_t start, std::int64_t end, std::int64_t step = 1) const;
  /// Joins tensors of one element type whose shapes differ only along `axis`.
  ONNXDET_API static Tensor concat(const ListView<Tensor>& parts, std::int64_t axis);

  // Reading

  /// A copy of the elements. `T` must be the tensor's element type: `cast` first if it is not.
  template <class T>
    requires std::is_arithmetic_v<T>
  std::vector<T> values() const {
    using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;
    std::vector<Stored> elements(static_cast<std::size_t>(element_count()));
    to_native(data_type_of<T>, elements.data());
    if constexpr (std::same_as<T, bool>) {
      return {elements.begin(), elements.end()};
    } else {
      return elements;
    }
  }
  /// The elements of a string tensor.
  ONNXDET_API std::span<const std::string> strings() const;
  /// The `raw_data`, without a copy. It lasts as long as the tensor or any copy of it. An error for strings and for a
  /// lazy tensor: call `loaded` first.
  ONNXDET_API std::span<const std::byte> bytes() const;
  /// The same tensor with its data in memory. One that has it there already is not copied.
  ONNXDET_API Tensor loaded() const;
  /// Streams the `raw_data` to `sink`, in pieces that are whole elements. Not for strings.
  ONNXDET_API void read(const std::function<void(std::string_view)>& sink) const;

  /// Same element type, shape and bytes: `0.0` and `-0.0` differ, and a NaN equals itself.
  friend Equality operator==(const Tensor& a, const Tensor& b) { return Equality(a.has_data_of(b)); }
  friend Equality operator!=(const Tensor& a, const Tensor& b) { return Equality(!a.has_data_of(b)); }

 private:
  ONNXDET_API bool has_data_of(const Tensor& other) const;
  friend struct detail::TensorData;

  explicit Tensor(std::shared_ptr<const detail::TensorData> data) : data_(std::move(data)) {}

  const detail::TensorData& data() const {
    if (!data_) detail::refuse_moved_from("Tensor");
    return *data_;
  }

  template <class R>
  static Tensor copy_of(R& elements, Shape* shape) {
    using T = detail::RangeElement<R>;
    if constexpr (data_type_of<T> == DataType::String) {
      std::vector<std::string> copied;
      for (auto&& element : elements) copied.emplace_back(element);
      return from_strings(shape, std::move(copied));
    } else if constexpr (std::is_convertible_v<R&, std::span<const T>>) {
      const std::span<const T> contiguous = elements;
      return from_native(data_type_of<T>, shape, contiguous.data(), contiguous.size(), nullptr);
    } else {
      std::vector<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>> copied;
      for (auto&& element : elements) copied.push_back(element);
      return from_native(data_type_of<T>, shape, copied.data(), copied.size(), nullptr);
    }
  }

  /// Elements in the host's byte order, copied unless `owner` holds them. `shape` is moved from; null means a vector.
  ONNXDET_API static Tensor from_native(DataType dtype, Shape* shape, const void* elements, std::size_t count,
                                        std::shared_ptr<const void> owner);
  ONNXDET_API static Tensor from_strings(Shape* shape, std::vector<std::string> elements);
  ONNXDET_API void to_native(DataType dtype, void* elements) const;

  std::shared_ptr<const detail::TensorData> data_;
};

/// A tensor that stores only the elements that are not zero.
class SparseTensor {
 public:
  /// `values` has shape `[n]`. `indices` is int64 and ascending: `[n]` row-major positions, or `[n, rank]` coordinates.
  ONNXDET_API SparseTensor(Tensor values, Tensor indices, Shape shape);

  const Tensor& values() const { return values_; }
  const Tensor& indices() const { return indices_; }
  const Shape& shape() const { return shape_; }

  /// The same tensor with its zeros, made when it is read.
  ONNXDET_API Tensor to_dense() const;

  friend bool operator==(const SparseTensor&, const SparseTensor&) = default;

 private:
  Tensor values_;
  Tensor indices_;
  Shape shape_;
};

namespace detail {

/// The size of the `raw_data` of such a tensor. An error if the shape is not static or the size overflows.
ONNXDET_API std::uint64_t raw_size(DataType dtype, const Shape& shape);
/// The `raw_data` if it is in memory as one piece, and otherwise null. The writer's quick path.
ONNXDET_API const char* resident_bytes(const Tensor& tensor);
/// Whether it was loaded from a model's external data, unlike one from `from_file` or one cast or cut from such data.
ONNXDET_API bool is_external_data(const Tensor& tensor);
/// The elements of an integer or bool tensor of any width.
ONNXDET_API std::vector<std::int64_t> integers_of(const Tensor& tensor);
/// A tensor from one bit pattern an element, as `encode` gives them.
ONNXDET_API Tensor tensor_from_bits(DataType dtype, Shape shape, std::span<const std::uint64_t> bits);
/// One bit pattern an element, as `decode` takes them. Not for strings or complex128.
ONNXDET_API std::vector<std::uint64_t> element_bits(const Tensor& tensor);

/// XXH3-128 of the `raw_data`, streamed; for strings, of each as its 8-byte little-endian length and then its bytes.
ONNXDET_API Digest data_digest(const Tensor& tensor);

/// Encoded fields that a loaded tensor had and that the library does not model: an attribute tensor's name, say.
ONNXDET_API std::string_view unmodelled_fields(const Tensor& tensor);
ONNXDET_API Tensor with_unmodelled_fields(const Tensor& tensor, std::string fields);

}  // namespace detail
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/core/sparse_tensor.ipp"
#include "onnxdet/core/tensor.ipp"
#include "onnxdet/core/tensor_cast.ipp"
#include "onnxdet/core/tensor_file.ipp"
#include "onnxdet/core/tensor_layout.ipp"
#endif
