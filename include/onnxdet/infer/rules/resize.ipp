// Resize and Upsample.
//
// onnxruntime multiplies a size by its scale in single precision, where 10 * 0.7f is 7; onnx's checker does not round,
// and gets 6.99999988. Both products are made here in integer code, and a size is claimed if they agree. A symbolic
// size is scaled only by a factor with so few bits, such as 2 or 0.75, that the product needs no rounding.
/// A float holds every integer below this.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"
#include "onnxdet/infer/values.hpp"

namespace onnxdet::inline v1::detail {
namespace resizing {

inline constexpr std::int64_t exact_in_float = std::int64_t{1} << 24;

/// A positive float as `odd * 2^exponent`.
struct Scale {
  std::uint64_t odd;
  int exponent;
};

inline Scale scale_of(std::uint64_t float_bits) {
  const Number number = decode(DataType::Float, float_bits);
  if (number.kind != Number::Kind::Finite || number.negative || number.significand == 0) {
    fail(ErrorCode::ShapeMismatch, {"a scale must be finite and above 0, but one is ", number});
  }
  const int zeros = std::countr_zero(number.significand);
  return {number.significand >> zeros, number.exponent + zeros};
}

inline std::uint64_t nearest_float(std::uint64_t significand, int exponent) {
  return encode({.exponent = exponent, .significand = significand}, DataType::Float).bits;
}

/// `floor(size * scale)`, without rounding.
inline Dim exact_product(const Dim& size, Scale scale) {
  if (scale.exponent > 62) return Dim::unknown();
  if (scale.exponent >= 0) return size * scale.odd * (std::int64_t{1} << scale.exponent);
  return size * scale.odd / (std::int64_t{1} << std::min(-scale.exponent, 62));
}

/// `floor(size * scale)` with the product rounded to a float, for a static size.
inline Dim rounded_product(std::int64_t size, Scale scale) {
  if (size == 0) return 0;
  const Scale factor = scale_of(nearest_float(static_cast<std::uint64_t>(size), 0));
  const Encoded product =
      encode({.exponent = factor.exponent + scale.exponent, .significand = factor.odd * scale.odd}, DataType::Float);
  return product.fit == Fit::Overflow ? Dim::unknown() : exact_product(1, scale_of(product.bits));
}

inline Dim scaled(const Dim& size, Scale scale) {
  if (scale.odd == 1 && scale.exponent == 0) return size;
  if (size.is_static()) return undisputed(rounded_product(size.size(), scale), exact_product(size, scale));
  return scale.odd < 256 ? exact_product(size, scale) : Dim::unknown();
}

/// The one scale that brings all of `dims` within `sizes`, or beyond them. Nothing unless all are plain numbers.
inline std::optional<Scale> common_scale(const std::vector<Dim>& dims, const std::vector<Dim>& sizes, bool within) {
  const auto usable = [](const Dim& dim) { return dim.is_static() && dim.size() > 0 && dim.size() < exact_in_float; };
  std::uint64_t best = 0;
  for (std::size_t index = 0; index < dims.size(); ++index) {
    if (!usable(dims[index]) || !usable(sizes[index])) return std::nullopt;
    const auto wanted = static_cast<std::uint64_t>(sizes[index].size());
    const auto divisor = static_cast<std::uint64_t>(dims[index].size());
    const int shift = std::countl_zero(wanted) - 1;
    // A remainder sets the lowest bit, so that an inexact quotient never looks like a tie.
    const std::uint64_t quotient = (wanted << shift) / divisor | ((wanted << shift) % divisor != 0 ? 1U : 0U);
    // Positive floats are ordered like their bits.
    const std::uint64_t ratio = nearest_float(quotient, -shift);
    if (index == 0 || (ratio < best) == within) best = ratio;
  }
  return dims.empty() ? std::nullopt : std::optional(scale_of(best));
}

inline void resize_to_sizes(const InferenceContext& node, std::vector<Dim>& dims) {
  const std::vector<Dim> sizes = expect_sizes(node, 3, dims.size()).dims();
  const std::string_view policy = node.string_attribute("keep_aspect_ratio_policy", "stretch");
  if (policy == "stretch") {
    dims = sizes;
    return;
  }
  const std::optional<Scale> scale = common_scale(dims, sizes, policy == "not_larger");
  for (Dim& dim : dims) {
    // Rounds to the nearest size, halves up.
    dim = scale ? (rounded_product(dim.size(), {scale->odd, scale->exponent + 1}) + 1) / 2 : Dim::unknown();
  }
}

/// For a scale that the graph computes, such as one of a Concat of constants.
inline Dim scaled(const Dim& size, const Fraction& scale) {
  if (!scale.is_exact() || !scale.numerator.is_static() || scale.numerator.size() <= 0) return Dim::unknown();
  const int shift = std::countr_zero(static_cast<std::uint64_t>(scale.denominator));
  return scaled(size, scale_of(nearest_float(static_cast<std::uint64_t>(scale.numerator.size()), -shift)));
}

inline void resize_by_scales(const InferenceContext& node, std::size_t input, std::vector<Dim>& dims) {
  expect_flat(node, input, dims.size());
  if (const Tensor* scales = node.constant(input)) {
    const std::vector<std::uint64_t> bits = element_bits(*scales);
    for (std::size_t index = 0; index < dims.size(); ++index) dims[index] = scaled(dims[index], scale_of(bits[index]));
    return;
  }
  const std::optional<std::vector<Fraction>> scales = fractions(node, input);
  for (std::size_t index = 0; index < dims.size(); ++index) {
    dims[index] = scales ? scaled(dims[index], (*scales)[index]) : Dim::unknown();
  }
}

/// The shape of input 0. If that is unranked, the input `list`, which has an item for each axis, may tell its rank.
inline Shape ranked_by(const InferenceContext& node, std::size_t list) {
  if (node.shape(0).is_ranked() || !node.ints_attribute("axes").empty()) return node.shape(0);
  const Dim length = require_rank(node, list, 1)[0];
  if (!length.is_static() || std::cmp_greater(length.size(), limits::rank)) return Shape::unranked();
  return Shape::of_rank(static_cast<std::size_t>(length.size()));
}

/// Upsample, and the first Resize.
inline void upsample(InferenceContext& node) {
  enum_attribute(node, "mode", {"nearest", "linear"});
  if (const Attribute* attribute = node.attribute("scales")) {
    const std::span<const float> scales = attribute->as_floats();
    std::vector<Dim> dims = require_rank(node, 0, scales.size()).dims();
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      dims[axis] = scaled(dims[axis], scale_of(bits_of(scales[axis])));
    }
    return node.set_shape(0, dims);
  }
  const Shape input = ranked_by(node, 1);
  if (!input.is_ranked()) return node.set_shape(0, input);
  std::vector<Dim> dims = input.dims();
  resize_by_scales(node, 1, dims);
  node.set_shape(0, dims);
}

inline void check_modes(const InferenceContext& node) {
  enum_attribute(node, "mode", {"nearest", "linear", "cubic"});
  enum_attribute(node, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  if (node.version() >= 18) enum_attribute(node, "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  const std::string_view mapping =
      enum_attribute(node, "coordinate_transformation_mode",
                     {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                      "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  if ((mapping == "half_pixel_symmetric" && node.version() < 19) ||
      (mapping == "tf_half_pixel_for_nn" && node.version() >= 13)) {
    node.refuse_or_warn(ErrorCode::InvalidAttribute, {"attribute 'coordinate_transformation_mode' cannot be ",
                                                      quote(mapping), " in version ", node.version(), " of Resize"});
  }
}

/// An empty tensor stands for an absent one, as version 11 has no other way to leave out the scales.
inline Dim item_count(const InferenceContext& node, std::size_t input) {
  return node.has_input(input) ? node.shape(input).element_count() : Dim(0);
}

inline void resize(InferenceContext& node) {
  if (node.version() == 10) return upsample(node);
  check_modes(node);
  const Dim scales = item_count(node, 2);
  const Dim sizes = item_count(node, 3);
  if (scales.is_static() && sizes.is_static() && (scales == 0) == (sizes == 0)) {
    fail(ErrorCode::WrongArity, {"exactly one of ", node.input_name(2), " and ", node.input_name(3), " must be given"});
  }
  const bool by_scales = sizes == 0 || (scales.is_static() && scales != 0);
  const Shape input = ranked_by(node, by_scales ? 2 : 3);
  if (!input.is_ranked()) return node.set_shape(0, input);

  std::vector<std::size_t> axes = resolve_axes(node.ints_attribute("axes"), input.rank());
  if (axes.empty()) {
    for (std::size_t axis = 0; axis < input.rank(); ++axis) axes.push_back(axis);
  }
  if (node.string_attribute("coordinate_transformation_mode") == "tf_crop_and_resize") {
    expect_size(item_count(node, 1), 2 * axes.size(), "the length of the region of interest");
  }
  std::vector<Dim> resized;
  for (const std::size_t axis : axes) resized.push_back(input[axis]);
  if (by_scales) {
    resize_by_scales(node, 2, resized);
  } else {
    resize_to_sizes(node, resized);
  }
  std::vector<Dim> dims = input.dims();
  for (std::size_t index = 0; index < axes.size(); ++index) dims[axes[index]] = resized[index];
  node.set_shape(0, dims);
}

}  // namespace resizing

ONNXDET_API RuleTable resize_rules() {
  static constexpr RuleEntry rules[] = {
      {"Resize", resizing::resize, {.assumes = Assumption::FloatHoldsSize, .size_inputs = {2, 3}}},
      {"Upsample", resizing::upsample, {.assumes = Assumption::FloatHoldsSize, .size_inputs = {1}}},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
