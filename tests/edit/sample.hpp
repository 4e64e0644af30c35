// A small model with a weight, a pattern to fuse, a function and a subgraph.
#pragma once

#include <string>
#include <vector>

#include "onnxdet/onnxdet.hpp"

namespace edit_tests {

inline onnxdet::Model sample(const onnxdet::Dim& batch = "N") {
  using namespace onnxdet;
  GraphBuilder g("sample");
  const Function twice = define_function(g, {.name = "Twice", .inputs = {{"v", {DataType::Float, {"R", 3}}}}},
                                         [](FunctionBody& f) { return f.input("v") + f.input("v"); });
  const Value x = g.add_input("x", {DataType::Float, {batch, 2}});
  const Value flag = g.add_input("flag", {DataType::Bool, {}});
  const Value h =
      op::MatMul(x, g.add_initializer("w", Tensor::of({1.0F, 2.0F, 3.0F, 4.0F, 5.0F, 6.0F}, {2, 3}))).pin("h");
  const Value doubled = Value(twice({(op::Sigmoid(h).pin("gate") * h).pin("swish")})).pin("doubled");
  const Value chosen =
      op::If(flag, [&] { return op::Relu(doubled).pin("rectified"); }, [&] { return op::Neg(h).pin("negated"); });
  g.add_output("y", op::Softmax(chosen.pin("chosen"), {.axis = 1}));
  return g.finish();
}

inline std::string operators(const std::vector<onnxdet::NodeView>& nodes) {
  std::string text;
  for (const onnxdet::NodeView& node : nodes) text += (text.empty() ? "" : " ") + node.op();
  return text;
}

inline std::string names(const std::vector<onnxdet::ValueView>& values) {
  std::string text;
  for (const onnxdet::ValueView& value : values) text += (text.empty() ? "" : " ") + value.name();
  return text;
}

}  // namespace edit_tests
