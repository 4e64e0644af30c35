// Bounds the work of inference, which nested loops and calls could make exponential.
#pragma once

#include <cstdint>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

class VisitBudget {
 public:
  explicit VisitBudget(const ModelData& model) : model_(model) {
    // A small model may well call one function hundreds of times, so each is counted as larger than it is.
    std::uint64_t one_pass = 4096;
    for (std::uint32_t i = 0; i < model.nodes.size(); ++i) one_pass += cost_of(NodeId{i});
    left_ = limits::inference_passes * one_pass;
  }

  /// Whether there was enough left to visit `node`.
  bool spend_on(NodeId node) {
    const std::uint64_t cost = cost_of(node);
    if (cost > left_) return false;
    left_ -= cost;
    return true;
  }

 private:
  /// A node with thousands of inputs or list items counts as many.
  std::uint64_t cost_of(NodeId node) const {
    std::uint64_t size = model_.inputs_of(node).size() + model_.outputs_of(node).size();
    for (const Attribute& attribute : model_.attributes_of(node)) {
      ++size;
      if (attribute.is_reference()) continue;
      if (attribute.kind() == AttributeKind::Ints) size += attribute.as_ints().size();
      if (attribute.kind() == AttributeKind::Strings) size += attribute.as_strings().size();
    }
    return 1 + size / 16;
  }

  const ModelData& model_;
  std::uint64_t left_;
};

}  // namespace onnxdet::inline v1::detail
