#pragma once

#include <algorithm>
#include <memory>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/known_tensor.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/lower/adapt.hpp"
#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/predict.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/node_converter.hpp"

namespace onnxdet::inline v1::detail {
namespace converting {

inline bool is_optional(std::span<const ParameterView> parameters, std::size_t index) {
  return index < parameters.size() && parameters[index].arity == Arity::Optional;
}

/// Null unless the node's operator is one of those given beside ONNX's own.
inline const OperatorDefinition* given_operator(const Conversion& conversion, std::string_view name) {
  const SharedDefinition* given = conversion.operators.find(conversion.domain, name);
  return given != nullptr && (*given)->signature_at(conversion.from) != nullptr ? given->get() : nullptr;
}

/// For a runtime's operator that ONNX has adopted with the signature `standard`.
inline bool has_no_effect(const Attribute& attribute, const OperatorDefinition& adopted, int from,
                          const Signature& standard) {
  const AttributeSpecView* spec = adopted.signature_at(from)->attribute(attribute.name());
  if (spec == nullptr) return adopted.traits.ignores_other_attributes;
  return standard.attribute(attribute.name()) == nullptr && is_default(attribute, *spec);
}

}  // namespace converting

ONNXDET_API bool stays_as_it_is(std::string_view name, int from, int to) {
  // On the way down even an unchanged operator may lose the node's element types.
  return to < from ? find_signature(name, from) == find_signature(name, to) : is_unchanged(name, from, to);
}

ONNXDET_API NodeConverter::NodeConverter(ModelEditor& editor, Conversion conversion)
    : editor_(editor),
      model_(editor.model()),
      conversion_(std::move(conversion)),
      old_value_count_(model_.values.size()) {}

ONNXDET_API std::vector<NodeId> NodeConverter::convert(GraphId graph, std::vector<NodeId> nodes) {
  // Gathered first, because an adapter's own subgraphs are written for the new opset already.
  std::vector<GraphId> nested;
  for (const NodeId node : nodes) {
    for (const GraphId subgraph : subgraphs_of(model_, node)) {
      for (const GraphId inner : graphs_under(model_, subgraph)) nested.push_back(inner);
    }
  }
  std::vector<NodeId> converted = convert_list(graph, std::move(nodes));
  for (const GraphId inner : nested) editor_.set_nodes(inner, convert_list(inner, model_.graphs[inner].nodes));
  return converted;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the graph's own list moves as graphs are added.
ONNXDET_API std::vector<NodeId> NodeConverter::convert_list(GraphId graph, std::vector<NodeId> nodes) {
  graph_ = graph;
  std::vector<NodeId> converted;
  for (const NodeId node : nodes) {
    const OperatorId op = model_.nodes[node].op;
    if (conversion_.only != nullptr ? !conversion_.only->contains(node)
                                    : operator_stays_.find_or_add(op, [&] { return stays(op); })) {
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
  if (const OperatorDefinition* given = converting::given_operator(conversion_, op.name))
    return given->signature_at(conversion_.to) != nullptr;
  if (find_signature(op.name, conversion_.from) != nullptr)
    return stays_as_it_is(op.name, conversion_.from, conversion_.to);
  const auto is_called = [&](const FunctionData& function) { return function.op == id; };
  return any_of(model_.functions, is_called);
}

ONNXDET_API void NodeConverter::blame(NodeId node, ErrorCode code, std::string_view cause) const {
  fail(code, {"cannot convert ", describe_node(model_, node), ": ", cause});
}

ONNXDET_API void NodeConverter::replace(NodeId node) {
  const std::string_view name = model_.operator_of(node).name;
  // A runtime's operator that ONNX has since adopted becomes the standard one, and is checked as that.
  const OperatorDefinition* adopted = converting::given_operator(conversion_, name);
  const int from = adopted != nullptr ? conversion_.to : conversion_.from;
  const Signature* found = find_signature(name, from);
  if (found == nullptr && adopted != nullptr)
    fail(ErrorCode::UnsupportedOpset, {"its runtime does not have it at ", describe_opset(conversion_.domain, from)});
  const Signature& signature = found != nullptr ? *found : require_signature(name, from);
  if (signature.domain != conversion_.domain) fail(ErrorCode::UnknownOperator, {quote(name), " is of another domain"});

  std::vector<ValueId> outputs(model_.outputs_of(node).begin(), model_.outputs_of(node).end());
  while (outputs.size() > 1 && outputs.back() == ValueId::none &&
         converting::is_optional(signature.outputs, outputs.size() - 1)) {
    outputs.pop_back();
  }
  Call call = call_of(model_, node);
  call.output_count = outputs.size();
  erase_where(call.attributes, [&](const Attribute& attribute) {
    return adopted != nullptr && converting::has_no_effect(attribute, *adopted, conversion_.from, signature);
  });
  old_inputs_.insert(old_inputs_.end(), call.inputs.begin(), call.inputs.end());
  old_node_ = node;
  first_new_value_ = model_.values.size();
  emitted_.clear();
  stem_ = name;
  is_typed_ = false;
  is_first_emit_ = true;
  for (auto output = outputs.rbegin(); output != outputs.rend(); ++output) {
    if (*output != ValueId::none) stem_ = model_.values[*output].name.view();
    is_typed_ = is_typed_ || model_.type_of(*output) != nullptr;
  }

  // Adapters rely on the check of the old form.
  const std::vector<OutputFacts> facts = predict_outputs(*this, signature, call, Strictness::SignatureOnly);
  std::vector<const Type*> types;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    types.push_back(facts[i].type ? &*facts[i].type : outputs[i] == ValueId::none ? nullptr : type(outputs[i]));
  }
  const Lowering as_typed_call =
      adopted != nullptr && find_change(name, every_call) != nullptr ? find_lowering(name, from) : nullptr;
  const std::vector<ValueId> results =
      as_typed_call != nullptr ? as_typed_call(*this, std::move(call)) : adapt(*this, std::move(call), from, types);
  editor_.erase(node);
  take_over_outputs(outputs, results);
  keep_needed();
  name_new_nodes();
}

ONNXDET_API void NodeConverter::take_over_outputs(std::span<const ValueId> outputs, std::span<const ValueId> results) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] == ValueId::none) continue;
    if (results[i] == ValueId::none) {
      lost_outputs_.push_back({outputs[i], old_node_});
      continue;
    }
    const ValueId result = editor_.resolve(results[i]);
    if (index_of(result) >= first_new_value_ && model_.values[result].kind == ValueKind::NodeOutput) {
      editor_.define_as(outputs[i], result);
    } else {
      emitted_.push_back(editor_.add_identity(graph_, result, outputs[i]));
    }
  }
}

ONNXDET_API void NodeConverter::keep_needed() {
  const auto is_needed = [&](ValueId value) {
    return value != ValueId::none && (index_of(value) < first_new_value_ || editor_.is_used(value));
  };
  for (auto node = emitted_.rbegin(); node != emitted_.rend(); ++node) {
    const std::span<const ValueId> outputs = model_.outputs_of(*node);
    if (!any_of(outputs, is_needed)) {
      editor_.erase(*node);
      continue;
    }
    const OperatorDefinition& definition = *find_standard(model_.operator_of(*node).name);
    const NodeOutline outline{model_, model_.inputs_of(*node), model_.attributes_of(*node), opset(definition.domain)};
    for (std::size_t i = outputs.size(); i-- > 0;) {
      const bool may_go = converting::is_optional(definition.versions.back().outputs, i) &&
                          !(definition.traits.needs_output != nullptr && definition.traits.needs_output(outline, i));
      if (may_go && outputs[i] != ValueId::none && !is_needed(outputs[i])) editor_.drop_output(*node, i);
    }
  }
  erase_where(emitted_, [&](NodeId node) { return editor_.is_erased(node); });
}

ONNXDET_API void NodeConverter::name_new_nodes() {
  if (emitted_.empty()) return;
  // The old node lives on in the one of its operator, or else in the last.
  const NodeData old = model_.nodes[old_node_];
  const auto namesake = std::find_if(emitted_.begin(), emitted_.end(), [&](NodeId node) {
    return model_.operator_of(node).name.view() == model_.operators[old.op].name.view();
  });
  const NodeId successor = namesake != emitted_.end() ? *namesake : emitted_.back();
  editor_.inherit(successor, old_node_);

  for (const NodeId node : emitted_) {
    const std::string_view word = model_.operator_of(node).name;
    if (node != successor && !old.name.empty()) editor_.rename(node, new_name({old.name.view(), "/", word}));
    for (const ValueId input : model_.inputs_of(node)) {
      if (input == ValueId::none || index_of(input) < old_value_count_ || !model_.values[input].name.empty()) continue;
      // A literal is listed only now that it is known to be needed.
      name_value(input, "literal");
      editor_.define_as_constant(input, graph_, *constant(input));
    }
    for (const ValueId output : model_.outputs_of(node)) {
      if (output == ValueId::none || index_of(output) < first_new_value_) continue;
      name_value(output, word);
      if (is_typed_ && model_.type_of(output) != nullptr) editor_.describe(output);
    }
  }
}

ONNXDET_API Name NodeConverter::new_name(Pieces stem) {
  return editor_.fresh_name(text(stem).append(conversion_.name_suffix));
}

ONNXDET_API void NodeConverter::name_value(ValueId value, std::string_view word) {
  editor_.rename(value, new_name({stem_, "/", word}));
}

ONNXDET_API void NodeConverter::drop_leftovers() {
  for (const LostOutput& lost : lost_outputs_) {
    if (!editor_.is_used(lost.value)) continue;
    blame(lost.node, ErrorCode::UnsupportedOpset,
          text({describe_opset(conversion_.domain, conversion_.to), " has nothing for its output ",
                quote(model_.values[lost.value].name)}));
  }
  for (const ValueId input : old_inputs_) editor_.erase_if_unused(input);
}

ONNXDET_API int NodeConverter::opset(std::string_view domain) {
  if (domain == conversion_.domain) return conversion_.to;
  // Adapters of ai.onnx.ml use the default domain too. A function has imports of its own, so it is inlined first.
  if (!conversion_.has_initializers) fail(ErrorCode::UnsupportedOpset, {"it needs operators of another domain"});
  constexpr int widely_supported = 13;
  if (!imported_version(model_.imports, domain))
    add_import(editor_.header().imports, {std::string(domain), widely_supported});
  return *imported_version(model_.imports, domain);
}

ONNXDET_API InputFacts NodeConverter::inferred(ValueId value) const {
  if (index_of(value) >= old_value_count_ || !conversion_.inferred) return {};
  const InferredModel& source = conversion_.inferred();
  return !source.failure ? source.facts_of(value) : InputFacts{};
}

ONNXDET_API InputFacts NodeConverter::facts_of(ValueId value) {
  const InputFacts known = inferred(value);
  return {type(value), known.constant != nullptr ? known.constant : constant(value), known.elements,
          type(value) == nullptr};
}

ONNXDET_API const Tensor* NodeConverter::known(ValueId value) {
  if (const Tensor* held = constant(value)) return held;
  last_known_ = known_tensor(inferred(value));
  return last_known_ ? &*last_known_ : nullptr;
}

ONNXDET_API const Type* NodeConverter::type(ValueId value) {
  if (value == ValueId::none) return nullptr;
  if (const Type* found = inferred(value).type) return found;
  if (const Type* declared = model_.type_of(value)) return declared;
  const Tensor* held = constant(value);
  return held != nullptr ? &held->type() : nullptr;
}

ONNXDET_API const Tensor* NodeConverter::constant(ValueId value) {
  const auto read = [&] {
    const std::optional<Tensor> held = constant_of(model_, value);
    return held ? std::make_unique<const Tensor>(*held) : nullptr;
  };
  return constants_.find_or_add(value, read).get();
}

ONNXDET_API ValueId NodeConverter::literal(const Tensor& tensor) {
  if (!conversion_.has_initializers) {
    if (conversion_.domain.empty() &&
        !require_signature("Constant", conversion_.to).outputs[0].types.contains(tensor.type())) {
      fail(ErrorCode::UnsupportedOpset,
           {"it needs a constant of ", tensor.dtype(), ", which a function cannot hold at opset ", conversion_.to});
    }
    const ValueId value = editor_.add_value({}, &tensor.type());
    const Attribute held("value", tensor);
    emitted_.push_back(editor_.add_node(graph_, editor_.intern_operator("", "Constant"), {}, {&value, 1}, {&held, 1}));
    return value;
  }
  // Shared within one graph only: onnx's inference does not read an outer graph's initializers.
  return literals_.find_or_add({graph_, hash128(text({tensor.type(), data_digest(tensor)}))}, [&] {
    const ValueId value = editor_.add_value({}, &tensor.type());
    constants_[value] = std::make_unique<const Tensor>(tensor);
    return value;
  });
}

ONNXDET_API std::vector<ValueId> NodeConverter::emit(std::string_view name, std::span<const ValueId> inputs,
                                                     std::span<const Attribute> attributes, std::size_t output_count) {
  // Where a call leaves the attribute out, the old node had a default, but the Constant would be empty.
  if (name == "Constant" && !is_operator(model_.operator_of(old_node_), "", "Constant") &&
      attributes[0].is_reference() &&
      !(conversion_.is_always_given && conversion_.is_always_given(attributes[0].reference()))) {
    fail(ErrorCode::UnsupportedOpset, {"attribute ", quote(attributes[0].reference()),
                                       " of the function would become an input, but a call may leave it out"});
  }
  const Signature& signature = require_signature(name, opset(versions_of(name).front().domain));
  const Call call{name, {inputs.begin(), inputs.end()}, {attributes.begin(), attributes.end()}, output_count};
  if (conversion_.judge != nullptr) {
    if (auto results = conversion_.judge->work_around(*this, call, std::exchange(is_first_emit_, false))) {
      worked_around_.insert(old_node_);
      return std::move(*results);
    }
  }
  std::vector<ValueId> outputs;
  for (const OutputFacts& facts : predict_outputs(*this, signature, call, Strictness::SignatureOnly)) {
    outputs.push_back(editor_.add_value({}, facts.type ? &*facts.type : nullptr));
  }
  emitted_.push_back(
      editor_.add_node(graph_, editor_.intern_operator(signature.domain, name), inputs, outputs, attributes));
  return outputs;
}

ONNXDET_API Subgraph NodeConverter::subgraph(std::span<const Type* const> input_types, const Body& body) {
  const GraphId graph = editor_.add_graph("body");
  const GraphId outer = std::exchange(graph_, graph);
  std::vector<NodeId> outer_nodes = std::exchange(emitted_, {});
  std::vector<ValueId> inputs;
  for (const Type* type : input_types) {
    inputs.push_back(editor_.add_value(new_name({stem_, "/slice"}), type));
    editor_.define_as_input(inputs.back(), graph);
  }
  editor_.set_inputs(graph, inputs);
  editor_.set_outputs(graph, body(inputs));
  for (const NodeId node : emitted_) {
    for (const ValueId output : model_.outputs_of(node)) name_value(output, model_.operator_of(node).name);
  }
  editor_.set_nodes(graph, std::exchange(emitted_, std::move(outer_nodes)));
  graph_ = outer;
  return {graph, nullptr};
}

ONNXDET_API std::vector<ValueId> NodeConverter::outputs_of(const Subgraph& graph) {
  return model_.graphs[graph.id].outputs;
}

}  // namespace onnxdet::inline v1::detail
