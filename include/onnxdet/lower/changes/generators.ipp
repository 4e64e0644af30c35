// Operators that make a tensor from sizes or by chance: ranges, windows, sampling grids and coin flips. STFT, which
// takes those windows, is here too.
#pragma once

#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail {
namespace generator_adapters {

/// The positions of the elements of a vector of ones count up from 0.
inline void range(Rewrite& node) {
  const ValueId delta = node.input(2);
  const ValueId span = node.op("Sub", {node.input(1), node.input(0)});
  const ValueId steps =
      is_floating(node.dtype(delta))
          ? node.op("Ceil", {node.op("Div", {span, delta})})
          : node.op("Div", {node.op("Add", {span, node.op("Sub", {delta, node.op("Sign", {delta})})}), delta});
  const ValueId length = node.op("Max", {node.cast(steps, DataType::Int64), node.integers({0})});
  const ValueId ones = node.op("ConstantOfShape", {length}, {{"value", Tensor::of({1.0F})}});
  // The Reshape only tells inference the length.
  const ValueId positions =
      node.op("Reshape", {node.op("Squeeze", {node.op("NonZero", {ones}), node.integers({0})}), length});
  node.replace({node.op("Add", {node.op("Mul", {node.cast_like(positions, delta), delta}), node.input(0)})});
}

/// Each window is a constant less a cosine, to which Blackman's adds one of twice the frequency.
inline void window(Rewrite& node) {
  const auto number = [&](const float& value) { return node.emitter.literal(Tensor::scalar(value)); };
  const ValueId size = node.cast(node.input(0), DataType::Int64);
  const ValueId period = node.int_attribute("periodic") != 0 ? size : node.op("Sub", {size, node.integer(1)});
  const ValueId step = node.op("Div", {number(6.2831855F), node.cast(period, DataType::Float)});
  const ValueId angles = node.op("Mul", {node.cast(count_to(node, size), DataType::Float), step});
  const bool is_hamming = node.call.name == "HammingWindow";
  const bool is_blackman = node.call.name == "BlackmanWindow";
  const ValueId wave = node.op("Mul", {node.op("Cos", {angles}), number(is_hamming ? 0.45652175F : 0.5F)});
  ValueId y = node.op("Sub", {number(is_hamming ? 0.54347825F : is_blackman ? 0.42F : 0.5F), wave});
  if (is_blackman) {
    y = node.op("Add", {y, node.op("Mul", {node.op("Cos", {node.op("Add", {angles, angles})}), number(0.08F)})});
  }
  node.replace({node.cast(y, dtype_named(node, "output_datatype"))});
}

/// The rule leaves the number of frequencies open where onnx's checker would take the default for 0.
inline void state_one_sided(Rewrite& node) {
  const Type* result = node.output_type(0);
  if (node.attribute("onesided") != nullptr || result == nullptr) return;
  if (result->shape()[1].is_static() && result->shape()[2].is_unknown()) node.set({"onesided", 1});
}

/// The last column of `theta`, plus each other column times a coordinate in [-1, 1] along its axis. The first column
/// goes with the last axis.
inline void affine_grid(Rewrite& node) {
  const Dim rows = node.dim(node.input(1), 0).is_static() ? node.dim(node.input(1), 0) - 2 : node.dim(node.input(0), 1);
  if (rows != 2 && rows != 3) node.refuse({"on an unknown number of axes"});
  const std::int64_t axes = rows.size();
  const DataType dtype = working_type(node.dtype(node.input(0)));
  const ValueId theta = node.cast(node.input(0), dtype);
  const auto number = [&](std::int64_t value) { return node.literal_like(Tensor::scalar(value), theta); };
  const auto column = [&](std::int64_t index) {
    const ValueId spatial = node.integers(axes == 2 ? Integers{1, 2} : Integers{1, 2, 3});
    return node.op("Unsqueeze", {node.op("Gather", {theta, node.integer(index)}, {{"axis", 2}}), spatial});
  };
  const bool on_corners = node.int_attribute("align_corners") != 0;
  ValueId grid = column(axes);
  Integers later_axes;
  for (std::int64_t i = 0; i < axes; ++i) {
    const ValueId size = node.op("Gather", {node.input(1), node.integer(axes + 1 - i)});
    ValueId offsets = node.op("Mul", {node.cast(count_to(node, size), dtype), number(2)});
    ValueId steps = node.cast(size, dtype);
    if (on_corners) {
      steps = node.op("Max", {node.op("Sub", {steps, number(1)}), number(1)});
    } else {
      offsets = node.op("Add", {offsets, number(1)});
    }
    later_axes.push_back(i + 1);
    const ValueId coordinates = node.op("Sub", {node.op("Div", {offsets, steps}), number(1)});
    const ValueId along_axis = node.op("Unsqueeze", {coordinates, node.integers(later_axes)});
    grid = node.op("Add", {grid, node.op("Mul", {along_axis, column(i)})});
  }
  node.replace({node.cast_like(grid, node.input(0))});
}

inline void bernoulli(Rewrite& node) {
  const ValueId chances = node.input(0);
  const DataType dtype = node.attribute("dtype") != nullptr ? dtype_named(node, "dtype") : node.dtype(chances);
  node.drop("dtype");
  const ValueId draws = node.op("RandomUniformLike", {chances}, node.call.attributes);
  node.replace({node.cast(node.op("Less", {draws, chances}), dtype)});
}

inline constexpr Change changes[] = {
    {every_call, "STFT", state_one_sided}, {11, "Range", range},
    {15, "Bernoulli", bernoulli},          {17, "BlackmanWindow HammingWindow HannWindow", window},
    {20, "AffineGrid", affine_grid},
};

}  // namespace generator_adapters

ONNXDET_API ChangeTable generator_changes() { return generator_adapters::changes; }

}  // namespace onnxdet::inline v1::detail
