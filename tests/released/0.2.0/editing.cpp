// Views, the editor and `extract`.
#include <map>
#include <onnxdet/edit.hpp>
#include <onnxdet/onnxdet.hpp>
#include <set>
#include <string>
#include <vector>

#include "show.hpp"

using namespace onnxdet;

Model net_model() {
  GraphBuilder g("net", {.opset = 24});
  Value x = g.add_input("x", {DataType::Float, {2, 4}});
  Value w = g.add_initializer("fc.weight", Tensor::of(std::vector<float>(12, 0.5F), {4, 3}));
  Value hidden = op::MatMul(x, w).pin("hidden");
  g.add_output("logits", hidden * op::Sigmoid(hidden));
  return g.finish();
}

namespace {

Model nested_model() {
  GraphBuilder g("nested", {.opset = 24});
  const Value flag = g.add_input("flag", {DataType::Bool, {}});
  const Value x = g.add_input("x", {DataType::Float, {"N", 4}});
  g.add_input("unused", {DataType::Float, {}});
  const Function gate = define_function(g, {.name = "Gate", .inputs = {{"v", x.type()}}},
                                        [](FunctionBody& f) { return f.input("v") * op::Sigmoid(f.input("v")); });
  const Value y = op::If(flag, [&] { return x * op::Sigmoid(x); }, [&] { return op::Neg(x); });
  g.add_output("y", gate({y}));
  g.add_output("z", op::Softmax(x, {.axis = 0}));
  return g.finish();
}

Model fuse_swish(const Model& model) {
  Editor edit(model);
  for (NodeView sigmoid : model.nodes("Sigmoid")) {
    ValueView x = sigmoid.input(0);
    for (NodeView user : sigmoid.output(0).users()) {
      if (user.is("Mul") && user.reads(x)) edit.replace(user.output(0), op::Swish(edit[x]));
    }
  }
  return edit.finish();
}

void show_model(const char* label, const Model& model) {
  std::cout << label << ' ' << fingerprint(model);
  for (ValueView input : model.graph().inputs()) std::cout << ' ' << input.name() << ':' << input.type().value();
  for (ValueView output : model.graph().outputs()) std::cout << ' ' << output.name() << ':' << output.type().value();
  std::cout << '\n';
}

template <class Edits>
Model edited(const char* label, const Model& model, Edits edits) {
  Editor edit(model);
  edits(edit);
  Model result = edit.finish();
  show_model(label, result);
  return result;
}

}  // namespace

void show_views() {
  const Model model = nested_model();
  for (NodeView node : model.nodes()) {
    std::cout << node.name() << ' ' << node.domain() << ' ' << node.op() << ' ' << node.inputs().size() << ' '
              << node.has_input(1) << ' ' << node.attributes().size() << ' ' << node.function().has_value() << '\n';
  }
  const GraphView graph = model.graph();
  SHOW(graph.name());
  SHOW(graph.nodes().size());
  SHOW(graph.all_nodes().size());
  SHOW(graph.values().size());
  SHOW(graph.holder().has_value());
  SHOW(model.nodes("If").front().subgraph("then_branch").holder()->is("If"));
  const NodeView softmax = *graph.value("z").producer();
  SHOW(softmax.attribute("axis")->as_int());
  SHOW(model.node(softmax.name()) == graph.node(softmax.name()));
  SHOW(softmax.doc().empty() && softmax.metadata().empty());

  const ValueView x = model.value("x");
  SHOW(x.dtype());
  SHOW(x.shape());
  SHOW(x.users().size());
  SHOW(x.is_input() && !x.is_output() && !x.producer() && !x.constant() && !x.default_value());
  SHOW(std::set<ValueView>{x, graph.value("x"), model.value("y")}.size());
  SHOW(std::map<NodeView, int>{{softmax, 1}}.at(softmax));
  SHOW(model.find_value("missing").has_value() || model.find_node("missing").has_value());
  SHOW_REFUSAL(model.value("missing"));
  for (FunctionView function : model.functions()) {
    std::cout << function.domain() << ' ' << function.name() << ' ' << function.body().nodes().size() << ' '
              << function.imports().size() << ' ' << function.attribute_names().size() << ' '
              << function.attribute_defaults().size() << '\n';
  }
  SHOW_EACH(net_model().graph().initializers().front().constant()->values<float>());
}

void show_editing() {
  const Model model = net_model();
  const ValueView input = model.value("x");
  const ValueView hidden = model.value("hidden");
  const ValueView logits = model.value("logits");
  SHOW(Editor(model).finish().serialize() == model.serialize());
  show_model("fused", fuse_swish(model));
  show_model("head", extract(model, {"x"}, {"hidden"}));
  show_model("tail", extract(model, {"hidden", "x"}, {"logits"}));
  SHOW_REFUSAL(extract(model, {}, {"logits"}));

  edited("exposed", model, [&](Editor& edit) { edit.expose(hidden); });
  edited("swapped", model,
         [&](Editor& edit) { edit.replace(model.value("fc.weight"), Tensor::of(std::vector<float>(8, 2), {4, 2})); });
  const Model symbolic = edited("symbolic", model, [&](Editor& edit) { edit.set_shape(input, {"N", 4}); });
  SHOW(edited("fixed", symbolic, [](Editor& edit) { edit.set_dim("N", 2); }).digest() == model.digest());
  edited("wrapped", model, [&](Editor& edit) {
    edit.replace(input, edit[input] / 255);
    edit.builder().add_output("label", op::ArgMax(edit[logits], {.axis = 1}));
    edit.remove_output(logits);
  });
  const Model bytes = edited("bytes", model, [&](Editor& edit) {
    edit.set_type(input, {DataType::UInt8, {2, 4}});
    edit.replace(input, op::Cast(edit[input], DataType::Float) / 255);
    edit.set_metadata(model, "input", "bytes");
    edit.set_doc(hidden, "Before the gate.");
  });
  SHOW(bytes.metadata().front().value);
  SHOW(bytes.value("hidden").doc());
  SHOW(edited("plain", bytes, [&](Editor& edit) { edit.remove_metadata(bytes, "input"); }).metadata().size());
  const Model inserted = edited("inserted", model, [&](Editor& edit) { edit.replace(hidden, op::Relu(edit[hidden])); });
  SHOW(inserted.value("hidden/original").producer()->op());
  edited("bypassed", model, [&](Editor& edit) { edit.replace(model.nodes("Sigmoid").front().output(0), hidden); });
  edited("rewired", model, [&](Editor& edit) { edit.set_input(*logits.producer(), 0, op::Abs(edit[hidden])); });
  const Model renamed = edited("renamed", model, [&](Editor& edit) {
    edit.rename(input, "features");
    edit.rename(*hidden.producer(), "product");
  });
  SHOW(renamed.node("product").op());
  SHOW_REFUSAL(edited("unfit", model, [&](Editor& edit) { edit.set_shape(input, {2, 5}); }));

  const Model nested = nested_model();
  const NodeView softmax = *nested.value("z").producer();
  show_model("nested", fuse_swish(nested));
  edited("attribute", nested, [&](Editor& edit) { edit.set_attribute(softmax, {"axis", 1}); });
  edited("interface", nested, [&](Editor& edit) {
    edit.remove_attribute(softmax, "axis");
    edit.remove_input(nested.value("unused"));
    edit.reorder_inputs({"x", "flag"});
    edit.reorder_outputs({"z", "y"});
  });
  edited("in a function", nested, [&](Editor& edit) {
    const FunctionView gate = nested.functions().front();
    const auto scope = edit.builder(gate).scope("after");
    const ValueView result = gate.body().outputs().front();
    edit.replace(result, op::Tanh(edit[result]));
  });
}
