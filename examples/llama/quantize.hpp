// Rounds an `[inputs, outputs]` matrix to 4 bits.
//
// The results are made on demand, while the model is saved, so only one matrix is in memory at a time.
#pragma once

#include <cstdint>
#include <onnxdet/onnxdet.hpp>

namespace llama {

struct Quantized {
  onnxdet::Tensor levels;  ///< `int4[inputs, outputs]`
  onnxdet::Tensor scales;  ///< `float[ceil(inputs / block), outputs]`
};

/// Rounds each run of `block` inputs to 16 levels.
Quantized quantized(const onnxdet::Tensor& matrix, std::int64_t block);

/// The levels as MatMulNBits takes them: `uint8[outputs, blocks, block/2]`, counted from -8, the low half first.
onnxdet::Tensor packed_by_output(const onnxdet::Tensor& levels, std::int64_t block);

}  // namespace llama
