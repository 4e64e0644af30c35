#include "onnxdet/names/name_generator.hpp"

#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

TEST_CASE("a taken name gets a suffix, and the retry passes over reserved names") {
  NameGenerator names;
  names.reserve({"t_1", "t_3"});
  for (const char* next : {"t", "t_0", "t_2", "t_4"}) CHECK(names.create("t") == next);
  CHECK(names.create("t_0") == "t_0_0");
  CHECK(names.create("t_00") == "t_00");
  CHECK(names.create("u") == "u");
  CHECK(names.contains("t_4"));
  CHECK_FALSE(names.contains("t_5"));
  CHECK_REFUSED(names.create(""), InvalidName, "empty");
}

TEST_CASE("names equal those of the plain rule, which keeps every name in a set") {
  std::mt19937 random(1);
  const std::vector<std::string> hints{"t", "t_0", "t_1", "t_10", "t_0_0", "t_01", "_0", "t_", "7", "t_4294967296"};
  for (int round = 0; round < 200; ++round) {
    NameGenerator names;
    std::set<std::string> taken;
    std::map<std::string, int> counters;
    for (int step = 0; step < 60; ++step) {
      const std::string& hint = hints[random() % hints.size()];
      if (random() % 10 == 0) {
        names.reserve(hint);
        taken.insert(hint);
        continue;
      }
      std::string expected = hint;
      while (!taken.insert(expected).second) expected = hint + "_" + std::to_string(counters[hint]++);
      REQUIRE(names.create(hint) == expected);
    }
  }
}

TEST_CASE("scopes nest, are told apart and can be resumed") {
  NameGenerator names(7);
  ScopeGuard first = names.scope("layer");
  {
    const auto inner = names.scope("norm");
    CHECK(names.create("t") == "layer/norm/t__s7");
  }
  first.close();
  {
    const auto second = names.scope("layer");
    CHECK(names.scope_path() == "layer_0");
    const auto again = first.resume();
    CHECK(names.create("t") == "layer/t__s7");
  }
  const auto by_path = names.resume_scope("layer/norm");
  CHECK(names.create("t") == "layer/norm/t__s7_0");
}

TEST_CASE("guards may end in any order, and after their generator") {
  std::vector<ScopeGuard> guards;
  NameGenerator names;
  for (const char* name : {"a", "b", "c"}) guards.push_back(names.scope(name));
  guards.erase(guards.begin());
  CHECK(names.create("t") == "a/b/c/t");
  guards.clear();
  CHECK(names.create("t") == "t");
  guards.push_back(names.scope("outlives"));
}
