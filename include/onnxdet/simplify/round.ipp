#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/io/field_numbers.hpp"
#include "onnxdet/io/training_info.hpp"
#include "onnxdet/io/wire.hpp"
#include "onnxdet/simplify/name_repair.hpp"
#include "onnxdet/simplify/round.hpp"
#include "onnxdet/simplify/sweep.hpp"

namespace onnxdet::inline v1::detail {
namespace rounds {

/// The graphs that may be changed, outer ones first.
inline std::vector<GraphId> plain_graphs(const ModelData& model) {
  std::vector<GraphId> graphs = roots_of(model);
  for (std::size_t i = 0; i < graphs.size(); ++i) {
    for (const NodeId node : model.graphs[graphs[i]].nodes) {
      if (!has_plain_subgraphs(model.operator_of(node))) continue;
      for (const GraphId subgraph : subgraphs_of(model, node)) graphs.push_back(subgraph);
    }
  }
  return graphs;
}

/// The values that the main graph's `quantization_annotation` names.
inline std::vector<std::string_view> annotated_names(const ModelData& model) {
  enum { AnnotationField = 14, TensorName = 1, Parameters = 2 };
  std::vector<std::string_view> names;
  const NotesId notes = model.graphs[model.main].notes;
  if (notes == NotesId::none) return names;
  std::vector<std::string_view> annotations;
  std::vector<std::string_view> parameters;
  wire::append_contents(annotations, model.notes[notes].unmodelled_fields, AnnotationField);
  for (const std::string_view annotation : annotations) {
    wire::append_contents(names, annotation, TensorName);
    wire::append_contents(parameters, annotation, Parameters);
  }
  for (const std::string_view parameter : parameters) wire::append_contents(names, parameter, EntryField::Value);
  return names;
}

inline void pin_named(ModelEditor& editor, const SimplifyOptions& options) {
  const ModelData& model = editor.model();
  HashMap<std::string_view, bool> is_found;
  for (const std::string& name : options.keep) is_found[name] = false;
  for (const std::string_view name : annotated_names(model)) is_found[name] = false;
  if (is_found.empty()) return;
  for (const ValueId value : values_of(model, model.main)) {
    bool* found = is_found.find(model.values[value].name.view());
    if (found == nullptr) continue;
    *found = true;
    editor.pin(value);
  }
  for (const std::string& name : options.keep) {
    if (!is_found[name])
      fail(ErrorCode::InvalidName, {"cannot keep ", quote(name), ": the main graph has no such value"});
  }
}

/// All that the subgraphs of other operators read, so that those subgraphs stay exactly as they are.
inline void pin_what_closed_graphs_read(ModelEditor& editor) {
  const ModelData& model = editor.model();
  for (const GraphId plain : plain_graphs(model)) {
    for (const NodeId holder : model.graphs[plain].nodes) {
      if (has_plain_subgraphs(model.operator_of(holder))) continue;
      for (const GraphId closed : subgraphs_of(model, holder)) {
        for (const GraphId graph : graphs_under(model, closed)) {
          for (const NodeId node : model.graphs[graph].nodes) {
            for (const ValueId input : model.inputs_of(node)) {
              if (input != ValueId::none) editor.pin(input);
            }
          }
        }
      }
    }
  }
}

inline void erase_dead_code(ModelEditor& editor, Tally& tally) {
  const ModelData& model = editor.model();
  for (const GraphId id : plain_graphs(model)) {
    for (const ValueId value : values_of(model, id)) {
      const ValueKind before = model.values[value].kind;
      editor.erase_if_unused(value);
      if (model.values[value].kind != before) tally.count(RewriteKind::DeadCode);
    }
  }
}

/// Exporters write -1 for an unknown size, and it is read as that. To onnx's checker it is a number like any other.
inline bool declares_negative_size(const ModelData& model, ValueId value) {
  const NotesId notes = model.values[value].notes;
  if (notes == NotesId::none) return false;
  std::vector<std::string_view> messages{model.notes[notes].written_type};
  for (const int field : {int{TypeField::Tensor}, int{TypeField::Shape}, int{ShapeField::Dim}}) {
    for (const std::string_view outer : std::exchange(messages, {})) wire::append_contents(messages, outer, field);
  }
  // Only a negative number takes all ten bytes.
  return any_of(messages, [](std::string_view fields) {
    return wire::take_fields_below(fields, ShapeField::Expression).size() > 10;
  });
}

/// The type that an output must declare in place of its own, if that is at odds with what is known.
inline std::optional<Type> corrected_type(const ModelData& model, const Knowledge& knowledge, ValueId output) {
  if (model.values[output].kind != ValueKind::NodeOutput || knowledge.shape(output) == nullptr) return std::nullopt;
  std::vector<Dim> sizes = knowledge.shape(output)->dims();
  std::replace_if(sizes.begin(), sizes.end(), [](const Dim& size) { return !size.is_static(); }, Dim::unknown());
  const Type known(knowledge.type(output)->dtype(), std::move(sizes));
  if (knowledge.credit_of(output) == Credit::Impossible) return known;
  const Type* declared = model.type_of(output);
  if (declared == nullptr || !declares_negative_size(model, output)) return std::nullopt;
  if (compare_declared(*declared, known) == Agreement::TypeConflict) return std::nullopt;
  return sharpen(*declared, known);
}

/// A runtime believes a fixed size that a body declares for its input, though it may hold only in the first step.
inline bool drop_unproven_sizes(ModelEditor& editor, const Knowledge& knowledge, ValueId input) {
  const Type* declared = editor.model().type_of(input);
  const Shape* known = knowledge.shape(input);
  if (known == nullptr || knowledge.credit_of(input) == Credit::BorneOut ||
      knowledge.credit_of(input) == Credit::Impossible)
    return false;
  std::vector<Dim> sizes = declared->shape().dims();
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis].is_static() && sizes[axis] != (*known)[axis]) sizes[axis] = Dim::unknown();
  }
  const Type relaxed(declared->dtype(), std::move(sizes));
  editor.retype(input, &relaxed);
  return true;
}

/// What a body declares of its other values rests on the sizes of its inputs.
inline void correct_bodies(ModelEditor& editor, const Knowledge& knowledge, Tally& tally) {
  const ModelData& model = editor.model();
  const std::vector<GraphId> roots = roots_of(model);
  const std::vector<GraphId> graphs = plain_graphs(model);
  for (const GraphId body : std::span(graphs).subspan(roots.size())) {
    bool is_stale = false;
    for (const ValueId input : model.graphs[body].inputs) is_stale |= drop_unproven_sizes(editor, knowledge, input);
    if (!is_stale) continue;
    tally.count(RewriteKind::Sizes);
    for (const GraphId inner : graphs_under(model, body)) {
      for (const ValueId value : values_of(model, inner)) {
        if (model.values[value].kind == ValueKind::NodeOutput) drop_unproven_sizes(editor, knowledge, value);
      }
    }
  }
}

/// onnx's checker computes with a declared -1 as with a size, once no shape code hides it.
inline void drop_negative_sizes(ModelEditor& editor, ValueId value) {
  if (!declares_negative_size(editor.model(), value)) return;
  const Type read = *editor.model().type_of(value);
  editor.retype(value, nullptr);
  editor.retype(value, &read);
}

/// A false declaration may have passed only because shape code hid the truth from the checker and the runtime.
inline void correct_declarations(ModelEditor& editor, const Knowledge& knowledge) {
  const ModelData& model = editor.model();
  for (const GraphId graph : plain_graphs(model)) {
    std::vector<ValueId> described = model.graphs[graph].described;
    erase_where(described, [&](ValueId value) {
      return model.values[value].kind == ValueKind::NodeOutput && !editor.is_output(value) &&
             (knowledge.credit_of(value) >= Credit::Narrow || declares_negative_size(model, value));
    });
    editor.set_described(graph, std::move(described));
    for (const ValueId input : model.graphs[graph].inputs) drop_negative_sizes(editor, input);
    for (const ValueId output : model.graphs[graph].outputs) {
      if (const std::optional<Type> type = corrected_type(model, knowledge, output)) editor.retype(output, &*type);
      drop_negative_sizes(editor, output);
    }
  }
}

/// Lists the nodes as the walk from the outputs meets them, so that their order in the file has no say in which rewrite
/// comes first. Dead nodes come last.
inline Model in_canonical_order(const Model& source) {
  ModelEditor editor(source.data());
  const ModelData& model = editor.model();
  Table<GraphId, std::vector<NodeId>> orders(model.graphs.size(), {});
  HashSet<NodeId> listed;
  Walker walker(model);
  for (const GraphId root : roots_of(model)) {
    for (const Step step : walker.walk(root)) {
      if (step.kind == Step::Kind::Node && listed.insert(step.node()))
        orders[model.nodes[step.node()].graph].push_back(step.node());
    }
  }
  bool is_canonical = true;
  for (const GraphId graph : plain_graphs(model)) {
    for (const NodeId node : model.graphs[graph].nodes) {
      if (!listed.contains(node)) orders[graph].push_back(node);
    }
    is_canonical = is_canonical && orders[graph] == model.graphs[graph].nodes;
    editor.set_nodes(graph, std::move(orders[graph]));
  }
  return is_canonical ? source : Model(std::move(editor).commit());
}

}  // namespace rounds

ONNXDET_API std::optional<Model> simplify_once(const Model& source, const SimplifyOptions& options, Tally& tally) {
  const std::size_t rewrites_before = tally.total();
  const Model ordered = rounds::in_canonical_order(source);
  ModelEditor editor(ordered.data());
  const ModelData& model = editor.model();
  editor.sort();
  pin_what_training_uses(editor);
  rounds::pin_named(editor, options);
  rounds::pin_what_closed_graphs_read(editor);
  if (tally.allows(RewriteKind::DeadCode)) rounds::erase_dead_code(editor, tally);
  if (tally.total() != rewrites_before) editor.sort();

  Knowledge knowledge(editor, options);
  const auto sweep = [&](GraphId root, std::span<const OpsetImport> imports) {
    const std::size_t before = tally.total();
    Rewriter rewriter(editor, knowledge, root, imported_version(imports, "").value_or(0), options.target);
    Sweep(rewriter, tally).run(root);
    if (tally.total() != before) repair_names(rewriter, root);
  };
  sweep(model.main, model.imports);
  for (const FunctionData& function : model.functions) sweep(function.body, function.imports);
  knowledge.require_complete();
  editor.sort();
  if (tally.allows(RewriteKind::Sizes)) rounds::correct_bodies(editor, knowledge, tally);
  if (tally.total() == rewrites_before) return std::nullopt;
  rounds::correct_declarations(editor, knowledge);
  return Model(std::move(editor).commit());
}

}  // namespace onnxdet::inline v1::detail
