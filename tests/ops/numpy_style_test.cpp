// What numpy cannot judge of indexing and logic: the nodes, the refusals, and handles as keys.
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <unordered_set>
#include <vector>

#include "onnxdet/onnxdet.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

namespace numpy_style_test {

using namespace onnxdet;

static_assert(!std::is_constructible_v<bool, Value> && !std::is_constructible_v<bool, AxisSize>);
static_assert(!std::is_convertible_v<decltype(Dim("N") == 1), Operand>);
static_assert(!std::is_convertible_v<decltype(Shape{1} != Shape{2}), Operand>);
static_assert(!std::is_convertible_v<decltype(Tensor::scalar(1) == Tensor::scalar(1)), Operand>);
static_assert(!std::is_convertible_v<const Value*, Operand> && !std::is_convertible_v<const float*, Operand>);
static_assert(!std::is_convertible_v<std::nullptr_t, Operand> && !std::is_convertible_v<char, Operand>);
static_assert(!std::is_convertible_v<const Value*, Setting<bool>> &&
              !std::is_convertible_v<const char*, Setting<bool>>);
static_assert(!std::is_convertible_v<bool, Index> && !std::is_convertible_v<double, Index>);
static_assert(!std::is_convertible_v<bool, SliceBound> && !std::is_convertible_v<const char*, Index>);

/// The operators of a model that has `x`, of the shape [N,6,4,3], as its input.
template <class Expression>
std::string nodes_of(Expression expression, int opset = 21) {
  GraphBuilder g("g", {.opset = opset});
  g.add_output("y", expression(g.add_input("x", {DataType::Float, {"N", 6, 4, 3}})));
  std::string names;
  for (const NodeView& node : g.finish().nodes()) names += (names.empty() ? "" : " ") + node.op();
  return names;
}

#define NODES(expression) nodes_of([](Value x) { return expression; })

TEST_CASE("an index expression takes few nodes") {
  CHECK(NODES(x(slice(1, {}), slice({}, {}, -2), ellipsis, slice(0, 2))) == "Slice");
  CHECK(NODES(-x(slice(0, x.size(0)), slice(-9, 9), ellipsis)) == "Neg");
  CHECK(NODES(x(ellipsis, -1)) == "Gather");
  CHECK(NODES(x(0, 1, 2)) == "GatherND");
  CHECK(NODES(x(slice(1, {}), 1, 2, 0)) == "Slice Squeeze");
  CHECK(NODES(x(newaxis, slice(), newaxis)) == "Unsqueeze");
  CHECK(NODES(x(std::vector{0, 1}, std::vector{5, 2})) == "GatherND");
  CHECK(NODES(x.at(x < 0).set(0)) == "Less Where");
  CHECK(NODES(x.at(0, slice(1, 3)).set(x(0, slice(3, 5)))) == "Slice Gather ScatterND");
  CHECK(nodes_of([](Value x) { return x(slice(1, {}), slice({}, {}, -2), -1); }, 7) == "Gather Slice Gather");
}

TEST_CASE("a mistake in an index expression names the caller's line") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {"N", 4}});
  CHECK_REFUSED(x(0, 4), ShapeMismatch, "index 4 is outside axis 1");
  CHECK_REFUSED(x(0, 0, 0), ShapeMismatch, "take 3 axes");
  CHECK_REFUSED(x(ellipsis, ellipsis), InvalidArgument, "one ellipsis");
  CHECK_REFUSED(x(slice({}, {}, 0)), InvalidArgument, "must not be 0");
  CHECK_REFUSED(x(x), TypeMismatch, "integers or bools");
  CHECK_REFUSED(x(slice(), std::vector{true, false}), ShapeMismatch, "a mask of shape [2]");
  CHECK_REFUSED(x.at(0).set({1, 2, 3}), ShapeMismatch, "does not broadcast");
  CHECK_REFUSED(x.at(0).set(g.constant(1)), TypeMismatch, "expected float");
  CHECK_REFUSED(x(std::vector{0, 1}, std::vector{0, 1, 2}), ShapeMismatch, "numpy_style_test.cpp");
}

TEST_CASE("a C++ bool is no condition of a Where") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {2}});
  const std::optional<Value> mask = x > 0;
  CHECK_REFUSED(op::Where(!mask, x, 0), InvalidArgument, "is a C++ bool");
  CHECK(op::Where(!*mask, x, 0).type() == x.type());
  CHECK(op::Where(g.constant(true), x, 0).type() == x.type());
}

TEST_CASE("a value is a key, and `is` compares handles") {
  GraphBuilder g("g");
  GraphBuilder other("other");
  const Value a = g.add_input("a", {DataType::Float, {2}});
  const Value b = other.add_input("a", a.type());
  CHECK((a.is(a) && !a.is(b) && !a.is(-a)));
  CHECK(std::map<Value, int>{{a, 1}, {b, 2}, {a, 3}}.size() == 2);
  CHECK(std::unordered_set<Value>{a, b, a}.size() == 2);
  CHECK((g.call("Neg", {a}) == g.call("Abs", {a})).dtype() == DataType::Bool);
}

TEST_CASE("the size of any axis is an operand") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {"N", 4}});
  const Value kept = x(x(slice(), 0) > 0);
  CHECK_REFUSED(kept / kept.shape()[0], InvalidArgument, "size(axis)");
  CHECK((kept.size(0) * kept).type() == kept.type());
  CHECK((kept.size(0) - 1 < 3).type() == Type(DataType::Bool, {}));
  CHECK(op::Range(0, kept.size(-1), 1).shape() == Shape{4});
  CHECK(op::Reshape(kept, {2, kept.size(0), 2}).producer()->attribute("allowzero"));
  CHECK(op::Range(0, (-x).size(0), 1).shape() == Shape{"N"});
  CHECK(Value((-x).size(0)).producer()->inputs()[0]->producer()->inputs()[0]->is(x));
  const Value named = g.refine(kept, {DataType::Float, {"K", 4}});
  CHECK(op::Range(0, named.size(0), 1).shape() == Shape{"K"});
  CHECK_REFUSED(x.size(2), ShapeMismatch, "numpy_style_test.cpp");
}

TEST_CASE("a value tells its constant, and a node what it is") {
  GraphBuilder g("g", {.opset = 11});
  const Value x = g.add_input("x", {DataType::Float, {"N", 4}}, Tensor::of({1.F, 2.F, 3.F, 4.F}, {1, 4}));
  CHECK(!x.constant());
  CHECK((op::Shape(x)(1) * 2).constant() == Tensor::scalar(std::int64_t{8}));
  const Node clip = *op::Clip(x, {.max = 6}).producer();
  CHECK((clip.op() == "Clip" && clip.domain().empty() && clip.inputs()[0]->is(x) && !clip.inputs()[1]));
  CHECK(clip.inputs()[2]->constant() == Tensor::scalar(6.0F));
  CHECK(op::ReduceSum(x, {.axes = 1}).producer()->attributes() == std::vector<Attribute>{{"axes", {1}}});
}

TEST_CASE("arguments by name give the model of the typed call") {
  for (const int opset : {11, 21}) {
    const auto built = [&](bool by_name) {
      GraphBuilder g("g", {.opset = opset});
      Value x = g.add_input("x", {DataType::Float, {"N", 4}});
      x = by_name ? g.call_by_name("ReduceSum", {{"keepdims", true}, Attribute("axes", {1}), {"data", x}})[0]
                  : op::ReduceSum(x, {.axes = {1}, .keepdims = true});
      x = by_name ? g.call_by_name("Clip", {{"max", 6}, {"input", x}})[0] : op::Clip(x, {.max = 6});
      x = by_name ? g.call_by_name("Concat", {{"inputs", {x, x}}, {"inputs", x}, {"axis", g.constant(1)}})[0]
                  : op::Concat({x, x, x}, 1);
      x = by_name ? g.call_by_name("Pad", {{"data", x}, {"pads", {0, 1, 0, 1}}, {"mode", "edge"}, {"axes", absent}})[0]
                  : op::Pad(x, {0, 1, 0, 1}, {.mode = "edge"});
      x = by_name ? g.call_by_name("Elu", {{"X", x}, {"alpha", 2}})[0] : op::Elu(x, {.alpha = 2});
      x = by_name ? g.call_by_name("Transpose", {{"data", x}, {"perm", {1, 0}}})[0]
                  : op::Transpose(x, {.perm = {1, 0}});
      x = by_name ? g.call_by_name("Cast", {{"input", x}, {"to", DataType::Int64}})[0] : op::Cast(x, DataType::Int64);
      g.add_output("y", x);
      return g.finish().digest();
    };
    CHECK(built(true) == built(false));
  }
  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {"N", 4}});
  CHECK_REFUSED(g.call_by_name("Softmax", {{"input", x}, {"axes", 1}}), InvalidArgument, "did you mean 'axis'");
  CHECK_REFUSED(g.call_by_name("Softmax", {{"input", x}, {"axis", x}}), InvalidAttribute, "must be a constant");
  CHECK_REFUSED(g.call_by_name("Softmax", {{"input", x}, {"axis", 0.5}}), LossyLiteral, "'axis'");
  CHECK_REFUSED(g.call_by_name("Softmax", {{"input", x}, {"input", x}}), InvalidArgument, "given twice");
}

}  // namespace numpy_style_test
