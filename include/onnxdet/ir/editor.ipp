#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/ir/cloner.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/ir/verify.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/ir/written_types.hpp"

namespace onnxdet::inline v1::detail {
namespace editing {

/// The two models share their text.
class Compactor final : public Cloner {
 public:
  using Cloner::clone_notes;
  using Cloner::Cloner;

 private:
  Name clone_name(Name name) override { return name; }
};

inline ModelData compacted(const ModelData& model) {
  ModelData live;
  static_cast<ModelHeader&>(live) = model;
  live.text = model.text;
  Compactor compactor(model, live);
  live.model_notes = compactor.clone_notes(model.model_notes);
  live.main = compactor.clone(model.main);
  for (const FunctionData& function : model.functions) live.functions.push_back(compactor.clone(function));
  return live;
}

}  // namespace editing

ONNXDET_API ModelEditor::ModelEditor(const ModelData& source) : model_(source) {
  forget_unwritten_types(model_);
  reread_symbols(model_);
  for (const FunctionData& function : model_.functions) function_bodies_.insert(function.body);
  for (const ValueData& value : model_.values) has_stray_declarations_ |= value.kind == ValueKind::Unproduced;
}

ONNXDET_API ModelData ModelEditor::commit() && {
  prune_lists();
  ModelData result = has_dead_entries_ ? editing::compacted(model_) : std::move(model_);
  forget_unwritten_types(result);
  verify(result);
  return result;
}

ONNXDET_API ModelData& ModelEditor::for_cloning() {
  has_dead_entries_ = true;
  return model_;
}

// Uses

ONNXDET_API Uses& ModelEditor::uses() {
  const bool is_new = !uses_;
  if (is_new) uses_.emplace();
  uses_->catch_up(model_);
  for (std::uint32_t i = 0; is_new && i < erased_.size(); ++i) {
    const NodeId node{i};
    for (std::uint32_t k = 0; erased_[node] && k < model_.nodes[node].inputs.size; ++k)
      uses_->remove(model_, {node, k});
  }
  return *uses_;
}

ONNXDET_API ModelEditor::ValueState& ModelEditor::state(ValueId value) {
  if (index_of(value) >= states_.size()) states_.resize(model_.values.size(), {});
  return states_[value];
}

ONNXDET_API void ModelEditor::count_outputs() {
  for (; counted_graphs_ < model_.graphs.size(); ++counted_graphs_) {
    for (const ValueId output : model_.graphs[GraphId{counted_graphs_}].outputs) ++state(output).output_count;
  }
}

ONNXDET_API bool ModelEditor::is_output(ValueId value) {
  count_outputs();
  return state(value).output_count > 0;
}

ONNXDET_API void ModelEditor::pin(ValueId value) { ++state(value).output_count; }

// Names

ONNXDET_API NameTable& ModelEditor::names() {
  if (names_) return *names_;
  names_.emplace();
  for (const ValueData& value : model_.values) names_->reserve(value.name);
  for (const NodeData& node : model_.nodes) names_->reserve(node.name);
  return *names_;
}

ONNXDET_API Name ModelEditor::fresh_name(std::string_view stem) {
  candidate_ = stem;
  names().claim(candidate_);
  return model_.text.store(candidate_);
}

ONNXDET_API Name ModelEditor::exact_name(std::string_view name) {
  names().reserve(name);
  return model_.text.store(name);
}

ONNXDET_API void ModelEditor::rename(ValueId value, Name name) {
  outdate_declarations(value);
  model_.values[value].name = name;
  outdate_declarations(value);
}

// Values

ONNXDET_API ValueId ModelEditor::add_value(Name name, const Type* type) {
  has_dead_entries_ = true;
  return model_.values.add({.name = name, .type = type != nullptr ? model_.types.intern(*type) : TypeId::none});
}

ONNXDET_API void ModelEditor::outdate_declarations(ValueId value) {
  if (has_stray_declarations_) changed_names_.insert(model_.values[value].name.view());
}

ONNXDET_API void ModelEditor::retype(ValueId value, const Type* type) {
  const TypeId id = type != nullptr ? model_.types.intern(*type) : TypeId::none;
  ValueData& data = model_.values[value];
  if (std::exchange(data.type, id) == id) return;
  if (data.notes != NotesId::none) model_.notes[data.notes].written_type.clear();
  if (data.kind != ValueKind::Unproduced) outdate_declarations(value);
}

ONNXDET_API std::vector<ValueId> ModelEditor::retype_all(const std::function<Type(const Type&)>& change) {
  HashMap<TypeId, Type> results;
  std::vector<ValueId> changed;
  for (std::uint32_t i = 0; i < model_.values.size(); ++i) {
    const TypeId type = model_.values[ValueId{i}].type;
    if (type == TypeId::none) continue;
    retype(ValueId{i}, &results.find_or_add(type, [&] { return change(model_.types[type]); }));
    if (model_.values[ValueId{i}].type != type) changed.push_back(ValueId{i});
  }
  return changed;
}

ONNXDET_API void ModelEditor::set_described(GraphId graph, std::vector<ValueId> values) {
  has_dead_entries_ |= has_stray_declarations_;
  model_.graphs[graph].described = std::move(values);
}

// Definitions

ONNXDET_API void ModelEditor::list_as_weight(ValueId value) {
  GraphData& graph = model_.graphs[model_.values[value].graph];
  graph.initializers.push_back(value);
  if (model_.ir_version < ir_with_plain_weights) graph.inputs.push_back(value);
}

ONNXDET_API void ModelEditor::define_as_constant(ValueId value, GraphId graph, Tensor tensor) {
  retype(value, &tensor.type());
  if (function_bodies_.contains(graph)) {
    const Attribute held("value", tensor);
    add_node(graph, intern_operator("", "Constant"), {}, {&value, 1}, {&held, 1});
    return;
  }
  define_as_input(value, graph);
  model_.values[value].kind = ValueKind::Initializer;
  model_.values[value].tensor = model_.tensors.add(std::move(tensor));
  list_as_weight(value);
}

ONNXDET_API void ModelEditor::define_as_input(ValueId value, GraphId graph) {
  has_dead_entries_ = true;
  ValueData& data = model_.values[value];
  data.kind = ValueKind::Input;
  data.graph = graph;
  data.producer = NodeId::none;
  data.tensor = TensorId::none;
}

ONNXDET_API void ModelEditor::set_default(ValueId input, Tensor tensor) {
  model_.values[input].tensor = model_.tensors.add(std::move(tensor));
  list_as_weight(input);
}

/// Its position among `outputs`, or their number. One search notes all positions, since the others are often next.
ONNXDET_API std::uint32_t ModelEditor::output_slot(ValueId value, Run outputs) {
  const std::span<const ValueId> values = model_.slots_in(outputs);
  const auto is_noted = [&] { return state(value).slot < outputs.size && values[state(value).slot] == value; };
  if (is_noted()) return state(value).slot;
  for (std::uint32_t i = 0; i < outputs.size; ++i) {
    if (values[i] != ValueId::none) state(values[i]).slot = i;
  }
  return is_noted() ? state(value).slot : outputs.size;
}

/// `to` may be `none`, to only take the definition away.
ONNXDET_API void ModelEditor::move_definition(ValueId from, ValueId to) {
  has_dead_entries_ = true;
  const ValueData source = model_.values[from];
  state(from).was_defined = true;
  model_.values[from].kind = ValueKind::Unproduced;
  model_.values[from].producer = NodeId::none;
  model_.values[from].tensor = TensorId::none;
  if (source.kind == ValueKind::NodeOutput) {
    const Run outputs = model_.nodes[source.producer].outputs;
    if (const std::uint32_t slot = output_slot(from, outputs); slot < outputs.size)
      model_.slots[outputs.start + slot] = to;
  }
  if (to == ValueId::none) return;
  ValueData& successor = model_.values[to];
  successor.kind = source.kind;
  successor.graph = source.graph;
  successor.producer = source.producer;
  successor.tensor = source.tensor;
  if (source.tensor == TensorId::none) return;
  retype(to, model_.type_of(from));
  list_as_weight(to);
}

ONNXDET_API void ModelEditor::define_as(ValueId successor, ValueId value) {
  redirect(value, successor);
  move_definition(value, successor);
}

ONNXDET_API ValueId ModelEditor::split_off(ValueId value) {
  const ValueId rest =
      model_.values[value].kind == ValueKind::Input
          ? ValueId::none
          : add_value(fresh_name(text({model_.values[value].name.view(), "/original"})), model_.type_of(value));
  move_definition(value, rest);
  return rest;
}

ONNXDET_API void ModelEditor::redirect(ValueId from, ValueId to) {
  for (const Use use : uses_of(from)) set_input(use, to);
  state(from).successor = to;
}

ONNXDET_API bool ModelEditor::needs_copy(ValueId value, ValueId replacement) {
  const ValueData& data = model_.values[replacement];
  return is_output(value) &&
         (data.kind != ValueKind::NodeOutput || data.graph != model_.values[value].graph || is_output(replacement));
}

ONNXDET_API ValueId ModelEditor::replace(ValueId value, ValueId replacement) {
  if (value == replacement) return ValueId::none;
  if (!is_output(value)) {
    redirect(value, replacement);
    return value;
  }
  const bool copies = needs_copy(value, replacement);
  const ValueId rest = split_off(value);
  if (copies) {
    add_identity(model_.values[value].graph, replacement, value);
  } else {
    define_as(value, replacement);
  }
  return rest;
}

ONNXDET_API ValueId ModelEditor::resolve(ValueId value) {
  ValueId last = value;
  while (state(last).successor != ValueId::none) last = state(last).successor;
  while (value != last) value = std::exchange(state(value).successor, last);  // Shortens the way for the next time.
  return last;
}

// Nodes

ONNXDET_API NodeId ModelEditor::add_node(GraphId graph, OperatorId op, std::span<const ValueId> inputs,
                                         std::span<const ValueId> outputs, std::span<const Attribute> attributes) {
  has_dead_entries_ = true;
  for (const ValueId output : outputs) {
    if (output != ValueId::none) model_.values[output].tensor = TensorId::none;
  }
  return model_.add_node(graph, op, inputs, outputs, attributes);
}

ONNXDET_API NodeId ModelEditor::add_identity(GraphId graph, ValueId input, ValueId output) {
  return add_node(graph, intern_operator("", "Identity"), {&input, 1}, {&output, 1});
}

ONNXDET_API void ModelEditor::set_input(Use use, ValueId value) {
  uses().remove(model_, use);
  model_.slots[model_.nodes[use.node].inputs.start + use.index] = value;
  uses_->add(model_, use);
}

ONNXDET_API void ModelEditor::set_inputs(NodeId node, std::span<const ValueId> inputs) {
  has_dead_entries_ = true;
  for (std::uint32_t i = 0; uses_ && i < model_.nodes[node].inputs.size; ++i) uses().remove(model_, {node, i});
  model_.nodes[node].inputs = append_run(model_.slots, inputs);
  for (std::uint32_t i = 0; uses_ && i < inputs.size(); ++i) uses().add(model_, {node, i});
}

ONNXDET_API void ModelEditor::drop_output(NodeId node, std::size_t index) {
  if (const ValueId output = model_.outputs_of(node)[index]; output != ValueId::none)
    move_definition(output, ValueId::none);
  while (model_.outputs_of(node).size() > 1 && model_.outputs_of(node).back() == ValueId::none)
    --model_.nodes[node].outputs.size;
}

ONNXDET_API void ModelEditor::set_attributes(NodeId node, std::span<const Attribute> attributes) {
  has_dead_entries_ = true;
  model_.nodes[node].attributes = append_run(model_.attributes, attributes);
}

ONNXDET_API void ModelEditor::set_operator(NodeId node, OperatorId op) {
  has_dead_entries_ = true;
  model_.nodes[node].op = op;
}

ONNXDET_API void ModelEditor::inherit(NodeId successor, NodeId node) {
  model_.nodes[successor].name = model_.nodes[node].name;
  model_.nodes[successor].notes = model_.nodes[node].notes;
}

ONNXDET_API void ModelEditor::erase(NodeId node) {
  if (is_erased(node)) return;
  has_dead_entries_ = true;
  for (std::uint32_t i = 0; uses_ && i < model_.nodes[node].inputs.size; ++i) uses().remove(model_, {node, i});
  erased_.resize(model_.nodes.size(), false);
  erased_[node] = true;
  for (const ValueId output : model_.outputs_of(node)) {
    if (output == ValueId::none || model_.values[output].producer != node) continue;
    state(output).was_defined = true;
    model_.values[output].kind = ValueKind::Unproduced;
    model_.values[output].producer = NodeId::none;
  }
}

/// The search goes on from where it last ended, so a node whose outputs fall out of use one by one is read only once.
ONNXDET_API bool ModelEditor::has_used_output(NodeId node) {
  const std::span<const ValueId> outputs = model_.outputs_of(node);
  std::size_t first = 0;
  std::size_t& at = outputs.size() > 1 ? used_outputs_[node] : first;
  for (std::size_t left = outputs.size(); left > 0; --left, ++at) {
    at %= outputs.size();
    if (outputs[at] != ValueId::none && is_used(outputs[at])) return true;
  }
  return false;
}

ONNXDET_API void ModelEditor::erase_if_unused(ValueId value) {
  for (std::vector<ValueId> pending{value}; !pending.empty();) {
    const ValueId next = pending.back();
    pending.pop_back();
    if (next == ValueId::none || is_used(next)) continue;
    const ValueData data = model_.values[next];
    if (data.kind == ValueKind::Initializer || data.kind == ValueKind::SparseInitializer)
      move_definition(next, ValueId::none);
    if (data.kind != ValueKind::NodeOutput || has_used_output(data.producer)) continue;
    // A subgraph's new nodes are in no list yet, and are reached from its outputs.
    for (std::vector<NodeId> nodes{data.producer}; !nodes.empty();) {
      const NodeId node = nodes.back();
      nodes.pop_back();
      if (is_erased(node)) continue;
      pending.insert(pending.end(), model_.inputs_of(node).begin(), model_.inputs_of(node).end());
      for (const GraphId subgraph : subgraphs_of(model_, node)) {
        const GraphData& graph = model_.graphs[subgraph];
        nodes.insert(nodes.end(), graph.nodes.begin(), graph.nodes.end());
        pending.insert(pending.end(), graph.outputs.begin(), graph.outputs.end());
        set_outputs(subgraph, {});
      }
      erase(node);
    }
  }
}

// Graphs

ONNXDET_API GraphId ModelEditor::add_graph(std::string_view name) {
  has_dead_entries_ = true;
  return model_.graphs.add({.name = model_.text.store(name)});
}

ONNXDET_API void ModelEditor::set_inputs(GraphId graph, std::vector<ValueId> inputs) {
  has_dead_entries_ = true;
  model_.graphs[graph].inputs = std::move(inputs);
}

ONNXDET_API void ModelEditor::set_outputs(GraphId graph, std::vector<ValueId> outputs) {
  has_dead_entries_ = true;
  count_outputs();
  for (const ValueId output : model_.graphs[graph].outputs) --state(output).output_count;
  for (const ValueId output : outputs) ++state(output).output_count;
  model_.graphs[graph].outputs = std::move(outputs);
}

ONNXDET_API void ModelEditor::set_nodes(GraphId graph, std::vector<NodeId> nodes) {
  has_dead_entries_ |= nodes.size() < model_.graphs[graph].nodes.size();
  model_.graphs[graph].nodes = std::move(nodes);
}

ONNXDET_API void ModelEditor::move(NodeId node, GraphId graph) {
  if (std::exchange(model_.nodes[node].graph, graph) == graph) return;
  has_dead_entries_ = true;
  for (const ValueId output : model_.outputs_of(node)) {
    if (output != ValueId::none) model_.values[output].graph = graph;
  }
}

ONNXDET_API void ModelEditor::sort() {
  prune_lists();
  Walker walker(model_);
  for (const GraphId root : roots_of(model_)) {
    for (const Step step : walker.walk(root, Walker::Reach::AllNodes)) {
      if (step.kind == Step::Kind::EnterGraph) model_.graphs[step.graph()].nodes.clear();
      if (step.kind == Step::Kind::Node) model_.graphs[model_.nodes[step.node()].graph].nodes.push_back(step.node());
    }
  }
}

/// Changes only add to the lists, and leave it to this to take out what is no longer so, or is there twice.
ONNXDET_API void ModelEditor::prune_lists() {
  if (!has_dead_entries_ && changed_names_.empty()) return;
  has_dead_entries_ = true;
  const auto is_stale = [&](ValueId value) {
    const ValueData& data = model_.values[value];
    return data.kind == ValueKind::Unproduced &&
           (state(value).was_defined || changed_names_.contains(data.name.view()));
  };
  Table<ValueId, bool> is_input(model_.values.size(), false);
  Table<ValueId, bool> is_weight(model_.values.size(), false);
  for (std::uint32_t i = 0; i < model_.graphs.size(); ++i) {
    const GraphId id{i};
    GraphData& graph = model_.graphs[id];
    erase_where(graph.nodes, [&](NodeId node) { return is_erased(node) || model_.nodes[node].graph != id; });
    erase_where(graph.described, is_stale);
    erase_where(graph.initializers, [&](ValueId value) {
      const ValueData& data = model_.values[value];
      return data.tensor == TensorId::none || data.graph != id || std::exchange(is_weight[value], true);
    });
    erase_where(graph.inputs, [&](ValueId value) {
      const ValueData& data = model_.values[value];
      return (data.kind != ValueKind::Input && data.tensor == TensorId::none) || data.graph != id ||
             std::exchange(is_input[value], true);
    });
  }
}

// What no invariant depends on

ONNXDET_API void ModelEditor::set_functions(std::vector<FunctionData> functions) {
  has_dead_entries_ = true;
  model_.functions = std::move(functions);
  for (const FunctionData& function : model_.functions) function_bodies_.insert(function.body);
}

ONNXDET_API void ModelEditor::set_ir_version(std::int64_t version) {
  if (model_.ir_version < ir_with_plain_weights && version >= ir_with_plain_weights) {
    // From here on, an initializer that is listed among the inputs would be a mere default.
    for (GraphData& graph : model_.graphs) {
      erase_where(graph.inputs, [&](ValueId input) { return model_.values[input].kind == ValueKind::Initializer; });
    }
  }
  model_.ir_version = version;
  if (version >= ir_with_function_types) return;
  for (const FunctionData& function : model_.functions) set_described(function.body, {});
}

ONNXDET_API void ModelEditor::reserve(std::size_t nodes) {
  model_.nodes.reserve(model_.nodes.size() + nodes);
  model_.values.reserve(model_.values.size() + nodes);
  model_.slots.reserve(model_.slots.size() + 3 * nodes);
  model_.attributes.reserve(model_.attributes.size() + nodes);
}

}  // namespace onnxdet::inline v1::detail
