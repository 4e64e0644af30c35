#pragma once

#include <algorithm>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/sort.hpp"
#include "onnxdet/ir/functions.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API FunctionIndex::FunctionIndex(const ModelData& model) : model_(model) {
  const auto key = [](const OperatorData& op) {
    return CompoundKey(canonical_domain(op.domain), op.name.view(), op.overload.view());
  };
  // Of two functions with one name, a runtime takes the last.
  HashMap<CompoundKey<std::string_view, std::string_view, std::string_view>, std::size_t> positions;
  for (std::size_t i = 0; i < model.functions.size(); ++i) positions[key(model.operators[model.functions[i].op])] = i;
  for (const OperatorData& op : model.operators) {
    const std::size_t* position = positions.find(key(op));
    by_operator_.add(position != nullptr ? std::optional(*position) : std::nullopt);
  }
}

ONNXDET_API const Attribute* bind_reference(const Attribute& reference, const FunctionData& function,
                                            std::span<const Attribute> given) {
  const Attribute* bound = find_attribute(given, reference.reference());
  return bound != nullptr ? bound : find_attribute(function.attribute_defaults, reference.reference());
}

ONNXDET_API void sort_functions(ModelData& model) {
  sort_stably(model.functions, [&](const FunctionData& first, const FunctionData& second) {
    const OperatorData& a = model.operators[first.op];
    const OperatorData& b = model.operators[second.op];
    if (a.domain.view() != b.domain.view()) return a.domain.view() < b.domain.view();
    return a.name.view() != b.name.view() ? a.name.view() < b.name.view() : a.overload.view() < b.overload.view();
  });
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
