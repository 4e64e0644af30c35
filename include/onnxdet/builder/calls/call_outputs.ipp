#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/builder/calls/call_outputs.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::size_t implied_output_count(const Signature& signature, const Traits& traits,
                                             const NodeOutline& node) {
  const auto is_required = [](const ParameterView& output) { return output.arity != Arity::Optional; };
  const std::int64_t count =
      traits.output_count != nullptr
          ? traits.output_count(node)
          : std::max<std::int64_t>(std::count_if(signature.outputs.begin(), signature.outputs.end(), is_required), 1);
  if (count < 1) fail(ErrorCode::WrongArity, {"expected at least one output, but there would be ", count});
  return static_cast<std::size_t>(std::min<std::int64_t>(count, limits::call_outputs + 1));
}

ONNXDET_API std::optional<Error> why_no_output(const OperatorDefinition& definition, const NodeOutline& node,
                                               std::size_t output) {
  if (definition.traits.why_no_output != nullptr) {
    const std::string_view reason = definition.traits.why_no_output(node, output);
    if (!reason.empty()) return Error(ErrorCode::InvalidValue, std::string(reason));
  }
  // Where the opset lacks the whole operator, the nodes that stand in for it give every output.
  const Signature* in_force = definition.signature_at(node.opset);
  if (in_force == nullptr || output < in_force->outputs.size()) return std::nullopt;
  for (const Signature& later : definition.versions) {
    if (later.since <= node.opset || output >= later.outputs.size()) continue;
    return Error(ErrorCode::UnsupportedOpset,
                 text({"it needs ", describe_opset(later.domain, later.since), " or later, but the target is ",
                       describe_opset(later.domain, node.opset)}));
  }
  return std::nullopt;
}

ONNXDET_API bool is_droppable(const Signature& signature, const Traits& traits, const NodeOutline& node,
                              std::size_t output) {
  if (parameter_at(signature.outputs, output).arity != Arity::Optional) return false;
  return traits.needs_output == nullptr || !traits.needs_output(node, output);
}

}  // namespace onnxdet::inline v1::detail
