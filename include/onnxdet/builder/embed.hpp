// Uses an existing model as a part of a new one.
#pragma once

#include <string_view>

#include "onnxdet/builder/lifecycle.hpp"

namespace onnxdet::inline v1 {

/// Adds the nodes and weights of `model` in a new scope, and returns its outputs.
///
/// `inputs` go with `model.inputs()`; one that has a default may be `absent`. The model's functions are inlined, it is
/// converted to the builder's opsets, and its types are inferred anew from those of `inputs`. Its names become hints.
ONNXDET_API Values embed(GraphBuilder& builder, std::string_view scope, const Model& model,
                         const ListView<Slot>& inputs, SourceLocation location = SourceLocation::current());

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/embed.ipp"
#endif
