// Finds the signatures of ONNX's own operators in the generated table.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "onnxdet/schema/signature.hpp"

namespace onnxdet::inline v1::detail {

struct StandardDomain {
  std::string_view name;
  int default_version;  ///< What a builder uses unless it is told otherwise. These never change.
  int newest_version;
};

inline constexpr StandardDomain standard_domains[] = {
    {"", 21, newest_opset}, {"ai.onnx.ml", 3, 5}, {"ai.onnx.preview", 1, 1}, {"ai.onnx.preview.training", 1, 1}};

/// Null for a custom domain. `domain` is canonical.
ONNXDET_API const StandardDomain* find_standard_domain(std::string_view domain);

/// By name and then by version. Of the versions before opset 7, only those still in force at 7 are here.
ONNXDET_API std::span<const Signature> all_signatures();

/// Every version of an operator, oldest first; empty if ONNX has none. No two standard domains share a name.
ONNXDET_API std::span<const Signature> versions_of(std::string_view name);

/// The version in force at `opset` of its domain, deprecated or not. Null if there is none.
ONNXDET_API const Signature* find_signature(std::string_view name, int opset);

/// As `find_signature`, but an operator that is unknown, too new or deprecated is an error that says what would work.
ONNXDET_API const Signature& require_signature(std::string_view name, int opset);

/// "opset 21" or "ai.onnx.ml 3"
ONNXDET_API std::string describe_opset(std::string_view domain, int version);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/schema/registry.ipp"
#endif
