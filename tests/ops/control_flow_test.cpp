#include <functional>
#include <optional>
#include <stdexcept>

#include "written.hpp"

using namespace written;
using Catch::Contains;
using enum DataType;

TEST_CASE("the branches of an If must agree") {
  GraphBuilder g("g");
  const Value flag = g.add_input("flag", {Bool, {}});
  const Value x = g.add_input("x", {Float, {2}});
  const auto same = [&] { return x; };
  const Values pair = op::If(flag, [&] { return std::vector{x, flag}; }, [&]() -> Values { return {-x, flag}; });
  REQUIRE(pair.size() == 2);
  CHECK(pair[0].type() == x.type());
  CHECK(op::If(flag, same, [&] { return op::Concat({x, x}, 0); })[0].shape() == Shape{Dim::unknown()});
  CHECK_THAT(refusal([&] { op::If(flag, same, [&] { return op::Cast(x, Int64); }); }),
             Contains("float") && Contains("int64") && Contains("control_flow_test.cpp"));
  CHECK_THAT(refusal([&] { op::If(flag, same, [&] { return pair; }); }), Contains("If"));
  CHECK_THAT(refusal([&] { op::If(x, same, same); }), Contains("bool"));
}

TEST_CASE("a value cannot escape its subgraph") {
  GraphBuilder g("g");
  const Value flag = g.add_input("flag", {Bool, {}});
  std::optional<Value> inner;
  const auto leak = [&] { return inner.emplace(op::Not(flag)); };
  op::If(flag, leak, leak);
  CHECK_THAT(refusal([&] { op::Not(*inner); }), Contains("InvalidValue") && Contains("subgraph"));
  CHECK_THAT(refusal([&] { op::If(flag, leak, [&] { return *inner; }); }), Contains("InvalidValue"));
}

TEST_CASE("a lambda that throws leaves the builder as it was") {
  const auto bytes = [](bool stumble) {
    GraphBuilder g("g");
    const Value flag = g.add_input("flag", {Bool, {}});
    const Value x = g.add_input("x", {Float, {"N", 2}});
    const auto finished = [&] { return op::Scaler(op::Reshape(x, {2, "N"}), {.offset = {0}, .scale = {1}}).pin("y"); };
    const auto thrown = [&]() -> Value {
      const auto scope = g.scope("doomed");
      g.add_input("extra", x.type());
      throw std::logic_error("the user's own");
    };
    if (stumble) CHECK_THROWS_AS(op::If(flag, finished, thrown), std::logic_error);
    g.add_output("y", op::Reshape(x, {2, "N"}));
    return g.finish().serialize();
  };
  CHECK(bytes(true) == bytes(false));
}

TEST_CASE("subgraphs nest 30 deep and no deeper") {
  GraphBuilder g("g");
  const Value flag = g.add_input("flag", {Bool, {}});
  const std::function<Value(int)> nest = [&](int depth) -> Value {
    if (depth == 0) return flag;
    return op::If(flag, [&] { return nest(depth - 1); }, [&] { return flag; });
  };
  CHECK_THAT(refusal([&] { nest(31); }), Contains("LimitExceeded") && Contains("30"));
  g.add_output("y", nest(30));
  CHECK(operators_of(g.finish()) == "If");
}

TEST_CASE("a Loop's carried value grows only if its type allows") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {Float, {1, 4}});
  const auto grow = [&](Value step, Value cache) {
    return op::LoopStep{.carried = op::Concat({cache, x}, 0), .scanned = {step, x}};
  };
  const op::LoopResult result = op::Loop(g, {{x, {Float, {Dim::unknown(), 4}}}}, grow, {.m = 3});
  REQUIRE(result.carried.size() == 1);
  REQUIRE(result.scanned.size() == 2);
  CHECK(result.carried[0].shape() == Shape{Dim::unknown(), 4});
  CHECK(result.scanned[1].shape().rank() == 3);
  CHECK_THAT(refusal([&] { op::Loop(g, {x}, grow, {.m = 3}); }), Contains("[1,4]") && Contains("[2,4]"));
  CHECK_THAT(refusal([&] {
               op::Loop(g, {{x, {Float, {"rows", 5}}}}, [](Value, Value v) { return op::LoopStep{.carried = v}; },
                        {.m = 3});
             }),
             Contains("ShapeMismatch"));
}

TEST_CASE("a Loop's mistakes are named") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {Float, {}});
  const auto keep = [](Value, const Values& carried) { return op::LoopStep{.carried = carried}; };
  CHECK(op::Loop(g, {{0, {Double, {}}}}, keep, {.m = 1}).carried[0].dtype() == Double);
  CHECK(op::Loop(g, std::vector{x, x}, keep, {.m = 1}).carried.size() == 2);
  CHECK(op::Loop(g, {}, [](Value step, const Values&) { return op::LoopStep{.scanned = step}; }, {.m = 2})
            .scanned.size() == 1);
  CHECK_THAT(refusal([&] { op::Loop(g, {x}, keep); }), Contains("never end"));
  CHECK_THAT(refusal([&] { op::Loop(g, {x}, keep, {.m = 0.5}); }), Contains("LossyLiteral"));
  const auto forget = [&](Value, const Values&) { return op::LoopStep{.carried = x, .scanned = x}; };
  CHECK_THAT(refusal([&] { op::Loop(g, {x, x}, forget, {.m = 1}); }), Contains("carries 2") && Contains("returns 1"));
  const auto float_cond = [&](Value, Value v) { return op::LoopStep{.carried = v, .cond = v}; };
  CHECK_THAT(refusal([&] { op::Loop(g, {x}, float_cond); }), Contains("bool") && Contains("float"));
}

TEST_CASE("Scan and SequenceMap give their bodies the types of one step") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {Float, {"T", 3}});
  const auto pass = [](const Values&, const Values& slices) { return op::ScanStep{.scanned = slices}; };
  CHECK(op::Scan({}, {x}, pass).scanned[0].type() == x.type());
  CHECK(op::Scan({}, {x}, pass, {.scan_input_axes = {-1}}).scanned[0].shape() == Shape{3, "T"});
  CHECK_THAT(refusal([&] { op::Scan({}, {x}, pass, {.scan_input_axes = {2}}); }), Contains("axis"));
  CHECK_THAT(refusal([&] { op::Scan({}, {x, x}, pass, {.scan_input_axes = {0}}); }), Contains("scan_input_axes"));
  CHECK_THAT(refusal([&] { op::Scan({x}, {}, pass); }), Contains("at least one"));
  const auto flip = [](Value element) { return op::Transpose(element); };
  CHECK(op::SequenceMap(op::SequenceConstruct({x}), flip)[0].type() == Type::sequence({Float, {3, "T"}}));
  CHECK_THAT(refusal([&] { op::SequenceMap(x, flip); }), Contains("expected a sequence"));
}

TEST_CASE("a Loop's body takes its condition in the shape of the first one") {
  GraphBuilder g("g");
  const Value go = g.add_input("go", {DataType::Bool, {1}});
  const auto body = [](Value, const Values& carried) { return op::LoopStep{.carried = carried[0] + 1}; };
  g.add_output("y", op::Loop(g, {0.0}, body, {.cond = go, .m = 3}).carried[0]);
  CHECK(g.finish().type_of("input_0") == go.type());
}
