// Folds the nodes on constants that `simplify` leaves because their results must be rounded.
//
// Each is computed with the digits of a double and rounded once, so it is at least as near to the truth as a runtime's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/fuse/functions.hpp"
#include "onnxdet/fuse/rules.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/model/state.hpp"
#include "onnxdet/simplify/evaluate.hpp"

namespace onnxdet::inline v1::detail::fusing {
namespace rounding {

/// These bound the time and the memory of one fold.
inline constexpr std::uint64_t most_elements = 1U << 18U;
inline constexpr std::uint64_t most_products = 1U << 24U;
/// So far downstream is the search for a node that would make a rounding visible.
inline constexpr std::size_t most_followed = 256;

/// A step function turns a difference in the last bit into one of 1. T5 finds its position buckets so, with a Log.
inline bool reaches_step_function(const Pattern& pattern) {
  std::vector<ValueView> reached{pattern.node.output(0)};
  for (std::size_t i = 0; i < reached.size() && i < most_followed; ++i) {
    for (const NodeView& reader : reached[i].users()) {
      const Traits& traits = standard_traits(state_of(reader).data.operator_of(id_of(reader)));
      if (traits.reads_only_shape || !reader.has_output(0)) continue;
      const std::optional<Type> type = pattern.match.type(reader.output(0));
      if (!type || !type->is_tensor() || !is_floating(type->dtype()) ||
          is_among(reader.op(), "Ceil Floor Mod Range Resize Round Sign TopK"))
        return true;
      const bool passes_on = traits.elementwise || traits.rearranges || is_among(reader.op(), "Expand Gather Tile");
      if (passes_on && reached.size() < most_followed && !has_item(reached, reader.output(0)))
        reached.push_back(reader.output(0));
    }
  }
  return false;
}

struct Array {
  Shape shape;
  Reals elements;

  /// The element that stands at `position` once it is broadcast to `to`.
  const Real& at(const Shape& to, std::size_t position) const {
    return elements[repeated_position(shape, to, position)];
  }
};

class Computation {
 public:
  Computation(const Pattern& pattern, std::span<const Tensor> inputs, const Shape& result)
      : pattern_(pattern),
        node_(pattern.node),
        shape_(result),
        results_(static_cast<std::size_t>(result.element_count().size())) {
    for (const Tensor& input : inputs) inputs_.push_back({input.shape(), reals_of(input)});
  }

  /// Nothing if that is too much work, or if a number on either side is not finite.
  std::optional<Reals> run() && {
    const auto are_finite = [](const Reals& all) {
      return all_of(all, [](const Real& one) { return one.is_finite(); });
    };
    if (!all_of(inputs_, [&](const Array& input) { return are_finite(input.elements); }) || !compute())
      return std::nullopt;
    return are_finite(results_) ? std::optional(std::move(results_)) : std::nullopt;
  }

 private:
  bool compute() {
    if (node_.is("MatMul") || node_.is("Gemm")) return multiply();
    if (node_.is("LayerNormalization")) return normalize();
    if (node_.is("ReduceMean") || node_.is("ReduceSum")) return reduce();
    using Function = Real (*)(const Real&);
    constexpr std::pair<std::string_view, Function> functions[] = {
        {"Cos", cos},         {"Erf", erf}, {"Exp", exp},           {"Log", log},
        {"Sigmoid", sigmoid}, {"Sin", sin}, {"Softplus", softplus}, {"Tanh", tanh}};
    for (const auto& [name, function] : functions) {
      if (!node_.is(name)) continue;
      std::transform(inputs_[0].elements.begin(), inputs_[0].elements.end(), results_.begin(), function);
      return true;
    }
    for (std::size_t i = 0; i < results_.size(); ++i)
      results_[i] = pow(inputs_[0].at(shape_, i), inputs_[1].at(shape_, i));
    return true;
  }

  bool multiply() {
    const Array& a = inputs_[0];
    const Array& b = inputs_[1];
    if (a.shape.rank() < 2 || b.shape.rank() < 2) return false;
    const bool turns_a = pattern_.integer(node_, "transA") != 0;
    const bool turns_b = pattern_.integer(node_, "transB") != 0;
    const auto rows = static_cast<std::size_t>(shape_[-2].size());
    const auto columns = static_cast<std::size_t>(shape_[-1].size());
    const auto terms = static_cast<std::size_t>(a.shape[turns_a ? -2 : -1].size());
    if (std::uint64_t{results_.size()} * terms > most_products) return false;
    const auto batch_of = [](const Shape& shape) { return Shape(std::span(shape.dims()).first(shape.rank() - 2)); };
    const Shape batches[] = {batch_of(a.shape), batch_of(b.shape), batch_of(shape_)};
    const Real alpha = node_.is("Gemm") ? pattern_.real(node_, "alpha") : 1;
    const Real beta = pattern_.real(node_, "beta");
    for (std::size_t i = 0; i < results_.size(); ++i) {
      const std::size_t row = i / columns % rows;
      const std::size_t column = i % columns;
      const Real* left = &a.elements[repeated_position(batches[0], batches[2], i / columns / rows) * rows * terms];
      const Real* right = &b.elements[repeated_position(batches[1], batches[2], i / columns / rows) * terms * columns];
      Real sum;
      for (std::size_t k = 0; k < terms; ++k)
        sum = sum + left[turns_a ? k * rows + row : row * terms + k] *
                        right[turns_b ? column * terms + k : k * columns + column];
      results_[i] = inputs_.size() > 2 ? alpha * sum + beta * inputs_[2].at(shape_, i) : alpha * sum;
    }
    return true;
  }

  bool normalize() {
    const std::size_t axis = axis_from_front(pattern_.integer(node_, "axis"), shape_.rank());
    const auto width = static_cast<std::size_t>(Shape(std::span(shape_.dims()).subspan(axis)).element_count().size());
    const Real epsilon = pattern_.real(node_, "epsilon");
    for (std::size_t first = 0; first < results_.size(); first += width) {
      const std::span<const Real> row = std::span(inputs_[0].elements).subspan(first, width);
      Real mean;
      Real variance;
      for (const Real& x : row) mean = mean + x / width;
      for (const Real& x : row) variance = variance + (x - mean) * (x - mean) / width;
      const Real deviation = sqrt(variance + epsilon);
      for (std::size_t i = first; i < first + width; ++i) {
        results_[i] = (row[i - first] - mean) / deviation * inputs_[1].at(shape_, i) +
                      (inputs_.size() > 2 ? inputs_[2].at(shape_, i) : 0);
      }
    }
    return true;
  }

  bool reduce() {
    const Array& x = inputs_[0];
    Integers axes = pattern_.list(node_, "axes", 1).value_or(Integers());
    if (axes.empty() && pattern_.integer(node_, "noop_with_empty_axes") == 0) axes = first_integers(x.shape.rank());
    std::vector<Dim> kept = x.shape.dims();
    for (const std::int64_t axis : axes) kept[axis_from_front(axis, kept.size())] = 1;
    const Shape groups = kept;
    const Real terms = node_.is("ReduceMean") ? x.elements.size() / results_.size() : 1;
    for (std::size_t i = 0; i < x.elements.size(); ++i) {
      Real& sum = results_[repeated_position(groups, x.shape, i)];
      sum = sum + x.elements[i] / terms;
    }
    return true;
  }

  const Pattern& pattern_;
  const NodeView& node_;
  const Shape& shape_;
  std::vector<Array> inputs_;
  Reals results_;
};

}  // namespace rounding

ONNXDET_API void fold_with_rounding(Pattern& pattern) {
  using namespace rounding;
  std::vector<Tensor> inputs;
  std::uint64_t room = most_eager_elements;
  for (const ValueView& value : pattern.node.inputs()) {
    const std::optional<Tensor> input = pattern.constant(value);
    if (!input || input->element_count() == 0 || input->element_count() > most_elements) return;
    inputs.push_back(*input);
    if (value.users().size() == 1) room += input->element_count();
  }
  const Shape shape = pattern.shape(pattern.node.output(0));
  const Dim count = shape.is_static() ? shape.element_count() : Dim::unknown();
  if (!is_floating(pattern.dtype()) || pattern.node.output_count() > 1 || !count.is_static()) return;
  if (static_cast<std::uint64_t>(count.size()) > room || reaches_step_function(pattern)) return;
  const std::optional<Reals> results = Computation(pattern, inputs, shape).run();
  // A runtime may compute a stretch of float16 nodes in float, where the result would still be in range.
  const auto fits = [&](const Real& result) { return encode(result.number(), pattern.dtype()).fit != Fit::Overflow; };
  if (!results || !all_of(*results, fits)) return;
  pattern.match.replace(
      {pattern.match.builder().add_initializer("folded", tensor_from_reals(pattern.dtype(), shape, *results))});
}

}  // namespace onnxdet::inline v1::detail::fusing
