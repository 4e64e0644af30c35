// A double whose arithmetic is done in integer code, for weights that are computed with rounding.
#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "onnxdet/core/tensor.hpp"
#include "onnxdet/simplify/arithmetic.hpp"

namespace onnxdet::inline v1::detail {

class Real {
 public:
  Real() = default;
  /// Rounds to the nearest double.
  explicit Real(const Number& number) : number_(decode(DataType::Double, encode(number, DataType::Double).bits)) {}
  /// Takes the bits of a C++ number, which no processor has computed with.
  template <class T>
    requires std::is_arithmetic_v<T>
  Real(const T& value) : Real(number_of(value)) {}

  const Number& number() const { return number_; }
  bool is_finite() const { return number_.kind == Number::Kind::Finite; }
  std::uint64_t bits_as(DataType dtype) const { return encode(number_, dtype).bits; }
  float as_float() const { return std::bit_cast<float>(static_cast<std::uint32_t>(bits_as(DataType::Float))); }

  friend Real operator-(const Real& a) { return Real(negation_of(a.number_)); }
  friend Real operator+(const Real& a, const Real& b) { return Real(sum_of(a.number_, b.number_)); }
  friend Real operator-(const Real& a, const Real& b) { return Real(sum_of(a.number_, negation_of(b.number_))); }
  friend Real operator*(const Real& a, const Real& b) { return Real(product_of(a.number_, b.number_)); }
  friend Real operator/(const Real& a, const Real& b) { return Real(quotient_of(a.number_, b.number_)); }
  friend std::partial_ordering operator<=>(const Real& a, const Real& b) {
    return compare_numbers(a.number_, b.number_);
  }
  friend bool operator==(const Real& a, const Real& b) { return std::is_eq(a <=> b); }

  friend Real abs(const Real& a) { return a.number_.negative ? -a : a; }
  friend Real sqrt(const Real& a) { return Real(square_root_of(a.number_)); }
  /// To the nearest whole number, and from a half to the even one.
  friend Real round(const Real& a) { return Real(whole_number(a.number_, Rounding::NearestEven)); }

 private:
  Number number_{};
};

using Reals = std::vector<Real>;

inline Reals reals_of(const Tensor& tensor) {
  Reals reals;
  for (const std::uint64_t bits : element_bits(tensor)) reals.emplace_back(decode(tensor.dtype(), bits));
  return reals;
}

inline Tensor tensor_from_reals(DataType dtype, Shape shape, std::span<const Real> reals) {
  std::vector<std::uint64_t> bits;
  for (const Real& real : reals) bits.push_back(real.bits_as(dtype));
  return tensor_from_bits(dtype, std::move(shape), bits);
}

}  // namespace onnxdet::inline v1::detail
