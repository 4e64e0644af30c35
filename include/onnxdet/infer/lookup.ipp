#pragma once

#include <iterator>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/infer/rules/families.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {
namespace lookup {

/// ONNX dropped these without a trace in its schemas, but its checker still lets them pass.
inline bool was_experimental(std::string_view name) {
  constexpr std::string_view names[] = {"ATen",
                                        "Affine",
                                        "ConstantFill",
                                        "Crop",
                                        "DynamicSlice",
                                        "GRUUnit",
                                        "GivenTensorFill",
                                        "ImageScaler",
                                        "ParametricSoftplus",
                                        "Scale",
                                        "ScaledTanh"};
  return has_item(names, name);
}

/// Nothing if the operator ought to be among the standard ones.
inline std::optional<Error> why_unknown(std::string_view domain, std::string_view name, int opset) {
  const StandardDomain* standard = find_standard_domain(domain);
  const auto because = [&](Pieces why) {
    return Error(standard != nullptr ? ErrorCode::UnsupportedOpset : ErrorCode::UnknownOperator, text(why));
  };
  if (standard == nullptr)
    return because({"operator ", quote(name), " of domain ", quote(domain), " has no rule, so it is not inferred"});
  if (domain.empty() && opset < oldest_opset)
    return because({"operators below opset ", oldest_opset, " are not inferred, and the model imports opset ", opset});
  if (opset > standard->newest_version)
    return because({describe_opset(domain, opset), " is newer than this library, so its operators are not inferred"});
  if (domain.empty() && was_experimental(name))
    return because({"operator ", quote(name), " is no longer part of ONNX, so it is not inferred"});
  return std::nullopt;
}

}  // namespace lookup

ONNXDET_API const OperatorLibrary& standard_operators() {
  // Never destroyed, so that a static object may use a builder to the end.
  static const OperatorLibrary& library =
      *new OperatorLibrary(OperatorLibrary::of_tables(all_signatures(), rule_families));
  return library;
}

ONNXDET_API const OperatorDefinition* find_standard(std::string_view name) {
  for (const StandardDomain& domain : standard_domains) {
    if (const SharedDefinition* found = standard_operators().find(domain.name, name)) return found->get();
  }
  return nullptr;
}

ONNXDET_API const Traits& standard_traits(const OperatorData& op) {
  static constexpr Traits usual;
  const OperatorDefinition* definition = find_standard(op.name);
  return definition != nullptr && is_operator(op, "", op.name) ? definition->traits : usual;
}

ONNXDET_API FoundOperator find_operator(const OperatorLibrary& more, std::string_view domain, std::string_view name,
                                        int opset) {
  if (const SharedDefinition* given = more.find(domain, name)) {
    if (const Signature* signature = (*given)->signature_at(opset)) return {given->get(), signature};
  }
  if (find_standard_domain(domain) == nullptr) {
    // A later release of the runtime may have it, so a file may hold it.
    if (const std::optional<std::string> absence = more.describe_absence(domain, name))
      return {.why_unknown = Error(ErrorCode::UnknownOperator, *absence)};
  }
  if (std::optional<Error> reason = lookup::why_unknown(domain, name, opset)) return {.why_unknown = std::move(reason)};
  const Signature& signature = require_signature(name, opset);
  if (signature.domain != domain)
    fail(ErrorCode::UnknownOperator, {name, " is in domain ", quote(signature.domain), ", not ", quote(domain)});
  return {standard_operators().find(domain, name)->get(), &signature};
}

}  // namespace onnxdet::inline v1::detail
