// Bounds the work of inference, which nested loops and calls could make exponential.
//
// The budget is a number of passes over the model. Calls whose arguments differ must each be inferred, however, so each
// call that the file spells out earns a few passes over each function that it reaches. That is at most quadratic in the
// file's size, and is capped by the number of nodes that inlining may make.
#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

class VisitBudget {
 public:
  explicit VisitBudget(const ModelData& model) : model_(model) {}

  /// Starts afresh, for the model as large as it is now.
  void refill() {
    for (; counted_ < model_.nodes.size(); ++counted_) one_pass_ += cost_of(NodeId{counted_});
    left_ = limits::inference_passes * one_pass_;
    ceiling_ = left_ + limits::inlined_nodes;
  }

  /// For a function's body whose nodes together cost `body_cost`.
  void earn(std::uint64_t body_cost) {
    constexpr std::uint64_t passes = 4;  // The body may hold a loop, and the call may be in one.
    left_ = std::min(left_ + passes * body_cost, ceiling_);
  }

  /// Whether there was enough left to visit `node`.
  bool spend_on(NodeId node) {
    const std::uint64_t cost = cost_of(node);
    if (cost > left_) return false;
    left_ -= cost;
    ceiling_ -= cost;
    return true;
  }

  /// A node with thousands of inputs or list items counts as many.
  std::uint64_t cost_of(NodeId node) const {
    std::uint64_t size = model_.inputs_of(node).size() + model_.outputs_of(node).size();
    for (const Attribute& attribute : model_.attributes_of(node)) {
      size += attribute.kind() == AttributeKind::Floats ? 1 : item_count(attribute);  // Those are weights.
    }
    return 1 + size / 16;
  }

 private:
  const ModelData& model_;
  std::uint32_t counted_ = 0;      ///< The nodes that `one_pass_` covers.
  std::uint64_t one_pass_ = 4096;  ///< A small model is counted as larger than it is.
  std::uint64_t left_ = 0;
  std::uint64_t ceiling_ = 0;  ///< The most that may still be spent, whatever is earned.
};

}  // namespace onnxdet::inline v1::detail
