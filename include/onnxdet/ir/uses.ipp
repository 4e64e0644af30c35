#pragma once

#include <utility>

#include "onnxdet/ir/uses.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void Uses::catch_up(const ModelData& model) {
  lists_.resize(model.values.size(), {});
  links_.resize(model.slots.size(), {});
  for (; node_count_ < model.nodes.size(); ++node_count_) {
    const NodeId node{node_count_};
    for (std::uint32_t i = 0; i < model.nodes[node].inputs.size; ++i) add(model, {node, i});
  }
}

ONNXDET_API void Uses::add(const ModelData& model, Use use) {
  const ValueId value = model.inputs_of(use.node)[use.index];
  if (value == ValueId::none) return;
  const Slot slot{model.nodes[use.node].inputs.start + use.index};
  const Slot next = std::exchange(lists_[value].first, slot);
  ++lists_[value].count;
  links_[slot] = {use.node, Slot::none, next};
  if (next != Slot::none) links_[next].previous = slot;
}

ONNXDET_API void Uses::remove(const ModelData& model, Use use) {
  const ValueId value = model.inputs_of(use.node)[use.index];
  if (value == ValueId::none) return;
  const Link link = links_[Slot{model.nodes[use.node].inputs.start + use.index}];
  --lists_[value].count;
  (link.previous == Slot::none ? lists_[value].first : links_[link.previous].next) = link.next;
  if (link.next != Slot::none) links_[link.next].previous = link.previous;
}

ONNXDET_API FlatArray<Use> Uses::of(const ModelData& model, ValueId value) const {
  FlatArray<Use> uses;
  for (Slot slot = lists_[value].first; slot != Slot::none; slot = links_[slot].next) {
    const NodeId node = links_[slot].node;
    uses.push_back({node, index_of(slot) - model.nodes[node].inputs.start});
  }
  return uses;
}

}  // namespace onnxdet::inline v1::detail
