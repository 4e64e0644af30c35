#pragma once

#include "onnxdet/base/hash.hpp"
#include "onnxdet/ir/functions.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API FunctionIndex::FunctionIndex(const ModelData& model) : model_(model) {
  const auto hash = [](const OperatorData& op) {
    return mix(mix(hash64(op.name), hash64(op.overload)), hash64(canonical_domain(op.domain)));
  };
  HashIndex index;
  const auto find = [&](const OperatorData& op) {
    return index.find(hash(op), [&](std::uint32_t i) {
      const OperatorData& defined = model.operators[model.functions[i].op];
      return defined.name.view() == op.name.view() && defined.overload.view() == op.overload.view() &&
             canonical_domain(defined.domain) == canonical_domain(op.domain);
    });
  };
  // Backwards, because of two functions with one name a runtime takes the last.
  for (std::size_t i = model.functions.size(); i-- > 0;) {
    const OperatorData& op = model.operators[model.functions[i].op];
    if (find(op) == HashIndex::missing) index.insert(hash(op), static_cast<std::uint32_t>(i));
  }
  for (const OperatorData& op : model.operators) by_operator_.add(find(op));
}

ONNXDET_API const Attribute* bind_reference(const Attribute& reference, const FunctionData& function,
                                            std::span<const Attribute> given) {
  const Attribute* bound = find_attribute(given, reference.reference());
  return bound != nullptr ? bound : find_attribute(function.attribute_defaults, reference.reference());
}

ONNXDET_API void check_call_arity(const ModelData& model, NodeId call, const FunctionData& function) {
  const GraphData& body = model.graphs[function.body];
  const NodeData& node = model.nodes[call];
  if (node.inputs.size <= body.inputs.size() && node.outputs.size <= body.outputs.size()) return;
  fail(ErrorCode::WrongArity,
       {"function ", quote(model.operators[function.op].name), " has ", body.inputs.size(), " inputs and ",
        body.outputs.size(), " outputs, but is called with ", node.inputs.size, " and ", node.outputs.size});
}

}  // namespace onnxdet::inline v1::detail
