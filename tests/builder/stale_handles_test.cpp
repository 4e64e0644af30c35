#include <memory>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "onnxdet/builder/embed.hpp"
#include "onnxdet/builder/function.hpp"
#include "onnxdet/names/name_generator.hpp"
#include "onnxdet/ops/operators.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

namespace stale_handles {

Type vector_type() { return {DataType::Float, {3}}; }

FunctionSignature unary(const std::string& name) { return {.name = name, .inputs = {{"x", vector_type()}}}; }

void check_every_use_is_refused(Value stale, Node node) {
  GraphBuilder g("live");
  const Value x = g.add_input("x", vector_type());
  const Function negate = define_function(g, unary("Negate"), [](FunctionBody& f) { return -f.input("x"); });
  g.add_output("y", op::Relu(x));
  const Model model = g.finish();
  const auto same = [&] { return x; };
  const auto step = [](Value, const Values& carried) { return op::LoopStep{.carried = carried}; };
  const std::vector<std::function<void()>> uses{
      [&] { stale.type(); },
      [&] { stale.shape(); },
      [&] { stale.builder(); },
      [&] { stale.producer(); },
      [&] { stale.hint("a"); },
      [&] { stale.pin("a"); },
      [&] { stale.set_doc("a"); },
      [&] { stale.set_metadata("a", "b"); },
      [&] { node.hint("a"); },
      [&] { node.pin("a"); },
      [&] { node.set_doc("a"); },
      [&] { node.set_metadata("a", "b"); },
      [&] { to_string(stale); },
      [&] { op::Relu(stale); },
      [&] { op::Add(x, stale); },
      [&] { op::Reshape(x, {stale, 1}); },
      [&] { op::Concat({stale, x}, 0); },
      [&] { 2 * stale; },
      [&] { op::If(stale, same, same); },
      [&] { op::If(g.constant(true), same, [&] { return stale; }); },
      [&] { op::Loop(g, {stale}, step, {.m = 1}); },
      [&] { op::Loop(g, {x}, step, {.cond = stale, .m = 1}); },
      [&] { op::Scan({}, {stale}, [](const Values&, const Values& in) { return op::ScanStep{.scanned = in}; }); },
      [&] { op::SequenceMap(stale, [](Value item) { return item; }); },
      [&] { g.value(stale); },
      [&] { g.refine(stale, vector_type()); },
      [&] { g.add_output("z", stale); },
      [&] { g.add_node("Relu", {x}, {stale}); },
      [&] { g.call("Relu", {stale}); },
      [&] { negate({stale}); },
      [&] { define_function(g, unary("Stale"), [&](FunctionBody&) { return stale; }); },
      [&] { embed(g, "part", model, {stale}); }};
  for (std::size_t i = 0; i < uses.size(); ++i) {
    CAPTURE(i);
    CHECK_REFUSED(uses[i](), InvalidValue, "a builder that is gone");
  }
  CHECK_REFUSED(op::Relu(stale), InvalidValue, "stale_handles_test.cpp:");
  CHECK_REFUSED(model.name_of(stale), InvalidValue, "not from the builder");
  CHECK_FALSE(model.contains(stale));
  CHECK(std::set<Value>{x, op::Neg(x), stale, stale}.size() == 3);
  CHECK((g.finish().serialize() == model.serialize()));
}

TEST_CASE("a handle is refused once its builder is destroyed, is assigned over, or was a function's") {
  auto g = std::make_unique<GraphBuilder>("g");
  Value value = op::Relu(g->add_input("x", vector_type()));
  Node node = value.producer().value();
  SECTION("destroyed") { g.reset(); }
  SECTION("assigned over") { *g = GraphBuilder("next"); }
  SECTION("a function's") {
    define_function(*g, unary("F"), [&](FunctionBody& f) {
      value = op::Relu(f.input("x"));
      node = value.producer().value();
      return value;
    });
  }
  check_every_use_is_refused(value, node);
}

TEST_CASE("a model still names the values of its builder when that is gone") {
  std::optional<GraphBuilder> g(std::in_place, "g");
  const Value y = op::Relu(g->add_input("x", vector_type()));
  g->add_output("y", y);
  const Model model = g->finish();
  g.emplace("next");
  CHECK(model.name_of(y) == "y");
  CHECK_FALSE(model.contains(op::Relu(g->add_input("x", vector_type()))));
}

TEST_CASE("a subgraph of an earlier builder is not taken for one of this") {
  std::vector<Subgraph> branches;
  for (int round = 0; round < 2; ++round) {
    GraphBuilder g("g");
    const Value flag = g.add_input("flag", {DataType::Bool, {}});
    for (int i = 0; i < 2; ++i) branches.push_back(g.subgraph({}, [&](auto) { return std::vector{flag}; }));
    if (round == 0) continue;
    CHECK_REFUSED(g.call("If", {flag}, {{"then_branch", branches[0]}, {"else_branch", branches[3]}}), InvalidValue,
                  "another builder");
  }
}

TEST_CASE("a builder may end or move inside its own lambda") {
  auto g = std::make_unique<GraphBuilder>("g");
  const Value x = g->add_input("x", vector_type());
  const Value flag = g->add_input("flag", {DataType::Bool, {}});
  const auto same = [&] { return x; };
  const auto destroy = [&] {
    g.reset();
    return x;
  };
  const auto assign = [&] {
    *g = GraphBuilder("next");
    return x;
  };
  const auto relocate = [&] {
    g = std::make_unique<GraphBuilder>(std::move(*g));
    return x;
  };
  const char* const ended = "during one of its own calls";
  SECTION("a branch") { CHECK_REFUSED(op::If(flag, destroy, same), InvalidValue, ended); }
  SECTION("an inner branch") {
    CHECK_REFUSED(op::If(flag, same, [&] { return op::If(flag, assign, same); }), InvalidValue, ended);
    CHECK(g->add_input("x", vector_type()).type() == vector_type());
  }
  SECTION("a function") {
    const auto body = [&](FunctionBody& f) {
      destroy();
      return op::Binarizer(f.input("x"));
    };
    CHECK_REFUSED(define_function(*g, unary("F"), body), InvalidValue, ended);
  }
  SECTION("a function's own builder") {
    const auto body = [&](FunctionBody& f) {
      f.builder() = GraphBuilder("next");
      return f.input("x");
    };
    CHECK_REFUSED(define_function(*g, unary("F"), body), InvalidValue, ended);
  }
  SECTION("a rule") {
    g->import_domain("example", 1);
    g->register_operator({"example", "Op", {{"X"}}, {{"Y"}}, {}, [&](InferenceContext& node) {
                            destroy();
                            node.set_type(0, node.type(0));
                          }});
    CHECK_REFUSED(g->call({"example", "Op"}, {x}), InvalidValue, ended);
  }
  SECTION("moved") {
    const Value chosen = op::If(flag, relocate, relocate);
    const auto step = [&](Value, const Values&) { return op::LoopStep{.carried = relocate()}; };
    const Value last = op::Loop(*g, {chosen}, step, {.m = 2}).carried;
    g->add_output("y", last);
    CHECK(g->finish().name_of(last) == "y");
  }
}

TEST_CASE("what a lambda keeps of a function's body is refused afterwards") {
  GraphBuilder g("g");
  std::optional<FunctionBody> copy;
  std::optional<GraphBuilder> taken;
  const FunctionBody* body = nullptr;
  GraphBuilder* builder = nullptr;
  define_function(g, unary("F"), [&](FunctionBody& f) {
    body = &f;
    builder = &f.builder();
    taken = std::move(copy.emplace(f).builder());
    return f.inputs();
  });
  CHECK_REFUSED(copy.value().input("x"), InvalidValue, "has ended");
  CHECK_REFUSED(body->attribute("a"), InvalidValue, "has ended");
  CHECK_REFUSED(body->builder(), InvalidValue, "has ended");
  CHECK_REFUSED(body->inputs()[0].type(), InvalidValue, "has ended");
  CHECK_REFUSED(builder->constant(1), InvalidArgument, "has ended");
  CHECK_REFUSED(taken.value().opset("ai.onnx.ml"), InvalidArgument, "has ended");
}

// NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move,performance-move-const-arg)
TEST_CASE("what was moved from works or says so") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", vector_type());
  Function function = define_function(g, unary("F"), [](FunctionBody& f) { return -f.input("x"); });
  const Function other_function = std::move(function);
  CHECK(Value(function({other_function({x})})).type() == vector_type());

  ScopeGuard guard = g.scope("a");
  const ScopeGuard other_guard = std::move(guard);
  guard.close();
  CHECK_REFUSED(guard.resume(), InvalidArgument, "moved from");

  NameGenerator names;
  NameGenerator other_names = std::move(names);
  CHECK_REFUSED(names.create("t"), InvalidArgument, "moved from");
  CHECK_REFUSED(names.scope("t"), InvalidArgument, "moved from");
  CHECK_REFUSED(names.contains("t"), InvalidArgument, "moved from");
  CHECK(other_names.create("t") == "t");

  GraphBuilder& itself = g;
  g = std::move(itself);
  CHECK(&x.builder() == &g);
}
// NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move,performance-move-const-arg)

TEST_CASE("an operator's name outlives the strings that it was made from") {
  const std::string long_name(40, 'n');
  std::vector<OperatorName> names;
  {
    std::string text = long_name;
    names = {text, {text, "Fuse"}, {"example", text}, unchecked(text)};
    text.assign(40, '?');
    GraphBuilder g("g");
    names.push_back(define_function(g, unary(long_name), [](FunctionBody& f) { return f.inputs(); }).name());
  }
  CHECK(names[1].domain == long_name);
  names.erase(names.begin() + 1);
  for (const OperatorName& name : names) CHECK(name.name == long_name);
  CHECK(names[2].is_unchecked);
}

TEST_CASE("builders on many threads never pass for each other") {
  std::vector<std::vector<Value>> values(4);
  std::vector<std::thread> threads;
  threads.reserve(values.size());
  for (std::vector<Value>& own : values) {
    threads.emplace_back([&own] {
      for (int i = 0; i < 200; ++i) own.push_back(GraphBuilder("g").add_input("x", vector_type()));
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::set<Value> all;
  for (const std::vector<Value>& own : values) all.insert(own.begin(), own.end());
  CHECK(all.size() == 800);
}

}  // namespace stale_handles
