// What a symbolic dimension is made of, and what can be proved about one.
//
// The normal form is a polynomial with integer coefficients over atoms: symbols, floor divisions, minima and maxima.
// Every rewrite holds for all symbols >= 0 wherever no divisor is 0. An expression is immutable and shared, and carries
// its text and bounds so that neither is worked out twice.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/core/dim.hpp"

namespace onnxdet::inline v1::detail {

/// Inclusive. `-unbounded` and `unbounded` stand for no bound.
struct Bounds {
  static constexpr std::int64_t unbounded = INT64_MAX;

  std::int64_t low = -unbounded;
  std::int64_t high = unbounded;
};

struct Term {
  std::int64_t coefficient;
  std::vector<Dim> factors;  ///< Atoms, sorted by text. None for the constant term.
};

/// In normal form: by falling degree and then by text, each product once, no coefficient 0.
using Polynomial = std::vector<Term>;

struct Expression {
  enum class Kind : std::uint8_t { Symbol, Quotient, Minimum, Maximum, Sum };

  /// Null unless the dimension is symbolic.
  static const Expression* of(const Dim& dim) { return dim.is_symbolic() ? dim.payload_.expression : nullptr; }

  /// Unlike `Dim(name)` it takes any bytes, as a loaded model's symbols may be.
  ONNXDET_API static Dim symbol(std::string_view name);
  /// A quotient, minimum or maximum of operands that are simplified already.
  ONNXDET_API static Dim atom(Kind kind, std::vector<Dim> operands);
  /// The terms may come in any order.
  ONNXDET_API static Dim sum(Polynomial terms);

  ONNXDET_API static Dim with_assumption(const Expression& sum);

  Kind kind;
  std::string text;
  Bounds bounds;
  std::vector<Dim> operands{};  ///< Of a quotient, minimum or maximum.
  Polynomial terms{};           ///< Of a sum.
  bool assumed = false;         ///< Whether `assume_size` raised the lower bound.
  mutable std::atomic<std::size_t> references{1};
};

// Nothing on overflow.
constexpr std::optional<std::int64_t> exact_sum(std::int64_t a, std::int64_t b) {
  if (b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b) return std::nullopt;
  return a + b;
}
ONNXDET_API std::optional<std::int64_t> exact_product(std::int64_t a, std::int64_t b);

/// The divisor is positive.
constexpr std::int64_t floor_quotient(std::int64_t dividend, std::int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

/// The dimension is not unknown.
ONNXDET_API Polynomial terms_of(const Dim& dim);
ONNXDET_API Bounds bounds_of(const Dim& dim);

/// Marks a sum such as `H//2-1` as not negative, because it was read off a shape. The mark does not show in the text,
/// so it must come off before the dimension goes into a shape, where equal texts are interchangeable.
ONNXDET_API Dim assume_size(const Dim& dim);
ONNXDET_API Dim without_assumption(const Dim& dim);

/// Whether `a <= b` for all values of the symbols. False also means that no proof was found.
ONNXDET_API bool proven_at_most(const DimOperand& a, const DimOperand& b);
/// Unlike `==`, this sees through some differences of form, and is false for unknown dimensions.
ONNXDET_API bool proven_equal(const DimOperand& a, const DimOperand& b);
ONNXDET_API bool proven_different(const DimOperand& a, const DimOperand& b);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/core/dim_arithmetic.ipp"
#include "onnxdet/core/expression.ipp"
#endif
