// Computes a node on constants, where the specification leaves no doubt about a single bit of the result.
//
// Data is moved by `Tensor`'s lazy operations, and large arithmetic is lazy too, so a weight is read only when the
// model is saved. What is left out stays a node: transcendental functions, sums of floats, quantization, and any input
// for which the result is undefined, such as a division of integers by 0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/tensor.hpp"
#include "onnxdet/simplify/operation.hpp"

namespace onnxdet::inline v1::detail {

/// Up to so many elements, a tensor is read and computed at once.
inline constexpr std::uint64_t most_eager_elements = 1U << 14U;

/// A larger weight is read only when the model is saved, unless many folds are stacked on it.
inline constexpr std::uint64_t most_read_bytes = std::uint64_t{16} << 20U;

/// A lazy result that rests on more folds is computed at once, so that reading it takes bounded time and stack.
inline constexpr std::size_t most_lazy_steps = 16;

/// A node that its rule has checked.
struct Evaluation {
  const Operation& node;
  std::span<const std::optional<Tensor>> inputs;  ///< Empty where the node has none.
  std::span<const Type> results;                  ///< Static.
  bool rests_on_lazy_folds = false;

  bool has_input(std::size_t index) const { return index < inputs.size() && inputs[index]; }
  const Tensor& input(std::size_t index = 0) const { return inputs[index].value(); }
  const Shape& shape() const { return results.front().shape(); }
  DataType dtype() const { return results.front().dtype(); }
  std::uint64_t count() const { return static_cast<std::uint64_t>(shape().element_count().size()); }
  /// From the input or else the attribute. Empty if the node has neither.
  Integers list(std::string_view attribute, std::size_t index) const {
    if (has_input(index)) return integers_of(input(index));
    const Attribute* given = node.attribute(attribute);
    return given != nullptr ? Integers(given->as_ints().begin(), given->as_ints().end()) : Integers();
  }
};

/// A tensor for each result, or none at all.
using Evaluator = std::vector<Tensor> (*)(const Evaluation& evaluation);

struct EvaluatorRow {
  std::string_view op;
  Evaluator evaluate;
};

ONNXDET_API std::span<const EvaluatorRow> moving_evaluators();
ONNXDET_API std::span<const EvaluatorRow> computing_evaluators();
ONNXDET_API std::span<const EvaluatorRow> indexing_evaluators();

/// Null for an operator that is not folded.
inline Evaluator evaluator_of(std::string_view op) {
  for (const auto table : {moving_evaluators, computing_evaluators, indexing_evaluators}) {
    for (const EvaluatorRow& row : table()) {
      if (row.op == op) return row.evaluate;
    }
  }
  return nullptr;
}

/// Whether the result and all inputs are small enough to be held at once.
inline bool is_eager(const Evaluation& e) {
  const auto fits = [](const std::optional<Tensor>& input) {
    return !input || input->element_count() <= most_eager_elements;
  };
  return e.count() <= most_eager_elements && all_of(e.inputs, fits);
}

/// Element `i` of the result is element `position(i)` of `source`.
ONNXDET_API std::vector<Tensor> picked(const Evaluation& e, const Tensor& source,
                                       const std::function<std::size_t(std::uint64_t)>& position);

/// The product of floats, rounded once to the type of `tensor`, and lazy if that is large. `factors` broadcasts to it,
/// and has either as many elements or at most `most_eager_elements`.
ONNXDET_API Tensor scaled(const Tensor& tensor, const Tensor& factors);

/// Lazy if the tensor is large, and then read in bounded memory.
ONNXDET_API Tensor transposed(const Tensor& tensor, const Integers& axes);

/// For each element of the shape `to`, the position of the element of `from` that is repeated there.
ONNXDET_API std::size_t repeated_position(const Shape& from, const Shape& to, std::uint64_t position);

/// The same tensor, but such that what is made of it is lazy if it is large.
ONNXDET_API Tensor lazy_if_large(const Tensor& tensor);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/evaluate_arithmetic.ipp"
#include "onnxdet/simplify/evaluate_indexing.ipp"
#include "onnxdet/simplify/evaluate_movement.ipp"
#endif
