#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/simplify/folder.hpp"
#include "onnxdet/simplify/layout.hpp"
#include "onnxdet/simplify/movable.hpp"

namespace onnxdet::inline v1::detail {
namespace layouts {

/// Layouts that are tried for one region.
inline constexpr std::size_t most_candidates = 8;
/// The readers of a value are searched for a Transpose to share only if they are few.
inline constexpr std::size_t most_searched_readers = 32;

inline bool is_identity(const Integers& axes) { return std::is_sorted(axes.begin(), axes.end()); }

struct Transposition {
  Operation node;
  Integers axes;
};

inline std::optional<Transposition> as_transposition(const Rewriter& rewriter, std::optional<Operation> node) {
  if (!node || node->name != "Transpose") return std::nullopt;
  std::optional<Integers> axes = rewriter.permutation(*node);
  return axes ? std::optional<Transposition>({std::move(*node), std::move(*axes)}) : std::nullopt;
}

/// The new nodes that belong before and after each node of a graph.
struct Insertions {
  HashMap<NodeId, std::vector<NodeId>> before;
  HashMap<NodeId, std::vector<NodeId>> after;
};

/// Movable nodes of one rank that are joined by their values.
class Region {
 public:
  Region(Rewriter& rewriter, std::vector<Movable> members) : rewriter_(rewriter), members_(std::move(members)) {
    for (std::size_t i = 0; i < members_.size(); ++i) positions_.insert(members_[i].node.id, i);
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const Movable& member = members_[i];
      for (std::size_t k = 0; k < member.data_inputs; ++k) note_input(member.node.input(k));
      for (const ValueId output : member.node.outputs) note_output(output, i);
    }
  }

  /// The layout that saves the most Transposes, if any saves one.
  std::optional<Integers> best_layout() const {
    std::vector<Integers> candidates;
    for (const auto& [value, entry] : entries_) {
      if (entry.source) candidates.push_back(inverse_of(entry.source->axes));
    }
    for (const auto& [value, exit] : exits_) {
      for (const Transposition& reader : exit.transposes) {
        if (!members_[exit.member].drops_axes) candidates.push_back(reader.axes);
      }
    }
    erase_where(candidates, [&](const Integers& layout) { return layout.size() != members_.front().rank; });
    std::sort(candidates.begin(), candidates.end());
    candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
    candidates.resize(std::min(candidates.size(), most_candidates));
    std::optional<Integers> best;
    std::int64_t most = 0;
    for (const Integers& layout : candidates) {
      const std::int64_t saved = is_identity(layout) ? 0 : gain(layout);
      if (saved > most) best = layout;
      most = std::max(most, saved);
    }
    return best;
  }

  bool sums_floats() const {
    return any_of(members_, [](const Movable& member) { return member.sums_floats; });
  }

  void change_to(const Integers& layout, Insertions& insertions) {
    for (Movable& member : members_) {
      for (std::size_t k = 0; k < member.data_inputs; ++k) {
        ValueId& input = member.node.inputs[k];
        if (entries_.contains(input) || is_inner(input))
          input = moved_.find_or_add(input, [&] { return bring_in(input, layout); });
      }
      member.renumber(rewriter_, layout);
      insertions.before[member.node.id] = infer_new_nodes(insertions.before.find(member.node.id));
      rewriter_.editor.set_attributes(member.node.id, member.node.attributes);
      released_.insert(released_.end(), model().inputs_of(member.node.id).begin(),
                       model().inputs_of(member.node.id).end());
      rewriter_.editor.set_inputs(member.node.id, member.node.inputs);
      const Integers result = member.layout_of_outputs(layout);
      for (const ValueId output : member.node.outputs) {
        if (!is_identity(result)) send_out(output, result);
      }
      rewriter_.known.infer(member.node.id);
      std::vector<NodeId>& after = insertions.after[member.node.id];
      const std::vector<NodeId> added = infer_new_nodes(nullptr);
      after.insert(after.begin(), added.begin(), added.end());
    }
    for (const auto& [value, exit] : exits_) {
      if (moved_.contains(value)) shorten_exit(value, exit, members_[exit.member].layout_of_outputs(layout));
    }
    for (const ValueId value : released_) rewriter_.editor.erase_if_unused(value);
  }

 private:
  /// A value that comes from outside.
  struct Entry {
    std::size_t inner_readers = 0;
    std::optional<Transposition> source{};
  };

  /// What reads a member's output from outside.
  struct Exit {
    std::size_t member = 0;
    std::vector<Transposition> transposes{};  ///< By the names of their outputs.
    bool has_other_readers = false;
  };

  const ModelData& model() const { return rewriter_.model; }
  std::string_view name_of(const Transposition& node) const { return model().values[node.node.output()].name; }

  /// Whether a member computes it, with all the axes.
  bool is_inner(ValueId value) const {
    const Exit* exit = exits_.find(value);
    return exit != nullptr && !members_[exit->member].drops_axes;
  }

  void note_input(ValueId value) {
    if (value == ValueId::none || is_inner(value) || rewriter_.known.shape(value)->element_count() == 1) return;
    ++entries_.find_or_add(value, [&] { return Entry{0, source_of(value)}; }).inner_readers;
  }

  /// A Transpose that leads from the region back into it stays in any layout, so it counts as any other node.
  std::optional<Transposition> source_of(ValueId value) {
    std::optional<Transposition> source = as_transposition(rewriter_, rewriter_.producer_of(value));
    Exit* exit = source ? exits_.find(source->node.input()) : nullptr;
    if (exit == nullptr) return source;
    erase_where(exit->transposes, [&](const Transposition& reader) { return reader.node.output() == value; });
    exit->has_other_readers = true;
    return std::nullopt;
  }

  void note_output(ValueId value, std::size_t member) {
    Exit exit{.member = member, .has_other_readers = rewriter_.editor.is_output(value)};
    for (const Use use : rewriter_.editor.uses_of(value)) {
      const std::size_t* reader = positions_.find(use.node);
      if (reader != nullptr && use.index < members_[*reader].data_inputs && !members_[member].drops_axes) continue;
      std::optional<Transposition> transpose = as_transposition(rewriter_, rewriter_.operation(use.node));
      if (transpose && model().nodes[use.node].graph == rewriter_.graph()) {
        exit.transposes.push_back(std::move(*transpose));
      } else {
        exit.has_other_readers = true;
      }
    }
    std::sort(exit.transposes.begin(), exit.transposes.end(),
              [&](const Transposition& a, const Transposition& b) { return name_of(a) < name_of(b); });
    exits_.insert(value, std::move(exit));
  }

  /// The output of a Transpose that takes the value to the layout already.
  std::optional<Transposition> existing(ValueId value, const Integers& layout) const {
    std::optional<Transposition> found;
    if (rewriter_.editor.use_count(value) > most_searched_readers) return found;
    for (const Use use : rewriter_.editor.uses_of(value)) {
      if (model().nodes[use.node].graph != rewriter_.graph()) continue;
      std::optional<Transposition> reader = as_transposition(rewriter_, rewriter_.operation(use.node));
      if (reader && reader->axes == layout && (!found || name_of(*reader) < name_of(*found))) found = std::move(reader);
    }
    return found;
  }

  bool can_transpose(ValueId value) const { return rewriter_.can_add("Transpose", rewriter_.known.type(value)); }

  /// 0 also if the layout is not possible.
  std::int64_t gain(const Integers& layout) const {
    std::int64_t saved = 0;
    if (!all_of(members_, [&](const Movable& member) { return member.allows(layout); })) return 0;
    for (const auto& [value, entry] : entries_) {
      const bool goes = entry.inner_readers == rewriter_.editor.use_count(value) && !rewriter_.editor.is_output(value);
      if (const std::optional<Tensor> weight = rewriter_.known.constant(value)) {
        if (!goes && weight->byte_count() > most_added_bytes) return 0;
        if (!rewriter_.can_hold(weight->dtype())) return 0;
      } else if (entry.source) {
        // If its input is an entry too, it may be just what brings that in.
        const bool is_shared = entry.source->axes == layout && entries_.contains(entry.source->node.input());
        saved += (goes && !is_shared ? 1 : 0) - (is_identity(in_sequence(entry.source->axes, layout)) ? 0 : 1);
      } else if (!existing(value, layout)) {
        if (!can_transpose(value)) return 0;
        --saved;
      }
    }
    for (const auto& [value, exit] : exits_) {
      const Integers result = members_[exit.member].layout_of_outputs(layout);
      if (is_identity(result)) continue;
      if (exit.has_other_readers && !can_transpose(value)) return 0;
      saved -= exit.has_other_readers ? 1 : 0;
      for (const Transposition& reader : exit.transposes) saved += reader.axes == result ? 1 : 0;
    }
    return saved;
  }

  ValueId bring_in(ValueId value, const Integers& layout) {
    if (const std::optional<Tensor> weight = rewriter_.known.constant(value)) {
      std::vector<Dim> sizes = weight->shape().dims();
      sizes.insert(sizes.begin(), layout.size() - sizes.size(), 1);
      return rewriter_.add_constant(transposed(weight->reshape(sizes), layout), value, "transposed");
    }
    const std::optional<Transposition>& source = entries_.find(value)->source;
    const Integers axes = source ? in_sequence(source->axes, layout) : layout;
    const ValueId input = source ? source->node.input() : value;
    if (is_identity(axes)) return input;
    if (const std::optional<Transposition> shared = source ? std::nullopt : existing(value, layout)) {
      borrowed_.push_back(shared->node.id);
      return shared->node.output();
    }
    const ValueId result = rewriter_.add_value(value, "transposed");
    rewriter_.add_node({"Transpose", {input}, {{"perm", axes}}}, {result});
    return result;
  }

  /// The member computes a new value, and the old one is a Transpose of that for as long as anything reads it.
  void send_out(ValueId value, const Integers& layout) {
    ModelEditor& editor = rewriter_.editor;
    const ValueId result = editor.split_off(value);
    editor.rename(result, editor.fresh_name(text({model().values[value].name.view(), "/transposed"})));
    editor.retype(result, nullptr);
    rewriter_.add_node({"Transpose", {result}, {{"perm", inverse_of(layout)}}}, {value});
    moved_.insert(value, result);
    released_.push_back(value);
  }

  void shorten_exit(ValueId value, const Exit& exit, const Integers& layout) {
    for (const Transposition& reader : exit.transposes) {
      if (rewriter_.editor.is_erased(reader.node.id)) continue;
      const ValueId source = rewriter_.editor.resolve(*moved_.find(value));
      const Integers axes = in_sequence(inverse_of(layout), reader.axes);
      rewriter_.become(reader.node.id, {"Transpose", {source}, {{"perm", axes}}});
      if (is_identity(axes)) rewriter_.bypass(reader.node, source);
      if (!rewriter_.editor.is_erased(reader.node.id)) rewriter_.known.infer(reader.node.id);
    }
  }

  /// They come after those in `earlier`.
  std::vector<NodeId> infer_new_nodes(const std::vector<NodeId>* earlier) {
    std::vector<NodeId> nodes = earlier != nullptr ? *earlier : std::vector<NodeId>();
    for (const NodeId node : std::exchange(borrowed_, {})) nodes.push_back(node);
    for (const NodeId node : rewriter_.take_new_nodes()) {
      rewriter_.known.infer(node);
      nodes.push_back(node);
    }
    return nodes;
  }

  Rewriter& rewriter_;
  std::vector<Movable> members_;
  HashMap<NodeId, std::size_t> positions_;
  HashMap<ValueId, Entry> entries_;
  HashMap<ValueId, Exit> exits_;
  HashMap<ValueId, ValueId> moved_;
  std::vector<ValueId> released_;
  std::vector<NodeId> borrowed_;  ///< Shared Transposes, which may stand later in the graph than their new reader.
};

/// With `only_downstream`, a node belongs to a region only if all its data comes from Transposes, constants and the
/// region. That finds a gain in one corner of a large region that has none as a whole.
inline std::vector<std::vector<NodeId>> regions_in(const Rewriter& rewriter, const Tally& tally,
                                                   const std::vector<NodeId>& nodes, bool only_downstream) {
  std::vector<NodeId> members;
  std::vector<std::size_t> leaders;  // A union-find forest over `members`.
  HashMap<ValueId, std::size_t> producers;
  const auto leader_of = [&](std::size_t member) {
    while (leaders[member] != member) member = leaders[member] = leaders[leaders[member]];
    return member;
  };
  for (const NodeId node : nodes) {
    const std::optional<Movable> movable = as_movable(rewriter, node);
    if (!movable || (movable->sums_floats && !tally.allows(RewriteKind::LayoutSums))) continue;
    std::vector<std::size_t> joined;
    bool is_downstream = true;
    for (std::size_t k = 0; k < movable->data_inputs; ++k) {
      const ValueId input = movable->node.input(k);
      const Shape* shape = rewriter.known.shape(input);
      if (shape == nullptr || shape->rank() != movable->rank) continue;
      const std::size_t* producer = producers.find(input);
      if (producer != nullptr) joined.push_back(*producer);
      is_downstream &=
          producer != nullptr || rewriter.known.constant(input) || rewriter.producer_of(input, "Transpose");
    }
    if (only_downstream && !is_downstream) continue;
    leaders.push_back(members.size());
    for (const std::size_t other : joined) leaders[leader_of(other)] = members.size();
    for (const ValueId output : movable->node.outputs) {
      if (!movable->drops_axes) producers.insert(output, members.size());
    }
    members.push_back(node);
  }
  HashMap<std::size_t, std::vector<NodeId>> by_leader;
  for (std::size_t i = 0; i < members.size(); ++i) by_leader[leader_of(i)].push_back(members[i]);
  std::vector<std::vector<NodeId>> regions;
  for (const auto& entry : by_leader) regions.push_back(entry.value);
  return regions;
}

inline std::vector<NodeId> with_insertions(const Rewriter& rewriter, const std::vector<NodeId>& nodes,
                                           const Insertions& insertions) {
  std::vector<NodeId> all;
  HashSet<NodeId> listed;
  const auto list = [&](NodeId node) {
    if (!rewriter.editor.is_erased(node) && listed.insert(node)) all.push_back(node);
  };
  for (const NodeId node : nodes) {
    if (const std::vector<NodeId>* before = insertions.before.find(node))
      std::for_each(before->begin(), before->end(), list);
    list(node);
    if (const std::vector<NodeId>* after = insertions.after.find(node))
      std::for_each(after->begin(), after->end(), list);
  }
  return all;
}

}  // namespace layouts

ONNXDET_API std::vector<NodeId> move_transposes(Rewriter& rewriter, Tally& tally, std::vector<NodeId> nodes) {
  using namespace layouts;
  const auto is_transpose = [&](NodeId node) { return is_operator(rewriter.model.operator_of(node), "", "Transpose"); };
  if (!any_of(nodes, is_transpose)) return nodes;
  for (const bool only_downstream : {false, true}) {
    Insertions insertions;
    for (const std::vector<NodeId>& ids : regions_in(rewriter, tally, nodes, only_downstream)) {
      // They are read anew, since changing a neighbour changes their inputs.
      std::vector<Movable> members;
      for (const NodeId id : ids) {
        std::optional<Movable> member = rewriter.editor.is_erased(id) ? std::nullopt : as_movable(rewriter, id);
        if (member) members.push_back(std::move(*member));
      }
      if (members.size() != ids.size()) continue;
      Region region(rewriter, std::move(members));
      const std::optional<Integers> layout = region.best_layout();
      if (!layout) continue;
      tally.count(region.sums_floats() ? RewriteKind::LayoutSums : RewriteKind::Layout);
      region.change_to(*layout, insertions);
    }
    nodes = with_insertions(rewriter, nodes, insertions);
  }
  rewriter.take_new_initializers();  // The next round looks for equal ones.
  return nodes;
}

}  // namespace onnxdet::inline v1::detail
