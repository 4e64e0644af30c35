// Operators that interpolate: Resize and its forerunner Upsample, GridSample and RoiAlign.
#pragma once

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/infer/common.hpp"
#include "onnxdet/lower/adapt.hpp"
#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail {
namespace sampling_adapters {

inline constexpr std::string_view coordinates = "coordinate_transformation_mode";
// Resize's inputs from opset 11 on.
inline constexpr std::size_t roi = 1;
inline constexpr std::size_t scales = 2;
inline constexpr std::size_t sizes = 3;

/// What the scales may do. Anything, if they are not constant.
struct Scaling {
  bool shrinks = true;
  bool grows = true;
  bool is_whole = false;
};

inline Scaling scaling_of(const Tensor* factors) {
  if (factors == nullptr) return {};
  Scaling scaling{false, false, true};
  // Positive floats are ordered as their bits are.
  const std::uint64_t one = bits_of(1.0F);
  for (const std::uint64_t bits : element_bits(*factors)) {
    scaling.shrinks = scaling.shrinks || bits < one;
    scaling.grows = scaling.grows || bits > one;
    scaling.is_whole = scaling.is_whole && encode(decode(DataType::Float, bits), DataType::Int32).fit == Fit::Exact;
  }
  return scaling;
}

inline ValueId resize_from_corner(Rewrite& node, ValueId x, ValueId factors, std::string_view rounding) {
  const Attribute* mode = node.attribute("mode");
  return node.op(
      "Resize", {x, ValueId::none, factors},
      {{coordinates, "asymmetric"}, mode != nullptr ? *mode : node.value_of("mode"), {"nearest_mode", rounding}});
}

inline void upsample_as_resize(Rewrite& node) {
  node.replace(node.target() == 10 ? node.emitter.emit("Resize", node.call.inputs, node.call.attributes, 1)
                                   : std::vector{resize_from_corner(node, node.input(0), node.input(1), "floor")});
}

inline void resize_as_upsample(Rewrite& node) {
  const Tensor factors = node.require_constant(1);
  if (scaling_of(&factors).shrinks) node.refuse({"that shrinks"});
  node.replace(adapt(node.emitter, {"Upsample", node.call.inputs, node.call.attributes}, 9));
}

/// Opset 10 finds the nearest element by rounding up on an axis that shrinks, and down on one that grows.
inline void state_sampling(Rewrite& node) {
  const ValueId x = node.input(0);
  const ValueId factors = node.input(1);
  const Scaling scaling = scaling_of(node.constant(1));
  if (node.string_attribute("mode") != "nearest" || !scaling.shrinks || !scaling.grows) {
    node.replace({resize_from_corner(node, x, factors, scaling.shrinks ? "ceil" : "floor")});
    return;
  }
  const ValueId one = node.emitter.literal(Tensor::scalar(1.0F));
  const ValueId shrunk = resize_from_corner(node, x, node.op("Min", {factors, one}), "ceil");
  node.replace({resize_from_corner(node, shrunk, node.op("Max", {factors, one}), "floor")});
}

/// Sizes that are whole multiples of static ones can be said as scales without rounding.
inline ValueId scales_for_sizes(Rewrite& node) {
  Integers factors = integers_of(node.require_constant(sizes));
  for (std::size_t i = 0; i < factors.size(); ++i) {
    const Dim from = node.dim(node.input(0), static_cast<std::int64_t>(i));
    if (!from.is_static() || from == 0 || factors[i] % from.size() != 0) node.refuse({"with input 'sizes'"});
    factors[i] /= from.size();
  }
  return node.emitter.literal(Tensor::of(factors).cast(DataType::Float));
}

inline ValueId given_scales(const Rewrite& node) {
  if (!node.has_input(scales)) fail(ErrorCode::WrongArity, {"either 'scales' or 'sizes' is required"});
  return node.input(scales);
}

inline void require_old_sampling(Rewrite& node) {
  const ValueId factors = node.has_input(sizes) ? scales_for_sizes(node) : given_scales(node);
  const Scaling scaling = scaling_of(node.emitter.known(factors));
  const std::string mode = node.string_attribute("mode");
  const std::string grid = node.string_attribute(coordinates);
  const std::string rounding = node.string_attribute("nearest_mode");
  if (mode == "cubic") node.refuse({"with mode 'cubic'"});
  // Around the centres of elements, a whole factor repeats each of them just as the old rule does.
  const bool repeats = mode == "nearest" && scaling.is_whole && rounding.starts_with("round") &&
                       (grid == "half_pixel" || grid == "pytorch_half_pixel");
  if (!repeats && grid != "asymmetric") node.refuse({"with ", coordinates, " ", quote(grid)});
  const bool rounds_alike = (rounding == "floor" && !scaling.shrinks) || (rounding == "ceil" && !scaling.grows);
  if (!repeats && mode == "nearest" && !rounds_alike)
    node.refuse({"with nearest_mode ", quote(rounding), " and these scales"});
  node.call.inputs = {node.input(0), factors};
  node.call.attributes = {{"mode", mode}};
}

inline void fill_with_empty_tensors(Rewrite& node) {
  for (const std::size_t index : {roi, scales}) {
    if (!node.has_input(index)) node.set_input(index, node.emitter.literal(Tensor::of(std::span<const float>())));
  }
}

inline void leave_out_empty_tensors(Rewrite& node) {
  const std::string grid = node.string_attribute(coordinates);
  if (grid != "tf_crop_and_resize") node.set_input(roi, ValueId::none);
  if (node.has_input(sizes)) node.set_input(node.dim(node.input(sizes), 0) == 0 ? sizes : scales, ValueId::none);
  if (grid != "tf_half_pixel_for_nn") return;
  // That grid lies half an element after `half_pixel`, which another rounding can make up for.
  const std::string rounding = node.string_attribute("nearest_mode");
  if (node.string_attribute("mode") != "nearest" || (rounding != "floor" && rounding != "round_prefer_floor")) {
    node.refuse({"with ", coordinates, " ", quote(grid), " and this rounding"});
  }
  node.set({coordinates, "half_pixel"});
  node.set({"nearest_mode", rounding == "floor" ? "round_prefer_ceil" : "ceil"});
}

inline void resize_all_axes(Rewrite& node) {
  if (node.attribute("axes") == nullptr) return;
  const ValueId x = node.input(0);
  const std::size_t rank = node.rank(x);
  const std::vector<std::size_t> axes = resolve_axes(node.value_of("axes").as_ints(), rank);
  if (node.has_input(sizes)) {
    Integers kept(rank, 0);
    bool is_static = true;
    for (std::size_t i = 0; i < rank; ++i) {
      const Dim size = node.dim(x, static_cast<std::int64_t>(i));
      if (size.is_static()) kept[i] = size.size();
      is_static = is_static && (size.is_static() || has_item(axes, i));
    }
    node.set_input(
        sizes, spread(node, node.input(sizes), axes, is_static ? node.integers(kept) : node.op("Shape", {x}), rank));
  } else {
    const ValueId ones = node.emitter.literal(Tensor::of(Integers(rank, 1)).cast(DataType::Float));
    node.set_input(scales, spread(node, given_scales(node), axes, ones, rank));
  }
  if (node.has_input(roi) && node.string_attribute(coordinates) == "tf_crop_and_resize") {
    Integers whole(rank, 0);
    whole.resize(2 * rank, 1);
    const ValueId rest = node.literal_like(Tensor::of(whole), node.input(roi));
    node.set_input(roi, spread(node, node.input(roi), starts_and_ends(axes, rank), rest, 2 * rank));
  }
  node.drop("axes");
}

inline void refuse_symmetric_grid(Rewrite& node) {
  if (node.string_attribute(coordinates) == "half_pixel_symmetric")
    node.refuse({"with ", coordinates, " 'half_pixel_symmetric'"});
}

inline void grid_sample_down(Rewrite& node) {
  if (node.rank(node.input(0)) != 4) node.refuse({"on other than two spatial axes"});
  const std::string mode = node.string_attribute("mode");
  if (mode == "linear" || mode == "cubic") node.set({"mode", "bi" + mode});
}

inline void grid_sample_up(Rewrite& node) {
  const std::string mode = node.string_attribute("mode");
  if (mode.starts_with("bi")) node.set({"mode", mode.substr(2)});
}

inline void roi_align_down(Rewrite& node) {
  if (node.string_attribute(coordinates) != "output_half_pixel") node.refuse({"with ", coordinates, " 'half_pixel'"});
  node.drop(coordinates);
}

inline void roi_align_up(Rewrite& node) { node.set({coordinates, "output_half_pixel"}); }

inline constexpr Change changes[] = {
    {10, "Resize", resize_as_upsample},
    {10, "Upsample", nullptr, upsample_as_resize},
    {11, "Resize", require_old_sampling, state_sampling},
    {13, "Resize", fill_with_empty_tensors, leave_out_empty_tensors},
    {16, "RoiAlign", roi_align_down, roi_align_up},
    {18, "Resize", resize_all_axes},
    {19, "Resize", refuse_symmetric_grid},
    {20, "GridSample", grid_sample_down, grid_sample_up},
};

}  // namespace sampling_adapters

ONNXDET_API ChangeTable sampling_changes() { return sampling_adapters::changes; }

}  // namespace onnxdet::inline v1::detail
