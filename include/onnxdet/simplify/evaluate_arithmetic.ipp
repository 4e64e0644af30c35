// Operators that compute. An element is its bit pattern, and integers wrap around.
#pragma once

#include <algorithm>
#include <compare>
#include <string>
#include <utility>

#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/infer/values.hpp"
#include "onnxdet/simplify/arithmetic.hpp"
#include "onnxdet/simplify/evaluate.hpp"

namespace onnxdet::inline v1::detail {
namespace computing {

using Bits = std::uint64_t;
/// Nothing where the result is undefined, or where runtimes disagree.
using Result = std::optional<Bits>;

struct Element {
  DataType dtype;
  Bits bits;

  Number number() const { return decode(dtype, bits); }
  bool is_nan() const { return number().kind == Number::Kind::NaN; }
};

using Operands = std::span<const Element>;
using Function = Result (*)(Operands x, DataType result);

inline Bits rounded(const Number& number, DataType dtype) { return encode(number, dtype).bits; }
inline std::partial_ordering order(const Element& a, const Element& b) {
  return compare_numbers(a.number(), b.number());
}

inline Result add(Operands x, DataType to) {
  return is_floating(to) ? rounded(sum_of(x[0].number(), x[1].number()), to) : x[0].bits + x[1].bits;
}
inline Result subtract(Operands x, DataType to) {
  return is_floating(to) ? rounded(sum_of(x[0].number(), negation_of(x[1].number())), to) : x[0].bits - x[1].bits;
}
inline Result multiply(Operands x, DataType to) {
  return is_floating(to) ? rounded(product_of(x[0].number(), x[1].number()), to) : x[0].bits * x[1].bits;
}
inline Result divide(Operands x, DataType to) {
  const Number a = x[0].number();
  const Number b = x[1].number();
  if (is_floating(to)) return rounded(quotient_of(a, b), to);
  if (is_zero(b)) return std::nullopt;
  const Encoded quotient =
      encode({.negative = a.negative != b.negative, .significand = a.significand / b.significand}, to);
  return quotient.fit == Fit::Exact ? Result(quotient.bits) : std::nullopt;
}
/// With the sign of the divisor.
inline Result modulo(Operands x, DataType to) {
  const Number a = x[0].number();
  const Number b = x[1].number();
  if (is_zero(b)) return std::nullopt;
  const Bits rest = a.significand % b.significand;
  const bool wraps = rest != 0 && a.negative != b.negative;
  return rounded({.negative = b.negative, .significand = wraps ? b.significand - rest : rest}, to);
}
inline Result negate(Operands x, DataType to) { return rounded(negation_of(x[0].number()), to); }
inline Result magnitude(Operands x, DataType to) { return x[0].number().negative ? negate(x, to) : x[0].bits; }
inline Result square_root(Operands x, DataType to) { return rounded(square_root_of(x[0].number()), to); }
inline Result reciprocal(Operands x, DataType to) {
  return rounded(quotient_of({.significand = 1}, x[0].number()), to);
}
/// Only where nothing is rounded, since runtimes compute a power in floats, that of integers too.
inline Result exact_power(Operands x, DataType to) {
  constexpr std::uint64_t largest_exponent = 64;
  const Encoded exponent = encode(x[1].number(), DataType::UInt64);
  if (exponent.fit != Fit::Exact || exponent.bits > largest_exponent) return std::nullopt;
  if (x[0].number().kind != Number::Kind::Finite || encode(x[0].number(), DataType::Double).fit != Fit::Exact)
    return std::nullopt;
  Number power{.significand = 1};
  for (std::uint64_t i = 0; i < exponent.bits; ++i) {
    const Encoded next = encode(product_of(power, x[0].number()), is_floating(to) ? DataType::Double : DataType::Float);
    if (next.fit != Fit::Exact) return std::nullopt;
    power = decode(is_floating(to) ? DataType::Double : DataType::Float, next.bits);
  }
  const Encoded result = encode(power, to);
  return result.fit == Fit::Exact ? Result(result.bits) : std::nullopt;
}
template <Rounding Mode>
Result whole(Operands x, DataType to) {
  return rounded(whole_number(x[0].number(), Mode), to);
}
inline Result sign(Operands x, DataType to) {
  if (x[0].is_nan()) return std::nullopt;
  return is_zero(x[0].number()) ? 0 : rounded({.negative = x[0].number().negative, .significand = 1}, to);
}
inline Result rectify(Operands x, DataType /*to*/) {
  if (x[0].is_nan()) return std::nullopt;
  return x[0].number().negative ? 0 : x[0].bits;
}
template <bool Largest>
Result extreme(Operands x, DataType /*to*/) {
  Element best = x[0];
  for (const Element& other : x) {
    if (other.is_nan()) return std::nullopt;
    if (Largest ? std::is_gt(order(other, best)) : std::is_lt(order(other, best))) best = other;
  }
  return best.bits;
}
inline Result clamp(Operands x, DataType to) {
  const Result raised = extreme<true>(x.first(2), to);
  if (!raised) return std::nullopt;
  const Element rest[] = {{to, *raised}, x[2]};
  return extreme<false>(rest, to);
}

inline Result equal(Operands x, DataType /*to*/) { return std::is_eq(order(x[0], x[1])); }
inline Result less(Operands x, DataType /*to*/) { return std::is_lt(order(x[0], x[1])); }
inline Result at_most(Operands x, DataType /*to*/) { return std::is_lteq(order(x[0], x[1])); }
inline Result greater(Operands x, DataType /*to*/) { return std::is_gt(order(x[0], x[1])); }
inline Result at_least(Operands x, DataType /*to*/) { return std::is_gteq(order(x[0], x[1])); }
inline Result is_nan(Operands x, DataType /*to*/) { return x[0].is_nan(); }
inline Result both(Operands x, DataType /*to*/) { return x[0].bits & x[1].bits; }
inline Result either(Operands x, DataType /*to*/) { return x[0].bits | x[1].bits; }
inline Result just_one(Operands x, DataType /*to*/) { return x[0].bits ^ x[1].bits; }
inline Result invert(Operands x, DataType to) { return to == DataType::Bool ? x[0].bits ^ 1U : ~x[0].bits; }
inline Result choose(Operands x, DataType /*to*/) { return x[x[0].bits != 0 ? 1 : 2].bits; }

/// Runtimes reach a 16-bit float by way of a float, and so may round twice.
inline Result convert(Operands x, DataType to) {
  const Encoded result = encode(x[0].number(), to);
  if (result.fit == Fit::Exact || to == DataType::Bool) return result.bits;
  if (is_integer(to))
    return result.fit == Fit::Truncated || is_integer(x[0].dtype) ? Result(result.bits) : std::nullopt;
  return bit_width(to) > 16 || x[0].dtype == DataType::Float ? Result(result.bits) : std::nullopt;
}

/// Applies a function to ranges of broadcast operands. One that is as large as the result is read as it is needed.
class Mapper {
 public:
  Mapper(std::vector<Tensor> operands, Type result, Function function)
      : operands_(std::move(operands)), result_(std::move(result)), function_(function) {
    for (const Tensor& operand : operands_) {
      const bool is_large = operand.element_count() > most_eager_elements;
      readers_.push_back(is_large ? open_reader(operand) : nullptr);
      bits_.push_back(is_large ? std::vector<Bits>() : element_bits(operand));
    }
  }

  std::optional<Tensor> range(std::uint64_t first, std::size_t count) {
    std::vector<Element> x;
    for (std::size_t k = 0; k < operands_.size(); ++k) {
      x.push_back({operands_[k].dtype(), 0});
      if (!readers_[k]) continue;
      std::vector<std::byte> raw(size_in_memory(packed_size(x[k].dtype, count)));
      readers_[k](first, count, reinterpret_cast<char*>(raw.data()));
      bits_[k] = element_bits(Tensor::from_bytes(x[k].dtype, {count}, raw));
    }
    std::vector<Bits> results(count);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t k = 0; k < x.size(); ++k)
        x[k].bits = bits_[k][readers_[k] ? i : repeated_position(operands_[k].shape(), result_.shape(), first + i)];
      const Result result = function_(x, result_.dtype());
      if (!result) return std::nullopt;
      results[i] = *result;
    }
    return tensor_from_bits(result_.dtype(), {count}, results);
  }

  /// As an `ElementReader`, for a function that is defined everywhere.
  void operator()(std::uint64_t first, std::size_t count, char* out) {
    range(first, count).value().read([&](std::string_view piece) { out = std::copy(piece.begin(), piece.end(), out); });
  }

 private:
  std::vector<Tensor> operands_;
  Type result_;
  Function function_;
  std::vector<ElementReader> readers_;
  std::vector<std::vector<Bits>> bits_;
};

inline std::vector<Tensor> mapped(const std::vector<Tensor>& operands, const Type& type, Function function,
                                  bool is_total) {
  const auto count = static_cast<std::uint64_t>(type.shape().element_count().size());
  SourceFiles files;
  for (const Tensor& operand : operands) {
    if (!is_plain_number(operand.dtype()) || operand.shape().rank() > type.shape().rank()) return {};
    if (operand.element_count() > most_eager_elements && operand.element_count() != count) return {};
    files.insert(files.end(), source_files_of(operand).begin(), source_files_of(operand).end());
  }
  if (count > most_eager_elements) {
    if (!is_total) return {};
    return {TensorData::lazy(type, [=] { return Mapper(operands, type, function); }, std::move(files))};
  }
  const std::optional<Tensor> flat = Mapper(operands, type, function).range(0, static_cast<std::size_t>(count));
  return flat ? std::vector{flat->reshape(type.shape())} : std::vector<Tensor>();
}

inline std::vector<Tensor> mapped(const Evaluation& e, Function function, bool is_total) {
  std::vector<Tensor> operands;
  for (const std::optional<Tensor>& input : e.inputs) {
    if (!input) return {};
    operands.push_back(*input);
  }
  return mapped(operands, e.results.front(), function, is_total);
}

/// For a function that has a result for all operands, and so can wait until the model is saved.
template <Function Apply>
std::vector<Tensor> total(const Evaluation& e) {
  return mapped(e, Apply, true);
}

template <Function Apply>
std::vector<Tensor> partial(const Evaluation& e) {
  return mapped(e, Apply, false);
}

inline std::vector<Tensor> div(const Evaluation& e) { return mapped(e, divide, is_floating(e.dtype())); }

inline std::vector<Tensor> mod(const Evaluation& e) {
  return e.node.int_attribute("fmod") == 0 && is_integer(e.dtype()) ? partial<modulo>(e) : std::vector<Tensor>();
}

inline std::vector<Tensor> clip(const Evaluation& e) {
  return e.inputs.size() == 3 ? partial<clamp>(e) : std::vector<Tensor>();
}

inline std::vector<Tensor> cast(const Evaluation& e) {
  const DataType from = e.input().dtype();
  if (!is_plain_number(from) || !is_plain_number(e.dtype())) return {};
  // Bytes that become floats are quantized weights, unless they are so few that inference has cast them.
  if (is_integer(from) && bit_width(from) == 8 && is_floating(e.dtype()) && !is_tiny_float(e.results.front()))
    return {};
  const bool rounds_once = bit_width(e.dtype()) > 16 || from == DataType::Float;
  const bool is_total = is_floating(e.dtype()) ? rounds_once : !is_floating(from);
  return is_total ? std::vector{lazy_if_large(e.input()).cast(e.dtype())} : partial<convert>(e);
}

/// Floats only if no step rounds, since runtimes differ in how they get from one element to the next.
inline std::vector<Tensor> range(const Evaluation& e) {
  Element x[] = {{e.dtype(), element_bits(e.input(0)).front()}, {e.dtype(), element_bits(e.input(2)).front()}};
  std::vector<Bits> results;
  for (std::uint64_t i = 0; i < e.count(); ++i) {
    results.push_back(x[0].bits);
    if (is_floating(e.dtype()) && encode(sum_of(x[0].number(), x[1].number()), e.dtype()).fit != Fit::Exact) return {};
    x[0].bits = add(x, e.dtype()).value();
  }
  return {tensor_from_bits(e.dtype(), e.shape(), results)};
}

/// Floats only if no sum is rounded.
inline std::vector<Tensor> running_sum(const Evaluation& e) {
  if (!is_eager(e) || !is_plain_number(e.dtype()) || e.count() == 0 || e.input(1).element_count() != 1) return {};
  const std::size_t axis = axis_from_front(integers_of(e.input(1)).front(), e.shape().rank());
  const auto size = static_cast<std::size_t>(e.shape()[axis].size());
  const auto inner =
      static_cast<std::size_t>(Shape(std::span(e.shape().dims()).subspan(axis + 1)).element_count().size());
  const bool is_reversed = e.node.int_attribute("reverse") != 0;
  const bool is_exclusive = e.node.int_attribute("exclusive") != 0;
  std::vector<Bits> elements = element_bits(e.input());
  for (std::size_t line = 0; line < elements.size() / size; ++line) {
    Element sum{e.dtype(), 0};
    for (std::size_t i = 0; i < size; ++i) {
      Bits& element = elements[(line / inner * size + (is_reversed ? size - 1 - i : i)) * inner + line % inner];
      const Element x[] = {sum, {e.dtype(), element}};
      const bool is_negative_zero = is_zero(x[1].number()) && x[1].number().negative;
      if (is_floating(e.dtype()) &&
          (is_negative_zero || encode(sum_of(x[0].number(), x[1].number()), e.dtype()).fit != Fit::Exact))
        return {};
      sum.bits = add(x, e.dtype()).value();
      element = is_exclusive ? x[0].bits : sum.bits;
    }
  }
  return {tensor_from_bits(e.dtype(), e.shape(), elements)};
}

/// Only where the order does not matter. Runtimes differ on an empty input, and on large integers.
template <Function Apply>
std::vector<Tensor> reduce(const Evaluation& e) {
  const Shape& from = e.input().shape();
  const std::uint64_t count = e.input().element_count();
  const bool has_floats = is_floating(e.dtype());
  if (e.dtype() == DataType::Bool || !is_plain_number(e.dtype()) || (has_floats && e.node.traits->accumulates))
    return {};
  if (count == 0 || count > most_eager_elements) return {};
  Integers axes = e.list("axes", 1);
  if (axes.empty() && e.node.int_attribute("noop_with_empty_axes") == 0) axes = first_integers(from.rank());
  std::vector<Dim> kept = from.dims();
  for (const std::int64_t axis : axes) kept[axis_from_front(axis, from.rank())] = 1;
  const Shape groups = kept;

  std::vector<Result> partial_results(static_cast<std::size_t>(e.count()));
  const std::vector<Bits> elements = element_bits(e.input());
  for (std::size_t i = 0; i < elements.size(); ++i) {
    Result& so_far = partial_results[repeated_position(groups, from, i)];
    const Element x[] = {{e.dtype(), elements[i]}, {e.dtype(), so_far.value_or(0)}};
    const Number next = x[0].number();
    if (has_floats ? next.kind != Number::Kind::Finite || (is_zero(next) && next.negative)
                   : next.significand > INT16_MAX || x[1].number().significand > INT16_MAX)
      return {};
    so_far = so_far ? Apply(Operands(x), e.dtype()) : elements[i];
  }
  std::vector<Bits> results;
  for (const Result& result : partial_results) results.push_back(result.value());
  return {tensor_from_bits(e.dtype(), e.shape(), results)};
}

inline constexpr EvaluatorRow rows[] = {
    {"Abs", total<magnitude>},
    {"Add", total<add>},
    {"And", total<both>},
    {"BitwiseAnd", total<both>},
    {"BitwiseNot", total<invert>},
    {"BitwiseOr", total<either>},
    {"BitwiseXor", total<just_one>},
    {"Cast", cast},
    {"Ceil", total<whole<Rounding::Up>>},
    {"Clip", clip},
    {"CumSum", running_sum},
    {"Div", div},
    {"Equal", total<equal>},
    {"Floor", total<whole<Rounding::Down>>},
    {"Greater", total<greater>},
    {"GreaterOrEqual", total<at_least>},
    {"IsNaN", total<is_nan>},
    {"Less", total<less>},
    {"LessOrEqual", total<at_most>},
    {"Max", partial<extreme<true>>},
    {"Min", partial<extreme<false>>},
    {"Mod", mod},
    {"Mul", total<multiply>},
    {"Neg", total<negate>},
    {"Not", total<invert>},
    {"Or", total<either>},
    {"Pow", partial<exact_power>},
    {"Range", range},
    {"Reciprocal", total<reciprocal>},
    {"ReduceMax", reduce<extreme<true>>},
    {"ReduceMin", reduce<extreme<false>>},
    {"ReduceProd", reduce<multiply>},
    {"ReduceSum", reduce<add>},
    {"Relu", partial<rectify>},
    {"Round", total<whole<Rounding::NearestEven>>},
    {"Sign", partial<sign>},
    {"Sqrt", total<square_root>},
    {"Sub", total<subtract>},
    {"Where", total<choose>},
    {"Xor", total<just_one>},
};

}  // namespace computing

ONNXDET_API std::span<const EvaluatorRow> computing_evaluators() { return computing::rows; }

ONNXDET_API Tensor scaled(const Tensor& tensor, const Tensor& factors) {
  return computing::mapped({tensor, factors}, tensor.type(), computing::multiply, true).at(0);
}

}  // namespace onnxdet::inline v1::detail
