#pragma once

#include <optional>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/builder/record/finish.hpp"
#include "onnxdet/builder/record/registration.hpp"
#include "onnxdet/edit/notes.hpp"
#include "onnxdet/edit/overlay.hpp"
#include "onnxdet/ir/cloner.hpp"
#include "onnxdet/model/state.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {
namespace overlaying {

inline std::span<const OpsetImport> imports_of(const ModelData& model, GraphId root) {
  for (const FunctionData& function : model.functions) {
    if (function.body == root) return function.imports;
  }
  return model.imports;
}

inline BuilderOptions builder_options(const ModelData& model, GraphId root) {
  const int fallback = imported_version(model.imports, "").value_or(standard_domains[0].default_version);
  return {.opset = imported_version(imports_of(model, root), "").value_or(fallback)};
}

inline std::vector<std::string> names_under(const ModelData& model, GraphId root) {
  std::vector<std::string> names;
  for (const GraphId graph : graphs_under(model, root)) {
    for (const ValueId value : values_of(model, graph)) names.emplace_back(model.values[value].name);
    for (const NodeId node : model.graphs[graph].nodes) names.emplace_back(model.nodes[node].name);
  }
  return names;
}

/// Lends a builder further inputs and outputs for one `finish`.
struct WiderInterface {
  explicit WiderInterface(Recorder& lent) : recorder(lent), saved(lent.model.graphs[lent.model.main]) {}
  WiderInterface(const WiderInterface&) = delete;
  ~WiderInterface() {
    recorder.outputs.resize(saved.outputs.size(), {});
    graph() = std::move(saved);
  }
  GraphData& graph() { return recorder.model.graphs[recorder.model.main]; }

  Recorder& recorder;
  GraphData saved;
};

/// Copies a finished overlay, the patch, into the model.
class Grafter final : public Cloner {
 public:
  Grafter(const ModelData& patch, ModelEditor& editor, const Nesting& nesting, GraphId root)
      : Cloner(patch, editor), patch_(patch), editor_(editor), nesting_(nesting), root_(root) {}

  /// Notes that `value` must be visible in `reader`.
  void need(ValueId value, GraphId reader, SourceLocation location) {
    if (value != ValueId::none) widen(places_.find_or_add(value, [&] { return Place{reader, location}; }), reader);
  }

  ValueId add_input(ValueId input) {
    const ValueId added = add_value(input);
    editor_.define_as_input(added, root_);
    if (const TensorId fallback = patch_.values[input].tensor; fallback != TensorId::none)
      editor_.set_default(added, patch_.tensors[fallback]);
    return added;
  }

  void add_needed(Graft& graft) {
    const GraphData& flat = patch_.graphs[patch_.main];
    std::vector<std::pair<NodeId, Place>> needed;
    for (auto node = flat.nodes.rbegin(); node != flat.nodes.rend(); ++node) {
      const std::optional<Place> place = place_of(*node);
      if (!place) continue;
      needed.emplace_back(*node, *place);
      for (const ValueId read : reads_of(patch_, *node)) need(read, place->graph, place->location);
    }
    for (const ValueId weight : flat.initializers) {
      const Place* place = places_.find(weight);
      if (place != nullptr && !is_mapped(weight))
        editor_.define_as_constant(add_value(weight), place->graph, patch_.tensors[patch_.values[weight].tensor]);
    }
    for (auto next = needed.rbegin(); next != needed.rend(); ++next)
      graft.nodes.emplace_back(clone({next->first}, next->second.graph).front(), next->second.location);
  }

  void add_functions() {
    if (patch_.functions.empty()) return;
    std::vector<FunctionData> functions = editor_.model().functions;
    HashSet<OperatorId> defined;
    for (const FunctionData& function : functions) defined.insert(function.op);
    for (const FunctionData& function : patch_.functions) {
      if (!defined.insert(clone(function.op))) {
        fail(ErrorCode::InvalidFunction,
             {"the model has a function ", quote(patch_.operators[function.op].name), " already"});
      }
      functions.push_back(clone(function));
    }
    editor_.set_functions(std::move(functions));
  }

 private:
  struct Place {
    GraphId graph;
    SourceLocation location;
  };

  void widen(Place& place, GraphId reader) const {
    while (!nesting_.encloses(place.graph, reader)) place.graph = nesting_.parent(place.graph);
  }

  /// Nothing if no output of it is needed.
  std::optional<Place> place_of(NodeId node) const {
    std::optional<Place> place;
    for (const ValueId output : patch_.outputs_of(node)) {
      if (const Place* own = places_.find(output)) widen(place ? *place : place.emplace(*own), own->graph);
    }
    return place;
  }

  ValueId add_value(ValueId value) {
    const ValueId added = editor_.add_value(clone_name(patch_.values[value].name), patch_.type_of(value));
    if (const NotesId notes = patch_.values[value].notes; notes != NotesId::none)
      merge_notes(editor_.notes(added), patch_.notes[notes]);
    map(value, added);
    return added;
  }

  Name clone_name(Name name) override { return editor_.exact_name(name); }

  const ModelData& patch_;
  ModelEditor& editor_;
  const Nesting& nesting_;
  GraphId root_;
  HashMap<ValueId, Place> places_;
};

/// The builder imports the default domain whether it uses it or not.
inline void add_imports(ModelEditor& editor, GraphId root, const ModelData& patch, const Graft& graft) {
  const ModelData& model = editor.model();
  const bool uses_default = root != model.main || any_of(graft.nodes, [&](const auto& added) {
                              return model.operator_of(added.first).domain.empty();
                            });
  const auto add_to = [&](std::vector<OpsetImport>& imports) {
    for (const OpsetImport& import : patch.imports) {
      if (!imported_version(imports, import.domain) && (uses_default || !import.domain.empty()))
        add_import(imports, import);
    }
  };
  add_to(editor.header().imports);
  for (std::size_t i = 0; i < model.functions.size(); ++i) {
    if (model.functions[i].body == root) add_to(editor.function(i).imports);
  }
}

/// What the user said through the builder, and not through the editor.
inline void take_descriptions(ModelEditor& editor, GraphId root, const ModelData& patch) {
  if (patch.model_notes != NotesId::none) merge_notes(editor.model_notes(), patch.notes[patch.model_notes]);
  if (const NotesId notes = patch.graphs[patch.main].notes; notes != NotesId::none)
    merge_notes(editor.notes(root), patch.notes[notes]);
  ModelHeader& header = editor.header();
  if (!patch.producer_name.empty()) {
    header.producer_name = patch.producer_name;
    header.producer_version = patch.producer_version;
  }
  if (!patch.domain.empty() || patch.model_version != 0) {
    header.domain = patch.domain;
    header.model_version = patch.model_version;
  }
}

}  // namespace overlaying

ONNXDET_API Overlay::Overlay(const Model& model, GraphId root, const EditorOptions& options, SourceTypes& types)
    : model_(model),
      root_(root),
      builder_("edit", overlaying::builder_options(model.data(), root)),
      builder_id_(builder_.recorder().id()) {
  const ModelData& source = model.data();
  Recorder& recorder = own_recorder();
  for (const std::span<const OpsetImport> imports : {overlaying::imports_of(source, root), std::span(source.imports)}) {
    for (const OpsetImport& import : imports) {
      if (imported_version(recorder.model.imports, import.domain)) continue;
      // As it is, and not through `import_domain`: a version that no builder takes matters only if it is used.
      recorder.model.imports.push_back({import.domain, *imported_version(imports, import.domain)});
    }
  }
  for (const SharedDefinition& definition : options.operators.definitions()) {
    if (definition->domain_version != 0 || imported_version(recorder.model.imports, definition->domain))
      register_definition(recorder, definition);
  }
  recorder.libraries = options.operators;
  recorder.target = options.target;
  if (root != source.main) return;
  // Listed from the start, so that a call can read a symbol's size off them.
  for (const ValueId input : fed_inputs(source, root)) {
    if (source.type_of(input) != nullptr)
      recorder.model.graphs[recorder.model.main].inputs.push_back(Handles::id(import_value(input, types.of(input))));
  }
  original_inputs_ = imported_.size();
}

ONNXDET_API Recorder& Overlay::own_recorder() const {
  if (!builder_id_.is_live() || builder_id_.slot->recorder->builder != &builder_)
    fail(ErrorCode::InvalidArgument, {"the editor's builder was assigned to or moved from; start a new editor"});
  return builder_.recorder();
}

ONNXDET_API GraphBuilder& Overlay::builder() { return *own_recorder().builder; }

ONNXDET_API std::size_t Overlay::output_count() const { return own_recorder().outputs.size(); }

ONNXDET_API Value Overlay::import_value(ValueId original, const InputFacts& facts) {
  Recorder& recorder = own_recorder();
  return recorder.handle(imported_.find_or_add(original, [&] {
    const std::string_view name = model_.data().values[original].name;
    const ValueId id = facts.constant != nullptr ? recorder.add_initializer(*facts.constant, name, Naming::Exact)
                                                 : recorder.add_value(recorder.model.types.intern(*facts.type),
                                                                      ValueKind::Input, name, Naming::Exact);
    recorder.model.values[id].graph = recorder.model.main;
    if (facts.elements != nullptr) {
      recorder.values[id].elements = static_cast<std::uint32_t>(recorder.elements.size());
      recorder.elements.push_back(*facts.elements);
    }
    originals_[id] = original;
    return id;
  }));
}

ONNXDET_API ValueId Overlay::accept(const Value& value) {
  Recorder& recorder = own_recorder();
  if (recorder.model.values[recorder.own(value)].graph != recorder.model.main)
    fail(ErrorCode::InvalidValue, {recorder.describe(recorder.own(value)), " belongs to a new subgraph"});
  return recorder.returnable(value, recorder.model.main);
}

ONNXDET_API Finished Overlay::finish_patch(ModelEditor& editor, std::span<const Demand> demands) {
  Recorder& recorder = own_recorder();
  overlaying::WiderInterface wider(recorder);
  for (const auto& [original, value] : std::span(imported_.begin(), imported_.end()).subspan(original_inputs_)) {
    if (recorder.model.values[value].kind == ValueKind::Input) wider.graph().inputs.push_back(value);
  }
  HashSet<ValueId> listed;
  for (const auto* side : {&wider.saved.inputs, &wider.saved.outputs}) {
    for (const ValueId value : *side) listed.insert(value);
  }
  for (const Demand& demand : demands) {
    if (!listed.insert(demand.value)) continue;
    const ValueData& value = recorder.model.values[demand.value];
    const bool is_pinned = recorder.values[demand.value].naming == Naming::Exact && value.kind == ValueKind::NodeOutput;
    wider.graph().outputs.push_back(demand.value);
    recorder.outputs.push_back({is_pinned ? value.name : editor.fresh_name(demand.stem + "/edited"), value.type});
  }
  return finish(recorder, {.reserved_names = overlaying::names_under(editor.model(), root_), .may_be_empty = true});
}

ONNXDET_API Graft Overlay::graft(ModelEditor& editor, std::span<const Demand> demands, SourceLocation location) {
  const Recorder& recorder = own_recorder();
  const GraphData& recorded = recorder.model.graphs[recorder.model.main];
  if (root_ != model_.data().main && !(recorded.inputs.empty() && recorded.outputs.empty()))
    fail(ErrorCode::InvalidFunction, {"a function cannot gain inputs or outputs"});
  const Finished finished = finish_patch(editor, demands);
  const ModelData& patch = finished.model;
  overlaying::Grafter grafter(patch, editor, state_of(model_.graph()).nesting(), root_);
  Graft graft;

  for (const auto& [original, value] : imported_) {
    if (finished.values[value] != ValueId::none) grafter.map(finished.values[value], original);
    if (const NotesId notes = recorder.model.values[value].notes; notes != NotesId::none)
      merge_notes(editor.notes(original), recorder.model.notes[notes]);
  }
  for (const ValueId input : std::span(recorded.inputs).subspan(original_inputs_))
    graft.inputs.push_back(grafter.add_input(finished.values[input]));
  for (std::size_t i = 0; i < recorded.outputs.size(); ++i) {
    // A value of the model needs no copy to be an output under its own name.
    const ValueId original = original_of(recorded.outputs[i]);
    const bool is_exposed =
        original != ValueId::none && editor.model().values[original].name.view() == recorder.outputs[i].name.view();
    graft.outputs.push_back(is_exposed ? finished.values[recorded.outputs[i]] : patch.graphs[patch.main].outputs[i]);
    grafter.need(graft.outputs.back(), root_, location);
  }
  for (const Demand& demand : demands) grafter.need(finished.values[demand.value], demand.reader, demand.location);
  grafter.add_needed(graft);
  grafter.add_functions();

  for (ValueId& output : graft.outputs) output = grafter.mapped(output);
  for (const Demand& demand : demands) {
    graft.demanded.push_back(grafter.mapped(finished.values[demand.value]));
    if (recorder.values[demand.value].naming == Naming::Exact) graft.named_exactly.insert(graft.demanded.back());
  }
  for (const OperatorData& op : patch.operators) {
    const SharedDefinition definition = recorder.find_registered(op.domain, op.name);
    if (definition && !definition->function) graft.operators.push_back(definition);
  }
  overlaying::add_imports(editor, root_, patch, graft);
  overlaying::take_descriptions(editor, root_, patch);
  return graft;
}

}  // namespace onnxdet::inline v1::detail
