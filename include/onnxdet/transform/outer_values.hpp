// Declares, in the subgraph of a custom operator, the values that it reads from outside.
//
// If, Loop and Scan hand their subgraphs the types of outer values. An operator such as onnxruntime's BeamSearch does
// not, and the model loads only if the subgraph has a `value_info` entry for each. Such an entry is tied to its value
// by the name alone, so edits lose it, and this is a transform's last step.
#pragma once

#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1::detail {

/// Whether its operator is neither in one of ONNX's own domains nor a function of the model.
ONNXDET_API bool is_custom_node(const ModelData& model, NodeId node);

/// A type is the inferred one, or else the one that such an entry of `source` gives the name.
ONNXDET_API Model with_outer_values_declared(const Model& model, const OperatorLibrary& operators,
                                             const ModelData* source = nullptr);

/// The same, but only if `source` has such an entry. Otherwise its operators do without.
ONNXDET_API Model with_outer_values_declared_as_in(const ModelData& source, const Model& model,
                                                   const OperatorLibrary& operators);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/outer_values.ipp"
#endif
