#pragma once

#include <algorithm>

#include "onnxdet/core/source_file.hpp"
#include "onnxdet/core/tensor_data.hpp"

namespace onnxdet::inline v1 {
namespace detail {

ONNXDET_API SourceFile::SourceFile(const std::filesystem::path& path, Options options)
    : is_model_data_(options.is_model_data) {
  File file = File::open(path);
  std::error_code error;
  path_ = std::filesystem::absolute(path, error);
  if (error) fail_on_file("find", path, error);
  stamp_ = file.stamp();
  if (options.hold) held_ = std::make_shared<HeldFile>(std::move(file));
}

ONNXDET_API void SourceFile::hold(std::shared_ptr<HeldFile> file) {
  const std::lock_guard lock(holding_);
  held_ = std::move(file);
}

ONNXDET_API void SourceFile::read(std::uint64_t offset, std::uint64_t count, const ByteSink& sink) {
  std::shared_ptr<HeldFile> source;
  {
    const std::lock_guard lock(holding_);
    source = held_ ? held_ : std::make_shared<HeldFile>(File::open(path_));
  }
  std::string piece;
  for (std::uint64_t done = 0; done < count; done += piece.size()) {
    piece.resize(static_cast<std::size_t>(std::min<std::uint64_t>(count - done, tensor_piece_bytes)));
    {
      const std::lock_guard lock(source->reading);
      if (source->file.stamp() != stamp_) {
        fail(ErrorCode::Io, {quote(path_text(path_)), " has changed since a tensor was made from it"});
      }
      source->file.read(offset + done, piece.data(), piece.size());
    }
    sink(piece);
  }
}

ONNXDET_API Tensor tensor_in_file(DataType dtype, Shape shape, const std::shared_ptr<SourceFile>& file,
                                  std::uint64_t offset) {
  const std::uint64_t size = raw_size(dtype, shape);
  const std::uint64_t file_size = file->stamp().size;
  if (offset > file_size || size > file_size - offset) {
    fail(ErrorCode::InvalidTensor, {dtype, shape, " needs ", size, " bytes at offset ", offset, ", past the end of ",
                                    quote(path_text(file->path())), ", which has ", file_size});
  }
  const Type type(dtype, std::move(shape));
  const ByteSource range = [file, offset, size](const ByteSink& sink) { file->read(offset, size, sink); };
  return TensorData::lazy(type, normalized(type, range), file);
}

ONNXDET_API SourceFile* source_file_of(const Tensor& tensor) {
  const TensorData& data = TensorData::of(tensor);
  return data.extras ? data.extras->file.get() : nullptr;
}

}  // namespace detail

ONNXDET_API Tensor Tensor::from_file(DataType dtype, Shape shape, const std::filesystem::path& file,
                                     std::uint64_t offset) {
  const auto source = std::make_shared<detail::SourceFile>(file, detail::SourceFile::Options{});
  return detail::tensor_in_file(dtype, std::move(shape), source, offset);
}

}  // namespace onnxdet::inline v1
