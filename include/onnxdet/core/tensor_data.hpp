// What a `Tensor` points to, for the files that implement it.
//
// Data is resident (one run of bytes, owned or borrowed) or lazy (a function that streams it). A small tensor is one
// allocation, its bytes included; whatever only some tensors need is out of line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "onnxdet/core/type.hpp"

// Not through tensor.hpp, whose bodies need this file.
namespace onnxdet::inline v1 {
class Tensor;
}

namespace onnxdet::inline v1::detail {

class SourceFile;

/// Streams a tensor's data. Every piece but the last has a multiple of 8 elements, so that it fills whole bytes in
/// whatever type it is cast to.
using ByteSource = std::function<void(const std::function<void(std::string_view)>& sink)>;

/// Small enough to stay in the processor's cache between being read and being written.
inline constexpr std::size_t tensor_piece_bytes = std::size_t{1} << 18U;

struct TensorExtras {
  std::shared_ptr<const void> owner{};  ///< Of resident bytes; for strings, their `std::vector`.
  ByteSource source{};
  std::shared_ptr<SourceFile> file{};
  std::string unmodelled_fields{};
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
  ONNXDET_API static Tensor lazy(Type type, ByteSource source, std::shared_ptr<SourceFile> file = nullptr);
  /// The data of `tensor` under `type`.
  ONNXDET_API static Tensor alias(const Tensor& tensor, Type type, std::string unmodelled_fields);
};

/// Does not overflow for the count of any tensor.
constexpr std::uint64_t packed_size(DataType dtype, std::uint64_t count) {
  const auto width = static_cast<std::uint64_t>(bit_width(dtype));
  return count / 8 * width + (count % 8 * width + 7) / 8;
}

/// An error where the address space is too small.
ONNXDET_API std::size_t size_in_memory(std::uint64_t size);

/// `source` with its bools made 0 or 1 and its padding bits zero, as bytes from outside need not be.
ONNXDET_API ByteSource normalized(const Type& type, ByteSource source);

/// The `raw_data` in one piece. `buffer` holds it if the tensor is lazy.
ONNXDET_API std::string_view whole_data(const Tensor& tensor, std::string& buffer);

}  // namespace onnxdet::inline v1::detail
