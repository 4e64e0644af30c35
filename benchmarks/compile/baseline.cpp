// What the other files are measured against: the least that writing a model with ONNX's own classes takes.
#include <onnx/onnx_pb.h>

#include <string>

std::string relu_model() {
  onnx::ModelProto model;
  model.set_ir_version(10);
  model.add_opset_import()->set_version(21);
  onnx::NodeProto& node = *model.mutable_graph()->add_node();
  node.set_op_type("Relu");
  node.add_input("x");
  node.add_output("y");
  return model.SerializeAsString();
}
