// Operators that work element by element, and the arithmetic on followed values that goes with them.
#pragma once

#include <utility>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"
#include "onnxdet/infer/values.hpp"

namespace onnxdet::inline v1::detail {
namespace elementwise {

using Unary = Dim (*)(const Dim&);
using Binary = Dim (*)(const Dim&, const Dim&);
using OnFractions = Fraction (*)(const Fraction&, const Fraction&);

inline Dim truth(bool proven, bool refuted) { return proven || refuted ? Dim(proven ? 1 : 0) : Dim::unknown(); }

/// What sizes add or multiply up to is a size too, though its form may not show it.
inline Dim from_sizes(const Dim& result, const Dim& a, const Dim& b) {
  return bounds_of(a).low >= 0 && bounds_of(b).low >= 0 ? assume_size(result) : result;
}

inline Dim plus(const Dim& a, const Dim& b) { return from_sizes(a + b, a, b); }
inline Dim minus(const Dim& a, const Dim& b) { return a - b; }
inline Dim times(const Dim& a, const Dim& b) { return from_sizes(a * b, a, b); }
inline Dim divided(const Dim& a, const Dim& b) { return from_sizes(truncated_quotient(a, b), a, b); }
inline Dim smaller(const Dim& a, const Dim& b) { return from_sizes(minimum(a, b), a, b); }
inline Dim larger(const Dim& a, const Dim& b) { return maximum(a, b); }
inline Dim modulo(const Dim& a, const Dim& b) { return b == 0 ? Dim::unknown() : from_sizes(a - a / b * b, b, b); }
inline Dim remainder(const Dim& a, const Dim& b) { return a - truncated_quotient(a, b) * b; }

inline Dim power(const Dim& base, const Dim& exponent) {
  if (!exponent.is_static() || exponent.size() < 0 || exponent.size() > 32) return Dim::unknown();
  Dim result = 1;
  for (std::int64_t i = 0; i < exponent.size(); ++i) result = result * base;
  // Runtimes compute it in doubles.
  constexpr std::int64_t exact = std::int64_t{1} << 53;
  return bounds_of(result).low > exact || bounds_of(result).high < -exact ? Dim::unknown() : result;
}

inline bool below(const Dim& a, const Dim& b) { return proven_at_most(a, b) && proven_different(a, b); }

inline Dim equal(const Dim& a, const Dim& b) { return truth(proven_equal(a, b), proven_different(a, b)); }
inline Dim less(const Dim& a, const Dim& b) { return truth(below(a, b), proven_at_most(b, a)); }
inline Dim at_most(const Dim& a, const Dim& b) { return truth(proven_at_most(a, b), below(b, a)); }
inline Dim greater(const Dim& a, const Dim& b) { return less(b, a); }
inline Dim at_least(const Dim& a, const Dim& b) { return at_most(b, a); }
inline Dim both(const Dim& a, const Dim& b) { return truth(a == 1 && b == 1, a == 0 || b == 0); }
inline Dim either(const Dim& a, const Dim& b) { return truth(a == 1 || b == 1, a == 0 && b == 0); }
inline Dim just_one(const Dim& a, const Dim& b) { return 1 - equal(a, b); }

inline Dim negated(const Dim& a) { return 0 - a; }
inline Dim magnitude(const Dim& a) { return never_negative(a) ? a : maximum(a, 0 - a); }
inline Dim sign(const Dim& a) { return maximum(minimum(a, 1), -1); }
inline Dim rectified(const Dim& a) { return maximum(a, 0); }
inline Dim inverted(const Dim& a) { return 1 - a; }

inline Fraction fraction_sum(const Fraction& a, const Fraction& b) {
  return {a.numerator * b.denominator + b.numerator * a.denominator, a.denominator * b.denominator};
}
inline Fraction fraction_difference(const Fraction& a, const Fraction& b) {
  return fraction_sum(a, {0 - b.numerator, b.denominator});
}
inline Fraction fraction_product(const Fraction& a, const Fraction& b) {
  return {times(a.numerator, b.numerator), a.denominator * b.denominator};
}
inline Fraction fraction_quotient(const Fraction& a, const Fraction& b) {
  if (!b.numerator.is_static() || b.numerator.size() <= 0) return {Dim::unknown()};
  return {times(a.numerator, b.denominator), a.denominator * b.numerator.size()};
}

inline void same_shape(InferenceContext& node) { node.set_shape(0, node.shape(0)); }

inline void map(InferenceContext& node, Unary operation) {
  same_shape(node);
  std::optional<Elements> elements = followed(node, 0);
  if (!elements) return;
  for (Dim& element : *elements) element = operation(element);
  follow(node, 0, std::move(*elements));
}

inline Shape broadcast_inputs(InferenceContext& node) {
  Shape shape = node.shape(0);
  for (std::size_t input = 1; input < node.input_count(); ++input) {
    // The first versions of the variadic operators did not broadcast.
    if (node.version() == 6 && shape.is_ranked() && node.shape(input).is_ranked()) {
      require_rank(node, input, shape.rank());
      for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
        if (!proven_different(shape[axis], node.shape(input)[axis])) continue;
        fail(ErrorCode::ShapeMismatch,
             {"the shapes ", shape, " and ", node.shape(input), " must be equal; broadcasting needs opset 8"});
      }
    }
    if (shape != node.shape(input)) shape = broadcast(shape, node.shape(input));
  }
  node.set_shape(0, shape);
  return shape;
}

inline std::optional<Elements> followed_as(const InferenceContext& node, std::size_t input, const Shape& shape) {
  if (!is_small(shape)) return std::nullopt;
  const std::optional<Elements> elements = followed(node, input);
  if (!elements) return std::nullopt;
  return broadcast_elements(*elements, node.shape(input), shape);
}

inline void combine_fractions(InferenceContext& node, OnFractions operation) {
  if (!is_tiny_float(node.type(0)) || !is_tiny_float(node.type(1))) return;
  const auto left = fractions(node, 0);
  const auto right = fractions(node, 1);
  if (!left || !right || left->empty() || right->empty()) return;
  std::vector<Fraction> results;
  for (std::size_t i = 0; i < left->size() || i < right->size(); ++i) {
    const Fraction& a = (*left)[i % left->size()];
    const Fraction& b = (*right)[i % right->size()];
    Fraction result = a.is_exact() && b.is_exact() ? operation(a, b) : Fraction{Dim::unknown()};
    if (result.floor() * result.denominator == result.numerator) result = {result.floor()};
    results.push_back(std::move(result));
  }
  follow_fractions(node, results);
}

inline void combine(InferenceContext& node, Binary operation, OnFractions on_fractions = nullptr) {
  const Shape shape = broadcast_inputs(node);
  if (on_fractions != nullptr) combine_fractions(node, on_fractions);
  std::optional<Elements> results = followed_as(node, 0, shape);
  if (!results) return;
  for (std::size_t input = 1; input < node.input_count(); ++input) {
    const std::optional<Elements> next = followed_as(node, input, shape);
    if (!next) return;
    for (std::size_t i = 0; i < results->size(); ++i) (*results)[i] = operation((*results)[i], (*next)[i]);
  }
  follow(node, 0, std::move(*results));
}

inline void broadcasts(InferenceContext& node) { broadcast_inputs(node); }

inline void neg(InferenceContext& node) {
  map(node, negated);
  if (!is_tiny_float(node.type(0))) return;
  auto values = fractions(node, 0);
  if (!values) return;
  for (Fraction& value : *values) value.numerator = negated(value.numerator);
  follow_fractions(node, *values);
}

inline void floor_or_ceil(InferenceContext& node) {
  same_shape(node);
  auto values = fractions(node, 0);
  if (!values) return;
  for (Fraction& value : *values) {
    value = {from_sizes(node.operator_name() == "Floor" ? value.floor() : value.ceiling(), value.numerator, 1)};
  }
  follow_fractions(node, *values);
}

inline void mod(InferenceContext& node) {
  const bool like_fmod = bounded_attribute(node, "fmod", 0, 1) == 1;
  if (!like_fmod && is_floating(node.dtype(0))) {
    fail(ErrorCode::InvalidAttribute, {"attribute 'fmod' must be 1 for inputs of type ", node.dtype(0)});
  }
  combine(node, like_fmod ? remainder : modulo);
}

inline void where(InferenceContext& node) {
  const Shape shape = broadcast_inputs(node);
  std::optional<Elements> results = followed_as(node, 1, shape);
  if (!results) return;
  const std::optional<Elements> conditions = followed_as(node, 0, shape);
  const std::optional<Elements> others = followed_as(node, 2, shape);
  if (!conditions || !others) return;
  for (std::size_t i = 0; i < results->size(); ++i) {
    if ((*conditions)[i] == 1) continue;
    (*results)[i] = (*conditions)[i] == 0 || (*results)[i] == (*others)[i] ? (*others)[i] : Dim::unknown();
  }
  follow(node, 0, std::move(*results));
}

inline void clip(InferenceContext& node) {
  require_scalar(node, 1);
  require_scalar(node, 2);
  same_shape(node);
  std::optional<Elements> results = followed(node, 0);
  if (!results) return;
  for (const std::size_t input : {1U, 2U}) {
    if (!node.has_input(input)) continue;
    const std::optional<Elements> bound = followed(node, input);
    if (!bound) return;
    for (Dim& result : *results) result = (input == 1 ? larger : smaller)(result, bound->front());
  }
  follow(node, 0, std::move(*results));
}

/// The slope must not widen the input, but onnxruntime lets it.
inline void prelu(InferenceContext& node) {
  const Shape& input = node.shape(0);
  const Shape widened = broadcast(input, node.shape(1));
  bool widens = widened.is_ranked() && widened.rank() != input.rank();
  for (std::size_t axis = 0; widened.is_ranked() && !widens && axis < input.rank(); ++axis) {
    widens = proven_different(input[axis], widened[axis]);
  }
  if (widens) {
    node.refuse_or_warn(ErrorCode::ShapeMismatch,
                        {node.input_name(1), " has shape ", node.shape(1), ", which does not broadcast to ", input});
  }
  node.set_shape(0, widens ? widened : input);
}

inline void gelu(InferenceContext& node) {
  enum_attribute(node, "approximate", {"none", "tanh"});
  same_shape(node);
}

inline void bit_shift(InferenceContext& node) {
  enum_attribute(node, "direction", {"LEFT", "RIGHT"});
  broadcast_inputs(node);
}

inline DataType cast_target(const InferenceContext& node) {
  const std::optional<DataType> to = dtype_attribute(node, "to");
  if (!to) fail(ErrorCode::InvalidAttribute, {"attribute 'to' is 0, which names no element type"});
  return *to;
}

inline void cast_to(InferenceContext& node, DataType to) {
  enum_attribute(node, "round_mode", {"up", "down", "nearest"});
  const Type result{to, node.shape(0)};
  node.set_type(0, result);
  if (to == node.dtype(0)) {
    forward_values(node);
    return;
  }
  if (is_tiny_float(result) && node.dtype(0) != DataType::String && node.constant(0) != nullptr) {
    node.set_constant(0, node.constant(0)->cast(to));
    return;
  }
  const auto values = fractions(node, 0);
  if (!values) return;
  follow_fractions(node, *values);
  Elements elements;
  for (const Fraction& value : *values) {
    elements.push_back(to == DataType::Bool ? just_one(value.numerator, 0)
                                            : divided(value.numerator, value.denominator));
  }
  follow(node, 0, std::move(elements));
}

inline void bit_cast(InferenceContext& node) {
  const DataType to = cast_target(node);
  if (bit_width(to) != bit_width(node.dtype(0))) {
    fail(ErrorCode::TypeMismatch, {"cannot reinterpret ", node.dtype(0), " (", bit_width(node.dtype(0)), " bits) as ",
                                   to, " (", bit_width(to), " bits)"});
  }
  node.set_type(0, {to, node.shape(0)});
}

inline void identity(InferenceContext& node) {
  const Type& type = node.type(0);
  node.set_type(0, type);
  // A long list of Split sizes is not followed, but may be a constant.
  const bool list = type.is_tensor() && type.dtype() == DataType::Int64 && type.shape().is_static();
  if (list && node.constant(0) != nullptr) {
    node.set_constant(0, *node.constant(0));
  } else {
    forward_values(node);
  }
}

using Node = InferenceContext;

inline constexpr Traits pointwise{.elementwise = true};
inline constexpr Traits symmetric{.elementwise = true, .commutative = true};

inline constexpr RuleEntry rules[] = {
    {"Abs", [](Node& node) { map(node, magnitude); }, pointwise},
    {"Acos", same_shape, pointwise},
    {"Acosh", same_shape, pointwise},
    {"Add", [](Node& node) { combine(node, plus, fraction_sum); }, symmetric},
    {"And", [](Node& node) { combine(node, both); }, symmetric},
    {"Asin", same_shape, pointwise},
    {"Asinh", same_shape, pointwise},
    {"Atan", same_shape, pointwise},
    {"Atanh", same_shape, pointwise},
    {"BitCast", bit_cast, pointwise},
    {"BitShift", bit_shift, pointwise},
    {"BitwiseAnd", broadcasts, pointwise},
    {"BitwiseNot", same_shape, pointwise},
    {"BitwiseOr", broadcasts, pointwise},
    {"BitwiseXor", broadcasts, pointwise},
    {"Cast", [](Node& node) { cast_to(node, cast_target(node)); }, pointwise},
    {"CastLike", [](Node& node) { cast_to(node, node.dtype(1)); }, {.follows_any_operand = {0}}},
    {"Ceil", floor_or_ceil, pointwise},
    {"Celu", same_shape, pointwise},
    {"Clip", clip, pointwise},
    {"Cos", same_shape, pointwise},
    {"Cosh", same_shape, pointwise},
    {"Div", [](Node& node) { combine(node, divided, fraction_quotient); }, pointwise},
    {"Elu", same_shape, pointwise},
    {"Equal", [](Node& node) { combine(node, equal); }, symmetric},
    {"Erf", same_shape, pointwise},
    {"Exp", same_shape, pointwise},
    {"Floor", floor_or_ceil, pointwise},
    {"Gelu", gelu, pointwise},
    {"Greater", [](Node& node) { combine(node, greater); }, pointwise},
    {"GreaterOrEqual", [](Node& node) { combine(node, at_least); }, pointwise},
    {"HardSigmoid", same_shape, pointwise},
    {"HardSwish", same_shape, pointwise},
    {"Identity", identity, {.elementwise = true, .rearranges = true}},
    {"IsInf", same_shape, pointwise},
    {"IsNaN", same_shape, pointwise},
    {"LeakyRelu", same_shape, pointwise},
    {"Less", [](Node& node) { combine(node, less); }, pointwise},
    {"LessOrEqual", [](Node& node) { combine(node, at_most); }, pointwise},
    {"Log", same_shape, pointwise},
    {"Max", [](Node& node) { combine(node, larger); }, pointwise},
    {"Mean", broadcasts, pointwise},
    {"Min", [](Node& node) { combine(node, smaller); }, pointwise},
    {"Mish", same_shape, pointwise},
    {"Mod", mod, pointwise},
    {"Mul", [](Node& node) { combine(node, times, fraction_product); }, symmetric},
    {"Neg", neg, pointwise},
    {"Not", [](Node& node) { map(node, inverted); }, pointwise},
    {"Or", [](Node& node) { combine(node, either); }, symmetric},
    {"PRelu", prelu, pointwise},
    {"Pow", [](Node& node) { combine(node, power); }, {.elementwise = true, .follows_float_operand = InputSet::all()}},
    {"Reciprocal", same_shape, pointwise},
    {"Relu", [](Node& node) { map(node, rectified); }, pointwise},
    {"Round", same_shape, pointwise},
    {"Selu", same_shape, pointwise},
    {"Shrink", same_shape, pointwise},
    {"Sigmoid", same_shape, pointwise},
    {"Sign", [](Node& node) { map(node, sign); }, pointwise},
    {"Sin", same_shape, pointwise},
    {"Sinh", same_shape, pointwise},
    {"Softplus", same_shape, pointwise},
    {"Softsign", same_shape, pointwise},
    {"Sqrt", same_shape, pointwise},
    {"Sub", [](Node& node) { combine(node, minus, fraction_difference); }, pointwise},
    {"Sum", broadcasts, pointwise},
    {"Swish", same_shape, pointwise},
    {"Tan", same_shape, pointwise},
    {"Tanh", same_shape, pointwise},
    {"ThresholdedRelu", same_shape, pointwise},
    {"Where", where, {.elementwise = true, .chooses = true}},
    {"Xor", [](Node& node) { combine(node, just_one); }, symmetric},
};

}  // namespace elementwise

ONNXDET_API RuleTable elementwise_rules() { return elementwise::rules; }

}  // namespace onnxdet::inline v1::detail
