#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/compare/match_strategy.hpp"

namespace onnxdet::inline v1::detail {
namespace match_strategies {

using Keys = std::vector<std::uint64_t>;

/// A node's operator, and for a Start or an End the path of attribute names that leads to its graph.
inline Keys outline_of(const Structure& structure) {
  const ModelData& model = structure.model;
  Keys operators;
  for (const OperatorData& op : model.operators) operators.push_back(operator_digest(op).low);
  Keys own(structure.records.size(), 0);
  const auto place = [&](std::uint32_t end, std::uint64_t path) {
    own[end] = own[structure.records[end].start] = path;
  };
  for (const Body& body : structure.bodies)
    place(body.end, body.function == nullptr ? 1 : operators[index_of(body.function->op)]);
  for (std::size_t i = own.size(); i-- > 0;) {
    const Record& record = structure.records[i];
    if (!record.is_node()) continue;
    own[i] = operators[index_of(model.nodes[record.node()].op)];
    for (const Attribute& attribute : model.attributes_of(record.node())) {
      for (const Subgraph& subgraph : attribute.subgraphs())
        place(structure.ends[subgraph.id], mix(own[record.start], hash64(attribute.name())));
    }
  }
  return own;
}

inline Lineage lineage_of(const Structure& structure, Keys own) {
  Lineage lineage{.own = {}, .ancestors = own, .descendants = Keys(own.size(), 0)};
  const auto count = static_cast<std::uint32_t>(own.size());
  for (std::uint32_t i = 0; i < count; ++i) {
    std::uint64_t& hash = lineage.ancestors[i];
    hash = mix(mix(1, hash), own[structure.records[i].start]);
    for (const Source& operand : structure.operands_of(i))
      hash =
          operand.record == no_record ? mix(hash, 1) : mix(mix(hash, lineage.ancestors[operand.record]), operand.slot);
  }
  for (std::uint32_t i = count; i-- > 0;) {
    const std::uint64_t hash = lineage.descendants[i] = mix(mix(1, lineage.descendants[i]), own[i]);
    std::uint64_t slot = 0;
    for (const Source& operand : structure.operands_of(i)) {
      // A sum, because readers have no order.
      if (operand.record != no_record) lineage.descendants[operand.record] += mix(mix(hash, slot), operand.slot);
      ++slot;
    }
    if (!structure.records[i].is_node()) continue;
    for (const std::uint32_t end : structure.ends_in(structure.model.attributes_of(structure.records[i].node())))
      lineage.descendants[end] = hash;
  }
  lineage.own = std::move(own);
  return lineage;
}

/// The nodes of both structures that share each key.
class Groups {
 public:
  struct Group {
    std::uint32_t count[2] = {0, 0};
    std::uint32_t last[2] = {no_record, no_record};
  };

  Group& operator[](std::uint64_t key) { return groups_[key]; }

  /// Returns the node that was added to the group on that side before this one, or `no_record`.
  std::uint32_t add(std::uint64_t key, int side, std::uint32_t node) {
    Group& group = (*this)[key];
    ++group.count[side];
    return std::exchange(group.last[side], node);
  }

  const HashMap<std::uint64_t, Group>& all() const { return groups_; }

 private:
  HashMap<std::uint64_t, Group> groups_;
};

class Pairer {
 public:
  Pairer(Matching& matching, const Neighbourhoods& first, const Neighbourhoods& second)
      : matching_(matching), sides_{&first, &second}, a_(first), b_(second), votes_(size(1), 0) {}

  void run(Lead lead) {
    if (lead == Lead::Names) pair_unique(names(0), names(1));
    if (lead == Lead::Ancestors) pair_unique(surroundings(0), surroundings(1));
    pair_by_lineage(a_.exact, b_.exact, lead);
    follow_readers_surely();
    pair_unique(weighted(0), weighted(1));
    follow_readers_surely();
    pair_by_lineage(a_.outline, b_.outline, lead);
    follow_readers_boldly();
    follow_operands();
  }

 private:
  // How far a guess looks. They bound the work for each node.
  static constexpr std::size_t lookahead = 24;
  static constexpr std::size_t compared_pairs = 8;
  static constexpr std::size_t compared_operands = 8;
  // The cost of a guess, for each kind of difference that it leaves to be reported.
  static constexpr int changed_attributes = 1;
  static constexpr int distant_mismatch = 2;
  static constexpr int skipped_nodes = 3;
  static constexpr int mismatch = 4;

  const Structure& structure(int side) const { return sides_[side]->structure; }
  std::uint32_t size(int side) const { return static_cast<std::uint32_t>(structure(side).records.size()); }

  bool is_free(int side, std::uint32_t record) const {
    return record != no_record && structure(side).records[record].is_node() &&
           (side == 0 ? matching_.in_second(record) : matching_.in_first(record)) == no_record;
  }

  Keys names(int side) const {
    Keys keys = sides_[side]->outline.own;
    for (std::uint32_t i = 0; i < size(side); ++i) {
      if (!structure(side).records[i].is_node()) continue;
      keys[i] = mix(keys[i], sides_[side]->outline.own[structure(side).records[i].start]);
      for (const ValueId output : structure(side).outputs_of(i)) {
        if (output != ValueId::none) keys[i] = mix(keys[i], hash64(structure(side).model.values[output].name));
      }
    }
    return keys;
  }

  /// A node's ancestors and its descendants, whichever slots those read it in. Tells equal nodes apart after a swap.
  Keys surroundings(int side) const {
    const Lineage& exact = sides_[side]->exact;
    Keys keys(size(side), 0);
    for (std::uint32_t i = size(side); i-- > 0;) {
      const std::uint64_t descendants = mix(mix(1, keys[i]), exact.own[i]);
      for (const Source& operand : structure(side).operands_of(i)) {
        if (operand.record != no_record) keys[operand.record] += descendants;
      }
      keys[i] = mix(descendants, exact.ancestors[i]);
    }
    return keys;
  }

  /// 0 for a node that reads no weight.
  Keys weighted(int side) const {
    Keys keys(size(side), 0);
    for (std::uint32_t i = 0; i < size(side); ++i) {
      for (const Source& operand : structure(side).operands_of(i)) {
        if (operand.is_weight()) keys[i] = sides_[side]->exact.own[i];
      }
    }
    return keys;
  }

  void pair_by_lineage(const Lineage& a, const Lineage& b, Lead lead) {
    if (lead == Lead::Descendants) pair_unique(a.descendants, b.descendants);
    pair_unique(a.ancestors, b.ancestors);
    if (lead != Lead::Descendants) pair_unique(a.descendants, b.descendants);
  }

  /// Pairs two unpaired nodes wherever they are the only ones with their key.
  void pair_unique(const Keys& a, const Keys& b) {
    Groups groups;
    for (const int side : {0, 1}) {
      const Keys& keys = side == 0 ? a : b;
      for (std::uint32_t i = 0; i < keys.size(); ++i) {
        if (keys[i] != 0 && is_free(side, i)) groups.add(keys[i], side, i);
      }
    }
    for (const auto& [key, group] : groups.all()) {
      if (group.count[0] == 1 && group.count[1] == 1) matching_.pair(group.last[0], group.last[1]);
    }
  }

  struct Election {
    std::uint32_t winner = no_record;
    std::size_t votes = 0;
  };

  /// The unpaired node that the partners of `a`'s readers most often read in its place.
  Election elect(std::uint32_t a) {
    const auto choice = [&](Neighbourhoods::Use use) {
      const std::uint32_t reader = matching_.in_second(use.reader);
      return reader == no_record ? no_record : operand_at(structure(1).operands_of(reader), use.slot).record;
    };
    Election election;
    for (const Neighbourhoods::Use use : a_.uses_of(a)) {
      const std::uint32_t b = choice(use);
      if (is_free(1, b) && ++votes_[b] > election.votes) election = {b, votes_[b]};
    }
    for (const Neighbourhoods::Use use : a_.uses_of(a)) {
      if (const std::uint32_t b = choice(use); b != no_record) votes_[b] = 0;
    }
    return election;
  }

  /// Pairs equal nodes that have most of their readers in common.
  void follow_readers_surely() {
    for (std::uint32_t a = size(0); a-- > 0;) {
      if (!is_free(0, a)) continue;
      const auto [b, votes] = elect(a);
      if (b != no_record && a_.exact.own[a] == b_.exact.own[b] &&
          4 * votes > a_.uses_of(a).size() + b_.uses_of(b).size())
        matching_.pair(a, b);
    }
  }

  /// Where readers lead to unequal nodes, decides whether one was changed, or some were added or removed before it.
  void follow_readers_boldly() {
    for (const int side : {0, 1}) {
      for (std::uint32_t i = 0; i < size(side); ++i) {
        if (is_free(side, i)) operators_.add(sides_[side]->outline.own[i], side, i);
      }
    }
    std::vector<std::uint32_t> expected(size(0), no_record);
    for (std::uint32_t a = size(0); a-- > 0;) {
      if (!is_free(0, a)) continue;
      const std::uint32_t elected = elect(a).winner;
      const std::uint32_t b = elected != no_record ? elected : expected[a];
      if (!is_free(1, b)) continue;
      const auto [x, y] = best_guess(a, b);
      if (x == a) {
        matching_.pair(a, y);
      } else if (x != no_record) {
        expected[x] = b;
      }
    }
  }

  /// Two nodes to pair, of which one is `a` or `b` and the other may lie further up.
  std::pair<std::uint32_t, std::uint32_t> best_guess(std::uint32_t a, std::uint32_t b) {
    std::pair best(a, b);
    if (a_.exact.own[a] == b_.exact.own[b]) return best;
    const bool same_operator = a_.outline.own[a] == b_.outline.own[b];
    int lowest = distance(a, b) + (same_operator ? 0 : is_surplus(0, a) && is_surplus(1, b) ? 1 : mismatch);
    if (lowest <= skipped_nodes) return best;
    const std::vector<std::uint32_t> above[2] = {free_ancestors(0, a), free_ancestors(1, b)};
    if (!same_operator && lowest > mismatch) {
      best.first = above[0].empty() ? no_record : above[0].front();
      lowest = skipped_nodes + 2 * mismatch;
    }
    for (const int side : {1, 0}) {
      const int skipping = skipped_nodes + (is_surplus(side, side == 0 ? a : b) ? 0 : mismatch);
      for (const std::uint32_t other : above[side]) {
        const std::pair guess = side == 0 ? std::pair(other, b) : std::pair(a, other);
        if (a_.outline.own[guess.first] != b_.outline.own[guess.second]) continue;
        const int cost = skipping + distance(guess.first, guess.second);
        if (cost >= lowest) continue;
        lowest = cost;
        best = guess;
      }
    }
    return best;
  }

  /// Whether the node's side has more unexplained nodes of its operator than the other side.
  bool is_surplus(int side, std::uint32_t node) {
    const Groups::Group& group = operators_[sides_[side]->outline.own[node]];
    return group.count[side] > group.count[1 - side];
  }

  /// The nearest first.
  std::vector<std::uint32_t> free_ancestors(int side, std::uint32_t node) const {
    std::vector<std::uint32_t> found{node};
    for (std::size_t i = 0; i < found.size() && found.size() <= lookahead; ++i) {
      const std::span<const Source> operands = structure(side).operands_of(found[i]);
      for (const Source& operand : operands.first(std::min(operands.size(), compared_operands))) {
        if (is_free(side, operand.record) && !has_item(found, operand.record)) found.push_back(operand.record);
      }
    }
    found.erase(found.begin());
    return found;
  }

  /// How much two nodes and their nearest ancestors disagree, their own operators aside.
  int distance(std::uint32_t a, std::uint32_t b) const {
    std::pair<std::uint32_t, std::uint32_t> pairs[compared_pairs] = {{a, b}};
    std::size_t count = 1;
    int total = a_.exact.own[a] == b_.exact.own[b] ? 0 : changed_attributes;
    for (std::size_t i = 0; i < count; ++i) {
      const std::span<const Source> before = structure(0).operands_of(pairs[i].first);
      const std::span<const Source> after = structure(1).operands_of(pairs[i].second);
      for (std::size_t slot = 0; slot < std::min(std::max(before.size(), after.size()), compared_operands); ++slot) {
        const Source x = operand_at(before, slot);
        const Source y = operand_at(after, slot);
        if (matching_.corresponds(x, y)) continue;
        if (!is_free(0, x.record) || !is_free(1, y.record) || a_.outline.own[x.record] != b_.outline.own[y.record]) {
          total += i == 0 ? mismatch : distant_mismatch;
        } else if (count < compared_pairs) {
          pairs[count++] = {x.record, y.record};
        }
      }
    }
    return total;
  }

  /// Pairs what is left wherever one operator reads the same results in the same graph.
  void follow_operands() {
    const auto key_of = [&](int side, std::uint32_t node) {
      const auto common = [&](std::uint32_t record) { return side == 0 ? matching_.in_second(record) : record; };
      std::uint64_t key = mix(sides_[side]->outline.own[node], common(structure(side).records[node].start));
      for (const Source& operand : structure(side).operands_of(node))
        key = operand.record == no_record ? mix(key, 1) : mix(mix(key, common(operand.record)), operand.slot);
      return key;
    };
    Groups groups;
    std::vector<std::uint32_t> next(size(1), no_record);
    for (std::uint32_t b = size(1); b-- > 0;) {
      if (is_free(1, b)) next[b] = groups.add(key_of(1, b), 1, b);
    }
    for (std::uint32_t a = 0; a < size(0); ++a) {
      if (!is_free(0, a)) continue;
      std::uint32_t& b = groups[key_of(0, a)].last[1];
      if (b != no_record) matching_.pair(a, std::exchange(b, next[b]));
    }
  }

  Matching& matching_;
  const Neighbourhoods* sides_[2];
  const Neighbourhoods& a_;
  const Neighbourhoods& b_;
  std::vector<std::uint32_t> votes_;
  Groups operators_;
};

}  // namespace match_strategies

ONNXDET_API Neighbourhoods::Neighbourhoods(const Structure& source)
    : structure(source),
      outline(match_strategies::lineage_of(source, match_strategies::outline_of(source))),
      first_use(source.records.size() + 1, 0) {
  const auto count = static_cast<std::uint32_t>(source.records.size());
  std::vector<std::uint64_t> own = outline.own;
  for (std::uint32_t i = 0; i < count; ++i) {
    own[i] = mix(own[i], source.records[i].operation.low);
    for (const Source& operand : source.operands_of(i)) {
      if (operand.is_weight()) own[i] = mix(own[i], source.weights[operand.slot].digest.low);
      if (operand.record != no_record) ++first_use[operand.record];
    }
  }
  exact = match_strategies::lineage_of(source, std::move(own));

  for (std::uint32_t i = 0; i < count; ++i) first_use[i + 1] += first_use[i];
  uses.resize(first_use.back());
  for (std::uint32_t i = 0; i < count; ++i) {
    std::uint32_t slot = 0;
    for (const Source& operand : source.operands_of(i)) {
      if (operand.record != no_record) uses[--first_use[operand.record]] = {i, slot};
      ++slot;
    }
  }
}

ONNXDET_API void pair_nodes(Matching& matching, const Neighbourhoods& first, const Neighbourhoods& second, Lead lead) {
  match_strategies::Pairer(matching, first, second).run(lead);
}

}  // namespace onnxdet::inline v1::detail
