#pragma once

#include "onnxdet/infer/common.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API RuleTable control_flow_rules() { return {}; }

}  // namespace onnxdet::inline v1::detail
