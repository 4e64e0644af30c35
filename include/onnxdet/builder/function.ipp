#pragma once

#include "onnxdet/base/limits.hpp"
#include "onnxdet/builder/function.hpp"
#include "onnxdet/calls/request.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/infer/symbols.hpp"
#include "onnxdet/io/writer.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/record/finish.hpp"
#include "onnxdet/record/recorder.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1 {
namespace detail {

struct FunctionDefinition {
  /// The custom operators and functions that the body needs, and last the function itself.
  std::vector<SharedDefinition> operators;
  OperatorName name;
};

struct OpenBody {
  GraphBuilder builder;
  HashMap<std::string, std::size_t> input_positions{};
  bool has_ended = false;
};

namespace defining {

/// The shape rule of a call.
struct CallRule {
  std::shared_ptr<const ModelData> model;
  std::vector<FunctionInput> inputs;
  std::vector<std::optional<Type>>
      outputs;  ///< In the function's symbols; none if it depends on the call's attributes.
  OperatorLibrary needed;

  void operator()(InferenceContext& node) const {
    SymbolBindings symbols;
    std::vector<InputFacts> arguments(node.facts().inputs.begin(), node.facts().inputs.end());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (!node.has_input(i)) continue;
      symbols.bind(node.input_name(i), inputs[i].type, node.type(i));
      if (may_decide_a_shape(node.type(i))) {
        node.facts().read_data = true;
      } else {
        arguments[i] = {arguments[i].type};
      }
    }
    std::vector<OutputFacts> results =
        infer_function_call(*model, model->functions.size() - 1, arguments, node.facts().attributes, needed);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!node.has_output(i)) continue;
      std::optional<Type>& type = results[i].type;
      if (outputs[i]) {
        const Type declared = symbols.apply(*outputs[i]);
        if (!type || compare_declared(declared, *type) == Agreement::Agrees)
          type = sharpen(type.value_or(declared), declared);
      }
      node.facts().outputs[i] = std::move(results[i]);
    }
  }

  static bool may_decide_a_shape(const Type& type) {
    return type.is_tensor() && type.shape().is_ranked() && type.shape().rank() <= 2 &&
           (!is_floating(type.dtype()) || type.shape().rank() <= 1);
  }
};

/// Takes away the type of each value that an attribute or an absent input could make false in some call.
inline void forget_types_that_vary(ModelData& model, const FunctionSignature& signature) {
  const auto forget = [&](std::span<const ValueId> values) {
    for (const ValueId value : values) {
      if (value != ValueId::none) model.values[value].type = TypeId::none;
    }
  };
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const FunctionInput& input = signature.inputs[i];
    if (input.optional && input.type.is_tensor() && is_integer(input.type.dtype()))
      forget({&model.graphs[model.main].inputs[i], 1});
  }
  const auto varies = [&](NodeId node) {
    bool found = false;
    for (const ValueId input : model.inputs_of(node))
      found |= input != ValueId::none && model.type_of(input) == nullptr;
    for (const Attribute& attribute : model.attributes_of(node))
      found |= attribute.is_reference() && attribute.kind() != AttributeKind::Float;
    return found;
  };
  for (const NodeId node : model.graphs[model.main].nodes) {
    // A body's types hang together through its carried values, so they go all at once.
    std::vector<NodeId> group{node};
    std::vector<GraphId> graphs;
    for (const GraphId subgraph : subgraphs_of(model, node)) {
      for (const GraphId graph : graphs_under(model, subgraph)) {
        graphs.push_back(graph);
        for (const NodeId inner : model.graphs[graph].nodes) group.push_back(inner);
      }
    }
    bool any = false;
    for (const NodeId member : group) any |= varies(member);
    if (!any) continue;
    for (const NodeId member : group) forget(model.outputs_of(member));
    for (const GraphId graph : graphs) forget(model.graphs[graph].inputs);
  }
}

/// A runtime would take the function's symbols for the caller's.
inline void forget_symbols(ModelData& model) {
  for (ValueData& value : model.values) {
    if (value.type != TypeId::none) value.type = model.types.intern(SymbolBindings().apply(model.types[value.type]));
  }
  for (const GraphId graph : graphs_under(model, model.main))
    model.graphs[graph].described = typed_inner_values(model, graph);
  GraphData& body = model.graphs[model.main];
  for (const std::vector<ValueId>* side : {&body.inputs, &body.outputs}) {
    for (const ValueId value : *side) {
      if (model.type_of(value) != nullptr) body.described.push_back(value);
    }
  }
}

inline std::vector<Value> add_parameters(Recorder& body, const FunctionSignature& signature) {
  std::vector<Value> inputs;
  for (const FunctionInput& input : signature.inputs) {
    body.exact_names.take(input.name, NameRole::Other);
    const ValueId id = body.add_value(body.model.types.intern(input.type), ValueKind::Input, input.name, Naming::Exact);
    body.values[id].may_be_absent = input.optional;
    body.model.graphs[body.model.main].inputs.push_back(id);
    inputs.push_back(Handles::value(body, id));
  }
  body.attribute_examples = signature.attributes;
  for (const Attribute& example : signature.required_attributes) body.attribute_examples.push_back(example);
  normalize_attributes(nullptr, body.attribute_examples);
  for (const Attribute& attribute : body.attribute_examples) {
    if (attribute.is_reference() || !attribute.subgraphs().empty()) {
      fail(ErrorCode::InvalidAttribute,
           {"the function's attribute ", quote(attribute.name()), " cannot be a graph or a reference"});
    }
  }
  return inputs;
}

inline void add_results(Recorder& body, const FunctionSignature& signature, const Values& results) {
  NameTable names;
  for (const FunctionInput& input : signature.inputs) names.reserve(input.name);
  for (const Value& result : results) {
    const ValueId id = body.returnable(result, body.model.main);
    std::string name = "output";
    names.claim(name);
    body.exact_names.take(name, NameRole::Output, id);
    body.model.graphs[body.model.main].outputs.push_back(id);
    body.outputs.push_back({body.model.text.store(name), body.model.values[id].type});
  }
  if (results.empty()) fail(ErrorCode::InvalidFunction, {"function ", quote(signature.name), " returns nothing"});
}

/// Makes the model's main graph its last function.
inline void move_body_into_function(ModelData& model, const FunctionSignature& signature,
                                    std::span<const Attribute> attributes) {
  FunctionData function{model.intern_operator(signature.domain, signature.name), model.main, {}, {}, model.imports};
  for (const NodeData& node : model.nodes) {
    if (node.op == function.op)
      fail(ErrorCode::InvalidFunction, {"function ", quote(signature.name), " is recursive: its body calls it"});
  }
  for (const Attribute& attribute : attributes) {
    if (find_attribute(signature.attributes, attribute.name()) != nullptr) {
      function.attribute_defaults.push_back(attribute);
    } else {
      function.attributes.push_back(attribute.name());
    }
  }
  if (!signature.doc.empty()) model.edit_notes(model.graphs[model.main].notes).doc = signature.doc;
  model.functions.push_back(std::move(function));
  model.main = model.graphs.add({});
}

inline CustomOperator as_operator(const FunctionSignature& signature, std::span<const Attribute> attributes,
                                  CallRule rule) {
  CustomOperator op{signature.domain, signature.name};
  for (const FunctionInput& input : signature.inputs) {
    const TypeSet types = input.type.is_tensor() ? TypeSet::of({input.type.dtype()}) : TypeSet{};
    op.inputs.push_back({input.name, types, {}, input.optional ? Arity::Optional : Arity::Required});
  }
  op.outputs.assign(rule.outputs.size(), {"output"});
  for (const Attribute& attribute : attributes) {
    const bool required = find_attribute(signature.attributes, attribute.name()) == nullptr;
    op.attributes.push_back({attribute.name(), attribute.kind(), required ? Presence::Required : Presence::Optional});
  }
  op.rule = std::move(rule);
  return op;
}

inline void make_callable(Recorder& recorder, const FunctionDefinition& definition) {
  for (const SharedDefinition& op : definition.operators) {
    if (!op->function) continue;
    const SharedDefinition known = recorder.find_registered(op->domain, op->name);
    if (known == op) continue;
    if (known) {
      if (known->function && serialize(*known->function) == serialize(*op->function)) continue;
      fail(ErrorCode::InvalidFunction,
           {"function ", quote(op->name), " of domain ", quote(op->domain), " is defined already, with another body"});
    }
    for (const OpsetImport& needed : op->function->imports) recorder.import_domain(needed.domain, needed.version);
    recorder.import_domain(op->domain, op->domain_version);
    recorder.register_operator(op);
  }
}

/// The version at which the builder, or one around it, imports `domain`; 1 if none does.
inline int domain_version(const Recorder* recorder, std::string_view domain) {
  for (; recorder != nullptr; recorder = recorder->enclosing) {
    if (const std::optional<int> version = imported_version(recorder->model.imports, domain)) return *version;
  }
  return 1;
}

/// A body while its lambda runs. What the lambda keeps of it, even by reference, is refused afterwards.
class RunningBody {
 public:
  RunningBody(Recorder& outer, const FunctionSignature& signature, SourceLocation location)
      : body_(std::make_shared<OpenBody>(
            OpenBody{GraphBuilder(signature.name, {.opset = outer.version_of("")}, location)})),
        recorder_(body_->builder.recorder().shared_from_this()) {
    recorder_->enclosing = &outer;
    context_ = std::make_shared<FunctionBody>(body_, add_parameters(*recorder_, signature));
    for (std::size_t i = 0; i < signature.inputs.size(); ++i)
      body_->input_positions.insert(signature.inputs[i].name, i);
    outer.ended_bodies.push_back(context_);
  }
  RunningBody(const RunningBody&) = delete;
  RunningBody& operator=(const RunningBody&) = delete;
  ~RunningBody() {
    recorder_->retire();  // The lambda may have moved the builder elsewhere.
    const GraphBuilder discarded = std::move(body_->builder);
    body_->input_positions = {};
    body_->has_ended = true;
  }

  Recorder& recorder() const { return *recorder_; }
  FunctionBody& context() const { return *context_; }

 private:
  std::shared_ptr<OpenBody> body_;
  std::shared_ptr<Recorder> recorder_;
  std::shared_ptr<FunctionBody> context_;
};

}  // namespace defining
}  // namespace detail

ONNXDET_API GraphBuilder& FunctionBody::builder() const {
  if (!body_) detail::fail(ErrorCode::InvalidArgument, {"the function's body was moved from"});
  if (body_->has_ended) detail::fail(ErrorCode::InvalidValue, {"the function's body has ended with its lambda"});
  return body_->builder;
}

ONNXDET_API Value FunctionBody::input(std::string_view name) const {
  builder();  // Refuses a body that has ended.
  if (const std::size_t* position = body_->input_positions.find(name)) return inputs_[*position];
  detail::fail(ErrorCode::InvalidFunction, {"the function has no input ", detail::quote(name)});
}

ONNXDET_API AttributeReference FunctionBody::attribute(std::string_view name) const {
  const Attribute* example = detail::find_attribute(builder().recorder().attribute_examples, name);
  if (example == nullptr)
    detail::fail(ErrorCode::InvalidFunction, {"the function has no attribute ", detail::quote(name)});
  return {example->name(), example->kind()};
}

ONNXDET_API OperatorName Function::name() const { return definition_->name; }

ONNXDET_API Values Function::operator()(const ListView<Operand>& arguments, const ListView<Attribute>& attributes,
                                        SourceLocation location) const {
  const detail::Request request{
      .location = location, .op = name(), .more_operands = arguments, .attributes = attributes};
  detail::Recorder& recorder = detail::recorder_for(request);
  return recorder.attempt(location, [&] {
    detail::defining::make_callable(recorder, *definition_);
    return detail::call_for_values(request);
  });
}

ONNXDET_API Function define_function(GraphBuilder& builder, const FunctionSignature& signature,
                                     const std::function<Values(FunctionBody&)>& body, SourceLocation location) {
  using namespace detail;
  using namespace detail::defining;
  Recorder& outer = builder.recorder();
  return outer.attempt(location, [&] {
    if (find_standard_domain(canonical_domain(signature.domain)) != nullptr) {
      fail(ErrorCode::InvalidFunction,
           {"function ", quote(signature.name), " needs a domain of its own, not ", quote(signature.domain)});
    }
    const RunningBody running(outer, signature, location);
    Recorder& inner = running.recorder();
    const Values results = body(running.context());
    inner.owner();  // Refuses a body that the lambda has ended.
    add_results(inner, signature, results);

    const auto model = std::make_shared<ModelData>(finish(inner, {.as_function = true}).model);
    CallRule rule{model, signature.inputs, {}, {}};
    const auto definition =
        std::make_shared<FunctionDefinition>(FunctionDefinition{{}, {signature.domain, signature.name}});
    for (const OperatorData& op : model->operators) {
      if (auto registered = inner.find_registered(op.domain, op.name))
        definition->operators.push_back(std::move(registered));
    }
    rule.needed = OperatorLibrary::of_definitions(definition->operators);
    forget_types_that_vary(*model, signature);
    for (const ValueId output : model->graphs[model->main].outputs) {
      const Type* type = model->type_of(output);
      rule.outputs.push_back(type != nullptr ? std::optional(*type) : std::nullopt);
    }
    forget_symbols(*model);
    move_body_into_function(*model, signature, inner.attribute_examples);

    const std::shared_ptr<OperatorDefinition> op =
        define_operator(as_operator(signature, inner.attribute_examples, std::move(rule)));
    op->domain_version = domain_version(&inner, signature.domain);
    op->function = model;
    definition->operators.push_back(op);
    make_callable(outer, *definition);
    return Function(definition);
  });
}

}  // namespace onnxdet::inline v1
