// The baselines: the benchmark's models as one writes them today, with protobuf's classes on an arena.
#pragma once

#include <google/protobuf/arena.h>
#include <onnx/onnx_pb.h>

#include <cstddef>
#include <span>
#include <string>

#include "workloads.hpp"

namespace by_hand {

inline onnx::ModelProto& new_model(google::protobuf::Arena& arena, const char* name) {
#if GOOGLE_PROTOBUF_VERSION < 5026000
  auto& model = *google::protobuf::Arena::CreateMessage<onnx::ModelProto>(&arena);
#else
  auto& model = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
#endif
  model.set_ir_version(8);
  model.mutable_graph()->set_name(name);
  onnx::OperatorSetIdProto& import = *model.add_opset_import();
  import.set_domain("");
  import.set_version(workloads::opset);
  return model;
}

inline void describe(onnx::ValueInfoProto& info, const std::string& name, int columns) {
  info.set_name(name);
  onnx::TypeProto::Tensor& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  type.mutable_shape()->add_dim()->set_dim_param("N");
  type.mutable_shape()->add_dim()->set_dim_value(columns);
}

/// With `typed` off, the types between the nodes are left to inference.
inline onnx::ModelProto& layers(google::protobuf::Arena& arena, std::size_t count, bool typed) {
  onnx::ModelProto& model = new_model(arena, "layers");
  onnx::GraphProto& graph = *model.mutable_graph();
  std::string current = "x";
  std::string suffix;
  describe(*graph.add_input(), current, 4);

  const auto add_node = [&](const char* op, std::string output) {
    onnx::NodeProto* node = graph.add_node();
    node->set_name(op + suffix);
    node->set_op_type(op);
    node->add_input(current);
    node->add_output(output);
    current = std::move(output);
    if (current == "y") {
      describe(*graph.add_output(), current, 4);
    } else if (typed) {
      describe(*graph.add_value_info(), current, 4);
    }
    return node;
  };
  const auto add_weight = [&](onnx::NodeProto* user, const char* hint, std::span<const float> data, int rank) {
    onnx::TensorProto& tensor = *graph.add_initializer();
    for (int axis = 0; axis < rank; ++axis) tensor.add_dims(4);
    tensor.set_data_type(onnx::TensorProto::FLOAT);
    tensor.set_name(hint + suffix);
    tensor.set_raw_data(reinterpret_cast<const char*>(data.data()), data.size_bytes());
    user->add_input(tensor.name());
  };
  for (std::size_t i = 0; i < count; ++i) {
    add_weight(add_node("MatMul", "MatMul_out" + suffix), "weight", workloads::weight, 2);
    add_weight(add_node("Add", "Add_out" + suffix), "bias", workloads::bias, 1);
    add_node("Relu", i + 1 == count ? "y" : "hidden" + suffix);
    suffix = "_" + std::to_string(i);
  }
  return model;
}

inline onnx::ModelProto& forest(google::protobuf::Arena& arena, const workloads::Trees& trees) {
  onnx::ModelProto& model = new_model(arena, "forest");
  onnx::OperatorSetIdProto& import = *model.add_opset_import();
  import.set_domain("ai.onnx.ml");
  import.set_version(3);
  describe(*model.mutable_graph()->add_input(), "x", 4);
  describe(*model.mutable_graph()->add_output(), "y", 1);
  onnx::NodeProto& node = *model.mutable_graph()->add_node();
  node.add_input("x");
  node.add_output("y");
  node.set_name("TreeEnsembleRegressor");
  node.set_op_type("TreeEnsembleRegressor");
  node.set_domain("ai.onnx.ml");

  const auto add = [&](const char* name, onnx::AttributeProto::AttributeType type) {
    onnx::AttributeProto* attribute = node.add_attribute();
    attribute->set_name(name);
    attribute->set_type(type);
    return attribute;
  };
  const auto ints = [&](const char* name, const std::vector<std::int64_t>& values) {
    add(name, onnx::AttributeProto::INTS)->mutable_ints()->Add(values.begin(), values.end());
  };
  const auto floats = [&](const char* name, const std::vector<float>& values) {
    add(name, onnx::AttributeProto::FLOATS)->mutable_floats()->Add(values.begin(), values.end());
  };
  add("n_targets", onnx::AttributeProto::INT)->set_i(1);
  ints("nodes_falsenodeids", trees.no);
  ints("nodes_featureids", trees.feature);
  add("nodes_modes", onnx::AttributeProto::STRINGS)->mutable_strings()->Add(trees.mode.begin(), trees.mode.end());
  ints("nodes_nodeids", trees.node);
  ints("nodes_treeids", trees.tree);
  ints("nodes_truenodeids", trees.yes);
  floats("nodes_values", trees.threshold);
  ints("target_ids", trees.leaf_target);
  ints("target_nodeids", trees.leaf_node);
  ints("target_treeids", trees.leaf_tree);
  floats("target_weights", trees.leaf_weight);
  return model;
}

}  // namespace by_hand
