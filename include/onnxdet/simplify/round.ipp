#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/io/field_numbers.hpp"
#include "onnxdet/io/training_info.hpp"
#include "onnxdet/io/wire.hpp"
#include "onnxdet/simplify/declared_sizes.hpp"
#include "onnxdet/simplify/name_repair.hpp"
#include "onnxdet/simplify/node_order.hpp"
#include "onnxdet/simplify/round.hpp"
#include "onnxdet/simplify/sweep.hpp"

namespace onnxdet::inline v1::detail {
namespace rounds {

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
  const std::vector<std::string> kept = kept_names(model, options);
  for (const std::string& name : kept) is_found[name] = false;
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
      if (standard_traits(model.operator_of(holder)).plain_subgraphs) continue;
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

}  // namespace rounds

ONNXDET_API std::vector<std::string> kept_names(const ModelData& model, const SimplifyOptions& options) {
  std::vector<std::string> names = options.keep;
  for (const std::string_view name : rounds::annotated_names(model)) names.emplace_back(name);
  return names;
}

ONNXDET_API std::optional<Model> simplify_once(const Model& source, const SimplifyOptions& options, Tally& tally) {
  const std::size_t rewrites_before = tally.total();
  const Model ordered = in_canonical_order(source);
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
  if (tally.allows(RewriteKind::Sizes)) correct_bodies(editor, knowledge, tally);
  if (tally.total() == rewrites_before) return std::nullopt;
  correct_declarations(editor, knowledge, ordered.data());
  return Model(std::move(editor).commit());
}

}  // namespace onnxdet::inline v1::detail
