#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/builder/graph_builder.hpp"

#include "onnxdet/ops/generated/functions.hpp"
#include "onnxdet/ops/index_coordinates.hpp"

namespace onnxdet::inline v1::detail {
namespace index_coordinates {

using Numbers = std::vector<std::int64_t>;

/// The positions as one column of `width`, with zeros in the others.
inline Tensor as_column(const Tensor& positions, std::vector<Dim> sizes, std::size_t column, std::size_t width) {
  const Numbers numbers = integers_of(positions);
  Numbers rows(numbers.size() * width, 0);
  for (std::size_t i = 0; i < numbers.size(); ++i) rows[i * width + column] = numbers[i];
  sizes.emplace_back(width);
  return Tensor::of(rows, sizes);
}

/// The sum of two tensors of one rank, unless they do not broadcast or it would be large.
inline std::optional<Tensor> stored_sum(const Tensor& a, const Tensor& b) {
  std::vector<Dim> sizes = a.shape().dims();
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 1) sizes[axis] = b.shape()[axis];
    if (b.shape()[axis] != 1 && b.shape()[axis] != sizes[axis]) return std::nullopt;
  }
  const Dim count = Shape(sizes).element_count();
  const std::uint64_t most = std::max({most_stored_coordinates, a.element_count(), b.element_count()});
  if (!count.is_static() || std::cmp_greater(count.size(), most)) return std::nullopt;
  Numbers sum(static_cast<std::size_t>(count.size()), 0);
  for (const Tensor* term : {&a, &b}) {
    const Numbers numbers = integers_of(*term);
    for (std::size_t element = 0; element < sum.size(); ++element) {
      auto rest = static_cast<std::int64_t>(element);
      std::int64_t source = 0;
      std::int64_t stride = 1;
      for (std::size_t axis = sizes.size(); axis-- > 0; rest /= sizes[axis].size()) {
        const std::int64_t size = term->shape()[axis].size();
        source += rest % size * stride;  // NOLINT(clang-analyzer-core.DivideZero): an empty term makes an empty sum.
        stride *= size;
      }
      sum[element] += numbers[static_cast<std::size_t>(source)];
    }
  }
  return Tensor::of(sum, sizes);
}

/// Each mask becomes the positions of its true elements along each of its axes.
inline std::vector<PlacedPick> without_masks(std::span<const PlacedPick> picks) {
  std::vector<PlacedPick> plain;
  for (const auto& [pick, end] : picks) {
    if (pick.mask_rank == 0) {
      plain.push_back({pick, end});
      continue;
    }
    const Value rows = op::NonZero(pick.index);
    for (std::size_t row = 0; row < pick.mask_rank; ++row) plain.push_back({{0, op::Gather(rows, row), 1}, end});
  }
  return plain;
}

}  // namespace index_coordinates

/// Each pick fills one column, and their sum broadcasts them. That takes fewer nodes than Expand and Concat do.
ONNXDET_API Value coordinates_of(GraphBuilder& g, std::span<const PlacedPick> picks, std::size_t rank) {
  using namespace index_coordinates;
  if (picks.size() == 1 && picks[0].pick.mask_rank > 0 && rank == 1)
    return op::Transpose(op::NonZero(picks[0].pick.index));
  const std::vector<PlacedPick> plain = without_masks(picks);
  std::vector<Tensor> stored;
  std::vector<Value> terms;
  for (std::size_t column = 0; column < plain.size(); ++column) {
    const auto& [pick, end] = plain[column];
    if (const Tensor* positions = pick.literal()) {
      std::vector<Dim> sizes = positions->shape().dims();
      sizes.insert(sizes.begin(), end - pick.rank, 1);
      sizes.resize(rank, 1);
      const Tensor term = as_column(*positions, std::move(sizes), column, plain.size());
      const std::optional<Tensor> sum = stored.empty() ? std::nullopt : stored_sum(stored.back(), term);
      if (sum) stored.pop_back();
      stored.push_back(sum.value_or(term));
      continue;
    }
    const Value positions = g.value(pick.index, DataType::Int64);
    // A scalar gets its axes from the factor.
    const bool needs_axes = pick.rank > 0 || plain.size() == 1;
    const Value term = needs_axes ? with_unit_axes(positions, end - pick.rank, rank - end + 1) : positions;
    const Tensor unit = as_column(Tensor::scalar(std::int64_t{1}), std::vector<Dim>(rank, 1), column, plain.size());
    terms.push_back(plain.size() > 1 ? op::Mul(term, unit) : term);
  }
  for (const Tensor& term : stored) terms.push_back(g.constant(term));
  Value sum = terms.front();
  for (const Value& term : std::span(terms).subspan(1)) sum = op::Add(sum, term);
  return sum;
}

ONNXDET_API Value with_unit_axes(Value value, std::size_t before, std::size_t after) {
  std::vector<std::size_t> axes;
  for (std::size_t i = 0; i < before + after; ++i) axes.push_back(i < before ? i : i + value.shape().rank());
  return axes.empty() ? value : op::Unsqueeze(value, axes);
}

}  // namespace onnxdet::inline v1::detail
