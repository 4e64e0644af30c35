#pragma once

#include <algorithm>

#include "onnxdet/io/writer.hpp"
#include "onnxdet/load/model_reader.hpp"
#include "onnxdet/proto/convert.hpp"
#include "onnxdet/proto/normal_form.hpp"

namespace onnxdet::inline v1 {
namespace detail::protos {

template <class Message>
Message parsed(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) {
    fail(ErrorCode::LimitExceeded, {"the model's subgraphs and types together nest deeper than protobuf can parse"});
  }
  return message;
}

inline Tensor data_alone(const Tensor& tensor) { return with_unmodelled_fields(tensor, {}); }

}  // namespace detail::protos

ONNXDET_API detail::pb::ModelProto to_proto(const Model& model) {
  return detail::protos::parsed<detail::pb::ModelProto>(model.serialize());
}

ONNXDET_API detail::pb::TypeProto to_proto(const Type& type) {
  return detail::protos::parsed<detail::pb::TypeProto>(detail::serialize(type));
}

ONNXDET_API detail::pb::TensorProto to_proto(const Tensor& tensor, std::string_view name) {
  return detail::protos::parsed<detail::pb::TensorProto>(detail::serialize(tensor, name));
}

ONNXDET_API detail::pb::SparseTensorProto to_proto(const SparseTensor& tensor, std::string_view name) {
  return detail::protos::parsed<detail::pb::SparseTensorProto>(detail::serialize(tensor, name));
}

ONNXDET_API detail::pb::AttributeProto to_proto(const Attribute& attribute) {
  return detail::protos::parsed<detail::pb::AttributeProto>(detail::serialize(attribute));
}

ONNXDET_API Model from_proto(detail::pb::ModelProto model, const std::optional<std::filesystem::path>& folder) {
  auto [bytes, sources] = detail::protos::normal_form(model, folder);
  return Model(detail::reading::read_model(bytes, sources));
}

ONNXDET_API Type from_proto(const detail::pb::TypeProto& type) {
  return detail::reading::read_complete_type(detail::protos::normal_form(type));
}

ONNXDET_API Tensor from_proto(detail::pb::TensorProto tensor, const std::optional<std::filesystem::path>& folder) {
  auto [bytes, sources] = detail::protos::normal_form(tensor, folder);
  return detail::protos::data_alone(
      detail::reading::read_tensor({detail::reading::MessageKind::Tensor, bytes}, sources));
}

ONNXDET_API SparseTensor from_proto(detail::pb::SparseTensorProto tensor,
                                    const std::optional<std::filesystem::path>& folder) {
  auto [bytes, sources] = detail::protos::normal_form(tensor, folder);
  const SparseTensor read =
      detail::reading::read_sparse_tensor({detail::reading::MessageKind::SparseTensor, bytes}, sources);
  return {detail::protos::data_alone(read.values()), detail::protos::data_alone(read.indices()), read.shape()};
}

ONNXDET_API Attribute from_proto(detail::pb::AttributeProto attribute) {
  auto [bytes, sources] = detail::protos::normal_form(attribute);
  return detail::reading::read_attribute(
      {detail::reading::MessageKind::Attribute, bytes}, sources, [](std::string_view /*graph*/) -> detail::GraphId {
        detail::fail(ErrorCode::InvalidAttribute, {"a subgraph can be converted only as part of its model"});
      });
}

ONNXDET_API std::vector<std::string> names_in(const detail::pb::GraphProto& graph) {
  std::vector<std::string> names;
  for (std::vector<const detail::pb::GraphProto*> pending{&graph}; !pending.empty();) {
    const detail::pb::GraphProto& next = *pending.back();
    pending.pop_back();
    for (const auto* values : {&next.input(), &next.output(), &next.value_info()}) {
      for (const auto& value : *values) names.emplace_back(value.name());
    }
    for (const auto& tensor : next.initializer()) names.emplace_back(tensor.name());
    for (const auto& tensor : next.sparse_initializer()) names.emplace_back(tensor.values().name());
    for (const auto& node : next.node()) {
      names.emplace_back(node.name());
      names.insert(names.end(), node.input().begin(), node.input().end());
      names.insert(names.end(), node.output().begin(), node.output().end());
      for (const auto& attribute : node.attribute()) {
        if (attribute.has_g()) pending.push_back(&attribute.g());
        for (const auto& subgraph : attribute.graphs()) pending.push_back(&subgraph);
      }
    }
  }
  std::erase(names, "");
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace onnxdet::inline v1
