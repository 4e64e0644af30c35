#include "onnxdet/core/dim.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/core/expression.hpp"
#include "support/catch.hpp"

namespace {

using onnxdet::Dim;

constexpr std::array<std::int64_t, 6> sample_sizes = {0, 1, 2, 3, 7, 12};
constexpr std::size_t sample_count = sample_sizes.size() * sample_sizes.size();

std::int64_t sample_size(std::string_view symbol, std::size_t sample) {
  return sample_sizes[symbol == "A" ? sample % sample_sizes.size() : sample / sample_sizes.size()];
}

/// A dimension, beside its value at every sample as plain integer arithmetic gives it.
struct Sampled {
  Dim dim;
  std::array<std::int64_t, sample_count> values{};
};

std::int64_t round_down(std::int64_t a, std::int64_t b) { return (a - ((a % b) + b) % b) / b; }

Sampled random_dim(std::mt19937& random, int depth) {
  if (depth == 0) {
    const auto pick = static_cast<std::int64_t>(random() % 16);
    Sampled leaf{pick < 8 ? Dim(pick < 5 ? "A" : "B") : Dim::integer(pick - 11)};
    for (std::size_t i = 0; i < sample_count; ++i) {
      leaf.values[i] = pick < 8 ? sample_size(leaf.dim.expression(), i) : pick - 11;
    }
    return leaf;
  }
  Sampled a = random_dim(random, depth - 1);
  const Sampled b = random_dim(random, static_cast<int>(random() % static_cast<unsigned>(depth)));
  const auto apply = [&](const Dim& dim, auto operation) {
    a.dim = dim;
    for (std::size_t i = 0; i < sample_count; ++i) a.values[i] = operation(a.values[i], b.values[i]);
    return a;
  };
  const auto operation = random() % 8;
  if (operation == 0) return apply(a.dim - b.dim, std::minus());
  if (operation == 1) return apply(a.dim * b.dim, std::multiplies());
  if (operation == 2) return apply(minimum(a.dim, b.dim), [](auto x, auto y) { return std::min(x, y); });
  if (operation == 3) return apply(maximum(a.dim, b.dim), [](auto x, auto y) { return std::max(x, y); });
  if (operation == 4) return apply(a.dim + b.dim, std::plus());
  if (std::count(b.values.begin(), b.values.end(), 0) == 0) return apply(a.dim / b.dim, round_down);
  return apply(a.dim / 2, [](auto x, auto) { return round_down(x, 2); });
}

}  // namespace

TEST_CASE("dimensions are written as plain arithmetic") {
  const Dim n = "N";
  const Dim s = "S";
  CHECK(to_string(n + n) == "2*N");
  CHECK(to_string(s * Dim("B")) == "B*S");
  CHECK(to_string(Dim("past") + Dim("new")) == "new+past");
  CHECK(to_string(512 - s) == "512-S");
  CHECK(to_string(minimum(512, s)) == "min(S,512)");
  CHECK(to_string(maximum(maximum(s, 3), n)) == "max(max(N,S),3)");
  CHECK(to_string((n - 1) / 2 + 1) == "(N+1)//2");
  CHECK(to_string(0 - n / 2) == "-(N//2)");
  CHECK(to_string(3 * (n / 2)) == "3*(N//2)");
  CHECK(to_string(n / (2 * s)) == "N//(2*S)");
  CHECK(to_string(Dim::unknown()) == "?");
}

TEST_CASE("a symbol that is no identifier stays opaque") {
  const Dim odd = "past + 1";
  CHECK(odd.is_symbol());
  CHECK(odd.expression() == "past + 1");
  CHECK(to_string(2 * odd) == "2*(past + 1)");
  CHECK(odd + 1 - 1 == odd);
  CHECK((odd * Dim("B") + odd).symbols() == std::vector<std::string>{"B", "past + 1"});
}

TEST_CASE("equal sizes reach one form") {
  const Dim b = "B";
  const Dim s = "S";
  CHECK((b + s) * (b - s) == b * b - s * s);
  CHECK(((s + 1) / 2 + 1) / 2 == (s + 3) / 4);
  CHECK((4 * s + 2) / 8 == s / 2);
  CHECK((6 * b * s + 6 * b) / (2 * s + 2) == 3 * b);
  CHECK((3 * b * s) / (2 * b) == (3 * s) / 2);
  CHECK(0 - (0 - s) / 7 == (s + 6) / 7);
  CHECK((7 * b - s) / 7 == b - (s + 6) / 7);
  CHECK(minimum(s, s + b) == s);
  CHECK(minimum(s / 2, s) == s / 2);
  CHECK(maximum(s, 0) == s);
  CHECK(minimum(minimum(s, 512), 64) == minimum(64, s));
  CHECK(minimum(s, 1) + maximum(s - 1, 0) == s);
  CHECK(2 * (s / 2) != s);
  CHECK(maximum(s, 1) != s);
}

TEST_CASE("overflow and runaway expressions give an unknown dimension") {
  CHECK((Dim(INT64_MAX) + 1).is_unknown());
  CHECK((Dim("N") * INT64_MAX * 2).is_unknown());
  CHECK((Dim::integer(INT64_MIN) / -1).is_unknown());
  CHECK((Dim::unknown() - Dim::unknown()).is_unknown());
  Dim dim = Dim("A") + Dim("B") + 1;
  for (int i = 0; i < 100; ++i) {
    dim = dim * dim;
    CHECK(dim.expression().size() <= onnxdet::limits::expression_length);
  }
  CHECK(dim.is_unknown());
}

TEST_CASE("a dimension refuses what is no size") {
  CHECK_THROWS_WITH(Dim(-1), Catch::Contains("Dim::unknown()") && Catch::Contains("symbol"));
  CHECK_THROWS_WITH(Dim(""), Catch::Contains("needs a name"));
  CHECK_THROWS_WITH(Dim("N") / 0, Catch::Contains("by 0"));
  CHECK_THROWS_WITH(Dim("N").size(), Catch::Contains("not a plain number"));
}

TEST_CASE("simplification, bounds and proofs agree with evaluation") {
  std::mt19937 random(3);
  int proofs = 0;
  for (int round = 0; round < 1500; ++round) {
    const Sampled a = random_dim(random, 4);
    const Sampled b = random_dim(random, 2);
    INFO(a.dim << " and " << b.dim);
    REQUIRE_FALSE(a.dim.is_unknown());
    const onnxdet::detail::Bounds bounds = onnxdet::detail::bounds_of(a.dim);
    const bool at_most = onnxdet::detail::proven_at_most(a.dim, b.dim);
    const bool different = onnxdet::detail::proven_different(a.dim, b.dim);
    proofs += at_most && a.dim.is_symbolic() ? 1 : 0;
    bool agrees = true;
    for (std::size_t i = 0; i < sample_count; ++i) {
      const std::int64_t value = a.values[i];
      agrees = agrees && a.dim.substitute([i](std::string_view symbol) { return sample_size(symbol, i); }) == value &&
               bounds.low <= value && value <= bounds.high && (!at_most || value <= b.values[i]) &&
               (!different || value != b.values[i]);
    }
    REQUIRE(agrees);
  }
  CHECK(proofs > 50);
}
