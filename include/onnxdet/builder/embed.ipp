#pragma once

#include "onnxdet/builder/embed.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/symbols.hpp"
#include "onnxdet/record/recorder.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/convert.hpp"
#include "onnxdet/transform/infer.hpp"
#include "onnxdet/transform/inline.hpp"

namespace onnxdet::inline v1 {
namespace detail::embedding {

inline Model without_functions(const Model& model) {
  if (model.data().functions.empty()) return model;
  InlineResult inlined = inline_functions(model);
  for (const KeptFunction& kept : inlined.kept) {
    fail(ErrorCode::UnsupportedOpset, {"function ", quote(kept.name), " cannot be inlined: ", kept.reason});
  }
  return std::move(inlined.model);
}

inline Model at_opsets_of(Recorder& recorder, Model model) {
  for (const std::string_view domain : {"", "ai.onnx.ml"}) {
    const int wanted = recorder.version_of(domain);
    if (model.opset(domain).value_or(wanted) != wanted) model = convert_opset(model, wanted, domain);
  }
  return model;
}

/// The model with the arguments' types on its inputs, and every other declaration in the arguments' symbols.
inline ModelData with_arguments(ModelData model, std::span<const Slot> arguments) {
  std::vector<ValueId> inputs = model.graphs[model.main].inputs;
  std::erase_if(inputs, [&](ValueId input) { return model.values[input].kind != ValueKind::Input; });
  if (arguments.size() > inputs.size())
    fail(ErrorCode::WrongArity, {"the model has ", inputs.size(), " inputs, but is given ", arguments.size()});
  SymbolBindings symbols;
  std::vector<TypeId> given;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    ValueData& input = model.values[inputs[i]];
    const std::string subject = text({"the model's input ", quote(input.name)});
    const bool is_given = i < arguments.size() && arguments[i];
    if (!is_given && input.tensor == TensorId::none)
      fail(ErrorCode::WrongArity, {subject, " has no default, and is not given"});
    const Type& type = is_given ? arguments[i]->type() : model.tensors[input.tensor].type();
    if (is_given && input.type != TypeId::none) symbols.bind(subject, model.types[input.type], type);
    given.push_back(model.types.intern(type));
    if (is_given) {
      input.tensor = TensorId::none;
    } else {
      input.kind = ValueKind::Initializer;
    }
  }
  std::erase_if(model.graphs[model.main].initializers,
                [&](ValueId value) { return model.values[value].kind == ValueKind::Input; });
  for (ValueData& value : model.values) {
    if (value.type != TypeId::none) value.type = model.types.intern(symbols.apply(model.types[value.type]));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) model.values[inputs[i]].type = given[i];
  model.graphs[model.main].inputs = std::move(inputs);
  return model;
}

/// Records a model that is sorted, checked and typed already. It is not checked again, because a builder refuses some
/// things that are only warnings in a file.
class Replay {
 public:
  Replay(GraphBuilder& builder, const ModelData& model, SourceLocation location)
      : builder_(builder),
        recorder_(builder.recorder()),
        model_(model),
        location_(location),
        values_(model.values.size(), ValueId::none) {}

  std::vector<Value> graph(GraphId id, std::span<const Slot> inputs) {
    const GraphData& data = model_.graphs[id];
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i]) values_[data.inputs[i]] = recorder_.readable(*inputs[i]);
    }
    for (const ValueId initializer : data.initializers) {
      const ValueData& value = model_.values[initializer];
      const Value added = value.kind == ValueKind::SparseInitializer
                              ? builder_.add_initializer(value.name, model_.sparse_tensors[value.tensor], location_)
                              : builder_.add_initializer(value.name, model_.tensors[value.tensor], location_);
      if (values_[initializer] == ValueId::none) values_[initializer] = Handles::id(added);
    }
    for (const NodeId id_of_node : data.nodes) node(id_of_node);
    std::vector<Value> outputs;
    for (const ValueId output : data.outputs) outputs.push_back(Handles::value(recorder_, values_[output]));
    return outputs;
  }

 private:
  const Type& type_of(ValueId value) const {
    if (const Type* type = model_.type_of(value)) return *type;
    fail(ErrorCode::TypeMismatch, {"the type of ", quote(model_.values[value].name),
                                   " is neither declared nor inferred; register a rule for its operator"});
  }

  Subgraph subgraph(GraphId id) {
    std::vector<Type> types;
    for (const ValueId input : model_.graphs[id].inputs) {
      if (model_.values[input].kind == ValueKind::Input) types.push_back(type_of(input));
    }
    const auto body = [&](std::span<const Value> inputs) {
      return graph(id, std::vector<Slot>(inputs.begin(), inputs.end()));
    };
    return builder_.subgraph(types, body, location_);
  }

  void node(NodeId id) {
    const OperatorData& op = model_.operator_of(id);
    const std::string_view domain = canonical_domain(op.domain);
    recorder_.import_domain(domain, *imported_version(model_.imports, domain));

    std::vector<Attribute> attributes;
    for (const Attribute& attribute : model_.attributes_of(id)) {
      std::vector<Subgraph> subgraphs;
      for (const Subgraph& body : attribute.subgraphs()) subgraphs.push_back(subgraph(body.id));
      attributes.push_back(subgraphs.empty() ? attribute
                                             : AttributeAccess::with_subgraphs(attribute, std::move(subgraphs)));
    }
    normalize_attributes(nullptr, attributes);
    std::vector<ValueId> inputs;
    for (const ValueId input : model_.inputs_of(id)) inputs.push_back(input == ValueId::none ? input : values_[input]);
    std::vector<ValueId> outputs;
    for (const ValueId output : model_.outputs_of(id)) {
      if (output != ValueId::none) {
        values_[output] = recorder_.add_value(recorder_.model.types.intern(type_of(output)), ValueKind::NodeOutput,
                                              model_.values[output].name, Naming::Default);
      }
      outputs.push_back(output == ValueId::none ? output : values_[output]);
    }
    ModelData& recorded = recorder_.model;
    const NodeId added = recorded.add_node(recorder_.current_graph, recorded.intern_operator(domain, op.name), inputs,
                                           outputs, attributes);
    recorded.nodes[added].name = recorded.text.store(model_.nodes[id].name);
    recorder_.nodes.add({.scope = recorder_.scopes->current()});
  }

  GraphBuilder& builder_;
  Recorder& recorder_;
  const ModelData& model_;
  SourceLocation location_;
  Table<ValueId, ValueId> values_;
};

}  // namespace detail::embedding

ONNXDET_API Values embed(GraphBuilder& builder, std::string_view scope, const Model& model,
                         const ListView<Slot>& inputs, SourceLocation location) {
  using namespace detail;
  using namespace detail::embedding;
  Recorder& recorder = builder.recorder();
  const ScopeGuard guard = builder.scope(scope, location);
  return recorder.attempt(location, [&] {
    ModelData bound = with_arguments(at_opsets_of(recorder, without_functions(model)).data(), inputs);
    std::vector<SharedDefinition> custom;
    for (const OperatorData& op : bound.operators) {
      if (const auto registered = recorder.find_registered(canonical_domain(op.domain), op.name))
        custom.push_back(registered);
    }
    const Model typed = infer(Model(std::move(bound)), OperatorLibrary::of_definitions(custom));
    return Values(Replay(builder, typed.data(), location).graph(typed.data().main, inputs), location);
  });
}

}  // namespace onnxdet::inline v1
