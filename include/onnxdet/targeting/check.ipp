// `check` for a target: a finding is an error where that runtime would refuse the model or get it wrong.
#pragma once

#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/targeting/runtime.hpp"
#include "onnxdet/transform/early_operators.hpp"
#include "onnxdet/transform/infer.hpp"
#include "onnxdet/transform/survey.hpp"

namespace onnxdet::inline v1::detail {
namespace checking {

/// Imports the runtime's own domains where the model uses them without that, if the runtime would. Returns those.
inline std::vector<OpsetImport> add_forgotten_imports(const Runtime& runtime, ModelEditor& editor) {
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

/// The operators of early opsets have no rules, so their nodes are checked as what they become.
inline std::vector<Finding> errors_at_oldest_opset(const Model& model, const OperatorLibrary& operators) {
  std::optional<ModelData> raised;
  try {
    raised = without_early_operators(model.data(), oldest_opset, operators);
  } catch (const Error& error) {
    const bool is_only_beyond_convert = error.code() == ErrorCode::UnsupportedOpset;
    return {{is_only_beyond_convert ? Severity::Warning : Severity::Error, error.code(), {}, error.what()}};
  }
  if (!raised) return {};
  ModelEditor editor(*raised);
  std::vector<Finding> findings = analyze_in_place(editor, {.operators = operators, .false_shapes_pass = true});
  erase_where(findings, [](const Finding& finding) { return finding.severity != Severity::Error; });
  return findings;
}

}  // namespace checking

ONNXDET_API std::vector<Finding> Runtime::check(const Model& model, const OperatorLibrary& more) const {
  std::vector<Finding> findings;
  const auto refuse = [&](const std::optional<Error>& bug) {
    if (bug) findings.push_back({Severity::Error, bug->code(), {}, bug->what(), {}, {}, "newer-than-target"});
  };
  refuse(past_ir_version(model.ir_version(), {"the file"}));
  for (const OpsetImport& import : model.imports()) refuse(past_opsets(import.domain, import.version));

  ModelEditor editor(model.data());
  for (const OpsetImport& added : checking::add_forgotten_imports(*this, editor)) {
    findings.push_back({Severity::Warning,
                        ErrorCode::UnknownOperator,
                        {},
                        text({"the domain ", quote(added.domain), " is not imported, so ", name, " takes ",
                              describe_opset(added.domain, added.version)}),
                        {},
                        {},
                        "missing-import"});
  }
  for (Finding& finding : analyze_in_place(editor, judging(editor, more))) findings.push_back(std::move(finding));
  if (model.opset().value_or(oldest_opset) < oldest_opset) {
    for (Finding& finding : checking::errors_at_oldest_opset(model, more + own_operators))
      findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace onnxdet::inline v1::detail
