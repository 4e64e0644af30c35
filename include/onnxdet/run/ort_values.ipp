#pragma once

#include <onnxruntime_cxx_api.h>

#include <bit>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/run/ort_values.hpp"

namespace onnxdet::inline v1::detail {
namespace ort_values {

static_assert(std::endian::native == std::endian::little, "a tensor's bytes are handed to onnxruntime as they are");

/// onnxruntime numbers the last three element types otherwise than ONNX does.
inline DataType our_type(ONNXTensorElementDataType type) {
  // These are numbers, because the library that is loaded may be newer than the header.
  if (static_cast<int>(type) == 24) return DataType::UInt2;
  if (static_cast<int>(type) == 25) return DataType::Int2;
  if (static_cast<int>(type) == 26) return DataType::Float8E8M0;
  if (const std::optional<DataType> same = data_type_from_code(type)) return *same;
  fail(ErrorCode::RunFailed, {"onnxruntime gave a tensor of its type ", static_cast<int>(type), ", which is unknown"});
}

/// Some releases take ONNX's numbers for those three, and later ones their own. So the library is asked which number
/// makes a tensor of this type.
inline ONNXTensorElementDataType ort_type(DataType dtype) {
  if (dtype < DataType::Float8E8M0) return static_cast<ONNXTensorElementDataType>(dtype);
  for (const int number : {24, 25, 26}) {
    const auto code = static_cast<ONNXTensorElementDataType>(number);
    OrtValue* made = nullptr;
    const Ort::Status status(
        Ort::GetApi().CreateTensorAsOrtValue(Ort::AllocatorWithDefaultOptions(), nullptr, 0, code, &made));
    const Ort::Value scalar(made);
    if (status.IsOK() && our_type(scalar.GetTensorTypeAndShapeInfo().GetElementType()) == dtype) return code;
  }
  fail(ErrorCode::RunFailed, {"onnxruntime ", Ort::GetVersionString(), " has no tensors of ", dtype});
}

inline Ort::Value tensor_to_ort(const Tensor& tensor) {
  std::vector<std::int64_t> sizes;
  for (const Dim& dim : tensor.shape()) sizes.push_back(dim.size());
  Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), sizes.data(), sizes.size(),
                                              ort_type(tensor.dtype()));
  if (tensor.dtype() == DataType::String) {
    std::size_t index = 0;
    // Not as C strings, which a null character would end.
    for (const std::string& element : tensor.strings())
      element.copy(value.GetResizedStringTensorElementBuffer(index++, element.size()), element.size());
  } else {
    char* next = static_cast<char*>(value.GetTensorMutableRawData());
    tensor.read([&](std::string_view piece) { next += piece.copy(next, piece.size()); });
  }
  return value;
}

inline Tensor tensor_from_ort(const Ort::Value& value) {
  const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
  const DataType dtype = our_type(info.GetElementType());
  const Shape shape(info.GetShape());
  if (dtype == DataType::String) {
    std::vector<std::string> elements(info.GetElementCount());
    for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = value.GetStringTensorElement(i);
    return Tensor::of(elements, shape);
  }
  // A copy, so that the tensor can outlive the session whose memory this is.
  const auto* start = static_cast<const std::byte*>(value.GetTensorRawData());
  const auto bytes = std::make_shared<std::vector<std::byte>>(start, start + size_in_memory(raw_size(dtype, shape)));
  return Tensor::from_bytes(dtype, shape, *bytes, bytes);
}

}  // namespace ort_values

ONNXDET_API Ort::Value to_ort(const Datum& datum) {
  if (datum.kind() == Datum::Kind::Map) {
    Ort::Value keys = to_ort(datum.keys());
    Ort::Value values = to_ort(datum.values());
    return Ort::Value::CreateMap(keys, values);
  }
  if (datum.kind() != Datum::Kind::Sequence) return ort_values::tensor_to_ort(datum.tensor());
  if (datum.elements().empty()) fail(ErrorCode::RunFailed, {"onnxruntime cannot be given an empty sequence from C++"});
  std::vector<Ort::Value> elements;
  for (const Datum& element : datum.elements()) elements.push_back(to_ort(element));
  return Ort::Value::CreateSequence(elements);
}

ONNXDET_API Datum from_ort(const Ort::Value& value) {
  if (static_cast<const OrtValue*>(value) == nullptr || !value.HasValue()) return Datum::none();
  if (value.IsTensor()) return ort_values::tensor_from_ort(value);
  ONNXType kind = ONNX_TYPE_UNKNOWN;
  Ort::ThrowOnError(Ort::GetApi().GetValueType(value, &kind));
  const auto part = [&](std::size_t index) {
    return from_ort(value.GetValue(static_cast<int>(index), Ort::AllocatorWithDefaultOptions()));
  };
  if (kind == ONNX_TYPE_MAP) return Datum::map(part(0).tensor(), part(1).tensor());
  if (kind != ONNX_TYPE_SEQUENCE) fail(ErrorCode::RunFailed, {"a sparse or opaque result cannot be read"});
  std::vector<Datum> elements;
  for (std::size_t i = 0, count = value.GetCount(); i < count; ++i) elements.push_back(part(i));
  return Datum::sequence(std::move(elements));
}

}  // namespace onnxdet::inline v1::detail
