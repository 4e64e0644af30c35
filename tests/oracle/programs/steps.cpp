// Builds the programs of tests/python/test_same_bytes.py in C++. Reads a JSON list of {"opset", "steps"} from standard
// input, and prints for each the codes of the steps that were refused, and the digest.
#include <functional>
#include <iostream>
#include <nlohmann/json.hpp>
#include <onnxdet/onnxdet.hpp>
#include <string>
#include <vector>

using namespace onnxdet;

namespace {

/// Each is given two earlier values and a small integer.
using Step = std::function<Value(GraphBuilder& g, Value a, Value b, int n)>;

Value function_call(GraphBuilder& g, Value a, Value /*b*/, int n) {
  const FunctionSignature signature{
      .name = "Leak", .inputs = {{"x", {DataType::Float, {"R", 4}}}}, .attributes = {{"alpha", 0.1}}};
  const auto body = [](FunctionBody& f) -> Values {
    return op::LeakyRelu(f.input("x"), {.alpha = f.attribute("alpha")});
  };
  return define_function(g, signature, body)({a}, {{"alpha", n / 8.0}});
}

std::vector<Step> all_steps() {
  using G = GraphBuilder&;
  using V = Value;
  return {
      [](G, V a, V b, int) { return a + b; },
      [](G, V a, V, int n) { return n - a * 0.1; },
      [](G, V a, V, int n) { return a % n; },
      [](G, V a, V b, int n) { return op::Where((a > n) & ~(a == b), a, -b); },
      [](G, V a, V, int n) { return op::Cast(a, n > 0 ? DataType::Float : DataType::Int64); },
      [](G, V a, V, int n) { return op::Softmax(a, {.axis = n % 2}); },
      [](G, V a, V, int n) { return op::ReduceSum(a, {.axes = {-1}, .keepdims = n > 0}); },
      [](G, V a, V, int n) { return op::Clip(a, {.max = 6, .min = n}); },
      [](G, V a, V, int n) { return op::Elu(a, {.alpha = n}); },
      [](G, V a, V b, int) { return op::Concat({a, b}, 0); },
      [](G, V a, V, int) { return op::Reshape(a, {a.size(0), -1}); },
      [](G, V a, V, int) { return op::Transpose(a, {.perm = {1, 0}}); },
      [](G, V a, V, int n) { return a(slice(n, {}, -1), ellipsis); },
      [](G, V a, V, int n) { return a(newaxis, std::vector<std::int64_t>{0, n})(0); },
      [](G, V a, V, int n) { return a.at(slice(), n).set(1); },
      [](G, V a, V, int) { return op::Split(a, {.axis = 1, .num_outputs = 2})[1]; },
      [](G, V a, V, int) { return op::TopK(a, {2}).values; },
      [](G, V a, V, int) { return op::LayerNormalization(a, {1, 2, 3, 4.5}, {.epsilon = 1e-6}) * 2; },
      [](G, V a, V, int) { return a * op::Cast(a.size(0) + 1, DataType::Float); },
      [](G g, V a, V, int n) {
        const auto scope = g.scope("layer");
        return op::MatMul(a, g.add_initializer("w", Tensor::of(std::vector(16, static_cast<float>(n)), {4, 4})))
            .hint("out");
      },
      [](G, V a, V b, int) -> V {
        return op::If(op::ReduceMax(a, {.keepdims = false}) > 0, [&] { return a * b; }, [&] { return a - b; });
      },
      [](G g, V a, V, int n) {
        return op::Loop(g, {a}, [](V, const Values& x) { return op::LoopStep{.carried = x[0] + x[0]}; }, {.m = n + 4})
            .carried[0];
      },
      function_call,
  };
}

}  // namespace

int main() {
  const std::vector<Step> steps = all_steps();
  nlohmann::json reports = nlohmann::json::array();
  for (const nlohmann::json& program : nlohmann::json::parse(std::cin)) {
    GraphBuilder g("program", {.opset = program["opset"]});
    std::vector<Value> values{g.add_input("x", {DataType::Float, {"N", 4}}),
                              g.add_input("y", {DataType::Float, {4, 4}})};
    std::vector<int> refusals;
    for (const nlohmann::json& step : program["steps"]) {
      const auto earlier = [&](std::size_t place) { return values[step[place].get<std::size_t>() % values.size()]; };
      try {
        values.push_back(steps.at(step[0])(g, earlier(1), earlier(2), step[3]));
        g.add_output("out" + std::to_string(values.size()), values.back());
      } catch (const Error& error) {
        refusals.push_back(static_cast<int>(error.code()));
      }
    }
    reports.push_back({refusals, to_string(g.finish().digest())});
  }
  std::cout << reports << '\n';
}
