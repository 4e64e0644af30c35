#pragma once

#include <algorithm>

#include "onnxdet/core/tensor.hpp"
#include "onnxdet/core/tensor_data.hpp"

namespace onnxdet::inline v1 {
namespace detail::sparse {

/// Where each stored element is in row-major order. An error unless the indices are in range and ascending.
inline std::vector<std::uint64_t> positions_of(const Tensor& indices, const Shape& shape) {
  const auto count = static_cast<std::size_t>(indices.shape()[0].size());
  const Shape axes = indices.shape().rank() == 2 ? shape : Shape{raw_size(DataType::UInt8, shape)};
  const std::vector<std::int64_t> coordinates = indices.values<std::int64_t>();
  auto coordinate = coordinates.begin();
  std::vector<std::uint64_t> positions;
  for (std::size_t i = 0; i < count; ++i) {
    std::int64_t position = 0;
    for (const Dim& axis : axes) {
      if (*coordinate < 0 || *coordinate >= axis.size()) {
        fail(ErrorCode::InvalidTensor, {"index ", *coordinate, " of sparse element ", i, " is outside shape ", shape});
      }
      position = position * axis.size() + *coordinate++;
    }
    if (i > 0 && static_cast<std::uint64_t>(position) <= positions.back()) {
      fail(ErrorCode::InvalidTensor, {"sparse indices must ascend, but element ", i, " is not after element ", i - 1});
    }
    positions.push_back(static_cast<std::uint64_t>(position));
  }
  return positions;
}

/// Copies element `from` of `source` to element `to` of `target`, where it was zero.
inline void copy_element(std::size_t width, const char* source, std::size_t from, char* target, std::size_t to) {
  if (width >= 8) {
    std::copy_n(source + from * (width / 8), width / 8, target + to * (width / 8));
    return;
  }
  const std::size_t per_byte = 8 / width;
  const unsigned byte = static_cast<unsigned char>(source[from / per_byte]);
  const unsigned element = (byte >> (from % per_byte * width)) & ((1U << width) - 1);
  char& packed = target[to / per_byte];
  packed = static_cast<char>(static_cast<unsigned char>(packed) | (element << (to % per_byte * width)));
}

inline void stream_dense(const SparseTensor& tensor, const ByteSink& sink) {
  const DataType dtype = tensor.values().dtype();
  const auto width = static_cast<std::size_t>(bit_width(dtype));
  const std::vector<std::uint64_t> positions = positions_of(tensor.indices(), tensor.shape());
  std::string buffer;
  const std::string_view values = whole_data(tensor.values(), buffer);
  const std::uint64_t count = raw_size(DataType::UInt8, tensor.shape());
  const std::uint64_t piece_elements = tensor_piece_bytes * 8 / width;
  std::string piece;
  std::size_t next = 0;
  for (std::uint64_t start = 0; start < count; start += piece_elements) {
    piece.assign(static_cast<std::size_t>(packed_size(dtype, std::min(count - start, piece_elements))), '\0');
    for (; next < positions.size() && positions[next] < start + piece_elements; ++next) {
      copy_element(width, values.data(), next, piece.data(), static_cast<std::size_t>(positions[next] - start));
    }
    sink(piece);
  }
}

}  // namespace detail::sparse

ONNXDET_API SparseTensor::SparseTensor(Tensor values, Tensor indices, Shape shape)
    : values_(std::move(values)), indices_(std::move(indices)), shape_(std::move(shape)) {
  if (detail::raw_size(DataType::UInt8, shape_) == 0 || shape_.rank() == 0) {
    detail::fail(ErrorCode::InvalidTensor, {"a sparse tensor cannot be a scalar or empty, but its shape is ", shape_});
  }
  if (values_.shape().rank() != 1) {
    detail::fail(ErrorCode::InvalidTensor, {"a sparse tensor's values are a vector, not ", values_.type()});
  }
  const Type positions(DataType::Int64, values_.shape());
  const Type coordinates(DataType::Int64, {values_.shape()[0], shape_.rank()});
  if (indices_.type() != positions && indices_.type() != coordinates) {
    detail::fail(ErrorCode::InvalidTensor,
                 {"a sparse tensor's indices must be ", positions, " or ", coordinates, ", not ", indices_.type()});
  }
  detail::sparse::positions_of(indices_, shape_);
}

ONNXDET_API Tensor SparseTensor::to_dense() const {
  return detail::TensorData::lazy({values_.dtype(), shape_}, [sparse = *this](const detail::ByteSink& sink) {
    detail::sparse::stream_dense(sparse, sink);
  });
}

}  // namespace onnxdet::inline v1
