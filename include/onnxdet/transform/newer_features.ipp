#pragma once

#include <span>
#include <string>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/infer/finding_log.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/newer_features.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::optional<Finding> find_newer_features(const ModelData& model) {
  HashSet<std::string> features;
  if (model.ir_version > limits::newest_ir_version) features.insert(text({"IR version ", model.ir_version}));
  const auto add_imports = [&](std::span<const OpsetImport> imports) {
    for (const OpsetImport& import : imports) {
      const StandardDomain* standard = find_standard_domain(canonical_domain(import.domain));
      if (standard != nullptr && import.version > standard->newest_version)
        features.insert(describe_opset(standard->name, import.version));
    }
  };
  add_imports(model.imports);
  for (const FunctionData& function : model.functions) add_imports(function.imports);
  for (const ValueData& value : model.values) {
    if (value.type == TypeId::none) continue;
    const DataType dtype = innermost(model.types[value.type]).dtype();
    if (is_newer(dtype)) features.insert(text({"element type ", static_cast<int>(dtype)}));
  }
  if (features.empty()) return std::nullopt;

  std::string list;
  for (const auto& [feature, nothing] : features) list += (list.empty() ? "" : ", ") + feature;
  return Finding{.severity = Severity::Warning,
                 .code = ErrorCode::UnsupportedOpset,
                 .where = {},
                 .message = text({"the model is newer than this library (", list,
                                  "); what the library does not know is kept as it is, and not checked"}),
                 .id = std::string(newer_model_id)};
}

}  // namespace onnxdet::inline v1::detail
