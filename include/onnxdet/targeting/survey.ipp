#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/targeting/runtime.hpp"
#include "onnxdet/targeting/survey.hpp"

namespace onnxdet::inline v1::detail {
namespace surveying {

/// A value that leaves a function may be read by anything, once the runtime has inlined that.
inline bool is_read_by(ModelEditor& editor, const FunctionIndex& functions, NodeId node, std::string_view operators) {
  const ModelData& model = editor.model();
  for (const ValueId output : model.outputs_of(node)) {
    if (output == ValueId::none) continue;
    if (!model.functions.empty() && model.nodes[node].graph != model.main && editor.is_output(output)) return true;
    for (const Use& use : editor.uses_of(output)) {
      if (is_among(model.operator_of(use.node).name, operators) || functions.called_by(use.node)) return true;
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
                           NodeId node, int opset, NodeFacts* facts) -> std::optional<Error> {
    const OperatorData& op = editor.model().operator_of(node);
    const Candidate candidate{canonical_domain(op.domain), op.name, opset, facts};
    if (runtime.past_opsets(op.domain, opset))
      return std::nullopt;  // That is one fault of the model, not of each node.
    const std::optional<Obstacle> obstacle = runtime.find_obstacle(candidate, [&](std::string_view operators) {
      return surveying::is_read_by(editor, functions, node, operators);
    });
    if (!obstacle) return std::nullopt;
    if (listener) listener(node, candidate);
    return runtime.explain(candidate, *obstacle);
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
    if (std::any_of(model.operators.begin(), model.operators.end(), is_of_domain)) added.push_back(own);
  }
  for (const OpsetImport& import : added) add_import(editor.header().imports, import);
  return added;
}

}  // namespace onnxdet::inline v1::detail
