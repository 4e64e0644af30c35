// The one way to change an existing model.
//
// An editor works on a private copy, in which every id of the source keeps its meaning. Each change keeps the
// invariants of `ModelData`, so the copy can be read and inferred at any time. Nothing is removed from a table on the
// way: an erased node is only marked, and `commit` copies what is still listed into a compact model.
//
// A new node is in no graph's list. Either put it there with `set_nodes`, or call `sort`, which lists it just before
// its first reader. What is listed by neither is dropped.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/ir/model_data.hpp"
#include "onnxdet/ir/uses.hpp"
#include "onnxdet/names/name_table.hpp"

namespace onnxdet::inline v1::detail {

class ModelEditor {
 public:
  /// The copy knows what the source's file would say, and no more: see written_types.hpp.
  ONNXDET_API explicit ModelEditor(const ModelData& source);

  const ModelData& model() const { return model_; }
  /// A model of only what the main graph and the functions list. Ids may change.
  ONNXDET_API ModelData commit() &&;

  // Uses. They are indexed when they are first asked for. An erased node reads nothing.

  /// In an order that must not reach the model's bytes.
  FlatArray<Use> uses_of(ValueId value) { return uses().of(model_, value); }
  std::size_t use_count(ValueId value) { return uses().count(value); }
  /// Whether a graph returns it, or it is pinned. Such a value keeps its id and its name through `replace`.
  ONNXDET_API bool is_output(ValueId value);
  bool is_used(ValueId value) { return use_count(value) > 0 || is_output(value); }
  ONNXDET_API void pin(ValueId value);

  // Names

  /// `stem`, or `stem_0`, `stem_1` and so on: the first that no value or node of the model has had.
  ONNXDET_API Name fresh_name(std::string_view stem);
  /// Just this name, which `fresh_name` avoids from now on.
  ONNXDET_API Name exact_name(std::string_view name);
  ONNXDET_API void rename(ValueId value, Name name);
  void rename(NodeId node, Name name) { model_.nodes[node].name = name; }

  // Values

  /// It has no definition yet: make it the output of a new node, an input or a constant.
  ONNXDET_API ValueId add_value(Name name, const Type* type);
  /// Null takes the type away. Only an input, an output or a described value has its type written.
  ONNXDET_API void retype(ValueId value, const Type* type);
  /// Replaces each declared type by `change` of it, and returns the values for which that is another.
  ONNXDET_API std::vector<ValueId> retype_all(const std::function<Type(const Type&)>& change);
  /// Drops the entries that declare its name a second time or in another graph, as `rename` and `retype` do.
  ONNXDET_API void outdate_declarations(ValueId value);
  /// Gives it a `value_info` entry. It must not have one.
  void describe(ValueId value) { model_.graphs[model_.values[value].graph].described.push_back(value); }
  ONNXDET_API void set_described(GraphId graph, std::vector<ValueId> values);

  // Definitions. A value can be defined if it is new, was split off, or lost its node to `erase`.

  /// An initializer of `graph`. Where that is a function's body, which can have none, a new Constant node's output.
  ONNXDET_API void define_as_constant(ValueId value, GraphId graph, Tensor tensor);
  /// The caller lists it with `set_inputs`.
  ONNXDET_API void define_as_input(ValueId value, GraphId graph);
  ONNXDET_API void set_default(ValueId input, Tensor tensor);
  /// `successor` becomes what `value` was: that node's output, or that weight. The readers of both then read
  /// `successor`.
  ONNXDET_API void define_as(ValueId successor, ValueId value);
  /// Moves the definition of a node's output or a weight to a new value, which nothing reads. `value` is left with its
  /// name and its readers, to be defined anew. An input just ceases to be one, and the result is `none`.
  ONNXDET_API ValueId split_off(ValueId value);

  /// The readers of `value` read `replacement`. An output must keep its name, so it is defined as the replacement, or
  /// else as a new Identity of it. Returns what is left of the old definition, for `erase_if_unused`.
  ONNXDET_API ValueId replace(ValueId value, ValueId replacement);
  /// Whether `replace` would have to add that Identity.
  ONNXDET_API bool needs_copy(ValueId value, ValueId replacement);
  /// What stands for `value` after the replacements so far.
  ONNXDET_API ValueId resolve(ValueId value);

  // Nodes

  OperatorId intern_operator(std::string_view domain, std::string_view name, std::string_view overload = {}) {
    return model_.intern_operator(domain, name, overload);
  }
  /// It defines `outputs`, which nothing else may. The spans must not point into the model.
  ONNXDET_API NodeId add_node(GraphId graph, OperatorId op, std::span<const ValueId> inputs,
                              std::span<const ValueId> outputs, std::span<const Attribute> attributes = {});
  ONNXDET_API NodeId add_identity(GraphId graph, ValueId input, ValueId output);
  ONNXDET_API void set_input(Use use, ValueId value);
  ONNXDET_API void set_inputs(NodeId node, std::span<const ValueId> inputs);
  /// Leaves an unread output out. Absent outputs at the end are cut off.
  ONNXDET_API void drop_output(NodeId node, std::size_t index);
  ONNXDET_API void set_attributes(NodeId node, std::span<const Attribute> attributes);
  ONNXDET_API void set_operator(NodeId node, OperatorId op);
  /// To another graph, in which it counts as new.
  ONNXDET_API void move(NodeId node, GraphId graph);
  /// `successor` gets the name, doc string and metadata of `node`.
  ONNXDET_API void inherit(NodeId successor, NodeId node);

  /// Only the node itself: its subgraphs and outputs may have gone to another.
  ONNXDET_API void erase(NodeId node);
  bool is_erased(NodeId node) const { return index_of(node) < erased_.size() && erased_[node]; }
  /// If nothing uses the value, erases its weight, or its node once no output of that is used, and so on upstream.
  ONNXDET_API void erase_if_unused(ValueId value);

  // Graphs

  ONNXDET_API GraphId add_graph(std::string_view name);
  ONNXDET_API void set_inputs(GraphId graph, std::vector<ValueId> inputs);
  ONNXDET_API void set_outputs(GraphId graph, std::vector<ValueId> outputs);
  ONNXDET_API void set_nodes(GraphId graph, std::vector<NodeId> nodes);
  /// Lists the new nodes that are needed, unlists what was erased, and puts each node after those that it reads. Nodes
  /// that are in order stay so. A cycle is an error.
  ONNXDET_API void sort();

  // What no invariant depends on

  /// But for the IR version, which has `set_ir_version`.
  ModelHeader& header() { return model_; }
  FunctionData& function(std::size_t index) { return model_.functions[index]; }
  ONNXDET_API void set_functions(std::vector<FunctionData> functions);
  /// Keeps the meaning of what older versions spell differently, and drops the function types that they lack.
  ONNXDET_API void set_ir_version(std::int64_t version);
  /// The new one has the same type and data.
  void set_tensor(TensorId id, Tensor tensor) { model_.tensors[id] = std::move(tensor); }
  Notes& model_notes() { return model_.edit_notes(model_.model_notes); }
  Notes& notes(GraphId graph) { return model_.edit_notes(model_.graphs[graph].notes); }
  Notes& notes(NodeId node) { return model_.edit_notes(model_.nodes[node].notes); }
  Notes& notes(ValueId value) { return model_.edit_notes(model_.values[value].notes); }
  /// Makes room for so many more nodes, so that the tables are not copied as they grow.
  ONNXDET_API void reserve(std::size_t nodes);

 private:
  friend class Cloner;

  struct ValueState {
    ValueId successor = ValueId::none;
    std::uint32_t output_count = 0;
    std::uint32_t slot = 0;    ///< Where it was last found among its producer's outputs.
    bool was_defined = false;  ///< Tells one that lost its definition from one that the file never defined.
  };

  ONNXDET_API ModelData& for_cloning();
  ONNXDET_API Uses& uses();
  ONNXDET_API ValueState& state(ValueId value);
  ONNXDET_API void count_outputs();
  ONNXDET_API NameTable& names();
  ONNXDET_API void redirect(ValueId from, ValueId to);
  ONNXDET_API void move_definition(ValueId from, ValueId to);
  ONNXDET_API void list_as_weight(ValueId value);
  ONNXDET_API std::uint32_t output_slot(ValueId value, Run outputs);
  ONNXDET_API bool has_used_output(NodeId node);
  ONNXDET_API void prune_lists();

  ModelData model_;
  Table<ValueId, ValueState> states_;
  Table<NodeId, bool> erased_;
  HashMap<NodeId, std::size_t> used_outputs_;  ///< For a node of many outputs, the last that was found in use.
  HashSet<GraphId> function_bodies_;
  std::optional<Uses> uses_;
  std::uint32_t counted_graphs_ = 0;
  std::optional<NameTable> names_;
  std::string candidate_;
  bool has_dead_entries_ = false;
  /// A file may declare a name a second time, or in another graph. Such a declaration goes when its value changes.
  bool has_stray_declarations_ = false;
  HashSet<std::string_view> changed_names_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ir/editor.ipp"
#endif
