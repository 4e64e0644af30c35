#pragma once

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/base/share.hpp"
#include "onnxdet/io/writer.hpp"
#include "onnxdet/ir/verify.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/model/model.hpp"
#include "onnxdet/model/state.hpp"

namespace onnxdet::inline v1 {
namespace detail::models {

inline ValueInfo info_of(const ModelData& model, ValueId value) {
  if (value == ValueId::none) return {};
  const Type* type = model.type_of(value);
  return {std::string(model.values[value].name), type != nullptr ? std::optional(*type) : std::nullopt};
}

}  // namespace detail::models

ONNXDET_API Model::Model(detail::ModelData data, std::shared_ptr<const detail::Origin> origin)
    : state_(detail::share<const detail::ModelState>(std::move(data))), origin_(std::move(origin)) {
  detail::verify(state_->data);
}

ONNXDET_API const detail::ModelData& Model::data() const { return state_->data; }

ONNXDET_API std::string Model::serialize() const { return detail::serialize(data()); }

ONNXDET_API void Model::save(const std::filesystem::path& path, const SaveOptions& options) const {
  detail::save_model(data(), path, options);
}

ONNXDET_API Digest Model::digest() const {
  detail::Hasher hasher;
  detail::write_model(data(), [&](std::string_view bytes) { hasher.update(bytes); });
  return hasher.digest();
}

ONNXDET_API std::string Model::name() const { return std::string(data().graphs[data().main].name); }

ONNXDET_API std::vector<ValueInfo> Model::inputs() const {
  std::vector<ValueInfo> infos;
  for (const detail::ValueId value : data().graphs[data().main].inputs) {
    if (data().values[value].kind == detail::ValueKind::Input) infos.push_back(detail::models::info_of(data(), value));
  }
  return infos;
}

ONNXDET_API std::vector<ValueInfo> Model::outputs() const {
  std::vector<ValueInfo> infos;
  for (const detail::ValueId value : data().graphs[data().main].outputs)
    infos.push_back(detail::models::info_of(data(), value));
  return infos;
}

ONNXDET_API std::optional<Type> Model::type_of(std::string_view value_name) const {
  const std::optional<ValueView> found = find_value(value_name);
  return found ? detail::models::info_of(data(), id_of(*found)).type : std::nullopt;
}

ONNXDET_API std::size_t Model::node_count() const {
  std::size_t count = 0;
  for (const detail::GraphId graph : graphs_under(data(), data().main)) count += data().graphs[graph].nodes.size();
  return count;
}

ONNXDET_API std::optional<int> Model::opset(std::string_view domain) const {
  return detail::imported_version(data().imports, domain);
}

ONNXDET_API GraphView Model::graph() const { return {state_, data().main}; }

ONNXDET_API std::vector<FunctionView> Model::functions() const {
  std::vector<FunctionView> views;
  for (std::size_t i = 0; i < data().functions.size(); ++i) views.emplace_back(state_, i);
  return views;
}

ONNXDET_API std::vector<NodeView> Model::nodes() const {
  std::vector<NodeView> all = graph().all_nodes();
  for (const FunctionView& function : functions()) {
    for (const NodeView& node : function.body().all_nodes()) all.push_back(node);
  }
  return all;
}

ONNXDET_API std::vector<NodeView> Model::nodes(std::string_view op, std::optional<std::string_view> domain) const {
  std::vector<NodeView> found = nodes();
  erase_where(found, [&](const NodeView& node) { return !node.is(op, domain); });
  return found;
}

}  // namespace onnxdet::inline v1
