// Tensors whose data is a range of a file.
#pragma once

#include <memory>
#include <utility>

#include "onnxdet/base/share.hpp"
#include "onnxdet/base/source_file.hpp"
#include "onnxdet/core/tensor.hpp"
#include "onnxdet/core/tensor_data.hpp"

namespace onnxdet::inline v1 {
namespace detail {

ONNXDET_API Tensor tensor_in_file(DataType dtype, Shape shape, const std::shared_ptr<SourceFile>& file,
                                  std::uint64_t offset) {
  const std::uint64_t size = raw_size(dtype, shape);
  if (dtype == DataType::String) fail(ErrorCode::TypeMismatch, {"a tensor of strings has no raw bytes"});
  const std::uint64_t file_size = file->stamp().size;
  if (offset > file_size || size > file_size - offset) {
    fail(ErrorCode::InvalidTensor, {dtype, shape, " needs ", size, " bytes at offset ", offset, ", past the end of ",
                                    quote(path_text(file->path())), ", which has ", file_size});
  }
  const auto reader = [file, offset, dtype](std::uint64_t first, std::size_t count, char* out) {
    file->read(offset + packed_size(dtype, first), out, static_cast<std::size_t>(packed_size(dtype, count)));
  };
  const auto open = [reader] { return ElementReader(reader); };
  return TensorData::with_extras({dtype, std::move(shape)}, nullptr,
                                 {.open = open, .files = {file}, .is_external_data = file->owner() != nullptr});
}

ONNXDET_API bool is_external_data(const Tensor& tensor) {
  const TensorData& data = TensorData::of(tensor);
  return data.extras && data.extras->is_external_data;
}

ONNXDET_API const SourceFiles& source_files_of(const Tensor& tensor) {
  static const SourceFiles none;
  const TensorData& data = TensorData::of(tensor);
  return data.extras ? data.extras->files : none;
}

}  // namespace detail

ONNXDET_API Tensor Tensor::from_file(DataType dtype, Shape shape, const std::filesystem::path& file,
                                     std::uint64_t offset) {
  return detail::tensor_in_file(dtype, std::move(shape), detail::share<detail::SourceFile>(file), offset);
}

}  // namespace onnxdet::inline v1
