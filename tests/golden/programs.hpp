// Programs that between them use every feature that can reach a model's bytes.
#pragma once

#include <cstdint>
#include <cstring>
#include <iterator>
#include <onnxdet/fuse.hpp>
#include <onnxdet/onnxdet.hpp>
#include <onnxdet/precision.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "support/random_graph.hpp"

namespace golden {

using namespace onnxdet;

inline Model names_and_notes() {
  GraphBuilder g("names", {.opset = 21, .seed = 42});
  g.set_doc("café");
  g.set_graph_doc("graph");
  g.set_producer("golden", "1.5");
  g.set_model_id("example", 1234567);
  g.reserve("step/t__s42");
  const Value x = g.add_input("x", {DataType::Float, {"N", 2}}, Tensor::of({1.5F, -0.0F}, {1, 2})).set_doc("rows");
  std::unordered_map<std::string, Value> steps;
  for (const auto& [key, factor] : std::unordered_map<std::string, double>{{"a", 0.1}, {"b", 1e-40}, {"c", 3}}) {
    const auto scope = g.scope("step");
    g.set_metadata(key, key);
    steps.emplace(key, (x * factor).hint("t").set_metadata("key", key));
  }
  const Value sum = op::Sum({steps.at("a"), steps.at("b"), steps.at("c")});
  sum.producer().value().pin("sum").set_doc("all steps");
  g.add_output("y", sum);
  g.add_output("again", sum);
  g.add_output("doubled", op::Flatten(op::Concat({x, x}, 0), {.axis = 0}));
  return g.finish();
}

inline Model data_types() {
  GraphBuilder g("data_types", {.opset = 25});
  const Tensor source = Tensor::of({0.0, 1.0, 0.1, 2.5, 3.5, 1e-7, 447.9, 7e4, 1e300});
  for (int code = 1; code <= 26; ++code) {
    const DataType dtype = data_type_from_code(code).value();
    if (!is_floating(dtype) && !is_integer(dtype)) continue;
    const Tensor weight = (is_floating(dtype) ? source : Tensor::of({1, 0, 1})).cast(dtype);
    g.add_output(to_string(dtype), g.add_initializer("weight", weight));
  }
  const std::vector<std::uint32_t> nan_bits{0x7F800001, 0xFFC00000};
  std::vector<float> nans(2);
  std::memcpy(nans.data(), nan_bits.data(), 8);
  g.add_output("nans", g.constant(Tensor::of(nans)));
  g.add_output("strings", g.constant(Tensor::of({"", "é"})));
  g.add_output("bools", g.constant(Tensor::of({true, false})));
  g.add_output("wide", g.constant(Tensor::of<std::int64_t>({INT64_MIN, -2, INT64_MAX})));
  g.add_output("lazy", g.add_initializer("lazy", Tensor::on_demand(DataType::Int16, {2}, [] {
                                           return Tensor::of<std::int16_t>({-2, 258});
                                         })));
  g.add_output("sparse",
               g.add_initializer("sparse", SparseTensor(Tensor::of({2.0F}), Tensor::of<std::int64_t>({3}), {2, 2})));
  return g.finish();
}

inline Model attributes() {
  GraphBuilder g("attributes", {.opset = 18});
  g.import_domain("example", 3);
  const Value x = g.add_input("x", {DataType::Float, {Dim::unknown(), 2}});
  const Tensor pair = Tensor::of({1, -1});
  const SparseTensor sparse(pair, Tensor::of<std::int64_t>({0, 4}), {5});
  const auto graph = [&] { return g.subgraph({x.type()}, [&](auto in) { return std::vector{in[0] + x}; }); };
  const Value y = g.add_intermediate_variable("y", Type::optional(Type::sequence(x.type())));
  g.add_node({"example", "Everything"}, {x, absent, x}, {absent, y},
             {{"int", -1},
              {"float", 0.1},
              {"string", "é"},
              {"ints", {1, -300}},
              {"floats", {1, 0.5}},
              {"strings", {"a", ""}},
              {"tensor", pair},
              {"tensors", {pair, pair}},
              {"sparse", sparse},
              {"sparses", {sparse}},
              {"type", x.type()},
              {"types", {y.type()}},
              {"graph", graph()},
              {"graphs", {graph(), graph()}}});
  g.add_output("y", y);
  g.add_output("scores", op::ZipMap(op::Scaler(x, {.offset = {1, 2}, .scale = {0.5, 0.25}}),
                                    {.classlabels_strings = {"no", "yes"}}));
  return g.finish();
}

inline Model lowered(int opset) {
  GraphBuilder g("lowered", {.opset = opset});
  const Value x = g.add_input("x", {DataType::Float, {"B", "S", 4}});
  const Value gain = g.add_initializer("gain", Tensor::of({1.0F, 2.0F, 3.0F, 4.0F}));
  Value y = op::Add(op::Gelu(op::LayerNormalization(x, gain)), op::HardSwish(op::RMSNormalization(x, gain)));
  y = op::Softmax(op::Clip(op::Mish(y), {.max = 6, .min = 0}), {.axis = 1});
  y = op::Where(op::GreaterOrEqual(y, 0.1), y, op::Pad(op::Slice(y, {1}, {4}, {.axes = {2}}), {0, 0, 1, 0, 0, 0}));
  g.add_output("rows", op::Reshape(y, {x.shape()[0] * x.shape()[1], -1}));
  g.add_output("best", op::TopK(op::ReduceSum(y, {.axes = {1}, .keepdims = false}), 2).indices);
  return g.finish();
}

inline Model control_flow() {
  GraphBuilder g("control_flow");
  const Value x = g.add_input("x", {DataType::Float, {"T", 2}});
  const auto grown =
      op::Loop(g, {{x, {DataType::Float, {"rows", 2}}}},
               [&](Value, const Values& carried) {
                 return op::LoopStep{.carried = op::Concat({carried[0], x}, 0), .scanned = op::ReduceMax(x)};
               },
               {.m = 3});
  const auto smoothed = op::Scan({{0.0, 0.0}}, {x}, [](Value average, Value sample) {
    const Value next = 0.9 * average + 0.1 * sample;
    return op::ScanStep{.carried = next, .scanned = next};
  });
  g.add_output("grown", grown.carried[0]);
  g.add_output("smoothed", smoothed.scanned[0]);
  g.add_output("squares", op::SequenceMap(op::SplitToSequence(x), [](Value row) { return row * row; }));
  return g.finish();
}

inline Model composed() {
  GraphBuilder g("composed", {.opset = 23});
  const Value x = g.add_input("x", {DataType::Float, {"N", 3, 4}});
  g.add_output("first", embed(g, "part", lowered(11), {x})[0]);
  g.add_output("second", embed(g, "part", lowered(18), {x * 2})[1]);
  return g.finish();
}

/// Arithmetic on constants at the edges of each floating type, shape code, and a layout to undo.
inline Model wasteful() {
  GraphBuilder g("wasteful", {.opset = 21});
  for (const DataType dtype : {DataType::Float16, DataType::Float, DataType::Double}) {
    const auto width = static_cast<unsigned>(bit_width(dtype));
    std::vector<std::uint64_t> bits{0, 1, std::uint64_t{1} << (width - 1), ~std::uint64_t{0} >> (64 - width)};
    for (std::uint64_t i = 1; i <= 7; ++i) bits.push_back((i * 0x9E3779B97F4A7C15U) >> (64 - width));
    const Value row = g.constant(detail::tensor_from_bits(dtype, {bits.size()}, bits));
    const Value column = op::Unsqueeze(row, 1);
    const Value results[] = {row + column,     row - column,   row * column,          row / column,
                             op::Sqrt(column), op::Round(row), op::Less(row, column), op::Cast(row, DataType::Float)};
    for (std::size_t i = 0; i < std::size(results); ++i) g.add_output(to_string(dtype) + std::to_string(i), results[i]);
  }
  const Value x = g.add_input("x", {DataType::Float, {"N", 3, "H", 4}});
  const Value last = op::Transpose(x, {.perm = {0, 2, 3, 1}});
  const Value shifted = op::Relu(last * 1 + g.constant(Tensor::of({1.0F, 2.0F, 3.0F})));
  const Value first = op::Transpose(op::Concat({shifted, op::Identity(last)}, 3), {.perm = {0, 3, 1, 2}});
  const Value halves = g.constant(Tensor::of<std::int64_t>({2, 2}));
  g.add_output("y", op::Reshape(first, op::Concat({op::Shape(first, {.end = 3}), halves}, 0)));
  g.add_output("rows", op::Gather(op::Shape(shifted), 1) * op::Gather(op::Shape(first), 0));
  return g.finish();
}

/// Its weights are made of bits, so that no float arithmetic is in them.
inline Model network() {
  GraphBuilder g("network");
  std::uint32_t state = 1;
  const auto weight = [&](const Shape& shape, std::uint32_t signs = 0x80000000) {
    std::vector<std::uint64_t> bits(static_cast<std::size_t>(shape.element_count().size()));
    for (std::uint64_t& one : bits) {
      state = state * 1664525 + 1013904223;
      one = (state & signs) | (0x3C000000 + (state >> 3U & 0x3FFFFFFU));
    }
    return g.add_initializer("w", detail::tensor_from_bits(DataType::Float, shape, bits));
  };
  const Value x = g.add_input("x", {DataType::Float, {"N", 24, 3, 3}});
  const Value image = op::Conv(x, weight({100, 24, 3, 3}));
  // Each weight depends on those before it, and compilers evaluate a call's arguments in different orders.
  const Value variance = weight({100}, 0);
  const Value mean = weight({100});
  const Value bias = weight({100});
  const Value scale = op::Exp(weight({100}));
  const Value normal = op::BatchNormalization(image, scale, bias, mean, variance);
  const Value offset = op::Erf(weight({7}));
  g.add_output("y", op::MatMul(op::Flatten(normal).pin("rows"), weight({100, 7})) + offset);
  return g.finish();
}

struct Program {
  std::string name;
  Model model;
};

inline std::vector<Program> run_all() {
  std::vector<Program> all{{"names_and_notes", names_and_notes()},
                           {"data_types", data_types()},
                           {"attributes", attributes()},
                           {"control_flow", control_flow()},
                           {"composed", composed()}};
  for (const int opset : {9, 10, 11, 13, 17, 18, 20, 23, 27})
    all.push_back({"lowered_" + std::to_string(opset), lowered(opset)});
  for (const std::uint32_t seed : {1U, 9U}) {
    const std::string name = "random_" + std::to_string(seed);
    const Model model = testing::RandomGraph(seed, 0).build();
    all.push_back({name, model});
    all.push_back({name + "_inlined", infer(inline_functions(model).model)});
    all.push_back({name + "_converted", convert_opset(model, 26)});
    all.push_back({name + "_canonical", canonicalize(model).model});
  }
  all.push_back({"wasteful_simplified", simplify(wasteful()).model});
  all.push_back({"random_9_simplified", simplify(testing::RandomGraph(9, 0).build()).model});
  all.push_back({"network_fused", simplify(network(), {.fuse = fusions()}).model});
  all.push_back({"network_float16", to_float16(network()).model});
  all.push_back({"network_int8", quantize_weights(network()).model});
  all.push_back({"network_int4", quantize_weights(to_float16(network()).model, {.dtype = DataType::Int4}).model});
  all.push_back({"network_static", quantize_activations(network(), {{"rows", {-1.5F, 0.3F}}}).model});
  return all;
}

}  // namespace golden
