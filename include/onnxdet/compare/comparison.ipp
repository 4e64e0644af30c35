#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/sort.hpp"
#include "onnxdet/compare/comparison.hpp"
#include "onnxdet/compare/deviation.hpp"
#include "onnxdet/compare/encoding.hpp"
#include "onnxdet/compare/interfaces.hpp"
#include "onnxdet/compare/matching.hpp"
#include "onnxdet/compare/tree_places.hpp"
#include "onnxdet/print/literals.hpp"

namespace onnxdet::inline v1::detail {
namespace comparisons {

/// How messages refer to the parts of one model.
class Side {
 public:
  explicit Side(const Structure& source)
      : structure(source), model(source.model), holders_(source.model.graphs.size(), {}) {
    for (const Body& body : source.bodies) {
      if (body.function == nullptr) continue;
      holders_[body.function->body].function = body.function;
      hold(body.function->attribute_defaults, {.function = body.function});
    }
    for (std::uint32_t i = 0; i < source.records.size(); ++i) {
      if (source.records[i].is_node()) hold(attributes(i), {.node = i});
    }
  }

  const Record& operator[](std::uint32_t record) const { return structure.records[record]; }
  std::span<const Attribute> attributes(std::uint32_t node) const { return model.attributes_of((*this)[node].node()); }
  std::string_view name(ValueId value) const { return value == ValueId::none ? "" : model.values[value].name.view(); }

  std::string operator_text(OperatorId id) const {
    const OperatorData& op = model.operators[id];
    std::string out;
    append_operator(out, canonical_domain(op.domain), op.name, op.overload);
    return out;
  }
  OperatorId op(std::uint32_t node) const { return model.nodes[(*this)[node].node()].op; }

  std::string_view node_name(std::uint32_t node) const {
    std::string_view found = model.nodes[(*this)[node].node()].name;
    for (const ValueId output : structure.outputs_of(node)) found = found.empty() ? name(output) : found;
    return found;
  }
  std::string node_text(std::uint32_t node) const {
    return text({operator_text(op(node)), " ", quote(node_name(node))});
  }

  std::string operand_text(const Source& operand) const {
    return operand.is_absent() ? "nothing" : text({quote(name(operand.value))});
  }

  /// "('x', 'w') -> ('y')"
  std::string wiring_text(std::uint32_t node) const {
    std::string inputs;
    std::string outputs;
    for (const Source& input : structure.operands_of(node))
      inputs += (inputs.empty() ? "" : ", ") + operand_text(input);
    for (const ValueId output : structure.outputs_of(node))
      outputs += text({outputs.empty() ? "" : ", ", quote(name(output))});
    return text({"(", inputs, ") -> (", outputs, ")"});
  }

  /// "function f > body of Loop 'loop'"
  std::string location(std::uint32_t record) const {
    const Holder& holder = holders_[(*this)[(*this)[record].start].graph()];
    std::string path = holder.function != nullptr ? "function " + operator_text(holder.function->op)
                       : holder.node != no_record ? location(holder.node)
                                                  : "";
    if (holder.attribute == nullptr) return path;
    if (!path.empty()) path += " > ";
    append_name(path, holder.attribute->name());
    return holder.node == no_record ? path : text({path, " of ", node_text(holder.node)});
  }

  const Structure& structure;
  const ModelData& model;

 private:
  struct Holder {
    const FunctionData* function = nullptr;
    std::uint32_t node = no_record;
    const Attribute* attribute = nullptr;
  };

  void hold(std::span<const Attribute> all, Holder holder) {
    for (const Attribute& attribute : all) {
      holder.attribute = &attribute;
      for (const Subgraph& subgraph : attribute.subgraphs()) holders_[subgraph.id] = holder;
    }
  }

  Table<GraphId, Holder> holders_;
};

/// Calls `visit(a, b)` for each key of two lists that are sorted by it, with null for the side that lacks it.
template <class Item, class Key, class Visit>
void merge(const std::vector<Item>& a, const std::vector<Item>& b, Key key, Visit visit) {
  for (std::size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    const int order = i == a.size() ? 1 : j == b.size() ? -1 : key(a[i]).compare(key(b[j]));
    const Item* first = order <= 0 ? &a[i++] : nullptr;
    visit(first, order >= 0 ? &b[j++] : nullptr);
  }
}

/// Ends the text with " (tree 0, node 4; tree 2, node 0)", as the second model has them unless its list is too short.
inline void name_tree_places(std::span<const Attribute> a, std::span<const Attribute> b, std::string_view list,
                             Deviation& change) {
  std::string places;
  for (const std::size_t item : change.places) {
    std::string place = tree_place(b, list, item);
    if (place.empty()) place = tree_place(a, list, item);
    if (!place.empty()) places += text({places.empty() ? "" : "; ", place});
  }
  if (!places.empty()) change.text += text({" (", places, ")"});
}

class Reporter {
 public:
  Reporter(const Structure& first, const Structure& second, const Matching& matching, const DiffOptions& options)
      : a_(first),
        b_(second),
        matching_(matching),
        strict_(options.strict),
        tolerate_thresholds_(options.tolerate_thresholds),
        tolerance_{options.tolerance, options.relative_tolerance} {
    out_.node_partners.resize(first.model.nodes.size(), NodeId::none);
    out_.value_partners.resize(first.model.values.size(), ValueId::none);
  }

  Comparison report() {
    std::vector<std::uint32_t> body_partners(b_.structure.bodies.size(), no_record);
    for (std::uint32_t i = 0; i < a_.structure.bodies.size(); ++i) {
      const std::uint32_t j = matching_.body_in_second(i);
      if (j == no_record) {
        function_only_in(a_, i);
      } else {
        body_partners[j] = i;
        compare_bodies(a_.structure.bodies[i], b_.structure.bodies[j]);
      }
    }
    for (std::uint32_t j = 0; j < body_partners.size(); ++j) {
      if (body_partners[j] == no_record) function_only_in(b_, j);
    }
    if (strict_) compare_headers();
    return std::move(out_);
  }

 private:
  /// What is being compared: a record of one side, or with `no_record` the model.
  struct Place {
    const Side& side;
    std::uint32_t record;
  };

  void add(DifferenceKind kind, Place place, std::string_view subject, Pieces message, Deviation change = {}) {
    Difference& difference = out_.differences.emplace_back(Difference{kind});
    difference.subject = subject;
    if (place.record != no_record) difference.location = place.side.location(place.record);
    if (!difference.location.empty()) difference.message = text({"in ", difference.location, ": "});
    difference.message += text(message) + change.text;
    difference.before = std::move(change.before);
    difference.after = std::move(change.after);
    difference.differing_elements = change.count;
    difference.largest_difference = change.largest;
    if (place.record == no_record || !place.side[place.record].is_node()) return;
    difference.node = place.side.node_name(place.record);
    const NodeId node = place.side[place.record].node();
    if (kind == DifferenceKind::NodeAdded) return out_.added.push_back(node);
    if (kind == DifferenceKind::NodeRemoved) return out_.removed.push_back(node);
    if (kind != DifferenceKind::Weight) out_.changed_nodes.push_back(node);
  }

  /// Whether the pair of numbers has not been seen yet. It keeps a difference from being reported twice.
  bool is_new(std::uint64_t first, std::uint64_t second) { return seen_.insert(Digest{first, second}); }

  void function_only_in(const Side& side, std::uint32_t body) {
    const OperatorId op = side.structure.bodies[body].function->op;
    add(&side == &a_ ? DifferenceKind::FunctionRemoved : DifferenceKind::FunctionAdded, {side, no_record},
        side.model.operators[op].name, {&side == &a_ ? "removed" : "added", " function ", side.operator_text(op)});
  }

  /// What a graph holds is not listed if the whole graph is new or gone.
  void node_only_in(const Side& side, std::uint32_t record) {
    const bool removed = &side == &a_;
    const std::uint32_t start = side[record].start;
    if (!side[record].is_node() || (removed ? matching_.in_second(start) : matching_.in_first(start)) == no_record)
      return;
    add(removed ? DifferenceKind::NodeRemoved : DifferenceKind::NodeAdded, {side, record},
        side.model.operators[side.op(record)].name,
        {removed ? "removed " : "added ", side.node_text(record), ": ", side.wiring_text(record)});
  }

  void compare_bodies(const Body& a, const Body& b) {
    const Place place{b_, b.end};
    // If only one side uses a domain, the node or weight that uses it is reported instead.
    merge(
        a.imports, b.imports, [](const OpsetImport& import) { return std::string_view(import.domain); },
        [&](const OpsetImport* x, const OpsetImport* y) {
          if (x == nullptr || y == nullptr || x->version == y->version) return;
          const Deviation change = replacement(text({x->version}), text({y->version}));
          if (!is_new(hash64(x->domain), hash64(change.text))) return;
          add(DifferenceKind::Opset, place, x->domain,
              {"opset of ", quote(x->domain.empty() ? "ai.onnx" : x->domain), ": "}, change);
        });
    if (a.function != nullptr) {
      merge(
          required_attributes(*a.function), required_attributes(*b.function),
          [](const std::string& name) { return std::string_view(name); },
          [&](const std::string* x, const std::string* y) {
            if (x != nullptr && y != nullptr) return;
            const std::string& name = x != nullptr ? *x : *y;
            add(DifferenceKind::Interface, place, name,
                {"attribute ", quote(name), x != nullptr ? " removed" : " added"});
          });
      compare_attributes(a.function->attribute_defaults, b.function->attribute_defaults, place);
    }
    for (std::uint32_t i = a.first; i <= a.end; ++i) {
      if (matching_.in_second(i) == no_record) node_only_in(a_, i);
    }
    for (std::uint32_t j = b.first; j <= b.end; ++j) {
      const std::uint32_t i = matching_.in_first(j);
      if (i == no_record) {
        node_only_in(b_, j);
      } else {
        b_[j].is_node() ? compare_nodes(i, j) : compare_graph_ends(i, j);
      }
    }
  }

  void compare_graph_ends(std::uint32_t a, std::uint32_t b) {
    const Place place{b_, b};
    const bool is_start = b_[b].kind == Record::Kind::Start;
    const std::span<const Source> before = a_.structure.operands_of(a);
    const std::span<const Source> after = b_.structure.operands_of(b);
    if (before.size() != after.size()) {
      add(DifferenceKind::Interface, place, "", {"number of ", is_start ? "inputs: " : "outputs: "},
          replacement(text({before.size()}), text({after.size()})));
    }
    for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
      compare_weights(before[i], after[i], place);
      if (!matching_.is_rewired(before[i], after[i])) continue;
      const Deviation change = replacement(a_.operand_text(before[i]), b_.operand_text(after[i]));
      const std::string_view name = after[i].is_absent() ? a_.name(before[i].value) : b_.name(after[i].value);
      if (is_start) {
        add(DifferenceKind::Interface, place, name,
            {"input ", quote(name), after[i].is_absent() ? " lost its" : " got a", " default"});
      } else {
        add(DifferenceKind::Rewired, place, name, {"rewired output ", i, ": "},
            change.before != change.after ? change
                                          : replacement(source_text(a_, before[i]), source_text(b_, after[i])));
      }
      out_.changed_values.push_back(after[i].value);
    }
    if (!is_start) return;
    const GraphData& x = a_.model.graphs[a_[a].graph()];
    const GraphData& y = b_.model.graphs[b_[b].graph()];
    if (strict_) {
      compare_names(x.name, y.name, "graph", place);
      compare_notes(x.notes, y.notes, "the graph", place);
    }
    const std::vector<ValueId> inputs[] = {fed_inputs(a_.model, a_[a].graph()), fed_inputs(b_.model, b_[b].graph())};
    for (std::size_t i = 0; b != 0 && i < std::min(inputs[0].size(), inputs[1].size()); ++i)
      pair_values(inputs[0][i], inputs[1][i], place);
    if (b == 0) pair_main_inputs(inputs[0], inputs[1], place);
  }

  void pair_main_inputs(const std::vector<ValueId>& a, const std::vector<ValueId>& b, Place place) {
    HashMap<std::string_view, ValueId> by_name;
    for (const ValueId input : a) by_name.insert(a_.name(input), input);
    for (const ValueId input : b) {
      if (const ValueId* partner = by_name.find(b_.name(input))) pair_values(*partner, input, place);
    }
  }

  /// For operands whose names do not tell them apart.
  static std::string source_text(const Side& side, const Source& operand) {
    if (operand.record == no_record) return side.operand_text(operand) + (operand.is_weight() ? " (a weight)" : "");
    const bool is_result = side[operand.record].is_node();
    return text({side.operand_text(operand), is_result ? " (output " : " (input ", operand.slot,
                 is_result ? " of " + side.node_text(operand.record) : "", ")"});
  }

  void compare_nodes(std::uint32_t a, std::uint32_t b) {
    const Place place{b_, b};
    out_.node_partners[a_[a].node()] = b_[b].node();
    if (a_[a].operation != b_[b].operation) compare_operations(a, b);
    if (matching_.in_second(a_[a].start) != b_[b].start) {
      const auto graph_text = [](const std::string& path) { return path.empty() ? "the main graph" : path; };
      add(DifferenceKind::Rewired, place, "", {"moved ", b_.node_text(b), ": "},
          replacement(graph_text(a_.location(a)), graph_text(b_.location(b))));
    }
    compare_operands(a, b);
    const std::span<const ValueId> before = a_.structure.outputs_of(a);
    const std::span<const ValueId> after = b_.structure.outputs_of(b);
    for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) pair_values(before[i], after[i], place);
    if (!strict_) return;
    const NodeData& x = a_.model.nodes[a_[a].node()];
    const NodeData& y = b_.model.nodes[b_[b].node()];
    compare_names(x.name, y.name, b_.operator_text(y.op) + " node", place);
    compare_notes(x.notes, y.notes, b_.node_text(b), place);
  }

  void compare_operations(std::uint32_t a, std::uint32_t b) {
    const Place place{b_, b};
    const OperatorData& op = b_.model.operators[b_.op(b)];
    if (operator_digest(a_.model.operators[a_.op(a)]) != operator_digest(op)) {
      return add(DifferenceKind::Operator, place, op.name, {"operator of ", quote(b_.node_name(b)), ": "},
                 replacement(a_.operator_text(a_.op(a)), b_.operator_text(b_.op(b))));
    }
    const auto outputs_text = [](const Side& side, std::uint32_t node) {
      std::string out;
      for (const ValueId output : side.structure.outputs_of(node))
        out += text({out.empty() ? "" : ", ", output == ValueId::none ? "absent" : "present"});
      return text({"(", out, ")"});
    };
    const Deviation outputs = replacement(outputs_text(a_, a), outputs_text(b_, b));
    if (outputs.before != outputs.after)
      add(DifferenceKind::Operator, place, op.name, {"outputs of ", b_.node_text(b), ": "}, outputs);
    compare_attributes(a_.attributes(a), b_.attributes(b), place);
  }

  void compare_attributes(std::span<const Attribute> a, std::span<const Attribute> b, Place place) {
    const bool are_trees = b_[place.record].is_node() && is_tree_operator(b_.model.operators[b_.op(place.record)]);
    merge(
        attributes_by_name(a), attributes_by_name(b),
        [](const Attribute* attribute) { return std::string_view(attribute->name()); },
        [&](const Attribute* const* x, const Attribute* const* y) {
          const std::string& name = (x != nullptr ? *x : *y)->name();
          const bool is_exact = are_trees && !tolerate_thresholds_ && holds_thresholds(name);
          auto change =
              deviation(x != nullptr ? *x : nullptr, y != nullptr ? *y : nullptr, is_exact ? Tolerance() : tolerance_);
          if (!change) return;
          if (are_trees) name_tree_places(a, b, name, *change);
          const std::string owner = b_[place.record].is_node() ? b_.node_text(place.record) : "the function";
          add(DifferenceKind::Attribute, place, name, {"attribute ", quote(name), " of ", owner, ": "}, *change);
        });
  }

  void compare_operands(std::uint32_t a, std::uint32_t b) {
    const std::span<const Source> before = a_.structure.operands_of(a);
    const std::span<const Source> after = b_.structure.operands_of(b);
    Deviation all;
    for (std::size_t i = 0; i < std::max(before.size(), after.size()); ++i) {
      const Source x = operand_at(before, i);
      const Source y = operand_at(after, i);
      compare_weights(x, y, {b_, b});
      if (!matching_.is_rewired(x, y)) continue;
      Deviation change = replacement(a_.operand_text(x), b_.operand_text(y));
      if (change.before == change.after) change = replacement(source_text(a_, x), source_text(b_, y));
      if (all.text.empty()) all = {change.before, change.after};
      all.text += text({all.text.empty() ? "input " : ", input ", i, " ", change.text});
    }
    // If the counts differ and no operand did, one side ends in absent inputs that matter to its operator.
    if (all.text.empty() && before.size() != after.size()) {
      all = replacement(text({before.size()}), text({after.size()}));
      all.text += " inputs";
    }
    if (!all.text.empty()) add(DifferenceKind::Rewired, {b_, b}, "", {"rewired ", b_.node_text(b), ": "}, all);
  }

  void compare_weights(const Source& a, const Source& b, Place place) {
    if (!a.is_weight() || !b.is_weight()) return;
    const Weight& x = a_.structure.weights[a.slot];
    const Weight& y = b_.structure.weights[b.slot];
    out_.value_partners[a.value] = b.value;
    if ((x.digest == y.digest && !strict_) || !is_new(a.slot, b.slot)) return;
    // The default of an input shares its name and notes with the input.
    if (b_[place.record].kind != Record::Kind::Start) pair_values(a.value, b.value, place);
    const std::optional<Deviation> change = deviation(x, y, tolerance_);
    if (!change) return;
    const std::string_view name = b_.name(b.value);
    add(DifferenceKind::Weight, place, name,
        {"weight ", quote(name), name == a_.name(a.value) ? "" : text({" (was ", quote(a_.name(a.value)), ")"}),
         b_[place.record].is_node() ? " of " + b_.node_text(place.record) : "", ": "},
        *change);
    out_.changed_values.push_back(b.value);
  }

  void pair_values(ValueId a, ValueId b, Place place) {
    if (a == ValueId::none || b == ValueId::none) return;
    out_.value_partners[a] = b;
    if (!strict_) return;
    compare_names(a_.name(a), b_.name(b), "value", place);
    compare_notes(a_.model.values[a].notes, b_.model.values[b].notes, text({quote(b_.name(b))}), place);
  }

  void compare_names(std::string_view a, std::string_view b, std::string_view what, Place place) {
    if (a == b) return;
    add(DifferenceKind::Name, place, b, {"renamed ", what, ": "}, replacement(text({quote(a)}), text({quote(b)})));
  }

  void compare_field(std::string_view field, std::string_view owner, Place place, std::string a, std::string b) {
    if (a != b)
      add(DifferenceKind::Metadata, place, field, {field, " of ", owner, ": "},
          replacement(std::move(a), std::move(b)));
  }

  void compare_notes(NotesId a, NotesId b, std::string_view owner, Place place) {
    if (a == NotesId::none && b == NotesId::none) return;
    Notes notes[] = {a == NotesId::none ? Notes() : a_.model.notes[a],
                     b == NotesId::none ? Notes() : b_.model.notes[b]};
    compare_field("doc_string", owner, place, text({quote(notes[0].doc)}), text({quote(notes[1].doc)}));
    for (Notes& each : notes) {
      sort_stably(each.metadata, [](const MetadataEntry& x, const MetadataEntry& y) {
        return x.key != y.key ? x.key < y.key : x.value < y.value;
      });
    }
    const auto shown = [](const MetadataEntry* entry) {
      return entry == nullptr ? "not set" : text({quote(entry->value)});
    };
    merge(
        notes[0].metadata, notes[1].metadata, [](const MetadataEntry& entry) { return std::string_view(entry.key); },
        [&](const MetadataEntry* x, const MetadataEntry* y) {
          const std::string& key = (x != nullptr ? x : y)->key;
          if (shown(x) == shown(y)) return;
          add(DifferenceKind::Metadata, place, key, {"metadata ", quote(key), " of ", owner, ": "},
              replacement(shown(x), shown(y)));
        });
  }

  void compare_headers() {
    const ModelData& a = a_.model;
    const ModelData& b = b_.model;
    const Place place{b_, no_record};
    const auto field = [&](const char* name, Piece x, Piece y) {
      compare_field(name, "the model", place, text({x}), text({y}));
    };
    field("ir_version", a.ir_version, b.ir_version);
    field("producer_name", quote(a.producer_name), quote(b.producer_name));
    field("producer_version", quote(a.producer_version), quote(b.producer_version));
    field("domain", quote(a.domain), quote(b.domain));
    field("model_version", a.model_version, b.model_version);
    compare_notes(a.model_notes, b.model_notes, "the model", place);
  }

  const Side a_;
  const Side b_;
  const Matching& matching_;
  bool strict_;
  bool tolerate_thresholds_;
  Tolerance tolerance_;
  HashSet<Digest> seen_;
  Comparison out_;
};

}  // namespace comparisons

ONNXDET_API Comparison compare(const ModelData& first, const ModelData& second, const DiffOptions& options) {
  if (!(options.tolerance >= 0) || !(options.relative_tolerance >= 0))
    fail(ErrorCode::InvalidArgument, {"a tolerance is a number that is not negative"});
  Structure a(first);
  Structure b(second);
  const InterfaceChanges interface_changes = align_interfaces(a, b);
  const auto report = [&](const Matching& matching) { return comparisons::Reporter(a, b, matching, options).report(); };
  Comparison comparison = report(match(a, b));
  // The strategies compare weights exactly, so small errors can make them miss a pairing that is within the tolerance.
  if (options.tolerance + options.relative_tolerance > 0 && !comparison.differences.empty() &&
      a.records.size() == b.records.size()) {
    Comparison in_order = report(match_in_order(a, b));
    if (in_order.differences.size() < comparison.differences.size()) comparison = std::move(in_order);
  }
  comparison.differences.insert(comparison.differences.begin(), interface_changes.differences.begin(),
                                interface_changes.differences.end());
  for (const ValueId value : interface_changes.changed) comparison.changed_values.push_back(value);
  return comparison;
}

}  // namespace onnxdet::inline v1::detail
