#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/sort.hpp"
#include "onnxdet/builder/record/finish.hpp"
#include "onnxdet/builder/record/function_definition.hpp"
#include "onnxdet/builder/record/labels.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/ir/written_types.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {
namespace finishing {

class Finisher {
 public:
  Finisher(const Recorder& recorder, const FinishOptions& options)
      : recorder_(recorder),
        from_(recorder.model),
        options_(options),
        steps_(Walker(from_).walk(from_.main)),
        labels_(recorder, steps_),
        names_(recorder.seed),
        values_(from_.values.size(), ValueId::none),
        graphs_(from_.graphs.size(), GraphId::none),
        uses_(from_.values.size(), Use::Unused),
        operators_(from_.operators.size(), OperatorId::none) {}

  Finished run() && {
    copy_header();
    survey();
    for (const Step& step : steps_) {
      switch (step.kind) {
        case Step::Kind::EnterGraph: enter(step.graph()); break;
        case Step::Kind::LeaveGraph: leave(step.graph()); break;
        case Step::Kind::Leaf: add_initializer(step.value()); break;
        case Step::Kind::Node: add_node(step.node()); break;
      }
    }
    add_functions_and_imports();
    to_.ir_version = lowest_ir_version(to_);
    if (to_.ir_version < ir_with_function_types && !to_.functions.empty()) {
      for (const FunctionData& function : to_.functions) to_.graphs[function.body].described.clear();
      forget_unwritten_types(to_);
    }
    return {std::move(to_), std::move(values_)};
  }

 private:
  enum class Use : std::uint8_t { Unused, Used, NamedByOutput };

  /// Text and types are shared with the builder, so their ids carry over.
  void copy_header() {
    to_.text = from_.text;
    to_.types = from_.types;
    to_.producer_name = from_.producer_name;
    to_.producer_version = from_.producer_version;
    to_.domain = from_.domain;
    to_.model_version = from_.model_version;
    to_.loaded_from = from_.loaded_from;
    to_.model_notes = add_notes(from_.model_notes);
  }

  NotesId add_notes(NotesId id) { return id != NotesId::none ? add_notes(&from_.notes[id]) : id; }

  NotesId add_notes(const Notes* notes) {
    if (notes == nullptr || (notes->doc.empty() && notes->metadata.empty())) return NotesId::none;
    const NotesId id = to_.notes.add(*notes);
    sort_stably(to_.notes[id].metadata, [](const MetadataEntry& a, const MetadataEntry& b) { return a.key < b.key; });
    return id;
  }

  /// Before the first name is generated: which values are used, and which exact names are in the model.
  void survey() {
    NameTable& taken = names_.taken();
    for (const Name name : recorder_.reserved_names) taken.reserve(name);
    for (const std::string& name : options_.reserved_names) taken.reserve(name);
    const auto reserve_exact = [&](auto id) {
      if (id == decltype(id)::none) return;
      if (const Label label = labels_.of(id); label.naming == Naming::Exact) taken.reserve(label.name);
    };
    std::size_t node_count = 0;
    std::size_t leaf_count = 0;
    std::size_t output_count = 0;
    std::size_t input_count = 0;
    for (const Step& step : steps_) {
      if (step.kind == Step::Kind::Node) {
        ++node_count;
        input_count += from_.nodes[step.node()].inputs.size;
        output_count += from_.nodes[step.node()].outputs.size;
        reserve_exact(step.node());
        for (const ValueId output : from_.outputs_of(step.node())) reserve_exact(output);
        for (const ValueId input : from_.inputs_of(step.node())) {
          if (input != ValueId::none) uses_[input] = Use::Used;
        }
      } else if (step.kind == Step::Kind::Leaf) {
        ++leaf_count;
        reserve_exact(step.value());
      } else if (step.kind == Step::Kind::EnterGraph) {
        leaf_count += from_.graphs[step.graph()].inputs.size();
        for (const ValueId input : from_.graphs[step.graph()].inputs) reserve_exact(input);
        for (const ValueId output : from_.graphs[step.graph()].outputs) uses_[output] = Use::Used;
      }
    }
    survey_outputs();
    const std::size_t copies = recorder_.outputs.size();
    to_.nodes.reserve(node_count + copies);
    to_.values.reserve(leaf_count + output_count + copies);
    to_.tensors.reserve(leaf_count);
    to_.slots.reserve(input_count + output_count + 2 * copies);
  }

  /// A node's result takes the name of the first output that it is, unless it is pinned to another.
  void survey_outputs() {
    for (std::size_t i = 0; i < recorder_.outputs.size(); ++i) {
      const ValueId value = from_.graphs[from_.main].outputs[i];
      const ValueData& data = from_.values[value];
      const Name name = recorder_.outputs[i].name;
      names_.taken().reserve(name);
      const Label label = labels_.of(value);
      const bool pinned_apart = label.naming == Naming::Exact && label.name.view() != name.view();
      const bool direct = data.kind == ValueKind::NodeOutput && uses_[value] != Use::NamedByOutput && !pinned_apart &&
                          !is_sparse_weight(value);
      if (direct) uses_[value] = Use::NamedByOutput;
      output_is_direct_.push_back(direct ? 1 : 0);
    }
  }

  /// onnxruntime keeps one sparse if it is an output, and then no node can read it.
  bool is_sparse_weight(ValueId value) const {
    const std::span<const Attribute> attributes = from_.attributes_of(from_.values[value].producer);
    return recorder_.values[value].naming != Naming::Exact && find_attribute(attributes, "sparse_value") != nullptr;
  }

  Name generate(ScopeId scope, std::string_view hint) {
    return to_.text.store(names_.create(*recorder_.scopes, scope, hint));
  }

  ValueId add_value(ValueId id, std::string_view default_hint) {
    ValueData value = from_.values[id];
    const Label label = labels_.of(id);
    value.name = label.name;
    value.notes = add_notes(label.notes);
    if (label.naming != Naming::Exact && uses_[id] != Use::NamedByOutput) {
      value.name = generate(recorder_.values[id].scope, value.name.empty() ? default_hint : value.name.view());
    }
    value.graph = graphs_[value.graph];
    value.tensor = TensorId::none;
    return values_[id] = to_.values.add(value);
  }

  void store_tensor(ValueId id) {
    to_.values[values_[id]].tensor = to_.tensors.add(from_.tensors[from_.values[id].tensor]);
    to_.graphs[to_.main].initializers.push_back(values_[id]);
  }

  void enter(GraphId id) {
    const GraphData& graph = from_.graphs[id];
    graphs_[id] = to_.graphs.add({.name = graph.name, .notes = add_notes(graph.notes)});
    if (id == from_.main) to_.main = graphs_[id];
    for (const ValueId input : graph.inputs) {
      const ValueId added = add_value(input, "input");
      to_.graphs[graphs_[id]].inputs.push_back(added);
      if (from_.values[input].tensor != TensorId::none) store_tensor(input);
    }
  }

  void leave(GraphId id) {
    GraphData& graph = to_.graphs[graphs_[id]];
    for (const ValueId output : from_.graphs[id].outputs) graph.outputs.push_back(values_[output]);
    for (std::size_t i = 0; id == from_.main && i < graph.outputs.size(); ++i) {
      if (output_is_direct_[i] == 0) {
        const ValueId source = std::exchange(graph.outputs[i], to_.values.add({}));
        // `add_output` cannot always tell: a value may be pinned, or be named as another output, later.
        recorder_.require_copyable(recorder_.outputs[i].name, from_.types[recorder_.outputs[i].type]);
        add_plain_node("Identity", ScopeId::root, {&source, 1}, graph.outputs[i], {});
      }
      to_.values[graph.outputs[i]].name = recorder_.outputs[i].name;
      to_.values[graph.outputs[i]].type = recorder_.outputs[i].type;
    }
    graph.described = typed_inner_values(to_, graphs_[id]);
    for (const ValueId initializer : graph.initializers) {
      const ValueData& value = to_.values[initializer];
      if (value.kind == ValueKind::Initializer && value.notes != NotesId::none) graph.described.push_back(initializer);
    }
  }

  void add_initializer(ValueId id) {
    const ValueId value = add_value(id, {});
    if (!options_.as_function) return store_tensor(id);
    const Attribute tensor("value", from_.tensors[from_.values[id].tensor]);
    add_plain_node("Constant", recorder_.values[id].scope, {}, value, {&tensor, 1});
  }

  void add_plain_node(std::string_view op, ScopeId scope, std::span<const ValueId> inputs, ValueId output,
                      std::span<const Attribute> attributes) {
    const NodeId node = to_.add_node(to_.main, to_.intern_operator("", op), inputs, {&output, 1}, attributes);
    to_.nodes[node].name = generate(scope, op);
    to_.graphs[to_.main].nodes.push_back(node);
  }

  void add_node(NodeId id) {
    const NodeData& node = from_.nodes[id];
    const Label label = labels_.of(id);
    const std::string_view op = from_.operators[node.op].name;
    if (operators_[node.op] == OperatorId::none)
      operators_[node.op] = to_.intern_operator(from_.operators[node.op].domain, op);

    inputs_.clear();
    for (const ValueId input : from_.inputs_of(id)) inputs_.push_back(input == ValueId::none ? input : values_[input]);
    add_outputs(from_.outputs_of(id), op);
    attributes_.clear();
    for (const Attribute& attribute : from_.attributes_of(id))
      attributes_.push_back(with_finished_subgraphs(attribute));

    const NodeId added = to_.add_node(graphs_[node.graph], operators_[node.op], inputs_, outputs_, attributes_);
    to_.nodes[added].name = label.naming == Naming::Exact
                                ? label.name
                                : generate(recorder_.nodes[id].scope, label.name.empty() ? op : label.name.view());
    to_.nodes[added].notes = add_notes(label.notes);
    to_.graphs[graphs_[node.graph]].nodes.push_back(added);
  }

  /// Without a hint, the results of an `Op` are `Op_out`, `Op_out1` ...
  void add_outputs(std::span<const ValueId> outputs, std::string_view op) {
    const auto is_dropped = [&](ValueId value) {
      return value != ValueId::none && recorder_.values[value].droppable && uses_[value] == Use::Unused;
    };
    while (outputs.size() > 1 && is_dropped(outputs.back())) outputs = outputs.first(outputs.size() - 1);
    outputs_.clear();
    for (const ValueId output : outputs) {
      if (output == ValueId::none || is_dropped(output)) {
        outputs_.push_back(ValueId::none);
        continue;
      }
      hint_.clear();
      if (labels_.of(output).name.empty()) {
        hint_.append(op).append("_out");
        if (!outputs_.empty()) append_text(hint_, outputs_.size());
      }
      outputs_.push_back(add_value(output, hint_));
    }
  }

  Attribute with_finished_subgraphs(const Attribute& attribute) {
    if (attribute.subgraphs().empty()) return attribute;
    std::vector<Subgraph> subgraphs;
    for (const Subgraph& subgraph : attribute.subgraphs()) {
      subgraphs.push_back({graphs_[subgraph.id], nullptr});
      to_.graphs[graphs_[subgraph.id]].name = to_.text.store(attribute.name());
    }
    return AttributeAccess::with_subgraphs(attribute, std::move(subgraphs));
  }

  void add_functions_and_imports() {
    const auto import = [&](std::string_view domain, int version) {
      const std::optional<int> imported = imported_version(to_.imports, domain);
      if (!imported) add_import(to_.imports, {std::string(domain), version});
      if (imported.value_or(version) == version) return;
      fail(ErrorCode::UnsupportedOpset, {"a function uses ", describe_opset(domain, version), ", but the model uses ",
                                         describe_opset(domain, *imported)});
    };
    import("", recorder_.version_of(""));
    FlatArray<const FunctionDefinition*> called;
    for (std::uint32_t i = 0; i < operators_.size(); ++i) {
      if (operators_[OperatorId{i}] == OperatorId::none) continue;
      const OperatorData& op = from_.operators[OperatorId{i}];
      import(op.domain, recorder_.version_of(op.domain));
      const SharedDefinition registered = recorder_.find_registered(op.domain, op.name);
      if (registered && registered->function) called.push_back(registered->function.get());
    }
    // A function's imports include those of its callees.
    for (const FunctionDefinition* function : called) {
      for (const OpsetImport& needed : function->model.imports) import(needed.domain, needed.version);
    }
    sort_imports(to_.imports);
    if (!options_.as_function && !called.empty()) called.front()->gather(to_, called);
  }

  const Recorder& recorder_;
  const ModelData& from_;
  const FinishOptions& options_;
  FlatArray<Step> steps_;
  Labels labels_;
  ModelData to_;
  ScopedNames names_;
  Table<ValueId, ValueId> values_;
  Table<GraphId, GraphId> graphs_;
  Table<ValueId, Use> uses_;
  Table<OperatorId, OperatorId> operators_;
  std::vector<std::uint8_t> output_is_direct_;

  // Reused from node to node.
  std::vector<ValueId> inputs_;
  std::vector<ValueId> outputs_;
  std::vector<Attribute> attributes_;
  std::string hint_;
};

}  // namespace finishing

ONNXDET_API Finished finish(const Recorder& recorder, const FinishOptions& options) {
  if (recorder.current_graph != recorder.model.main)
    fail(ErrorCode::InvalidArgument, {"a builder cannot be finished inside a subgraph"});
  if (recorder.outputs.empty() && !options.may_be_empty)
    fail(ErrorCode::InvalidModel, {"the graph has no output: call add_output first"});
  return finishing::Finisher(recorder, options).run();
}

}  // namespace onnxdet::inline v1::detail
