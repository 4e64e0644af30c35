#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/core/parse.hpp"
#include "onnxdet/infer/declaration.hpp"

namespace onnxdet::inline v1::detail {
namespace declarations {

/// Whether a declared size claims more than can be true: a number for a size that varies, or `T` for `T+1` or `2*T`.
/// Two symbols that have nothing to do with each other are no error.
inline bool is_false_size(const Dim& declared, const Dim& inferred) {
  if (!inferred.is_symbolic() || declared.is_unknown()) return false;
  // Sizes that agree only on empty inputs count as different, so the proof is for symbols of 1 or more.
  const auto at_least_one = [](std::string_view symbol) { return Expression::symbol(symbol) + 1; };
  if (declared.is_static()) return !proven_equal(declared, inferred.substitute(at_least_one));
  return declared != inferred && proven_different(declared.substitute(at_least_one), inferred.substitute(at_least_one));
}

/// A file holds `T+1` as the name of a symbol. This reads it as an expression, if it is one over the symbols of
/// `other`.
inline Dim in_terms_of(const Dim& declared, const Dim& other) {
  if (!declared.is_symbol() || declared == other) return declared;
  const std::vector<std::string> symbols = other.symbols();
  const auto is_symbol = [&](std::string_view name) {
    return std::binary_search(symbols.begin(), symbols.end(), name);
  };
  return parse_expression(declared.expression(), is_symbol).value_or(declared);
}

/// The two have one rank.
inline bool has_false_size(const Shape& declared, const Shape& inferred) {
  for (std::size_t axis = 0; axis < declared.rank(); ++axis) {
    if (is_false_size(in_terms_of(declared[axis], inferred[axis]), inferred[axis])) return true;
  }
  return false;
}

}  // namespace declarations

ONNXDET_API Agreement compare_declared(const Type& declared, const Type& inferred) {
  if (!same_but_for_shape(declared, inferred)) return Agreement::TypeConflict;
  const Shape& a = innermost(declared).shape();
  const Shape& b = innermost(inferred).shape();
  if (!a.is_ranked() || !b.is_ranked()) return Agreement::Agrees;
  if (a.rank() != b.rank()) return Agreement::ShapeConflict;
  Agreement agreement = Agreement::Agrees;
  for (std::size_t axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] == b[axis] || a[axis].is_unknown() || b[axis].is_unknown()) continue;
    if (a[axis].is_static() && b[axis].is_static()) return Agreement::ShapeConflict;
    if (!proven_equal(a[axis], b[axis])) agreement = Agreement::Unproven;
  }
  return agreement;
}

ONNXDET_API bool fixes_varying_size(const Type& declared, const Type& inferred) {
  if (compare_declared(declared, inferred) != Agreement::Unproven) return false;
  const Shape& stated = innermost(declared).shape();
  for (std::size_t axis = 0; axis < stated.rank(); ++axis) {
    if (stated[axis].is_static() && innermost(inferred).shape()[axis].is_symbolic()) return true;
  }
  return false;
}

ONNXDET_API Type sharpen(const Type& inferred, const Type& declared) {
  const Shape& known = innermost(inferred).shape();
  const Shape& stated = innermost(declared).shape();
  if (!known.is_ranked()) return declared;
  if (!stated.is_ranked()) return inferred;
  std::vector<Dim> dims = known.dims();
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis].is_unknown()) dims[axis] = stated[axis];
  }
  return with_innermost_shape(inferred, std::move(dims));
}

ONNXDET_API Error declaration_error(Agreement agreement, std::string_view subject, const Type& declared,
                                    const Type& inferred) {
  return {agreement == Agreement::TypeConflict ? ErrorCode::TypeMismatch : ErrorCode::ShapeMismatch,
          text({subject, " is declared as ", declared, ", but is ", inferred})};
}

ONNXDET_API std::optional<Objection> judge_declaration(std::string_view value_name, const Type& declared,
                                                       const Evidence& evidence) {
  const Agreement agreement = compare_declared(declared, evidence.inferred);
  const auto object = [&](Severity severity) {
    return Objection{severity, declaration_error(agreement, text({quote(value_name)}), declared, evidence.inferred),
                     "false-declaration"};
  };
  if (agreement == Agreement::TypeConflict) return object(Severity::Error);
  if (agreement == Agreement::ShapeConflict)
    return object(evidence.beyond_checker ? Severity::Warning : Severity::Error);
  if (agreement == Agreement::Unproven &&
      declarations::has_false_size(innermost(declared).shape(), innermost(evidence.inferred).shape())) {
    return object(Severity::Warning);
  }
  for (const Type* member : evidence.members) {
    if (member == nullptr || compare_declared(declared.element(), *member) != Agreement::ShapeConflict) continue;
    return Objection{
        Severity::Warning,
        {ErrorCode::ShapeMismatch, text({quote(value_name), " is declared as ", declared, ", but holds a ", *member})},
        "false-declaration"};
  }
  return std::nullopt;
}

ONNXDET_API bool fits(const Type& constant, const Type& type) {
  const Agreement agreement = compare_declared(type, constant);
  return agreement == Agreement::Agrees || agreement == Agreement::Unproven;
}

}  // namespace onnxdet::inline v1::detail
