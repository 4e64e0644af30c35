#pragma once

#include <algorithm>

#include "onnxdet/analysis/name_faults.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/transform/infer.hpp"

namespace onnxdet::inline v1 {
namespace detail::inferring {

inline void write_back(ModelData& model, InferredModel& inferred) {
  if (inferred.values.size() == 0) return;
  model.types = std::move(inferred.types);
  const auto retype = [&](ValueId id) {
    if (id == ValueId::none) return;
    ValueData& value = model.values[id];
    const TypeId type = inferred.values[id].type;
    if (type == TypeId::none || type == value.type) return;
    value.type = type;
    if (value.notes != NotesId::none) model.notes[value.notes].written_type.clear();
  };
  for (const GraphId id : graphs_under(model, model.main)) {
    GraphData& graph = model.graphs[id];
    if (inferred.sorted_nodes[id].size() == graph.nodes.size()) graph.nodes = std::move(inferred.sorted_nodes[id]);
    for (const ValueId input : graph.inputs) {
      if (id != model.main) retype(input);
    }
    for (const NodeId node : graph.nodes) {
      for (const ValueId output : model.outputs_of(node)) retype(output);
    }
    const std::vector<ValueId> before = std::move(graph.described);
    describe_node_outputs(model, id);
    for (const ValueId value : before) {
      const ValueKind kind = model.values[value].kind;
      if (kind != ValueKind::NodeOutput && kind != ValueKind::Unproduced) graph.described.push_back(value);
    }
  }
}

}  // namespace detail::inferring

ONNXDET_API AnalyzeResult analyze(const Model& model, const OperatorLibrary& operators) {
  using namespace detail;
  std::vector<Finding> findings = check_structure(model.data());
  InferredModel inferred = infer_model(model.data(), {operators});
  for (PlacedFinding& placed : inferred.findings) findings.push_back(std::move(placed.finding));
  ModelData typed = model.data();
  inferring::write_back(typed, inferred);
  if (inferred.values.size() > 0 && typed.graphs[typed.main].nodes != model.data().graphs[typed.main].nodes) {
    findings.push_back({Severity::Warning,
                        ErrorCode::InvalidModel,
                        {},
                        "the nodes are not sorted: one comes before a node that it needs"});
  }
  for (const ValueId output : typed.graphs[typed.main].outputs) {
    const Type* type = typed.type_of(output);
    if (type != nullptr && (type->has_element() || type->shape().is_ranked())) continue;
    findings.push_back({Severity::Warning, type != nullptr ? ErrorCode::ShapeMismatch : ErrorCode::TypeMismatch,
                        text({"output ", quote(typed.values[output].name)}),
                        text({"its ", type != nullptr ? "rank" : "type",
                              " is neither declared nor inferred, and onnx's checker wants one"})});
  }
  return {Model(std::move(typed)), std::move(findings)};
}

ONNXDET_API Model infer(const Model& model, const OperatorLibrary& operators) {
  AnalyzeResult analysis = analyze(model, operators);
  for (const Finding& finding : analysis.findings) {
    if (finding.severity == Severity::Error)
      detail::fail(finding.code, {finding.where, finding.where.empty() ? "" : ": ", finding.message});
  }
  return std::move(analysis.model);
}

ONNXDET_API std::vector<Finding> check(const Model& model, const OperatorLibrary& operators) {
  return analyze(model, operators).findings;
}

}  // namespace onnxdet::inline v1
