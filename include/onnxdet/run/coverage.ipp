#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/finding_log.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/model/state.hpp"
#include "onnxdet/numbers/agreement.hpp"
#include "onnxdet/run/coverage.hpp"
#include "onnxdet/transform/inference.hpp"

namespace onnxdet::inline v1::detail {
namespace coverages {

/// The subgraphs that a probe can see into.
inline void add_subgraphs(const Model& model, const GraphView& graph, std::vector<GraphId>& all) {
  for (const NodeView& node : graph.nodes()) {
    if (!is_control_flow(model, node)) continue;
    for (const GraphView& subgraph : node.subgraphs()) {
      all.push_back(id_of(subgraph));
      add_subgraphs(model, subgraph, all);
    }
  }
}

inline bool is_changed(const Structure& ours, const Structure& theirs, const Matching& matching, std::uint32_t record) {
  const std::uint32_t partner = matching.in_second(record);
  const Record& own = ours.records[record];
  // Whether its readers get the same without it is judged at them.
  if (partner == no_record && own.is_node() && is_operator(ours.model.operator_of(own.node()), "", "Identity"))
    return false;
  if (partner == no_record || own.operation != theirs.records[partner].operation) return true;
  const std::span<const Source> a = ours.operands_of(record);
  const std::span<const Source> b = theirs.operands_of(partner);
  for (std::size_t slot = 0; slot < std::max(a.size(), b.size()); ++slot) {
    const Source x = operand_at(a, slot);
    const Source y = operand_at(b, slot);
    if (matching.is_rewired(x, y)) return true;
    if (x.is_weight() && y.is_weight() && ours.weights[x.slot].tensor != theirs.weights[y.slot].tensor) return true;
  }
  return false;
}

}  // namespace coverages

ONNXDET_API Coverage::Coverage(const Model& model, RuntimeOptions runtime)
    : model_(model), runtime_(std::move(runtime)) {
  std::vector<GraphId> subgraphs;
  coverages::add_subgraphs(model, model.graph(), subgraphs);
  if (subgraphs.empty()) return;
  ModelEditor editor(model.data());
  editor.set_ir_version(std::max<std::int64_t>(model.ir_version(), ir_with_plain_weights));
  for (const GraphId graph : subgraphs) {
    const Name name = editor.fresh_name("has_run");
    editor.define_as_constant(editor.add_value(name, nullptr), graph, Tensor::scalar(1.0F));
    markers_.emplace_back(graph, name.view());
  }
  marked_.emplace(std::move(editor).commit());
}

ONNXDET_API void Coverage::add_run(const NamedData& inputs, const NamedData& results) {
  bool has_any = false;
  for (const ValueView& output : model_.graph().outputs()) {
    if (markers_.empty() && outputs_with_numbers_.contains(id_of(output))) continue;
    if (count_non_finite(results.at(output.name())).others == 0) continue;
    outputs_with_numbers_.insert(id_of(output));
    has_any = true;
  }
  if (!has_any || markers_.empty()) return;
  if (!probe_) {
    std::vector<std::string> names{model_.graph().outputs().front().name()};
    for (const auto& [graph, name] : markers_) names.push_back(name);
    probe_.emplace(*marked_, std::move(names), runtime_);
  }
  const NamedData seen = probe_->run(inputs);
  const std::size_t before = markers_.size();
  erase_where(markers_, [&](const auto& marker) { return !seen.at(marker.second).elements().empty(); });
  // A loop that is known to run need not be stepped through again.
  if (markers_.size() != before) probe_.reset();
}

/// The records that the outputs need: all that any input could test, or those that were tested.
ONNXDET_API std::vector<bool> Coverage::reached_records(const Structure& structure, bool only_tested) const {
  HashSet<GraphId> left_out;
  Inference inference(model_);
  for (const NodeView& node : model_.nodes("If")) {
    const std::optional<Tensor> condition = inference.constant(node.input(0));
    if (condition && condition->element_count() == 1)
      left_out.insert(id_of(node.subgraph(integers_of(*condition).front() != 0 ? "else_branch" : "then_branch")));
  }
  for (const auto& [graph, name] : markers_) {
    if (only_tested) left_out.insert(graph);
  }
  const std::uint32_t end = structure.bodies[0].end;
  std::vector<bool> reached(structure.records.size());
  reached[end] = true;
  for (std::uint32_t record = end + 1; record-- > 0;) {
    if (!reached[record]) continue;
    for (const Source& operand : structure.operands_of(record)) {
      const bool counts = record != end || !only_tested || outputs_with_numbers_.contains(operand.value);
      if (counts && operand.record != no_record) reached[operand.record] = true;
    }
    if (!structure.records[record].is_node()) continue;
    for (const GraphId subgraph : subgraphs_of(structure.model, structure.records[record].node()))
      reached[structure.ends[subgraph]] = !left_out.contains(subgraph);
  }
  return reached;
}

ONNXDET_API std::optional<std::string> Coverage::untested_difference(const Model& other) const {
  const auto held_numbers = [&](const ValueView& output) { return outputs_with_numbers_.contains(id_of(output)); };
  if (markers_.empty() && all_of(model_.graph().outputs(), held_numbers)) return std::nullopt;
  const Structure ours(model_.data());
  const Structure theirs(other.data());
  const Matching matching = match(ours, theirs);
  const std::vector<bool> needed = reached_records(ours, false);
  const std::vector<bool> tested = reached_records(ours, true);
  for (std::uint32_t i = 0; i < ours.records.size(); ++i) {
    const Record& record = ours.records[i];
    if (!needed[i] || tested[i] || record.kind == Record::Kind::Start) continue;
    if (!coverages::is_changed(ours, theirs, matching, i)) continue;
    if (record.is_node()) return describe_node(ours.model, record.node());
    return "a subgraph of " + describe_node(ours.model, state_of(model_.graph()).nesting().holder(record.graph()));
  }
  return std::nullopt;
}

}  // namespace onnxdet::inline v1::detail
