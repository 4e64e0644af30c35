#pragma once

#include <algorithm>
#include <numeric>
#include <utility>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/core/expression.hpp"

namespace onnxdet::inline v1::detail {
namespace expressions {

using Kind = Expression::Kind;
inline constexpr std::int64_t unbounded = Bounds::unbounded;

/// `tight` is for a place next to `*`, `//` or a leading minus, where a sum or a quotient needs parentheses.
inline void append_operand(std::string& out, const Dim& dim, bool tight) {
  const Expression* expression = Expression::of(dim);
  if (expression == nullptr) {
    append_text(out, dim.size());
    return;
  }
  const bool enclose = expression->kind == Kind::Symbol
                           ? !is_identifier(expression->text)
                           : tight && (expression->kind == Kind::Sum || expression->kind == Kind::Quotient);
  if (enclose) out += '(';
  out += expression->text;
  if (enclose) out += ')';
}

inline void append_term(std::string& out, const Term& term) {
  const bool leading_minus = out.empty() && term.coefficient < 0;
  if (term.coefficient < 0 || !out.empty()) out += term.coefficient < 0 ? '-' : '+';
  const std::int64_t magnitude = term.coefficient < 0 ? -term.coefficient : term.coefficient;
  const bool numbered = magnitude != 1 || term.factors.empty();
  if (numbered) append_text(out, magnitude);
  for (std::size_t i = 0; i < term.factors.size(); ++i) {
    if (numbered || i > 0) out += '*';
    append_operand(out, term.factors[i], numbered || leading_minus || term.factors.size() > 1);
  }
}

/// Positive terms come first: `512-S` reads better than `-S+512`.
inline std::string sum_text(const Polynomial& terms) {
  std::string out;
  for (const bool positive : {true, false}) {
    for (const Term& term : terms) {
      if ((term.coefficient > 0) == positive) append_term(out, term);
    }
  }
  return out;
}

inline std::string atom_text(Kind kind, const std::vector<Dim>& operands) {
  const bool quotient = kind == Kind::Quotient;
  std::string out;
  for (std::size_t i = 1; i < operands.size() && !quotient; ++i) out += kind == Kind::Minimum ? "min(" : "max(";
  append_operand(out, operands.front(), quotient);
  for (std::size_t i = 1; i < operands.size(); ++i) {
    out += quotient ? "//" : ",";
    append_operand(out, operands[i], quotient);
    if (!quotient) out += ')';
  }
  return out;
}

/// A bound that saturated on the wrong side is pulled back, so that it is not taken for the absence of one.
inline Bounds finite_side(Bounds bounds) {
  return {std::min(bounds.low, unbounded - 1), std::max(bounds.high, 1 - unbounded)};
}

inline std::int64_t bound_product(std::int64_t a, std::int64_t b) {
  return std::max(exact_product(a, b).value_or((a < 0) == (b < 0) ? unbounded : -unbounded), -unbounded);
}

inline std::int64_t bound_sum(std::int64_t a, std::int64_t b, std::int64_t none) {
  if (a == none || b == none) return none;
  return std::max(exact_sum(a, b).value_or(a > 0 ? unbounded : -unbounded), -unbounded);
}

inline Bounds product_bounds(Bounds a, Bounds b) {
  Bounds product{unbounded, -unbounded};
  for (const std::int64_t corner : {bound_product(a.low, b.low), bound_product(a.low, b.high),
                                    bound_product(a.high, b.low), bound_product(a.high, b.high)}) {
    product = {std::min(product.low, corner), std::max(product.high, corner)};
  }
  return finite_side(product);
}

inline Bounds sum_bounds(const Polynomial& terms) {
  Bounds sum{0, 0};
  for (const Term& term : terms) {
    Bounds product = finite_side({term.coefficient, term.coefficient});
    for (const Dim& factor : term.factors) product = product_bounds(product, bounds_of(factor));
    sum = finite_side({bound_sum(sum.low, product.low, -unbounded), bound_sum(sum.high, product.high, unbounded)});
  }
  return sum;
}

inline Bounds atom_bounds(Kind kind, const std::vector<Dim>& operands) {
  Bounds bounds = bounds_of(operands.front());
  if (kind != Kind::Quotient) {
    for (const Dim& operand : operands) {
      const Bounds next = bounds_of(operand);
      bounds = kind == Kind::Minimum ? Bounds{std::min(bounds.low, next.low), std::min(bounds.high, next.high)}
                                     : Bounds{std::max(bounds.low, next.low), std::max(bounds.high, next.high)};
    }
    return bounds;
  }
  const Dim& divisor = operands.back();
  if (!divisor.is_static()) return bounds.low >= 0 && bounds_of(divisor).low >= 0 ? Bounds{0, bounds.high} : Bounds{};
  if (bounds.low != -unbounded) bounds.low = floor_quotient(bounds.low, divisor.size());
  if (bounds.high != unbounded) bounds.high = floor_quotient(bounds.high, divisor.size());
  return bounds;
}

/// A monomial order, which long division relies on.
inline bool precedes(const Term& a, const Term& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size();
  for (std::size_t i = 0; i < a.factors.size(); ++i) {
    if (a.factors[i] != b.factors[i]) return a.factors[i].expression() < b.factors[i].expression();
  }
  return false;
}

/// False on overflow.
inline bool insert_term(Polynomial& sorted, Term&& term) {
  const auto place = std::lower_bound(sorted.begin(), sorted.end(), term, precedes);
  if (place == sorted.end() || place->factors != term.factors) {
    if (term.coefficient != 0) sorted.insert(place, std::move(term));
    return true;
  }
  const std::optional<std::int64_t> sum = exact_sum(place->coefficient, term.coefficient);
  place->coefficient = sum.value_or(0);
  if (place->coefficient == 0) sorted.erase(place);
  return sum.has_value();
}

/// Proves that an expression is not negative, by replacing one atom at a time with something that bounds it.
class Prover {
 public:
  bool never_negative(const Dim& dim) {
    const Bounds bounds = bounds_of(dim);
    if (bounds.low >= 0) return true;
    if (bounds.high < 0 || !dim.is_symbolic() || --steps_ < 0) return false;
    const Polynomial terms = terms_of(dim);
    // A split into cases loses nothing, so it comes before any step that settles for a bound.
    for (const bool into_cases : {true, false}) {
      for (std::size_t term = 0; term < terms.size(); ++term) {
        for (std::size_t factor = 0; factor < terms[term].factors.size(); ++factor) {
          if (const std::optional<bool> proven = eliminate(terms, term, factor, into_cases)) return *proven;
        }
      }
    }
    return false;
  }

 private:
  /// Reads the polynomial as `rest + weight*atom`. Nothing if this atom does not suit.
  std::optional<bool> eliminate(const Polynomial& terms, std::size_t term, std::size_t factor, bool into_cases) {
    const Dim& chosen = terms[term].factors[factor];
    const Expression& atom = *Expression::of(chosen);
    if (atom.kind == Kind::Symbol || (atom.kind == Kind::Quotient && !atom.operands[1].is_static())) return {};
    Polynomial with;
    Polynomial without;
    for (Term next : terms) {
      const auto found = std::find(next.factors.begin(), next.factors.end(), chosen);
      const bool has_it = found != next.factors.end();
      if (has_it) next.factors.erase(found);
      (has_it ? with : without).push_back(std::move(next));
    }
    const Dim weight = Expression::sum(std::move(with));
    const Dim rest = Expression::sum(std::move(without));
    const bool rising = bounds_of(weight).low >= 0;
    if (!rising && bounds_of(weight).high > 0) return {};
    if (into_cases != (atom.kind == (rising ? Kind::Minimum : Kind::Maximum))) return {};

    if (atom.kind == Kind::Quotient) {
      // n-(d-1) <= d*(n//d) <= n, and an integer above -1 is not negative.
      const std::int64_t slack = atom.operands[1].size() - 1;
      return never_negative(rest * atom.operands[1] + weight * (atom.operands[0] - (rising ? slack : 0)) + slack);
    }
    for (const Dim& operand : atom.operands) {
      if (never_negative(rest + weight * operand) != into_cases) return !into_cases;
    }
    return into_cases;
  }

  int steps_ = 48;  ///< The cases multiply, so the search is cut short.
};

}  // namespace expressions

ONNXDET_API std::optional<std::int64_t> exact_product(std::int64_t a, std::int64_t b) {
  if (a == 0 || b == 0) return 0;
  const bool overflows =
      a > 0 ? (b > 0 ? a > INT64_MAX / b : b < INT64_MIN / a) : (b > 0 ? a < INT64_MIN / b : a < INT64_MAX / b);
  if (overflows) return std::nullopt;
  return a * b;
}

ONNXDET_API Dim Expression::symbol(std::string_view name) {
  return {Dim::Kind::Symbolic, {.expression = new Expression{Kind::Symbol, std::string(name), {.low = 0}}}};
}

ONNXDET_API Dim Expression::atom(Kind kind, std::vector<Dim> operands) {
  for (Dim& operand : operands) {
    if (operand.is_unknown()) return operand;
    operand = without_assumption(operand);
  }
  const Bounds bounds = expressions::atom_bounds(kind, operands);
  if (bounds.low == bounds.high) return Dim::integer(bounds.low);
  std::string text = expressions::atom_text(kind, operands);
  if (text.size() > limits::expression_length) return Dim::unknown();
  return {Dim::Kind::Symbolic, {.expression = new Expression{kind, std::move(text), bounds, std::move(operands)}}};
}

ONNXDET_API Dim Expression::sum(Polynomial terms) {
  Polynomial sorted;
  for (Term& term : terms) {
    if (!expressions::insert_term(sorted, std::move(term))) return Dim::unknown();
  }
  if (sorted.empty()) return 0;
  if (sorted[0].factors.empty()) return Dim::integer(sorted[0].coefficient);
  if (sorted.size() == 1 && sorted[0].coefficient == 1 && sorted[0].factors.size() == 1) return sorted[0].factors[0];
  for (const Term& term : sorted) {
    if (term.coefficient == INT64_MIN) return Dim::unknown();  // So that any coefficient can be negated.
  }
  std::string text = expressions::sum_text(sorted);
  if (text.size() > limits::expression_length) return Dim::unknown();
  const Bounds bounds = expressions::sum_bounds(sorted);
  return {Dim::Kind::Symbolic,
          {.expression = new Expression{Kind::Sum, std::move(text), bounds, {}, std::move(sorted)}}};
}

ONNXDET_API Dim Expression::with_assumption(const Expression& sum) {
  return {Dim::Kind::Symbolic,
          {.expression = new Expression{Kind::Sum, sum.text, {0, sum.bounds.high}, {}, sum.terms, true}}};
}

ONNXDET_API Dim assume_size(const Dim& dim) {
  if (!dim.is_symbolic()) return dim;
  const Expression& sum = *Expression::of(dim);
  if (sum.kind != Expression::Kind::Sum || sum.bounds.low >= 0 || sum.bounds.high < 0) return dim;
  return Expression::with_assumption(sum);
}

ONNXDET_API Dim without_assumption(const Dim& dim) {
  return dim.is_symbolic() && Expression::of(dim)->assumed ? Expression::sum(Expression::of(dim)->terms) : dim;
}

ONNXDET_API Polynomial terms_of(const Dim& dim) {
  const Expression* expression = Expression::of(dim);
  if (expression == nullptr) return dim == 0 ? Polynomial{} : Polynomial{Term{dim.size(), {}}};
  return expression->kind == Expression::Kind::Sum ? expression->terms : Polynomial{Term{1, {dim}}};
}

ONNXDET_API Bounds bounds_of(const Dim& dim) {
  if (dim.is_symbolic()) return Expression::of(dim)->bounds;
  if (dim.is_unknown()) return {};
  return expressions::finite_side({std::max(dim.size(), -Bounds::unbounded), dim.size()});
}

ONNXDET_API bool proven_at_most(const DimOperand& a, const DimOperand& b) {
  if (a.dim.is_static() && b.dim.is_static()) return a.dim.size() <= b.dim.size();
  return bounds_of(a.dim).high <= bounds_of(b.dim).low || expressions::Prover().never_negative(b - a);
}

ONNXDET_API bool proven_equal(const DimOperand& a, const DimOperand& b) {
  if (a.dim == b.dim) return !a.dim.is_unknown();
  return proven_at_most(a, b) && proven_at_most(b, a);
}

ONNXDET_API bool proven_different(const DimOperand& a, const DimOperand& b) {
  if (a.dim.is_static() && b.dim.is_static()) return a.dim != b.dim;
  if (bounds_of(a.dim).high < bounds_of(b.dim).low || bounds_of(b.dim).high < bounds_of(a.dim).low) return true;
  const Dim gap = a - b;
  if (!gap.is_symbolic()) return gap.is_static() && gap != 0;
  // `2*N` is never 1: whatever divides all the other terms would have to divide the constant.
  std::int64_t divisor = 0;
  for (const Term& term : terms_of(gap)) {
    if (term.factors.empty() && term.coefficient % divisor != 0) return true;
    divisor = std::gcd(divisor, term.coefficient);
  }
  return proven_at_most(1, gap) || proven_at_most(gap, -1);
}

}  // namespace onnxdet::inline v1::detail
