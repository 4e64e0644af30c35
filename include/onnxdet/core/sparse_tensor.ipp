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

inline ElementReader dense_reader(const SparseTensor& tensor) {
  return [positions = positions_of(tensor.indices(), tensor.shape()), values = TensorData::resident(tensor.values())](
             std::uint64_t first, std::size_t count, char* out) {
    std::fill_n(out, packed_size(values.dtype(), count), '\0');
    auto next = std::lower_bound(positions.begin(), positions.end(), first);
    for (; next != positions.end() && *next < first + count; ++next) {
      copy_elements(values.dtype(), resident_bytes(values), static_cast<std::size_t>(next - positions.begin()), 1, out,
                    static_cast<std::size_t>(*next - first), 1);
    }
  };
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
  detail::SourceFiles files = detail::source_files_of(values_);
  for (const auto& file : detail::source_files_of(indices_)) files.push_back(file);
  const auto open = [sparse = *this] { return detail::sparse::dense_reader(sparse); };
  return detail::TensorData::lazy({values_.dtype(), shape_}, open, std::move(files));
}

}  // namespace onnxdet::inline v1
