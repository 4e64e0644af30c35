// Runs the rules over whole graphs: through subgraphs, and through the body of each function call.
//
// It changes nothing in the model. What it learns of a value stays in a table beside it, and is overwritten when a body
// is inferred again, for another step of a loop or another call of a function.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "onnxdet/infer/context.hpp"
#include "onnxdet/infer/finding.hpp"
#include "onnxdet/infer/registered_operator.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

struct InferredModel {
  TypePool types;
  Table<ValueId, TypeId> value_types;  ///< Meaningful in the main graph and its subgraphs.
  Table<GraphId, std::vector<NodeId>> sorted_nodes;
  std::vector<Finding> findings;
};

ONNXDET_API InferredModel infer_model(const ModelData& model, RegisteredOperators custom);

/// The outputs of one call of `model.functions[function]`. A fault in its body is thrown.
ONNXDET_API std::vector<OutputFacts> infer_call(const ModelData& model, std::size_t function,
                                                std::span<const InputFacts> inputs,
                                                std::span<const Attribute> attributes, RegisteredOperators custom);

/// "node 'mul_3' (Mul)", or "the Mul that produces 'y'" if it has no name.
ONNXDET_API std::string describe_node(const ModelData& model, NodeId node);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/driver.ipp"
#endif
