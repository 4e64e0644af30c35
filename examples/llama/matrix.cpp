#include "matrix.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

namespace llama {
namespace {

using onnxdet::DataType;
using onnxdet::Shape;
using onnxdet::Tensor;

std::size_t size_of(const Tensor& matrix, int axis) { return static_cast<std::size_t>(matrix.shape()[axis].size()); }

std::vector<float> transposed_values(const Tensor& matrix) {
  const std::vector<float> values = matrix.cast(DataType::Float).values<float>();
  const std::size_t rows = size_of(matrix, 0);
  const std::size_t columns = size_of(matrix, 1);
  constexpr std::size_t band = 16;  // Rows that are read side by side, so that writes fill whole cache lines.
  std::vector<float> result(values.size());
  for (std::size_t top = 0; top < rows; top += band) {
    for (std::size_t column = 0; column < columns; ++column) {
      for (std::size_t row = top; row < std::min(top + band, rows); ++row) {
        result[column * rows + row] = values[row * columns + column];
      }
    }
  }
  return result;
}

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

Tensor transposed(const Tensor& matrix) {
  const Shape shape{size_of(matrix, 1), size_of(matrix, 0)};
  return Tensor::on_demand(DataType::Float, shape, [=] { return Tensor::of(transposed_values(matrix), shape); });
}

Quantized quantized(const Tensor& matrix, std::int64_t block) {
  const std::size_t outputs = size_of(matrix, 0);
  const auto run = static_cast<std::size_t>(block);
  const Shape shape{size_of(matrix, 1), outputs};
  const Shape blocks{(shape[0] + block - 1) / block, outputs};
  const auto levels = [=] { return Tensor::of(in_levels(transposed_values(matrix), outputs, run), shape); };
  const auto scales = [=] { return Tensor::of(block_scales(transposed_values(matrix), outputs, run), blocks); };
  return {Tensor::on_demand(DataType::Float, shape, levels).cast(DataType::Int4),
          Tensor::on_demand(DataType::Float, blocks, scales)};
}

}  // namespace llama
