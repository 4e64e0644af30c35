// Conversions to and from ONNX's protobuf classes.
//
// `to_proto` parses what the canonical writer wrote, so it cannot disagree with a saved file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/model/model.hpp"
#include "onnxdet/proto/classes.hpp"

namespace onnxdet::inline v1 {

/// The same thing as one of ONNX's protobuf classes, with all data inline.
ONNXDET_API detail::pb::ModelProto to_proto(const Model& model);
ONNXDET_API detail::pb::TypeProto to_proto(const Type& type);
ONNXDET_API detail::pb::TensorProto to_proto(const Tensor& tensor, std::string_view name = {});
ONNXDET_API detail::pb::SparseTensorProto to_proto(const SparseTensor& tensor, std::string_view name = {});
/// An error for a subgraph, which exists only within its model.
ONNXDET_API detail::pb::AttributeProto to_proto(const Attribute& attribute);

/// The model as it is, like `load`. Move the proto in to spare a copy of its weights. External data needs the `folder`
/// that its locations start from.
ONNXDET_API Model from_proto(detail::pb::ModelProto model,
                             const std::optional<std::filesystem::path>& folder = std::nullopt);
/// A negative size becomes `Dim::unknown()`. An error for an opaque or incomplete type.
ONNXDET_API Type from_proto(const detail::pb::TypeProto& type);
/// The data alone, without the name and doc string. It may be typed, raw or external.
ONNXDET_API Tensor from_proto(detail::pb::TensorProto tensor,
                              const std::optional<std::filesystem::path>& folder = std::nullopt);
ONNXDET_API SparseTensor from_proto(detail::pb::SparseTensorProto tensor,
                                    const std::optional<std::filesystem::path>& folder = std::nullopt);
/// An error for a subgraph.
ONNXDET_API Attribute from_proto(detail::pb::AttributeProto attribute);

/// Every name of a value or a node in the graph and its subgraphs, sorted, each once: what to `reserve`.
ONNXDET_API std::vector<std::string> names_in(const detail::pb::GraphProto& graph);

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/proto/convert.ipp"
#endif
