#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/edit/apply.hpp"
#include "onnxdet/edit/built_in_sizes.hpp"
#include "onnxdet/edit/descriptions.hpp"
#include "onnxdet/edit/interface.hpp"
#include "onnxdet/edit/name_clashes.hpp"
#include "onnxdet/edit/ranks.hpp"
#include "onnxdet/edit/reinference.hpp"
#include "onnxdet/edit/replace.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/symbols.hpp"
#include "onnxdet/io/training_info.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/model/state.hpp"
#include "onnxdet/transform/frame.hpp"
#include "onnxdet/transform/name_errors.hpp"
#include "onnxdet/transform/outer_values.hpp"

namespace onnxdet::inline v1::detail {
namespace applying {

inline std::vector<std::string> name_errors(const ModelData& model) {
  std::vector<std::string> errors;
  for (const Finding& finding : find_name_errors(model, SecondDeclarations::Ignore)) {
    if (finding.severity == Severity::Error) errors.push_back(located_message(finding));
  }
  return errors;
}

class Application {
 public:
  Application(Edits& edits, SourceLocation location)
      : edits_(edits),
        location_(location),
        source_(source_of(edits)),
        editor_(start_editing(source_.data)),
        model_(editor_.model()) {}

  Model run() && {
    for (const auto& [value, name] : edits_.value_names) editor_.rename(value, editor_.exact_name(name.change));
    for (const auto& [node, name] : edits_.node_names) editor_.rename(node, editor_.exact_name(name.change));
    collect_demands();
    for (const GraphId root : roots_of(source_.data)) {
      if (const auto overlay = edits_.overlays.find(root); overlay != edits_.overlays.end())
        graft(root, *overlay->second);
    }
    change_notes(editor_, edits_);
    const bool changes_values = changes_the_graph() || !edits_.value_names.empty();
    if (changes_the_graph()) change_the_graph();
    if (changes_values) separate_names();
    reorder_interface(editor_, edits_);
    describe_edited_values(editor_, edits_);
    const std::int64_t needed = lowest_ir_version(model_);
    if (needed > std::max(model_.ir_version, lowest_ir_version(source_.data))) editor_.set_ir_version(needed);
    Model result(std::move(editor_).commit());
    require_sound_names(result.data());
    refuse_built_in_sizes(result, edits_, operators());
    return changes_values ? with_outer_declarations(result) : result;
  }

 private:
  OperatorLibrary operators() const { return edits_.options.operators + OperatorLibrary::of_definitions(operators_); }

  bool changes_the_graph() const { return edits_.changes_old_nodes() || !new_inputs_.empty() || !new_outputs_.empty(); }

  /// Ids follow the way in which the model was made or read, so edits are taken in the order of its nodes.
  template <class Map, class Rank>
  static std::vector<const typename Map::value_type*> in_model_order(const Map& edits, Rank rank) {
    std::vector<const typename Map::value_type*> sorted;
    for (const auto& entry : edits) sorted.push_back(&entry);
    std::sort(sorted.begin(), sorted.end(),
              [&](const auto* a, const auto* b) { return rank(a->first) < rank(b->first); });
    return sorted;
  }

  auto replacements() const {
    // Weights that nothing reads have no rank of their own.
    return in_model_order(edits_.replacements, [&](ValueId value) {
      return std::pair(source_.flow().value_ranks[value], source_.data.values[value].name.view());
    });
  }

  auto node_inputs() const {
    return in_model_order(edits_.node_inputs, [&](const auto& use) {
      return std::pair(source_.flow().node_ranks[std::get<0>(use)], std::get<1>(use));
    });
  }

  // New values

  void collect_demands() {
    const auto add = [&](const Edit<Replacement>& edit, GraphId reader, Name stem) {
      if (const NewValue* value = std::get_if<NewValue>(&edit.change))
        demands_[source_.nesting().root(reader)].push_back({value->id, reader, std::string(stem), edit.location});
    };
    for (const auto* edit : replacements())
      add(edit->second, model_.values[edit->first].graph, model_.values[edit->first].name);
    for (const auto* edit : node_inputs()) {
      const NodeId node = std::get<0>(edit->first);
      add(edit->second, model_.nodes[node].graph, model_.operator_of(node).name);
    }
  }

  void graft(GraphId root, Overlay& overlay) {
    const std::vector<Demand>& demands = demands_[root];
    const Graft graft = at(location_, [&] { return overlay.graft(editor_, demands, location_); });
    for (std::size_t i = 0; i < demands.size(); ++i) grafted_[{root, demands[i].value}] = graft.demanded[i];
    for (const auto& named : graft.named_exactly) named_exactly_.insert(named.key);
    new_nodes_.insert(new_nodes_.end(), graft.nodes.begin(), graft.nodes.end());
    operators_.insert(operators_.end(), graft.operators.begin(), graft.operators.end());
    if (root != model_.main) return;
    new_inputs_ = graft.inputs;
    new_outputs_ = graft.outputs;
  }

  ValueId value_for(const Replacement& replacement, GraphId reader, Name stem) {
    if (const ValueId* existing = std::get_if<ValueId>(&replacement)) return *existing;
    if (const NewValue* built = std::get_if<NewValue>(&replacement))
      return *grafted_.find({source_.nesting().root(reader), built->id});
    const ValueId constant = editor_.add_value(editor_.fresh_name(text({stem.view(), "/edited"})), nullptr);
    editor_.define_as_constant(constant, reader, std::get<Tensor>(replacement));
    return constant;
  }

  // The graph

  void change_the_graph() {
    std::vector<ValueId> stand_ins;
    for (const auto* edit : replacements())
      stand_ins.push_back(
          value_for(edit->second.change, model_.values[edit->first].graph, model_.values[edit->first].name));
    std::vector<NodeId> new_nodes;
    for (const auto& [node, location] : new_nodes_) new_nodes.push_back(node);
    Replacer replacer(editor_, source_, new_nodes);
    auto stand_in = stand_ins.begin();
    for (const auto* edit : replacements()) {
      const bool may_take_name =
          index_of(*stand_in) >= source_.data.values.size() && !named_exactly_.contains(*stand_in);
      replacer.add(edit->first, *stand_in++, may_take_name, edit->second.location);
    }
    replacer.plan();

    Reinference reinference(editor_, source_.data, operators(), edits_.types);
    for (const auto& [node, location] : new_nodes_) reinference.touch(node, location);
    change_types(reinference);
    change_attributes(reinference);
    extend_interface(editor_, edits_, new_inputs_, new_outputs_);
    for (const auto& removed : edits_.removed_outputs) {
      // A second declaration that contradicted the output's would otherwise become the only one.
      editor_.outdate_declarations(removed.first);
      leftovers_.push_back(removed.first);
    }
    change_inputs(reinference);
    for (const ValueId value : replacer.carry_out(reinference)) leftovers_.push_back(value);
    for (const ValueId value : leftovers_) editor_.erase_if_unused(value);
    replacer.retire_inputs();
    remove_inputs(editor_, edits_, reinference);

    try {
      editor_.sort();
    } catch (const Error& cycle) {
      fail_at(location_, ErrorCode::InvalidValue, {"after the edits, ", cycle.what()});
    }
    require_visible_inputs();
    reinference.run();
    require_stated_types();
    require_ranked_outputs();
  }

  void change_types(Reinference& reinference) {
    if (!edits_.dims.empty()) fix_symbols(reinference);
    for (const auto& [value, type] : edits_.value_types) {
      if (model_.values[value].kind != ValueKind::Input && model_.values[value].tensor != TensorId::none) continue;
      editor_.retype(value, &type.change);
      reinference.trust(value, type.location);
    }
  }

  void fix_symbols(Reinference& reinference) {
    HashMap<std::string_view, Edit<Dim>> sizes;
    for (const auto& [symbol, size] : edits_.dims) sizes.insert(std::string_view(symbol), size);
    const Edit<Dim>* used = nullptr;
    const std::function<Dim(std::string_view)> fixed = [&](std::string_view symbol) {
      const Edit<Dim>* size = sizes.find(symbol);
      if (size == nullptr) return Expression::symbol(symbol);
      used = size;
      return used->change;
    };
    Table<ValueId, TypeId> old_types;
    for (const ValueData& value : model_.values) old_types.add(value.type);
    HashMap<TypeId, SourceLocation> causes;
    for (const ValueId value : editor_.retype_all([&](const Type& type) { return substituted(type, fixed); })) {
      const SourceLocation location = causes.find_or_add(old_types[value], [&] {
        substituted(model_.types[old_types[value]], fixed);
        return used != nullptr ? used->location : location_;
      });
      reinference.narrow(value, location);
      require_fitting_default(value, location);
    }
  }

  void require_fitting_default(ValueId input, SourceLocation location) const {
    const ValueData& data = model_.values[input];
    if (data.kind != ValueKind::Input || data.tensor == TensorId::none) return;
    const Type& given = model_.tensors[data.tensor].type();
    if (fits(given, *model_.type_of(input))) return;
    fail_at(location, ErrorCode::ShapeMismatch,
            {"after this edit, ", quote(data.name), " is ", *model_.type_of(input), ", but its default is ", given});
  }

  void require_stated_types() const {
    for (const auto& [value, stated] : edits_.value_types) {
      const Type* found = model_.type_of(value);
      if (found == nullptr || fits(*found, stated.change)) continue;
      const Error error = declaration_error(compare_declared(stated.change, *found),
                                            text({quote(model_.values[value].name)}), stated.change, *found);
      fail_at(stated.location, error.code(), {error.what()});
    }
  }

  void change_attributes(Reinference& reinference) {
    for (const auto& [key, edit] : edits_.attributes) {
      const NodeId node = std::get<0>(key);
      const std::string& name = std::get<1>(key);
      std::vector<Attribute> attributes(model_.attributes_of(node).begin(), model_.attributes_of(node).end());
      auto place =
          std::find_if(attributes.begin(), attributes.end(), [&](const Attribute& old) { return old.name() == name; });
      if (place != attributes.end()) {
        place = attributes.erase(place);
      } else {
        place =
            std::find_if(attributes.begin(), attributes.end(), [&](const Attribute& old) { return old.name() > name; });
      }
      if (!is_left_out(edit.change)) attributes.insert(place, edit.change);
      editor_.set_attributes(node, attributes);
      reinference.note_change(node, edit.location);
    }
  }

  /// A node gets all its new inputs at once, since each change copies its list.
  void change_inputs(Reinference& reinference) {
    const auto edits = node_inputs();
    for (auto next = edits.begin(); next != edits.end();) {
      const NodeId node = std::get<0>((*next)->first);
      reinference.note_change(node, (*next)->second.location);
      std::vector<ValueId> inputs(model_.inputs_of(node).begin(), model_.inputs_of(node).end());
      for (; next != edits.end() && std::get<0>((*next)->first) == node; ++next) {
        const std::size_t index = std::get<1>((*next)->first);
        inputs.resize(std::max(inputs.size(), index + 1), ValueId::none);
        const ValueId read = value_for((*next)->second.change, model_.nodes[node].graph, model_.operator_of(node).name);
        leftovers_.push_back(std::exchange(inputs[index], read));
      }
      // A Loop's inputs go by position from the end too.
      while (!inputs.empty() && inputs.back() == ValueId::none && subgraphs_of(model_, node).empty()) inputs.pop_back();
      editor_.set_inputs(node, inputs);
    }
  }

  /// An output that the source had without a rank is no error of the edits.
  void require_ranked_outputs() const {
    HashMap<ValueId, SourceLocation> exposed;
    for (const Edit<Exposure>& exposure : edits_.exposures) exposed.insert(exposure.change.value, exposure.location);
    for (const ValueId output : model_.graphs[model_.main].outputs) {
      const bool is_old = index_of(output) < source_.data.values.size() && edits_.types.is_on_interface(output);
      if (is_old && !has_rank(source_.data.type_of(output))) continue;
      at(exposed.contains(output) ? *exposed.find(output) : location_,
         [&] { require_rank(model_, output, "an output"); });
    }
  }

  void require_visible_inputs() const {
    const Nesting nesting(model_);
    for (const auto& [added, location] : new_nodes_) {
      for (const NodeId node : editor_.is_erased(added) ? std::vector<NodeId>() : nodes_within(model_, added)) {
        for (const ValueId input : model_.inputs_of(node)) {
          if (input == ValueId::none || nesting.encloses(model_.values[input].graph, model_.nodes[node].graph))
            continue;
          fail_at(location, ErrorCode::InvalidValue,
                  {describe_node(model_, node), " reads ", quote(model_.values[input].name),
                   ", but is needed outside the subgraph that has that value"});
        }
      }
    }
  }

  // Names

  void separate_names() {
    NameChanges changes{source_.data, named_exactly_, !edits_.replacements.empty() || !edits_.node_inputs.empty()};
    for (const auto& renamed : edits_.value_names) changes.chosen.insert(renamed.first);
    try {
      resolve_name_clashes(editor_, changes);
    } catch (const Error& clash) {
      fail_at(location_, clash.code(), {"after the edits, ", clash.what()});
    }
  }

  /// A custom operator's subgraph may declare the outer values that it reads. Where that is the only type that one has,
  /// it is found by its name, so the source's declarations are renamed first.
  Model with_outer_declarations(const Model& result) const {
    if (source_.data.graphs.size() == 1) return result;
    HashMap<std::string_view, std::string_view> new_names;
    for (const auto& [value, name] : edits_.value_names)
      new_names.insert(source_.data.values[value].name.view(), name.change);
    ModelEditor renamed(source_.data);
    for (const GraphData& graph : source_.data.graphs) {
      for (const ValueId value : graph.described) {
        const std::string_view* name = new_names.find(source_.data.values[value].name.view());
        if (name != nullptr && source_.data.values[value].kind == ValueKind::Unproduced)
          renamed.rename(value, renamed.exact_name(*name));
      }
    }
    return with_outer_values_declared_as_in(renamed.model(), result, operators());
  }

  void require_sound_names(const ModelData& result) const {
    if (edits_.value_names.empty() && edits_.node_names.empty() && edits_.overlays.empty()) return;
    std::vector<std::string> errors = name_errors(result);
    if (errors.empty()) return;
    const std::vector<std::string> before = name_errors(source_.data);
    if (errors.size() <= before.size()) return;
    const auto is_new = [&](const std::string& error) { return !has_item(before, error); };
    const auto first = std::find_if(errors.begin(), errors.end(), is_new);
    fail_at(location_, ErrorCode::DuplicateName, {"after the edits, ", first != errors.end() ? *first : errors.back()});
  }

  Edits& edits_;
  SourceLocation location_;
  const ModelState& source_;
  ModelEditor editor_;
  const ModelData& model_;
  HashMap<GraphId, std::vector<Demand>> demands_;
  HashMap<CompoundKey<GraphId, ValueId>, ValueId> grafted_;
  HashSet<ValueId> named_exactly_;
  std::vector<std::pair<NodeId, SourceLocation>> new_nodes_;
  std::vector<ValueId> new_inputs_;
  std::vector<ValueId> new_outputs_;
  std::vector<SharedDefinition> operators_;
  std::vector<ValueId> leftovers_;  ///< What may have lost its last reader.
};

}  // namespace applying

ONNXDET_API Model apply_edits(Edits& edits, SourceLocation location) {
  if (!edits.changes_old_nodes() && edits.overlays.empty()) return apply_edits_alone(edits, location);
  const auto apply = [&](const TransformStep& /*step*/) { return apply_edits_alone(edits, location); };
  return run_transform(edits.model, {edits.options.operators, edits.options.target, TransformSettings::Repair::Nothing},
                       apply)
      .model;
}

ONNXDET_API Model apply_edits_alone(Edits& edits, SourceLocation location) {
  return applying::Application(edits, location).run();
}

}  // namespace onnxdet::inline v1::detail
