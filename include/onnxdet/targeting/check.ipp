// `check` for a target: a finding is an error where that runtime would refuse the model or get it wrong.
#pragma once

#include <utility>

#include "onnxdet/schema/registry.hpp"
#include "onnxdet/targeting/runtime.hpp"
#include "onnxdet/targeting/survey.hpp"
#include "onnxdet/transform/infer.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::vector<Finding> Runtime::check(const Model& model, const OperatorLibrary& more) const {
  std::vector<Finding> findings;
  const auto refuse = [&](const std::optional<Error>& fault) {
    if (fault) findings.push_back({Severity::Error, fault->code(), {}, fault->what()});
  };
  refuse(past_ir_version(model.ir_version(), {"the file"}));
  for (const OpsetImport& import : model.imports()) refuse(past_opsets(import.domain, import.version));

  ModelEditor editor(model.data());
  for (const OpsetImport& added : add_forgotten_imports(*this, editor)) {
    findings.push_back({Severity::Warning,
                        ErrorCode::UnknownOperator,
                        {},
                        text({"the domain ", quote(added.domain), " is not imported, so ", name, " takes ",
                              describe_opset(added.domain, added.version)})});
  }
  for (Finding& finding : analyze_in_place(editor, judging_for(*this, editor, more)))
    findings.push_back(std::move(finding));
  return findings;
}

}  // namespace onnxdet::inline v1::detail
