// An operator of the user's own.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "onnxdet/infer/context.hpp"

namespace onnxdet::inline v1 {

/// An operator of your own. Its nodes are checked and inferred like those of a standard operator.
struct CustomOperator {
  std::string domain;
  std::string name;
  std::vector<Parameter> inputs{};
  std::vector<Parameter> outputs{};
  std::vector<AttributeSpec> attributes{};
  /// Must depend on its argument alone. Without a rule, outputs must be declared.
  std::function<void(InferenceContext&)> rule{};
};

}  // namespace onnxdet::inline v1
