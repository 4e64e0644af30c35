#pragma once

#include <algorithm>

#include "onnxdet/base/hash.hpp"
#include "onnxdet/base/limits.hpp"
#include "onnxdet/infer/coverage.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/infer/node.hpp"
#include "onnxdet/infer/rules.hpp"
#include "onnxdet/infer/visit_budget.hpp"
#include "onnxdet/ir/functions.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {
namespace driving {

/// What is known of a value. Without a type it is either absent or not inferred.
struct Known {
  TypeId type = TypeId::none;
  bool absent = false;
  /// onnx's checker cannot infer this shape, so it lets a false declaration of it pass.
  bool beyond_checker = false;
  std::optional<Tensor> constant{};
  std::optional<std::vector<Dim>> elements{};

  friend bool operator==(const Known&, const Known&) = default;
};

/// Ends a rule whose body returns a value of unknown type.
struct BodyNotInferred {};

/// Ends all inference: the model is past a limit.
struct GaveUp {
  std::string reason;
};

inline bool may_depend_on_shapes(ErrorCode code) {
  return code != ErrorCode::TypeMismatch && code != ErrorCode::UnknownOperator && code != ErrorCode::UnsupportedOpset;
}

struct Operator {
  const Signature* signature = nullptr;  ///< Null if its nodes cannot be inferred.
  std::function<void(InferenceContext&)> rule{};
};

class Driver final : public InferenceHost {
 public:
  Driver(const ModelData& model, RegisteredOperators custom)
      : model_(model),
        custom_(custom),
        functions_(model),
        walker_(model),
        known_(model.values.size(), {}),
        visits_(model.graphs.size(), 0),
        states_(model.functions.size()),
        budget_(model) {
    result_.types = model.types;
    result_.sorted_nodes.resize(model.graphs.size(), {});
    frame_.imports = model.imports;
  }

  InferredModel infer_all() && {
    try {
      sort(model_.main);
      run_graph(model_.main, {});
      for (const Known& value : known_) result_.value_types.add(value.type);
      for (std::size_t i = 0; i < states_.size(); ++i) {
        if (!states_[i].sorted)
          run_function(i, std::vector<Known>(model_.graphs[model_.functions[i].body].inputs.size()), nullptr);
      }
    } catch (const GaveUp& stop) {
      result_.findings.push_back({Severity::Error, ErrorCode::LimitExceeded, {}, stop.reason});
    }
    return std::move(result_);
  }

  std::vector<OutputFacts> infer_one_call(std::size_t function, std::span<const InputFacts> inputs,
                                          std::span<const Attribute> attributes) {
    std::vector<Known> arguments;
    for (const InputFacts& input : inputs) {
      Known& known = arguments.emplace_back();
      known.absent = input.type == nullptr;
      if (input.type != nullptr) known.type = result_.types.intern(*input.type);
      if (input.constant != nullptr) known.constant = *input.constant;
      if (input.elements != nullptr) known.elements = *input.elements;
    }
    std::vector<OutputFacts> outputs;
    try {
      const std::vector<Attribute> given(attributes.begin(), attributes.end());
      for (Known& known : run_function(function, std::move(arguments), &given)) {
        outputs.push_back({true, std::nullopt, std::move(known.constant), std::move(known.elements)});
        if (known.type != TypeId::none) outputs.back().type = result_.types[known.type];
      }
    } catch (const GaveUp& stop) {
      fail(ErrorCode::LimitExceeded, {stop.reason});
    }
    for (const Finding& finding : result_.findings) {
      if (finding.severity == Severity::Error) fail(finding.code, {finding.where, ": ", finding.message});
    }
    return outputs;
  }

 private:
  /// Where inference is now.
  struct Frame {
    std::span<const OpsetImport> imports;
    const FunctionData* function = nullptr;
    const std::vector<Attribute>* call_attributes = nullptr;  ///< Null in a function that nothing calls.
    NodeId outermost_call = NodeId::none;
    NodeId node = NodeId::none;
    GraphId dead_branch = GraphId::none;  ///< Of the current node, if it is an If whose condition is known.
    GraphId live_branch = GraphId::none;
    bool muted = false;      ///< In a dead branch, which need not suit the shapes at hand.
    bool in_branch = false;  ///< Of an If, so that a runtime may never come here.
    int depth = 0;
  };

  /// Puts the frame back at the end of a block.
  struct Restore {
    explicit Restore(Frame& changing) : frame(changing), saved(changing) {}
    ~Restore() { frame = saved; }
    Frame& frame;
    Frame saved;
  };

  struct FunctionState {
    bool sorted = false;
    bool running = false;
    // The last call: a nest of functions that each call the next twice would otherwise cost exponential time.
    std::optional<std::vector<Attribute>> attributes;
    std::vector<Known> arguments;
    std::vector<Known> results;
  };

  void report(Severity severity, ErrorCode code, std::string message, bool of_node = true) {
    if (frame_.muted && (severity == Severity::Warning || may_depend_on_shapes(code))) return;
    std::string where = of_node && frame_.node != NodeId::none ? describe_node(model_, frame_.node) : std::string();
    if (of_node && frame_.function != nullptr) {
      where += text({where.empty() ? "" : " in ", "function ", quote(model_.operators[frame_.function->op].name)});
      if (frame_.outermost_call != NodeId::none)
        where += text({", reached from ", describe_node(model_, frame_.outermost_call)});
    }
    const std::uint64_t hash = mix(hash64(where), hash64(message));
    const auto repeats = [&](std::uint32_t i) {
      return result_.findings[i].where == where && result_.findings[i].message == message;
    };
    if (reported_.find(hash, repeats) != HashIndex::missing) return;
    reported_.insert(hash, static_cast<std::uint32_t>(result_.findings.size()));
    result_.findings.push_back({severity, code, std::move(where), std::move(message)});
  }

  void refuse_or_warn(ErrorCode code, const std::string& message) override { report(Severity::Warning, code, message); }

  void sort(GraphId root) {
    try {
      for (const Step& step : walker_.walk(root, Walker::Reach::AllNodes)) {
        if (step.kind == Step::Kind::Node) result_.sorted_nodes[model_.nodes[step.node()].graph].push_back(step.node());
      }
    } catch (const Error& cycle) {
      result_.findings.push_back({Severity::Error, cycle.code(), {}, cycle.what()});
    }
  }

  /// `inputs` is empty for a graph whose inputs are as it declares them.
  void run_graph(GraphId id, std::vector<Known> inputs) {
    const Restore restore(frame_);
    if (++frame_.depth > limits::call_depth)
      throw GaveUp{text({"functions and subgraphs nest past ", limits::call_depth, " levels"})};
    ++visits_[id];
    const GraphData& graph = model_.graphs[id];
    for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
      known_[graph.inputs[i]] = i < inputs.size() ? std::move(inputs[i]) : Known{model_.values[graph.inputs[i]].type};
    }
    for (const ValueId initializer : graph.initializers) {
      const ValueData& value = model_.values[initializer];
      if (value.kind == ValueKind::Initializer) {
        known_[initializer] = {.type = result_.types.intern(model_.tensors[value.tensor].type()),
                               .constant = model_.tensors[value.tensor]};
      } else if (value.kind == ValueKind::SparseInitializer) {
        known_[initializer] = {value.type};
      }
    }
    for (const NodeId node : result_.sorted_nodes[id]) run_node(node);
  }

  BodyTypes infer_body(GraphId body, std::span<const Type> given) override {
    const GraphData& graph = model_.graphs[body];
    // Below IR 4 a body lists its initializers after its real inputs.
    std::size_t taken = graph.inputs.size();
    while (taken > given.size() && model_.values[graph.inputs[taken - 1]].tensor != TensorId::none) --taken;
    if (taken != given.size())
      fail(ErrorCode::WrongArity, {"the body must take ", given.size(), " inputs, but takes ", taken});
    BodyTypes types;
    std::vector<Known> inputs;
    for (std::size_t i = 0; i < given.size(); ++i) {
      types.inputs.push_back(body_input(i, model_.type_of(graph.inputs[i]), given[i]));
      inputs.push_back({.type = result_.types.intern(types.inputs.back()), .beyond_checker = true});
    }
    const bool dead = body == frame_.dead_branch;
    {
      const Restore restore(frame_);
      frame_.muted |= dead;
      frame_.in_branch |= model_.operator_of(frame_.node).name.view() == "If" && body != frame_.live_branch;
      run_graph(body, std::move(inputs));
    }
    for (const ValueId output : graph.outputs) {
      if (known_[output].type == TypeId::none) {
        if (dead) return infer_body(frame_.live_branch, given);
        throw BodyNotInferred{};
      }
      types.outputs.push_back(result_.types[known_[output].type]);
    }
    return types;
  }

  /// What is given counts, because files often declare a carried value's first shape only. The declaration stands where
  /// the rule is to refuse it, and where a runtime follows it: a step number may be `[1]`.
  Type body_input(std::size_t position, const Type* declared, const Type& given) const {
    if (declared == nullptr) return given;
    if (!same_but_for_shape(*declared, given)) return *declared;
    const bool is_counter = position < 2 && model_.operator_of(frame_.node).name.view() == "Loop";
    return is_counter && declared->shape() == Shape{1} ? *declared : given;
  }

  void run_node(NodeId node) {
    if (!budget_.spend_on(node)) {
      throw GaveUp{
          text({"nested loops and calls would take more than ", limits::inference_passes, " passes to infer"})};
    }
    frame_.node = node;
    frame_.dead_branch = frame_.live_branch = GraphId::none;
    const std::vector<GraphId> subgraphs = subgraphs_of(model_, node);
    std::vector<std::uint32_t> visits;
    for (const GraphId subgraph : subgraphs) visits.push_back(visits_[subgraph]);

    std::vector<Known> results;
    bool faulty = false;
    try {
      results = results_of(node);
    } catch (const Error& error) {
      faulty = !frame_.in_branch || error.code() != ErrorCode::ShapeMismatch || !inputs_are_beyond_checker(node);
      report(faulty ? Severity::Error : Severity::Warning, error.code(), error.what());
    } catch (const BodyNotInferred&) {
      results.clear();
    }
    for (std::size_t i = 0; i < subgraphs.size(); ++i) {
      if (visits_[subgraphs[i]] == visits[i]) run_graph(subgraphs[i], {});
    }
    const std::span<const ValueId> outputs = model_.outputs_of(node);
    results.resize(std::max(results.size(), outputs.size()));
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i] == ValueId::none) continue;
      results[i].absent = false;
      meet_declaration(outputs[i], results[i], faulty);
      known_[outputs[i]] = std::move(results[i]);
    }
  }

  bool inputs_are_beyond_checker(NodeId node) const {
    const std::span<const ValueId> inputs = model_.inputs_of(node);
    return std::any_of(inputs.begin(), inputs.end(), [&](ValueId input) {
      return input != ValueId::none && (known_[input].beyond_checker || known_[input].elements);
    });
  }

  void meet_declaration(ValueId value, Known& known, bool faulty) {
    const Type* declared = model_.type_of(value);
    if (declared == nullptr) return;
    if (known.type == TypeId::none) {
      known.type = model_.values[value].type;
      known.beyond_checker = !faulty;
      return;
    }
    if (frame_.function != nullptr) return;  // A function's declarations need not hold for every call.
    const Type& inferred = result_.types[known.type];
    const Agreement agreement = compare_declared(*declared, inferred);
    const bool conflict = agreement == Agreement::TypeConflict || agreement == Agreement::ShapeConflict;
    if (conflict || (agreement == Agreement::Unproven && fixes_a_symbol(*declared, inferred))) {
      const bool refused = agreement == Agreement::TypeConflict || (conflict && !known.beyond_checker);
      const Error error = declaration_error(agreement, text({quote(model_.values[value].name)}), *declared, inferred);
      report(refused ? Severity::Error : Severity::Warning, error.code(), error.what());
    } else if (const Type* member = misdeclared_member(model_.values[value].producer, *declared)) {
      report(Severity::Warning, ErrorCode::ShapeMismatch,
             text({quote(model_.values[value].name), " is declared as ", *declared, ", but holds a ", *member}));
    } else {
      known.type = result_.types.intern(sharpen(inferred, *declared));
    }
  }

  /// A tensor that the node puts in a sequence, and that the sequence's declaration does not admit. The inferred type
  /// cannot show this, as it leaves open whatever differs between the tensors.
  const Type* misdeclared_member(NodeId node, const Type& declared) const {
    if (declared.kind() != TypeKind::Sequence) return nullptr;
    const std::string_view op = model_.operator_of(node).name;
    if (op != "SequenceInsert" && op != "SequenceConstruct") return nullptr;
    const std::span<const ValueId> inputs = model_.inputs_of(node);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const bool is_member = op == "SequenceConstruct" || i == 1;
      if (!is_member || inputs[i] == ValueId::none || known_[inputs[i]].type == TypeId::none) continue;
      const Type& member = result_.types[known_[inputs[i]].type];
      if (compare_declared(declared.element(), member) == Agreement::ShapeConflict) return &member;
    }
    return nullptr;
  }

  static bool fixes_a_symbol(const Type& declared, const Type& inferred) {
    const Shape& stated = innermost(declared).shape();
    for (std::size_t axis = 0; axis < stated.rank(); ++axis) {
      if (stated[axis].is_static() && innermost(inferred).shape()[axis].is_symbolic()) return true;
    }
    return false;
  }

  /// Empty if the node cannot be inferred.
  std::vector<Known> results_of(NodeId node) {
    const OperatorData& op = model_.operator_of(node);
    const std::string_view domain = canonical_domain(op.domain);
    std::vector<Attribute> attributes;
    bool open_references = false;
    for (const Attribute& attribute : model_.attributes_of(node)) {
      // onnx's checker passes over names that start with two underscores.
      if (is_left_out(attribute) || attribute.name().starts_with("__")) continue;
      if (attribute.is_reference() && frame_.function == nullptr) {
        fail(ErrorCode::InvalidAttribute,
             {"attribute ", quote(attribute.name()), " is a reference, but the node is in no function"});
      }
      if (!attribute.is_reference() || frame_.call_attributes == nullptr) {
        open_references |= attribute.is_reference();
        attributes.push_back(attribute);
      } else if (const Attribute* bound = bind_reference(attribute, *frame_.function, *frame_.call_attributes)) {
        attributes.push_back(bound->renamed(attribute.name()));
      }
    }

    const std::optional<int> opset = imported_version(frame_.imports, domain);
    if (!opset && domain.empty())
      fail(ErrorCode::UnknownOperator, {"the default domain is not imported, so the operator's version is not known"});
    if (!opset) fail(ErrorCode::UnknownOperator, {"its domain ", quote(domain), " is not imported"});
    if (const std::optional<std::size_t> function = functions_.called_by(node))
      return call(node, *function, open_references ? nullptr : &attributes);

    const Operator found = find_operator(domain, op.name, *opset);
    if (found.signature == nullptr) return {};
    return apply(node, found, attributes, open_references);
  }

  Operator find_operator(std::string_view domain, std::string_view name, int opset) {
    for (const auto& op : custom_) {
      if (op->signature.domain == domain && op->signature.name == name) return {&op->signature, op->definition.rule};
    }
    if (const std::optional<Error> gap = why_not_inferred(domain, name, opset)) {
      report(Severity::Warning, gap->code(), gap->what(), false);
      return {};
    }
    const Signature& signature = require_signature(name, opset);
    if (signature.domain != domain)
      fail(ErrorCode::UnknownOperator, {name, " is in domain ", quote(signature.domain), ", not ", quote(domain)});
    rules_.resize(all_signatures().size());
    Rule& rule = rules_[static_cast<std::size_t>(&signature - all_signatures().data())];
    if (rule == nullptr) rule = find_rule(name);
    return {&signature, rule};
  }

  std::vector<Known> apply(NodeId node, const Operator& op, std::span<const Attribute> attributes,
                           bool open_references) {
    std::vector<InputFacts> inputs;
    std::vector<SlotView> input_slots;
    bool complete = !open_references;
    for (const ValueId input : model_.inputs_of(node)) {
      InputFacts& facts = inputs.emplace_back();
      const bool present = input != ValueId::none && !known_[input].absent;
      if (present) {
        const Known& known = known_[input];
        complete &= known.type != TypeId::none;
        facts = {known.type != TypeId::none ? &result_.types[known.type] : nullptr,
                 known.constant ? &*known.constant : nullptr, known.elements ? &*known.elements : nullptr};
      }
      input_slots.push_back({present, facts.type});
    }
    std::vector<OutputFacts> outputs;
    std::vector<SlotView> output_slots;
    for (const ValueId output : model_.outputs_of(node)) {
      outputs.push_back({output != ValueId::none});
      output_slots.push_back({output != ValueId::none});
    }
    if (!complete) {
      check_arity(*op.signature, input_slots, output_slots);
      check_attributes(*op.signature, attributes);
      check_types(*op.signature, input_slots, output_slots);
      return {};
    }

    NodeFacts facts{*op.signature, inputs, attributes, outputs, *this};
    if (op.signature->name == "If") find_dead_branch(InferenceContext(facts));
    infer_node(facts, op.rule);
    const bool beyond_checker = !op.signature->domain.empty() || op.signature->name == "Loop" ||
                                frame_.live_branch != GraphId::none || inputs_are_beyond_checker(node);
    std::vector<Known> results;
    for (OutputFacts& output : outputs) {
      results.push_back({output.type ? result_.types.intern(*output.type) : TypeId::none, false, beyond_checker,
                         std::move(output.constant), std::move(output.elements)});
    }
    return results;
  }

  void find_dead_branch(const InferenceContext& node) {
    const std::optional<std::vector<std::int64_t>> condition = node.integers(0);
    if (!condition || condition->size() != 1) return;
    const Attribute* live = node.attribute(condition->front() != 0 ? "then_branch" : "else_branch");
    const Attribute* dead = node.attribute(condition->front() != 0 ? "else_branch" : "then_branch");
    if (live == nullptr || dead == nullptr || live->subgraphs().empty() || dead->subgraphs().empty()) return;
    if (live->subgraphs().front().id == dead->subgraphs().front().id) return;
    frame_.live_branch = live->subgraphs().front().id;
    frame_.dead_branch = dead->subgraphs().front().id;
  }

  std::vector<Known> call(NodeId node, std::size_t function, const std::vector<Attribute>* attributes) {
    check_call_arity(model_, node, model_.functions[function]);
    std::vector<Known> arguments;
    for (const ValueId input : model_.inputs_of(node))
      arguments.push_back(input == ValueId::none ? Known{.absent = true} : known_[input]);
    return run_function(function, std::move(arguments), attributes);
  }

  std::vector<Known> run_function(std::size_t index, std::vector<Known> arguments,
                                  const std::vector<Attribute>* attributes) {
    const FunctionData& function = model_.functions[index];
    FunctionState& state = states_[index];
    if (state.running)
      fail(ErrorCode::InvalidFunction, {"function ", quote(model_.operators[function.op].name), " is recursive"});
    arguments.resize(model_.graphs[function.body].inputs.size(), Known{.absent = true});
    for (Known& argument : arguments) {
      // No rule reads a large constant, and comparing two would read them both.
      if (argument.constant && argument.constant->element_count() > limits::tracked_elements) argument.constant.reset();
    }
    const std::optional<std::vector<Attribute>> given =
        attributes != nullptr ? std::optional(*attributes) : std::nullopt;
    if (state.sorted && !state.results.empty() && state.arguments == arguments && state.attributes == given)
      return state.results;
    if (!std::exchange(state.sorted, true)) sort(function.body);

    const Restore restore(frame_);
    if (frame_.function == nullptr) frame_.outermost_call = frame_.node;
    frame_.function = &function;
    frame_.imports = function.imports;
    frame_.call_attributes = attributes;
    state.running = true;
    run_graph(function.body, arguments);
    state.running = false;

    std::vector<Known> results;
    for (const ValueId output : model_.graphs[function.body].outputs) results.push_back(known_[output]);
    if (!frame_.muted) state = {true, false, given, std::move(arguments), results};
    return results;
  }

  const ModelData& model_;
  RegisteredOperators custom_;
  FunctionIndex functions_;
  Walker walker_;
  InferredModel result_;
  HashIndex reported_;
  Table<ValueId, Known> known_;
  Table<GraphId, std::uint32_t> visits_;
  std::vector<FunctionState> states_;
  std::vector<Rule> rules_;  ///< By position in the signature table.
  Frame frame_;
  VisitBudget budget_;
};

}  // namespace driving

ONNXDET_API InferredModel infer_model(const ModelData& model, RegisteredOperators custom) {
  return driving::Driver(model, custom).infer_all();
}

ONNXDET_API std::vector<OutputFacts> infer_call(const ModelData& model, std::size_t function,
                                                std::span<const InputFacts> inputs,
                                                std::span<const Attribute> attributes, RegisteredOperators custom) {
  return driving::Driver(model, custom).infer_one_call(function, inputs, attributes);
}

ONNXDET_API std::string describe_node(const ModelData& model, NodeId node) {
  std::string op;
  append_escaped(op, model.operator_of(node).name, '\'');
  if (!model.nodes[node].name.empty()) return text({"node ", quote(model.nodes[node].name), " (", op, ")"});
  for (const ValueId output : model.outputs_of(node)) {
    if (output != ValueId::none) return text({"the ", op, " that produces ", quote(model.values[output].name)});
  }
  return text({"an unnamed ", op});
}

}  // namespace onnxdet::inline v1::detail
