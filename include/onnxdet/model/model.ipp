#pragma once

#include "onnxdet/io/writer.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {
namespace detail::models {

inline ValueInfo info_of(const ModelData& model, ValueId value) {
  if (value == ValueId::none) return {};
  const Type* type = model.type_of(value);
  return {std::string(model.values[value].name), type != nullptr ? std::optional(*type) : std::nullopt};
}

}  // namespace detail::models

ONNXDET_API Model::Model(detail::ModelData data, std::shared_ptr<const detail::Origin> origin)
    : data_(std::make_shared<const detail::ModelData>(std::move(data))), origin_(std::move(origin)) {}

ONNXDET_API std::string Model::serialize() const { return detail::serialize(*data_); }

ONNXDET_API void Model::save(const std::filesystem::path& path, const SaveOptions& options) const {
  detail::save_model(*data_, path, options);
}

ONNXDET_API Digest Model::digest() const {
  detail::Hasher hasher;
  detail::write_model(*data_, [&](std::string_view bytes) { hasher.update(bytes); });
  return hasher.digest();
}

ONNXDET_API std::string Model::name() const { return std::string(data_->graphs[data_->main].name); }

ONNXDET_API std::vector<ValueInfo> Model::inputs() const {
  std::vector<ValueInfo> infos;
  for (const detail::ValueId value : data_->graphs[data_->main].inputs) {
    if (data_->values[value].kind == detail::ValueKind::Input) infos.push_back(detail::models::info_of(*data_, value));
  }
  return infos;
}

ONNXDET_API std::vector<ValueInfo> Model::outputs() const {
  std::vector<ValueInfo> infos;
  for (const detail::ValueId value : data_->graphs[data_->main].outputs)
    infos.push_back(detail::models::info_of(*data_, value));
  return infos;
}

ONNXDET_API std::optional<Type> Model::type_of(std::string_view value_name) const {
  detail::ValueId found = detail::ValueId::none;
  const auto search = [&](std::span<const detail::ValueId> values) {
    for (const detail::ValueId value : values) {
      if (found == detail::ValueId::none && value != detail::ValueId::none &&
          data_->values[value].name.view() == value_name)
        found = value;
    }
  };
  for (const detail::GraphId id : graphs_under(*data_, data_->main)) {
    const detail::GraphData& graph = data_->graphs[id];
    search(graph.inputs);
    search(graph.initializers);
    for (const detail::NodeId node : graph.nodes) search(data_->outputs_of(node));
  }
  return detail::models::info_of(*data_, found).type;
}

ONNXDET_API std::size_t Model::node_count() const {
  std::size_t count = 0;
  for (const detail::GraphId graph : graphs_under(*data_, data_->main)) count += data_->graphs[graph].nodes.size();
  return count;
}

ONNXDET_API std::optional<int> Model::opset(std::string_view domain) const {
  return detail::imported_version(data_->imports, domain);
}

ONNXDET_API std::vector<MetadataEntry> Model::metadata() const {
  return data_->model_notes == detail::NotesId::none ? std::vector<MetadataEntry>()
                                                     : data_->notes[data_->model_notes].metadata;
}

}  // namespace onnxdet::inline v1
