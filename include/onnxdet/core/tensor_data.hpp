// What a `Tensor` points to, for the files that implement it.
//
// Data is resident (one run of bytes, owned or borrowed) or lazy. Lazy data is opened to get a reader, which gives any
// range of the elements and holds whatever it needs for that until it is dropped. A cast or a slice reads through its
// source's reader, so a part of a large file costs only that part.
//
// A small tensor is one allocation, its bytes included; whatever only some tensors need is out of line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/core/type.hpp"

// Not through tensor.hpp, whose bodies need this file.
namespace onnxdet::inline v1 {
class Tensor;
}

namespace onnxdet::inline v1::detail {

class SourceFile;

using SourceFiles = std::vector<std::shared_ptr<SourceFile>>;

/// Writes `count` elements to `out`, packed, starting with element `first`. So that a range is whole bytes in every
/// type, it starts at a multiple of 8, and ends at one or at the tensor's end. Padding bits may be anything, and a true
/// bool any byte but 0: `Tensor::read` cleans both. For one thread at a time.
using ElementReader = std::function<void(std::uint64_t first, std::size_t count, char* out)>;
using LazyData = std::function<ElementReader()>;

/// So many elements stay in the processor's cache between being read and being written. Not for strings.
constexpr std::size_t piece_elements(DataType dtype) {
  return (std::size_t{8} << 18U) / static_cast<std::size_t>(bit_width(dtype));
}

/// The data of a tensor whose element type a later ONNX added, and so whose elements cannot be told apart.
struct OpaqueData {
  std::uint64_t size;  ///< In bytes, each of which then counts as an element.
  bool is_varints;     ///< It is the content of `int32_data`, and not of `raw_data`.
};

struct TensorExtras {
  std::shared_ptr<const void> owner{};  ///< Of resident bytes; for strings, their `std::vector`.
  LazyData open{};
  SourceFiles files{};  ///< Those that `open` reads, so that a save can keep from harming them.
  bool is_external_data = false;
  std::string unmodelled_fields{};
  std::optional<OpaqueData> opaque{};
  bool is_absent = false;  ///< Its data file is not there, so `open` fails.
};

struct TensorData {
  Type type;
  std::uint64_t element_count = 0;
  const char* bytes = nullptr;  ///< Null for lazy data and strings.
  std::unique_ptr<TensorExtras> extras{};

  ONNXDET_API static const TensorData& of(const Tensor& tensor);

  /// A tensor with memory of its own, which the caller fills through `bytes` before anyone reads it.
  ONNXDET_API static Tensor allocate(Type type, char*& bytes);
  ONNXDET_API static Tensor with_extras(Type type, const char* bytes, TensorExtras extras);
  ONNXDET_API static Tensor lazy(Type type, LazyData open, SourceFiles files = {});
  /// A resident copy of a tensor that is not of strings.
  ONNXDET_API static Tensor resident(const Tensor& tensor);
  /// A vector of `bytes` as the data of a `type` that is newer than the library.
  ONNXDET_API static Tensor opaque(const Tensor& bytes, Type type, bool is_varints);
  /// The data of `tensor` under `type`.
  ONNXDET_API static Tensor alias(const Tensor& tensor, Type type, std::string unmodelled_fields);
};

inline bool is_absent(const Tensor& tensor) {
  const TensorData& data = TensorData::of(tensor);
  return data.extras != nullptr && data.extras->is_absent;
}

inline bool holds_varints(const Tensor& tensor) {
  const TensorData& data = TensorData::of(tensor);
  return is_newer(data.type.dtype()) && data.extras->opaque->is_varints;
}

/// Does not overflow for the count of any tensor.
constexpr std::uint64_t packed_size(DataType dtype, std::uint64_t count) {
  const auto width = static_cast<std::uint64_t>(bit_width(dtype));
  return count / 8 * width + (count % 8 * width + 7) / 8;
}

/// An error where the address space is too small.
ONNXDET_API std::size_t size_in_memory(std::uint64_t size);

/// For any tensor that is neither empty nor of strings.
ONNXDET_API ElementReader open_reader(const Tensor& tensor);

/// Copies `count` elements of `dtype`, which lie `stride` apart from element `from` of `source` on, to element `to` of
/// `target` and those after it.
ONNXDET_API void copy_elements(DataType dtype, const char* source, std::size_t from, std::int64_t stride, char* target,
                               std::size_t to, std::size_t count);

/// `Tensor::from_file`, for tensors that share a source.
ONNXDET_API Tensor tensor_in_file(DataType dtype, Shape shape, const std::shared_ptr<SourceFile>& file,
                                  std::uint64_t offset);
/// The files that a tensor reads, itself or through those that it was made from.
ONNXDET_API const SourceFiles& source_files_of(const Tensor& tensor);

/// The `raw_data` in one piece. `buffer` holds it if the tensor is lazy.
ONNXDET_API std::string_view whole_data(const Tensor& tensor, std::string& buffer);

}  // namespace onnxdet::inline v1::detail
