#pragma once

#include <algorithm>

#include "onnxdet/infer/driver.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/opset/adapt.hpp"
#include "onnxdet/opset/predict.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/node_converter.hpp"

namespace onnxdet::inline v1::detail {
namespace converting {

inline bool is_constant_node(const ModelData& model, NodeId node) {
  return is_operator(model.operator_of(node), "", "Constant") && model.outputs_of(node).size() == 1;
}

inline bool is_optional(std::span<const Parameter> parameters, std::size_t index) {
  return index < parameters.size() && parameters[index].arity == Arity::Optional;
}

}  // namespace converting

ONNXDET_API NodeConverter::NodeConverter(ModelData& model, Conversion conversion)
    : model_(model), conversion_(std::move(conversion)), old_value_count_(model.values.size()) {}

ONNXDET_API std::vector<NodeId> NodeConverter::convert(GraphId graph, std::span<const NodeId> nodes) {
  // Gathered first, because an adapter's own subgraphs are written for the new opset already.
  std::vector<GraphId> nested;
  for (const NodeId node : nodes) {
    for (const GraphId subgraph : subgraphs_of(model_, node)) {
      for (const GraphId inner : graphs_under(model_, subgraph)) nested.push_back(inner);
    }
  }
  std::vector<NodeId> converted = convert_list(graph, nodes);
  for (const GraphId inner : nested) {
    const std::vector<NodeId> old_nodes = model_.graphs[inner].nodes;
    std::vector<NodeId> new_nodes = convert_list(inner, old_nodes);
    model_.graphs[inner].nodes = std::move(new_nodes);
  }
  return converted;
}

ONNXDET_API std::vector<NodeId> NodeConverter::convert_list(GraphId graph, std::span<const NodeId> nodes) {
  graph_ = graph;
  std::vector<NodeId> converted;
  for (const NodeId node : nodes) {
    const OperatorId op = model_.nodes[node].op;
    if (index_of(op) >= operator_stays_.size()) operator_stays_.resize(index_of(op) + 1);
    std::optional<bool>& verdict = operator_stays_[index_of(op)];
    if (!verdict) verdict = stays(op);
    if (*verdict) {
      converted.push_back(node);
      continue;
    }
    try {
      replace(node);
    } catch (const Error& error) {
      blame(node, error.code(), error.what());
    }
    converted.insert(converted.end(), emitted_.begin(), emitted_.end());
  }
  return converted;
}

ONNXDET_API bool NodeConverter::stays(OperatorId id) const {
  const OperatorData& op = model_.operators[id];
  if (canonical_domain(op.domain) != conversion_.domain) return true;
  const Signature* source = find_signature(op.name, conversion_.from);
  if (source == nullptr) {
    const auto is_called = [&](const FunctionData& function) { return function.op == id; };
    return std::any_of(model_.functions.begin(), model_.functions.end(), is_called);
  }
  // On the way down even an unchanged operator may lose the node's element types.
  return conversion_.to < conversion_.from ? source->since <= conversion_.to
                                           : is_unchanged(op.name, conversion_.from, conversion_.to);
}

ONNXDET_API void NodeConverter::blame(NodeId node, ErrorCode code, std::string_view cause) const {
  fail(code, {"cannot convert ", describe_node(model_, node), ": ", cause});
}

ONNXDET_API void NodeConverter::replace(NodeId node) {
  const std::string_view name = model_.operator_of(node).name;
  const Signature* found = find_signature(name, conversion_.from);
  const Signature& signature = found != nullptr ? *found : require_signature(name, conversion_.from);
  if (signature.domain != conversion_.domain) fail(ErrorCode::UnknownOperator, {quote(name), " is of another domain"});

  std::vector<ValueId> outputs(model_.outputs_of(node).begin(), model_.outputs_of(node).end());
  while (outputs.size() > 1 && outputs.back() == ValueId::none &&
         converting::is_optional(signature.outputs, outputs.size() - 1)) {
    outputs.pop_back();
  }
  Call call{name, {model_.inputs_of(node).begin(), model_.inputs_of(node).end()}, {}, outputs.size()};
  for (const Attribute& attribute : model_.attributes_of(node)) {
    if (!is_left_out(attribute)) call.attributes.push_back(attribute);
  }
  old_inputs_.insert(old_inputs_.end(), call.inputs.begin(), call.inputs.end());
  old_node_ = node;
  first_new_value_ = model_.values.size();
  emitted_.clear();
  stem_ = name;
  is_typed_ = false;
  for (auto output = outputs.rbegin(); output != outputs.rend(); ++output) {
    if (*output != ValueId::none) stem_ = model_.values[*output].name.view();
    is_typed_ = is_typed_ || model_.type_of(*output) != nullptr;
  }

  // Adapters rely on the check of the old form.
  const std::vector<OutputFacts> facts = predict_outputs(*this, signature, call, Scrutiny::SignatureOnly);
  std::vector<const Type*> types;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    types.push_back(facts[i].type ? &*facts[i].type : outputs[i] == ValueId::none ? nullptr : type(outputs[i]));
  }
  take_over_outputs(outputs, adapt(*this, std::move(call), conversion_.from, types));
  keep_needed();
  name_new_nodes();
}

ONNXDET_API void NodeConverter::take_over_outputs(std::span<const ValueId> outputs, std::vector<ValueId> results) {
  // From each new value to the old one that takes its place.
  std::vector<ValueId> heirs;
  const auto heir_of = [&](ValueId value) -> ValueId& {
    heirs.resize(model_.values.size() - first_new_value_, ValueId::none);
    return heirs[index_of(value) - first_new_value_];
  };
  const auto is_new = [&](ValueId value) { return value != ValueId::none && index_of(value) >= first_new_value_; };
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    ValueId& result = results[i];
    if (outputs[i] == ValueId::none) continue;
    if (result == ValueId::none) {
      lost_outputs_.push_back({outputs[i], old_node_});
      continue;
    }
    if (!is_new(result) || model_.values[result].kind != ValueKind::NodeOutput || heir_of(result) != ValueId::none) {
      const ValueId copy = model_.values.add({});
      emitted_.push_back(model_.add_node(graph_, model_.intern_operator("", "Identity"), {&result, 1}, {&copy, 1}, {}));
      result = copy;
    }
    heir_of(result) = outputs[i];
    model_.values[outputs[i]].producer = model_.values[result].producer;
  }
  for (const NodeId node : emitted_) {
    for (const Run run : {model_.nodes[node].inputs, model_.nodes[node].outputs}) {
      for (ValueId& slot : std::span(model_.slots.begin() + run.start, run.size)) {
        if (is_new(slot) && heir_of(slot) != ValueId::none) slot = heir_of(slot);
      }
    }
  }
}

ONNXDET_API void NodeConverter::keep_needed() {
  std::vector<std::uint8_t> is_read(model_.values.size() - first_new_value_, 0);
  const auto is_needed = [&](ValueId value) {
    return value != ValueId::none &&
           (index_of(value) < first_new_value_ || is_read[index_of(value) - first_new_value_] != 0);
  };
  std::vector<NodeId> kept;
  for (auto node = emitted_.rbegin(); node != emitted_.rend(); ++node) {
    Run& run = model_.nodes[*node].outputs;
    const std::span<ValueId> outputs = std::span(model_.slots.begin() + run.start, run.size);
    if (std::none_of(outputs.begin(), outputs.end(), is_needed)) continue;
    kept.push_back(*node);
    for (const ValueId input : model_.inputs_of(*node)) {
      if (input != ValueId::none && index_of(input) >= first_new_value_)
        is_read[index_of(input) - first_new_value_] = 1;
    }
    const std::string_view name = model_.operator_of(*node).name;
    if (name == "BatchNormalization") continue;  // Training needs all its outputs.
    const std::span<const Parameter> parameters = versions_of(name).back().outputs;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!is_needed(outputs[i]) && converting::is_optional(parameters, i)) outputs[i] = ValueId::none;
    }
    while (outputs[run.size - 1] == ValueId::none) --run.size;
  }
  emitted_.assign(kept.rbegin(), kept.rend());
}

ONNXDET_API void NodeConverter::name_new_nodes() {
  if (emitted_.empty()) return;
  // The old node lives on in the one of its operator, or else in the last.
  const NodeData old = model_.nodes[old_node_];
  const auto namesake = std::find_if(emitted_.begin(), emitted_.end(), [&](NodeId node) {
    return model_.operator_of(node).name.view() == model_.operators[old.op].name.view();
  });
  const NodeId heir = namesake != emitted_.end() ? *namesake : emitted_.back();
  model_.nodes[heir].name = old.name;
  model_.nodes[heir].notes = old.notes;

  for (const NodeId node : emitted_) {
    const std::string_view word = model_.operator_of(node).name;
    if (node != heir && !old.name.empty())
      model_.nodes[node].name = conversion_.new_name(text({old.name.view(), "/", word}));
    for (const ValueId input : model_.inputs_of(node)) {
      if (input == ValueId::none || index_of(input) < old_value_count_ || !model_.values[input].name.empty()) continue;
      name_value(input, "literal");
      model_.graphs[graph_].initializers.push_back(input);
    }
    for (const ValueId output : model_.outputs_of(node)) {
      if (output == ValueId::none || index_of(output) < first_new_value_) continue;
      name_value(output, word);
      if (is_typed_ && model_.type_of(output) != nullptr) model_.graphs[graph_].described.push_back(output);
    }
  }
}

ONNXDET_API void NodeConverter::name_value(ValueId value, std::string_view word) {
  model_.values[value].name = conversion_.new_name(text({stem_, "/", word}));
}

ONNXDET_API void NodeConverter::drop_leftovers(GraphId root) {
  const std::vector<GraphId> graphs = graphs_under(model_, root);
  std::vector<ValueId> read;
  for (const GraphId graph : graphs) {
    read.insert(read.end(), model_.graphs[graph].outputs.begin(), model_.graphs[graph].outputs.end());
    for (const NodeId node : model_.graphs[graph].nodes) {
      read.insert(read.end(), model_.inputs_of(node).begin(), model_.inputs_of(node).end());
    }
  }
  std::sort(read.begin(), read.end());
  const auto is_read = [&](ValueId value) { return std::binary_search(read.begin(), read.end(), value); };

  std::vector<ValueId> unneeded;
  for (const LostOutput& lost : lost_outputs_) {
    if (is_read(lost.value)) {
      blame(lost.node, ErrorCode::UnsupportedOpset,
            text({describe_opset(conversion_.domain, conversion_.to), " has nothing for its output ",
                  quote(model_.values[lost.value].name)}));
    }
    unneeded.push_back(lost.value);
  }
  for (const ValueId input : old_inputs_) {
    if (input == ValueId::none || is_read(input)) continue;
    const ValueData& value = model_.values[input];
    if (value.kind == ValueKind::Initializer ||
        (value.kind == ValueKind::NodeOutput && converting::is_constant_node(model_, value.producer))) {
      unneeded.push_back(input);
    }
  }
  std::sort(unneeded.begin(), unneeded.end());
  const auto is_unneeded = [&](ValueId value) { return std::binary_search(unneeded.begin(), unneeded.end(), value); };
  for (const GraphId id : graphs) {
    GraphData& graph = model_.graphs[id];
    for (auto* list : {&graph.inputs, &graph.initializers, &graph.described}) std::erase_if(*list, is_unneeded);
    std::erase_if(graph.nodes, [&](NodeId node) {
      return converting::is_constant_node(model_, node) && is_unneeded(model_.outputs_of(node)[0]);
    });
  }
}

// An adapter writes only operators of the domain that it converts.
ONNXDET_API int NodeConverter::opset(std::string_view /*domain*/) { return conversion_.to; }

ONNXDET_API const Type* NodeConverter::type(ValueId value) {
  if (value == ValueId::none) return nullptr;
  const bool is_old = index_of(value) < old_value_count_;
  const Type* known = is_old && conversion_.type_of ? conversion_.type_of(value) : model_.type_of(value);
  const Tensor* held = known == nullptr ? constant(value) : nullptr;
  return held != nullptr ? &held->type() : known;
}

ONNXDET_API const Tensor* NodeConverter::constant(ValueId value) {
  const ValueData& data = model_.values[value];
  if (data.kind == ValueKind::Initializer) return &model_.tensors[data.tensor];
  if (data.kind != ValueKind::NodeOutput || !converting::is_constant_node(model_, data.producer)) return nullptr;
  const std::uint64_t hash = mix(0, index_of(value));
  const std::uint32_t found = constant_index_.find(hash, [&](std::uint32_t i) { return constants_[i].first == value; });
  if (found != HashIndex::missing) return constants_[found].second.get();

  const std::span<const Attribute> attributes = model_.attributes_of(data.producer);
  const Call call{"Constant", {}, {attributes.begin(), attributes.end()}};
  const std::optional<Tensor> held =
      predict_outputs(*this, versions_of("Constant").back(), call, Scrutiny::SignatureOnly)[0].constant;
  constant_index_.insert(hash, static_cast<std::uint32_t>(constants_.size()));
  constants_.emplace_back(value, held ? std::make_shared<const Tensor>(*held) : nullptr);
  return constants_.back().second.get();
}

ONNXDET_API ValueId NodeConverter::literal(const Tensor& tensor) {
  const TypeId type = model_.types.intern(tensor.type());
  if (!conversion_.has_initializers) {
    const ValueId value = model_.values.add({.type = type});
    const Attribute held("value", tensor);
    emitted_.push_back(model_.add_node(graph_, model_.intern_operator("", "Constant"), {}, {&value, 1}, {&held, 1}));
    return value;
  }
  // Shared within one graph only: onnx's inference does not read an outer graph's initializers.
  const std::uint64_t hash = mix(data_digest(tensor).low, index_of(graph_));
  const std::uint32_t found = literals_.find(hash, [&](std::uint32_t i) {
    const ValueData& value = model_.values[ValueId{i}];
    return value.graph == graph_ && model_.tensors[value.tensor] == tensor;
  });
  if (found != HashIndex::missing) return ValueId{found};
  const ValueId value = model_.values.add(
      {.type = type, .graph = graph_, .tensor = model_.tensors.add(tensor), .kind = ValueKind::Initializer});
  literals_.insert(hash, index_of(value));
  return value;
}

ONNXDET_API std::vector<ValueId> NodeConverter::emit(std::string_view name, std::span<const ValueId> inputs,
                                                     std::span<const Attribute> attributes, std::size_t output_count) {
  // Where a call leaves the attribute out, the old node had a default, but the Constant would be empty.
  if (name == "Constant" && !converting::is_constant_node(model_, old_node_) && attributes[0].is_reference() &&
      !(conversion_.is_always_given && conversion_.is_always_given(attributes[0].reference()))) {
    fail(ErrorCode::UnsupportedOpset, {"attribute ", quote(attributes[0].reference()),
                                       " of the function would become an input, but a call may leave it out"});
  }
  const Signature& signature = require_signature(name, conversion_.to);
  const Call call{name, {inputs.begin(), inputs.end()}, {attributes.begin(), attributes.end()}, output_count};
  std::vector<ValueId> outputs;
  for (const OutputFacts& facts : predict_outputs(*this, signature, call, Scrutiny::SignatureOnly)) {
    outputs.push_back(model_.values.add({.type = facts.type ? model_.types.intern(*facts.type) : TypeId::none}));
  }
  emitted_.push_back(
      model_.add_node(graph_, model_.intern_operator(signature.domain, name), inputs, outputs, attributes));
  return outputs;
}

ONNXDET_API Subgraph NodeConverter::subgraph(std::size_t input_count, const Body& body) {
  const GraphId graph = model_.graphs.add({.name = model_.text.store("body")});
  const GraphId outer = std::exchange(graph_, graph);
  std::vector<NodeId> outer_nodes = std::exchange(emitted_, {});
  GraphData data = model_.graphs[graph];
  for (std::size_t i = 0; i < input_count; ++i) {
    data.inputs.push_back(model_.values.add({.graph = graph, .kind = ValueKind::Input}));
    name_value(data.inputs.back(), "slice");
  }
  data.outputs = body(data.inputs);
  data.nodes = std::exchange(emitted_, std::move(outer_nodes));
  for (const NodeId node : data.nodes) {
    for (const ValueId output : model_.outputs_of(node)) name_value(output, model_.operator_of(node).name);
  }
  model_.graphs[graph] = std::move(data);
  graph_ = outer;
  return {graph, nullptr};
}

ONNXDET_API std::vector<ValueId> NodeConverter::outputs_of(const Subgraph& graph) {
  return model_.graphs[graph.id].outputs;
}

}  // namespace onnxdet::inline v1::detail
