// Moves a whole model to another opset, on the adapters that lower the typed operators.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// The same model at another version of a standard domain, up or down, subgraphs and functions included. Values and
/// nodes keep their names. A node that has no equivalent there is an error that names it.
ONNXDET_API Model convert_opset(const Model& model, int opset, std::string_view domain = "");

namespace detail {

/// Makes a name that the model does not have yet.
using NameSource = std::function<Name(std::string_view hint)>;

/// Converts some nodes of `graph` and their subgraphs between two versions of `domain`, and returns the nodes to list
/// in their place. Only the types that the values have are used, and literals become Constant nodes.
ONNXDET_API std::vector<NodeId> convert_nodes(ModelData& model, GraphId graph, std::span<const NodeId> nodes, int from,
                                              int to, const NameSource& new_name, std::string_view domain = "");

}  // namespace detail
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/convert.ipp"
#endif
