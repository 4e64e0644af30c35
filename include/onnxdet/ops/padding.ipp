#pragma once

#include <cstddef>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/ops/generated/functions.hpp"
#include "onnxdet/ops/padding.hpp"

namespace onnxdet::inline v1 {
namespace detail::same_padding {

using Numbers = std::vector<std::int64_t>;

/// With a 1 for each axis in front.
inline Numbers for_every_axis(Numbers given, std::size_t spatial, std::size_t rank, const char* what) {
  const auto is_unusable = [](std::int64_t number) { return number < 1 || number > INT32_MAX; };
  if ((!given.empty() && given.size() != spatial) || any_of(given, is_unusable))
    fail(ErrorCode::InvalidArgument, {"pad_same needs ", spatial, " positive 32-bit numbers as its ", what});
  given.insert(given.begin(), rank - given.size(), 1);
  return given;
}

/// Each axis needs `max(reach - (size - 1) % stride, 0)` in all, where a window spans `reach + 1` elements.
inline Value pads_as_it_runs(Value x, const Numbers& reaches, const Numbers& strides, bool lower, SourceLocation at) {
  Numbers steps = strides;
  for (std::int64_t& step : steps) --step;
  const Value left_over = op::Mod(op::Add(op::Shape(x, {}, at), steps, at), strides, {}, at);
  const Value total = op::Max({op::Sub(reaches, left_over, at), 0}, at);
  const Value less = op::Div(total, 2, at);
  const Value more = op::Sub(total, less, at);
  return op::Concat({lower ? more : less, lower ? less : more}, 0, at);
}

inline Value pad(Recorder& recorder, Value x, const Numbers& kernel, const PadSameOptions& options, SourceLocation at) {
  const std::size_t spatial = kernel.size();
  if (!x.type().is_tensor() || !x.shape().is_ranked() || x.shape().rank() < spatial)
    fail(ErrorCode::ShapeMismatch, {"pad_same needs a tensor of rank ", spatial, " or more, but got ", x.type()});
  std::vector<Dim> sizes = x.shape().dims();
  const std::size_t rank = sizes.size();
  const Numbers strides = for_every_axis(options.strides, spatial, rank, "strides");
  const Numbers dilations = for_every_axis(options.dilations, spatial, rank, "dilations");
  Numbers reaches = for_every_axis(kernel, spatial, rank, "kernel");
  Numbers pads(2 * rank);
  bool is_static = true;
  for (std::size_t i = 0; i < rank; ++i) {
    const std::int64_t reach = reaches[i] = (reaches[i] - 1) * dilations[i];
    const Dim covered = (sizes[i] - 1) / strides[i] * strides[i] + reach + 1;
    const Dim padded = reach == 0 ? sizes[i] : reach + 1 >= strides[i] ? covered : maximum(covered, sizes[i]);
    const Dim total = reach == 0 || strides[i] == 1 ? Dim(reach) : padded - sizes[i];
    sizes[i] = padded;
    is_static = is_static && total.is_static();
    if (!is_static) continue;
    pads[i] = (total.size() + (options.lower ? 1 : 0)) / 2;
    pads[rank + i] = total.size() - pads[i];
  }
  if (is_static) return op::Pad(x, pads, {.constant_value = options.value}, at);
  const Value y =
      op::Pad(x, pads_as_it_runs(x, reaches, strides, options.lower, at), {.constant_value = options.value}, at);
  // In this form of the sizes, the count of windows comes out as a plain quotient.
  recorder.model.values[Handles::id(y)].type = recorder.model.types.intern(sharpen({x.dtype(), sizes}, y.type()));
  return y;
}

}  // namespace detail::same_padding

ONNXDET_API Value pad_same(Value x, const ListView<std::int64_t>& kernel_shape, const PadSameOptions& options,
                           SourceLocation location) {
  detail::Recorder& recorder = detail::Handles::recorder(x, location);
  const std::vector<std::int64_t> kernel(kernel_shape.begin(), kernel_shape.end());
  return recorder.attempt(location, [&] { return detail::same_padding::pad(recorder, x, kernel, options, location); });
}

}  // namespace onnxdet::inline v1
