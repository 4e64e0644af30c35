#pragma once

#include <algorithm>

#include "onnxdet/schema/generated/signatures.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API const StandardDomain* find_standard_domain(std::string_view domain) {
  for (const StandardDomain& standard : standard_domains) {
    if (standard.name == domain) return &standard;
  }
  return nullptr;
}

ONNXDET_API std::span<const Signature> all_signatures() { return signatures::table; }

ONNXDET_API std::span<const Signature> versions_of(std::string_view name) {
  const Signature* const end = std::end(signatures::table);
  const Signature* first =
      std::partition_point(std::begin(signatures::table), end, [&](const Signature& s) { return s.name < name; });
  const Signature* last = first;
  while (last != end && last->name == name) ++last;
  return {first, last};
}

ONNXDET_API const Signature* find_signature(std::string_view name, int opset) {
  const Signature* found = nullptr;
  for (const Signature& signature : versions_of(name)) {
    if (signature.since <= opset) found = &signature;
  }
  return found;
}

ONNXDET_API const Signature& require_signature(std::string_view name, int opset) {
  const Signature* found = find_signature(name, opset);
  if (found != nullptr && !found->deprecated) return *found;
  const std::span<const Signature> versions = versions_of(name);
  if (versions.empty()) {
    NearestWord nearest(name);
    for (const Signature& signature : all_signatures()) nearest.consider(signature.name);
    fail(ErrorCode::UnknownOperator, {"ONNX has no operator ", quote(name), nearest.suggestion()});
  }
  const std::string_view domain = versions.front().domain;
  for (const Signature& later : versions) {
    if (later.since > opset && !later.deprecated) {
      fail(ErrorCode::UnsupportedOpset,
           {name, " is not in ", describe_opset(domain, opset), ": it needs ", describe_opset(domain, later.since)});
    }
  }
  fail(ErrorCode::UnsupportedOpset, {name, " is not in ", describe_opset(domain, opset), ": it is deprecated from ",
                                     describe_opset(domain, versions.back().since)});
}

ONNXDET_API std::string describe_opset(std::string_view domain, int version) {
  std::string out = domain.empty() ? "opset" : "";
  append_escaped(out, domain, '\'');
  return text({out, " ", version});
}

}  // namespace onnxdet::inline v1::detail
