#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/load/model_reader.hpp"
#include "onnxdet/load/normalizer.hpp"
#include "onnxdet/proto/normal_form.hpp"

namespace onnxdet::inline v1::detail::protos {

using reading::MessageKind;

template <class Proto>
void append_serialized(std::string& out, MessageKind kind, const Proto& proto) {
  if (proto.ByteSizeLong() > limits::model_bytes) {
    fail(ErrorCode::LimitExceeded,
         {"a message is past the limit of ", limits::model_bytes, " bytes; only `raw_data` may be larger"});
  }
  const std::string bytes = proto.SerializeAsString();
  reading::ByteSource source(bytes);
  const reading::Normalized result = reading::normalize(kind, source, false, out);
  if (result.is_sound) return;
  reading::check_subgraph_depth(result.subgraph_depth);
  fail(ErrorCode::InvalidModel, {"a field is damaged, or nests too deeply"});
}

/// Each `append` writes the parts of a proto that can hold tensors and removes them, and then writes what is left.
class Dismantler {
 public:
  template <class Proto>
  NormalForm run(Proto& proto, const std::optional<std::filesystem::path>& folder) {
    append(proto);
    const auto copy = [weights = weights_](std::size_t index, std::size_t size, char* out) {
      weights[index]->copy(out, size);
    };
    const auto refer = [weights = weights_](const Type& type, std::size_t index) {
      return Tensor::from_bytes(type.dtype(), type.shape(), std::as_bytes(std::span(*weights[index])), weights[index]);
    };
    return {std::move(out_), {{copy, refer}, reading::files_in(folder)}};
  }

 private:
  void append(pb::ModelProto& model) {
    const std::size_t start = out_.size();
    if (model.has_graph()) nest(ModelField::Graph, *model.mutable_graph());
    model.clear_graph();
    nest_all(ModelField::Function, *model.mutable_functions());
    finish(MessageKind::Model, model, start);
  }

  void append(pb::FunctionProto& function) {
    const std::size_t start = out_.size();
    nest_all(FunctionField::Node, *function.mutable_node());
    finish(MessageKind::Function, function, start);
  }

  void append(pb::GraphProto& graph) {
    const std::size_t start = out_.size();
    nest_all(GraphField::Node, *graph.mutable_node());
    nest_all(GraphField::Initializer, *graph.mutable_initializer());
    nest_all(GraphField::SparseInitializer, *graph.mutable_sparse_initializer());
    finish(MessageKind::Graph, graph, start);
  }

  void append(pb::NodeProto& node) {
    const std::size_t start = out_.size();
    nest_all(NodeField::Attribute, *node.mutable_attribute());
    finish(MessageKind::Node, node, start);
  }

  void append(pb::AttributeProto& attribute) {
    using F = AttributeField;
    const std::size_t start = out_.size();
    // This only bounds the recursion. The reader holds subgraphs to their limit, and can say where it is passed.
    if (++depth_ > 2 * limits::subgraph_depth) reading::check_subgraph_depth(depth_);
    if (attribute.has_t()) nest(F::Tensor, *attribute.mutable_t());
    if (attribute.has_g()) nest(F::Graph, *attribute.mutable_g());
    if (attribute.has_sparse_tensor()) nest(F::SparseTensor, *attribute.mutable_sparse_tensor());
    attribute.clear_t();
    attribute.clear_g();
    attribute.clear_sparse_tensor();
    nest_all(F::Tensors, *attribute.mutable_tensors());
    nest_all(F::Graphs, *attribute.mutable_graphs());
    nest_all(F::SparseTensors, *attribute.mutable_sparse_tensors());
    --depth_;
    finish(MessageKind::Attribute, attribute, start);
  }

  void append(pb::SparseTensorProto& tensor) {
    const std::size_t start = out_.size();
    if (tensor.has_values()) nest(SparseTensorField::Values, *tensor.mutable_values());
    if (tensor.has_indices()) nest(SparseTensorField::Indices, *tensor.mutable_indices());
    tensor.clear_values();
    tensor.clear_indices();
    finish(MessageKind::SparseTensor, tensor, start);
  }

  void append(pb::TensorProto& tensor) {
    const std::size_t start = out_.size();
    if (tensor.raw_data().size() > reading::longest_copied_data) {
      reading::append_left_in_place(out_, TensorField::RawData, tensor.raw_data().size(), weights_.size());
      weights_.push_back(std::make_shared<const std::string>(std::move(*tensor.mutable_raw_data())));
      tensor.clear_raw_data();
    }
    finish(MessageKind::Tensor, tensor, start);
    tensor = pb::TensorProto();  // Unlike `Clear`, this frees typed data, of which there is a copy now.
  }

  template <class Proto>
  void nest(int number, Proto& proto) {
    reading::append_delimited(out_, number, 0, [&] {
      append(proto);
      return true;
    });
  }

  template <class Protos>
  void nest_all(int number, Protos& protos) {
    for (auto& proto : protos) nest(number, proto);
    protos.Clear();
  }

  template <class Proto>
  void finish(MessageKind kind, const Proto& rest, std::size_t start) {
    const bool has_parts = out_.size() > start;
    append_serialized(out_, kind, rest);
    // No field occurs among both the parts and the rest, so merging reads no data.
    if (has_parts) reading::merge_fields(out_, start, kind, {});
  }

  std::string out_;
  std::vector<std::shared_ptr<const std::string>> weights_;  ///< The position of data is its index here.
  int depth_ = 0;
};

ONNXDET_API NormalForm normal_form(pb::ModelProto& model, const std::optional<std::filesystem::path>& folder) {
  return Dismantler().run(model, folder);
}

ONNXDET_API NormalForm normal_form(pb::TensorProto& tensor, const std::optional<std::filesystem::path>& folder) {
  return Dismantler().run(tensor, folder);
}

ONNXDET_API NormalForm normal_form(pb::SparseTensorProto& tensor, const std::optional<std::filesystem::path>& folder) {
  return Dismantler().run(tensor, folder);
}

ONNXDET_API NormalForm normal_form(pb::AttributeProto& attribute) { return Dismantler().run(attribute, std::nullopt); }

ONNXDET_API std::string normal_form(const pb::TypeProto& type) {
  std::string bytes;
  append_serialized(bytes, MessageKind::Type, type);
  return bytes;
}

}  // namespace onnxdet::inline v1::detail::protos
