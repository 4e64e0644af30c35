// A tensor's elements as bit patterns, and casts between element types.
//
// A cast unpacks a block of elements to one word each, converts the words and packs them again.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "onnxdet/core/number.hpp"
#include "onnxdet/core/tensor.hpp"
#include "onnxdet/core/tensor_data.hpp"

namespace onnxdet::inline v1 {
namespace detail {
namespace casts {

template <class Word>
void unpack_words(const char* bytes, std::span<std::uint64_t> elements) {
  for (std::uint64_t& element : elements) {
    char ordered[sizeof(Word)];
    std::memcpy(ordered, bytes, sizeof(Word));
    if constexpr (std::endian::native != std::endian::little) std::reverse(ordered, ordered + sizeof(Word));
    element = std::bit_cast<Word>(ordered);
    bytes += sizeof(Word);
  }
}

template <class Word>
void pack_words(std::span<const std::uint64_t> elements, char* bytes) {
  for (const std::uint64_t element : elements) {
    const auto word = static_cast<Word>(element);
    std::memcpy(bytes, &word, sizeof word);
    if constexpr (std::endian::native != std::endian::little) std::reverse(bytes, bytes + sizeof word);
    bytes += sizeof word;
  }
}

inline void unpack(DataType dtype, const char* bytes, std::span<std::uint64_t> elements) {
  const auto width = static_cast<std::size_t>(bit_width(dtype));
  if (width == 64) return unpack_words<std::uint64_t>(bytes, elements);
  if (width == 32) return unpack_words<std::uint32_t>(bytes, elements);
  if (width == 16) return unpack_words<std::uint16_t>(bytes, elements);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const unsigned byte = static_cast<unsigned char>(bytes[i * width / 8]);
    elements[i] = (byte >> (i * width % 8)) & ((1U << width) - 1);
  }
}

inline void pack(DataType dtype, std::span<const std::uint64_t> elements, char* bytes) {
  const auto width = static_cast<std::size_t>(bit_width(dtype));
  if (width == 64) return pack_words<std::uint64_t>(elements, bytes);
  if (width == 32) return pack_words<std::uint32_t>(elements, bytes);
  if (width == 16) return pack_words<std::uint16_t>(elements, bytes);
  for (std::size_t i = 0; i < elements.size();) {
    std::uint64_t byte = 0;
    for (std::size_t shift = 0; shift < 8 && i < elements.size(); shift += width, ++i) {
      byte |= (dtype == DataType::Bool ? std::uint64_t{elements[i] != 0} : elements[i] & ((1U << width) - 1)) << shift;
    }
    *bytes++ = static_cast<char>(byte);
  }
}

inline void require_bit_patterns(DataType dtype) {
  if (dtype == DataType::String || dtype == DataType::Complex128) {
    fail(ErrorCode::TypeMismatch, {"an element of type ", dtype, " does not fit in 64 bits"});
  }
}

class Converter {
 public:
  Converter(DataType from, DataType to, bool saturate, std::uint64_t count)
      : from_(from), to_(to), saturate_(saturate) {
    // A narrow type has few patterns, and a large tensor repeats them.
    if (bit_width(from) > 16 || count >> bit_width(from) < 2) return;
    table_.resize(std::size_t{1} << bit_width(from));
    for (std::size_t bits = 0; bits < table_.size(); ++bits) table_[bits] = convert_one(bits);
  }

  /// From and to packed elements.
  void convert(const char* source, std::size_t count, char* target) const {
    constexpr std::size_t block_elements = 1024;
    std::uint64_t words[block_elements];
    for (std::size_t done = 0; done < count; done += block_elements) {
      const std::span block(words, std::min(count - done, block_elements));
      unpack(from_, source + packed_size(from_, done), block);
      convert_words(block);
      pack(to_, block, target + packed_size(to_, done));
    }
  }

 private:
  void convert_words(std::span<std::uint64_t> elements) const {
    if (!table_.empty()) {
      for (std::uint64_t& bits : elements) bits = table_[static_cast<std::size_t>(bits)];
    } else if (from_ == DataType::Float && to_ == DataType::BFloat16) {
      narrow_floats<16, 0, 0x7F800000>(elements);
    } else if (from_ == DataType::Float && to_ == DataType::Float16) {
      narrow_floats<13, 112, 0x47800000>(elements);
    } else {
      for (std::uint64_t& bits : elements) bits = convert_one(bits);
    }
  }

  std::uint64_t convert_one(std::uint64_t bits) const { return encode(decode(from_, bits), to_, saturate_).bits; }

  /// Below `End` and among the normal numbers of a 16-bit type, only the bias and the mantissa's length differ.
  template <unsigned Dropped, std::uint64_t BiasDifference, std::uint64_t End>
  void narrow_floats(std::span<std::uint64_t> elements) const {
    constexpr std::uint64_t below_half = (std::uint64_t{1} << (Dropped - 1)) - 1;
    for (std::uint64_t& bits : elements) {
      const std::uint64_t magnitude = bits & 0x7FFFFFFFU;
      if (magnitude >= (BiasDifference + 1) << 23U && magnitude < End) {
        const std::uint64_t rebiased = magnitude - (BiasDifference << 23U);
        bits = (bits >> 31U << 15U) | ((rebiased + below_half + ((rebiased >> Dropped) & 1U)) >> Dropped);
      } else {
        bits = magnitude == 0 ? bits >> 16U : convert_one(bits);
      }
    }
  }

  DataType from_;
  DataType to_;
  bool saturate_;
  std::vector<std::uint64_t> table_;
};

inline ElementReader converting_reader(const Tensor& tensor, DataType to, bool saturate) {
  const DataType from = tensor.dtype();
  return [from, to, converter = Converter(from, to, saturate, tensor.element_count()), source = open_reader(tensor),
          piece = std::string()](std::uint64_t first, std::size_t count, char* out) mutable {
    for (std::size_t done = 0; done < count; done += piece_elements(from)) {
      const std::size_t in_piece = std::min(count - done, piece_elements(from));
      piece.resize(static_cast<std::size_t>(packed_size(from, in_piece)));
      source(first + done, in_piece, piece.data());
      converter.convert(piece.data(), in_piece, out + packed_size(to, done));
    }
  };
}

}  // namespace casts

ONNXDET_API std::vector<std::uint64_t> element_bits(const Tensor& tensor) {
  casts::require_bit_patterns(tensor.dtype());
  std::string buffer;
  const std::string_view bytes = whole_data(tensor, buffer);
  std::vector<std::uint64_t> bits(size_in_memory(tensor.element_count() * 8) / 8);
  casts::unpack(tensor.dtype(), bytes.data(), bits);
  return bits;
}

ONNXDET_API Tensor tensor_from_bits(DataType dtype, Shape shape, std::span<const std::uint64_t> bits) {
  casts::require_bit_patterns(dtype);
  const std::uint64_t count = raw_size(DataType::UInt8, shape);
  if (count != bits.size()) {
    fail(ErrorCode::InvalidTensor, {dtype, shape, " has ", count, " elements, but ", bits.size(), " were given"});
  }
  char* bytes = nullptr;
  Tensor tensor = TensorData::allocate({dtype, std::move(shape)}, bytes);
  casts::pack(dtype, bits, bytes);
  return tensor;
}

ONNXDET_API std::vector<std::int64_t> integers_of(const Tensor& tensor) {
  const DataType dtype = tensor.dtype();
  if (!is_integer(dtype) && dtype != DataType::Bool) {
    fail(ErrorCode::TypeMismatch, {"expected integers, but the tensor is ", tensor.type()});
  }
  return tensor.cast(DataType::Int64).values<std::int64_t>();
}

}  // namespace detail

ONNXDET_API Tensor Tensor::cast(DataType to, bool saturate) const {
  if (to == dtype()) return *this;
  Type result(to, shape());
  for (const DataType side : {dtype(), to}) {
    if (!is_floating(side) && !is_integer(side) && side != DataType::Bool) {
      detail::fail(ErrorCode::TypeMismatch, {"cannot cast ", type(), " to ", to, ": only real numbers and bools cast"});
    }
  }
  if (data_->bytes == nullptr) {
    const auto open = [from = *this, to, saturate] { return detail::casts::converting_reader(from, to, saturate); };
    return detail::TensorData::lazy(std::move(result), open, detail::source_files_of(*this));
  }
  char* bytes = nullptr;
  Tensor converted = detail::TensorData::allocate(std::move(result), bytes);
  detail::casts::Converter(dtype(), to, saturate, element_count())
      .convert(data_->bytes, detail::size_in_memory(element_count()), bytes);
  return converted;
}

}  // namespace onnxdet::inline v1
