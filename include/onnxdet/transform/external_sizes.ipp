#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "onnxdet/infer/finding_log.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/transform/external_sizes.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::vector<Finding> find_external_sizes(const ModelData& model) {
  std::vector<Finding> findings;
  const auto inspect = [&](NodeId node) {
    const OperatorData& op = model.operator_of(node);
    const OperatorDefinition* definition = canonical_domain(op.domain).empty() ? find_standard(op.name) : nullptr;
    const std::span<const ValueId> inputs = model.inputs_of(node);
    for (std::size_t i = 0; definition != nullptr && i < inputs.size(); ++i) {
      if (inputs[i] == ValueId::none || !definition->traits.size_inputs.contains(i)) continue;
      const std::optional<Tensor> held = constant_of(model, inputs[i]);
      if (!held || !is_external_data(*held)) continue;
      findings.push_back(
          finding_at(model, node, Severity::Error,
                     {ErrorCode::InvalidModel,
                      text({"input ", i, ", ", quote(model.values[inputs[i]].name),
                            ", decides a shape but lies in external data, where onnx and onnxruntime cannot read it",
                            "; saving the model anew, as `onnxdet infer` does, mends that"})}));
    }
  };
  std::vector<GraphId> roots{model.main};
  for (const FunctionData& function : model.functions) roots.push_back(function.body);
  for (const GraphId root : roots) {
    for (const GraphId graph : graphs_under(model, root)) {
      for (const NodeId node : model.graphs[graph].nodes) inspect(node);
    }
  }
  return findings;
}

}  // namespace onnxdet::inline v1::detail
