#pragma once

#include "onnxdet/lower/target.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::optional<Error> TargetRules::past_opsets(std::string_view domain, int version) const {
  const int highest = imported_version(highest_opsets, canonical_domain(domain)).value_or(version);
  if (version <= highest) return std::nullopt;
  return Error(ErrorCode::UnsupportedByTarget,
               text({name, " takes ", describe_opset(canonical_domain(domain), highest), " at most, not ", version}));
}

ONNXDET_API std::optional<Error> TargetRules::past_ir_version(std::int64_t needed, Pieces what) const {
  if (needed <= highest_ir_version) return std::nullopt;
  return Error(ErrorCode::UnsupportedByTarget, text({text(what), " needs IR version ", needed, ", but ", name,
                                                     " takes ", highest_ir_version, " at most"}));
}

}  // namespace onnxdet::inline v1::detail
