#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/targeting/runtime.hpp"
#include "onnxdet/targeting/survey.hpp"

namespace onnxdet::inline v1::detail {
namespace surveying {

inline bool shares_input(const ModelData& model, NodeId node, NodeId reader) {
  const auto is_read = [&](ValueId value) { return std::ranges::count(model.inputs_of(reader), value) > 0; };
  const ValueId input = model.inputs_of(node)[0];
  const ValueData& data = model.values[input];
  return is_read(input) ||
         (data.kind == ValueKind::NodeOutput && std::ranges::any_of(model.inputs_of(data.producer), is_read));
}

/// Copies between the links do not count, since the runtime removes them first.
inline bool begins_chain(ModelEditor& editor, NodeId first, std::string_view chain) {
  const ModelData& model = editor.model();
  std::vector<NodeId> reached{first};
  for (const std::string_view link : words_of(chain)) {
    std::vector<NodeId> readers;
    HashSet<NodeId> seen;
    for (std::size_t i = 0; i < reached.size(); ++i) {
      for (const ValueId value : model.outputs_of(reached[i])) {
        if (value == ValueId::none) continue;
        for (const Use& use : editor.uses_of(value)) {
          if (!seen.insert(use.node)) continue;
          if (is_operator(model.operator_of(use.node), "", link)) readers.push_back(use.node);
          if (is_operator(model.operator_of(use.node), "", "Identity")) reached.push_back(use.node);
        }
      }
    }
    if (readers.empty()) return false;
    reached = std::move(readers);
  }
  return true;
}

/// The runtime inlines functions and removes copies before it looks for patterns. What lies beyond a function is not
/// followed, so it may be anything.
inline bool is_read_by(ModelEditor& editor, const FunctionIndex& functions, NodeId node, const Reader& reader) {
  if (reader.is_chain) return begins_chain(editor, node, reader.operators);
  const ModelData& model = editor.model();
  std::vector<ValueId> values(model.outputs_of(node).begin(), model.outputs_of(node).end());
  HashSet<ValueId> seen;
  while (!values.empty()) {
    const ValueId value = values.back();
    values.pop_back();
    if (value == ValueId::none || !seen.insert(value)) continue;
    if (!model.functions.empty() && model.nodes[node].graph != model.main && editor.is_output(value)) return true;
    for (const Use& use : editor.uses_of(value)) {
      const OperatorData& op = model.operator_of(use.node);
      if (functions.called_by(use.node)) return true;
      if (is_among(op.name, reader.operators) && (!reader.shares_input || shares_input(model, node, use.node)))
        return true;
      if (is_operator(op, "", "Identity"))
        values.insert(values.end(), model.outputs_of(use.node).begin(), model.outputs_of(use.node).end());
    }
  }
  return false;
}

}  // namespace surveying

ONNXDET_API InferenceSettings judging_for(const Runtime& runtime, ModelEditor& editor, const OperatorLibrary& more,
                                          ObstacleListener listener) {
  InferenceSettings settings{.operators = more + runtime.own_operators};
  settings.false_shapes_pass = runtime.passes_false_shapes;
  settings.objection = [&runtime, &editor, functions = FunctionIndex(editor.model()), listener = std::move(listener)](
                           NodeId node, int opset, NodeFacts* facts) -> std::optional<Objection> {
    const OperatorData& op = editor.model().operator_of(node);
    const Candidate candidate{canonical_domain(op.domain), op.name, opset, facts};
    if (runtime.past_opsets(op.domain, opset))
      return std::nullopt;  // That is one fault of the model, not of each node.
    const std::optional<Obstacle> obstacle = runtime.find_obstacle(
        candidate, [&](const Reader& reader) { return surveying::is_read_by(editor, functions, node, reader); });
    if (!obstacle) return std::nullopt;
    if (listener) listener(node, candidate, obstacle->severity);
    return Objection{obstacle->severity, runtime.explain(candidate, *obstacle)};
  };
  return settings;
}

ONNXDET_API std::vector<OpsetImport> add_forgotten_imports(const Runtime& runtime, ModelEditor& editor) {
  std::vector<OpsetImport> added;
  const ModelData& model = editor.model();
  if (!runtime.adds_imports || model.imports.empty()) return added;
  for (const OpsetImport& own : runtime.highest_opsets) {
    const auto is_of_domain = [&](const OperatorData& op) { return canonical_domain(op.domain) == own.domain; };
    if (imported_version(model.imports, own.domain)) continue;
    if (any_of(model.operators, is_of_domain)) added.push_back(own);
  }
  for (const OpsetImport& import : added) add_import(editor.header().imports, import);
  return added;
}

}  // namespace onnxdet::inline v1::detail
