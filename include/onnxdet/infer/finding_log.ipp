#pragma once

#include <utility>

#include "onnxdet/infer/finding_log.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void FindingLog::add(Severity severity, const Error& problem, FindingPlace place, std::string_view id) {
  if (!seen_.insert({place.node, place.call, problem.what()})) return;
  Finding finding = finding_at(model_, place.node, severity, problem);
  if (!id.empty()) finding.id = id;
  std::string& where = finding.where;
  if (place.function != OperatorId::none)
    where += text({where.empty() ? "" : " in ", "function ", quote(model_.operators[place.function].name)});
  if (place.call != NodeId::none) where += text({", reached from ", describe_node(model_, place.call)});
  findings_.push_back({std::move(finding), place});
}

ONNXDET_API FlatArray<PlacedFinding> FindingLog::take() {
  seen_ = {};
  return std::exchange(findings_, {});
}

ONNXDET_API Finding finding_at(const ModelData& model, NodeId node, Severity severity, const Error& problem) {
  Finding finding{severity, problem.code(), {}, problem.what()};
  if (node == NodeId::none) return finding;
  finding.where = describe_node(model, node);
  finding.node = model.nodes[node].name.view();
  for (const ValueId output : model.outputs_of(node)) {
    if (output != ValueId::none && finding.value.empty()) finding.value = model.values[output].name.view();
  }
  return finding;
}

ONNXDET_API std::string describe_node(const ModelData& model, NodeId node) {
  std::string op;
  append_escaped(op, model.operator_of(node).name, '\'');
  if (!model.nodes[node].name.empty()) return text({"node ", quote(model.nodes[node].name), " (", op, ")"});
  for (const ValueId output : model.outputs_of(node)) {
    if (output != ValueId::none) return text({"the ", op, " that produces ", quote(model.values[output].name)});
  }
  return text({"an unnamed ", op});
}

}  // namespace onnxdet::inline v1::detail
