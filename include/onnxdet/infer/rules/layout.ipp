// Operators that rearrange, repeat or pad a whole tensor.
#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/common.hpp"
#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"
#include "onnxdet/infer/values.hpp"

namespace onnxdet::inline v1::detail {
namespace layout {

inline Dim product(std::span<const Dim> dims) {
  Dim result = 1;
  for (const Dim& dim : dims) result = result * dim;
  return result;
}

/// Works out a Reshape. Sizes on both sides cancel first, so that unknown or unwieldy ones do not spoil the rest.
class Reshaping {
 public:
  Reshaping(const InferenceContext& node, const Elements& target)
      : node_(node), input_(node.shape(0)), target_(target) {}

  Shape result() {
    Shape::of_rank(target_.size());  // Refuses an endless target before any work.
    read_target();
    if (!input_.is_ranked()) return dims_;
    cancel();
    const Dim have = product(from_);
    const Dim want = product(to_);
    if (open_.empty() && proven_different(have, want)) refuse_count();
    if (open_.size() != 1) return dims_;
    const bool literal = target_[open_[0]] == -1;
    // Beside an empty axis, a size given at run time could be anything.
    if (want == 0 || (!literal && may_be_empty_)) return dims_;
    if (have.is_static() && want.is_static() && have.size() % want.size() != 0) refuse_count();
    dims_[open_[0]] = as_size(have / want, "a size");
    return dims_;
  }

 private:
  [[noreturn]] void refuse(std::string_view reason) const { fail(ErrorCode::ShapeMismatch, {describe(), reason}); }

  std::string describe() const {
    std::string sizes;
    for (const Dim& size : target_) sizes += text({sizes.empty() ? "" : ",", size});
    return text({"cannot reshape ", input_, " to [", sizes, "]: "});
  }

  void refuse_count() const {
    const std::string_view reason = "the numbers of elements differ";
    if (input_.is_static() && input_.element_count() != 0) refuse(reason);
    node_.refuse_or_warn(ErrorCode::ShapeMismatch, {describe(), reason});  // It runs if a size that cancelled is 0.
  }

  void read_target() {
    const bool zero_is_size = node_.int_attribute("allowzero") != 0;
    const auto wildcards = std::count(target_.begin(), target_.end(), -1);
    if (wildcards > 1) refuse("at most one size may be -1");
    for (std::size_t axis = 0; axis < target_.size(); ++axis) {
      const Dim& size = target_[axis];
      if (bounds_of(size).high < -1) refuse("a size is below -1");
      if (size == 0 && !zero_is_size) {
        if (input_.is_ranked() && axis >= input_.rank()) refuse("a 0 copies an axis that the input lacks");
        dims_.push_back(input_.is_ranked() ? input_[axis] : Dim::unknown());
        copied_ |= std::uint64_t{1} << axis;
      } else if (size != -1 && !size.is_unknown() && (wildcards == 1 || never_negative(size))) {
        if (size == 0 && wildcards == 1) refuse("with allowzero, -1 cannot stand beside 0");
        // The one assumption: a symbolic size is not 0, which would copy the input's.
        dims_.push_back(without_assumption(size));
      } else {
        dims_.push_back(Dim::unknown());
        open_.push_back(axis);
        continue;
      }
      if (size == 0 || zero_is_size) may_be_empty_ = may_be_empty_ || bounds_of(dims_.back()).low < 1;
    }
  }

  bool is_copied(std::size_t axis) const { return (copied_ >> axis & 1U) != 0; }

  void cancel() {
    for (std::size_t axis = 0; axis < input_.rank(); ++axis) {
      if (!is_copied(axis)) from_.push_back(input_[axis]);
    }
    for (std::size_t axis = 0; axis < dims_.size(); ++axis) {
      if (is_copied(axis) || has_item(open_, axis)) continue;
      const auto same = dims_[axis].is_symbolic() ? std::find(from_.begin(), from_.end(), dims_[axis]) : from_.end();
      if (same == from_.end()) {
        to_.push_back(dims_[axis]);
      } else {
        from_.erase(same);
      }
    }
  }

  const InferenceContext& node_;
  const Shape& input_;
  const Elements& target_;
  std::vector<Dim> dims_;
  std::vector<std::size_t> open_;  ///< The axes whose size the target does not give.
  std::uint64_t copied_ = 0;
  bool may_be_empty_ = false;
  std::vector<Dim> from_;
  std::vector<Dim> to_;
};

inline void keep_values(InferenceContext& node, const Shape& shape) {
  node.set_shape(0, shape);
  forward_values(node);
}

inline void reshape(InferenceContext& node) {
  const std::optional<Elements> target = list_input(node, 1);
  // Given another number than 0 or 1, onnxruntime copies a size where onnx's inference does not.
  const bool is_disputed = !flag_attribute(node, "allowzero") && node.int_attribute("allowzero") != 0;
  keep_values(node, target && !is_disputed ? Reshaping(node, *target).result() : Shape::unranked());
}

inline void flatten(InferenceContext& node) {
  const std::int64_t axis = node.int_attribute("axis");
  if (!node.shape(0).is_ranked()) return node.set_shape(0, {axis == 0 ? 1 : Dim::unknown(), Dim::unknown()});
  const std::span<const Dim> dims = node.shape(0).dims();
  const auto rank = static_cast<std::int64_t>(dims.size());
  // The cut may also come after the last axis.
  if (axis < -rank || axis > rank) {
    fail(ErrorCode::ShapeMismatch, {"axis ", axis, " is outside the range [", -rank, ", ", rank, "] of rank ", rank});
  }
  const auto cut = static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
  keep_values(node, {product(dims.first(cut)), product(dims.subspan(cut))});
}

inline Shape squeezed(const InferenceContext& node) {
  const Shape& input = node.shape(0);
  const std::optional<Elements> axes = list_operand(node, "axes", 1);
  if (!input.is_ranked() || !axes) return Shape::unranked();
  const auto numbers = numbers_of(axes);
  if (!numbers) return axes->size() <= input.rank() ? Shape::of_rank(input.rank() - axes->size()) : Shape::unranked();
  const std::uint64_t mask = axis_mask(node, *numbers, input.rank());
  std::vector<Dim> dims;
  for (std::size_t axis = 0; axis < input.rank(); ++axis) {
    const bool stays = mask == 0 || (mask >> axis & 1U) != 0 ? proven_different(input[axis], 1) : true;
    if (stays && (mask >> axis & 1U) != 0) {
      fail(ErrorCode::ShapeMismatch, {"cannot squeeze axis ", axis, " of ", input, ": its size is not 1"});
    }
    // Without axes, the rank hangs on each size. Runtimes also disagree on whether an empty list means all or none.
    const bool listed = node.has_input(1) || node.attribute("axes") != nullptr;
    if (!stays && mask == 0 && (input[axis] != 1 || listed)) return Shape::unranked();
    if (stays) dims.push_back(input[axis]);
  }
  return dims;
}

inline void squeeze(InferenceContext& node) { keep_values(node, squeezed(node)); }

inline void unsqueeze(InferenceContext& node) {
  const Shape& input = node.shape(0);
  const std::optional<Elements> axes = list_operand(node, "axes", 1);
  if (!input.is_ranked() || !axes) return node.set_shape(0, Shape::unranked());
  std::vector<Dim> dims = Shape::of_rank(input.rank() + axes->size()).dims();
  if (const auto numbers = numbers_of(axes)) {
    for (const std::size_t axis : resolve_axes(*numbers, dims.size())) dims[axis] = 1;
    auto next = input.begin();
    for (Dim& dim : dims) {
      if (dim.is_unknown()) dim = *next++;
    }
  }
  keep_values(node, dims);
}

inline void transpose(InferenceContext& node) {
  const std::span<const std::int64_t> perm = node.ints_attribute("perm");
  if (!node.shape(0).is_ranked() && perm.empty()) return node.set_shape(0, Shape::unranked());
  const Shape input = node.shape(0).is_ranked() ? node.shape(0) : Shape::of_rank(perm.size());
  if (!perm.empty() && perm.size() != input.rank()) {
    fail(ErrorCode::ShapeMismatch, {"attribute 'perm' has ", perm.size(), " axes, but the input has shape ", input});
  }
  for (const std::int64_t axis : perm) {
    if (axis < 0 || std::cmp_greater_equal(axis, perm.size())) {
      fail(ErrorCode::ShapeMismatch,
           {"attribute 'perm' has axis ", axis, ", outside the range [0, ", perm.size() - 1, "]"});
    }
  }
  std::vector<std::size_t> order = resolve_axes(perm, input.rank(), "attribute 'perm'");
  for (std::size_t axis = input.rank(); perm.empty() && axis-- > 0;) order.push_back(axis);
  std::vector<Dim> dims;
  for (const std::size_t axis : order) dims.push_back(input[axis]);
  node.set_shape(0, dims);

  const std::optional<Elements> elements = followed(node, 0);
  if (!elements) return;
  const std::vector<std::int64_t> before = strides_of(input);
  std::vector<std::int64_t> strides;
  for (const std::size_t axis : order) strides.push_back(before[axis]);
  follow(node, 0, strided(*elements, dims, strides));
}

inline void expand(InferenceContext& node) {
  const Shape shape = broadcast(node.shape(0), shape_input(node, 1));
  node.set_shape(0, shape);
  const std::optional<Elements> elements = followed(node, 0);
  if (elements && is_small(shape)) follow(node, 0, broadcast_elements(*elements, node.shape(0), shape));
}

inline void tile(InferenceContext& node) {
  const Shape& input = node.shape(0);
  const Shape repeats = shape_input(node, 1);
  if (!input.is_ranked() || !repeats.is_ranked()) {
    const Shape& ranked = input.is_ranked() ? input : repeats;
    return node.set_shape(0, ranked.is_ranked() ? Shape::of_rank(ranked.rank()) : ranked);
  }
  if (repeats.rank() != input.rank()) {
    fail(ErrorCode::ShapeMismatch, {"expected one repeat for each axis of ", input, ", but got ", repeats});
  }
  std::vector<Dim> dims;
  for (std::size_t axis = 0; axis < input.rank(); ++axis) dims.push_back(input[axis] * repeats[axis]);
  node.set_shape(0, dims);

  const std::optional<Elements> elements = followed(node, 0);
  if (!elements || input.rank() != 1 || !is_small(repeats) || !is_small(dims)) return;
  follow(node, 0, broadcast_elements(*elements, input, {repeats[0], input[0]}));
}

/// The axes in a list, or all of them if the node has no list. Nothing if they are not known.
inline std::optional<std::vector<std::size_t>> axes_or_all(const InferenceContext& node, std::size_t input) {
  const std::size_t rank = node.shape(0).rank();
  if (!node.has_input(input) && node.attribute("axes") == nullptr) {
    std::vector<std::size_t> all;
    for (std::size_t axis = 0; axis < rank; ++axis) all.push_back(axis);
    return all;
  }
  const auto numbers = numbers_of(list_operand(node, "axes", input));
  if (!numbers) return std::nullopt;
  return resolve_axes(*numbers, rank);
}

inline void pad(InferenceContext& node) {
  if (enum_attribute(node, "mode", {"constant", "reflect", "edge", "wrap"}) == "wrap" && node.version() < 19) {
    node.refuse_or_warn(ErrorCode::InvalidAttribute, {"attribute 'mode' is 'wrap', which needs opset 19"});
  }
  require_scalar(node, 2);
  const Shape& input = node.shape(0);
  const std::optional<Elements> pads = list_operand(node, "pads", 1);
  if (!input.is_ranked())
    return node.set_shape(0, pads && !node.has_input(3) ? Shape::of_rank(pads->size() / 2) : input);
  const auto axes = axes_or_all(node, 3);
  if (!axes) return node.set_shape(0, Shape::of_rank(input.rank()));
  if (pads && pads->size() != 2 * axes->size()) {
    fail(ErrorCode::ShapeMismatch,
         {"expected ", 2 * axes->size(), " pads for ", axes->size(), " axes of ", input, ", but got ", pads->size()});
  }
  std::vector<Dim> dims = input.dims();
  for (std::size_t i = 0; i < axes->size(); ++i) {
    Dim& dim = dims[(*axes)[i]];
    dim = pads ? as_size(dim + (*pads)[i] + (*pads)[i + axes->size()], "a padded size") : Dim::unknown();
  }
  node.set_shape(0, dims);
}

inline void center_crop_pad(InferenceContext& node) {
  const Shape& input = node.shape(0);
  const Shape sizes = shape_input(node, 1);
  if (!input.is_ranked()) return node.set_shape(0, input);
  const std::vector<std::size_t> axes = axes_or_all(node, 2).value_or(std::vector<std::size_t>());
  if (sizes.is_ranked() && sizes.rank() != axes.size()) {
    fail(ErrorCode::ShapeMismatch, {"expected sizes for ", axes.size(), " axes of ", input, ", but got ", sizes});
  }
  std::vector<Dim> dims = input.dims();
  for (std::size_t i = 0; i < axes.size(); ++i) dims[axes[i]] = sizes.is_ranked() ? sizes[i] : Dim::unknown();
  node.set_shape(0, dims);
}

inline void depth_to_space(InferenceContext& node) {
  enum_attribute(node, "mode", {"DCR", "CRD"});
  const Shape input = require_rank(node, 0, 4);
  const Dim block = bounded_attribute(node, "blocksize", 1);
  node.set_shape(0, {input[0], divide_evenly(input[1], block * block, "the number of channels"), input[2] * block,
                     input[3] * block});
}

inline void space_to_depth(InferenceContext& node) {
  const Shape input = require_rank(node, 0, 4);
  const Dim block = bounded_attribute(node, "blocksize", 1);
  node.set_shape(0, {input[0], input[1] * block * block, divide_evenly(input[2], block, "the height"),
                     divide_evenly(input[3], block, "the width")});
}

inline void trilu(InferenceContext& node) {
  require_scalar(node, 1);
  expect_rank_in(node, 0, 2);
  node.set_shape(0, node.shape(0));
}

inline void reverse_sequence(InferenceContext& node) {
  const std::int64_t batch = node.int_attribute("batch_axis");
  const std::int64_t time = node.int_attribute("time_axis");
  if (std::min(batch, time) != 0 || std::max(batch, time) != 1) {
    fail(ErrorCode::InvalidAttribute,
         {"attributes 'batch_axis' and 'time_axis' must be 0 and 1 in either order, but are ", batch, " and ", time});
  }
  expect_shape(node, 1, {expect_rank_in(node, 0, 2) ? node.shape(0)[batch] : Dim::unknown()});
  node.set_shape(0, node.shape(0));
}

inline constexpr RuleEntry rules[] = {
    {"CenterCropPad", center_crop_pad, {.size_inputs = {1}}},
    {"DepthToSpace", depth_to_space},
    {"Expand", expand, {.size_inputs = {1}}},
    {"Flatten", flatten, {.rearranges = true, .only_reshapes = true}},
    {"Pad", pad, {.axes = {AxisOperand::List, 3}, .size_inputs = {1, 3}}},
    {"Reshape", reshape, {.rearranges = true, .only_reshapes = true, .zero_copies_size = true, .size_inputs = {1}}},
    {"ReverseSequence", reverse_sequence},
    {"SpaceToDepth", space_to_depth},
    {"Squeeze", squeeze, {.rearranges = true, .only_reshapes = true, .size_inputs = {1}}},
    {"Tile", tile, {.size_inputs = {1}}},
    {"Transpose", transpose, {.rearranges = true}},
    {"Trilu", trilu},
    {"Unsqueeze", unsqueeze, {.rearranges = true, .only_reshapes = true, .size_inputs = {1}}},
};

}  // namespace layout

ONNXDET_API RuleTable layout_rules() { return layout::rules; }

}  // namespace onnxdet::inline v1::detail
