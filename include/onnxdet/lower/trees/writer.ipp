#pragma once

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/base/sort.hpp"
#include "onnxdet/lower/trees/results.hpp"
#include "onnxdet/lower/trees/writer.hpp"

namespace onnxdet::inline v1::detail::trees {
namespace writing {

inline constexpr int first_with_doubles = 3;
inline constexpr int first_by_position = 5;

inline SettleOptions form_for(int version, DataType rows, const Scoring& scoring, std::size_t budget) {
  const DataType dtype = version < first_with_doubles ? DataType::Float : rows;
  return {.dtype = dtype,
          .weight_type = scoring.in_double ? DataType::Double : dtype,
          .exact = dtype != rows,
          .sums = scoring.aggregate == Aggregate::Sum || scoring.aggregate == Aggregate::Mean,
          .needs_split = version >= first_by_position,
          .budget = budget};
}

/// Inlined at each of its twenty calls, the growing of a vector would be half of this file's code.
ONNXDET_NOINLINE inline void append(Integers& list, std::int64_t number) { list.push_back(number); }

}  // namespace writing

ONNXDET_API void EnsembleWriter::Reals::add(Bits number, DataType dtype) {
  dtype == DataType::Double ? doubles_.push_back(std::bit_cast<double>(number))
                            : floats_.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(number)));
}

ONNXDET_API Tensor EnsembleWriter::Reals::take_tensor(DataType dtype) {
  return dtype == DataType::Double ? Tensor::of(std::move(doubles_)) : Tensor::of(std::move(floats_));
}

ONNXDET_API Attribute EnsembleWriter::Reals::take_list(std::string_view name, DataType dtype) {
  if (dtype == DataType::Float) return {name, std::move(floats_)};
  return {text({name, "_as_tensor"}), take_tensor(dtype)};
}

ONNXDET_API EnsembleWriter::EnsembleWriter(Emitter& emitter, ValueId rows, Scoring scoring, std::size_t nodes,
                                           std::size_t budget)
    : emitter_(emitter),
      rows_(rows),
      scoring_(std::move(scoring)),
      by_position_(emitter.opset(ml_domain) >= writing::first_by_position),
      form_(writing::form_for(emitter.opset(ml_domain), emitter.type(rows)->dtype(), scoring_, budget)),
      settler_(form_) {
  // Memory that is reserved but not filled costs next to nothing.
  for (Integers* list : {&features_, &missing_, &if_true_, &if_false_, &targets_}) list->reserve(nodes);
  if (by_position_) {
    for (Integers* list : {&true_is_leaf_, &false_is_leaf_}) list->reserve(nodes);
  } else {
    for (Integers* list : {&tree_ids_, &node_ids_, &voting_trees_, &voting_nodes_}) list->reserve(nodes);
    mode_names_.reserve(nodes);
  }
}

ONNXDET_API void EnsembleWriter::add(const Pool& source, Root root) {
  const Pool& settled = settler_.settle(source, root);
  const std::optional<Pool> shallow = set_columns_.take_sets_from(settled, root.tree);
  const Pool& tree = shallow ? *shallow : settled;
  // A leaf of TreeEnsemble has one vote, and with one target onnxruntime reads no more than that in the older operator.
  // The tree is then written once for each vote.
  std::uint32_t copies = 1;
  if (by_position_ || scoring_.targets == 1) {
    for (const Node& node : tree.nodes) copies = std::max(copies, node.is_leaf() ? node.count : 0);
  }
  for (std::uint32_t copy = 0; copy < copies; ++copy, ++tree_count_) {
    by_position_ ? add_by_position(tree, copy) : add_by_id(tree, copy);
  }
}

/// Past a leaf's last vote comes one that changes nothing: 0 in a sum, and otherwise its first again.
ONNXDET_API Vote EnsembleWriter::vote_of(const Pool& tree, const Node& leaf, std::uint32_t index) const {
  if (index < leaf.count) return tree.votes[leaf.first + index];
  return form_.sums ? Vote() : tree.votes[leaf.first];
}

ONNXDET_API void EnsembleWriter::add_split(const Node& node, Bits threshold, bool is_first) {
  writing::append(features_, node.feature);
  writing::append(missing_, node.missing_is_true && is_first ? 1 : 0);
  thresholds_.add(threshold, form_.dtype);
}

ONNXDET_API void EnsembleWriter::add_by_id(const Pool& tree, std::uint32_t copy) {
  // A set becomes a chain of equalities that share their true branch.
  places_.assign(1, 0);
  for (const Node& node : tree.nodes) writing::append(places_, places_.back() + (node.has_members() ? node.count : 1));
  for (std::size_t i = 0; i < tree.nodes.size(); ++i) {
    const Node& node = tree.nodes[i];
    const bool is_set = node.has_members();
    for (std::int64_t id = places_[i]; id < places_[i + 1]; ++id) {
      const auto link = static_cast<std::size_t>(id - places_[i]);
      writing::append(tree_ids_, tree_count_);
      writing::append(node_ids_, id);
      mode_names_.emplace_back(test_names[static_cast<std::size_t>(is_set ? Test::Equal : node.test)]);
      add_split(node, is_set ? tree.members[node.first + link] : node.threshold, link == 0);
      writing::append(if_true_, places_[node.if_true]);
      writing::append(if_false_, id + 1 < places_[i + 1] ? id + 1 : places_[node.if_false]);
    }
    if (!node.is_leaf()) continue;
    const std::uint32_t end = scoring_.targets == 1 ? copy + 1 : node.count;
    for (std::uint32_t index = copy; index < end; ++index) {
      const Vote vote = vote_of(tree, node, index);
      writing::append(voting_trees_, tree_count_);
      writing::append(voting_nodes_, places_[i]);
      writing::append(targets_, vote.target);
      weights_.add(vote.weight, form_.weight_type);
    }
  }
}

/// Brings the weights into the node's type. Returns a table if they are now positions in that.
ONNXDET_API std::optional<LeafTable> EnsembleWriter::tabulate_weights(std::int64_t divisor) {
  if (by_position_ || !scoring_.in_double) return std::nullopt;
  std::vector<Bits> weights = element_bits(std::exchange(weights_, {}).take_tensor(DataType::Double));
  LeafTable table({voting_trees_, voting_nodes_, targets_, weights}, scoring_.targets, form_.sums, divisor);
  for (const Bits weight : weights)
    weights_.add(encode(decode(DataType::Double, weight), form_.dtype).bits, form_.dtype);
  return table.is_needed() ? std::optional(std::move(table)) : std::nullopt;
}

ONNXDET_API void EnsembleWriter::add_by_position(const Pool& tree, std::uint32_t copy) {
  std::int64_t splits = std::ssize(features_);
  std::int64_t leaves = std::ssize(targets_);
  writing::append(roots_, splits);
  places_.clear();
  // onnxruntime takes only integers in a set, so each other member is an equality that shares the true branch.
  const auto splits_for = [](const Node& node) {
    return node.has_members() ? node.count - node.whole_count + std::min(node.whole_count, 1U) : 1;
  };
  for (const Node& node : tree.nodes) {
    writing::append(places_, node.is_leaf() ? leaves++ : std::exchange(splits, splits + splits_for(node)));
  }
  // onnxruntime 1.21 and 1.22 take a root for a leaf if its branches hold one number, so an unused leaf parts them.
  if (places_[tree.nodes[0].if_true] == places_[tree.nodes[0].if_false]) {
    writing::append(targets_, 0);
    weights_.add(0, form_.dtype);
    for (std::size_t i = 0; i < places_.size(); ++i) places_[i] += tree.nodes[i].is_leaf() ? 1 : 0;
  }
  for (const Node& node : tree.nodes) {
    if (node.is_leaf()) {
      const Vote vote = vote_of(tree, node, copy);
      writing::append(targets_, vote.target);
      weights_.add(vote.weight, form_.dtype);
      continue;
    }
    for (std::uint32_t link = 0, links = splits_for(node); link < links; ++link) {
      const bool is_last = link + 1 == links;
      const bool is_set = link == 0 && node.whole_count > 1;
      const bool is_equality = node.has_members() && !is_set;
      if (is_set) add_members({&tree.members[node.first], node.whole_count});
      modes_.push_back(static_cast<std::uint8_t>(is_equality ? Test::Equal : node.test));
      add_split(node, is_equality ? tree.members[node.first + node.count - links + link] : node.threshold, link == 0);
      writing::append(if_true_, places_[node.if_true]);
      writing::append(if_false_, is_last ? places_[node.if_false] : std::ssize(modes_));
      writing::append(true_is_leaf_, tree.nodes[node.if_true].is_leaf() ? 1 : 0);
      writing::append(false_is_leaf_, is_last && tree.nodes[node.if_false].is_leaf() ? 1 : 0);
    }
  }
}

ONNXDET_API void EnsembleWriter::add_members(std::span<const Bits> members) {
  for (const Bits member : members) members_.add(member, form_.dtype);
  members_.add(encode({.kind = Number::Kind::NaN}, form_.dtype).bits, form_.dtype);
  if (!is_small_set(members, form_.dtype)) large_sets_.push_back(features_.size());
}

ONNXDET_API void EnsembleWriter::add_set_columns() {
  if (set_columns_.count() == 0) return;
  const Ensemble parts = set_columns_.as_trees(form_.dtype);
  EnsembleWriter writer(emitter_, rows_, parts.scoring, parts.pool.nodes.size());
  for (const Root& root : parts.roots) writer.add(parts.pool, root);
  const ValueId columns = std::move(writer).finish(emitter_.type(rows_)->dtype());
  rows_ = emit_op(emitter_, "Concat", {columns, rows_}, {{"axis", 1}});
  for (std::int64_t& feature : features_) feature += set_columns_.count();
}

/// The large sets get columns of their own, in front of the others, in which a number with a fraction is no member.
ONNXDET_API void EnsembleWriter::shield_large_sets() {
  if (large_sets_.empty()) return;
  HashMap<std::int64_t, std::int64_t> columns;
  Integers tested;
  for (const std::size_t split : large_sets_) {
    if (columns.insert(features_[split], std::ssize(tested))) tested.push_back(features_[split]);
  }
  for (std::int64_t& feature : features_) feature += std::ssize(tested);
  for (const std::size_t split : large_sets_) features_[split] = *columns.find(features_[split] - std::ssize(tested));

  const ValueId values = emit_op(emitter_, "Gather", {rows_, emitter_.literal(Tensor::of(tested))}, {{"axis", 1}});
  const ValueId has_fraction = emit_op(emitter_, "Less", {emit_op(emitter_, "Floor", {values}), values});
  const ValueId no_member = emitter_.literal(Tensor::scalar(INT32_MIN).cast(form_.dtype));
  const ValueId whole = emit_op(emitter_, "Where", {has_fraction, no_member, values});
  rows_ = emit_op(emitter_, "Concat", {whole, rows_}, {{"axis", 1}});
}

ONNXDET_API std::vector<Attribute> EnsembleWriter::take_by_id(Aggregate aggregate) {
  return {{"aggregate_function", aggregate_names[static_cast<std::size_t>(aggregate)]},
          {"nodes_modes", std::move(mode_names_)},
          {"nodes_nodeids", std::move(node_ids_)},
          {"nodes_treeids", std::move(tree_ids_)},
          thresholds_.take_list("nodes_values", form_.dtype),
          {"target_ids", std::move(targets_)},
          {"target_nodeids", std::move(voting_nodes_)},
          {"target_treeids", std::move(voting_trees_)},
          weights_.take_list("target_weights", form_.dtype)};
}

ONNXDET_API std::vector<Attribute> EnsembleWriter::take_by_position(Aggregate aggregate) {
  std::vector<Attribute> attributes{
      {"aggregate_function", static_cast<int>(aggregate)}, {"leaf_targetids", std::move(targets_)},
      {"leaf_weights", weights_.take_tensor(form_.dtype)}, {"nodes_falseleafs", std::move(false_is_leaf_)},
      {"nodes_modes", Tensor::of(std::move(modes_))},      {"nodes_splits", thresholds_.take_tensor(form_.dtype)},
      {"nodes_trueleafs", std::move(true_is_leaf_)},       {"tree_roots", std::move(roots_)}};
  const Tensor members = members_.take_tensor(form_.dtype);
  if (members.element_count() > 0) attributes.push_back({"membership_values", members});
  return attributes;
}

ONNXDET_API ValueId EnsembleWriter::finish(DataType dtype) && {
  // The node's own mean divides by the number of trees as they are written.
  bool divides = false;
  for (const std::int64_t divisor : scoring_.divisors) {
    divides |= scoring_.aggregate == Aggregate::Mean && divisor != tree_count_;
  }
  const bool is_mean = scoring_.aggregate == Aggregate::Mean;
  const std::optional<LeafTable> table = tabulate_weights(is_mean && !divides ? tree_count_ : 1);
  divides |= is_mean && table;
  add_set_columns();
  shield_large_sets();

  const Aggregate aggregate = divides ? Aggregate::Sum : scoring_.aggregate;
  std::vector<Attribute> attributes = by_position_ ? take_by_position(aggregate) : take_by_id(aggregate);
  attributes.push_back({"n_targets", table ? table->columns() : scoring_.targets});
  attributes.push_back({"nodes_falsenodeids", std::move(if_false_)});
  attributes.push_back({"nodes_featureids", std::move(features_)});
  attributes.push_back({"nodes_missing_value_tracks_true", std::move(missing_)});
  attributes.push_back({"nodes_truenodeids", std::move(if_true_)});
  sort_stably(attributes, [](const Attribute& a, const Attribute& b) { return a.name() < b.name(); });
  ValueId scores =
      emitter_.emit(by_position_ ? "TreeEnsemble" : "TreeEnsembleRegressor", {&rows_, 1}, attributes, 1)[0];

  const DataType working = by_position_ ? form_.dtype : dtype;
  scores = table ? table->look_up(emitter_, scores) : emit_cast(emitter_, scores, working);
  if (divides)
    scores = emit_op(emitter_, "Div", {scores, emitter_.literal(Tensor::of(scoring_.divisors).cast(working))});
  // Not as an attribute: onnxruntime leaves the base out of a score that no leaf has voted for.
  if (!all_of(scoring_.base, is_zero)) {
    const Tensor base = tensor_from_bits(DataType::Double, {scoring_.base.size()}, scoring_.base);
    scores = emit_op(emitter_, "Add", {scores, emitter_.literal(base.cast(working))});
  }
  return emit_cast(emitter_, scores, dtype);
}

}  // namespace onnxdet::inline v1::detail::trees
