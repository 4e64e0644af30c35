// Transcendental functions of a finite `Real`, by their series. They are good to about 14 digits.
#pragma once

#include <bit>
#include <cstdint>

#include "onnxdet/simplify/real.hpp"

namespace onnxdet::inline v1::detail::fusing {

inline constexpr double log_of_two = 0.6931471805599453;

/// The sum of `first` and the terms that `next(term, n)` makes from it for n = 1, 2 and so on, until they add nothing.
template <class Next>
Real series(Real first, Next next) {
  Real sum = first;
  for (int n = 1; sum.is_finite(); ++n) {
    first = next(first, n);
    if (sum + first == sum) break;
    sum = sum + first;
  }
  return sum;
}

inline Real times_power_of_two(const Real& x, int power) {
  Number number = x.number();
  number.exponent += power;
  return Real(number);
}

inline Real exp(const Real& x) {
  constexpr int out_of_range = 2000;
  if (abs(x) > out_of_range) return times_power_of_two(1, x > 0 ? out_of_range : -out_of_range);
  const Real doublings = round(x / log_of_two);
  const Real rest = x - doublings * log_of_two;
  return times_power_of_two(series(1, [&](const Real& term, int n) { return term * rest / n; }),
                            static_cast<std::int32_t>(doublings.bits_as(DataType::Int32)));
}

/// The logarithm of `1 + x`, for an `x` from -1/2 to 1, which is twice the inverse tanh of `x / (x + 2)`.
inline Real log_of_one_plus(const Real& x) {
  const Real z = x / (x + 2);
  return 2 * series(z, [&](const Real& term, int n) { return term * z * z * (2 * n - 1) / (2 * n + 1); });
}

inline Real undefined() { return Real(Number{.kind = Number::Kind::NaN}); }

inline Real log(const Real& x) {
  if (x <= 0) return undefined();
  int doublings = x.number().exponent + static_cast<int>(std::bit_width(x.number().significand)) - 1;
  if (times_power_of_two(x, -doublings) > 1.5) ++doublings;
  return log_of_one_plus(times_power_of_two(x, -doublings) - 1) + Real(doublings) * log_of_two;
}

inline Real pow(const Real& x, const Real& y) {
  if (x == 0) return y > 0 ? 0 : y == 0 ? 1 : undefined();
  if (x < 0 && round(y) != y) return undefined();
  const Real magnitude = exp(y * log(abs(x)));
  return x > 0 || round(y / 2) == y / 2 ? magnitude : -magnitude;
}

/// The sine of `x` plus so many quarter turns. A large angle would lose its digits on the way to a small one.
inline Real sine(const Real& x, int quarter_turns) {
  constexpr double turn = 6.283185307179586;
  if (abs(x) > 1e6) return undefined();
  const Real angle = x - round(x / turn) * turn;
  const int odd = 1 - quarter_turns;
  return series(odd == 1 ? angle : 1,
                [&](const Real& term, int n) { return -term * angle * angle / ((2 * n + odd) * (2 * n + odd - 1)); });
}

inline Real sin(const Real& x) { return sine(x, 0); }
inline Real cos(const Real& x) { return sine(x, 1); }
inline Real sigmoid(const Real& x) { return 1 / (1 + exp(-x)); }
inline Real tanh(const Real& x) { return abs(x) < 1e-4 ? x - x * x * x / 3 : 2 * sigmoid(2 * x) - 1; }
inline Real softplus(const Real& x) { return (x > 0 ? x : 0) + log_of_one_plus(exp(-abs(x))); }

inline Real erf(const Real& x) {
  constexpr double two_over_root_of_pi = 1.1283791670955126;
  if (abs(x) > 6) return x > 0 ? 1 : -1;
  return exp(-x * x) * two_over_root_of_pi *
         series(x, [&](const Real& term, int n) { return term * 2 * x * x / (2 * n + 1); });
}

}  // namespace onnxdet::inline v1::detail::fusing
