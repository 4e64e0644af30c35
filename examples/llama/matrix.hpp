// Turns a checkpoint's `[outputs, inputs]` matrix into what MatMul wants.
//
// The results are made on demand, while the model is saved, so only one matrix is in memory at a time.
#pragma once

#include <cstdint>
#include <onnxdet/onnxdet.hpp>

namespace llama {

/// `float[inputs, outputs]`
onnxdet::Tensor transposed(const onnxdet::Tensor& matrix);

struct Quantized {
  onnxdet::Tensor levels;  ///< `int4[inputs, outputs]`
  onnxdet::Tensor scales;  ///< `float[ceil(inputs / block), outputs]`
};

/// Transposes, and rounds each run of `block` inputs to 16 levels.
Quantized quantized(const onnxdet::Tensor& matrix, std::int64_t block);

}  // namespace llama
