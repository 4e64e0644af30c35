#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/ir/cloner.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/run/flat_model.hpp"
#include "onnxdet/run/probe.hpp"
#include "onnxdet/transform/inference.hpp"

namespace onnxdet::inline v1::detail {
namespace probes {

/// So that onnxruntime's messages say which node failed.
inline void name_every_node(ModelEditor& editor) {
  const ModelData& model = editor.model();
  for (const GraphId root : roots_of(model)) {
    for (const GraphId graph : graphs_under(model, root)) {
      for (const NodeId node : model.graphs[graph].nodes) {
        for (const ValueId output : model.outputs_of(node)) {
          if (output == ValueId::none || !model.nodes[node].name.view().empty()) continue;
          editor.rename(node, editor.fresh_name(text({"the node that yields ", model.values[output].name.view()})));
        }
      }
    }
  }
}

inline Model prepared(const Model& model, std::span<const std::string> results) {
  ModelEditor editor(model.data());
  std::vector<ValueId> outputs;
  for (const std::string& name : results) outputs.push_back(id_of(model.value(name)));
  editor.set_outputs(editor.model().main, std::move(outputs));
  name_every_node(editor);
  return Model(std::move(editor).commit());
}

inline bool is_in_main_graph(const Model& model, const std::string& name) {
  return model.value(name).graph() == model.graph();
}

inline std::int64_t integer_in(const Datum& datum) {
  const std::vector<std::int64_t> integers = integers_of(datum.tensor());
  if (integers.empty()) fail(ErrorCode::RunFailed, {"a condition or a trip count is empty"});
  return integers.front();
}

inline std::int64_t item_of(const NodeView& node, std::string_view attribute, std::size_t index) {
  const Attribute* list = node.attribute(attribute);
  return list != nullptr && index < list->as_ints().size() ? list->as_ints()[index] : 0;
}

inline bool is_empty_sequence(const Datum& datum) {
  return datum.kind() == Datum::Kind::Sequence && datum.elements().empty();
}

inline std::vector<Datum> operands_of(const NodeView& node, const Iterations::DataOf& data_of) {
  std::vector<Datum> operands;
  for (std::size_t i = 0; i < node.input_count(); ++i)
    operands.push_back(node.has_input(i) ? data_of(node.input(i)) : Datum::none());
  return operands;
}

/// It has no shape, since that may change between iterations.
inline Type type_for(const Model& model, const ValueView& value, const Datum& datum) {
  std::optional<Type> type = value.type();
  // An optional that holds a tensor comes out of a run as that tensor.
  const auto unwraps = [](const NodeView& user) { return user.op().starts_with("Optional"); };
  if (!type && (!datum.is_tensor() || any_of(value.users(), unwraps))) type = Inference(model).type(value);
  if (datum.is_tensor() && (!type || type->is_tensor())) return {datum.tensor().dtype(), Shape::unranked()};
  if (!type) fail(ErrorCode::RunFailed, {"a body cannot be run alone, as ", quote(value.name()), " has no known type"});
  return with_innermost_shape(*type, Shape::unranked());
}

}  // namespace probes

ONNXDET_API bool is_control_flow(const Model& model, const NodeView& node) {
  constexpr int first_scan_without_batch = 9;
  return node.is("If") || node.is("Loop") || (node.is("Scan") && model.opset() >= first_scan_without_batch);
}

ONNXDET_API Probe::Probe(const Model& model, std::vector<std::string> names, const RuntimeOptions& runtime)
    : model_(model), runtime_(runtime), names_(std::move(names)) {
  HashSet<std::string> exposed;
  for (const std::string& name : names_) {
    if (probes::is_in_main_graph(model, name)) {
      exposed.insert(name);
    } else {
      inner_names_.push_back(name);
    }
  }
  for (const NodeView& node : inner_names_.empty() ? std::vector<NodeView>() : model.graph().nodes()) {
    const auto has_a_name = [&](const GraphView& graph) {
      return any_of(inner_names_, [&](const std::string& name) { return graph.find_value(name).has_value(); });
    };
    if (!is_control_flow(model, node) || !any_of(node.subgraphs(), has_a_name)) continue;
    holders_.push_back(node);
    for (const ValueView& read : values_read_by(node)) {
      if (is_computed(read)) exposed.insert(read.name());
    }
  }
  for (const auto& entry : exposed) exposed_.push_back(entry.key);
  session_.emplace(probes::prepared(model, exposed_), runtime);
}

ONNXDET_API NamedData Probe::run(const NamedData& inputs) const {
  std::vector<Datum> data = session_->run(inputs, exposed_);
  NamedData outer;
  for (std::size_t i = 0; i < data.size(); ++i) outer.set(exposed_[i], std::move(data[i]));
  if (inner_names_.empty()) return outer;

  HashMap<std::string, std::vector<Datum>> held;
  for (const std::string& name : inner_names_) held.insert(name);
  const auto data_of = [&](const ValueView& value) { return datum_of(value, inputs, outer); };
  for (const NodeView& holder : holders_) {
    for (Iterations steps(model_, holder, data_of, runtime_, inner_names_); steps.next();) {
      for (const auto& [name, datum] : steps.results()) {
        if (!held.contains(name)) continue;
        std::vector<Datum>& all = held[name];
        if (probes::is_in_main_graph(steps.body(), name)) {
          all.push_back(datum);
        } else {
          all.insert(all.end(), datum.elements().begin(), datum.elements().end());
        }
      }
    }
  }
  NamedData results;
  for (const std::string& name : names_)
    results.set(name, probes::is_in_main_graph(model_, name) ? outer.at(name) : Datum::sequence(std::move(held[name])));
  return results;
}

ONNXDET_API Iterations::Iterations(const Model& model, const NodeView& node, const DataOf& data_of,
                                   const RuntimeOptions& runtime, const std::vector<std::string>& names)
    : model_(model),
      node_(node),
      runtime_(runtime),
      operands_(probes::operands_of(node, data_of)),
      subgraph_(node.subgraph(!node.is("If")                             ? "body"
                              : probes::integer_in(operands_.at(0)) != 0 ? "then_branch"
                                                                         : "else_branch")),
      outer_values_(outer_values_of(subgraph_)) {
  HashSet<std::string> distinct;
  for (const ValueView& output : subgraph_.outputs()) distinct.insert(output.name());
  for (const std::string& name : names) {
    if (subgraph_.find_value(name)) distinct.insert(name);
  }
  for (const auto& entry : distinct) names_.push_back(entry.key);
  for (const ValueView& value : outer_values_) {
    if (!value.constant()) fed_.set(value.name(), data_of(value));
  }
}

ONNXDET_API std::optional<std::vector<Datum>> Iterations::next_arguments() const {
  using namespace probes;
  if (node_.is("If")) return count_ == 0 ? std::optional(std::vector<Datum>()) : std::nullopt;
  std::vector<Datum> arguments = operands_;
  const std::vector<ValueView> outputs = subgraph_.outputs();
  const auto carry = [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; count_ > 0 && i < end; ++i) arguments[i] = results_.at(outputs.at(i - first).name());
  };
  if (node_.is("Loop")) {
    arguments.resize(std::max<std::size_t>(arguments.size(), 2), Datum::none());
    carry(1, arguments.size());
    if (arguments[0].is_tensor() && count_ >= integer_in(arguments[0])) return std::nullopt;
    if (arguments[1].is_tensor() && integer_in(arguments[1]) == 0) return std::nullopt;
    // A runtime gives these two the shape [1] if the body declares them so.
    const auto as_declared = [&](std::size_t index, const Tensor& scalar) {
      const std::optional<Type> type = subgraph_.inputs().at(index).type();
      return type && type->shape().is_ranked() && type->shape().rank() == 1 ? scalar.reshape({1}) : scalar;
    };
    arguments[0] = as_declared(0, Tensor::scalar(count_));
    arguments[1] = as_declared(1, Tensor::scalar(true));
    return arguments;
  }
  const std::size_t states = arguments.size() - static_cast<std::size_t>(node_.attribute("num_scan_inputs")->as_int());
  carry(0, states);
  for (std::size_t i = states; i < arguments.size(); ++i) {
    const Tensor& whole = operands_[i].tensor();
    std::vector<Dim> dims(whole.shape().begin(), whole.shape().end());
    const std::int64_t stated = item_of(node_, "scan_input_axes", i - states);
    const std::int64_t axis = stated < 0 ? stated + std::ssize(dims) : stated;
    const std::int64_t length = whole.shape()[axis].size();
    if (count_ >= length) return std::nullopt;
    const std::int64_t at = item_of(node_, "scan_input_directions", i - states) != 0 ? length - 1 - count_ : count_;
    dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(axis));
    arguments[i] = whole.slice(axis, at, at + 1).reshape(dims);
  }
  return arguments;
}

ONNXDET_API void Iterations::prepare() {
  const ModelData& source = model_.data();
  ModelData data;
  static_cast<ModelHeader&>(data) = source;
  data.ir_version = std::max<std::int64_t>(data.ir_version, ir_with_plain_weights);
  Cloner cloner(source, data);
  for (const ValueView& value : outer_values_)
    cloner.map(id_of(value), data.values.add({.name = data.text.store(value.name())}));
  data.main = cloner.clone(id_of(subgraph_));
  for (const FunctionData& function : source.functions) data.functions.push_back(cloner.clone(function));

  GraphData& graph = data.graphs[data.main];
  graph.inputs.clear();
  graph.described.clear();
  for (const ValueId output : graph.outputs) {
    if (data.values[output].kind == ValueKind::NodeOutput) data.values[output].type = TypeId::none;
  }
  std::vector<ValueView> taken = subgraph_.inputs();
  taken.insert(taken.end(), outer_values_.begin(), outer_values_.end());
  for (const ValueView& value : taken) {
    const ValueId id = cloner.mapped(id_of(value));
    const Datum* datum = fed_.find(value.name());
    if (datum == nullptr && value.graph() == subgraph_) continue;
    const Type type = datum != nullptr ? probes::type_for(model_, value, *datum) : value.constant()->type();
    data.values[id].graph = data.main;
    data.values[id].type = data.types.intern(type);
    if (datum == nullptr) {
      data.values[id].kind = ValueKind::Initializer;
      data.values[id].tensor = data.tensors.add(*value.constant());
      graph.initializers.push_back(id);
    } else if (probes::is_empty_sequence(*datum)) {
      const Attribute dtype("dtype", innermost(type).dtype());
      graph.nodes.insert(graph.nodes.begin(), data.add_node(data.main, data.intern_operator("", "SequenceEmpty"), {},
                                                            {&id, 1}, {&dtype, 1}));
    } else {
      data.values[id].kind = ValueKind::Input;
      graph.inputs.push_back(id);
    }
  }
  probe_.emplace(body_.emplace(std::move(data)), names_, runtime_);
}

ONNXDET_API bool Iterations::next() {
  const std::optional<std::vector<Datum>> arguments = next_arguments();
  if (!arguments) return false;
  const std::vector<ValueView> parameters = subgraph_.inputs();
  for (std::size_t i = 0; i < arguments->size(); ++i) fed_.set(parameters.at(i).name(), (*arguments)[i]);
  const NamedData before = std::exchange(inputs_, {});
  for (const auto& [name, datum] : fed_) {
    if (!probes::is_empty_sequence(datum)) inputs_.set(name, datum);
  }
  const auto was_given = [&](const NamedData::Entry& entry) { return before.find(entry.name) != nullptr; };
  if (!probe_ || before.size() != inputs_.size() || !all_of(inputs_, was_given)) prepare();
  results_ = probe_->run(inputs_);
  ++count_;
  return true;
}

}  // namespace onnxdet::inline v1::detail
