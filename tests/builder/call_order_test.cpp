#include "support/catch.hpp"
#include "support/random_graph.hpp"

TEST_CASE("the bytes of a random graph do not depend on the order of the calls, nor on detours") {
  std::string previous;
  for (std::uint32_t graph = 0; graph < 28; ++graph) {
    const std::string bytes = testing::RandomGraph(graph, 0).build().serialize();
    CHECK(bytes != previous);
    previous = bytes;
    for (std::uint32_t order = 1; order <= 6; ++order) {
      CAPTURE(graph, order);
      REQUIRE((testing::RandomGraph(graph, order).build().serialize() == bytes));
    }
  }
}
