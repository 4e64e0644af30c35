#include <set>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "onnxdet/onnxdet.hpp"
#include "sample.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;
using edit_tests::names;
using edit_tests::operators;
using edit_tests::sample;

TEST_CASE("views show nodes in sorted order, with their values and attributes") {
  const Model model = sample();
  CHECK(operators(model.graph().nodes()) == "MatMul Sigmoid Mul Twice If Softmax");
  CHECK(operators(model.nodes()) == "MatMul Sigmoid Mul Twice Neg Relu If Softmax Add");
  CHECK(names(model.graph().inputs()) == "x flag");
  CHECK(names(model.graph().initializers()) == "w");

  const NodeView softmax = *model.value("y").producer();
  CHECK(softmax.is("Softmax"));
  CHECK_FALSE(softmax.is("Softmax", "com.example"));
  CHECK(softmax.attribute("axis")->as_int() == 1);
  CHECK(softmax.attribute("other") == nullptr);
  CHECK(softmax.reads(model.value("chosen")));
  CHECK(softmax.output(0).is_output());
  CHECK(softmax.output(0).type() == Type{DataType::Float, {"N", 3}});
  CHECK(softmax.output(0).dtype() == DataType::Float);
  CHECK(softmax.output(0).shape() == Shape{"N", 3});
  CHECK_REFUSED(softmax.input(1), InvalidArgument, "(Softmax) has no input 1");
  CHECK(model.node(softmax.name()) == softmax);
}

TEST_CASE("views lead across subgraphs and into functions") {
  const Model model = sample();
  const ValueView h = model.value("h");
  CHECK(operators(h.users()) == "Sigmoid Mul Neg");
  const NodeView branch = *h.users().back().graph().holder();
  CHECK(branch.is("If"));
  CHECK(branch.subgraph("else_branch") == h.users().back().graph());
  CHECK(model.value("negated").graph() == branch.subgraphs().front());
  CHECK_FALSE(branch.subgraph("then_branch").find_value("negated"));
  CHECK_REFUSED(branch.subgraph("body"), InvalidAttribute, "no subgraph 'body'");

  const FunctionView twice = *model.nodes("Twice", "local").front().function();
  CHECK(twice == model.functions().front());
  CHECK(operators(twice.body().value("v").users()) == "Add");
  CHECK_FALSE(model.find_value("v"));
  CHECK_REFUSED(model.value("chosn"), InvalidName, "did you mean 'chosen'?");
}

TEST_CASE("a constant is found however it is stored") {
  GraphBuilder g("g");
  const Tensor dense = Tensor::of({0.0F, 2.0F});
  const Value node = g.add_intermediate_variable("node", dense.type());
  g.add_node("Constant", {}, {node}, {{"value_floats", {0.0F, 2.0F}}});
  const Value sparse =
      g.add_initializer("sparse", SparseTensor(Tensor::of({2.0F}), Tensor::of<std::int64_t>({1}), {2}));
  g.add_output("y",
               op::Sum({node, sparse, g.add_initializer("weight", dense), g.add_input("given", dense.type(), dense)}));
  const Model model = g.finish();
  for (const char* name : {"node", "sparse", "weight"}) CHECK(model.value(name).constant() == dense);
  CHECK_FALSE(model.value("given").constant());
  CHECK(model.value("given").default_value() == dense);
  CHECK_FALSE(model.value("y").constant());
}

TEST_CASE("views print on one line") {
  const Model model = sample();
  CHECK(to_string(model.value("h")) == "'h': float[N,3]");
  CHECK(to_string(*model.value("y").producer()) == "[Softmax] y = Softmax <axis = 1> (chosen)");
  CHECK(to_string(model.graph()) == "graph 'sample' (x, flag) => (y)");
  CHECK(to_string(model.functions().front()) == "function local.Twice (v) => (output)");
  CHECK(to_string(Tensor::of({0.5F, 1.0F})) == "float[2] {0.5, 1.0}");
  CHECK(to_string(Tensor::of(std::vector<float>(100))) == "float[100]");
}

TEST_CASE("nothing that a model hands out can dangle, and moving one takes nothing away") {
  const ValueView value = sample().value("h");
  CHECK(value.producer()->op() == "MatMul");
  std::string domains;
  for (const OpsetImport& import : sample().imports()) domains += "[" + import.domain + "]";
  CHECK(domains == "[][local]");
  for (const Attribute& attribute : sample().value("y").producer()->attributes()) CHECK(attribute.name() == "axis");

  std::vector<Model> models{sample()};
  const Model moved = std::move(models.front());  // NOLINT(performance-move-const-arg): it is the misuse under test.
  CHECK(models.front().digest() == moved.digest());
  CHECK(std::set{moved.value("h"), models.front().value("h"), value}.size() == 2);
  CHECK(std::unordered_set{moved.value("h"), moved.value("h")}.size() == 1);
}
