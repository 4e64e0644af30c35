// Operators that only move elements.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/simplify/evaluate.hpp"

namespace onnxdet::inline v1::detail {
namespace moving {

/// A transpose holds all that it reads, so a larger one is made of stripes, each of which reads the source anew.
inline constexpr std::uint64_t stripe_bytes = std::uint64_t{24} << 20U;

/// A Gather of more separate runs than this stays a node.
inline constexpr std::size_t most_runs = 1024;

inline std::vector<Tensor> reshape(const Evaluation& e) {
  if (e.input().element_count() != e.count()) return {};
  return {e.input().reshape(e.shape())};
}

inline std::vector<Tensor> transpose(const Evaluation& e) {
  Integers axes = e.list("perm", 1);
  if (axes.empty()) {
    axes = first_integers(e.shape().rank());
    std::reverse(axes.begin(), axes.end());
  }
  return {transposed(e.input(), axes)};
}

inline std::vector<Tensor> slice(const Evaluation& e) {
  const Integers starts = e.list("starts", 1);
  const Integers ends = e.list("ends", 2);
  const Integers axes = e.list("axes", 3);
  const Integers steps = e.list("steps", 4);
  Tensor result = lazy_if_large(e.input());
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const std::int64_t axis = axes.empty() ? static_cast<std::int64_t>(i) : axes[i];
    // Going backwards from before the front, ONNX starts at the first element where Python takes none.
    const std::int64_t start = std::max(starts[i], -result.shape()[axis].size());
    result = result.slice(axis, start, ends[i], steps.empty() ? 1 : steps[i]);
  }
  return {result};
}

inline std::vector<Tensor> split(const Evaluation& e) {
  const std::int64_t axis = e.node.int_attribute("axis");
  const Tensor whole = lazy_if_large(e.input());
  std::vector<Tensor> parts;
  std::int64_t start = 0;
  for (const Type& part : e.results) {
    parts.push_back(whole.slice(axis, start, start + part.shape()[axis].size()));
    start += part.shape()[axis].size();
  }
  return parts;
}

inline std::vector<Tensor> concat(const Evaluation& e) {
  std::vector<Tensor> parts;
  for (std::size_t i = 0; i < e.inputs.size(); ++i) parts.push_back(lazy_if_large(e.input(i)));
  return {Tensor::concat(parts, e.node.int_attribute("axis"))};
}

inline std::vector<Tensor> gather(const Evaluation& e) {
  if (e.input(1).element_count() > most_eager_elements) return {};
  const std::int64_t axis = e.node.int_attribute("axis");
  const std::int64_t size = e.input().shape()[axis].size();
  std::vector<std::pair<std::int64_t, std::int64_t>> runs;
  for (const std::int64_t index : integers_of(e.input(1))) {
    if (index < -size || index >= size) return {};
    const std::int64_t from_front = index < 0 ? index + size : index;
    if (runs.empty() || runs.back().second != from_front) runs.emplace_back(from_front, from_front);
    ++runs.back().second;
  }
  if (runs.size() > most_runs) return {};
  if (runs.empty()) runs.emplace_back(0, 0);
  // Each run reads its source anew, so lazy Gathers on top of each other would multiply their costs.
  const bool is_at_once = runs.size() > 2 && (e.rests_on_lazy_folds || e.input().byte_count() <= most_read_bytes);
  const bool is_resident = e.dtype() == DataType::String || resident_bytes(e.input()) != nullptr;
  const Tensor whole = !is_at_once   ? lazy_if_large(e.input())
                       : is_resident ? e.input()
                                     : TensorData::resident(e.input());
  std::vector<Tensor> parts;
  for (const auto& [start, end] : runs) parts.push_back(whole.slice(axis, start, end));
  return {Tensor::concat(parts, axis).reshape(e.shape())};
}

/// Expand and Tile.
inline std::vector<Tensor> repeat(const Evaluation& e) {
  if (e.input().element_count() == e.count()) return reshape(e);
  if (!is_eager(e)) return {};
  return picked(e, e.input(), [&](std::uint64_t i) { return repeated_position(e.input().shape(), e.shape(), i); });
}

inline std::vector<Tensor> constant_of_shape(const Evaluation& e) {
  const Attribute* value = e.node.attribute("value");
  return picked(e, value != nullptr ? value->as_tensor() : Tensor::scalar(0.0F),
                [](std::uint64_t) { return std::size_t{0}; });
}

/// The input's elements and then one more, which is `fill` or else a zero.
inline Tensor followed_by(const Tensor& tensor, const Tensor* fill) {
  const std::uint64_t zero = 0;
  return Tensor::concat({tensor.reshape({tensor.element_count()}),
                         fill != nullptr ? fill->reshape({1}) : tensor_from_bits(tensor.dtype(), {1}, {&zero, 1})},
                        0);
}

inline std::vector<Tensor> pad(const Evaluation& e) {
  const Attribute* mode = e.node.attribute("mode");
  if (!is_eager(e) || !is_plain_number(e.dtype()) || e.has_input(3) || e.node.attribute("value") != nullptr) return {};
  if ((mode != nullptr && mode->as_string() != "constant") || (e.has_input(2) && e.input(2).element_count() != 1))
    return {};
  const Integers pads = e.list("pads", 1);
  if (any_of(pads, [](std::int64_t amount) { return amount < 0; })) return {};
  const Shape& from = e.input().shape();
  return picked(e, followed_by(e.input(), e.has_input(2) ? &e.input(2) : nullptr), [&](std::uint64_t i) {
    auto rest = static_cast<std::int64_t>(i);
    std::int64_t position = 0;
    std::int64_t stride = 1;
    for (std::size_t axis = from.rank(); axis-- > 0; rest /= e.shape()[axis].size()) {
      const std::int64_t index = rest % e.shape()[axis].size() - pads[axis];
      if (index < 0 || index >= from[axis].size()) return static_cast<std::size_t>(e.input().element_count());
      position += index * std::exchange(stride, stride * from[axis].size());
    }
    return static_cast<std::size_t>(position);
  });
}

inline std::vector<Tensor> trilu(const Evaluation& e) {
  if (!is_eager(e) || !is_plain_number(e.dtype())) return {};
  const Integers shift = e.has_input(1) ? integers_of(e.input(1)) : Integers{0};
  if (shift.size() != 1) return {};
  const bool is_upper = e.node.int_attribute("upper") != 0;
  return picked(e, followed_by(e.input(), nullptr), [&](std::uint64_t i) {
    const auto place = static_cast<std::int64_t>(i);
    const std::int64_t diagonal = place % e.shape()[-1].size() - place / e.shape()[-1].size() % e.shape()[-2].size();
    return static_cast<std::size_t>((is_upper ? diagonal >= shift[0] : diagonal <= shift[0]) ? i : e.count());
  });
}

inline constexpr EvaluatorRow rows[] = {
    {"Concat", concat},    {"ConstantOfShape", constant_of_shape},
    {"Expand", repeat},    {"Flatten", reshape},
    {"Gather", gather},    {"Pad", pad},
    {"Reshape", reshape},  {"Slice", slice},
    {"Split", split},      {"Squeeze", reshape},
    {"Tile", repeat},      {"Transpose", transpose},
    {"Trilu", trilu},      {"Unsqueeze", reshape},
    {"Identity", reshape},
};

}  // namespace moving

ONNXDET_API std::span<const EvaluatorRow> moving_evaluators() { return moving::rows; }

ONNXDET_API std::vector<Tensor> picked(const Evaluation& e, const Tensor& source,
                                       const std::function<std::size_t(std::uint64_t)>& position) {
  const auto pick = [&](auto elements) {
    std::vector<typename decltype(elements)::value_type> result;
    for (std::uint64_t i = 0, count = e.count(); i < count; ++i) result.push_back(elements[position(i)]);
    return result;
  };
  if (source.dtype() == DataType::String) return {Tensor::of(pick(source.strings()), e.shape())};
  if (source.dtype() == DataType::Complex128) return {};
  return {tensor_from_bits(source.dtype(), e.shape(), pick(element_bits(source)))};
}

ONNXDET_API Tensor lazy_if_large(const Tensor& tensor) {
  if (tensor.element_count() <= most_eager_elements || resident_bytes(tensor) == nullptr) return tensor;
  return TensorData::lazy(tensor.type(), [tensor] { return open_reader(tensor); });
}

ONNXDET_API Tensor transposed(const Tensor& tensor, const Integers& axes) {
  const Tensor source = lazy_if_large(tensor);
  const auto outermost =
      std::find_if(axes.begin(), axes.end(), [&](std::int64_t axis) { return source.shape()[axis] != 1; });
  if (outermost == axes.end() || source.byte_count() <= moving::stripe_bytes || source.dtype() == DataType::String)
    return source.transpose(axes);
  const std::int64_t size = source.shape()[*outermost].size();
  const std::uint64_t slice_bytes = source.byte_count() / static_cast<std::uint64_t>(size);
  const auto width = static_cast<std::int64_t>(std::max<std::uint64_t>(moving::stripe_bytes / (slice_bytes + 1), 1));
  std::vector<Tensor> stripes;
  for (std::int64_t start = 0; start < size; start += width)
    stripes.push_back(transposed(source.slice(*outermost, start, start + width), axes));
  return Tensor::concat(stripes, outermost - axes.begin());
}

ONNXDET_API std::size_t repeated_position(const Shape& from, const Shape& to, std::uint64_t position) {
  std::uint64_t found = 0;
  std::uint64_t stride = 1;
  for (std::size_t from_end = 1; from_end <= from.rank(); ++from_end) {
    const auto size = static_cast<std::uint64_t>(from.dims()[from.rank() - from_end].size());
    const auto repeated = static_cast<std::uint64_t>(to.dims()[to.rank() - from_end].size());
    found += position % repeated % size * stride;
    position /= repeated;
    stride *= size;
  }
  return static_cast<std::size_t>(found);
}

}  // namespace onnxdet::inline v1::detail
