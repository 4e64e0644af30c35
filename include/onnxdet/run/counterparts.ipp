#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/run/counterparts.hpp"
#include "onnxdet/run/flat_model.hpp"

namespace onnxdet::inline v1::detail {
namespace counterpart_search {

/// A few elements from all over a tensor. Most values that differ show it there already.
inline Datum sample_of(const Datum& datum) {
  constexpr std::int64_t size = 8;
  if (!datum.is_tensor()) return datum;
  const auto count = static_cast<std::int64_t>(datum.tensor().element_count());
  return datum.tensor().reshape({count}).slice(0, 0, count, count / size + 1);
}

struct RunNode {
  std::vector<ValueView> values;  ///< What it reads, and last its first result.
  std::vector<Datum> data{};
  std::vector<Datum> samples{};
  std::string key{};  ///< The operator, and the shapes of those values.

  RunNode(const NodeView& view, const ModelRun& run) : values(view.inputs()), key(view.op()) {
    values.push_back(view.outputs().front());
    for (const ValueView& value : values) {
      const Datum& datum = data.emplace_back(run.datum_of(value));
      samples.push_back(sample_of(datum));
      key += datum.is_tensor() ? to_string(datum.tensor().shape()) : "?";
    }
  }
};

inline std::vector<RunNode> nodes_of(const ModelRun& run) {
  std::vector<RunNode> nodes;
  for (const NodeView& node : run.model.graph().nodes()) {
    if (!node.outputs().empty() && is_computed(node.outputs().front())) nodes.emplace_back(node, run);
  }
  return nodes;
}

inline bool agree_at(const RunNode& a, const RunNode& b, std::size_t slot, const Tolerances& tolerances) {
  return compare_tensors(b.samples[slot], a.samples[slot], tolerances) &&
         compare_tensors(b.data[slot], a.data[slot], tolerances);
}

inline bool are_counterparts(const RunNode& a, const RunNode& b, const Tolerances& tolerances) {
  for (std::size_t slot = 0; slot + 1 < b.values.size(); ++slot) {
    if (!a.values[slot].constant() && !b.values[slot].constant() && !agree_at(a, b, slot, tolerances)) return false;
  }
  return true;
}

/// The nodes that lie about as far through their model as the `turn`-th of `count` does through the other. To compare
/// every pair of nodes with one key would take quadratic time.
inline std::span<const RunNode> nodes_around(std::span<const RunNode> nodes, std::size_t turn, std::size_t count) {
  constexpr std::size_t most = 128;
  if (nodes.size() <= most) return nodes;
  const auto middle = static_cast<std::size_t>(std::uint64_t{turn} * nodes.size() / count);
  return nodes.subspan(std::clamp(middle, most / 2, nodes.size() - most / 2) - most / 2, most);
}

inline const RunNode* nearest_counterpart(const RunNode& b, std::span<const RunNode> candidates,
                                          const Tolerances& tolerances) {
  const std::size_t result = b.values.size() - 1;
  const auto gives_the_same = [&](const RunNode& a) { return agree_at(a, b, result, tolerances); };
  if (any_of(candidates, gives_the_same)) return nullptr;
  const RunNode* nearest = nullptr;
  double least = 0;
  for (const RunNode& a : candidates) {
    if (!are_counterparts(a, b, tolerances)) continue;
    const double difference = compare_tensors(b.data[result], a.data[result], tolerances).largest_difference;
    if (nearest != nullptr && difference >= least) continue;
    nearest = &a;
    least = difference;
  }
  return nearest;
}

}  // namespace counterpart_search

ONNXDET_API std::vector<ValuePair> differing_counterparts(const ModelRun& first, const ModelRun& second,
                                                          const Tolerances& tolerances, std::size_t limit,
                                                          const std::optional<ValueView>& bound) {
  using namespace counterpart_search;
  HashMap<std::string, std::vector<RunNode>> by_key;
  for (const RunNode& a : nodes_of(first)) by_key[a.key].push_back(a);
  std::vector<ValuePair> pairs;
  const std::vector<RunNode> nodes = nodes_of(second);
  HashMap<std::string, std::size_t> counts;
  HashMap<std::string, std::size_t> turns;
  for (const RunNode& b : nodes) ++counts[b.key];
  for (const RunNode& b : nodes) {
    if (pairs.size() == limit || (bound && rank_of(b.values.back()) >= rank_of(*bound))) break;
    const RunNode* a = nearest_counterpart(b, nodes_around(by_key[b.key], turns[b.key]++, counts[b.key]), tolerances);
    if (a == nullptr) continue;
    ValuePair& pair = pairs.emplace_back(ValuePair{a->values.back(), b.values.back()});
    for (std::size_t slot = 0; slot + 1 < b.values.size(); ++slot) {
      if (!is_computed(a->values[slot]) || !is_computed(b.values[slot]))
        pair.leaves.emplace_back(a->values[slot], b.values[slot]);
    }
  }
  return pairs;
}

}  // namespace onnxdet::inline v1::detail
