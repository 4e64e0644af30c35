// Saves models written with op:: as `<folder>/<name>_<opset>.onnx`, for test_typed_operators.py. With a second
// argument it saves those of test_every_function.py instead.
#include <onnxdet/onnxdet.hpp>

#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "every_function.hpp"

namespace {

using namespace onnxdet;
using enum DataType;

void gate(GraphBuilder& g) {
  const Value x = g.add_input("x", {Float, {"N", 2, 3}});
  const Value mixed = op::Relu(x) + -x * 0.5;
  const Value rows = op::ReduceSum(op::Softmax(op::Clip(mixed, {.max = 1, .min = 0.25}), {.axis = 1}) * x,
                                   {.axes = {1}, .keepdims = false});
  const Value negative = op::Less(op::ReduceSum(rows, {.keepdims = false}), 0);
  g.add_output("y", op::If(negative, [&] { return 1 - rows; }, [&] { return rows; }));
}

/// One block of a decoder, with 2 heads of 4 features and a cache.
void decoder(GraphBuilder& g) {
  const Value ids = g.add_input("ids", {Int64, {"B", "S"}});
  const Value past_key = g.add_input("past_key", {Float, {"B", 2, "P", 4}});
  const Value past_value = g.add_input("past_value", {Float, {"B", 2, "P", 4}});
  const Value table = g.add_input("table", {Float, {11, 8}});
  const Value w = g.add_input("w", {Float, {8, 24}});
  const Dim batch = ids.shape()[0];
  const Dim length = ids.shape()[1];
  const Dim past = past_key.shape()[2];

  Value x = op::Gather(table, ids);
  const Value normal = op::LayerNormalization(x, std::vector(8, 1.5));
  const Values qkv = op::Split(op::MatMul(normal, w), {.axis = -1, .num_outputs = 3});
  const auto heads = [&](Value v) {
    return op::Transpose(op::Reshape(v, {batch, length, 2, 4}), {.perm = {0, 2, 1, 3}});
  };
  const Value key = op::Concat({past_key, heads(qkv[1])}, 2);
  const Value value = op::Concat({past_value, heads(qkv[2])}, 2);
  const Value scores = op::MatMul(heads(qkv[0]), op::Transpose(key, {.perm = {0, 1, 3, 2}})) / 2;
  const Value visible =
      op::LessOrEqual(op::Range(g, 0, past + length, 1), op::Unsqueeze(op::Range(g, past, past + length, 1), 1));
  const Value weights = op::Softmax(op::Where(visible, scores, -std::numeric_limits<float>::infinity()));
  x += op::Reshape(op::Transpose(op::MatMul(weights, value), {.perm = {0, 2, 1, 3}}), x.shape());
  g.add_output("y", op::Gelu(x, {.approximate = "tanh"}), x.type());
  g.add_output("key", key, Type{Float, {"B", 2, past + length, 4}});
}

void sizes(GraphBuilder& g) {
  const Value x = g.add_input("x", {Float, {"A", "B"}});
  const Dim a = x.shape()[0];
  const Dim b = x.shape()[1];
  g.add_output("sizes",
               g.value({a * b * 2 - a + 3, (a - b) / 2, a / (b - 4), 7, minimum(a, b), maximum(a * 2, b + 1)}));
  g.add_output("mean", op::ReduceSum(x, {.axes = 1}) / b);
  g.add_output("mixed", op::Reshape(x, {op::Size(x), 1, op::Shape(op::Flatten(op::ReduceMax(x)))}));
  g.add_output("flat", op::Reshape(x, {b * a}));
}

void sizes_in_function(GraphBuilder& g) {
  const FunctionSignature signature{.name = "Fold",
                                    .inputs = {{.name = "bias", .type = {Float, {"C"}}, .optional = true},
                                               {.name = "x", .type = {Float, {"R", "C"}}}},
                                    .attributes = {{"slope", 0.5}}};
  const Function fold = define_function(g, signature, [](FunctionBody& body) {
    const Value x = body.input("x");
    const Value twos = op::ConstantOfShape(body.builder(), {"C", "C"}, {.value = Tensor::scalar(2.0F)});
    const Value mixed = op::Gemm(x, twos, {.c = body.input("bias")});
    return op::Reshape(op::LeakyRelu(mixed, {.alpha = body.attribute("slope")}), {"C", "R"});
  });
  g.add_output("y", fold({absent, g.add_input("x", {Float, {"C", 3}})}, {{"slope", 0.25}}));
}

void growing_loop(GraphBuilder& g) {
  const Value row = g.add_input("row", {Float, {1, "W"}});
  const Type cache{Float, {"rows", "W"}};
  const auto result = op::Loop(
      g, {{row, cache}, 0.0},
      [&](Value step, const Values& carried) {
        const Value next = op::ReduceMean(carried[0], {.axes = {0}}) + op::Cast(step, Float) * row;
        // "rows" is a size of the body's own input, and "W" one of the main graph's.
        const Value count = g.value(Dim("rows") * Dim("W"));
        return op::LoopStep{.carried = {op::Concat({carried[0], next}, 0), carried[1] + 0.5}, .scanned = count};
      },
      {.m = 100});
  g.add_output("cache", result.carried[0]);
  g.add_output("total", result.carried[1]);
  g.add_output("counts", result.scanned);
}

void while_loop(GraphBuilder& g) {
  const Value x = g.add_input("x", {Float, {}});
  const auto result = op::Loop(g, {x, 1, 2, 3, 4}, [&](Value, const Values& v) {
    const Value doubled = v[0] * 2;
    return op::LoopStep{.carried = {doubled, v[2], v[3], v[4], v[1]}, .cond = op::Less(doubled, 100)};
  });
  g.add_output("x_after", result.carried[0]);
  g.add_output("rotated", g.value({result.carried[1], result.carried[2], result.carried[3], result.carried[4]}));
}

void scan(GraphBuilder& g) {
  const Value x = g.add_input("x", {Float, {3, "T"}});
  const Value decay = g.add_input("decay", {Float, {}});
  const auto result = op::Scan({{1.0, 2.0, 3.0}}, {x},
                               [&](Value state, Value column) {
                                 const Value next = state * decay + column;
                                 return op::ScanStep{.carried = next, .scanned = -next};
                               },
                               {.scan_input_axes = {1}, .scan_input_directions = {1}, .scan_output_axes = {1}});
  g.add_output("last", result.carried);
  g.add_output("all", result.scanned);
}

void sequence_map(GraphBuilder& g) {
  const Value x = g.add_input("x", {Float, {"N", 2}});
  const Value rows = op::SequenceMap(op::SplitToSequence(x), [](Value row) { return row * row; });
  const Value shifted = op::SequenceMap(rows, {op::ReduceMax(x)}, [](Value row, Value top) { return row - top; });
  g.add_output("y", op::ConcatFromSequence(shifted, 0));
}

void optional_outputs(GraphBuilder& g) {
  const Value x = g.add_input("x", {Float, {1, 2, 4}});
  const auto pooled = op::MaxPool(x, {2}, {.strides = {2}});
  g.add_output("pooled", op::BatchNormalization(pooled, {2, 3}, {0, 1}, {0, 0}, {1, 4}, {.epsilon = 0}));
  g.add_output("best", op::TopK(x, 1).indices);
  g.add_output("counts", op::Unique(op::Sign(x)).counts);
}

void attention(GraphBuilder& g) {
  const Value x = g.add_input("x", {Float, {1, 2, "S", 4}});
  const Value past = g.add_input("past", {Float, {1, 2, "P", 4}});
  g.add_output("plain", op::Attention(x, x, x));
  g.add_output("cached", op::Attention(x, x, x, {.past_key = past, .past_value = past}));
  g.add_output("key", op::Attention(x, -x, x).present_key);
}

/// A call may be too new for an opset, and nothing else.
void save_every_function(const std::filesystem::path& folder) {
  for (const every_function::Call& call : every_function::calls()) {
    for (const int opset : {9, 11, 17, 21, 26, 27}) {
      GraphBuilder g("call", {.opset = opset});
      if (call.name() == "TreeEnsemble") g.import_domain("ai.onnx.ml", 5);
      try {
        const Values results = call.make(g, {g});
        for (std::size_t i = 0; i < results.size(); ++i) g.add_output("y" + std::to_string(i), results[i]);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::UnsupportedOpset || opset == 27) throw;
        continue;
      }
      g.finish().save(folder / (std::string(call.name()) + "_" + std::to_string(opset) + ".onnx"));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3) {
    save_every_function(argv[1]);
    return 0;
  }
  if (argc != 2) return 2;
  const auto save = [&](const std::string& name, void (*build)(GraphBuilder&), std::initializer_list<int> opsets) {
    for (const int opset : opsets) {
      GraphBuilder g(name, {.opset = opset});
      build(g);
      g.finish().save(std::filesystem::path(argv[1]) / (name + "_" + std::to_string(opset) + ".onnx"));
    }
  };
  for (int opset = 9; opset <= 26; ++opset) save("gate", gate, {opset});
  save("decoder", decoder, {11, 13, 17, 18, 21, 26});
  save("sizes", sizes, {9, 11, 12, 13, 21});
  save("function", sizes_in_function, {13, 21});
  save("growing_loop", growing_loop, {9, 11, 13, 21, 26});
  save("while_loop", while_loop, {9, 21});
  save("scan", scan, {9, 11, 21, 26});
  save("sequence_map", sequence_map, {17, 21});
  save("optional_outputs", optional_outputs, {11, 14, 21});
  save("attention", attention, {11, 17, 23, 24});
}
