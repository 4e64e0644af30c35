#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "onnxdet/numbers.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr float endless = std::numeric_limits<float>::infinity();

Tensor words(const std::vector<std::string>& elements) { return Tensor::of(elements); }

}  // namespace

TEST_CASE("a comparison counts what differs, and tells the worst and where") {
  // The largest difference is within its relative tolerance, so it is not the worst.
  const Tensor expected = Tensor::of<float>({1e6F, 2, 3, 4, 5, 6}, {2, 3});
  const TensorComparison found =
      compare_tensors(Tensor::of<float>({1e6F + 8, 2.25F, 3, 4, 5.5F, 6}, {2, 3}), expected, {.absolute = 1e-5});
  CHECK_FALSE(found);
  CHECK(found.differing_elements == 2);
  CHECK(found.largest_difference == 8);
  CHECK(found.worst_index == std::vector<std::int64_t>{1, 1});
  CHECK(Catch::Detail::stringify(found) ==
        "2 of 6 elements differ; the worst is at [1,1]: got 5.5, expected 5.0 (tolerance 1e-05, relative 0.0001)");
  CHECK(compare_tensors(expected, expected).message == "6 elements agree exactly");
}

TEST_CASE("tolerances suit the element type, unless they are given") {
  const Tensor one = Tensor::scalar(1.0);
  const Tensor near = Tensor::scalar(1.00001);
  CHECK_FALSE(compare_tensors(near, one));
  CHECK(compare_tensors(near.cast(DataType::Float), one));
  CHECK(compare_tensors(Tensor::scalar(1.005).cast(DataType::Float16), one));
  CHECK(compare_tensors(near, one, {.absolute = 1e-4}));
  CHECK(compare_tensors(near, one, {.relative = 1e-4}));
  CHECK_FALSE(compare_tensors(near.cast(DataType::Float), one, {0.0, 0.0}));
  CHECK_REFUSED(compare_tensors(one, one, {.absolute = -1}), InvalidArgument, "not negative");
}

TEST_CASE("the default tolerance follows the size of the numbers") {
  CHECK_FALSE(compare_tensors(Tensor::of({1e-7F, 2e-7F}), Tensor::of({2e-7F, 1e-7F})));
  CHECK(compare_tensors(Tensor::of({1e-7F, 1e-13F}), Tensor::of({1e-7F, 0.0F})));
  // What is left when large numbers cancel has their rounding errors.
  CHECK(compare_tensors(Tensor::of({1e6F + 0.125F, 0.25F}), Tensor::of({1e6F, 0.125F})));
  // The fill value of a mask hides nothing.
  CHECK_FALSE(compare_tensors(Tensor::of({-1e30F, 0.25F}), Tensor::of({-1e30F, 0.125F})));
}

TEST_CASE("NaN and infinity agree only with themselves") {
  const Tensor odd = Tensor::of<float>({not_a_number, endless, 0.0F});
  CHECK(compare_tensors(Tensor::of<float>({-not_a_number, endless, -0.0F}), odd).message ==
        "3 elements agree exactly, of which 1 as NaN");
  CHECK(compare_tensors(Tensor::of<float>({0, -endless, not_a_number}), odd, {1e30, 1e30}).differing_elements == 3);
}

TEST_CASE("integers and strings are compared exactly") {
  constexpr std::int64_t large = std::int64_t{1} << 62U;
  CHECK_FALSE(compare_tensors(Tensor::scalar(large + 1), Tensor::scalar(large), {.relative = 0.5}));
  CHECK(compare_tensors(Tensor::scalar(large + 1), Tensor::scalar(large), {.absolute = 1}));
  CHECK(compare_tensors(Tensor::of({-3, 7}).cast(DataType::Int4), Tensor::of({-3, 7})));
  CHECK_FALSE(compare_tensors(Tensor::scalar(-1), Tensor::scalar(1), {.absolute = 1}));
  CHECK(compare_tensors(words({"a", "b\n"}), words({"a", "c"})).message ==
        "1 of 2 elements differs; the worst is at [1]: got 'b\\n', expected 'c'");
}

TEST_CASE("what cannot be compared does not agree") {
  CHECK(compare_tensors(Tensor::of({1, 2}, {1, 2}), Tensor::of({1, 2})).message == "got int32[1,2], expected int32[2]");
  CHECK_FALSE(compare_tensors(Tensor::scalar(1), Tensor::scalar(1.0)));
  CHECK_FALSE(compare_tensors(Datum::none(), Tensor::scalar(1)));
  CHECK_FALSE(compare_tensors(Datum::sequence({Tensor::scalar(1)}), Datum::sequence({})));
}

TEST_CASE("maps are compared by key, and sequences by position") {
  const Datum scores = Datum::map(words({"no", "yes"}), Tensor::of({0.25F, 0.75F}));
  CHECK(Datum::map(words({"yes", "no"}), Tensor::of({0.75F, 0.25F})) == scores);
  CHECK_FALSE(compare_tensors(Datum::map(words({"maybe", "yes"}), scores.values()), scores));
  const Datum other = Datum::map(scores.keys(), Tensor::of({0.5F, 0.75F}));
  CHECK(compare_tensors(Datum::sequence({scores, other}), Datum::sequence({scores, scores})).worst_index ==
        std::vector<std::int64_t>{1, 0});
  CHECK_REFUSED(Datum::map(words({"a", "a"}), scores.values()), InvalidArgument, "twice");

  const NamedData named{{"scores", scores}};
  CHECK_REFUSED(named["scores"], TypeMismatch, "no tensor");
  CHECK_REFUSED(named.at("score"), InvalidName, "did you mean 'scores'");
}
