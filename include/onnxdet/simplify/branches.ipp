// An If whose condition is known, and a sequence whose members are.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "onnxdet/simplify/rewrites.hpp"

namespace onnxdet::inline v1::detail {
namespace branches {

inline bool can_adopt(Rewriter& rewriter, const GraphData& branch, const Operation& node) {
  if (branch.outputs.size() != node.outputs.size()) return false;
  for (const ValueId output : branch.outputs) {
    // Without a type it may be an optional, which Identity takes only from opset 16.
    const Type* type = rewriter.known.type(output);
    if ((type == nullptr && rewriter.opset("") == 13) || !rewriter.can_add("Identity", type)) return false;
  }
  for (const ValueId weight : branch.initializers) {
    const ValueData& data = rewriter.model.values[weight];
    if (data.kind != ValueKind::Initializer || !rewriter.can_hold(rewriter.model.tensors[data.tensor].dtype()))
      return false;
  }
  return true;
}

/// The branch's nodes move out, and Identity nodes, which the sweep then removes, tie its outputs to the If's.
inline bool take_branch(Rewriter& rewriter, const Operation& node) {
  const std::optional<Tensor> condition = rewriter.known.constant(node.input());
  if (!condition || condition->element_count() != 1) return false;
  const Attribute* taken = node.attribute(element_bits(*condition).front() != 0 ? "then_branch" : "else_branch");
  const GraphId id = taken->subgraphs().front().id;
  const GraphData branch = rewriter.model.graphs[id];
  if (!can_adopt(rewriter, branch, node)) return false;

  ModelEditor& editor = rewriter.editor;
  editor.set_nodes(id, {});
  editor.set_outputs(id, {});
  for (const ValueId weight : branch.initializers) {
    rewriter.adopted_values.insert(weight);
    rewriter.define_constant(weight, Tensor(rewriter.model.tensors[rewriter.model.values[weight].tensor]));
  }
  for (const NodeId inner : branch.nodes) rewriter.adopt(inner);
  ValueId rest = ValueId::none;
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.output(i) == ValueId::none) continue;
    rest = editor.split_off(node.output(i));
    rewriter.add_node({"Identity", {branch.outputs[i]}}, {node.output(i)});
  }
  editor.erase_if_unused(rest);
  return true;
}

inline bool known_member(Rewriter& rewriter, const Operation& node) {
  const std::optional<Operation> made = rewriter.producer_of(node.input(), "SequenceConstruct");
  const std::optional<Integers> position = rewriter.known.integers(node.input(1));
  if (!made || !position || position->size() != 1) return false;
  const auto count = static_cast<std::int64_t>(made->inputs.size());
  if (position->front() < -count || position->front() >= count) return false;
  return rewriter.bypass(node, made->input(axis_from_front(position->front(), made->inputs.size())));
}

inline constexpr RewriteRow rows[] = {
    {"If", RewriteKind::Branches, take_branch},
    {"SequenceAt", RewriteKind::NoOps, known_member},
};

}  // namespace branches

ONNXDET_API RewriteTable branch_rewrites() { return branches::rows; }

}  // namespace onnxdet::inline v1::detail
