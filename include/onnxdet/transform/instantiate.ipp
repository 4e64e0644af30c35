#pragma once

#include "onnxdet/ir/functions.hpp"
#include "onnxdet/transform/instantiate.hpp"

namespace onnxdet::inline v1::detail {
namespace instantiating {

/// onnxruntime crashes or fails on these if their last input is "", although that means the same as no input.
inline bool needs_short_list(const OperatorData& op) {
  return canonical_domain(op.domain).empty() && (op.name.view() == "LayerNormalization" || op.name.view() == "Squeeze");
}

}  // namespace instantiating

ONNXDET_API Instantiator::Instantiator(ModelData& model) : model_(model) {
  for (const ValueData& value : model.values) names_.reserve(value.name);
  for (const NodeData& node : model.nodes) names_.reserve(node.name);
}

ONNXDET_API Name Instantiator::new_name(std::string_view name) {
  candidate_ = name;
  candidate_ += suffix_;
  names_.claim(candidate_);
  return model_.text.store(candidate_);
}

ONNXDET_API std::vector<NodeId> Instantiator::instantiate(NodeId call, const FunctionData& function) {
  check_call_arity(model_, call, function);
  suffix_ = text({"__", ++calls_});
  function_ = &function;
  call_attributes_.assign(model_.attributes_of(call).begin(), model_.attributes_of(call).end());

  const std::span<const ValueId> arguments = model_.inputs_of(call);
  const std::span<const ValueId> results = model_.outputs_of(call);
  const GraphData& body = model_.graphs[function.body];
  for (std::size_t i = 0; i < body.inputs.size(); ++i)
    map(body.inputs[i], i < arguments.size() ? arguments[i] : ValueId::none);
  // An output that is an input, or an earlier output, has its name already and needs a node to get another.
  std::vector<ValueId> copies;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i] == ValueId::none) continue;
    const ValueId output = body.outputs[i];
    if (model_.values[output].kind == ValueKind::NodeOutput && !is_mapped(output)) {
      map(output, results[i]);
      continue;
    }
    if (mapped(output) == ValueId::none || model_.values[output].kind == ValueKind::Unproduced) {
      fail(ErrorCode::InvalidFunction, {"function ", quote(model_.operators[function.op].name), " returns ",
                                        quote(model_.values[output].name), ", which has no value in this call"});
    }
    copies.push_back(mapped(output));
    copies.push_back(results[i]);
  }

  const GraphId graph = model_.nodes[call].graph;
  std::vector<NodeId> nodes = copy_nodes(function.body, graph, true);
  for (std::size_t i = 0; i < copies.size(); i += 2) {
    nodes.push_back(
        model_.add_node(graph, model_.intern_operator("", "Identity"), {&copies[i], 1}, {&copies[i + 1], 1}, {}));
    model_.nodes[nodes.back()].name = new_name("Identity");
  }
  return nodes;
}

ONNXDET_API void Instantiator::map(ValueId from, ValueId to) {
  if (index_of(from) >= mappings_.size()) mappings_.resize(index_of(from) + std::size_t{1}, {});
  mappings_[from] = {to, calls_};
}

ONNXDET_API NotesId Instantiator::copy_notes(NotesId notes) {
  return notes == NotesId::none ? notes : model_.notes.add(model_.notes[notes]);
}

ONNXDET_API ValueId Instantiator::copy_value(ValueId value, GraphId graph) {
  ValueData copy = model_.values[value];
  copy.name = new_name(copy.name);
  copy.notes = copy_notes(copy.notes);
  copy.graph = graph;
  const ValueId id = model_.values.add(copy);
  map(value, id);
  return id;
}

/// `binding` is false inside a graph that the call gave as an attribute: its references are the caller's.
ONNXDET_API std::vector<NodeId> Instantiator::copy_nodes(GraphId from, GraphId to, bool binding) {
  std::vector<NodeId> nodes = model_.graphs[from].nodes;
  // All outputs first, because a loaded body may be unsorted.
  for (const NodeId node : nodes) {
    for (const ValueId output : model_.outputs_of(node)) {
      if (output == ValueId::none || (from == function_->body && is_mapped(output))) continue;
      const ValueId copy = copy_value(output, to);
      if (from == function_->body && model_.type_of(copy) != nullptr) model_.graphs[to].described.push_back(copy);
    }
  }
  std::vector<ValueId> slots;
  std::vector<Attribute> attributes;
  for (NodeId& node : nodes) {
    const NodeData source = model_.nodes[node];
    attributes.clear();
    for (std::uint32_t i = 0; i < source.attributes.size; ++i) {
      Attribute attribute = copy_attribute(Attribute(model_.attributes_of(node)[i]), binding);
      if (!is_left_out(attribute)) attributes.push_back(std::move(attribute));
    }
    slots.clear();
    for (const ValueId input : model_.inputs_of(node)) slots.push_back(mapped(input));
    if (!slots.empty() && slots.back() == ValueId::none && instantiating::needs_short_list(model_.operators[source.op]))
      slots.pop_back();
    const std::size_t input_count = slots.size();
    for (const ValueId output : model_.outputs_of(node)) slots.push_back(mapped(output));
    node = model_.add_node(to, source.op, std::span(slots).first(input_count),
                           std::span(slots).last(source.outputs.size), attributes);
    if (!source.name.empty()) model_.nodes[node].name = new_name(source.name);
    model_.nodes[node].notes = source.notes;  // Shared: unlike a value's, a node's notes are never edited.
  }
  return nodes;
}

ONNXDET_API Attribute Instantiator::copy_attribute(const Attribute& attribute, bool binding) {
  if (attribute.is_reference() && binding) {
    const Attribute* bound = bind_reference(attribute, *function_, call_attributes_);
    return bound != nullptr ? copy_attribute(bound->renamed(attribute.name()), false)
                            : Attribute(attribute.name(), std::nullopt);
  }
  if (attribute.subgraphs().empty()) return attribute;
  std::vector<Subgraph> copies;
  for (const Subgraph& subgraph : attribute.subgraphs()) copies.push_back({copy_graph(subgraph.id, binding), nullptr});
  return AttributeAccess::with_subgraphs(attribute, std::move(copies));
}

ONNXDET_API GraphId Instantiator::copy_graph(GraphId graph, bool binding) {
  // A function can pass on a graph that holds its own argument twice, which no count of the calls foresees.
  constexpr std::uint64_t most_passed_nodes = 100'000;
  if (!binding && (passed_nodes_ += model_.graphs[graph].nodes.size() + 1) > most_passed_nodes) {
    fail(ErrorCode::LimitExceeded,
         {"the graphs that calls pass as attributes grow past the limit of ", most_passed_nodes, " nodes"});
  }
  GraphData copy = model_.graphs[graph];
  const GraphId id = model_.graphs.add({});
  for (ValueId& input : copy.inputs) input = copy_value(input, id);
  for (ValueId& initializer : copy.initializers) {
    const bool is_input = is_mapped(initializer) && model_.values[mapped(initializer)].graph == id;
    initializer = is_input ? mapped(initializer) : copy_value(initializer, id);
  }
  copy.nodes = copy_nodes(graph, id, binding);
  for (ValueId& output : copy.outputs) {
    if (mapped(output) == ValueId::none) {
      fail(ErrorCode::InvalidFunction,
           {"a subgraph returns ", quote(model_.values[output].name), ", which this call leaves out"});
    }
    output = mapped(output);
  }
  std::erase_if(copy.described,
                [&](ValueId value) { return model_.values[value].graph != graph || !is_mapped(value); });
  for (ValueId& value : copy.described) value = mapped(value);
  copy.notes = copy_notes(copy.notes);
  model_.graphs[id] = std::move(copy);
  return id;
}

}  // namespace onnxdet::inline v1::detail
