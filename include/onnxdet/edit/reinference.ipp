#pragma once

#include <cstdint>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/limits.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/edit/ranks.hpp"
#include "onnxdet/edit/reinference.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/symbols.hpp"

namespace onnxdet::inline v1::detail {
namespace reinferring {

inline bool same(const Type* a, const Type* b) { return a == b || (a != nullptr && b != nullptr && *a == *b); }

inline bool is_vague(const Type* type) {
  if (type == nullptr || !innermost(*type).shape().is_ranked()) return true;
  const Shape& shape = innermost(*type).shape();
  return any_of(shape, [](const Dim& dim) { return dim.is_unknown(); });
}

inline Dim element_count(const Type* type) {
  return type != nullptr && type->is_tensor() ? type->shape().element_count() : Dim::unknown();
}

}  // namespace reinferring

ONNXDET_API Reinference::Reinference(ModelEditor& editor, const ModelData& source, const OperatorLibrary& operators,
                                     SourceTypes& source_types)
    : editor_(editor),
      model_(editor.model()),
      source_(source),
      source_types_(source_types),
      settings_{.operators = operators, .fresh = true, .function_bodies = true},
      inference_(model_, settings_) {
  inference_.infer_all();
  for (const PlacedFinding& placed : inference_.take_findings()) {
    if (placed.finding.severity == Severity::Error) faulty_before_.insert(placed.place.node);
  }
  for (std::uint32_t i = 0; i < model_.values.size(); ++i)
    before_.add(i < source.values.size() ? inference_.facts_of(ValueId{i}).type : model_.type_of(ValueId{i}));
}

ONNXDET_API const Type* Reinference::before(ValueId value) const {
  return index_of(value) < before_.size() ? before_[value] : nullptr;
}

// What the edits did

ONNXDET_API void Reinference::touch(NodeId node, SourceLocation location) { node_causes_.insert(node, {location}); }

ONNXDET_API void Reinference::touch(ValueId value, SourceLocation location) { value_causes_[value] = {location}; }

ONNXDET_API void Reinference::trust(ValueId value, SourceLocation location) {
  trusted_.insert(value);
  touch(value, location);
}

ONNXDET_API void Reinference::narrow(ValueId value, SourceLocation location) {
  value_causes_.insert(value, {location, true});
}

ONNXDET_API void Reinference::note_change(NodeId node, SourceLocation location) {
  touch(node, location);
  if (source_types_.is_in_function(source_.nodes[node].graph)) {
    for (const ValueId output : model_.outputs_of(node)) doubtful_.insert(output);
  }
}

ONNXDET_API void Reinference::note_replacement(ValueId value, ValueId replacement, SourceLocation location) {
  if (!source_types_.is_in_function(source_.values[value].graph)) {
    const bool is_input = model_.values[value].kind == ValueKind::Input;
    const bool needs_stated_type = trusted_.contains(value) && !has_rank(before(replacement));
    if (!is_input) set_aside(value, needs_stated_type ? model_.type_of(value) : before(replacement));
    return;
  }
  const Type* old_type = source_types_.of(value).type;
  const Type* new_type =
      index_of(replacement) < source_.values.size() ? source_types_.of(replacement).type : before(replacement);
  touch(value, location);
  if (old_type != nullptr && new_type != nullptr && SymbolBindings().apply(*old_type) == *new_type) return;
  doubtful_.insert(value);
  doubtful_.insert(replacement);
}

ONNXDET_API void Reinference::note_split(ValueId value, ValueId old_definition, SourceLocation location) {
  before_.resize(model_.values.size(), nullptr);
  before_[old_definition] = before_[value];
  if (model_.values[old_definition].kind == ValueKind::NodeOutput && declarations_.contains(value))
    editor_.retype(old_definition, *declarations_.find(value));
  touch(old_definition, location);
}

/// Inference is to see `stand_in` as the value's declaration. The real one comes back if nothing has changed.
ONNXDET_API void Reinference::set_aside(ValueId value, const Type* stand_in) {
  declarations_.insert(value, model_.type_of(value));
  if (model_.values[value].tensor == TensorId::none) editor_.retype(value, stand_in);
}

// The main graph and its subgraphs

ONNXDET_API void Reinference::run() {
  callees_.emplace(model_);
  for (const GraphId root : roots_of(model_)) {
    for (const GraphId graph : graphs_under(model_, root)) inference_.reorder(graph, model_.graphs[graph].nodes);
  }
  for (std::size_t i = 0; i < model_.functions.size(); ++i) follow_function(i, 0);
  const std::vector<GraphId> graphs = graphs_under(model_, model_.main);
  for (const GraphId graph : graphs) {
    for (const ValueId value : values_of(model_, graph)) {
      const bool is_new = index_of(value) >= source_.values.size();
      if (model_.values[value].kind != ValueKind::NodeOutput && (is_new || value_causes_.contains(value)))
        inference_.reread(value);
    }
  }
  for (const Step step : Walker(model_).walk(model_.main, Walker::Reach::AllNodes)) {
    if (step.kind != Step::Kind::Node) continue;
    if (const std::optional<Cause> cause = cause_for(step.node())) infer(step.node(), *cause);
  }
  for (const GraphId graph : graphs) {
    for (const ValueId value : values_of(model_, graph)) declare(value);
  }
  check_changed_functions();
}

ONNXDET_API std::optional<Reinference::Cause> Reinference::cause_for(NodeId node) {
  std::optional<Cause> found;
  const auto consider = [&](const Cause* cause) {
    if (cause != nullptr && (!found || (found->only_narrows && !cause->only_narrows))) found = *cause;
  };
  consider(node_causes_.find(node));
  for (const ValueId output : model_.outputs_of(node)) consider(value_causes_.find(output));
  for (const ValueId input : model_.inputs_of(node)) consider(value_causes_.find(input));
  for (const GraphId subgraph : subgraphs_of(model_, node)) {
    for (const NodeId inner : model_.graphs[subgraph].nodes) consider(node_causes_.find(inner));
    for (const ValueId output : model_.graphs[subgraph].outputs) consider(value_causes_.find(output));
  }
  if (const std::optional<std::size_t> callee = callees_->called_by(node)) {
    const FunctionChange* change = function_changes_.find(*callee);
    consider(change != nullptr && change->cause ? &*change->cause : nullptr);
  }
  if (found) node_causes_[node] = *found;
  return found;
}

ONNXDET_API bool Reinference::reads_other_types(NodeId node) const {
  const auto differs = [&](ValueId now, ValueId then) {
    if (now == ValueId::none || then == ValueId::none) return now != then;
    return doubtful_.contains(now) || !reinferring::same(inference_.facts_of(now).type, before(then));
  };
  const std::span<const ValueId> inputs = model_.inputs_of(node);
  const std::span<const ValueId> old_inputs = index_of(node) < source_.nodes.size() ? source_.inputs_of(node) : inputs;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (differs(inputs[i], i < old_inputs.size() ? old_inputs[i] : ValueId::none)) return true;
  }
  for (const GraphId subgraph : subgraphs_of(model_, node)) {
    for (const ValueId output : model_.graphs[subgraph].outputs) {
      if (differs(output, output)) return true;
    }
  }
  return false;
}

/// The element type and the rank stay, since after an unknown operator they are all there is.
ONNXDET_API void Reinference::distrust_sizes(NodeId node) {
  std::vector<ValueId> values(model_.outputs_of(node).begin(), model_.outputs_of(node).end());
  for (const GraphId body : subgraphs_of(model_, node)) {
    if (model_.graphs[body].inputs.empty()) continue;  // A branch reads outer values, and has seen their changes.
    for (const GraphId graph : graphs_under(model_, body)) {
      for (const ValueId value : values_of(model_, graph)) values.push_back(value);
    }
  }
  for (const ValueId value : values) {
    const Type* declared = model_.type_of(value);
    // A body's inputs get their types from the node, and a runtime follows a step number that is declared as [1].
    if (declared == nullptr || model_.values[value].kind != ValueKind::NodeOutput || trusted_.contains(value)) continue;
    const Shape& shape = innermost(*declared).shape();
    const Type sizeless = with_innermost_shape(*declared, shape.is_ranked() ? Shape::of_rank(shape.rank()) : shape);
    set_aside(value, &sizeless);
  }
  if (const std::optional<std::size_t> callee = callees_->called_by(node)) forget_types_in(*callee);
}

ONNXDET_API void Reinference::infer(NodeId node, const Cause& cause) {
  const bool distrusts = !cause.only_narrows && reads_other_types(node);
  if (distrusts) distrust_sizes(node);
  for (const ValueId changed : inference_.infer_again(node)) value_causes_[changed] = cause;
  for (const ValueId output : model_.outputs_of(node)) {
    if (!distrusts || output == ValueId::none || !reinferring::is_vague(inference_.facts_of(output).type)) continue;
    doubtful_.insert(output);
    value_causes_[output] = cause;
  }
  const FlatArray<PlacedFinding> findings = inference_.take_findings();
  // Within a subgraph the judgement waits for the node that holds it, which may yet give the body other inputs.
  if (model_.nodes[node].graph != model_.main) return;
  for (const PlacedFinding& placed : findings) {
    if (placed.finding.severity != Severity::Error || faulty_before_.contains(placed.place.node)) continue;
    const Cause* nearest = node_causes_.find(placed.place.node);
    fail_with(placed.finding, prefix_for((nearest != nullptr ? *nearest : cause).location) + "after this edit, ");
  }
  for (const NodeId inner : nodes_within(model_, node)) check_reshape(inner, cause);
}

/// The rule lets `[N,3]` become `[6]`, since N may be 2. But where the source had 2, the user has just asked for any N.
ONNXDET_API void Reinference::check_reshape(NodeId node, const Cause& cause) const {
  using reinferring::element_count;
  if (index_of(node) >= source_.nodes.size() || !is_operator(model_.operator_of(node), "", "Reshape") ||
      model_.inputs_of(node).empty() || model_.inputs_of(node)[0] == ValueId::none || faulty_before_.contains(node))
    return;
  const Type* input = inference_.facts_of(model_.inputs_of(node)[0]).type;
  const Type* output = inference_.facts_of(model_.outputs_of(node)[0]).type;
  const Dim old_count = element_count(before(source_.inputs_of(node)[0]));
  if (input == nullptr || old_count.is_unknown() || element_count(input) == old_count ||
      element_count(output) != old_count)
    return;
  fail_at(
      cause.location, ErrorCode::ShapeMismatch,
      {"after this edit, ", describe_node(model_, node), ": its target ", output->shape(), " does not fit ", *input});
}

ONNXDET_API void Reinference::declare(ValueId value) {
  const ValueData& data = model_.values[value];
  if (data.tensor != TensorId::none || (data.kind == ValueKind::Input && data.graph == model_.main)) return;
  const Type* now = inference_.facts_of(value).type;
  const Type* declared = declarations_.contains(value) ? *declarations_.find(value) : model_.type_of(value);
  // A false shape may have been a mere warning, until an edit let onnx's checker see it.
  const bool is_exposed = declared != nullptr && now != nullptr && node_causes_.contains(data.producer) &&
                          compare_declared(*declared, *now) == Agreement::ShapeConflict;
  const bool is_changed = !reinferring::same(now, before(value)) || doubtful_.contains(value) || is_exposed;
  if (is_changed) editor_.outdate_declarations(value);
  // Only a value that is replaced, or becomes an output, gets a declaration that it did not have.
  const bool wants_one = declared != nullptr || declarations_.contains(value) ||
                         (index_of(value) < source_.values.size() && data.graph == model_.main &&
                          editor_.is_output(value) && !source_types_.is_on_interface(value));
  editor_.retype(value, wants_one && (is_changed || declared == nullptr) ? now : declared);
}

// Functions. A body has types only in a call, so its declarations are dropped where they may be false, and not mended.

ONNXDET_API Reinference::FunctionChange Reinference::follow_function(std::size_t function, int depth) {
  if (!function_changes_.insert(function) || depth > limits::call_depth) return function_changes_[function];
  FunctionChange change;
  const GraphId body = model_.functions[function].body;
  for (const NodeId outer : model_.graphs[body].nodes) {
    for (const NodeId node : nodes_within(model_, outer)) {
      const std::optional<std::size_t> callee = callees_->called_by(node);
      bool is_outdated = callee && follow_function(*callee, depth + 1).outdates_types;
      if (const std::optional<Cause> cause = cause_for(node); cause && !change.cause) change.cause = cause;
      if (doubtful_.empty()) continue;
      for (const ValueId read : reads_of(model_, node)) is_outdated |= doubtful_.contains(read);
      if (is_outdated && callee) forget_types_in(*callee);
      for (const ValueId output : model_.outputs_of(node)) {
        if (output == ValueId::none || !(is_outdated || doubtful_.contains(output))) continue;
        doubtful_.insert(output);
        editor_.retype(output, nullptr);
        change.outdates_types = true;
      }
    }
  }
  return function_changes_[function] = change;
}

/// The walk over the main graph never reaches a function that nothing calls.
ONNXDET_API void Reinference::check_changed_functions() const {
  HashMap<OperatorId, SourceLocation> changed;
  for (const auto& [function, change] : function_changes_) {
    if (change.cause) changed.insert(model_.functions[function].op, change.cause->location);
  }
  if (changed.empty()) return;
  for (const auto& [finding, place] : infer_model(model_, settings_).findings) {
    if (place.function == OperatorId::none || finding.severity != Severity::Error ||
        faulty_before_.contains(place.node))
      continue;
    // The error may lie in an unchanged function, to which a changed one passes other arguments.
    const SourceLocation* own = changed.find(place.function);
    const auto& [first_function, first_location] = *changed.begin();
    const Cause* nearest = node_causes_.find(place.node);
    const SourceLocation location = nearest != nullptr ? nearest->location : own != nullptr ? *own : first_location;
    fail_with(finding, prefix_for(location) + "after this edit, ");
  }
}

ONNXDET_API void Reinference::forget_types_in(std::size_t function) {
  for (std::vector<std::size_t> pending{function}; !pending.empty();) {
    const std::size_t next = pending.back();
    pending.pop_back();
    if (!untyped_functions_.insert(next)) continue;
    for (const GraphId graph : graphs_under(model_, model_.functions[next].body)) {
      for (const ValueId value : values_of(model_, graph)) {
        // A runtime needs a Loop's step number and condition declared, so a subgraph's scalars keep their types.
        const Type* type = model_.type_of(value);
        const bool is_counter = graph != model_.functions[next].body && model_.values[value].kind == ValueKind::Input &&
                                type != nullptr && reinferring::element_count(type) == 1 && !is_floating(type->dtype());
        if (model_.values[value].tensor == TensorId::none && !is_counter) editor_.retype(value, nullptr);
      }
      for (const NodeId node : model_.graphs[graph].nodes) {
        if (const std::optional<std::size_t> callee = callees_->called_by(node)) pending.push_back(*callee);
      }
    }
  }
}

}  // namespace onnxdet::inline v1::detail
