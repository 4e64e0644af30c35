// Operators that read or write a tensor at positions given by another, or that depend on its data.
#pragma once

#include <utility>

#include "onnxdet/infer/common.hpp"
#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"
#include "onnxdet/infer/values.hpp"

namespace onnxdet::inline v1::detail {
namespace indexing {

/// The followed indices, which must lie within an axis of the data.
inline std::optional<Elements> checked_indices(const InferenceContext& node, std::size_t axis) {
  const Dim& size = node.shape(0)[axis];
  if (!size.is_static()) return std::nullopt;
  std::optional<Elements> indices = followed(node, 1);
  if (!indices) return std::nullopt;
  for (Dim& index : *indices) {
    if (!index.is_static()) continue;
    if (index.size() < -size.size() || index.size() >= size.size()) {
      // A branch that is never taken may hold such a node.
      node.refuse_or_warn(ErrorCode::ShapeMismatch, {"index ", index, " is outside the range [", -size.size(), ", ",
                                                     size.size() - 1, "] of axis ", axis, " of ", node.shape(0)});
      return std::nullopt;
    }
    if (index.size() < 0) index = index + size;
  }
  return indices;
}

inline void gather(InferenceContext& node) {
  const Shape& data = node.shape(0);
  const Shape& indices = node.shape(1);
  if (!data.is_ranked()) return node.set_shape(0, data);
  const std::size_t axis = resolve_axis(node.int_attribute("axis"), data.rank());
  if (!indices.is_ranked()) return node.set_shape(0, indices);
  std::vector<Dim> dims = data.dims();
  dims.insert(dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(axis)), indices.begin(), indices.end());
  node.set_shape(0, dims);

  const std::optional<Elements> picks = checked_indices(node, axis);
  const std::optional<Elements> source = picks && is_small(dims) ? followed(node, 0) : std::nullopt;
  if (!picks || !source) return;
  const auto run = static_cast<std::size_t>(strides_of(data)[axis]);
  const std::size_t row = run * static_cast<std::size_t>(data[axis].size());
  Elements elements;
  for (std::size_t base = 0; base < source->size(); base += row) {
    for (const Dim& pick : *picks) {
      for (std::size_t i = 0; i < run; ++i) {
        elements.push_back(pick.is_static() ? (*source)[base + static_cast<std::size_t>(pick.size()) * run + i]
                                            : Dim::unknown());
      }
    }
  }
  follow(node, 0, std::move(elements));
}

/// The shape of indices that have one axis for each of the data's.
inline Shape element_indices(const InferenceContext& node) {
  const Shape& data = node.shape(0);
  Shape indices = data.is_ranked() ? require_rank(node, 1, data.rank()) : node.shape(1);
  if (!indices.is_ranked()) return indices;
  const std::size_t along = resolve_axis(node.int_attribute("axis"), indices.rank());
  if (!data.is_ranked()) return indices;
  checked_indices(node, along);
  for (std::size_t axis = 0; axis < data.rank(); ++axis) {
    if (axis != along && proven_at_most(data[axis] + 1, indices[axis])) {
      fail(ErrorCode::ShapeMismatch,
           {"indices of shape ", indices, " reach past data of shape ", data, " on axis ", axis});
    }
  }
  return indices;
}

inline void gather_elements(InferenceContext& node) { node.set_shape(0, element_indices(node)); }

/// What the tuples along the last axis of the indices pick out of the data.
inline Shape picked_slices(const InferenceContext& node, std::int64_t batch) {
  const Shape& data = node.shape(0);
  const Shape& indices = node.shape(1);
  if (batch < 0) fail(ErrorCode::InvalidAttribute, {"attribute 'batch_dims' cannot be negative, but is ", batch});
  if (!data.is_ranked() || !indices.is_ranked()) return Shape::unranked();
  const auto rank = static_cast<std::int64_t>(data.rank());
  if (batch >= rank || std::cmp_greater_equal(batch, indices.rank()) || proven_at_most(rank - batch + 1, indices[-1])) {
    fail(ErrorCode::ShapeMismatch, {"indices of shape ", indices, " cannot address data of shape ", data,
                                    batch == 0 ? "" : " below its batch axes"});
  }
  if (!indices[-1].is_static()) return Shape::unranked();
  std::vector<Dim> dims(indices.begin(), indices.end() - 1);
  for (std::int64_t axis = 0; axis < batch; ++axis) {
    if (proven_different(data[axis], indices[axis])) {
      node.refuse_or_warn(ErrorCode::ShapeMismatch, {"the batch axes of ", data, " and ", indices, " must match"});
    }
  }
  dims.insert(dims.end(), data.begin() + static_cast<std::ptrdiff_t>(batch + indices[-1].size()), data.end());
  return dims;
}

inline void gather_nd(InferenceContext& node) {
  node.set_shape(0, picked_slices(node, node.int_attribute("batch_dims")));
}

inline void scatter(InferenceContext& node, const Shape& expected) {
  const std::string_view reduction = enum_attribute(node, "reduction", {"none", "add", "mul", "max", "min"});
  if ((reduction == "max" || reduction == "min") && node.version() < 18) {
    node.refuse_or_warn(ErrorCode::InvalidAttribute,
                        {"attribute 'reduction' is ", quote(reduction), ", which needs opset 18"});
  }
  expect_shape(node, 2, expected);
  node.set_shape(0, node.shape(0));
}

inline void scatter_elements(InferenceContext& node) { scatter(node, element_indices(node)); }

inline void scatter_nd(InferenceContext& node) { scatter(node, picked_slices(node, 0)); }

inline void tensor_scatter(InferenceContext& node) {
  enum_attribute(node, "mode", {"linear", "circular"});
  const Shape& cache = node.shape(0);
  node.set_shape(0, cache);
  if (!cache.is_ranked()) return;
  const std::size_t along = resolve_axis(node.int_attribute("axis"), cache.rank());
  if (along == 0) fail(ErrorCode::InvalidAttribute, {"attribute 'axis' cannot name the batch axis"});
  const Shape update = require_rank(node, 1, cache.rank());
  for (std::size_t axis = 0; axis < cache.rank(); ++axis) {
    if (axis == along ? proven_at_most(cache[axis] + 1, update[axis]) : proven_different(cache[axis], update[axis])) {
      fail(ErrorCode::ShapeMismatch, {"an update of shape ", update, " does not fit a cache of shape ", cache});
    }
  }
  expect_shape(node, 2, {cache[0]});
}

inline void non_zero(InferenceContext& node) {
  // For a scalar, onnxruntime gives one row where the specification has none.
  const Shape& input = node.shape(0);
  node.set_shape(0, {input.is_ranked() && input.rank() > 0 ? Dim(input.rank()) : Dim::unknown(), Dim::unknown()});
}

/// The input with `count` slices left along the node's axis, or flattened to as many elements if it has no axis.
inline Shape selection(const InferenceContext& node, const Dim& count) {
  if (node.attribute("axis") == nullptr) return {count};
  if (!node.shape(0).is_ranked()) return Shape::unranked();
  std::vector<Dim> dims = node.shape(0).dims();
  dims[resolve_axis(node.int_attribute("axis"), dims.size())] = count;
  return dims;
}

inline void compress(InferenceContext& node) {
  require_rank(node, 1, 1);
  node.set_shape(0, selection(node, Dim::unknown()));
}

inline void unique(InferenceContext& node) {
  const Shape& input = node.shape(0);
  node.set_shape(0, selection(node, Dim::unknown()));
  const bool by_axis = node.attribute("axis") != nullptr && input.is_ranked();
  node.set_shape(1, Shape::of_rank(1));
  node.set_shape(2, {by_axis ? input[node.int_attribute("axis")] : input.element_count()});
  node.set_shape(3, Shape::of_rank(1));
}

inline constexpr RuleEntry rules[] = {
    {"Compress", compress},
    {"Gather", gather, {.axes = {AxisOperand::Single}}},
    {"GatherElements", gather_elements},
    {"GatherND", gather_nd},
    {"NonZero", non_zero},
    {"Scatter", scatter_elements},
    {"ScatterElements", scatter_elements},
    {"ScatterND", scatter_nd},
    {"TensorScatter", tensor_scatter},
    {"Unique", unique},
};

}  // namespace indexing

ONNXDET_API RuleTable indexing_rules() { return indexing::rules; }

}  // namespace onnxdet::inline v1::detail
