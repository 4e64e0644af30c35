// LayerNormalization, RMSNormalization and GroupNormalization, as exporters spell them out.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/fuse/rules.hpp"
#include "onnxdet/ops/operators.hpp"
#include "onnxdet/simplify/evaluate.hpp"

namespace onnxdet::inline v1::detail::fusing {
namespace normalizations {

/// `x / sqrt(mean(x * x) + epsilon) * scale + bias`
struct Normalized {
  ValueView x;
  Shape sizes;  ///< Of the last axes, over which the mean is taken.
  Real epsilon;
  std::optional<ValueView> scale{};
  std::optional<ValueView> bias{};

  std::int64_t axis() const { return -static_cast<std::int64_t>(sizes.rank()); }
};

/// The fixed sizes of the axes that a ReduceMean averages, if those are the last and it keeps them.
inline std::optional<Shape> averaged_sizes(const Pattern& pattern, const NodeView& mean) {
  const Shape input = pattern.shape(mean.input(0));
  std::optional<Integers> axes = pattern.list(mean, "axes", 1);
  if (!input.is_ranked() || !axes || axes->empty() || pattern.integer(mean, "keepdims") == 0) return std::nullopt;
  for (std::int64_t& axis : *axes)
    axis = std::ssize(input.dims()) - 1 - static_cast<std::int64_t>(axis_from_front(axis, input.rank()));
  std::sort(axes->begin(), axes->end());
  if (*axes != first_integers(axes->size())) return std::nullopt;
  const Shape sizes(std::span(input.dims()).last(axes->size()));
  return sizes.is_static() && sizes.element_count() != 0 ? std::optional(sizes) : std::nullopt;
}

/// The value of whose square root `value` is the reciprocal.
inline std::optional<ValueView> under_inverse_root(const Pattern& pattern, const ValueView& value) {
  const std::optional<NodeView> node = pattern.inner(value, "Div Pow Reciprocal");
  if (!node || (node->is("Div") && pattern.number(node->input(0)) != 1)) return std::nullopt;
  if (node->is("Pow")) return pattern.number(node->input(1)) == -0.5 ? std::optional(node->input(0)) : std::nullopt;
  const std::optional<NodeView> root = pattern.inner(node->inputs().back(), "Sqrt");
  return root ? std::optional(root->input(0)) : std::nullopt;
}

inline std::optional<Normalized> with_variance(const Pattern& pattern, const ValueView& x, const ValueView& variance) {
  const std::optional<NodeView> sum = pattern.inner(variance, "Add");
  const std::optional<WithNumber> padded = sum ? pattern.with_number(*sum) : std::nullopt;
  const std::optional<NodeView> mean = padded ? pattern.inner(padded->other, "ReduceMean") : std::nullopt;
  if (!padded || !mean || !padded->number.is_finite()) return std::nullopt;
  const Product square = pattern.product_of(mean->input(0));
  const std::optional<Shape> sizes = averaged_sizes(pattern, *mean);
  if (!sizes || square.coefficient != 1 || square.factors != std::vector{x, x}) return std::nullopt;
  return Normalized{x, *sizes, padded->number};
}

/// Without a scale or a bias.
inline std::optional<Normalized> as_bare(const Pattern& pattern, const NodeView& last) {
  if (last.is("Div")) {
    const std::optional<NodeView> root = pattern.inner(last.input(1), "Sqrt");
    return root ? with_variance(pattern, last.input(0), root->input(0)) : std::nullopt;
  }
  for (std::size_t position = 0; last.is("Mul") && position < 2; ++position) {
    if (const std::optional<ValueView> variance = under_inverse_root(pattern, last.input(position)))
      return with_variance(pattern, last.input(1 - position), *variance);
  }
  return std::nullopt;
}

/// A weight of another shape stays outside the operator.
inline std::optional<Normalized> as_normalized(const Pattern& pattern, const NodeView& last) {
  if (std::optional<Normalized> bare = as_bare(pattern, last)) return bare;
  const bool is_bias = last.is("Add");
  for (std::size_t position = 0; !last.is("Div") && position < 2; ++position) {
    const std::optional<NodeView> before = pattern.inner(last.input(position), "Div Mul");
    if (!before) continue;
    std::optional<Normalized> found = is_bias ? as_normalized(pattern, *before) : as_bare(pattern, *before);
    if (!found || pattern.shape(last.input(1 - position)) != found->sizes) continue;
    (is_bias ? found->bias : found->scale) = last.input(1 - position);
    return found;
  }
  return std::nullopt;
}

/// The value whose mean has been taken away to give `found.x`.
inline std::optional<ValueView> uncentered(const Pattern& pattern, const Normalized& found) {
  const std::optional<NodeView> difference = pattern.inner(found.x, "Sub", 2);
  const std::optional<NodeView> mean = difference ? pattern.inner(difference->input(1), "ReduceMean") : std::nullopt;
  if (!difference || !mean || mean->input(0) != difference->input(0)) return std::nullopt;
  return averaged_sizes(pattern, *mean) == found.sizes ? std::optional(mean->input(0)) : std::nullopt;
}

inline Value scale_of(Pattern& pattern, const Normalized& found) {
  if (found.scale) return pattern.match[*found.scale];
  const Reals ones(static_cast<std::size_t>(found.sizes.element_count().size()), 1);
  return pattern.match.builder().constant(tensor_from_reals(pattern.dtype(), found.sizes, ones));
}

inline bool has_room_for_scale(const Normalized& found) {
  return found.scale || static_cast<std::uint64_t>(found.sizes.element_count().size()) <= most_eager_elements;
}

/// A weight for each group as one for each channel.
inline Value by_channel(Pattern& pattern, const Tensor& by_group, std::int64_t channels) {
  const Reals groups = reals_of(by_group);
  Reals weights;
  for (const Real& weight : groups)
    weights.insert(weights.end(), static_cast<std::size_t>(channels) / groups.size(), weight);
  return pattern.match.builder().constant(tensor_from_reals(by_group.dtype(), {channels}, weights));
}

}  // namespace normalizations

ONNXDET_API void fuse_layer_norm(Pattern& pattern) {
  using namespace normalizations;
  const std::optional<Normalized> found = as_normalized(pattern, pattern.node);
  const std::optional<ValueView> x = found && has_room_for_scale(*found) ? uncentered(pattern, *found) : std::nullopt;
  if (!found || !x) return;
  pattern.become("LayerNormalization", 17, *x, [&] {
    op::LayerNormalizationOptions options{.axis = found->axis(), .epsilon = found->epsilon.as_float()};
    if (found->bias) options.b = pattern.match[*found->bias];
    return op::LayerNormalization(pattern.match[*x], scale_of(pattern, *found), options).y;
  });
}

ONNXDET_API void fuse_rms_norm(Pattern& pattern) {
  using namespace normalizations;
  const std::optional<Normalized> found = as_normalized(pattern, pattern.node);
  if (!found || !has_room_for_scale(*found) || uncentered(pattern, *found)) return;
  pattern.become("RMSNormalization", 23, found->x, [&] {
    return op::RMSNormalization(pattern.match[found->x], scale_of(pattern, *found),
                                {.axis = found->axis(), .epsilon = found->epsilon.as_float()});
  });
}

/// PyTorch reshapes to `[N, groups, -1]`, normalizes each instance, and reshapes back. The weights for each channel
/// follow, and go into the operator as they go into any layer.
ONNXDET_API void fuse_group_norm(Pattern& pattern) {
  const std::optional<NodeView> norm = pattern.inner(pattern.node.input(0), "InstanceNormalization");
  const std::optional<NodeView> split = norm ? pattern.inner(norm->input(0), "Reshape") : std::nullopt;
  if (!norm || !split) return;
  const ValueView x = split->input(0);
  const Shape before = pattern.shape(x);
  const Shape grouped = pattern.shape(split->output(0));
  const std::optional<Tensor> scale = pattern.constant(norm->input(1));
  const std::optional<Tensor> bias = pattern.constant(norm->input(2));
  if (!scale || !bias || !before.is_ranked() || before.rank() < 3 || !before[1].is_static() || !grouped.is_ranked())
    return;
  const std::int64_t channels = before[1].size();
  const auto groups = static_cast<std::int64_t>(scale->element_count());
  if (channels == 0 || channels > std::int64_t{most_eager_elements} || groups == 0 || channels % groups != 0) return;

  const std::optional<Integers> target = pattern.list(*split, "shape", 1);
  const bool copies_batch = target && target->front() == 0 && pattern.integer(*split, "allowzero") == 0;
  const std::optional<NodeView> sizes = pattern.producer(pattern.node.input(1), "Shape");
  const bool takes_own_shape =
      sizes && sizes->input(0) == x && pattern.integer(*sizes, "start") == 0 && sizes->attribute("end") == nullptr;
  const Shape after = pattern.shape(pattern.node.output(0));
  const bool is_known_shape = after == before && !any_of(before, [](const Dim& size) { return size.is_unknown(); });
  if (!(copies_batch || proven_equal(grouped[0], before[0])) || !(takes_own_shape || is_known_shape)) return;
  pattern.become("GroupNormalization", 21, x, [&] {
    return op::GroupNormalization(pattern.match[x], normalizations::by_channel(pattern, *scale, channels),
                                  normalizations::by_channel(pattern, *bias, channels), groups,
                                  {.epsilon = pattern.real(*norm, "epsilon").as_float()});
  });
}

}  // namespace onnxdet::inline v1::detail::fusing
