// The families of shape rules. Each is defined in the .ipp of its name.
#pragma once

#include <span>
#include <string_view>

#include "onnxdet/infer/context.hpp"

namespace onnxdet::inline v1::detail {

using Rule = void (*)(InferenceContext& node);

struct RuleEntry {
  std::string_view name;
  Rule rule;
};

using RuleTable = std::span<const RuleEntry>;

ONNXDET_API RuleTable control_flow_rules();

inline constexpr RuleTable (*rule_families[])() = {
    control_flow_rules,
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/rules/control_flow.ipp"
#endif
