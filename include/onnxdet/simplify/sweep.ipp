#pragma once

#include <optional>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/simplify/layout.hpp"
#include "onnxdet/simplify/sweep.hpp"

namespace onnxdet::inline v1::detail {
namespace sweeping {

using RowsByOperator = HashMap<std::string_view, std::vector<RewriteRow>>;

inline std::span<const RewriteRow> rows_for(std::string_view op) {
  // Never destroyed, so that a static object may simplify to the end.
  static const RowsByOperator& all = *new RowsByOperator([] {
    RowsByOperator rows;
    for (const auto table : rewrite_tables) {
      for (const RewriteRow& row : table()) rows[row.op].push_back(row);
    }
    return rows;
  }());
  const std::vector<RewriteRow>* rows = all.find(op);
  return rows != nullptr ? std::span<const RewriteRow>(*rows) : std::span<const RewriteRow>();
}

}  // namespace sweeping

ONNXDET_API std::vector<GraphId> plain_graphs(const ModelData& model) {
  std::vector<GraphId> graphs = roots_of(model);
  for (std::size_t i = 0; i < graphs.size(); ++i) {
    for (const NodeId node : model.graphs[graphs[i]].nodes) {
      if (!standard_traits(model.operator_of(node)).plain_subgraphs) continue;
      for (const GraphId subgraph : subgraphs_of(model, node)) graphs.push_back(subgraph);
    }
  }
  return graphs;
}

ONNXDET_API Sweep::Sweep(Rewriter& rewriter, Tally& tally)
    : rewriter_(rewriter), tally_(tally), folder_(rewriter), duplicates_(rewriter), shape_code_(rewriter) {}

ONNXDET_API bool Sweep::rewrite(NodeId id) {
  using enum RewriteKind;
  const std::optional<Operation> operation = rewriter_.operation(id);
  if (!operation) return tally_.attempt(tally_.allows(Sizes) ? Sizes : Folding, [&] { return folder_.mend_range(id); });
  const Operation& node = *operation;
  if (node.output() == ValueId::none) return false;
  if (node.name == "Constant") {
    return tally_.attempt(Initializers, [&] { return folder_.make_initializer(node); }) ||
           tally_.attempt(EqualWeights, [&] { return duplicates_.merge_constant(node.output()); });
  }
  const auto apply_rows = [&](bool no_ops) {
    const std::span<const RewriteRow> rows = sweeping::rows_for(node.name);
    return any_of(rows, [&](const RewriteRow& row) {
      return (row.kind == NoOps) == no_ops && tally_.attempt(row.kind, [&] { return row.apply(rewriter_, node); });
    });
  };
  const auto is_constant = [&](ValueId input) { return input == ValueId::none || rewriter_.known.constant(input); };
  const bool reads_constants = all_of(node.inputs, is_constant);
  // No-ops come first, so that a weight behind one keeps its name.
  return apply_rows(true) ||
         tally_.attempt(reads_constants ? Folding : Sizes, [&] { return folder_.take_known(node); }) ||
         (reads_constants && tally_.attempt(Folding, [&] { return folder_.fold(node); })) ||
         tally_.attempt(Sizes, [&] { return shape_code_.rebuild(node); }) || apply_rows(false) ||
         tally_.attempt(Duplicates, [&] { return duplicates_.merge_node(node); });
}

ONNXDET_API void Sweep::merge_constants(const std::vector<ValueId>& values) {
  for (const ValueId value : values)
    tally_.attempt(RewriteKind::EqualWeights, [&] { return duplicates_.merge_constant(value); });
}

ONNXDET_API void Sweep::run(GraphId graph) {
  const ModelData& model = rewriter_.model;
  rewriter_.enter(graph);
  // Every rewrite may need a list of integers.
  if (!rewriter_.can_hold(DataType::Int64)) return rewriter_.leave();
  merge_constants(std::vector(model.graphs[graph].initializers));
  for (const ValueId input : model.graphs[graph].inputs) shape_code_.note(input);

  std::vector<NodeId> pending(model.graphs[graph].nodes.rbegin(), model.graphs[graph].nodes.rend());
  std::vector<NodeId> order;
  while (!pending.empty()) {
    const NodeId node = pending.back();
    if (!rewriter_.editor.is_erased(node)) {
      rewriter_.known.infer(node);
      if (rewrite(node)) {
        const std::vector<NodeId> added = rewriter_.take_new_nodes();
        pending.insert(pending.end(), added.rbegin(), added.rend());
        merge_constants(rewriter_.take_new_initializers());
        continue;
      }
      run_subgraphs(node);
      rewriter_.place(node);
      order.push_back(node);
      for (const ValueId output : model.outputs_of(node)) shape_code_.note(output);
    }
    pending.pop_back();
  }
  erase_where(order, [&](NodeId node) { return rewriter_.editor.is_erased(node); });
  if (tally_.allows(RewriteKind::Layout)) order = move_transposes(rewriter_, tally_, std::move(order));
  rewriter_.editor.set_nodes(graph, order);
  rewriter_.known.reorder(graph, std::move(order));
  rewriter_.leave();
}

ONNXDET_API void Sweep::run_subgraphs(NodeId node) {
  const ModelData& model = rewriter_.model;
  if (!standard_traits(model.operator_of(node)).plain_subgraphs) return;
  const bool has_settled = rewriter_.known.has_settled(node);
  for (const GraphId subgraph : subgraphs_of(model, node)) {
    if (!has_settled) {
      for (const ValueId input : model.graphs[subgraph].inputs) rewriter_.known.reread(input);
    }
    run(subgraph);
  }
}

}  // namespace onnxdet::inline v1::detail
