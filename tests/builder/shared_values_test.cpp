#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "onnxdet/builder/function.hpp"
#include "onnxdet/ops/operators.hpp"
#include "support/catch.hpp"

using namespace onnxdet;

namespace shared_values {

Type list_type() { return {DataType::Int64, {"N"}}; }

/// A model that uses the size and the literal both through handles and without, after `detour`.
std::string bytes_after(const std::function<void(GraphBuilder&, Value)>& detour) {
  GraphBuilder g("g");
  const Value x = g.add_input("x", list_type());
  detour(g, x);
  g.add_output("y", (x + Dim("N") + 1) * g.value(Dim("N")) * g.value(1));
  g.add_output("size", g.value(Dim("N")));
  return g.finish().serialize();
}

TEST_CASE("what is said of a shared value through an abandoned handle does not reach the model") {
  const std::vector<std::function<void(GraphBuilder&, Value)>> detours{
      [](GraphBuilder& g, Value) { g.value(Dim("N")).hint("unused"); },
      [](GraphBuilder& g, Value) { g.value(Dim("N")).pin("unused").set_doc("unused"); },
      [](GraphBuilder& g, Value) { g.value(Dim("N")).producer().value().pin("Add").set_metadata("a", "b"); },
      [](GraphBuilder& g, Value) { g.value(1).set_metadata("a", "b").set_doc("unused"); },
      [](GraphBuilder& g, Value x) { x - g.constant(std::int64_t{1}).set_doc("unused"); },
      [](GraphBuilder& g, Value) { g.value(Dim("N")).hint("unused") + Dim("N") + 1; },
      [](GraphBuilder& g, Value) { g.subgraph({}, [&](auto) { return std::vector{g.value(Dim("N")).hint("a")}; }); },
      [](GraphBuilder& g, Value) {
        const Value size = g.value(Dim("N")).pin("unused");
        const auto failing = [&](auto) -> std::vector<Value> {
          g.add_output("lost", size);
          throw std::runtime_error("the user's own");
        };
        CHECK_THROWS(g.subgraph({}, failing));
      }};
  const std::string plain = bytes_after([](GraphBuilder&, Value) {});
  for (std::size_t i = 0; i < detours.size(); ++i) {
    CAPTURE(i);
    CHECK((bytes_after(detours[i]) == plain));
  }
}

TEST_CASE("what is said of a shared value through a handle that the model uses does") {
  const auto same = [](Value, const Values& carried) { return op::LoopStep{.carried = carried}; };
  const std::vector<std::function<Value(GraphBuilder&, Value)>> uses{
      [](GraphBuilder&, Value size) { return -size; }, [](GraphBuilder& g, Value size) { return g.value({size, 2}); },
      [](GraphBuilder& g, Value size) { return op::If(g.constant(true), [&] { return size; }, [&] { return size; }); },
      [&](GraphBuilder& g, Value size) { return op::Loop(g, {size}, same, {.m = 2}).carried; }};
  for (const auto& use : uses) {
    GraphBuilder g("g");
    g.add_input("x", list_type());
    const Value size = g.value(Dim("N"));
    g.add_output("y", use(g, size));
    size.hint("size").set_metadata("unit", "rows").set_metadata("unit", "rows").producer().value().set_doc("counts");
    g.value(Dim("N")).pin("unused");
    CHECK(size.is(g.value(Dim("N"))));
    const Model model = g.finish();
    CHECK(model.name_of(size) == "size");
    const std::string bytes = model.serialize();
    CHECK(bytes.find("counts") != std::string::npos);
    CHECK(bytes.find("rows") != std::string::npos);
    CHECK(bytes.find("rows") == bytes.rfind("rows"));
  }
}

}  // namespace shared_values
