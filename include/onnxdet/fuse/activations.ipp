// Gelu, HardSwish and Swish. Each is its input times a gate, which is a function of a polynomial in that input.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "onnxdet/fuse/rules.hpp"
#include "onnxdet/ops/operators.hpp"

namespace onnxdet::inline v1::detail::fusing {
namespace activations {

/// The coefficients, from the constant one on.
using Cubic = std::array<Real, 4>;

inline constexpr int deepest_formula = 6;

inline std::optional<Cubic> times(const Cubic& a, const Cubic& b) {
  Cubic result{};
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= result.size()) return std::nullopt;
      result[i + j] = result[i + j] + a[i] * b[j];
    }
  }
  return result;
}

inline std::optional<Cubic> polynomial_in(const Pattern& pattern, const ValueView& x, const ValueView& value,
                                          int depth = deepest_formula) {
  if (value == x) return Cubic{0, 1};
  if (const std::optional<Real> number = pattern.number(value)) return Cubic{*number};
  const std::optional<NodeView> node = depth > 0 ? pattern.inner(value, "Add Div Mul Pow") : std::nullopt;
  const std::optional<Cubic> a = node ? polynomial_in(pattern, x, node->input(0), depth - 1) : std::nullopt;
  if (!node || !a) return std::nullopt;
  const std::optional<Real> number = pattern.number(node->input(1));
  if (node->is("Div")) return number ? times(*a, {1 / *number}) : std::nullopt;
  if (node->is("Pow")) {
    const std::optional<Cubic> square = number == 2 || number == 3 ? times(*a, *a) : std::nullopt;
    return square && number == 3 ? times(*square, *a) : square;
  }
  std::optional<Cubic> b = polynomial_in(pattern, x, node->input(1), depth - 1);
  if (!b || node->is("Mul")) return b ? times(*a, *b) : std::nullopt;
  for (std::size_t i = 0; i < a->size(); ++i) (*b)[i] = (*b)[i] + (*a)[i];
  return b;
}

/// `coefficient * x * (gate(argument) + offset)`
struct Gated {
  ValueView x;
  NodeView gate;
  Cubic argument;
  Real coefficient;
  Real offset;
};

inline std::optional<Gated> as_gated(const Pattern& pattern, std::string_view gates) {
  // The input may be a product itself, but it is no inner value, since the gate reads it too.
  const Product product = pattern.product_of(pattern.node);
  for (std::size_t position = 0; product.factors.size() == 2 && position < 2; ++position) {
    const ValueView& x = product.factors[position];
    const ValueView& rest = product.factors[1 - position];
    const std::optional<NodeView> sum = pattern.inner(rest, "Add");
    const WithNumber shifted = (sum ? pattern.with_number(*sum) : std::nullopt).value_or(WithNumber{rest, 0});
    const std::optional<NodeView> gate = pattern.inner(shifted.other, gates);
    const std::optional<Cubic> argument = gate ? polynomial_in(pattern, x, gate->input(0)) : std::nullopt;
    if (gate && argument) return Gated{x, *gate, *argument, product.coefficient, shifted.number};
  }
  return std::nullopt;
}

inline bool is_close(const Pattern& pattern, const Cubic& found, const Cubic& wanted) {
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!pattern.is_close(found[i], wanted[i])) return false;
  }
  return true;
}

/// The bounds of a Clip are attributes below opset 11, where there is no HardSwish anyway.
inline bool is_relu6(const Pattern& pattern, const NodeView& clip) {
  if (!clip.has_input(1) || !clip.has_input(2)) return pattern.real(clip, "min") == 0 && pattern.real(clip, "max") == 6;
  return pattern.number(clip.input(1)) == 0 && pattern.number(clip.input(2)) == 6;
}

}  // namespace activations

ONNXDET_API void fuse_gelu(Pattern& pattern) {
  using namespace activations;
  const std::optional<Gated> found = as_gated(pattern, "Erf Tanh");
  if (!found || found->offset != 1 || found->coefficient != 0.5) return;
  const bool is_exact = found->gate.is("Erf");
  const Real slope = is_exact ? 0.7071067811865476 : 0.7978845608028654;  // The roots of 1/2 and of 2/pi.
  if (!is_close(pattern, found->argument, {0, slope, 0, is_exact ? 0 : slope * 0.044715})) return;
  pattern.become("Gelu", 20, found->x, [&] {
    return is_exact ? op::Gelu(pattern.match[found->x]) : op::Gelu(pattern.match[found->x], {.approximate = "tanh"});
  });
}

ONNXDET_API void fuse_hard_swish(Pattern& pattern) {
  using namespace activations;
  const std::optional<Gated> found = as_gated(pattern, "Clip HardSigmoid");
  if (!found || found->offset != 0) return;
  const Real sixth = Real(1) / 6;
  const NodeView& gate = found->gate;
  const bool fits =
      gate.is("Clip")
          ? is_relu6(pattern, gate) && found->argument == Cubic{3, 1} && pattern.is_close(found->coefficient, sixth)
          : found->argument == Cubic{0, 1} && found->coefficient == 1 &&
                pattern.is_close(pattern.real(gate, "alpha"), sixth) && pattern.real(gate, "beta") == 0.5;
  if (fits) pattern.become("HardSwish", 14, found->x, [&] { return op::HardSwish(pattern.match[found->x]); });
}

ONNXDET_API void fuse_swish(Pattern& pattern) {
  using namespace activations;
  const std::optional<Gated> found = as_gated(pattern, "Sigmoid");
  if (!found || found->offset != 0 || found->coefficient != 1) return;
  const Real alpha = found->argument[1];
  if (found->argument != Cubic{0, alpha} || !alpha.is_finite()) return;
  pattern.become("Swish", 24, found->x,
                 [&] { return op::Swish(pattern.match[found->x], {.alpha = alpha.as_float()}); });
}

}  // namespace onnxdet::inline v1::detail::fusing
