// Arithmetic on dimensions: each operation simplifies as far as is sound, and leaves an atom for the rest.
#pragma once

#include <algorithm>
#include <numeric>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/core/dim.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/core/placeholder.hpp"

namespace onnxdet::inline v1 {
namespace detail {

ONNXDET_API void retain(const Expression* expression) noexcept {
  expression->references.fetch_add(1, std::memory_order_relaxed);
}

ONNXDET_API void release(const Expression* expression) noexcept {
  if (expression->references.fetch_sub(1, std::memory_order_acq_rel) == 1) delete expression;
}

namespace dims {

using Kind = Expression::Kind;

inline Dim integer_or_unknown(std::optional<std::int64_t> value) {
  return value ? Dim::integer(*value) : Dim::unknown();
}

/// Keeps `sorted` in order of text, with a number last.
inline void insert_sorted(std::vector<Dim>& sorted, const Dim& dim) {
  auto place = sorted.begin();
  while (place != sorted.end() && place->is_symbolic() && (dim.is_static() || place->expression() < dim.expression())) {
    ++place;
  }
  sorted.insert(place, dim);
}

inline bool remove_factor(Term& term, const Dim& factor) {
  const auto found = std::find(term.factors.begin(), term.factors.end(), factor);
  if (found == term.factors.end()) return false;
  term.factors.erase(found);
  return true;
}

/// Null unless the term is a multiple of one atom.
inline const Expression* lone_atom(const Term& term) {
  return term.factors.size() == 1 ? Expression::of(term.factors[0]) : nullptr;
}

/// Null unless the term is a multiple of the minimum or maximum of two operands.
inline const Expression* lone_choice(const Term& term) {
  const Expression* atom = lone_atom(term);
  return atom != nullptr && atom->kind != Kind::Quotient && atom->operands.size() == 2 ? atom : nullptr;
}

/// Two choices that switch at the same point can cancel: `min(S,1)+max(S-1,0)` is `S`, as when slices are rejoined.
inline Dim cancel_choices(const Dim& sum) {
  if (!sum.is_symbolic()) return sum;
  const Polynomial& terms = Expression::of(sum)->terms;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expression* first = lone_choice(terms[i]);
    for (std::size_t j = i + 1; first != nullptr && j < terms.size(); ++j) {
      const Expression* second = lone_choice(terms[j]);
      if (second == nullptr) continue;
      const bool alike = first->kind == second->kind;
      if (terms[j].coefficient != (alike ? -terms[i].coefficient : terms[i].coefficient)) continue;
      const Dim gap = first->operands[0] - first->operands[1];
      for (std::size_t side = 0; side < 2 && !gap.is_unknown(); ++side) {
        if (gap != second->operands[side] - second->operands[1 - side]) continue;
        Polynomial rest = terms;
        rest[i].coefficient = rest[j].coefficient = 0;
        return Expression::sum(std::move(rest)) + terms[i].coefficient * first->operands[0] +
               terms[j].coefficient * second->operands[alike ? side : 1 - side];
      }
    }
  }
  return sum;
}

inline Dim divide_by_number(const Dim& dividend, std::int64_t divisor) {
  if (dividend.is_static()) return Dim::integer(floor_quotient(dividend.size(), divisor));
  // `-(-N//7)` is how shape code rounds up, and is to meet `(N+6)//7`.
  for (const Term& term : terms_of(dividend)) {
    if (term.coefficient % divisor == 0 || term.factors.empty()) continue;
    if (term.coefficient > 0) break;
    return 0 - (divisor - 1 - dividend) / divisor;
  }
  // Whole multiples move out, which leaves every coefficient inside in [0, divisor).
  Polynomial whole;
  Polynomial rest;
  std::int64_t common = divisor;
  for (const Term& term : terms_of(dividend)) {
    whole.push_back({floor_quotient(term.coefficient, divisor), term.factors});
    const std::int64_t remainder = term.coefficient % divisor;
    if (remainder != 0) rest.push_back({remainder < 0 ? remainder + divisor : remainder, term.factors});
    if (!term.factors.empty()) common = std::gcd(common, remainder);
  }
  Dim outside = Expression::sum(std::move(whole));
  if (common == divisor) return outside;
  for (Term& term : rest) term.coefficient /= common;
  divisor /= common;

  for (Term& term : rest) {
    const Expression* inner = lone_atom(term);
    if (term.coefficient != 1 || inner == nullptr || inner->kind != Kind::Quotient) continue;
    const std::optional<std::int64_t> both =
        inner->operands[1].is_static() ? exact_product(inner->operands[1].size(), divisor) : std::nullopt;
    if (!both) continue;
    // (x//a + y)//b is (x + a*y)//(a*b).
    term.coefficient = 0;
    return outside + (inner->operands[0] + inner->operands[1] * Expression::sum(rest)) / *both;
  }
  return outside + Expression::atom(Kind::Quotient, {Expression::sum(std::move(rest)), divisor});
}

/// Long division. Unknown if it leaves a remainder.
inline Dim divide_exactly(Dim dividend, const Dim& divisor) {
  const Term leading = terms_of(divisor).front();
  Dim quotient = 0;
  while (dividend != 0) {
    if (dividend.is_unknown() || quotient.is_unknown() || dividend == INT64_MIN) return Dim::unknown();
    Term term = terms_of(dividend).front();
    if (term.coefficient % leading.coefficient != 0) return Dim::unknown();
    term.coefficient /= leading.coefficient;
    for (const Dim& factor : leading.factors) {
      if (!remove_factor(term, factor)) return Dim::unknown();
    }
    const Dim step = Expression::sum({std::move(term)});
    quotient = quotient + step;
    dividend = dividend - step * divisor;
  }
  return quotient;
}

/// The greatest term that divides every term of both.
inline Dim common_term(const Dim& a, const Dim& b) {
  Term common = terms_of(a).front();
  for (const Dim* side : {&a, &b}) {
    for (Term& term : terms_of(*side)) {
      Term shared{std::gcd(common.coefficient, term.coefficient), {}};
      for (const Dim& factor : common.factors) {
        if (remove_factor(term, factor)) shared.factors.push_back(factor);
      }
      common = std::move(shared);
    }
  }
  return Expression::sum({std::move(common)});
}

inline Dim divide_by_expression(const Dim& dividend, const Dim& divisor) {
  Dim exact = divide_exactly(dividend, divisor);
  if (!exact.is_unknown() || dividend == INT64_MIN) return exact;
  const Dim common = common_term(dividend, divisor);
  if (common == 1) return Expression::atom(Kind::Quotient, {dividend, divisor});
  return divide_exactly(dividend, common) / divide_exactly(divisor, common);
}

/// The minimum or maximum, flattened, without the operands that can never win.
inline Dim choose(Kind kind, const Dim& a, const Dim& b) {
  if (a.is_unknown() || b.is_unknown()) return Dim::unknown();
  const auto beats = [kind](const Dim& x, const Dim& y) {
    return kind == Kind::Minimum ? proven_at_most(x, y) : proven_at_most(y, x);
  };
  if (a.is_static() && b.is_static()) return beats(a, b) ? a : b;
  std::vector<Dim> operands;
  for (const Dim* side : {&a, &b}) {
    const Expression* expression = Expression::of(*side);
    if (expression == nullptr || expression->kind != kind) {
      insert_sorted(operands, *side);
      continue;
    }
    for (const Dim& operand : expression->operands) insert_sorted(operands, operand);
  }
  for (std::size_t i = operands.size(); i-- > 0;) {
    for (std::size_t j = 0; j < operands.size(); ++j) {
      if (j == i || !beats(operands[j], operands[i])) continue;
      operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(i));
      break;
    }
  }
  return operands.size() == 1 ? operands[0] : Expression::atom(kind, std::move(operands));
}

}  // namespace dims
}  // namespace detail

ONNXDET_API Dim::Dim(std::string_view symbol) : Dim(unknown()) {
  if (detail::is_placeholder(symbol)) {
    detail::fail(ErrorCode::InvalidName, {"a symbol needs a name, not ", detail::quote(symbol),
                                          "; for a size that is not known, use Dim::unknown()"});
  }
  detail::require_utf8(symbol, "a symbol", ErrorCode::InvalidName);
  *this = detail::Expression::symbol(symbol);
}

ONNXDET_API bool Dim::is_symbol() const {
  return is_symbolic() && payload_.expression->kind == detail::Expression::Kind::Symbol;
}

ONNXDET_API std::string_view Dim::expression() const {
  return is_symbolic() ? std::string_view(payload_.expression->text) : std::string_view();
}

ONNXDET_API std::vector<std::string> Dim::symbols() const {
  std::vector<std::string> names;
  substitute([&names](std::string_view name) {
    const auto place = std::lower_bound(names.begin(), names.end(), name);
    if (place == names.end() || *place != name) names.emplace(place, name);
    return unknown();
  });
  return names;
}

ONNXDET_API Dim Dim::substitute(const std::function<Dim(std::string_view)>& binding) const {
  using Form = detail::Expression::Kind;
  if (!is_symbolic()) return *this;
  const detail::Expression& form = *payload_.expression;
  if (form.kind == Form::Symbol) return binding(form.text);
  if (form.kind == Form::Sum) {
    Dim sum = 0;
    for (const detail::Term& term : form.terms) {
      Dim product = integer(term.coefficient);
      for (const Dim& factor : term.factors) product = product * factor.substitute(binding);
      sum = sum + product;
    }
    return sum;
  }
  Dim result = form.operands[0].substitute(binding);
  for (std::size_t i = 1; i < form.operands.size(); ++i) {
    const Dim next = form.operands[i].substitute(binding);
    if (form.kind == Form::Quotient) return next == 0 ? unknown() : result / next;
    result = detail::dims::choose(form.kind, result, next);
  }
  return result;
}

ONNXDET_API Dim operator+(const detail::DimOperand& a, const detail::DimOperand& b) {
  if (a.dim.is_static() && b.dim.is_static()) {
    return detail::dims::integer_or_unknown(detail::exact_sum(a.dim.size(), b.dim.size()));
  }
  if (a.dim.is_unknown() || b.dim == 0) return a.dim;
  if (b.dim.is_unknown() || a.dim == 0) return b.dim;
  detail::Polynomial terms = detail::terms_of(a.dim);
  for (detail::Term& term : detail::terms_of(b.dim)) terms.push_back(std::move(term));
  return detail::dims::cancel_choices(detail::Expression::sum(std::move(terms)));
}

ONNXDET_API Dim operator-(const detail::DimOperand& a, const detail::DimOperand& b) {
  if (a.dim == b.dim && !a.dim.is_unknown()) return 0;
  return a + b * -1;
}

ONNXDET_API Dim operator*(const detail::DimOperand& a, const detail::DimOperand& b) {
  if (a.dim.is_static() && b.dim.is_static()) {
    return detail::dims::integer_or_unknown(detail::exact_product(a.dim.size(), b.dim.size()));
  }
  if (a.dim.is_unknown() || b.dim == 1) return a.dim;
  if (b.dim.is_unknown() || a.dim == 1) return b.dim;
  const detail::Polynomial left = detail::terms_of(a.dim);
  const detail::Polynomial right = detail::terms_of(b.dim);
  if (left.size() * right.size() > limits::expression_length) return Dim::unknown();
  detail::Polynomial terms;
  for (const detail::Term& x : left) {
    for (const detail::Term& y : right) {
      const std::optional<std::int64_t> coefficient = detail::exact_product(x.coefficient, y.coefficient);
      if (!coefficient) return Dim::unknown();
      terms.push_back({*coefficient, x.factors});
      for (const Dim& factor : y.factors) detail::dims::insert_sorted(terms.back().factors, factor);
    }
  }
  return detail::Expression::sum(std::move(terms));
}

ONNXDET_API Dim operator/(const detail::DimOperand& a, const detail::DimOperand& b) {
  if (b.dim == 0) detail::fail(ErrorCode::InvalidArgument, {"cannot divide the dimension ", a.dim, " by 0"});
  if (a.dim.is_unknown() || b.dim == 1) return a.dim;
  if (b.dim.is_unknown()) return b.dim;
  if (b.dim.is_symbolic()) return detail::dims::divide_by_expression(a.dim, b.dim);
  return b.dim.size() < 0 ? (a * -1) / (b * -1) : detail::dims::divide_by_number(a.dim, b.dim.size());
}

ONNXDET_API Dim minimum(const detail::DimOperand& a, const detail::DimOperand& b) {
  return detail::dims::choose(detail::Expression::Kind::Minimum, a.dim, b.dim);
}

ONNXDET_API Dim maximum(const detail::DimOperand& a, const detail::DimOperand& b) {
  return detail::dims::choose(detail::Expression::Kind::Maximum, a.dim, b.dim);
}

}  // namespace onnxdet::inline v1
