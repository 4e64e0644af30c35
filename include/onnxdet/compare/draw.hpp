// A model as a Graphviz drawing.
#pragma once

#include <string>

#include "onnxdet/compare/diff.hpp"
#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// DOT with scopes, subgraphs and functions as clusters, and types on the edges. A node's scope is its name up to the
/// last `/`.
ONNXDET_API std::string to_dot(const Model& model, const OperatorLibrary& operators = {});

/// Draws `second` with what was added in green and what was changed in amber, and what only `first` has in red.
ONNXDET_API std::string to_dot(const Model& first, const Model& second, const DiffOptions& options = {},
                               const OperatorLibrary& operators = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/compare/draw.ipp"
#endif
