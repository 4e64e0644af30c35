// Loads, edits and saves a model with the single header, ONNXDET_WITH_LOAD and ONNXDET_WITH_EDIT, and no library.
#include <onnxdet/onnxdet.hpp>

int main() {
  using namespace onnxdet;
  GraphBuilder g("consumer");
  g.add_output("y", op::Relu(g.add_input("x", {DataType::Float, {"N", 4}})));
  g.finish().save("model.onnx");

  const Model loaded = load("model.onnx");
  Editor editor(loaded);
  editor.rename(loaded.graph().outputs().at(0), "scores");
  editor.finish().save("model.onnx");
  return load("model.onnx").outputs().at(0).name == "scores" ? 0 : 1;
}
