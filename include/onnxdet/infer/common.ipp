#pragma once

#include <string>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/common.hpp"

namespace onnxdet::inline v1::detail {
namespace broadcasting {

/// Of two forms of one size, the more useful. The choice does not depend on their order.
inline const Dim& plainer(const Dim& a, const Dim& b) {
  if (a.is_static() || b.is_unknown()) return a;
  if (b.is_static() || a.is_unknown()) return b;
  if (a.is_symbol() != b.is_symbol()) return a.is_symbol() ? a : b;
  if (a.expression().size() != b.expression().size()) return a.expression().size() < b.expression().size() ? a : b;
  return a.expression() < b.expression() ? a : b;
}

/// The sizes whose broadcast `dim` is, if it has the form that `symbolic` falls back on; otherwise `dim` alone.
inline std::vector<Dim> sources(const Dim& dim) {
  const Polynomial terms = terms_of(dim);
  if (terms.size() != 1 || terms[0].coefficient != 1 || terms[0].factors.size() != 2) return {dim};
  const Expression& largest = *Expression::of(terms[0].factors[0]);
  if (largest.kind != Expression::Kind::Maximum) return {dim};
  Dim none_empty = 1;
  for (const Dim& operand : largest.operands) none_empty = minimum(none_empty, operand);
  return none_empty == terms[0].factors[1] ? largest.operands : std::vector<Dim>{dim};
}

/// Whether `other` is 1 whenever `size` is, as `min(S,512)` is with `S`, and `B` with `B*H`.
inline bool leads(const Dim& size, const Dim& other) {
  if (!size.is_symbol()) return size / other * other == size;
  return other.substitute([&size](std::string_view name) {
    return name == size.expression() ? Dim(1) : Expression::symbol(name);
  }) == 1;
}

/// In a run that succeeds the sizes are equal or one is 1. The result is the larger, except that 1 against 0 gives 0.
inline Dim symbolic(const Dim& a, const Dim& b) {
  // Nothing relates two plain symbols. Unknown leaves it to a declaration to say which one wins.
  if (a.is_symbol() && b.is_symbol()) return Dim::unknown();
  if (leads(a, b)) return a;
  if (leads(b, a)) return b;
  const Dim x = maximum(a, 0);
  const Dim y = maximum(b, 0);
  const bool a_stays = proven_different(a, 1);
  const bool b_stays = proven_different(b, 1);
  if ((a_stays && b_stays) || proven_equal(x, y)) return plainer(a, b);
  if (a_stays || b_stays) return a_stays ? a : b;
  if (proven_at_most(minimum(x, 1), y) && proven_at_most(minimum(y, 1), x)) return maximum(a, b);

  Dim largest = a;
  Dim none_empty = 1;
  bool first = true;
  for (const Dim* side : {&a, &b}) {
    for (const Dim& source : sources(*side)) {
      largest = std::exchange(first, false) ? source : maximum(largest, source);
      none_empty = minimum(none_empty, source);
    }
  }
  return largest * none_empty;
}

/// Nothing if the sizes clash.
inline std::optional<Dim> pair(const Dim& a, const Dim& b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (a.is_static() && b.is_static()) return std::nullopt;
  if (a.is_static() || b.is_static()) return a.is_static() ? a : b;
  if (a.is_symbolic() && b.is_symbolic()) return symbolic(a, b);
  const Dim& known = plainer(a, b);
  return proven_different(known, 1) ? known : Dim::unknown();
}

/// Broadcasts all but the last `skipped` axes of two ranked shapes.
inline std::vector<Dim> leading(const Shape& a, const Shape& b, std::size_t skipped) {
  const bool a_longer = a.rank() >= b.rank();
  const std::vector<Dim>& shorter = (a_longer ? b : a).dims();
  std::vector<Dim> dims = (a_longer ? a : b).dims();
  const std::size_t offset = dims.size() - shorter.size();
  for (std::size_t axis = 0; axis + skipped < shorter.size(); ++axis) {
    std::optional<Dim> dim = pair(dims[offset + axis], shorter[axis]);
    if (!dim) {
      fail(ErrorCode::ShapeMismatch, {"cannot broadcast ", a, " with ", b, ": the sizes ", dims[offset + axis], " and ",
                                      shorter[axis], " differ and neither is 1"});
    }
    dims[offset + axis] = std::move(*dim);
  }
  return dims;
}

}  // namespace broadcasting

ONNXDET_API std::size_t resolve_axis(std::int64_t axis, std::size_t rank, std::string_view what) {
  const auto count = static_cast<std::int64_t>(rank);
  if (rank == 0) fail(ErrorCode::ShapeMismatch, {what, " ", axis, " is out of range: a scalar has no axes"});
  if (axis < -count || axis >= count) {
    fail(ErrorCode::ShapeMismatch,
         {what, " ", axis, " is outside the range [", -count, ", ", count - 1, "] of rank ", rank});
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

ONNXDET_API std::vector<std::size_t> resolve_axes(std::span<const std::int64_t> axes, std::size_t rank,
                                                  std::string_view what) {
  const std::string label = what == "axes" ? std::string("axis") : text({what, ": axis"});
  std::vector<std::size_t> resolved;
  for (const std::int64_t axis : axes) {
    const std::size_t next = resolve_axis(axis, rank, label);
    if (has_item(resolved, next)) {
      fail(ErrorCode::ShapeMismatch, {what, " names axis ", next, " twice"});
    }
    resolved.push_back(next);
  }
  return resolved;
}

ONNXDET_API void require_scalar(const InferenceContext& node, std::size_t input, ScalarForm form) {
  if (!node.has_input(input)) return;
  const Shape& shape = node.shape(input);
  if (!shape.is_ranked() || shape.rank() == 0) return;
  const bool one_element = shape.rank() == 1 && !proven_different(shape[0], 1);
  if (one_element && form == ScalarForm::AlsoOneElement) return;
  const std::string message = text({node.input_name(input), " must be a scalar",
                                    form == ScalarForm::Strict ? "" : " or have shape [1]", ", but has shape ", shape});
  if (!one_element) fail(ErrorCode::ShapeMismatch, {message});
  node.refuse_or_warn(ErrorCode::ShapeMismatch, {message});
}

ONNXDET_API Shape require_rank(const InferenceContext& node, std::size_t input, std::size_t rank) {
  if (!node.has_input(input) || !node.shape(input).is_ranked()) return Shape::of_rank(rank);
  const Shape& shape = node.shape(input);
  if (shape.rank() != rank) {
    fail(ErrorCode::ShapeMismatch, {node.input_name(input), " must have rank ", rank, ", but has shape ", shape});
  }
  return shape;
}

ONNXDET_API Dim unify(const Dim& a, const Dim& b, std::string_view what) {
  if (a == b) return a;
  if (proven_different(a, b)) fail(ErrorCode::ShapeMismatch, {what, " must match, but got ", a, " and ", b});
  return broadcasting::plainer(a, b);
}

ONNXDET_API Shape broadcast(const Shape& a, const Shape& b) {
  if (!a.is_ranked() || !b.is_ranked()) return Shape::unranked();
  return broadcasting::leading(a, b, 0);
}

ONNXDET_API void require_broadcast_to(const InferenceContext& node, std::size_t input, const Shape& target) {
  if (!node.has_input(input) || !node.shape(input).is_ranked() || !target.is_ranked()) return;
  const Shape& shape = node.shape(input);
  bool fits = shape.rank() <= target.rank();
  for (std::size_t axis = 0; fits && axis < shape.rank(); ++axis) {
    const Dim& wanted = target[target.rank() - shape.rank() + axis];
    fits = !proven_different(shape[axis], 1) || !proven_different(shape[axis], wanted);
  }
  if (!fits) {
    fail(ErrorCode::ShapeMismatch,
         {node.input_name(input), " has shape ", shape, ", which does not broadcast to ", target});
  }
}

ONNXDET_API Shape matmul_shape(const Shape& a, const Shape& b) {
  if ((a.is_ranked() && a.rank() == 0) || (b.is_ranked() && b.rank() == 0)) {
    fail(ErrorCode::ShapeMismatch, {"cannot multiply ", a, " by ", b, ": a matrix product takes no scalar"});
  }
  if (!a.is_ranked() || !b.is_ranked()) return Shape::unranked();
  const Dim& inner = b[b.rank() == 1 ? -1 : -2];
  if (proven_different(a[-1], inner)) {
    fail(ErrorCode::ShapeMismatch,
         {"cannot multiply ", a, " by ", b, ": the inner sizes ", a[-1], " and ", inner, " differ"});
  }
  std::vector<Dim> dims = broadcasting::leading(a, b, 2);
  dims.erase(dims.end() - (dims.size() == 1 ? 1 : 2), dims.end());
  if (a.rank() > 1) dims.push_back(a[-2]);
  if (b.rank() > 1) dims.push_back(b[-1]);
  return dims;
}

ONNXDET_API std::string_view enum_attribute(const InferenceContext& node, std::string_view name,
                                            std::initializer_list<std::string_view> allowed) {
  const std::string_view value = node.string_attribute(name);
  if (node.attribute(name) == nullptr || has_item(allowed, value)) return value;
  std::string choices;
  std::size_t left = allowed.size();
  for (const std::string_view choice : allowed) {
    --left;
    choices += text({quote(choice), left > 1 ? ", " : "", left == 1 ? " or " : ""});
  }
  fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name), " must be ", choices, ", but is ", quote(value)});
}

ONNXDET_API std::optional<DataType> dtype_attribute(const InferenceContext& node, std::string_view name) {
  const std::int64_t code = node.int_attribute(name);
  const std::optional<DataType> dtype = data_type_from_code(code);
  if (!dtype && code != 0) {
    fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name), " is ", code, ", which names no element type"});
  }
  return dtype;
}

}  // namespace onnxdet::inline v1::detail
