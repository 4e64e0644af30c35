#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/share.hpp"
#include "onnxdet/builder/function_body.hpp"
#include "onnxdet/builder/record/finish.hpp"
#include "onnxdet/infer/symbols.hpp"
#include "onnxdet/ir/cloner.hpp"
#include "onnxdet/ir/functions.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/schema/check.hpp"

namespace onnxdet::inline v1::detail {
namespace function_body {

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

inline void add_results(Recorder& body, const FunctionSignature& signature, std::span<const Value> results) {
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

/// Finds the functions and custom operators that the body uses.
inline void find_operators(FunctionDefinition& function, const Recorder& body) {
  const ModelData& model = function.model;
  Table<GraphId, int> depths(model.graphs.size(), 1);
  HashSet<OperatorId> linked;
  for (const GraphId graph : graphs_under(model, model.main)) {
    function.depth = std::max(function.depth, depths[graph]);
    for (const NodeId node : model.graphs[graph].nodes) {
      for (const GraphId subgraph : subgraphs_of(model, node)) depths[subgraph] = depths[graph] + 1;
      const OperatorData& op = model.operator_of(node);
      if (op.domain.view() == function.name.domain && op.name.view() == function.name.name)
        fail(ErrorCode::InvalidFunction, {"function ", quote(op.name), " is recursive: its body calls it"});
      const SharedDefinition used = body.find_registered(op.domain, op.name);
      if (!used) continue;
      const bool is_new = linked.insert(model.nodes[node].op);
      if (const SharedFunction& callee = used->function) {
        function.depth = std::max(function.depth, depths[graph] + callee->depth);
        ++function.call_count;
        if (is_new) function.callees.push_back(callee);
      } else if (is_new) {
        function.custom_operators.push_back(used);
      }
    }
  }
}

/// The function as an operator. `attributes` are all of them, with their defaults or examples.
inline CustomOperator as_operator(const FunctionSignature& signature, std::span<const Attribute> attributes,
                                  std::size_t result_count) {
  CustomOperator op{signature.domain, signature.name};
  for (const FunctionInput& input : signature.inputs) {
    const TypeSet types = input.type.is_tensor() ? TypeSet::of({input.type.dtype()}) : TypeSet{};
    op.inputs.push_back({input.name, types, {}, input.optional ? Arity::Optional : Arity::Required});
  }
  op.outputs.assign(result_count, {"output"});
  HashSet<std::string_view> defaulted;
  for (const Attribute& attribute : signature.attributes) defaulted.insert(attribute.name());
  for (const Attribute& attribute : attributes) {
    const Presence presence = defaulted.contains(attribute.name()) ? Presence::Optional : Presence::Required;
    op.attributes.push_back({attribute.name(), attribute.kind(), presence});
  }
  return op;
}

/// Makes the model's main graph its function. `attributes` are in the order of `signature`'s.
inline void move_body_into_function(ModelData& model, const Signature& signature, std::span<const Attribute> attributes,
                                    const std::string& doc) {
  FunctionData function{model.intern_operator(signature.domain, signature.name), model.main, {}, {}, model.imports};
  for (std::size_t i = 0; i < attributes.size(); ++i) {
    if (signature.attributes[i].presence == Presence::Required) {
      function.attributes.push_back(attributes[i].name());
    } else {
      function.attribute_defaults.push_back(attributes[i]);
    }
  }
  if (!doc.empty()) model.edit_notes(model.graphs[model.main].notes).doc = doc;
  model.functions.push_back(std::move(function));
  model.main = model.graphs.add({});
}

/// The version at which the builder, or one around it, imports `domain`; 1 if none does.
inline int domain_version(const Recorder* recorder, std::string_view domain) {
  for (; recorder != nullptr; recorder = recorder->enclosing) {
    if (const std::optional<int> version = imported_version(recorder->model.imports, domain)) return *version;
  }
  return 1;
}

/// Takes one function of each name.
inline void gather(ModelData& model, FlatArray<const FunctionDefinition*> pending) {
  HashSet<CompoundKey<std::string_view, std::string_view>> added;
  while (!pending.empty()) {
    const FunctionDefinition& function = *pending.back();
    pending.pop_back();
    if (!added.insert({function.name.domain, function.name.name})) continue;
    model.functions.push_back(Cloner(function.model, model).clone(function.model.functions.front()));
    for (const SharedFunction& callee : function.callees) pending.push_back(callee.get());
  }
  sort_functions(model);
}

}  // namespace function_body

ONNXDET_API std::vector<Value> begin_function(Recorder& body, const FunctionSignature& signature) {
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

ONNXDET_API SharedFunction finish_function(Recorder& body, const FunctionSignature& signature,
                                           std::span<const Value> results) {
  using namespace function_body;
  add_results(body, signature, results);
  FunctionDefinition function{{signature.domain, signature.name}, finish(body, {.as_function = true}).model};
  find_operators(function, body);

  ModelData& model = function.model;
  for (const FunctionInput& input : signature.inputs) function.parameters.push_back(input.type);
  forget_types_that_vary(model, signature);
  for (const ValueId output : model.graphs[model.main].outputs) {
    const Type* type = model.type_of(output);
    function.results.push_back(type != nullptr ? std::optional(*type) : std::nullopt);
  }
  forget_symbols(model);

  const std::shared_ptr<OperatorDefinition> op =
      define_operator(as_operator(signature, body.attribute_examples, results.size()));
  op->domain_version = domain_version(&body, signature.domain);
  move_body_into_function(model, op->versions.front(), body.attribute_examples, signature.doc);
  function.as_operator = op;
  function.gather = gather;
  return share<const FunctionDefinition>(std::move(function));
}

}  // namespace onnxdet::inline v1::detail
