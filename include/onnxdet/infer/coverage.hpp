// The operators that a valid file may hold although no standard rule covers them.
#pragma once

#include <optional>
#include <string_view>

#include "onnxdet/base/error.hpp"

namespace onnxdet::inline v1::detail {

/// Nothing if the operator is to be looked up among the standard signatures.
ONNXDET_API std::optional<Error> why_not_inferred(std::string_view domain, std::string_view name, int opset);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/coverage.ipp"
#endif
