#pragma once

#include <algorithm>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/builder/record/add_node.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/infer/node.hpp"
#include "onnxdet/lower/bugs/table.hpp"
#include "onnxdet/lower/emitter.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {
namespace adding {

/// A builder that knows all the operators of a domain takes another name there for a mistake.
inline void refuse_if_misspelt(const Recorder& innermost, std::string_view domain, std::string_view name) {
  for (const Recorder* recorder = &innermost; recorder != nullptr; recorder = recorder->enclosing) {
    if (const auto absence = recorder->libraries.describe_absence(domain, name))
      fail(ErrorCode::UnknownOperator, {*absence});
  }
}

inline ResolvedOperator look_up(Recorder& recorder, const OperatorRef& name) {
  require_name(name.name, "an operator's name");
  std::string_view domain = canonical_domain(name.domain);
  ResolvedOperator op;
  op.definition = recorder.find_registered(domain, name.name);
  const OperatorDefinition* standard = find_standard(name.name);
  if (op.definition) {
    op.opset = recorder.use_domain(domain);
    op.signature = op.definition->signature_at(op.opset);
    if (op.signature == nullptr)
      fail(ErrorCode::UnsupportedOpset, {quote(name.name), " is not in ", describe_opset(domain, op.opset)});
  } else if (find_standard_domain(domain) == nullptr || (name.is_unchecked && standard == nullptr)) {
    if (!name.is_unchecked) refuse_if_misspelt(recorder, domain, name.name);
    op.opset = recorder.use_domain(domain);
  } else {
    if (standard != nullptr) {
      if (!domain.empty() && domain != standard->domain) {
        fail(ErrorCode::UnknownOperator, {name.name, " is not in domain ", quote(domain), "; leave the domain out"});
      }
      domain = standard->domain;
    }
    op.opset = recorder.use_domain(domain);
    op.signature = &require_signature(name.name, op.opset);
    op.definition = *standard_operators().find(domain, name.name);
  }
  op.id = recorder.model.intern_operator(domain, name.name);
  if (op.definition && (op.definition.get() == standard || op.definition->is_from_table))
    op.silent_bugs = silent_bugs_of(name.name);
  return op;
}

/// A built subgraph has its types already; the rule checks them against the node's.
class BuiltBodies final : public InferenceHost {
 public:
  explicit BuiltBodies(const Recorder& recorder) : recorder_(recorder), model_(recorder.model) {}

  std::optional<BodyTypes> infer_body(GraphId body, std::span<const Type> inputs) override {
    const GraphData& graph = model_.graphs[body];
    if (graph.inputs.size() != inputs.size()) {
      fail(ErrorCode::WrongArity, {"the body must take ", inputs.size(), " inputs, but takes ", graph.inputs.size()});
    }
    BodyTypes types;
    for (const ValueId input : graph.inputs) types.inputs.push_back(*model_.type_of(input));
    for (std::size_t i = 0; i < inputs.size(); ++i) require_own_symbols(i, types.inputs[i], inputs[i]);
    for (const ValueId output : graph.outputs) types.outputs.push_back(*model_.type_of(output));
    return types;
  }

  void refuse_or_warn(ErrorCode code, const std::string& message) override { throw Error(code, message); }

 private:
  /// A symbol that a body gives to a changing size must not stand for another size around it, since a size is read off
  /// whichever value has its symbol.
  void require_own_symbols(std::size_t position, const Type& declared, const Type& given) const {
    const Shape& shape = innermost(declared).shape();
    const Shape& first = innermost(given).shape();
    for (std::size_t axis = 0; shape.is_ranked() && axis < shape.rank(); ++axis) {
      const bool is_given = first.is_ranked() && first.rank() == shape.rank() && first[axis] == shape[axis];
      const ValueId other = is_given || !shape[axis].is_symbol() ? ValueId::none : outer_input_with(shape[axis]);
      if (other == ValueId::none) continue;
      fail(ErrorCode::ShapeMismatch,
           {"input ", position, " of the body calls a size ", quote(shape[axis].expression()), ", which is a size of ",
            recorder_.describe(other), " too; give it a symbol of its own"});
    }
  }

  ValueId outer_input_with(const Dim& symbol) const {
    for (GraphId graph = recorder_.current_graph; graph != GraphId::none; graph = recorder_.graphs[graph].parent) {
      for (const ValueId input : model_.graphs[graph].inputs) {
        const Shape& shape = innermost(*model_.type_of(input)).shape();
        const auto has_symbol = [&](const Dim& size) {
          return has_item(size.symbols(), std::string(symbol.expression()));
        };
        if (shape.is_ranked() && any_of(shape, has_symbol)) return input;
      }
    }
    return ValueId::none;
  }

  const Recorder& recorder_;
  const ModelData& model_;
};

class RecordedGraph final : public GraphReader {
 public:
  explicit RecordedGraph(const Recorder& recorder) : recorder_(recorder) {}
  InputFacts facts_of(ValueId value) override { return recorder_.facts_of(value); }
  Producer producer(ValueId value) override { return producer_in(recorder_.model, value); }

 private:
  const Recorder& recorder_;
};

class NewNode {
 public:
  NewNode(Recorder& recorder, const ResolvedOperator& op, std::span<const ValueId> inputs,
          std::span<const ValueId> outputs, IfUntaken untaken)
      : recorder_(recorder), model_(recorder.model), op_(op), inputs_(inputs), outputs_(outputs), untaken_(untaken) {}

  NodeId record(std::span<const Attribute> attributes) {
    if (outputs_.empty()) fail(ErrorCode::WrongArity, {"a node needs at least one output"});
    if (!attributes.empty()) {
      attributes_.assign(attributes.begin(), attributes.end());
      normalize_attributes(op_.signature, attributes_);
    }
    const InferenceCache::Question question{op_.id, inputs_, outputs_, attributes_};
    const std::optional<std::uint64_t> hash = InferenceCache::hash(model_, question);
    if (const TypeId* types = hash ? recorder_.inferred.find(model_, question, *hash) : nullptr) return commit(types);
    return infer_and_commit(hash);
  }

 private:
  static bool is_variable(ValueId output) { return output != ValueId::none && output != Recorder::fresh; }

  ONNXDET_NOINLINE NodeId infer_and_commit(std::optional<std::uint64_t> hash) {
    check_subgraphs();
    std::vector<InputFacts> inputs;
    for (const ValueId input : inputs_) inputs.push_back(recorder_.facts_of(input));
    std::vector<OutputFacts> outputs(outputs_.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].present = outputs_[i] != ValueId::none;

    const std::vector<Attribute> bound = with_references_bound();
    bool reusable = hash.has_value() && op_.signature != nullptr;
    if (op_.signature != nullptr) {
      BuiltBodies host(recorder_);
      NodeFacts facts{*op_.signature, inputs, bound.empty() ? attributes_ : bound, outputs, host, op_.opset};
      infer_node(*op_.definition, facts);
      if (recorder_.target && !suits_target(&facts)) return NodeId::none;
      reusable &= !facts.read_data;
      if (take_declared_types(outputs)) {
        reusable = false;
        check_node_types(facts);
      }
    } else {
      if (recorder_.target && !suits_target(nullptr)) return NodeId::none;
      take_declared_types(outputs);
    }

    FlatArray<TypeId> types;
    for (const OutputFacts& output : outputs)
      types.push_back(output.type ? model_.types.intern(*output.type) : TypeId::none);
    const NodeId node = commit(types.begin());
    // In a function's body a reference was bound to an example value, and data that came of that holds for no call.
    for (std::size_t i = 0; i < outputs.size() && bound.empty(); ++i)
      reusable &= !keep_data(model_.outputs_of(node)[i], outputs[i]);
    if (reusable) recorder_.inferred.insert(node, types, *hash);
    attach_subgraphs();
    return node;
  }

  /// A node whose inference is reused has been judged with the earlier one, so a target costs little.
  bool suits_target(NodeFacts* facts) const {
    if (facts != nullptr) facts->attributes = attributes_;  // What a reference stands for is judged at each call.
    const OperatorData& op = model_.operators[op_.id];
    RecordedGraph graph(recorder_);
    const Candidate node{op.domain, op.name, op_.opset, facts, &graph, inputs_};
    if (recorder_.target.rules().takes(node)) return true;
    if (untaken_ == IfUntaken::Decline) return false;
    if (const std::optional<Error> refusal = recorder_.target.rules().refusal(node)) throw Error(*refusal);
    for (Recorder* around = &recorder_; around != nullptr; around = around->enclosing)
      around->has_doubtful_nodes = true;
    if (facts != nullptr) facts->read_data = true;  // A typed call of the same types is still to be declined.
    return true;
  }

  /// Empty if no attribute is a reference.
  std::vector<Attribute> with_references_bound() const {
    std::vector<Attribute> bound;
    for (std::size_t i = 0; i < attributes_.size(); ++i) {
      const Attribute& attribute = attributes_[i];
      if (!attribute.is_reference()) continue;
      const Attribute* example = find_attribute(recorder_.attribute_examples, attribute.reference());
      if (example == nullptr || example->kind() != attribute.kind()) {
        fail(ErrorCode::InvalidAttribute,
             {"attribute ", quote(attribute.name()), " refers to ", quote(attribute.reference()),
              ", but no enclosing function has ", attribute.kind(), " of that name"});
      }
      if (bound.empty()) bound = attributes_;
      bound[i] = example->renamed(attribute.name());
    }
    return bound;
  }

  /// Where inference gave no type, the declaration stands. Returns whether that happened.
  bool take_declared_types(std::vector<OutputFacts>& outputs) const {
    bool any = false;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!outputs[i].present || outputs[i].type) continue;
      if (!is_variable(outputs_[i])) {
        fail(ErrorCode::TypeMismatch, {"the type of output ", i,
                                       " cannot be inferred: declare it with add_intermediate_variable "
                                       "and use add_node, or register a rule for the operator"});
      }
      outputs[i].type = *model_.type_of(outputs_[i]);
      any = true;
    }
    return any;
  }

  /// All that can fail comes before the first change.
  NodeId commit(const TypeId* inferred) {
    std::vector<ValueId>& outputs = recorder_.scratch_outputs;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (is_variable(outputs_[i]) && model_.values[outputs_[i]].type != inferred[i])
        check_declaration(outputs_[i], inferred[i]);
    }
    outputs.clear();
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const ValueId output = outputs_[i];
      if (is_variable(output) && model_.values[output].type != inferred[i]) {
        model_.values[output].type = model_.types.intern(sharpen(model_.types[inferred[i]], *model_.type_of(output)));
      }
      outputs.push_back(output == Recorder::fresh ? recorder_.add_value(inferred[i], ValueKind::NodeOutput) : output);
    }
    recorder_.nodes.add({.scope = recorder_.scopes->current()});
    return model_.add_node(recorder_.current_graph, op_.id, inputs_, outputs, attributes_);
  }

  void check_declaration(ValueId variable, TypeId inferred) const {
    const Type& declared = *model_.type_of(variable);
    const Agreement agreement = compare_declared(declared, model_.types[inferred]);
    if (agreement != Agreement::Agrees)
      throw declaration_error(agreement, recorder_.describe(variable), declared, model_.types[inferred]);
  }

  /// Returns whether there was any.
  bool keep_data(ValueId value, OutputFacts& output) {
    if (output.constant) model_.values[value].tensor = model_.tensors.add(*output.constant);
    if (output.elements) {
      recorder_.values[value].elements = static_cast<std::uint32_t>(recorder_.elements.size());
      recorder_.elements.push_back(std::move(*output.elements));
    }
    return output.constant || output.elements;
  }

  void check_subgraphs() {
    for (const Attribute& attribute : attributes_) {
      for (const Subgraph& subgraph : attribute.subgraphs()) {
        const auto refuse = [&](const char* why) {
          fail(ErrorCode::InvalidValue, {"the subgraph in ", quote(attribute.name()), why});
        };
        if (!recorder_.owns(subgraph)) refuse(" is from another builder");
        const GraphRecord& graph = recorder_.graphs[subgraph.id];
        if (graph.parent != recorder_.current_graph) refuse(" was made in another graph than this node");
        if (graph.attached || has_item(subgraphs_, subgraph.id)) {
          refuse(" is in use already; build one for each use");
        }
        subgraphs_.push_back(subgraph.id);
      }
    }
  }

  void attach_subgraphs() {
    for (const GraphId subgraph : subgraphs_) {
      recorder_.graphs[subgraph].attached = true;
      recorder_.on_failure([recorder = &recorder_, subgraph] { recorder->graphs[subgraph].attached = false; });
    }
  }

  Recorder& recorder_;
  ModelData& model_;
  const ResolvedOperator& op_;
  std::span<const ValueId> inputs_;
  std::span<const ValueId> outputs_;
  IfUntaken untaken_;
  std::vector<Attribute> attributes_;
  std::vector<GraphId> subgraphs_;
};

}  // namespace adding

ONNXDET_API const ResolvedOperator& resolve_operator(Recorder& recorder, const OperatorRef& name) {
  // Filed under the caller's spelling, which may leave a standard domain out.
  const OperatorId spelled = recorder.model.intern_operator(canonical_domain(name.domain), name.name);
  const auto slot = [&](OperatorId id) -> std::unique_ptr<ResolvedOperator>& {
    while (recorder.operators.size() <= index_of(id)) recorder.operators.add(nullptr);
    return recorder.operators[id];
  };
  const ResolvedOperator* known = slot(spelled).get();
  if (known != nullptr && !known->stale && (known->signature != nullptr || !name.domain.empty() || name.is_unchecked))
    return *known;
  ResolvedOperator op = adding::look_up(recorder, name);
  if (known == nullptr) slot(spelled) = std::make_unique<ResolvedOperator>();
  return *slot(spelled) = std::move(op);
}

ONNXDET_API NodeId record_node(Recorder& recorder, const ResolvedOperator& op, std::span<const ValueId> inputs,
                               std::span<const ValueId> outputs, std::span<const Attribute> attributes,
                               IfUntaken untaken) {
  try {
    return adding::NewNode(recorder, op, inputs, outputs, untaken).record(attributes);
  } catch (const Error& error) {
    const OperatorData& called = recorder.model.operators[op.id];
    std::string name;
    append_escaped(name, called.name, '\'');
    throw OperatorError(called.name, error.code(),
                        text({name, " (", describe_opset(called.domain, op.opset), "): ", error.what()}));
  }
}

}  // namespace onnxdet::inline v1::detail
