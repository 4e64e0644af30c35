// Long and repetitive graphs, and built models. tests/oracle/test_compare.py has the edits of loaded ones.
#include "onnxdet/compare/diff.hpp"

#include <functional>
#include <sstream>
#include <string>
#include <vector>

#include "onnxdet/builder/lifecycle.hpp"
#include "onnxdet/compare/canonicalize.hpp"
#include "onnxdet/compare/fingerprint.hpp"
#include "onnxdet/print/print.hpp"
#include "support/catch.hpp"

namespace onnxdet {
namespace {

/// Layers whose names say nothing: with another seed, none is the same.
class Stack {
 public:
  explicit Stack(std::uint64_t seed) : g_("stack", {.seed = seed}), top_(g_.add_input("x", {DataType::Float, {2}})) {}

  void unary(const char* op, const std::vector<Attribute>& attributes = {}) { apply(op, {top_}, attributes); }
  void scale(float weight) { apply("Mul", {top_, g_.add_initializer("w", Tensor::scalar(weight))}, {}); }
  void residual(const std::function<void()>& branch) {
    const Value skipped = top_;
    branch();
    apply("Add", {skipped, top_}, {});
  }

  Model finish() {
    g_.add_output("y", top_);
    return g_.finish();
  }

 private:
  void apply(const char* op, const std::vector<Value>& inputs, const std::vector<Attribute>& attributes) {
    top_ = g_.add_intermediate_variable("t", top_.type());
    g_.add_node(op, inputs, {top_}, attributes);
  }

  GraphBuilder g_;
  Value top_;
};

using Layer = std::function<void(Stack&, int index, bool edited)>;

/// The kinds of difference between a stack of layers and its edited twin.
std::string kinds_between(int count, const Layer& layer) {
  const auto build = [&](bool edited) {
    Stack stack(edited ? 2 : 1);
    for (int i = 0; i < count; ++i) layer(stack, i, edited);
    return stack.finish();
  };
  std::string kinds;
  for (const Difference& difference : diff(build(false), build(true)))
    kinds += (kinds.empty() ? "" : " ") + to_string(difference.kind);
  return kinds;
}

TEST_CASE("one node inserted among 100,000 equal ones is one difference") {
  CHECK(kinds_between(100'000, [](Stack& stack, int i, bool edited) {
          if (edited && i == 61'803) stack.unary("Neg");
          stack.unary("Relu");
        }) == "node_added");
}

TEST_CASE("an inserted node that equals its neighbours is one difference") {
  for (const int place : {0, 17, 49}) {
    CHECK(kinds_between(50, [&](Stack& stack, int i, bool edited) {
            stack.residual([&] { stack.unary("Relu"); });
            if (edited && i == place) stack.unary("Relu");
          }) == "node_added");
  }
}

TEST_CASE("several edits in a stack of equal layers are told apart") {
  const std::string kinds = kinds_between(200, [](Stack& stack, int i, bool edited) {
    stack.residual([&] {
      stack.scale(edited && i == 150 ? 3.0F : 2.0F);
      if (edited && (i == 20 || i == 180)) stack.unary("Neg");
      if (!edited || i != 60) stack.unary(edited && i == 120 ? "Cos" : "Tanh");
      stack.unary("Elu", {{"alpha", edited && i == 90 ? 0.5 : 1.0}});
    });
  });
  CHECK(kinds == "node_removed node_added attribute operator weight node_added");
}

TEST_CASE("runs of inserted nodes between equal ones are found") {
  CHECK(kinds_between(100, [](Stack& stack, int i, bool edited) {
          if (edited && i % 30 == 29) {
            stack.unary("Neg");
            stack.unary("Neg");
          }
          stack.unary("Relu");
        }) == "node_added node_added node_added node_added node_added node_added");
}

TEST_CASE("an inserted node is found when every weight has changed") {
  const std::string kinds = kinds_between(4, [](Stack& stack, int i, bool edited) {
    if (edited && i == 2) stack.unary("Neg");
    stack.scale(static_cast<float>(edited ? 10 + i : i));
    stack.unary("Relu");
  });
  CHECK(kinds == "weight weight node_added weight weight");
}

Model with_weight(const Tensor& weight, std::uint64_t seed = 0) {
  GraphBuilder g("g", {.seed = seed});
  g.add_output("y", g.add_initializer("w", weight));
  return g.finish();
}

TEST_CASE("a weight's largest difference is exact for every kind of element") {
  const auto compare = [](const Tensor& a, const Tensor& b) { return diff(with_weight(a), with_weight(b)).at(0); };
  const std::int64_t large = std::int64_t{1} << 60;
  CHECK(compare(Tensor::of({large}), Tensor::of({large + 1})).largest_difference == 1);
  for (const DataType dtype :
       {DataType::Int4, DataType::Int8, DataType::Float16, DataType::Float8E5M2, DataType::Double}) {
    const Difference found = compare(Tensor::of({1, -2, 3}).cast(dtype), Tensor::of({1, 4, 2}).cast(dtype));
    CHECK(found.differing_elements == 2);
    CHECK(found.largest_difference == 6);
  }
  CHECK_THAT(compare(Tensor::of({"a", "b"}), Tensor::of({"a", "c"})).message, Catch::Contains(R"([1] "b" -> "c")"));
}

TEST_CASE("a built model has one fingerprint and one canonical form whatever its seed") {
  const Tensor weight = Tensor::of({1.5F, 2.5F});
  const Model a = with_weight(weight);
  const Model b = with_weight(Tensor::on_demand(weight.dtype(), weight.shape(), [&] { return weight; }), 7);
  CHECK(a.digest() != b.digest());
  CHECK(to_string(fingerprint(a)) == "e692f54a9d2d3f7cda1931de5013966f");
  CHECK(fingerprint(b) == fingerprint(a));
  CHECK(to_string(canonicalize(a).model.digest()) == "3538bda1c1306d56f1f54a79f04c993f");
  CHECK(canonicalize(b).model.serialize() == canonicalize(a).model.serialize());
  CHECK(to_text(canonicalize(b).model) == R"(<
  ir_version: 10,
  opset_import: ["": 21],
  producer_name: "onnxdet"
>
main () => (
  float[2] y
)
<
  float[2] w0 = {1.5, 2.5}
>
{
  [Identity_0] y = Identity (w0)
}
)");
}

TEST_CASE("types, shapes and values print to a stream") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {"N", 3}});
  std::ostringstream stream;
  stream << x.type() << ' ' << x.shape() << ' ' << x;
  CHECK_THAT(stream.str(), Catch::StartsWith("float[N,3] [N,3] ") && Catch::Contains("x"));
}

}  // namespace
}  // namespace onnxdet
