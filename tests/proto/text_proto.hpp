// Protos written as text.
#pragma once

#include <google/protobuf/text_format.h>

#include <initializer_list>
#include <string>

#include "onnxdet/proto/convert.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

namespace proto_tests {

using testing::refusal;

template <class Message = onnx::ModelProto>
Message parse(const std::string& text) {
  Message message;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

/// `field { name: ... type: ... }` for a tensor. A dimension that starts with a letter is a symbol.
inline std::string info(const std::string& field, const std::string& name, std::initializer_list<std::string> dims,
                        int element = 1) {
  std::string shape;
  for (const std::string& dim : dims) {
    shape += dim[0] >= 'A' ? "dim { dim_param: '" + dim + "' } " : "dim { dim_value: " + dim + " } ";
  }
  return field + " { name: '" + name + "' type { tensor_type { elem_type: " + std::to_string(element) + " shape { " +
         shape + "} } } } ";
}

inline std::string node(const std::string& op, const std::string& input, const std::string& output) {
  return "node { op_type: '" + op + "' input: '" + input + "' output: '" + output + "' } ";
}

inline onnx::ModelProto model_of(const std::string& graph, int ir_version = 10) {
  return parse("ir_version: " + std::to_string(ir_version) +
               " opset_import { domain: '' version: 21 } graph { name: 'g' " + graph + "}");
}

}  // namespace proto_tests
