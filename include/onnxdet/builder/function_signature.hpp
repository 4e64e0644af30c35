// What a function takes, and what it is called.
#pragma once

#include <string>
#include <vector>

#include "onnxdet/core/attribute.hpp"
#include "onnxdet/core/type.hpp"

namespace onnxdet::inline v1 {

/// One input of a function.
struct FunctionInput {
  std::string name;
  /// An argument must have this element type, rank and fixed sizes. The symbols are the function's own.
  Type type;
  /// A call may leave it out, if the body passes it only to optional inputs.
  bool optional = false;
};

/// What a function is called, and what it takes.
struct FunctionSignature {
  std::string name;
  std::string domain = "local";
  std::vector<FunctionInput> inputs{};
  /// Those that a call may leave out, with their defaults.
  std::vector<Attribute> attributes{};
  /// Those that each call must give. The values are examples, with which the body is checked.
  std::vector<Attribute> required_attributes{};
  std::string doc{};
};

}  // namespace onnxdet::inline v1
