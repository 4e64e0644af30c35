// Each case breaks one invariant of a sound model by hand.
#include "onnxdet/ir/verify.hpp"

#include <functional>
#include <string>

#include "onnxdet/onnxdet.hpp"
#include "support/catch.hpp"

using namespace onnxdet;
using namespace onnxdet::detail;

namespace {

/// y = If(c) { Neg(w) } else { Neg(x) }
struct Parts {
  Parts() {
    model.main = model.graphs.add({});
    x = add_value("x", ValueKind::Input, model.main);
    w = add_value("w", ValueKind::Initializer, model.main);
    model.values[w].tensor = model.tensors.add(Tensor::scalar(1.0F));
    main().inputs = {x};
    main().initializers = {w};
    branch = add_branch(w);
    const Attribute branches[] = {{"then_branch", Subgraph{branch, nullptr}},
                                  {"else_branch", Subgraph{add_branch(x), nullptr}}};
    y = add_value("y", ValueKind::Unproduced, model.main);
    choice = model.add_node(model.main, model.intern_operator("", "If"), {&x, 1}, {&y, 1}, branches);
    main().nodes = {choice};
    main().outputs = {y};
  }

  GraphData& main() { return model.graphs[model.main]; }

  ValueId add_value(const char* name, ValueKind kind, GraphId graph) {
    return model.values.add({.name = model.text.store(name), .graph = graph, .kind = kind});
  }

  GraphId add_branch(ValueId input) {
    const GraphId graph = model.graphs.add({});
    const ValueId output = add_value("negated", ValueKind::Unproduced, graph);
    const NodeId node = model.add_node(graph, model.intern_operator("", "Neg"), {&input, 1}, {&output, 1}, {});
    model.graphs[graph].nodes = {node};
    model.graphs[graph].outputs = {output};
    return graph;
  }

  ModelData model;
  ValueId x, w, y;
  GraphId branch;
  NodeId choice;
};

std::string after(const std::function<void(Parts&)>& damage) {
  Parts parts;
  damage(parts);
  return find_broken_invariant(parts.model).value_or("sound");
}

}  // namespace

#define CHECK_CAUGHT(damage, words) CHECK_THAT(after([](Parts& p) { damage; }), Catch::Contains(words))

TEST_CASE("a sound model breaks nothing") {
  CHECK(after([](Parts& /*parts*/) {}) == "sound");
}

TEST_CASE("a value has one definition, and agrees with it") {
  CHECK_CAUGHT(p.model.values[p.y].producer = NodeId{0}, "'y' does not agree");
  CHECK_CAUGHT(p.model.values[p.y].graph = p.branch, "'y' does not agree");
  CHECK_CAUGHT(p.model.values[p.y].kind = ValueKind::Input, "'y' does not agree");
  CHECK_CAUGHT(p.main().initializers.push_back(p.w), "'w' is defined twice");
  CHECK_CAUGHT(p.main().initializers.clear(), "'w' has no definition");
  CHECK_CAUGHT(p.main().inputs.clear(), "'x' has no definition");
  CHECK_CAUGHT(p.model.values[p.w].tensor = TensorId::none, "'w' has no tensor");
  CHECK_CAUGHT(p.model.graphs[p.branch].inputs = {p.x}, "'x' is no input");
}

TEST_CASE("a value is read only in its graph and the subgraphs of that") {
  CHECK_CAUGHT(p.main().outputs.push_back(p.model.graphs[p.branch].outputs[0]), "'negated' is read where");
}

TEST_CASE("a node is listed once in its graph, and a graph is held once") {
  CHECK_CAUGHT(p.main().nodes.push_back(p.choice), "is listed twice");
  CHECK_CAUGHT(p.model.nodes[p.choice].graph = p.branch, "in another graph");
  CHECK_CAUGHT(p.model.attributes[1] = p.model.attributes[0], "is held twice");
}

TEST_CASE("everything is live") {
  CHECK_CAUGHT(p.add_value("lost", ValueKind::Unproduced, p.model.main), "'lost' is not live");
  CHECK_CAUGHT(p.model.graphs.add({}), "graph 3 is not live");
  CHECK_CAUGHT(p.model.nodes.add({}), "node 3 is not live");
  CHECK_CAUGHT(p.model.intern_operator("", "Abs"), "operator 2 is not live");
  CHECK_CAUGHT(p.model.tensors.add(Tensor::scalar(2)), "tensor 1 is not live");
}

TEST_CASE("every id lies in its table") {
  CHECK_CAUGHT(p.main().outputs.push_back(ValueId{99}), "a value has the id 99");
  CHECK_CAUGHT(p.main().nodes.push_back(NodeId{99}), "a node has the id 99");
  CHECK_CAUGHT(p.model.nodes[p.choice].op = OperatorId{99}, "operator has the id 99");
  CHECK_CAUGHT(p.model.nodes[p.choice].inputs.size = 99, "a list of node 2");
  CHECK_CAUGHT(p.model.values[p.w].tensor = TensorId{99}, "a tensor has the id 99");
  CHECK_CAUGHT(p.model.values[p.x].type = TypeId{99}, "the type of 'x'");
}
