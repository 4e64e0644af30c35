#pragma once

#include <cstdint>
#include <string_view>

#include "onnxdet/ir/constants.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::optional<Tensor> dense_value(const Attribute& attribute) {
  if (attribute.is_reference()) return std::nullopt;
  switch (attribute.kind()) {
    case AttributeKind::Tensor: return attribute.as_tensor();
    case AttributeKind::Int: return Tensor::scalar(attribute.as_int());
    case AttributeKind::Ints: return Tensor::of(attribute.as_ints());
    case AttributeKind::Floats: return Tensor::of(attribute.as_floats());
    case AttributeKind::String: return Tensor::scalar(attribute.as_string());
    case AttributeKind::Strings: return Tensor::of(attribute.as_strings());
    case AttributeKind::Float: {
      const std::uint64_t bits = AttributeAccess::float_bits(attribute);
      return tensor_from_bits(DataType::Float, {}, {&bits, 1});
    }
    default: return std::nullopt;
  }
}

ONNXDET_API bool is_constant_node(const ModelData& model, NodeId node) {
  return is_operator(model.operator_of(node), "", "Constant") && model.inputs_of(node).empty() &&
         model.outputs_of(node).size() == 1 && model.attributes_of(node).size() == 1;
}

ONNXDET_API std::optional<Tensor> constant_of(const ModelData& model, NodeId node) {
  if (!is_constant_node(model, node)) return std::nullopt;
  const Attribute& value = model.attributes_of(node).front();
  const auto is = [&](std::string_view name, AttributeKind kind) {
    return value.name() == name && value.kind() == kind;
  };
  using Kind = AttributeKind;
  const bool is_dense = is("value", Kind::Tensor) || is("value_int", Kind::Int) || is("value_ints", Kind::Ints) ||
                        is("value_float", Kind::Float) || is("value_floats", Kind::Floats) ||
                        is("value_string", Kind::String) || is("value_strings", Kind::Strings);
  return is_dense ? dense_value(value) : std::nullopt;
}

ONNXDET_API std::optional<Tensor> constant_of(const ModelData& model, ValueId value) {
  if (value == ValueId::none) return std::nullopt;
  const ValueData& data = model.values[value];
  if (data.kind == ValueKind::Initializer) return model.tensors[data.tensor];
  return data.kind == ValueKind::NodeOutput ? constant_of(model, data.producer) : std::nullopt;
}

ONNXDET_API const SparseTensor* sparse_constant_of(const ModelData& model, ValueId value) {
  const ValueData& data = model.values[value];
  if (data.kind == ValueKind::SparseInitializer) return &model.sparse_tensors[data.tensor];
  if (data.kind != ValueKind::NodeOutput || !is_constant_node(model, data.producer)) return nullptr;
  const Attribute& held = model.attributes_of(data.producer).front();
  return held.kind() == AttributeKind::SparseTensor && !held.is_reference() ? &held.as_sparse_tensor() : nullptr;
}

}  // namespace onnxdet::inline v1::detail
