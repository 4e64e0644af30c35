#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/compare/encoding.hpp"
#include "onnxdet/compare/match_strategy.hpp"
#include "onnxdet/compare/matching.hpp"

namespace onnxdet::inline v1::detail {
namespace matchings {

/// `record` stands in for the operand's own.
inline std::uint64_t key_of(const Structure& structure, const Source& operand, std::uint32_t record) {
  return operand.is_weight() ? structure.weights[operand.slot].digest.low : mix(mix(1, record), operand.slot);
}

inline void pair_in_order(Matching& matching, const Structure& first, const Structure& second) {
  if (first.records.size() != second.records.size()) return;
  for (std::uint32_t i = 0; i < first.records.size(); ++i) {
    if (first.records[i].is_node() && second.records[i].is_node()) matching.pair(i, i);
  }
}

}  // namespace matchings

ONNXDET_API Matching::Matching(const Structure& first, const Structure& second)
    : first_(&first),
      second_(&second),
      in_second_(first.records.size(), no_record),
      in_first_(second.records.size(), no_record) {
  const auto name_of = [](const Structure& structure, const Body& body) {
    return body.function == nullptr ? Digest() : operator_digest(structure.model.operators[body.function->op]);
  };
  HashMap<Digest, std::uint32_t> by_name;
  for (std::uint32_t i = 0; i < second.bodies.size(); ++i) by_name.insert(name_of(second, second.bodies[i]), i);
  for (const Body& a : first.bodies) {
    const std::uint32_t* partner = by_name.find(name_of(first, a));
    bodies_.push_back(partner != nullptr ? *partner : no_record);
    if (bodies_.back() == no_record) continue;
    const Body& b = second.bodies[bodies_.back()];
    pair_graphs(a.end, b.end);
    if (a.function != nullptr) pair_subgraphs(a.function->attribute_defaults, b.function->attribute_defaults);
  }
}

ONNXDET_API void Matching::pair(std::uint32_t a, std::uint32_t b) {
  in_second_[a] = b;
  in_first_[b] = a;
  pair_subgraphs(first_->model.attributes_of(first_->records[a].node()),
                 second_->model.attributes_of(second_->records[b].node()));
}

ONNXDET_API void Matching::pair_subgraphs(std::span<const Attribute> a, std::span<const Attribute> b) {
  for (const Attribute& attribute : a) {
    const std::span<const Subgraph> graphs = attribute.subgraphs();
    const Attribute* other = graphs.empty() ? nullptr : find_attribute(b, attribute.name());
    for (std::size_t i = 0; other != nullptr && i < std::min(graphs.size(), other->subgraphs().size()); ++i)
      pair_graphs(first_->ends[graphs[i].id], second_->ends[other->subgraphs()[i].id]);
  }
}

ONNXDET_API void Matching::pair_graphs(std::uint32_t end_a, std::uint32_t end_b) {
  const std::uint32_t start_a = first_->records[end_a].start;
  const std::uint32_t start_b = second_->records[end_b].start;
  in_second_[start_a] = start_b;
  in_first_[start_b] = start_a;
  in_second_[end_a] = end_b;
  in_first_[end_b] = end_a;
}

ONNXDET_API bool Matching::corresponds(const Source& a, const Source& b) const {
  if (a.record == no_record || b.record == no_record) return a.record == b.record && a.is_absent() == b.is_absent();
  return in_second_[a.record] == b.record && a.slot == b.slot;
}

ONNXDET_API bool Matching::is_rewired(const Source& a, const Source& b) const {
  if (corresponds(a, b)) return false;
  const std::uint32_t partner = a.record == no_record ? no_record : in_second_[a.record];
  const bool removed = a.record != no_record && partner == no_record;
  const bool added = b.record != no_record && in_first_[b.record] == no_record;
  if (removed == added) return !removed;
  if (added) {
    return a.is_absent() ||
           !std::binary_search(read_by_added_.begin(), read_by_added_.end(), matchings::key_of(*first_, a, partner));
  }
  return b.is_absent() || !std::binary_search(read_by_removed_.begin(), read_by_removed_.end(),
                                              matchings::key_of(*second_, b, b.record));
}

ONNXDET_API std::size_t Matching::settle() {
  std::size_t differences = 0;
  for (std::uint32_t a = 0; a < in_second_.size(); ++a) {
    if (in_second_[a] != no_record) continue;
    ++differences;
    for (const Source& operand : first_->operands_of(a)) {
      const std::uint32_t partner = operand.record == no_record ? no_record : in_second_[operand.record];
      read_by_removed_.push_back(matchings::key_of(*first_, operand, partner));
    }
  }
  for (std::uint32_t b = 0; b < in_first_.size(); ++b) {
    if (in_first_[b] != no_record) continue;
    ++differences;
    for (const Source& operand : second_->operands_of(b))
      read_by_added_.push_back(matchings::key_of(*second_, operand, operand.record));
  }
  std::sort(read_by_removed_.begin(), read_by_removed_.end());
  std::sort(read_by_added_.begin(), read_by_added_.end());

  for (std::uint32_t a = 0; a < in_second_.size(); ++a) {
    const std::uint32_t b = in_second_[a];
    if (b == no_record) continue;
    if (first_->records[a].operation != second_->records[b].operation) ++differences;
    if (in_second_[first_->records[a].start] != second_->records[b].start) ++differences;
    const std::span<const Source> before = first_->operands_of(a);
    const std::span<const Source> after = second_->operands_of(b);
    bool rewired = false;
    for (std::size_t i = 0; i < std::max(before.size(), after.size()); ++i) {
      const Source x = operand_at(before, i);
      const Source y = operand_at(after, i);
      rewired = rewired || is_rewired(x, y);
      if (x.is_weight() && y.is_weight() && first_->weights[x.slot].digest != second_->weights[y.slot].digest)
        ++differences;
    }
    if (rewired) ++differences;
  }
  return differences;
}

ONNXDET_API Matching match_in_order(const Structure& first, const Structure& second) {
  Matching matching(first, second);
  matchings::pair_in_order(matching, first, second);
  matching.settle();
  return matching;
}

ONNXDET_API Matching match(const Structure& first, const Structure& second) {
  Matching best(first, second);
  matchings::pair_in_order(best, first, second);
  std::size_t fewest = best.settle();
  if (fewest == 0) return best;
  const Neighbourhoods a(first);
  const Neighbourhoods b(second);
  // Names win a tie, because among equal nodes only they can tell which one the user means.
  for (const Lead lead : {Lead::Names, Lead::Ancestors, Lead::Descendants}) {
    Matching proposal(first, second);
    pair_nodes(proposal, a, b, lead);
    const std::size_t differences = proposal.settle();
    if (differences < fewest || (differences == fewest && lead == Lead::Names)) {
      best = std::move(proposal);
      fewest = differences;
    }
    if (fewest <= 1) break;
  }
  return best;
}

}  // namespace onnxdet::inline v1::detail
