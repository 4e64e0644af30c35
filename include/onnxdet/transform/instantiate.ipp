#pragma once

#include <utility>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/ir/functions.hpp"
#include "onnxdet/transform/instantiate.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::vector<NodeId> Instantiator::instantiate(NodeId call, const FunctionData& function) {
  check_call_arity(model_, call, function);
  start_over();
  suffix_ = text({"__", ++calls_});
  function_ = &function;
  call_attributes_.assign(model_.attributes_of(call).begin(), model_.attributes_of(call).end());
  const GraphId graph = model_.nodes[call].graph;
  editor_.erase(call);

  const std::span<const ValueId> arguments = model_.inputs_of(call);
  const std::span<const ValueId> results = model_.outputs_of(call);
  const GraphData& body = model_.graphs[function.body];
  for (std::size_t i = 0; i < body.inputs.size(); ++i)
    map(body.inputs[i], i < arguments.size() ? arguments[i] : ValueId::none);
  // An output that is an input, or an earlier output, has its name already and needs a node to get another.
  FlatArray<std::pair<ValueId, ValueId>> copies;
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
    copies.push_back({mapped(output), results[i]});
  }

  const std::size_t first_value = model_.values.size();
  const auto first_node = static_cast<std::uint32_t>(model_.nodes.size());
  std::vector<NodeId> nodes = clone(body.nodes, graph);
  for (std::uint32_t i = first_node; i < model_.nodes.size(); ++i) shorten_inputs(NodeId{i});
  for (const NodeId node : nodes) {
    for (const ValueId output : model_.outputs_of(node)) {
      if (model_.type_of(output) != nullptr && index_of(output) >= first_value) editor_.describe(output);
    }
  }
  for (const auto& [source, result] : copies) {
    nodes.push_back(editor_.add_identity(graph, source, result));
    editor_.rename(nodes.back(), editor_.fresh_name("Identity" + suffix_));
  }
  return nodes;
}

/// onnxruntime crashes or fails on these if their last input is "", although that means the same as no input.
ONNXDET_API void Instantiator::shorten_inputs(NodeId node) {
  const std::span<const ValueId> inputs = model_.inputs_of(node);
  if (inputs.empty() || inputs.back() != ValueId::none) return;
  const OperatorData& op = model_.operator_of(node);
  if (is_operator(op, "", "LayerNormalization") || is_operator(op, "", "Squeeze"))
    editor_.set_inputs(node, std::vector(inputs.begin(), inputs.end() - 1));
}

ONNXDET_API Name Instantiator::clone_name(Name name) { return editor_.fresh_name(stem_.assign(name).append(suffix_)); }

ONNXDET_API void Instantiator::clone_attributes(std::vector<Attribute>& attributes) {
  const bool was_in_passed_graph = in_passed_graph_;
  for (Attribute& attribute : attributes) {
    if (attribute.is_reference() && !was_in_passed_graph) {
      const Attribute* bound = bind_reference(attribute, *function_, call_attributes_);
      attribute = bound != nullptr ? bound->renamed(attribute.name()) : Attribute(attribute.name(), std::nullopt);
      in_passed_graph_ = true;
    }
    clone_subgraphs(attribute);
    in_passed_graph_ = was_in_passed_graph;
  }
  erase_where(attributes, is_left_out);
}

ONNXDET_API Subgraph Instantiator::clone_subgraph(GraphId graph) {
  // A function can pass on a graph that holds its own argument twice, which no count of the calls foresees.
  constexpr std::uint64_t most_passed_nodes = 100'000;
  if (in_passed_graph_ && (passed_nodes_ += model_.graphs[graph].nodes.size() + 1) > most_passed_nodes) {
    fail(ErrorCode::LimitExceeded,
         {"the graphs that calls pass as attributes grow past the limit of ", most_passed_nodes, " nodes"});
  }
  return Cloner::clone_subgraph(graph);
}

}  // namespace onnxdet::inline v1::detail
