// What the targets that take a model share. An `Error` is a right answer to bad input; any other way out is a finding.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>

#include "onnxdet/load/load.hpp"
#include "onnxdet/proto/convert.hpp"
#include "onnxdet/transform/infer.hpp"

namespace fuzzing {

/// What `action` gives, or nothing if it refuses.
template <class Action>
auto unless_refused(const Action& action) -> std::optional<decltype(action())> {
  try {
    return action();
  } catch (const onnxdet::Error&) {
    return std::nullopt;
  }
}

inline std::optional<onnxdet::Model> model_in(const std::uint8_t* data, std::size_t size) {
  return unless_refused([&] { return onnxdet::deserialize({reinterpret_cast<const char*>(data), size}); });
}

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::cerr << "broken: " << property << '\n';
  std::abort();
}

/// The first error that `check` finds, or nothing.
inline std::optional<onnxdet::Finding> fault_of(const onnxdet::Model& model) {
  for (const onnxdet::Finding& finding : check(model)) {
    if (finding.severity == onnxdet::Severity::Error) return finding;
  }
  return std::nullopt;
}

/// `check` looks at a function's body on its own only if nothing calls it, and a transform may remove the last call.
inline bool has_a_faulty_body(const onnxdet::Model& model) {
  const onnx::ModelProto whole = to_proto(model);
  return std::ranges::any_of(whole.functions(), [&](const onnx::FunctionProto& function) {
    onnx::ModelProto alone;
    alone.set_ir_version(whole.ir_version());
    alone.mutable_graph()->set_name("empty");
    *alone.mutable_opset_import() = whole.opset_import();
    *alone.add_functions() = function;
    return fault_of(onnxdet::from_proto(alone)).has_value();
  });
}

/// A Reshape to another number of elements cannot run, but draws only a warning. Once it is simplified,
/// the contradiction may show as an error at one of its readers.
inline bool has_impossible_shapes(const onnxdet::Model& model) {
  return std::ranges::any_of(check(model), [](const onnxdet::Finding& finding) {
    return finding.code == onnxdet::ErrorCode::ShapeMismatch &&
           finding.message.find("cannot reshape") != std::string::npos;
  });
}

/// A call's declared type is no part of the function's body. Where it belongs to the result of an unknown operator, its
/// other readers in the body see it only after inlining, and it may not suit them.
inline bool may_hide_types(const onnxdet::Model& model) {
  return std::ranges::any_of(model.functions(), [](const onnxdet::FunctionView& function) {
    return std::ranges::any_of(function.body().outputs(), [](const onnxdet::ValueView& result) {
      const std::optional<onnxdet::NodeView> node = result.producer();
      return node && !node->domain().empty() && !node->function() && !result.users().empty();
    });
  });
}

/// For what a transform made of a sound model. It is checked as a user would get it: saved and loaded.
inline void require_sound(const onnxdet::Model& model, const char* property) {
  const std::optional<onnxdet::Finding> fault = fault_of(onnxdet::deserialize(model.serialize()));
  if (fault) std::cerr << *fault << '\n';
  require(!fault, property);
}

}  // namespace fuzzing
