#include "onnxdet/base/sort.hpp"

#include <map>
#include <random>
#include <utility>
#include <vector>

#include "support/catch.hpp"

TEST_CASE("sorting keeps equal items in their order, as a multimap does") {
  using Item = std::pair<unsigned, unsigned>;
  std::mt19937 random(1);
  for (unsigned size = 0; size < 100; ++size) {
    std::vector<Item> items;
    for (unsigned position = 0; position < size; ++position) items.emplace_back(random() % 5, position);
    const std::multimap<unsigned, unsigned> expected(items.begin(), items.end());
    onnxdet::detail::sort_stably(items, [](const Item& a, const Item& b) { return a.first < b.first; });
    CHECK(items == std::vector<Item>(expected.begin(), expected.end()));
  }
}
