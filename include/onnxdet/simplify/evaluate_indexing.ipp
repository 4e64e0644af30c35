// Operators that pick or place single elements by their indices. An index out of range leaves the node as it is.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "onnxdet/simplify/evaluate.hpp"

namespace onnxdet::inline v1::detail {
namespace indexing_folds {

using Positions = std::vector<std::size_t>;

inline bool is_in_range(std::int64_t index, std::int64_t size) { return index >= -size && index < size; }
inline std::int64_t from_front(std::int64_t index, std::int64_t size) { return index < 0 ? index + size : index; }

/// The element of input 0 that each index of a GatherElements or ScatterElements names.
inline std::optional<Positions> along_axis(const Evaluation& e) {
  const Shape& data = e.input().shape();
  const Shape& grid = e.input(1).shape();
  const std::size_t along = axis_from_front(e.node.int_attribute("axis"), data.rank());
  Positions positions;
  for (const std::int64_t index : integers_of(e.input(1))) {
    std::int64_t rest = std::ssize(positions);
    std::int64_t position = 0;
    std::int64_t stride = 1;
    for (std::size_t axis = data.rank(); axis-- > 0; rest /= grid[axis].size(), stride *= data[axis].size()) {
      const std::int64_t coordinate = axis == along ? index : rest % grid[axis].size();
      if (!is_in_range(coordinate, data[axis].size())) return std::nullopt;
      position += from_front(coordinate, data[axis].size()) * stride;
    }
    positions.push_back(static_cast<std::size_t>(position));
  }
  return positions;
}

/// The elements of input 0 in the slices that the index tuples of a GatherND or ScatterND name.
inline std::optional<Positions> by_tuples(const Evaluation& e) {
  const std::span<const Dim> sizes = e.input().shape().dims();
  const auto length = static_cast<std::size_t>(e.input(1).shape()[-1].size());
  if (length == 0 || e.node.int_attribute("batch_dims") != 0) return std::nullopt;
  const std::int64_t slice = Shape(sizes.subspan(length)).element_count().size();
  const Integers indices = integers_of(e.input(1));
  Positions positions;
  for (std::size_t first = 0; first < indices.size(); first += length) {
    std::int64_t start = 0;
    for (std::size_t axis = 0; axis < length; ++axis) {
      if (!is_in_range(indices[first + axis], sizes[axis].size())) return std::nullopt;
      start = start * sizes[axis].size() + from_front(indices[first + axis], sizes[axis].size());
    }
    for (std::int64_t i = 0; i < slice; ++i) positions.push_back(static_cast<std::size_t>(start * slice + i));
  }
  return positions;
}

template <auto Locate>
std::vector<Tensor> gather(const Evaluation& e) {
  const std::optional<Positions> positions = is_eager(e) ? Locate(e) : std::nullopt;
  if (!positions || positions->size() != e.count()) return {};
  return picked(e, e.input(), [&](std::uint64_t i) { return (*positions)[static_cast<std::size_t>(i)]; });
}

/// Two updates of one element have no order, so they are left to the runtime.
template <auto Locate>
std::vector<Tensor> scatter(const Evaluation& e) {
  const Attribute* reduction = e.node.attribute("reduction");
  if (!is_eager(e) || (reduction != nullptr && reduction->as_string() != "none")) return {};
  const std::optional<Positions> positions = Locate(e);
  if (!positions || positions->size() != e.input(2).element_count()) return {};
  const auto count = static_cast<std::size_t>(e.count());
  std::vector<std::optional<std::size_t>> updates(count);
  for (std::size_t i = 0; i < positions->size(); ++i) {
    if (std::exchange(updates[(*positions)[i]], count + i)) return {};
  }
  const Tensor both = Tensor::concat({e.input().reshape({count}), e.input(2).reshape({positions->size()})}, 0);
  return picked(e, both, [&](std::uint64_t i) {
    const auto own = static_cast<std::size_t>(i);
    return updates[own].value_or(own);
  });
}

/// Opset 11 gave a negative index its meaning, and runtimes differ on one before that.
inline std::vector<Tensor> one_hot(const Evaluation& e) {
  if (!is_eager(e) || !is_integer(e.input().dtype()) || e.input().dtype() == DataType::UInt64 || e.count() == 0)
    return {};
  const std::size_t axis = axis_from_front(e.node.int_attribute("axis"), e.shape().rank());
  const std::int64_t depth = e.shape()[axis].size();
  const std::int64_t inner = Shape(std::span(e.shape().dims()).subspan(axis + 1)).element_count().size();
  const Integers indices = integers_of(e.input());
  if (e.node.signature->since < 11 && any_of(indices, [](std::int64_t index) { return index < 0; })) return {};
  return picked(e, e.input(2), [&](std::uint64_t i) {
    const auto place = static_cast<std::int64_t>(i);
    const std::int64_t index = indices[static_cast<std::size_t>(place / inner / depth * inner + place % inner)];
    return static_cast<std::size_t>(from_front(index, depth) == place / inner % depth);
  });
}

inline constexpr EvaluatorRow rows[] = {
    {"GatherElements", gather<along_axis>},   {"GatherND", gather<by_tuples>},   {"OneHot", one_hot},
    {"ScatterElements", scatter<along_axis>}, {"ScatterND", scatter<by_tuples>},
};

}  // namespace indexing_folds

ONNXDET_API std::span<const EvaluatorRow> indexing_evaluators() { return indexing_folds::rows; }

}  // namespace onnxdet::inline v1::detail
