#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/edit/descriptions.hpp"
#include "onnxdet/edit/replace.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API Replacer::Replacer(ModelEditor& editor, const ModelState& source, std::span<const NodeId> new_nodes)
    : editor_(editor),
      model_(editor.model()),
      source_(source),
      ranks_(source.flow().node_ranks),
      last_search_(model_.nodes.size(), 0) {
  ranks_.resize(model_.nodes.size(), 0xFFFFFFFF);  // The nodes of a new subgraph keep this, and are always searched.
  for (const NodeId node : new_nodes) {
    std::uint32_t rank = 0;
    for (const ValueId read : reads_of(model_, node)) rank = std::max(rank, rank_of(read));
    ranks_[node] = rank;
  }
}

ONNXDET_API std::uint32_t Replacer::rank_of(ValueId value) const {
  if (index_of(value) < source_.data.values.size()) return source_.flow().value_ranks[value];
  const NodeId producer = model_.values[value].producer;
  return producer == NodeId::none ? 0 : ranks_[producer];
}

ONNXDET_API void Replacer::add(ValueId value, ValueId replacement, bool may_take_name, SourceLocation location) {
  if (value != replacement) plans_.push_back({value, replacement, may_take_name, location});
}

ONNXDET_API void Replacer::plan() {
  follow_chains();
  for (std::size_t i = 0; i < plans_.size(); ++i) find_kept(plans_[i], static_cast<std::uint32_t>(i + 1));
}

/// Where `a` is replaced by `b` and `b` by `c`, `a` is replaced by `c`.
ONNXDET_API void Replacer::follow_chains() {
  HashMap<ValueId, Plan*> plan_of;
  for (Plan& plan : plans_) plan_of[plan.value] = &plan;
  std::vector<Plan*> chain;
  for (Plan& first : plans_) {
    chain.assign({&first});
    while (Plan* const* next = plan_of.find(chain.back()->replacement)) {
      chain.push_back(*next);
      if (chain.size() <= plans_.size()) continue;
      fail_at((*next)->location, ErrorCode::InvalidValue,
              {"the replacements form a cycle through ", quote(model_.values[(*next)->value].name)});
    }
    for (Plan* plan : chain) plan->replacement = chain.back()->replacement;
  }
}

ONNXDET_API void Replacer::find_kept(Plan& plan, std::uint32_t search) {
  std::vector<NodeId> pending;
  const auto visit = [&](NodeId node) {
    if (node != NodeId::none && ranks_[node] >= rank_of(plan.value) &&
        std::exchange(last_search_[node], search) != search)
      pending.push_back(node);
  };
  for (visit(model_.values[plan.replacement].producer); !pending.empty();) {
    const NodeId node = pending.back();
    pending.pop_back();
    const std::span<const ValueId> inputs = model_.inputs_of(node);
    for (std::uint32_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == plan.value) {
        plan.kept.push_back({node, i});
      } else if (inputs[i] != ValueId::none) {
        visit(model_.values[inputs[i]].producer);
      }
    }
    for (const GraphId subgraph : subgraphs_of(model_, node)) {
      for (const NodeId inner : model_.graphs[subgraph].nodes) visit(inner);
    }
  }
}

ONNXDET_API std::vector<ValueId> Replacer::carry_out(Reinference& reinference) {
  std::vector<ValueId> leftovers;
  // Those first whose replacement takes over the name, so that the others find it there.
  for (const bool takes_name : {true, false}) {
    for (const Plan& plan : plans_) {
      if (plan.may_take_name == takes_name) carry_out(plan, reinference, leftovers);
    }
  }
  return leftovers;
}

ONNXDET_API void Replacer::carry_out(const Plan& plan, Reinference& reinference, std::vector<ValueId>& leftovers) {
  const ValueId value = plan.value;
  const ValueId replacement = editor_.resolve(plan.replacement);
  const bool is_input = model_.values[value].kind == ValueKind::Input;
  HashSet<CompoundKey<NodeId, std::uint32_t>> kept;
  for (const Use use : plan.kept) kept.insert({use.node, use.index});
  reinference.note_replacement(value, replacement, plan.location);

  // An input cannot give its definition away, so its readers move. Any other value keeps them, and is defined anew.
  const ValueId old_definition = is_input ? value : editor_.split_off(value);
  for (const Use use : editor_.uses_of(value)) {
    const bool stays = kept.contains({use.node, use.index});
    if (stays != is_input) editor_.set_input(use, stays ? old_definition : replacement);
    reinference.touch(use.node, plan.location);
  }
  leftovers.insert(leftovers.end(), {old_definition, replacement});
  if (is_input) return;
  reinference.note_split(value, old_definition, plan.location);

  const ValueData& data = model_.values[replacement];
  if (plan.may_take_name && replacement == plan.replacement && data.kind != ValueKind::Input &&
      data.graph == model_.values[value].graph && !editor_.is_output(replacement)) {
    if (const NotesId notes = data.notes; notes != NotesId::none)
      merge_notes(editor_.notes(value), model_.notes[notes]);
    editor_.define_as(value, replacement);
  } else {
    editor_.replace(value, replacement);
  }
  leftovers.push_back(value);
  reinference.touch(value, plan.location);
}

ONNXDET_API void Replacer::retire_inputs() {
  for (const Plan& plan : plans_) {
    const ValueData input = model_.values[plan.value];
    if (input.kind != ValueKind::Input || input.graph != model_.main || editor_.is_used(plan.value)) continue;
    editor_.split_off(plan.value);
    const bool is_free = editor_.resolve(plan.replacement) == plan.replacement && !editor_.is_output(plan.replacement);
    if (plan.may_take_name && is_free) editor_.rename(plan.replacement, input.name);
  }
}

}  // namespace onnxdet::inline v1::detail
