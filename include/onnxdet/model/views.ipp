#pragma once

#include <algorithm>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/base/sort.hpp"
#include "onnxdet/infer/finding_log.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/model/state.hpp"
#include "onnxdet/model/views.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1 {
namespace detail::viewing {

inline Type declared_type(const ValueView& value) {
  if (const std::optional<Type> type = value.type()) return *type;
  fail(ErrorCode::TypeMismatch, {"the model declares no type for ", quote(value.name()), "; infer() may find one"});
}

template <class Handle, class Ids>
std::vector<Handle> views_of(const SharedModel& model, const Ids& ids) {
  std::vector<Handle> views;
  views.reserve(ids.size());
  for (const auto id : ids) {
    if (id != decltype(id)::none) views.emplace_back(model, id);
  }
  return views;
}

template <class Handle, class Id>
std::optional<Handle> view_of(const SharedModel& model, const Id* id) {
  return id != nullptr && *id != Id::none ? std::optional(Handle(model, *id)) : std::nullopt;
}

inline bool is_present(std::span<const ValueId> slots, std::size_t index) {
  return index < slots.size() && slots[index] != ValueId::none;
}

inline ValueView slot(const SharedModel& model, NodeId node, std::span<const ValueId> slots, const char* side,
                      std::size_t index) {
  if (!is_present(slots, index))
    fail(ErrorCode::InvalidArgument, {describe_node(model->data, node), " has no ", side, " ", index});
  return {model, slots[index]};
}

template <class Index>
[[noreturn]] void refuse_name(const Index& index, GraphId graph, const char* kind, std::string_view name) {
  NearestWord nearest(name);
  for (const auto& entry : index) {
    if (entry.key.first == graph) nearest.consider(entry.key.second);
  }
  fail(ErrorCode::InvalidName, {"there is no ", kind, " ", quote(name), nearest.suggestion()});
}

inline void sort_by_rank(const ModelState& model, std::vector<NodeId>& nodes) {
  const Table<NodeId, std::uint32_t>& ranks = model.flow().node_ranks;
  sort_stably(nodes, [&](NodeId a, NodeId b) { return ranks[a] < ranks[b]; });
}

}  // namespace detail::viewing

// Values

ONNXDET_API std::string ValueView::name() const { return std::string(model_->data.values[id_].name); }

ONNXDET_API std::optional<Type> ValueView::type() const {
  if (const Type* declared = model_->data.type_of(id_)) return *declared;
  const std::optional<Tensor> held = constant();
  return held ? std::optional(held->type()) : std::nullopt;
}

ONNXDET_API DataType ValueView::dtype() const { return detail::viewing::declared_type(*this).dtype(); }
ONNXDET_API Shape ValueView::shape() const { return detail::viewing::declared_type(*this).shape(); }

ONNXDET_API GraphView ValueView::graph() const { return {model_, model_->data.values[id_].graph}; }

ONNXDET_API std::optional<NodeView> ValueView::producer() const {
  return detail::viewing::view_of<NodeView>(model_, &model_->data.values[id_].producer);
}

ONNXDET_API std::vector<NodeView> ValueView::users() const {
  std::vector<detail::NodeId> nodes;
  for (const detail::Use use : model_->flow().uses.of(model_->data, id_)) nodes.push_back(use.node);
  detail::viewing::sort_by_rank(*model_, nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return detail::viewing::views_of<NodeView>(model_, nodes);
}

ONNXDET_API bool ValueView::is_input() const { return model_->data.values[id_].kind == detail::ValueKind::Input; }

ONNXDET_API bool ValueView::is_output() const { return model_->flow().is_output[id_]; }

ONNXDET_API std::optional<Tensor> ValueView::constant() const {
  if (const SparseTensor* sparse = sparse_constant_of(model_->data, id_)) return sparse->to_dense();
  return constant_of(model_->data, id_);
}

ONNXDET_API std::optional<Tensor> ValueView::default_value() const {
  const detail::TensorId tensor = model_->data.values[id_].tensor;
  return is_input() && tensor != detail::TensorId::none ? std::optional(model_->data.tensors[tensor]) : std::nullopt;
}

ONNXDET_API std::string ValueView::doc() const { return model_->data.notes_at(model_->data.values[id_].notes).doc; }

ONNXDET_API std::vector<MetadataEntry> ValueView::metadata() const {
  return model_->data.notes_at(model_->data.values[id_].notes).metadata;
}

// Nodes

ONNXDET_API std::string NodeView::name() const { return std::string(model_->data.nodes[id_].name); }

ONNXDET_API std::string NodeView::op() const { return std::string(model_->data.operator_of(id_).name); }

ONNXDET_API std::string NodeView::domain() const {
  return std::string(detail::canonical_domain(model_->data.operator_of(id_).domain));
}

ONNXDET_API bool NodeView::is(std::string_view op, std::optional<std::string_view> domain) const {
  const detail::OperatorData& own = model_->data.operator_of(id_);
  if (domain) return is_operator(own, detail::canonical_domain(*domain), op);
  return own.name.view() == op && detail::find_standard_domain(detail::canonical_domain(own.domain)) != nullptr;
}

ONNXDET_API GraphView NodeView::graph() const { return {model_, model_->data.nodes[id_].graph}; }

ONNXDET_API std::optional<FunctionView> NodeView::function() const {
  const std::optional<std::size_t> position = model_->functions().called_by(id_);
  return position ? std::optional(FunctionView(model_, *position)) : std::nullopt;
}

ONNXDET_API std::vector<ValueView> NodeView::inputs() const {
  return detail::viewing::views_of<ValueView>(model_, model_->data.inputs_of(id_));
}

ONNXDET_API std::vector<ValueView> NodeView::outputs() const {
  return detail::viewing::views_of<ValueView>(model_, model_->data.outputs_of(id_));
}

ONNXDET_API std::size_t NodeView::input_count() const { return model_->data.inputs_of(id_).size(); }

ONNXDET_API std::size_t NodeView::output_count() const { return model_->data.outputs_of(id_).size(); }

ONNXDET_API bool NodeView::has_input(std::size_t index) const {
  return detail::viewing::is_present(model_->data.inputs_of(id_), index);
}

ONNXDET_API bool NodeView::has_output(std::size_t index) const {
  return detail::viewing::is_present(model_->data.outputs_of(id_), index);
}

ONNXDET_API ValueView NodeView::input(std::size_t index) const {
  return detail::viewing::slot(model_, id_, model_->data.inputs_of(id_), "input", index);
}

ONNXDET_API ValueView NodeView::output(std::size_t index) const {
  return detail::viewing::slot(model_, id_, model_->data.outputs_of(id_), "output", index);
}

ONNXDET_API bool NodeView::reads(const ValueView& value) const {
  const std::span<const detail::ValueId> slots = model_->data.inputs_of(id_);
  return &state_of(value) == model_.get() && has_item(slots, id_of(value));
}

ONNXDET_API SharedSpan<Attribute> NodeView::attributes() const { return {model_->data.attributes_of(id_), model_}; }

ONNXDET_API const Attribute* NodeView::attribute(std::string_view name) const {
  return detail::find_attribute(model_->data.attributes_of(id_), name);
}

ONNXDET_API std::vector<GraphView> NodeView::subgraphs() const {
  return detail::viewing::views_of<GraphView>(model_, subgraphs_of(model_->data, id_));
}

ONNXDET_API GraphView NodeView::subgraph(std::string_view attribute_name) const {
  const Attribute* holder = attribute(attribute_name);
  if (holder == nullptr || holder->subgraphs().size() != 1) {
    detail::fail(ErrorCode::InvalidAttribute,
                 {describe_node(model_->data, id_), " has no subgraph ", detail::quote(attribute_name)});
  }
  return {model_, holder->subgraphs().front().id};
}

ONNXDET_API std::string NodeView::doc() const { return model_->data.notes_at(model_->data.nodes[id_].notes).doc; }

ONNXDET_API std::vector<MetadataEntry> NodeView::metadata() const {
  return model_->data.notes_at(model_->data.nodes[id_].notes).metadata;
}

// Graphs

ONNXDET_API std::string GraphView::name() const { return std::string(model_->data.graphs[id_].name); }

ONNXDET_API std::optional<NodeView> GraphView::holder() const {
  const detail::NodeId node = model_->nesting().holder(id_);
  return detail::viewing::view_of<NodeView>(model_, &node);
}

ONNXDET_API std::vector<ValueView> GraphView::inputs() const {
  return detail::viewing::views_of<ValueView>(model_, fed_inputs(model_->data, id_));
}

ONNXDET_API std::vector<ValueView> GraphView::outputs() const {
  return detail::viewing::views_of<ValueView>(model_, model_->data.graphs[id_].outputs);
}

ONNXDET_API std::vector<ValueView> GraphView::initializers() const {
  return detail::viewing::views_of<ValueView>(model_, model_->data.graphs[id_].initializers);
}

ONNXDET_API std::vector<ValueView> GraphView::values() const {
  return detail::viewing::views_of<ValueView>(model_, values_of(model_->data, id_));
}

ONNXDET_API std::vector<NodeView> GraphView::nodes() const {
  return detail::viewing::views_of<NodeView>(model_, model_->flow().sorted_nodes[id_]);
}

ONNXDET_API std::vector<NodeView> GraphView::all_nodes() const {
  std::vector<detail::NodeId> all;
  for (const detail::GraphId graph : graphs_under(model_->data, id_))
    all.insert(all.end(), model_->data.graphs[graph].nodes.begin(), model_->data.graphs[graph].nodes.end());
  detail::viewing::sort_by_rank(*model_, all);
  return detail::viewing::views_of<NodeView>(model_, all);
}

ONNXDET_API std::optional<ValueView> GraphView::find_value(std::string_view name) const {
  return detail::viewing::view_of<ValueView>(model_, model_->names().values.find({id_, name}));
}

ONNXDET_API std::optional<NodeView> GraphView::find_node(std::string_view name) const {
  return detail::viewing::view_of<NodeView>(model_, model_->names().nodes.find({id_, name}));
}

ONNXDET_API ValueView GraphView::value(std::string_view name) const {
  if (const std::optional<ValueView> found = find_value(name)) return *found;
  if (const std::optional<NodeView> node = find_node(name); node && node->has_output(0)) {
    detail::fail(ErrorCode::InvalidName, {"there is no value ", detail::quote(name), "; the node of that name yields ",
                                          detail::quote(node->output(0).name())});
  }
  detail::viewing::refuse_name(model_->names().values, id_, "value", name);
}

ONNXDET_API NodeView GraphView::node(std::string_view name) const {
  if (const std::optional<NodeView> found = find_node(name)) return *found;
  detail::viewing::refuse_name(model_->names().nodes, id_, "node", name);
}

ONNXDET_API std::string GraphView::doc() const { return model_->data.notes_at(model_->data.graphs[id_].notes).doc; }

ONNXDET_API std::vector<MetadataEntry> GraphView::metadata() const {
  return model_->data.notes_at(model_->data.graphs[id_].notes).metadata;
}

// Functions

ONNXDET_API std::string FunctionView::name() const {
  return std::string(model_->data.operators[model_->data.functions[id_].op].name);
}

ONNXDET_API std::string FunctionView::domain() const {
  return std::string(detail::canonical_domain(model_->data.operators[model_->data.functions[id_].op].domain));
}

ONNXDET_API std::string FunctionView::overload() const {
  return std::string(model_->data.operators[model_->data.functions[id_].op].overload);
}

ONNXDET_API GraphView FunctionView::body() const { return {model_, model_->data.functions[id_].body}; }

ONNXDET_API SharedSpan<OpsetImport> FunctionView::imports() const {
  return {model_->data.functions[id_].imports, model_};
}

ONNXDET_API SharedSpan<std::string> FunctionView::attribute_names() const {
  return {model_->data.functions[id_].attributes, model_};
}

ONNXDET_API SharedSpan<Attribute> FunctionView::attribute_defaults() const {
  return {model_->data.functions[id_].attribute_defaults, model_};
}

}  // namespace onnxdet::inline v1
