#pragma once

#include <algorithm>
#include <optional>
#include <tuple>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/compare/matching.hpp"
#include "onnxdet/run/flat_model.hpp"
#include "onnxdet/run/value_pairs.hpp"

namespace onnxdet::inline v1::detail {
namespace value_pairing {

class Pairer {
 public:
  Pairer(const Model& first, const Model& second) : first_(first), second_(second) {
    const Structure a(first.data());
    const Structure b(second.data());
    const Matching matching = match(a, b);
    HashMap<NodeId, NodeView> views;
    for (const NodeView& node : first.graph().nodes()) views.insert(id_of(node), node);
    for (std::uint32_t record = 0; record < b.records.size(); ++record) {
      if (!b.records[record].is_node() || matching.in_first(record) == no_record) continue;
      const Record& ours = b.records[record];
      const Record& theirs = a.records[matching.in_first(record)];
      const NodeView* view = views.find(theirs.node());
      const OperatorData& op = b.model.operator_of(ours.node());
      if (view != nullptr && view->is(op.name.view(), canonical_domain(op.domain)))
        partners_.insert(ours.node(), {*view, ours.operation == theirs.operation});
    }
  }

  std::vector<ValuePair> pair(std::span<const ViewPair> outputs) && {
    for (const auto& [a, b] : outputs) add(a, b);
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      ValuePair pair = pairs_[i];
      find_sources(pair);
      pairs_[i] = std::move(pair);
    }
    return sorted();
  }

 private:
  struct Partner {
    NodeView node;
    bool has_same_attributes;
  };

  std::size_t add(const ValueView& a, const ValueView& b) {
    return positions_.find_or_add(CompoundKey(id_of(a), id_of(b)), [&] {
      pairs_.push_back({a, b});
      return pairs_.size() - 1;
    });
  }

  /// The same output of the node that is paired with the producer of `b`.
  std::optional<ValueView> counterpart(const ValueView& b) const {
    const std::optional<NodeView> node = b.producer();
    const Partner* partner = node ? partners_.find(id_of(*node)) : nullptr;
    for (std::size_t slot = 0; partner != nullptr && slot < node->output_count(); ++slot) {
      if (node->has_output(slot) && node->output(slot) == b && partner->node.has_output(slot))
        return partner->node.output(slot);
    }
    return std::nullopt;
  }

  void find_sources(ValuePair& pair) {
    if (!is_computed(pair.second)) return;
    const NodeView b = *pair.second.producer();
    if (counterpart(pair.second) != pair.first) return add_nearest_paired({pair.second}, pair);
    const NodeView a = *pair.first.producer();
    if (a.input_count() != b.input_count() || a.subgraphs().size() != b.subgraphs().size())
      return add_nearest_paired(values_read_by(b), pair);

    pair.is_one_node = true;
    pair.has_same_nodes =
        partners_.find(id_of(b))->has_same_attributes && first_.opset(a.domain()) == second_.opset(b.domain());
    for (std::size_t slot = 0; slot < b.input_count(); ++slot) {
      if (a.has_input(slot) && b.has_input(slot)) {
        add_operands(a, a.input(slot), b.input(slot), pair);
      } else if (a.has_input(slot) || b.has_input(slot)) {
        pair.has_same_nodes = false;
        if (b.has_input(slot)) add_nearest_paired({b.input(slot)}, pair);
      }
    }
    for (std::size_t i = 0; i < b.subgraphs().size(); ++i) {
      pair.has_same_nodes = false;
      add_outer_values(outer_values_of(a.subgraphs()[i]), outer_values_of(b.subgraphs()[i]), pair);
    }
  }

  /// What two subgraphs read of the main graphs. Those whose nodes are not paired are taken in the order of reading.
  void add_outer_values(std::vector<ValueView> in_first, std::vector<ValueView> in_second, ValuePair& pair) {
    HashSet<ValueId> expected;
    for (const ValueView& b : in_second) {
      if (const std::optional<ValueView> a = counterpart(b)) expected.insert(id_of(*a));
    }
    erase_where(in_first, [&](const ValueView& a) { return !is_computed(a) || expected.contains(id_of(a)); });
    std::vector<ValueView> unpaired = in_second;
    erase_where(unpaired, [&](const ValueView& b) { return !is_computed(b) || counterpart(b); });
    for (std::size_t i = 0; i < unpaired.size() && in_first.size() == unpaired.size(); ++i)
      pair.sources.push_back(add(in_first[i], unpaired[i]));
    add_nearest_paired(std::move(in_second), pair);
  }

  void add_operands(const NodeView& first_reader, const ValueView& a, const ValueView& b, ValuePair& pair) {
    const std::optional<ValueView> expected = counterpart(b);
    if (expected && *expected != a && first_reader.reads(*expected)) {  // The operands are in another order.
      pair.has_same_nodes = false;
      pair.sources.push_back(add(*expected, b));
    } else if ((is_computed(a) || a.is_input()) && is_computed(b)) {
      pair.sources.push_back(add(a, b));
    } else {
      pair.leaves.emplace_back(a, b);
    }
  }

  void add_nearest_paired(std::vector<ValueView> pending, ValuePair& pair) {
    HashSet<ValueId> seen;
    while (!pending.empty()) {
      const ValueView b = pending.back();
      pending.pop_back();
      if (!is_computed(b) || !seen.insert(id_of(b))) continue;
      if (const std::optional<ValueView> a = counterpart(b)) {
        pair.sources.push_back(add(*a, b));
      } else {
        for (const ValueView& read : values_read_by(*b.producer())) pending.push_back(read);
      }
    }
  }

  /// A value that is in two pairs comes first with its counterpart, which is a source of the other pair.
  std::vector<ValuePair> sorted() {
    std::vector<std::tuple<std::uint32_t, bool, std::size_t>> order;
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      const ValueView& b = pairs_[i].second;
      order.emplace_back(rank_of(b), counterpart(b) != pairs_[i].first, i);
    }
    std::sort(order.begin(), order.end());
    std::vector<std::size_t> new_position(pairs_.size());
    std::vector<ValuePair> result;
    for (const auto& [rank, is_second, old_position] : order) {
      new_position[old_position] = result.size();
      result.push_back(std::move(pairs_[old_position]));
      for (std::size_t& source : result.back().sources) source = new_position[source];
    }
    return result;
  }

  const Model& first_;
  const Model& second_;
  HashMap<NodeId, Partner> partners_;  ///< From the second model's nodes, where both have one operator.
  HashMap<CompoundKey<ValueId, ValueId>, std::size_t> positions_;
  std::vector<ValuePair> pairs_;
};

}  // namespace value_pairing

ONNXDET_API Interface pair_interface(std::span<const ValueView> first, std::span<const ValueView> second) {
  HashMap<std::string, ValueView> by_name;
  HashSet<std::string> first_names;
  for (const ValueView& value : second) by_name.insert(value.name(), value);
  for (const ValueView& value : first) first_names.insert(value.name());
  std::vector<ValueView> rest;
  for (const ValueView& value : second) {
    if (!first_names.contains(value.name()) && !value.default_value()) rest.push_back(value);
  }
  Interface paired;
  auto next = rest.begin();
  for (const ValueView& value : first) {
    if (const ValueView* namesake = by_name.find(value.name())) {
      paired.pairs.emplace_back(value, *namesake);
    } else if (next != rest.end() && !value.default_value()) {
      paired.pairs.emplace_back(value, *next++);
    } else {
      paired.only_first.push_back(value);
    }
  }
  paired.only_second.assign(next, rest.end());
  return paired;
}

ONNXDET_API NamedData inputs_of_second(const Model& first, const Model& second, const NamedData& inputs) {
  NamedData renamed;
  for (const auto& [a, b] : pair_interface(first.graph().inputs(), second.graph().inputs()).pairs) {
    const std::optional<Type> type = b.type();
    if (const Datum* datum = inputs.find(a.name()))
      renamed.set(b.name(), type && type->is_tensor() ? in_precision(*datum, type->dtype()) : *datum);
  }
  return renamed;
}

ONNXDET_API std::vector<ValuePair> pair_values(const Model& first, const Model& second,
                                               std::span<const ViewPair> outputs) {
  return value_pairing::Pairer(first, second).pair(outputs);
}

}  // namespace onnxdet::inline v1::detail
