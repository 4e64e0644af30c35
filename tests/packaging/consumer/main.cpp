#include <onnxdet/onnxdet.hpp>
#if WITH_PROTOBUF
#include <onnxdet/proto.hpp>
#endif

#include <iostream>

onnxdet::Value add_layer(onnxdet::GraphBuilder& g, onnxdet::Value x);

int main() {
  onnxdet::GraphBuilder g("consumer");
  const onnxdet::Value hidden = add_layer(g, g.add_input("x", {onnxdet::DataType::Float, {"N", 4}}));
  g.add_output("y", add_layer(g, hidden));
  const onnxdet::Model model = g.finish();

  if (model.name_of(hidden) != "layer/activation") {
    std::cerr << "the hidden value is named " << model.name_of(hidden) << '\n';
    return 1;
  }
#if WITH_PROTOBUF
  if (onnxdet::to_proto(model).SerializeAsString() != model.serialize()) {
    std::cerr << "protobuf wrote other bytes\n";
    return 1;
  }
#endif
  std::cout << model.digest() << '\n';
}
