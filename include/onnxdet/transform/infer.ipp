#pragma once

#include <algorithm>

#include "onnxdet/infer/driver.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/lower/bugs/defaults.hpp"
#include "onnxdet/transform/external_sizes.hpp"
#include "onnxdet/transform/frame.hpp"
#include "onnxdet/transform/infer.hpp"
#include "onnxdet/transform/name_errors.hpp"
#include "onnxdet/transform/newer_features.hpp"
#include "onnxdet/transform/survey.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API void detail::declare_inferred(ModelEditor& editor, const InferredModel& inferred) {
  if (inferred.failure) return;
  const ModelData& model = editor.model();
  const auto retype = [&](ValueId value) {
    if (const Type* type = inferred.facts_of(value).type) editor.retype(value, type);
  };
  for (const GraphId id : graphs_under(model, model.main)) {
    const GraphData& graph = model.graphs[id];
    if (inferred.sorted_nodes[id].size() == graph.nodes.size()) editor.set_nodes(id, inferred.sorted_nodes[id]);
    for (const ValueId input : graph.inputs) {
      if (id != model.main) retype(input);
    }
    for (const NodeId node : graph.nodes) {
      for (const ValueId output : model.outputs_of(node)) retype(output);
    }
    std::vector<ValueId> described = typed_inner_values(model, id);
    for (const ValueId value : graph.described) {
      const ValueKind kind = model.values[value].kind;
      if (kind != ValueKind::NodeOutput && kind != ValueKind::Unproduced) described.push_back(value);
    }
    editor.set_described(id, std::move(described));
  }
}

ONNXDET_API std::vector<Finding> detail::analyze_in_place(ModelEditor& editor, const InferenceSettings& settings) {
  const ModelData& typed = editor.model();
  std::vector<Finding> findings =
      find_name_errors(typed, settings.fresh ? SecondDeclarations::Ignore : SecondDeclarations::Compare);
  InferredModel inferred = infer_model(typed, settings);
  if (std::optional<Finding> newer = find_newer_features(typed)) findings.push_back(*std::move(newer));
  for (PlacedFinding& placed : inferred.findings) {
    if (placed.finding.id != newer_model_id) findings.push_back(std::move(placed.finding));
  }
  const std::vector<NodeId> given_order = typed.graphs[typed.main].nodes;
  declare_inferred(editor, inferred);
  if (typed.graphs[typed.main].nodes != given_order) {
    findings.push_back({.severity = Severity::Warning,
                        .code = ErrorCode::InvalidModel,
                        .where = {},
                        .message = "the nodes are not sorted: one comes before a node that it needs",
                        .id = "unsorted-nodes"});
  }
  for (const ValueId output : typed.graphs[typed.main].outputs) {
    const Type* type = typed.type_of(output);
    if (type != nullptr && (type->has_element() || type->shape().is_ranked())) continue;
    findings.push_back({Severity::Warning,
                        type != nullptr ? ErrorCode::ShapeMismatch : ErrorCode::TypeMismatch,
                        text({"output ", quote(typed.values[output].name)}),
                        text({"its ", type != nullptr ? "rank" : "type",
                              " is neither declared nor inferred, and onnx's checker wants one"}),
                        {},
                        std::string(typed.values[output].name),
                        "untyped-output"});
  }
  return findings;
}

ONNXDET_API void detail::throw_first_error(std::span<const Finding> findings) {
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::Error) fail_with(finding);
  }
}

namespace detail::analyzing {

inline AnalyzeResult analyzed(const Model& model, const OperatorLibrary& operators, const InferOptions& options,
                              TransformSettings::Repair repair) {
  std::vector<Finding> findings;
  const auto declare = [&](const TransformStep& step) {
    ModelEditor editor(step.source.data());
    findings = analyze_in_place(editor, {operators, options.fresh});
    return Model(std::move(editor).commit());
  };
  const Model typed =
      run_transform(model, {.operators = operators, .repair = repair, .leaves_no_bugs = true}, declare).model;
  return {typed, std::move(findings)};
}

}  // namespace detail::analyzing

ONNXDET_API AnalyzeResult analyze(const Model& model, const OperatorLibrary& operators, const InferOptions& options) {
  return detail::analyzing::analyzed(model, operators, options, detail::TransformSettings::Repair::Nothing);
}

ONNXDET_API Model infer(const Model& model, const OperatorLibrary& operators, const InferOptions& options) {
  const AnalyzeResult analysis =
      detail::analyzing::analyzed(model, operators, options, detail::TransformSettings::Repair::NamesAndImports);
  detail::throw_first_error(analysis.findings);
  return analysis.model;
}

namespace detail::checking {

inline std::vector<Finding> findings_of(const Model& model, const OperatorLibrary& operators, const Judge* judge) {
  ModelEditor editor(model.data());
  std::vector<Finding> findings =
      analyze_in_place(editor, judge != nullptr ? judging_by(*judge, editor, operators) : InferenceSettings{operators});
  for (Finding& finding : find_external_sizes(model.data())) findings.push_back(std::move(finding));
  return findings;
}

}  // namespace detail::checking

ONNXDET_API std::vector<Finding> detail::check_plain_onnx(const Model& model, const OperatorLibrary& operators) {
  return checking::findings_of(model, operators, nullptr);
}

ONNXDET_API std::vector<Finding> check(const Model& model, const OperatorLibrary& operators) {
  const detail::DefaultJudge judge(detail::DefaultJudge::WrongResults);
  return detail::checking::findings_of(model, operators, &judge);
}

}  // namespace onnxdet::inline v1
