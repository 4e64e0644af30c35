// Finds the shape rule of a standard operator: one function serves all its versions.
#pragma once

#include <string_view>

#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {

/// Null if the operator has none.
inline Rule find_rule(std::string_view name) {
  for (const auto family : rule_families) {
    for (const RuleEntry& entry : family()) {
      if (entry.name == name) return entry.rule;
    }
  }
  return nullptr;
}

}  // namespace onnxdet::inline v1::detail
