#pragma once

#include <algorithm>

#include "onnxdet/base/interruption.hpp"
#include "onnxdet/base/limits.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/infer/node.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {

// The ways in

ONNXDET_API InferredModel infer_model(const ModelData& model, const InferenceSettings& settings) {
  return ModelInference(model, settings).infer_once();
}

ONNXDET_API std::vector<OutputFacts> infer_function_call(const ModelData& model, std::size_t function,
                                                         std::span<const InputFacts> inputs,
                                                         std::span<const Attribute> attributes,
                                                         const InferenceSettings& settings, bool in_branch) {
  return ModelInference(model, settings).infer_one_call(function, inputs, attributes, in_branch);
}

ONNXDET_API ModelInference::ModelInference(const ModelData& model, InferenceSettings settings)
    : model_(model),
      settings_(std::move(settings)),
      types_(model.types),
      shared_types_(model.types.size()),
      known_(model.values.size(), {}),
      sorted_nodes_(model.graphs.size(), {}),
      functions_(model.functions.size()),
      walker_(model),
      log_(model),
      budget_(model) {}

ONNXDET_API void ModelInference::infer_all() {
  begin_round();
  sort(model_.main);
  run_graph(model_.main, {});
  main_failure_ = last_limit_;
  bodies_hold_results_ = settings_.function_bodies;
  for (std::size_t i = 0; i < functions_.size(); ++i) {
    const bool was_called = functions_[i].prepared;
    if (was_called && !settings_.function_bodies) continue;
    frame_.silent = was_called;
    run_function(i, std::vector<KnownValue>(model_.graphs[model_.functions[i].body].inputs.size()), nullptr);
  }
}

ONNXDET_API InferredModel ModelInference::infer_once() && {
  infer_all();
  return {std::move(main_failure_), std::move(types_), std::move(known_), std::move(sorted_nodes_), log_.take()};
}

ONNXDET_API std::vector<OutputFacts> ModelInference::infer_one_call(std::size_t function,
                                                                    std::span<const InputFacts> inputs,
                                                                    std::span<const Attribute> attributes,
                                                                    bool in_branch) && {
  begin_round();
  frame_.around.in_branch = in_branch;
  std::vector<KnownValue> arguments;
  for (const InputFacts& input : inputs) {
    KnownValue& known = arguments.emplace_back();
    known.absent = !input.is_present();
    if (input.type != nullptr) known.type = types_.intern(*input.type);
    if (input.constant != nullptr) known.constant = *input.constant;
    if (input.elements != nullptr) known.elements = *input.elements;
  }
  std::vector<OutputFacts> outputs;
  for (KnownValue& known :
       call(function, std::move(arguments), std::vector<Attribute>(attributes.begin(), attributes.end()))) {
    outputs.push_back({true, std::nullopt, std::move(known.constant), std::move(known.elements)});
    if (known.type != TypeId::none) outputs.back().type = types_[known.type];
  }
  for (const PlacedFinding& placed : log_.take()) {
    const Finding& finding = placed.finding;
    if (finding.severity == Severity::Error)
      fail(finding.code, {finding.where, finding.where.empty() ? "" : ": ", finding.message});
  }
  return outputs;
}

ONNXDET_API std::vector<ValueId> ModelInference::infer_again(NodeId node) {
  begin_round();
  frame_.around = graphs_[model_.nodes[node].graph].around;
  if (frame_.around.function) memo_ = {};
  const std::span<const ValueId> outputs = model_.outputs_of(node);
  std::vector<KnownValue> before;
  for (const ValueId output : outputs) before.push_back(output != ValueId::none ? known_[output] : KnownValue{});
  run_node(node);
  std::vector<ValueId> changed;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] != ValueId::none && known_[outputs[i]].may_differ_from(before[i])) changed.push_back(outputs[i]);
  }
  return changed;
}

ONNXDET_API bool ModelInference::reread(ValueId value) {
  begin_round();
  frame_.around = graphs_[model_.values[value].graph].around;
  if (frame_.around.function) memo_ = {};
  return std::exchange(known_[value], reviewed(value, true, stated(value))).may_differ_from(known_[value]);
}

ONNXDET_API void ModelInference::reorder(GraphId graph, std::vector<NodeId> sorted_nodes) {
  begin_round();
  if (graphs_[graph].around.function) memo_ = {};
  sorted_nodes_[graph] = std::move(sorted_nodes);
}

// The tables

/// Also catches up with what the model has gained, at a cost in proportion to that.
ONNXDET_API void ModelInference::begin_round() {
  ++round_;
  frame_ = {};
  gave_up_ = false;
  budget_.refill();
  while (known_.size() < model_.values.size()) {
    const auto value = static_cast<ValueId>(known_.size());
    known_.add(model_.values[value].kind == ValueKind::NodeOutput ? KnownValue{} : stated(value));
  }
  while (sorted_nodes_.size() < model_.graphs.size())
    sorted_nodes_.add(model_.graphs[static_cast<GraphId>(sorted_nodes_.size())].nodes);
  graphs_.resize(model_.graphs.size(), {});
  if (!callees_ || functions_.size() != model_.functions.size() || indexed_operators_ != model_.operators.size()) {
    callees_.emplace(model_);
    indexed_operators_ = model_.operators.size();
    functions_.resize(model_.functions.size(), {.prepared = true});
  }
}

ONNXDET_API void ModelInference::sort(GraphId root) {
  try {
    for (const Step& step : walker_.walk(root, Walker::Reach::AllNodes)) {
      if (step.kind == Step::Kind::Node) sorted_nodes_[model_.nodes[step.node()].graph].push_back(step.node());
    }
  } catch (const Error& cycle) {
    log_.add(Severity::Error, cycle, {});
  }
}

ONNXDET_API TypeId ModelInference::declared_type(ValueId value) {
  const TypeId type = model_.values[value].type;
  return type == TypeId::none || index_of(type) < shared_types_ ? type : types_.intern(model_.types[type]);
}

/// What the model itself says of a value that no node produces.
ONNXDET_API KnownValue ModelInference::stated(ValueId value) {
  const ValueData& data = model_.values[value];
  if (data.kind != ValueKind::Initializer) return {declared_type(value)};
  const Tensor& tensor = model_.tensors[data.tensor];
  return {.type = types_.intern(tensor.type()), .constant = tensor};
}

ONNXDET_API void ModelInference::learn(ValueId value, KnownValue known) {
  if (settings_.on_type_in_call && frame_.outermost_call != NodeId::none && known.type != TypeId::none)
    settings_.on_type_in_call(value, types_[known.type]);
  if (bodies_hold_results_ && frame_.outermost_call != NodeId::none)
    overwritten_.push_back({value, std::move(known_[value])});
  known_[value] = std::move(known);
}

ONNXDET_API Reviewer::ReviewContext ModelInference::context() {
  return {types_, frame_.around.function.has_value(), frame_.outermost_call != NodeId::none};
}

ONNXDET_API KnownValue ModelInference::reviewed(ValueId input, bool is_stated, KnownValue known) {
  if (settings_.reviewer != nullptr) settings_.reviewer->review_input(input, is_stated, known, context());
  return known;
}

// Graphs and nodes

/// `inputs` is empty for a graph whose inputs are as it declares them.
ONNXDET_API void ModelInference::run_graph(GraphId id, std::vector<KnownValue> inputs) {
  const Restore restore(frame_);
  if (++frame_.depth > limits::call_depth)
    give_up({"functions and subgraphs nest past ", limits::call_depth, " levels"});
  if (gave_up_) return;
  ++graphs_[id].visits;
  if (frame_.outermost_call == NodeId::none) graphs_[id].around = frame_.around;
  const GraphData& graph = model_.graphs[id];
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const ValueId input = graph.inputs[i];
    const bool is_stated = i >= inputs.size();
    learn(input, reviewed(input, is_stated, is_stated ? KnownValue{declared_type(input)} : std::move(inputs[i])));
  }
  for (const ValueId initializer : graph.initializers) {
    if (model_.values[initializer].kind != ValueKind::Input)
      learn(initializer, reviewed(initializer, true, stated(initializer)));
  }
  for (std::size_t i = 0; i < sorted_nodes_[id].size() && !gave_up_; ++i) run_node(sorted_nodes_[id][i]);
}

ONNXDET_API void ModelInference::run_node(NodeId node) {
  allow_interruption();
  if (!budget_.spend_on(node)) {
    give_up({"nested loops and calls would take more than ", limits::inference_passes, " passes to infer"});
    return;
  }
  frame_.node = node;
  frame_.traits = nullptr;
  frame_.checked = {};
  const std::uint64_t reports_before = reports_;
  frame_.live_branch = frame_.dead_branch = GraphId::none;
  const std::vector<GraphId> subgraphs = subgraphs_of(model_, node);
  std::vector<std::uint32_t> visits;
  for (const GraphId subgraph : subgraphs) visits.push_back(graphs_[subgraph].visits);

  std::vector<KnownValue> results;
  bool faulty = false;
  bool refused = false;
  try {
    results = results_of(node);
  } catch (const Error& error) {
    refused = true;
    faulty = !frame_.around.in_branch || error.code() != ErrorCode::ShapeMismatch || !inputs_are_beyond_checker();
    report(faulty ? Severity::Error : Severity::Warning, error);
  }
  // The subgraphs that no rule has entered.
  for (std::size_t i = 0; i < subgraphs.size(); ++i) {
    if (graphs_[subgraphs[i]].visits == visits[i]) run_graph(subgraphs[i], {});
  }
  const std::span<const ValueId> outputs = model_.outputs_of(node);
  results.resize(std::max(results.size(), outputs.size()));
  if (settings_.reviewer != nullptr) {
    // What was reported inside a subgraph is no objection to the node that holds it.
    if (refused || (subgraphs.empty() && reports_ != reports_before)) frame_.checked = {};
    settings_.reviewer->review_outputs(node, frame_.checked, results, context());
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] == ValueId::none) continue;
    results[i].absent = false;
    if (settings_.reviewer == nullptr) meet_declaration(outputs[i], results[i], faulty);
    learn(outputs[i], std::move(results[i]));
  }
}

/// Empty if the node cannot be inferred.
ONNXDET_API std::vector<KnownValue> ModelInference::results_of(NodeId node) {
  const OperatorData& op = model_.operator_of(node);
  const std::string_view domain = canonical_domain(op.domain);
  std::vector<Attribute> attributes = bound_attributes(node);
  const std::optional<std::size_t> inside = frame_.around.function;
  std::optional<int> opset = imported_version(inside ? model_.functions[*inside].imports : model_.imports, domain);
  if (!opset && domain.empty())
    fail(ErrorCode::UnknownOperator, {"the default domain is not imported, so the operator's version is not known"});
  if (!opset) {
    const Error problem(ErrorCode::UnknownOperator, text({"its domain ", quote(domain), " is not imported"}));
    // A runtime imports its own domain for a model that forgets to.
    const SharedDefinition* known = settings_.operators.find(domain, op.name);
    if (known == nullptr || !(*known)->is_from_table) throw Error(problem);
    report(Severity::Warning, problem, "missing-import", false);
    opset = (*known)->domain_version;
  }

  if (const std::optional<std::size_t> function = callees_->called_by(node)) {
    check_call_arity(model_, node, model_.functions[*function]);
    std::vector<KnownValue> arguments;
    for (const ValueId input : model_.inputs_of(node))
      arguments.push_back(input == ValueId::none ? KnownValue{.absent = true} : known_[input]);
    if (any_of(attributes, [](const Attribute& given) { return given.is_reference(); }))
      return call(*function, std::move(arguments), std::nullopt);
    return call(*function, std::move(arguments), std::move(attributes));
  }
  const FoundOperator found = find_operator(settings_.operators, domain, op.name, *opset);
  if (!found.why_unknown) return apply(*found.definition, *found.signature, *opset, attributes);
  const StandardDomain* standard = find_standard_domain(domain);
  const bool is_newer = standard != nullptr && *opset > standard->newest_version;
  if (!hear_objection(*opset, nullptr))
    report(Severity::Warning, *found.why_unknown, is_newer ? newer_model_id : "not-inferred", false);
  return {};
}

/// A reference stays open if the attributes of the call are not known.
ONNXDET_API std::vector<Attribute> ModelInference::bound_attributes(NodeId node) const {
  std::vector<Attribute> attributes;
  for (const Attribute& attribute : model_.attributes_of(node)) {
    // onnx's checker passes over names that start with two underscores.
    if (is_left_out(attribute) || attribute.name().starts_with("__")) continue;
    if (attribute.is_reference() && !frame_.around.function) {
      fail(ErrorCode::InvalidAttribute,
           {"attribute ", quote(attribute.name()), " is a reference, but the node is in no function"});
    }
    if (!attribute.is_reference() || frame_.call_attributes == nullptr) {
      attributes.push_back(attribute);
    } else if (const Attribute* bound =
                   bind_reference(attribute, model_.functions[*frame_.around.function], *frame_.call_attributes)) {
      attributes.push_back(bound->renamed(attribute.name()));
    }
  }
  return attributes;
}

ONNXDET_API std::vector<KnownValue> ModelInference::apply(const OperatorDefinition& definition,
                                                          const Signature& signature, int opset,
                                                          std::span<const Attribute> attributes) {
  std::vector<InputFacts> inputs;
  for (const ValueId input : model_.inputs_of(frame_.node))
    inputs.push_back(input != ValueId::none ? facts_of(input) : InputFacts{});
  std::vector<OutputFacts> outputs;
  for (const ValueId output : model_.outputs_of(frame_.node)) outputs.push_back({output != ValueId::none});

  NodeFacts facts{signature, inputs, attributes, outputs, *this, opset};
  frame_.traits = &definition.traits;
  frame_.checked = {&definition, &signature, definition.traits.assumes};
  if (definition.traits.branches) find_dead_branch(InferenceContext(facts));
  const bool is_inferred = infer_node(definition, facts);
  // The borrower may have its channels last.
  if (facts.borrows_assumption) frame_.checked.assumes = Assumption::FrameFits;
  hear_objection(opset, &facts);
  if (!is_inferred) return {};
  const bool beyond_checker = !signature.domain.empty() || definition.traits.beyond_checker ||
                              frame_.live_branch != GraphId::none || inputs_are_beyond_checker();
  std::vector<KnownValue> results;
  for (OutputFacts& output : outputs) {
    results.push_back({output.type ? types_.intern(*output.type) : TypeId::none, false, beyond_checker,
                       std::move(output.constant), std::move(output.elements)});
  }
  return results;
}

/// Returns whether there was one. No runtime looks into a function that nothing calls.
ONNXDET_API bool ModelInference::hear_objection(int opset, NodeFacts* facts) {
  if (!settings_.objection || (frame_.around.function && frame_.call_attributes == nullptr)) return false;
  const std::optional<Objection> objection = settings_.objection(*this, frame_.node, opset, facts);
  if (objection) report(objection->severity, objection->problem, objection->id);
  return objection.has_value();
}

ONNXDET_API bool ModelInference::inputs_are_beyond_checker() const {
  const std::span<const ValueId> inputs = model_.inputs_of(frame_.node);
  return any_of(inputs, [&](ValueId input) {
    return input != ValueId::none && (known_[input].beyond_checker || known_[input].elements);
  });
}

ONNXDET_API void ModelInference::meet_declaration(ValueId value, KnownValue& known, bool node_is_faulty) {
  const Type* declared = model_.type_of(value);
  if (declared == nullptr) return;
  if (known.type == TypeId::none) {
    known.type = declared_type(value);
    known.beyond_checker = !node_is_faulty;
    return;
  }
  if (frame_.around.function) return;  // A function's declarations need not hold for every call.

  std::vector<const Type*> members;
  if (declared->kind() == TypeKind::Sequence && frame_.traits != nullptr) {
    const std::span<const ValueId> inputs = model_.inputs_of(frame_.node);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (frame_.traits->sequence_members.contains(i) && inputs[i] != ValueId::none)
        members.push_back(facts_of(inputs[i]).type);
    }
  }
  const Type& inferred = types_[known.type];
  const std::optional<Objection> objection = judge_declaration(
      model_.values[value].name, *declared, {inferred, known.beyond_checker || settings_.false_shapes_pass, members});
  if (!objection) {
    known.type = types_.intern(sharpen(inferred, *declared));
  } else if (!settings_.fresh) {
    const bool misleads = settings_.acts_on_declaration && fixes_varying_size(*declared, inferred) &&
                          settings_.acts_on_declaration(value);
    report(misleads ? Severity::Error : objection->severity, objection->problem, objection->id);
  }
}

// Subgraphs

ONNXDET_API std::optional<BodyTypes> ModelInference::infer_body(GraphId body, std::span<const Type> given) {
  const GraphData& graph = model_.graphs[body];
  // Below IR 4 a body lists its initializers after its real inputs.
  std::size_t taken = graph.inputs.size();
  while (taken > given.size() && model_.values[graph.inputs[taken - 1]].tensor != TensorId::none) --taken;
  if (taken != given.size())
    fail(ErrorCode::WrongArity, {"the body must take ", given.size(), " inputs, but takes ", taken});
  BodyTypes types;
  std::vector<KnownValue> inputs;
  for (std::size_t i = 0; i < given.size(); ++i) {
    types.inputs.push_back(body_input(i, model_.type_of(graph.inputs[i]), given[i]));
    inputs.push_back({.type = types_.intern(types.inputs.back()), .beyond_checker = true});
  }
  const bool dead = body == frame_.dead_branch;
  {
    const Restore restore(frame_);
    frame_.around.in_dead_branch |= dead;
    frame_.around.in_branch |= frame_.traits->branches && body != frame_.live_branch;
    run_graph(body, std::move(inputs));
  }
  if (gave_up_) return std::nullopt;
  for (const ValueId output : graph.outputs) {
    // A branch that does not run has no say, so the other one answers for it.
    if (known_[output].type == TypeId::none) return dead ? infer_body(frame_.live_branch, given) : std::nullopt;
    types.outputs.push_back(types_[known_[output].type]);
  }
  return types;
}

/// What is given counts, because files often declare a carried value's first shape only. The declaration stands where
/// the rule is to refuse it, and where a runtime follows it: a step number may be `[1]`.
ONNXDET_API Type ModelInference::body_input(std::size_t position, const Type* declared, const Type& given) const {
  if (declared == nullptr) return given;
  if (!same_but_for_shape(*declared, given)) return settings_.fresh ? given : *declared;
  return frame_.traits->body_counters.contains(position) && declared->shape() == Shape{1} ? *declared : given;
}

/// The node has not been checked yet.
ONNXDET_API void ModelInference::find_dead_branch(const InferenceContext& node) {
  const std::optional<std::vector<std::int64_t>> condition = node.integers(0);
  if (!condition || condition->size() != 1) return;
  const Attribute* live = node.attribute(condition->front() != 0 ? "then_branch" : "else_branch");
  const Attribute* dead = node.attribute(condition->front() != 0 ? "else_branch" : "then_branch");
  if (live == nullptr || dead == nullptr || live->subgraphs().empty() || dead->subgraphs().empty()) return;
  if (live->subgraphs().front().id == dead->subgraphs().front().id) return;
  frame_.live_branch = live->subgraphs().front().id;
  frame_.dead_branch = dead->subgraphs().front().id;
}

// Functions

ONNXDET_API std::vector<KnownValue> ModelInference::call(std::size_t function, std::vector<KnownValue> arguments,
                                                         std::optional<std::vector<Attribute>> attributes) {
  const FunctionData& callee = model_.functions[function];
  if (functions_[function].running)
    fail(ErrorCode::InvalidFunction, {"function ", quote(model_.operators[callee.op].name), " is recursive"});
  arguments.resize(model_.graphs[callee.body].inputs.size(), KnownValue{.absent = true});
  for (KnownValue& argument : arguments) {
    // No rule reads a large constant, and comparing two would read them both.
    if (argument.has_large_constant()) argument.constant.reset();
  }
  // A graph that is passed to the function reads values of the caller, which the key does not show.
  const auto holds_graph = [](const Attribute& attribute) { return !attribute.subgraphs().empty(); };
  const bool is_pure = !attributes || std::none_of(attributes->begin(), attributes->end(), holds_graph);
  const CallKey key{function, std::move(arguments), std::move(attributes), frame_.around.in_branch,
                    frame_.around.in_dead_branch};
  if (const CallResults* earlier = is_pure ? memo_.find(key) : nullptr) {
    if (earlier->reported_in == round_) ++reports_;
    if (earlier->reported_in == round_ || earlier->reported_in == 0) return earlier->values;
  }

  const Restore restore(frame_);
  if (frame_.outermost_call == NodeId::none) frame_.outermost_call = frame_.node;
  if (visited_calls_.insert(frame_.node)) frame_.first_visit = visited_calls_.size();
  const std::uint64_t reports_before = reports_;
  const std::size_t overwritten_before = overwritten_.size();
  run_function(function, key.arguments, key.attributes ? &*key.attributes : nullptr);

  CallResults results{{}, reports_ != reports_before ? round_ : 0};
  for (const ValueId output : model_.graphs[callee.body].outputs) results.values.push_back(known_[output]);
  for (; overwritten_.size() > overwritten_before; overwritten_.pop_back())
    known_[overwritten_.back().first] = std::move(overwritten_.back().second);
  if (gave_up_) return {};
  if (is_pure) memo_[key] = results;
  return std::move(results.values);
}

ONNXDET_API void ModelInference::run_function(std::size_t function, std::vector<KnownValue> arguments,
                                              const std::vector<Attribute>* attributes) {
  const GraphId body = model_.functions[function].body;
  FunctionState& state = functions_[function];
  if (!std::exchange(state.prepared, true)) {
    sort(body);
    for (const GraphId graph : graphs_under(model_, body)) {
      for (const NodeId node : model_.graphs[graph].nodes) state.cost += budget_.cost_of(node);
    }
  }
  if (std::exchange(state.earned_for, frame_.first_visit) != frame_.first_visit) budget_.earn(state.cost);

  const Restore restore(frame_);
  frame_.around.function = function;
  frame_.call_attributes = attributes;
  state.running = true;
  run_graph(body, std::move(arguments));
  state.running = false;
}

// Findings

ONNXDET_API void ModelInference::refuse_or_warn(ErrorCode code, const std::string& message) {
  report(Severity::Warning, {code, message});
}

ONNXDET_API void ModelInference::report(Severity severity, const Error& problem, std::string_view id, bool of_node) {
  const ErrorCode code = problem.code();
  const bool holds_for_any_shapes = code == ErrorCode::TypeMismatch || code == ErrorCode::UnknownOperator ||
                                    code == ErrorCode::UnsupportedOpset || code == ErrorCode::UnsupportedByTarget;
  if (frame_.around.in_dead_branch && (severity == Severity::Warning || !holds_for_any_shapes)) return;
  ++reports_;
  if (frame_.silent || gave_up_) return;
  const std::optional<std::size_t> inside = frame_.around.function;
  const FindingPlace place{frame_.node, inside ? model_.functions[*inside].op : OperatorId::none,
                           frame_.outermost_call};
  log_.add(severity, problem, of_node ? place : FindingPlace{}, id);
}

ONNXDET_API void ModelInference::give_up(Pieces reason) {
  if (!std::exchange(gave_up_, true))
    log_.add(Severity::Error, last_limit_.emplace(ErrorCode::LimitExceeded, text(reason)), {});
}

}  // namespace onnxdet::inline v1::detail
