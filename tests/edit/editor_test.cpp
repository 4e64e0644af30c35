#include <algorithm>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "onnxdet/edit.hpp"
#include "onnxdet/ir/editor.hpp"
#include "sample.hpp"
#include "support/catch.hpp"
#include "support/random_graph.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;
using edit_tests::names;
using edit_tests::operators;
using edit_tests::sample;

namespace {

Model checked(const Editor& edit) {
  const Model result = edit.finish();
  for (const Finding& finding : check(result)) {
    if (finding.code != ErrorCode::UnknownOperator) FAIL(finding);
  }
  return result;
}

std::string made_by(const Model& model, const char* name) {
  const NodeView node = *model.value(name).producer();
  return node.op() + "(" + names(node.inputs()) + ")";
}

Type floats(const Shape& shape) { return {DataType::Float, shape}; }

/// x, an operator without a rule, `middle`, Relu, y.
Model with_custom_operator() {
  GraphBuilder g("g");
  g.import_domain("com.example", 1);
  const Value middle = g.add_intermediate_variable("middle", floats({"N", 7}));
  g.add_node({"com.example", "Widen"}, {op::Abs(g.add_input("x", floats({"N", 2}))).pin("first")}, {middle});
  g.add_output("y", op::Relu(middle));
  return g.finish();
}

}  // namespace

TEST_CASE("no edit, the same bytes") {
  const Model model = sample();
  Editor edit(model);
  CHECK(edit.finish().digest() == model.digest());
  op::Tanh(edit[model.value("h")] * 2);
  edit.replace(model.value("h"), edit[model.value("h")]);
  CHECK(edit.finish().digest() == model.digest());
}

TEST_CASE("a replacement takes over the name, and what only the old value needed goes") {
  const Model model = sample();
  Editor edit(model);
  edit.replace(model.value("swish"), op::Elu(edit[model.value("h")]));
  const Model result = checked(edit);
  CHECK(made_by(result, "swish") == "Elu(h)");
  CHECK_FALSE(result.find_value("gate"));
  CHECK(operators(result.graph().nodes()) == "MatMul Elu Twice If Softmax");
  CHECK(edit.finish().digest() == result.digest());
}

TEST_CASE("the readers that a replacement needs stay with the old value") {
  const Model model = sample();
  Editor edit(model);
  edit.replace(model.value("h"), edit[model.value("h")] + edit[model.value("gate")]);
  const Model result = checked(edit);
  CHECK(made_by(result, "h") == "Add(h/original gate)");
  CHECK(made_by(result, "gate") == "Sigmoid(h/original)");
  CHECK(made_by(result, "swish") == "Mul(gate h)");
  CHECK(made_by(result, "negated") == "Neg(h)");
}

TEST_CASE("a value of the model as a replacement keeps its name, unless an output needs its own") {
  const Model model = sample();
  Editor edit(model);
  edit.replace(model.value("swish"), model.value("h"));
  edit.replace(model.value("y"), model.value("chosen"));
  edit.replace(model.value("rectified"), model.value("doubled"));
  const Model result = checked(edit);
  CHECK(made_by(result, "doubled") == "Twice(h)");
  CHECK(made_by(result, "y") == "If(flag)");
  CHECK(made_by(result, "rectified") == "Identity(doubled)");
}

TEST_CASE("a weight is swapped in its place, and is never read") {
  const Model model = sample();
  Editor edit(model);
  edit.replace(model.value("w"),
               Tensor::on_demand(DataType::Float, {2, 300}, []() -> Tensor { throw std::logic_error("read"); }));
  const Model result = edit.finish();
  CHECK(names(result.graph().initializers()) == "w");
  CHECK(result.value("negated").type() == floats({"N", 300}));
  CHECK(result.outputs().front().type == floats({"N", 300}));
  // The function declared 3 columns.
  const ValueView parameter = result.functions().front().body().value("v");
  CHECK_FALSE(parameter.type());
  CHECK_REFUSED(parameter.shape(), TypeMismatch, "declares no type for 'v'");
}

TEST_CASE("an input keeps its name while it is read, and goes when it is not") {
  const Model model = sample();
  Editor scaled(model);
  scaled.replace(model.value("x"), scaled[model.value("x")] / 255);
  CHECK(made_by(checked(scaled), "h") == "MatMul(x/edited w)");
  CHECK(names(checked(scaled).graph().inputs()) == "x flag");

  Editor other(model);
  other.replace(model.value("flag"), Tensor::scalar(true));
  other.replace(model.value("x"),
                op::Cast(other.builder().add_input("raw", {DataType::UInt8, {"N", 2}}), DataType::Float));
  const Model result = checked(other);
  CHECK(names(result.graph().inputs()) == "raw");
  CHECK(made_by(result, "x") == "Cast(raw)");
  CHECK(result.value("flag").constant() == Tensor::scalar(true));
}

TEST_CASE("a new node goes into the innermost graph that all its readers see") {
  const Model model = sample();
  Editor edit(model);
  const Value shared = op::Tanh(edit[model.value("h")]).pin("shared");
  edit.replace(model.value("rectified"), shared * 2);
  edit.replace(model.value("negated"), op::Abs(shared).pin("kept name") + edit[model.value("negated")]);
  const Model result = checked(edit);
  CHECK(result.value("shared").graph() == result.graph());
  CHECK(result.value("kept name").graph() == result.value("negated").graph());
  CHECK(result.value("rectified").producer()->input(1).graph() == result.value("rectified").graph());

  Editor wrong(model);
  CHECK_REFUSED(wrong.replace(model.value("y"), model.value("negated")), InvalidValue, "'negated' belongs to a graph");
  wrong.replace(model.value("y"), op::Abs(wrong[model.value("negated")]));
  CHECK_REFUSED(wrong.finish(), InvalidValue, "reads 'negated', but is needed outside");
}

TEST_CASE("new control flow and new functions can read the model's values") {
  const Model model = sample();
  Editor edit(model);
  const Function cube = define_function(edit.builder(), {.name = "Cube", .inputs = {{"v", floats({"R", 3})}}},
                                        [](FunctionBody& f) { return op::Pow(f.input("v"), 3); });
  edit.replace(model.value("gate"), op::If(
                                        edit[model.value("flag")], [&] { return cube({edit[model.value("gate")]}); },
                                        [&] { return op::Binarizer(edit[model.value("h")]); }));
  const Model result = checked(edit);
  CHECK(names(result.nodes("Cube", "local").front().inputs()) == "gate/original");
  CHECK(result.functions().size() == 2);
  CHECK(result.opset("ai.onnx.ml") == 3);
}

TEST_CASE("a function's body is edited like any graph, and its calls are inferred again") {
  const Model model = sample();
  const GraphView body = model.functions().front().body();
  Editor edit(model);
  edit.replace(body.outputs().front(), edit[body.value("v")] * 2);
  edit.rename(body.value("v"), "given");
  const Model result = checked(edit);
  CHECK(operators(result.functions().front().body().nodes()) == "Constant Mul");
  CHECK(names(result.functions().front().body().inputs()) == "given");

  Editor wrong(model);
  CHECK_REFUSED(wrong.replace(body.outputs().front(), wrong[model.value("h")]), InvalidValue, "another builder");
  wrong.replace(body.outputs().front(), op::Cast(wrong[body.value("v")], DataType::Double));
  CHECK_REFUSED(wrong.finish(), TypeMismatch, "(If)");
}

TEST_CASE("an edit that makes a later node wrong gives its own line and names that node") {
  const Model model = sample();
  Editor edit(model);
  edit.replace(model.value("gate"), op::Cast(edit[model.value("gate")], DataType::Double), {"converter.cpp", 7});
  CHECK_REFUSED(edit.finish(), TypeMismatch, "converter.cpp:7: after this edit, node 'Mul' (Mul)");
  // A second edit can make it right again.
  edit.set_input(*model.value("swish").producer(), 0, op::Cast(edit[model.value("gate")], DataType::Float));
  CHECK(checked(edit).value("gate").type()->dtype() == DataType::Double);
}

TEST_CASE("one reader can be given another value of the model, or a constant") {
  const Model model = sample();
  const NodeView product = *model.value("swish").producer();
  const Tensor half = Tensor::of({0.5F});
  Editor edit(model);
  edit.set_input(product, 0, model.value("gate"));
  edit.set_input(product, 1, half);
  const NodeView edited = *checked(edit).value("swish").producer();
  CHECK(edited.input(0).name() == "gate");
  CHECK(edited.input(1).constant() == half);

  Editor wrong(model);
  CHECK_REFUSED(wrong.set_input(product, 0, model.value("negated")), InvalidValue, "cannot be read from there");
  CHECK_REFUSED(wrong.set_input(product, 0, sample().value("h")), InvalidValue, "another model");
  wrong.set_input(product, 1, Tensor::of({0.5}));
  CHECK_REFUSED(wrong.finish(), TypeMismatch, "(Mul)");
}

TEST_CASE("two replacements of one value, and cycles, are errors") {
  const Model model = sample();
  const ValueView gate = model.value("gate");
  const ValueView swish = model.value("swish");
  Editor twice(model);
  twice.replace(gate, model.value("h"), {"first.cpp", 1});
  twice.replace(gate, model.value("h"));
  CHECK_REFUSED(twice.replace(gate, swish), InvalidArgument, "'gate' is edited already, at first.cpp:1");
  CHECK_REFUSED(twice.replace(sample().value("h"), gate), InvalidValue, "another model");

  Editor swapped(model);
  swapped.replace(gate, swish);
  swapped.replace(swish, gate);
  CHECK_REFUSED(swapped.finish(), InvalidValue, "cycle through");

  Editor crossed(model);
  crossed.replace(gate, op::Abs(crossed[model.value("doubled")]));
  crossed.replace(model.value("doubled"), op::Neg(crossed[gate]));
  CHECK_REFUSED(crossed.finish(), InvalidValue, "cycle through");
}

TEST_CASE("attributes are set and removed") {
  const Model model = sample();
  const NodeView softmax = *model.value("y").producer();
  Editor edit(model);
  edit.remove_attribute(softmax, "axis");
  CHECK(checked(edit).value("y").producer()->attributes().empty());
  CHECK_REFUSED(edit.remove_attribute(softmax, "axes"), InvalidAttribute, "did you mean 'axis'?");
  CHECK_REFUSED(edit.set_attribute(*model.value("chosen").producer(), {"then_branch", 1}), InvalidAttribute,
                "is a graph");
  Editor wrong(model);
  wrong.set_attribute(softmax, {"axis", 5});
  CHECK_REFUSED(wrong.finish(), ShapeMismatch, "(Softmax)");
}

TEST_CASE("inputs and outputs are added, removed, renamed and reordered") {
  const Model model = sample();
  Editor edit(model);
  edit.builder().add_output("label", op::ArgMax(edit[model.value("h")], {.axis = 1}));
  edit.expose(model.value("gate"));
  edit.builder().add_output("h", edit[model.value("h")]);
  edit.rename(model.value("x"), "features");
  CHECK(names(checked(edit).graph().outputs()) == "y label gate h");
  edit.reorder_inputs({"flag"});
  edit.reorder_outputs({"h", "label"});
  CHECK(names(checked(edit).graph().inputs()) == "flag features");
  CHECK(names(checked(edit).graph().outputs()) == "h label y gate");

  Editor cut(model);
  cut.expose(model.value("gate"));
  cut.remove_input(model.value("flag"));
  CHECK_REFUSED(cut.finish(), InvalidValue, "'flag' cannot be removed: node 'If' (If) reads it");
  cut.remove_output(model.value("y"));
  CHECK(operators(checked(cut).graph().nodes()) == "MatMul Sigmoid");
  CHECK(names(checked(cut).graph().inputs()) == "x");
  CHECK_REFUSED(cut.expose(model.value("negated")), InvalidValue, "not in the main graph");

  Editor clash(model);
  clash.rename(model.value("h"), "gate");
  CHECK_REFUSED(clash.finish(), DuplicateName, "'gate' is defined twice");
  clash.rename(model.value("gate"), "h");
  CHECK(made_by(checked(clash), "h") == "Sigmoid(gate)");
}

TEST_CASE("docs and metadata are changed and removed") {
  const Model model = sample();
  Editor edit(model);
  edit.set_metadata(model, "b", "1");
  edit.set_metadata(model, "a", "2");
  edit.set_doc(model.value("w"), "weights");
  edit.set_doc(model.functions().front(), "doubles");
  edit.set_metadata(*model.value("h").producer(), "layer", "0");
  const Model described = checked(edit);
  CHECK(described.metadata() == std::vector<MetadataEntry>{{"a", "2"}, {"b", "1"}});
  CHECK(described.value("w").doc() == "weights");
  CHECK(described.serialize().find("weights") != std::string::npos);
  CHECK(described.functions().front().body().doc() == "doubles");

  Editor again(described);
  again.set_metadata(described, "a", "3");
  again.remove_metadata(described, "b");
  again.remove_metadata(*described.value("h").producer(), "layer");
  CHECK_REFUSED(again.set_metadata(described, "a", "4"), InvalidArgument, "metadata 'a' is edited already");
  CHECK(checked(again).metadata() == std::vector<MetadataEntry>{{"a", "3"}});
  CHECK(checked(again).value("h").producer()->metadata().empty());
}

TEST_CASE("a model with other sizes is the model that would have been built with them") {
  const Model symbolic = sample();
  Editor fix(symbolic);
  fix.set_dim("N", 8);
  CHECK(fix.finish().digest() == sample(8).digest());
  CHECK_REFUSED(fix.set_dim("n", 8), InvalidName, "did you mean 'N'?");

  const Model fixed = sample(2);
  Editor widen(fixed);
  widen.set_shape(fixed.value("x"), {"N", 2});
  const Model widened = checked(widen);
  for (const NodeView& node : symbolic.graph().all_nodes())
    CHECK(widened.value(node.output(0).name()).type() == node.output(0).type());
}

TEST_CASE("a constant Reshape target that no longer fits names its node") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", floats({2, 3, 4}));
  g.add_output("free", op::Reshape(x, {-1, 12}));
  const Value fixed = op::Reshape(x, {2, 12});
  fixed.producer()->pin("flatten");
  g.add_output("fixed", fixed);
  const Model model = g.finish();
  for (const Dim& batch : {Dim("N"), Dim(5), Dim::unknown()}) {
    Editor edit(model);
    edit.set_shape(model.value("x"), {batch, 3, 4});
    CHECK_REFUSED(edit.finish(), ShapeMismatch, "node 'flatten' (Reshape)");
    edit.remove_output(model.value("fixed"));
    CHECK(checked(edit).outputs().front().type == floats({batch, 12}));
  }
}

TEST_CASE("a batch that a Reshape has built in is refused, until its target is set") {
  GraphBuilder g("g");
  g.add_output("y", op::Reshape(g.add_input("x", floats({1, 2, 3})), {1, -1}));
  const Model model = g.finish();
  for (const std::int64_t first : {0, 1}) {
    Editor edit(model);
    edit.set_shape(model.value("x"), {"N", 2, 3}, {"widen.cpp", 4});
    CHECK_REFUSED(edit.finish(), ShapeMismatch,
                  "widen.cpp:4: after this edit, node 'Reshape' (Reshape) has an old size");
    edit.set_input(*model.value("y").producer(), 1, Tensor::of<std::int64_t>({first, -1}));
    CHECK(checked(edit).outputs().front().type == floats(first == 0 ? Shape{"N", 6} : Shape{1, Dim("N") * 6}));
  }
}

TEST_CASE("a replacement is not captured by a subgraph's value of its name") {
  // A builder gives no two values one name, so the clash is made below the editor.
  const Model plain = sample();
  detail::ModelEditor clashing(plain.data());
  clashing.rename(id_of(plain.value("negated")), clashing.exact_name("late"));
  const detail::ValueId late = clashing.add_value(clashing.exact_name("late"), nullptr);
  clashing.add_identity(plain.data().main, id_of(plain.value("gate")), late);
  clashing.set_outputs(plain.data().main, {id_of(plain.value("y")), late});
  clashing.sort();
  const Model model(std::move(clashing).commit());

  Editor edit(model);
  edit.set_input(model.nodes("Neg").front(), 0, model.graph().outputs().back());
  const NodeView neg = checked(edit).nodes("Neg").front();
  CHECK(neg.input(0).name() == "late");
  CHECK(neg.output(0).name() == "late_0");
}

TEST_CASE("an output that loses its rank must be given one") {
  const Model model = sample();
  Editor edit(model);
  const Value sizes = edit.builder().add_input("sizes", {DataType::Int64, {"K"}});
  edit.replace(model.value("y"), op::Reshape(edit[model.value("y")], sizes));
  CHECK_REFUSED(edit.finish(), ShapeMismatch, "the rank of 'y'");
  edit.set_type(model.value("y"), floats(Shape::of_rank(3)));
  CHECK(checked(edit).outputs().front().type == floats(Shape::of_rank(3)));
}

TEST_CASE("an editor whose builder was replaced or taken says so") {
  const Model model = sample();
  for (const bool is_taken : {false, true}) {
    Editor edit(model);
    const Value old = edit[model.value("h")];
    GraphBuilder other("other");
    GraphBuilder& own = edit.builder();
    (is_taken ? other : own) = std::move(is_taken ? own : other);
    const char* cause = "builder was assigned to or moved from";
    CHECK_REFUSED(edit[model.value("h")], InvalidArgument, cause);
    CHECK_REFUSED(edit.replace(model.value("gate"), old), InvalidArgument, cause);
    CHECK_REFUSED(edit.expose(model.value("gate")), InvalidArgument, cause);
    CHECK_REFUSED(edit.builder(), InvalidArgument, cause);
    CHECK_REFUSED(edit.finish(), InvalidArgument, cause);
  }
}

TEST_CASE("many edits of one node, and of many symbols, are all carried out") {
  GraphBuilder g("g");
  const Value a = g.add_input("a", floats({"A"}));
  const Value b = g.add_input("b", floats({"B"}));
  g.add_input("c", floats({"C"}));
  g.add_output("y", op::Concat({a, a, b, a}, 0));
  const Model model = g.finish();
  Editor edit(model);
  for (const std::size_t index : {3U, 0U}) edit.set_input(*model.value("y").producer(), index, model.value("c"));
  edit.set_dim("A", 1);
  edit.set_dim("C", 10);
  const Model result = checked(edit);
  CHECK(made_by(result, "y") == "Concat(c a b c)");
  CHECK(result.outputs().front().type == floats({Dim("B") + 21}));
}

TEST_CASE("after an operator without a rule, declared sizes last as long as its inputs' types") {
  const Model model = with_custom_operator();
  Editor same(model);
  same.replace(model.value("first"), op::Neg(same[model.value("x")]));
  CHECK(checked(same).value("y").type() == floats({"N", 7}));

  Editor fix(model);
  fix.set_dim("N", 4);
  CHECK(checked(fix).value("y").type() == floats({4, 7}));

  Editor other(model);
  other.set_shape(model.value("x"), {"N", 5});
  CHECK(checked(other).value("y").type() == floats(Shape::of_rank(2)));
  other.set_type(model.value("middle"), floats({"N", 10}));
  CHECK(checked(other).value("y").type() == floats({"N", 10}));
}

TEST_CASE("the order of the edits never reaches the bytes") {
  int finished = 0;
  for (std::uint32_t seed = 0; seed < 24; ++seed) {
    const Model model = testing::RandomGraph(seed, seed).build();
    std::mt19937 random(seed);
    std::vector<ValueView> values;
    for (const NodeView& node : model.nodes()) {
      const std::optional<Type> type = node.output(0).type();
      if (type && type->dtype() == DataType::Float && type->shape().rank() == 2) values.push_back(node.output(0));
    }
    std::vector<std::function<void(Editor&)>> edits;
    for (const ValueView& value : values) {
      const NodeView node = *value.producer();
      const std::string tag = std::to_string(edits.size());
      switch (random() % 8) {
        case 0: edits.emplace_back([=](Editor& e) { e.replace(value, op::Tanh(e[value]).hint("t") * 0.5); }); break;
        case 1: edits.emplace_back([=](Editor& e) { e.rename(value, "renamed" + tag); }); break;
        case 2: edits.emplace_back([=](Editor& e) { e.set_metadata(model, "key" + tag, tag); }); break;
        case 3:
          if (node.has_input(0) && node.input(0).type() == value.type())
            edits.emplace_back([=](Editor& e) { e.replace(value, node.input(0)); });
          break;
        case 4:
          if (node.has_input(0) && node.input(0).type() == value.type())
            edits.emplace_back([=](Editor& e) { e.set_input(node, 0, op::Cos(e[node.input(0)]) + 0.5); });
          break;
        default: break;
      }
    }
    std::vector<Digest> digests;
    for (int round = 0; round < 3; ++round) {
      Editor edit(model);
      for (const auto& apply : edits) apply(edit);
      digests.push_back(checked(edit).digest());
      for (std::size_t i = edits.size(); i > 1; --i) std::swap(edits[i - 1], edits[random() % i]);
    }
    CAPTURE(seed);
    CHECK(digests == std::vector(3, digests.front()));
    finished += digests.front() != model.digest() ? 1 : 0;
  }
  CHECK(finished >= 20);
}

TEST_CASE("extract keeps what lies between the named values") {
  const Model model = sample();
  const Model head = extract(model, {"x", "flag"}, {"swish", "h"});
  CHECK(names(head.graph().inputs()) == "x");
  CHECK(operators(head.nodes()) == "MatMul Sigmoid Mul");
  CHECK(check(head).empty());

  // The If reads `h` from within a branch.
  CHECK_REFUSED(extract(model, {"swish", "flag"}, {"y"}), InvalidValue, "the part needs 'x'");
  const Model tail = extract(model, {"swish", "h", "flag"}, {"y"});
  CHECK(operators(tail.nodes()) == "Twice Neg Relu If Softmax Add");
  CHECK(tail.graph().initializers().empty());
  CHECK(tail.value("h").type() == floats({"N", 3}));
  CHECK(check(tail).empty());

  CHECK(extract(model, {"x", "flag"}, {"y"}).digest() == model.digest());
  CHECK(names(extract(model, {"x", "w"}, {"h"}).graph().inputs()) == "x w");
  CHECK_REFUSED(extract(model, {"x"}, {"negated"}), InvalidValue, "in a subgraph");
  CHECK_REFUSED(extract(model, {"x"}, {"swich"}), InvalidName, "did you mean 'swish'?");
  CHECK_REFUSED(extract(model, {"x"}, {model.value("h").producer()->name()}), InvalidName, "of that name yields 'h'");
}

TEST_CASE("a cut may take one output of a node whose other is still needed") {
  GraphBuilder g("g");
  const Values halves = op::Split(g.add_input("x", floats({4})), {.num_outputs = 2});
  g.add_output("y", halves[0].pin("left") - halves[1]);
  const Model part = extract(g.finish(), {"left", "x"}, {"y"});
  CHECK(names(part.graph().inputs()) == "left x");
  CHECK(check(part).empty());
}
