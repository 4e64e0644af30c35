#pragma once

#include "onnxdet/base/share.hpp"
#include "onnxdet/base/source_file.hpp"
#include "onnxdet/builder/embed.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/builder/record/registration.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/infer/symbols.hpp"
#include "onnxdet/ir/cloner.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/convert.hpp"
#include "onnxdet/transform/infer.hpp"
#include "onnxdet/transform/inline.hpp"

namespace onnxdet::inline v1 {
namespace detail::embedding {

inline Model without_functions(const Model& model, const OperatorLibrary& operators) {
  if (model.data().functions.empty()) return model;
  InlineResult inlined = inline_functions(model, {.operators = operators});
  for (const KeptFunction& kept : inlined.kept) {
    fail(ErrorCode::UnsupportedOpset, {"function ", quote(kept.name), " cannot be inlined: ", kept.reason});
  }
  return inlined.model;
}

inline Model at_opsets_of(Recorder& recorder, Model model, const OperatorLibrary& operators) {
  for (const std::string_view domain : {"", "ai.onnx.ml"}) {
    const int wanted = recorder.version_of(domain);
    if (model.opset(domain).value_or(wanted) != wanted) model = convert_opset(model, wanted, domain, operators);
  }
  return model;
}

/// Puts the arguments' types on the inputs, and every other declaration in the arguments' symbols.
inline void bind_arguments(ModelEditor& editor, std::span<const Slot> arguments) {
  const ModelData& model = editor.model();
  std::vector<ValueId> inputs = fed_inputs(model, model.main);
  if (arguments.size() > inputs.size())
    fail(ErrorCode::WrongArity, {"the model has ", inputs.size(), " inputs, but is given ", arguments.size()});
  const auto is_given = [&](std::size_t i) { return i < arguments.size() && arguments[i]; };
  SymbolBindings symbols;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const ValueData& input = model.values[inputs[i]];
    const std::string subject = text({"the model's input ", quote(input.name)});
    if (!is_given(i) && input.tensor == TensorId::none)
      fail(ErrorCode::WrongArity, {subject, " has no default, and is not given"});
    if (is_given(i) && input.type != TypeId::none) symbols.bind(subject, model.types[input.type], arguments[i]->type());
  }
  editor.retype_all([&](const Type& type) { return symbols.apply(type); });
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (is_given(i)) {
      editor.define_as_input(inputs[i], model.main);
      editor.retype(inputs[i], &arguments[i]->type());
    } else {
      editor.define_as_constant(inputs[i], model.main, model.tensors[model.values[inputs[i]].tensor]);
    }
  }
  editor.set_inputs(model.main, std::move(inputs));
}

/// A model that holds a private one's weights is saved as private too.
inline void inherit_permissions(Recorder& recorder, const ModelData& embedded) {
  if (!embedded.loaded_from) return;
  for (Recorder* around = &recorder; around != nullptr; around = around->enclosing) {
    const auto joint = share<LoadedFiles>();
    joint->permissions = embedded.loaded_from->permissions;
    if (around->model.loaded_from) joint->permissions &= around->model.loaded_from->permissions;
    around->model.loaded_from = joint;
  }
}

/// This comes last, since the arguments' sizes may decide what the target takes.
inline ModelData fit_to_target(const Recorder& recorder, ModelData typed, const OperatorLibrary& operators) {
  if (!recorder.target) return typed;
  const ConvertOptions options{.opset = recorder.version_of(""), .operators = operators, .target = recorder.target};
  ModelEditor editor(convert(Model(std::move(typed)), options).model.data());
  throw_first_error(analyze_in_place(editor, {operators}));
  return std::move(editor).commit();
}

/// Records a model that is sorted, checked and typed already. It is not checked again, because a builder refuses some
/// things that are only warnings in a file.
class Replay final : private Cloner {
 public:
  Replay(GraphBuilder& builder, const ModelData& model, SourceLocation location)
      : Cloner(model, builder.recorder().model),
        builder_(builder),
        recorder_(builder.recorder()),
        model_(model),
        location_(location) {}
  Replay(const Replay&) = delete;
  /// A refusal may come in the middle of a graph, and the builder goes on after it.
  ~Replay() override { adopt_clones(); }

  std::vector<Value> graph(GraphId id, std::span<const Slot> inputs) {
    const GraphData& data = model_.graphs[id];
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i]) map(data.inputs[i], recorder_.readable(*inputs[i]));
    }
    for (const ValueId initializer : data.initializers) {
      const ValueData& value = model_.values[initializer];
      const Value added = value.kind == ValueKind::SparseInitializer
                              ? builder_.add_initializer(value.name, model_.sparse_tensors[value.tensor], location_)
                              : builder_.add_initializer(value.name, model_.tensors[value.tensor], location_);
      if (!is_mapped(initializer)) map(initializer, Handles::id(added));
    }
    for (const NodeId node : data.nodes) prepare(node);
    clone(data.nodes, recorder_.current_graph);
    adopt_clones();
    std::vector<Value> outputs;
    for (const ValueId output : data.outputs) outputs.push_back(Handles::value(recorder_, mapped(output)));
    return outputs;
  }

 private:
  const Type& type_of(ValueId value) const {
    if (const Type* type = model_.type_of(value)) return *type;
    fail(ErrorCode::TypeMismatch, {"the type of ", quote(model_.values[value].name),
                                   " is neither declared nor inferred; register a rule for its operator"});
  }

  void prepare(NodeId node) {
    const std::string_view domain = canonical_domain(model_.operator_of(node).domain);
    // A model may lack the import of a runtime's domain, which registering its operators has made here.
    if (const std::optional<int> version = imported_version(model_.imports, domain))
      recorder_.import_domain(domain, *version);
    for (const ValueId output : model_.outputs_of(node)) {
      if (output != ValueId::none) type_of(output);
    }
  }

  /// A recorder keeps a record beside each value and node.
  void adopt_clones() {
    recorder_.values.resize(recorder_.model.values.size(), {.scope = recorder_.scopes->current()});
    recorder_.nodes.resize(recorder_.model.nodes.size(), {.scope = recorder_.scopes->current()});
  }

  Subgraph clone_subgraph(GraphId id) override {
    adopt_clones();
    std::vector<Type> types;
    for (const ValueId input : model_.graphs[id].inputs) {
      if (model_.values[input].kind == ValueKind::Input) types.push_back(type_of(input));
    }
    const auto body = [&](std::span<const Value> inputs) {
      return graph(id, std::vector<Slot>(inputs.begin(), inputs.end()));
    };
    return builder_.subgraph(types, body, location_);
  }

  void clone_attributes(std::vector<Attribute>& attributes) override {
    Cloner::clone_attributes(attributes);
    normalize_attributes(nullptr, attributes);
  }

  OperatorId clone_operator(const OperatorData& op) override {
    require_name(op.name, "an operator's name");
    recorder_.note_use(canonical_domain(op.domain), op.name);
    return recorder_.model.intern_operator(canonical_domain(op.domain), op.name);
  }

  Name clone_name(Name name) override {
    require_utf8(name, "a name in the model", ErrorCode::InvalidName);
    return Cloner::clone_name(name);
  }

  NotesId clone_notes(NotesId /*notes*/) override { return NotesId::none; }

  GraphBuilder& builder_;
  Recorder& recorder_;
  const ModelData& model_;
  SourceLocation location_;
};

}  // namespace detail::embedding

ONNXDET_API Values embed(GraphBuilder& builder, std::string_view scope, const Model& model,
                         const ListView<Slot>& inputs, SourceLocation location) {
  using namespace detail;
  using namespace detail::embedding;
  Recorder& recorder = builder.recorder();
  const ScopeGuard guard = builder.scope(scope, location);
  return recorder.attempt(location, [&] {
    const OperatorLibrary operators = registered_for(recorder, model.data());
    ModelEditor editor(at_opsets_of(recorder, without_functions(model, operators), operators).data());
    bind_arguments(editor, inputs);
    throw_first_error(analyze_in_place(editor, {operators}));
    const ModelData typed = fit_to_target(recorder, std::move(editor).commit(), operators);
    Values outputs(Replay(builder, typed, location).graph(typed.main, inputs), location);
    inherit_permissions(recorder, model.data());
    return outputs;
  });
}

}  // namespace onnxdet::inline v1
