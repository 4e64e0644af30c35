#pragma once

#include <string_view>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/edit/name_clashes.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/transform/outer_values.hpp"

namespace onnxdet::inline v1::detail {
namespace name_clashes {

class Resolver {
 public:
  Resolver(ModelEditor& editor, const NameChanges& changes)
      : editor_(editor), model_(editor.model()), changes_(changes) {}

  void visit(GraphId graph, NodeId holder) {
    scopes_.push_back({graph, holder});
    for (const ValueId value : values_of(model_, graph)) {
      if (clashes(value)) give_way(value, scopes_.back(), model_.values[value].kind != ValueKind::Input);
      scopes_.back().values.insert(name_of(value), value);
    }
    for (const NodeId node : model_.graphs[graph].nodes) {
      for (const ValueId input : model_.inputs_of(node)) uncover(input);
      for (const GraphId subgraph : subgraphs_of(model_, node)) visit(subgraph, node);
    }
    for (const ValueId output : model_.graphs[graph].outputs) uncover(output);
    scopes_.pop_back();
  }

 private:
  struct Scope {
    GraphId graph;
    NodeId holder;
    HashMap<std::string_view, ValueId> values{};
  };

  std::string_view name_of(ValueId value) const { return model_.values[value].name; }

  /// `none` if the graph has no value of that name, or has renamed it since.
  ValueId find(const Scope& scope, std::string_view name) const {
    const ValueId* found = scope.values.find(name);
    return found != nullptr && name_of(*found) == name ? *found : ValueId::none;
  }

  bool has_new_name(ValueId value) const {
    const ModelData& source = changes_.source;
    return index_of(value) >= source.values.size() || source.values[value].name.view() != name_of(value);
  }

  bool clashes(ValueId inner) const {
    const bool may_be_resorted = changes_.is_rewired && model_.values[inner].kind == ValueKind::NodeOutput;
    for (std::size_t depth = 0; depth + 1 < scopes_.size(); ++depth) {
      const ValueId outer = find(scopes_[depth], name_of(inner));
      if (outer == ValueId::none) continue;
      if (has_new_name(inner) || has_new_name(outer)) return true;
      if (may_be_resorted && !is_read_by_name(inner, scopes_.back())) return true;
    }
    return false;
  }

  /// Renames what stands between a value and a reader in the innermost graph.
  void uncover(ValueId value) {
    if (value == ValueId::none || model_.values[value].kind == ValueKind::Unproduced) return;
    for (std::size_t depth = scopes_.size() - 1; depth > 0 && scopes_[depth].graph != model_.values[value].graph;
         --depth) {
      if (const ValueId inner = find(scopes_[depth], name_of(value)); inner != ValueId::none)
        give_way(inner, scopes_[depth], true);
    }
  }

  /// A custom operator may find the inputs and outputs of its subgraph by their names.
  bool is_read_by_name(ValueId value, const Scope& scope) const {
    return is_custom_node(model_, scope.holder) &&
           (model_.values[value].kind == ValueKind::Input || has_item(model_.graphs[scope.graph].outputs, value));
  }

  void give_way(ValueId value, const Scope& scope, bool is_harmful) {
    if (!changes_.chosen.contains(value) && !is_read_by_name(value, scope)) {
      editor_.rename(value, editor_.fresh_name(name_of(value)));
    } else if (is_harmful) {
      fail(ErrorCode::DuplicateName, {quote(name_of(value)), " in a subgraph of ", describe_node(model_, scope.holder),
                                      " hides a value of an outer graph; give one of them another name"});
    }
  }

  ModelEditor& editor_;
  const ModelData& model_;
  const NameChanges& changes_;
  FlatArray<Scope> scopes_;
};

}  // namespace name_clashes

ONNXDET_API void resolve_name_clashes(ModelEditor& editor, const NameChanges& changes) {
  const ModelData& model = editor.model();
  for (const GraphId root : roots_of(model)) {
    if (graphs_under(model, root).size() > 1) name_clashes::Resolver(editor, changes).visit(root, NodeId::none);
  }
}

}  // namespace onnxdet::inline v1::detail
