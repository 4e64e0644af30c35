// What `to_float16` and the quantizers return, and the nodes that their user keeps out of it.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "onnxdet/ir/walk.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// A node that stays in float, or whose weight does.
struct KeptInFloat {
  std::string op;
  std::string value;  ///< The node's first output, or the weight.
  std::string reason;
};

inline void append_text(std::string& out, const KeptInFloat& kept) {
  out += detail::text({detail::quote(kept.value), " (", escape_text(kept.op), "): ", kept.reason});
}

/// The model in less precision, and what was left as it was.
struct PrecisionResult {
  Model model;
  std::size_t converted = 0;  ///< The nodes that now compute in float16 or in integers, or the quantized weights.
  std::vector<KeptInFloat> kept{};
  std::vector<std::string> notes{};  ///< What a user of the result should know, a sentence each.
};

namespace detail {

/// The nodes and weights that an option `keep` names. A node goes by its own name or by that of an output, and stands
/// for its subgraphs too.
struct Named {
  Named(const ModelData& model, std::span<const std::string> names) {
    HashMap<std::string_view, bool> is_found;
    for (const std::string& name : names) is_found[name] = false;
    const auto is_named = [&](Name name) {
      bool* found = is_found.find(name.view());
      return found != nullptr && (*found = true);
    };
    for (const GraphId graph : names.empty() ? std::vector<GraphId>() : graphs_under(model, model.main)) {
      for (const ValueId value : values_of(model, graph)) {
        if (is_named(model.values[value].name)) values.insert(value);
      }
      for (const NodeId node : model.graphs[graph].nodes) {
        bool is_meant = is_named(model.nodes[node].name);
        for (const ValueId output : model.outputs_of(node)) is_meant = is_meant || values.contains(output);
        for (const NodeId inner : is_meant ? nodes_within(model, node) : std::vector<NodeId>()) nodes.insert(inner);
      }
    }
    for (const std::string& name : names) {
      if (!is_found[name])
        fail(ErrorCode::InvalidName,
             {"cannot keep ", quote(name), ": the model, with its functions inlined, has no such node or value"});
    }
  }

  HashSet<NodeId> nodes;
  HashSet<ValueId> values;
};

}  // namespace detail
}  // namespace onnxdet::inline v1
