// A program on the Run component. It leaves its model behind for the installed command.
#include <iostream>
#include <onnxdet/run.hpp>

int main() {
  using namespace onnxdet;
  GraphBuilder g("consumer");
  g.add_output("y", op::Relu(g.add_input("x", {DataType::Float, {"N"}})));
  const Model model = g.finish();
  model.save("relu.onnx");

  const TensorComparison agreement =
      compare_tensors(run(model, {{"x", Tensor::of({-1.0F, 2.0F})}})["y"], Tensor::of({0.0F, 2.0F}));
  std::cout << "onnxruntime " << runtime_version() << ": " << agreement << '\n';
  return agreement ? 0 : 1;
}
