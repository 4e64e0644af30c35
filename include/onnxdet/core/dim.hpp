// One dimension of a shape: a size, an expression over symbols, or unknown.
//
// Expressions are kept in one normal form, so two are equal exactly when their texts are. That is also how a runtime
// compares them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/equality.hpp"
#include "onnxdet/base/error.hpp"
#include "onnxdet/base/list_view.hpp"

namespace onnxdet::inline v1 {

class Shape;

namespace detail {

struct DimOperand;
struct Expression;

ONNXDET_API void retain(const Expression* expression) noexcept;
ONNXDET_API void release(const Expression* expression) noexcept;

}  // namespace detail

/// One dimension of a shape: a size, an expression over symbols, or unknown.
class Dim {
 public:
  /// A size. 0 means empty, and a negative size is an error.
  template <detail::Integer Integer>
  Dim(Integer size) : payload_{.value = static_cast<std::int64_t>(size)}, kind_(Kind::Integer) {
    if (payload_.value < 0) refuse_negative(payload_.value);
  }

  /// A symbol: a size that is fixed only when the model runs. The UTF-8 text is its name, never an expression.
  ONNXDET_API Dim(std::string_view symbol);
  Dim(const char* symbol) : Dim(std::string_view(symbol)) {}
  Dim(const std::string& symbol) : Dim(std::string_view(symbol)) {}

  /// A size of which nothing is known.
  static Dim unknown() { return {Kind::Unknown, {.value = 0}}; }
  /// Any integer, for arithmetic on sizes. A shape still refuses a negative one.
  static Dim integer(std::int64_t value) { return {Kind::Integer, {.value = value}}; }

  // Shape rules copy and destroy a `Dim` in a thousand places. Inlined, that is a tenth of the library's code.
  ONNXDET_NOINLINE Dim(const Dim& other) noexcept : payload_(other.payload_), kind_(other.kind_) {
    if (is_symbolic()) detail::retain(payload_.expression);
  }
  Dim(Dim&& other) noexcept : payload_(other.payload_), kind_(other.kind_) {
    if (!is_symbolic()) return;
    other.kind_ = Kind::Unknown;
    other.payload_.value = moved_from;
  }
  Dim& operator=(Dim other) noexcept {
    std::swap(payload_, other.payload_);
    std::swap(kind_, other.kind_);
    return *this;
  }
  ONNXDET_NOINLINE ~Dim() {
    if (is_symbolic()) detail::release(payload_.expression);
  }

  /// Whether it is a plain number.
  bool is_static() const { return kind_ == Kind::Integer; }
  /// Whether it is a symbol or an expression over symbols.
  bool is_symbolic() const { return kind_ == Kind::Symbolic; }
  bool is_unknown() const { return kind_ == Kind::Unknown; }
  /// Whether it is one symbol and nothing more.
  ONNXDET_API bool is_symbol() const;

  /// The number. An error unless `is_static()`.
  std::int64_t size() const {
    if (!is_static()) refuse_dynamic();
    return payload_.value;
  }
  /// What is written as `dim_param`; empty unless `is_symbolic()`.
  ONNXDET_API std::string_view expression() const;
  /// The symbols that it mentions, sorted, each once.
  ONNXDET_API std::vector<std::string> symbols() const;
  /// The dimension with every symbol replaced by `binding(symbol)`.
  ONNXDET_API Dim substitute(const std::function<Dim(std::string_view)>& binding) const;

  /// Equality of form: two unknown dimensions are equal, though their sizes may differ.
  friend Equality operator==(const Dim& a, const Dim& b) { return Equality(a.has_form_of(b)); }
  friend Equality operator!=(const Dim& a, const Dim& b) { return Equality(!a.has_form_of(b)); }
  template <detail::Integer Integer>
  friend Equality operator==(const Dim& a, Integer b) {
    return Equality(a.is_static() && std::cmp_equal(a.payload_.value, b));
  }
  template <detail::Integer Integer>
  friend Equality operator!=(const Dim& a, Integer b) {
    return Equality(!(a == b));
  }
  template <detail::Integer Integer>
  friend Equality operator==(Integer a, const Dim& b) {
    return b == a;
  }
  template <detail::Integer Integer>
  friend Equality operator!=(Integer a, const Dim& b) {
    return b != a;
  }

 private:
  friend class Shape;
  friend struct detail::DimOperand;
  friend struct detail::Expression;

  /// The payload of an unknown dimension that was symbolic until it was moved from. Shapes and arithmetic refuse it.
  static constexpr std::int64_t moved_from = 1;

  enum class Kind : std::uint8_t { Integer, Symbolic, Unknown };
  union Payload {
    std::int64_t value;
    const detail::Expression* expression;
  };

  Dim(Kind kind, Payload payload) : payload_(payload), kind_(kind) {}
  bool has_form_of(const Dim& other) const {
    if (kind_ != other.kind_) return false;
    if (!is_symbolic()) return is_unknown() || payload_.value == other.payload_.value;
    return payload_.expression == other.payload_.expression || expression() == other.expression();
  }
  void require_intact() const {
    if (is_unknown() && payload_.value == moved_from) detail::refuse_moved_from("Dim");
  }
  [[noreturn]] ONNXDET_API static void refuse_negative(std::int64_t size);
  [[noreturn]] ONNXDET_API void refuse_dynamic() const;

  Payload payload_;
  Kind kind_;
};

namespace detail {

/// An operand of arithmetic on dimensions: a `Dim`, or an integer of either sign. It lives within one expression, so it
/// only borrows: the union keeps `dim` from being destroyed.
struct DimOperand {
  ONNXDET_NOINLINE DimOperand(const Dim& operand) : dim(operand.kind_, operand.payload_) { dim.require_intact(); }
  template <Integer I>
  DimOperand(I operand) : dim(Dim::integer(static_cast<std::int64_t>(operand))) {}
  DimOperand(const DimOperand&) = delete;
  DimOperand& operator=(const DimOperand&) = delete;
  ~DimOperand() {}  // NOLINT(modernize-use-equals-default): the default one would be deleted.

  union {
    Dim dim;
  };
};

}  // namespace detail

/// All arithmetic gives `Dim::unknown()` for an unknown operand, on overflow, and past `limits::expression_length`.
ONNXDET_API Dim operator+(const detail::DimOperand& a, const detail::DimOperand& b);
ONNXDET_API Dim operator-(const detail::DimOperand& a, const detail::DimOperand& b);
ONNXDET_API Dim operator*(const detail::DimOperand& a, const detail::DimOperand& b);
/// Division that rounds down, written `N//2`. Dividing by 0 is an error.
ONNXDET_API Dim operator/(const detail::DimOperand& a, const detail::DimOperand& b);
/// The smaller of two sizes, as an expression if need be.
ONNXDET_API Dim minimum(const detail::DimOperand& a, const detail::DimOperand& b);
/// The larger of two sizes, as an expression if need be.
ONNXDET_API Dim maximum(const detail::DimOperand& a, const detail::DimOperand& b);

/// `3`, `2*N`, or `?` for unknown. Control characters in symbols are escaped.
ONNXDET_API void append_text(std::string& out, const Dim& dim);

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/core/dim.ipp"
#endif
