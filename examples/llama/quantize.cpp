#include "quantize.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>
#include <vector>

namespace llama {
namespace {

using onnxdet::DataType;
using onnxdet::Shape;
using onnxdet::Tensor;

std::size_t size_of(const Tensor& matrix, int axis) { return static_cast<std::size_t>(matrix.shape()[axis].size()); }

std::vector<float> floats_of(const Tensor& matrix) { return matrix.cast(DataType::Float).values<float>(); }

/// A block's weight of largest magnitude becomes level -8, which has no positive twin, so no level is wasted.
std::vector<float> block_scales(const std::vector<float>& weights, std::size_t outputs, std::size_t block) {
  const std::size_t inputs = weights.size() / outputs;
  std::vector<float> scales((inputs + block - 1) / block * outputs);
  for (std::size_t input = 0; input < inputs; ++input) {
    float* row = &scales[input / block * outputs];
    for (std::size_t output = 0; output < outputs; ++output) {
      const float scale = weights[input * outputs + output] / -8;
      if (!std::isfinite(scale)) throw std::runtime_error("a weight is infinite or NaN, so it cannot be quantized");
      if (std::abs(scale) > std::abs(row[output])) row[output] = scale;
    }
  }
  return scales;
}

std::vector<float> in_levels(std::vector<float> weights, std::size_t outputs, std::size_t block) {
  const std::vector<float> scales = block_scales(weights, outputs, block);
  for (std::size_t input = 0; input < weights.size() / outputs; ++input) {
    const float* row = &scales[input / block * outputs];
    for (std::size_t output = 0; output < outputs; ++output) {
      float& weight = weights[input * outputs + output];
      weight = row[output] == 0 ? 0 : std::clamp(weight / row[output], -8.0F, 7.0F);
    }
  }
  return weights;
}

}  // namespace

Quantized quantized(const Tensor& matrix, std::int64_t block) {
  const std::size_t outputs = size_of(matrix, 1);
  const auto run = static_cast<std::size_t>(block);
  const Shape blocks{(matrix.shape()[0] + block - 1) / block, outputs};
  const auto levels = [=] { return Tensor::of(in_levels(floats_of(matrix), outputs, run), matrix.shape()); };
  const auto scales = [=] { return Tensor::of(block_scales(floats_of(matrix), outputs, run), blocks); };
  return {Tensor::on_demand(DataType::Float, matrix.shape(), levels).cast(DataType::Int4),
          Tensor::on_demand(DataType::Float, blocks, scales)};
}

Tensor packed_by_output(const Tensor& levels, std::int64_t block) {
  const Shape shape{levels.shape()[1], (levels.shape()[0] + block - 1) / block, block / 2};
  return Tensor::on_demand(DataType::UInt8, shape, [=] {
    const std::vector<std::int8_t> rows = levels.cast(DataType::Int8).transpose().values<std::int8_t>();
    const std::size_t inputs = size_of(levels, 0);
    const auto row_bytes = static_cast<std::size_t>((shape[1] * shape[2]).size());
    std::vector<std::uint8_t> bytes(size_of(levels, 1) * row_bytes);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t input = i % inputs;
      bytes[i / inputs * row_bytes + input / 2] |= static_cast<std::uint8_t>((rows[i] + 8) << (input % 2 * 4));
    }
    return Tensor::of(std::move(bytes), shape);
  });
}

}  // namespace llama
