#include <iostream>
#include <onnxdet/onnxdet.hpp>
#include <vector>

int main() {
  using namespace onnxdet;
  const std::vector<float> weights{0.5F, -1, 0, 1, 0.25F, -0.5F, -1, 0, 2, 0, 1, -0.25F};

  GraphBuilder g("classifier", {.opset = 21});
  Value x = g.add_input("x", {DataType::Float, {"N", 4}});
  auto scope = g.scope("linear");
  Value w = g.add_initializer("weight", Tensor::of(weights, {4, 3}));

  // Declared style: the type you state is checked against what MatMul yields.
  Value score = g.add_intermediate_variable("score", {DataType::Float, {"N", 3}});
  g.add_node("MatMul", {x, w}, {score});

  // Inferred style: one typed function for each operator. The two mix freely.
  g.add_output("probabilities", op::Softmax(score + 0.5, {.axis = 1}));

  Model model = g.finish();
  model.save("classifier.onnx");
  std::cout << model.digest() << '\n';  // the same on every run, compiler and CPU
}
