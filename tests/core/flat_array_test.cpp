#include "onnxdet/base/flat_array.hpp"

#include <memory>
#include <vector>

#include "support/catch.hpp"

namespace {

using onnxdet::detail::FlatArray;

std::vector<int> items_of(const FlatArray<int>& array) { return {array.begin(), array.end()}; }

}  // namespace

TEST_CASE("a flat array may be given its own items while it grows") {
  FlatArray<int> array;
  array.push_back(7);
  while (array.size() < 1000) array.push_back(array.back());
  array.resize(100'000, array[0]);
  CHECK(items_of(array) == std::vector(100'000, 7));
}

TEST_CASE("a copy of a flat array has items of its own") {
  FlatArray<int> array;
  array.resize(2, 1);
  FlatArray<int> copy;
  copy = array;
  copy[0] = 2;
  copy.push_back(3);
  CHECK(items_of(array) == std::vector{1, 1});
  CHECK(items_of(copy) == std::vector{2, 1, 3});
}

TEST_CASE("a flat array that cannot grow keeps its items") {
  FlatArray<int> array;
  array.push_back(1);
  CHECK_THROWS_AS(array.reserve(SIZE_MAX / 2), std::bad_alloc);
  CHECK(items_of(array) == std::vector{1});
}

TEST_CASE("a flat array moves, copies and destroys items that own memory") {
  const auto shared = std::make_shared<int>();
  {
    FlatArray<std::shared_ptr<int>> array;
    for (int i = 0; i < 100; ++i) array.push_back(shared);
    const FlatArray<std::shared_ptr<int>> copy = array;
    CHECK(shared.use_count() == 201);
    array.resize(10, nullptr);
    array.pop_back();
    CHECK(shared.use_count() == 110);
    CHECK(copy[99] == shared);
  }
  CHECK(shared.use_count() == 1);
}
