// A whole model in flat arrays: what a builder records, what a file loads into, and what the writer reads.
//
// Nodes refer to values by id, never by name, so a value is one entity across its graph and that graph's subgraphs.
// Ids depend on call order, so they never reach a model's bytes.
//
// Whoever makes a model from nothing (a builder, the reader, `canonicalize`) fills the tables. From then on they are
// const, and only a `ModelEditor` can take a copy to change. docs/architecture.md lists the invariants.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/text_arena.hpp"
#include "onnxdet/core/attribute.hpp"
#include "onnxdet/ir/table.hpp"
#include "onnxdet/ir/type_pool.hpp"

namespace onnxdet::inline v1 {

/// The version at which a model or function uses a domain. The default domain is "".
struct OpsetImport {
  std::string domain;
  int version;

  friend bool operator==(const OpsetImport&, const OpsetImport&) = default;
};

/// One of the `metadata_props` of a model, graph, node or value.
struct MetadataEntry {
  std::string key;
  std::string value;

  friend bool operator==(const MetadataEntry&, const MetadataEntry&) = default;
};

namespace detail {

enum class ValueId : std::uint32_t { none = 0xFFFFFFFF };  ///< `none` is an absent input or output.
enum class NodeId : std::uint32_t { none = 0xFFFFFFFF };
enum class OperatorId : std::uint32_t { none = 0xFFFFFFFF };
enum class TensorId : std::uint32_t { none = 0xFFFFFFFF };
enum class NotesId : std::uint32_t { none = 0xFFFFFFFF };

/// What few entities have, kept out of line.
struct Notes {
  std::string doc;
  std::vector<MetadataEntry> metadata;
  std::string unmodelled_fields;  ///< Of a loaded entity, encoded; written back as they came.
  std::string written_type;  ///< A loaded value's encoded type, if `Type` cannot say all of it. Cleared on a retype.
  /// A bit for each field number that a file spelled out as "" or 0, so that it is written back with the same bytes.
  std::uint32_t blank_fields = 0;
};

enum class ValueKind : std::uint8_t {
  Unproduced,         ///< A variable that has no producer yet, or a name that a loaded model never defines.
  Input,              ///< Of a graph or function. With a `tensor`, it has a default and is no constant.
  Initializer,        ///< A constant: `tensor` is set. Below IR 4 it may be listed among the inputs too.
  SparseInitializer,  ///< `tensor` indexes `sparse_tensors`.
  NodeOutput,
};

struct ValueData {
  Name name{};
  TypeId type = TypeId::none;  ///< `none` only in a loaded model.
  GraphId graph = GraphId::none;
  NodeId producer = NodeId::none;
  TensorId tensor = TensorId::none;
  NotesId notes = NotesId::none;
  ValueKind kind = ValueKind::Unproduced;
};

/// What a node calls: an operator or a local function.
struct OperatorData {
  Name domain;  ///< As written, so a loaded one may be "ai.onnx": compare through `canonical_domain`.
  Name name;
  Name overload;
};

struct NodeData {
  Name name{};
  OperatorId op = OperatorId::none;
  GraphId graph = GraphId::none;
  Run inputs{};
  Run outputs{};
  Run attributes{};
  NotesId notes = NotesId::none;
};

/// The main graph, a subgraph or a function's body. Every list is in the order in which it is written.
struct GraphData {
  Name name{};
  std::vector<ValueId> inputs{};
  std::vector<ValueId> outputs{};
  std::vector<ValueId> initializers{};  ///< Dense and sparse ones, and inputs that have a default.
  std::vector<NodeId> nodes{};          ///< A loaded graph's may be unsorted.
  std::vector<ValueId> described{};     ///< The values that get a `value_info` entry.
  NotesId notes = NotesId::none;
};

struct FunctionData {
  OperatorId op = OperatorId::none;
  GraphId body = GraphId::none;           ///< Its notes are the function's.
  std::vector<std::string> attributes{};  ///< Those without a default.
  std::vector<Attribute> attribute_defaults{};
  std::vector<OpsetImport> imports{};
};

struct LoadedFiles;

struct ModelHeader {
  std::int64_t ir_version = 0;
  std::vector<OpsetImport> imports;  ///< As written: read them through `imported_version`.
  std::string producer_name;
  std::string producer_version;
  std::string domain;
  std::int64_t model_version = 0;
  /// The files that it stems from. A save must neither harm nor expose them, even if no tensor reads them any more.
  std::shared_ptr<const LoadedFiles> loaded_from;
};

struct ModelData : ModelHeader {
  ModelData() = default;
  ModelData(ModelData&&) = default;
  ModelData& operator=(ModelData&&) = default;

  NotesId model_notes = NotesId::none;
  GraphId main = GraphId::none;
  std::vector<FunctionData> functions;

  Table<GraphId, GraphData> graphs;
  Table<NodeId, NodeData> nodes;
  Table<ValueId, ValueData> values;
  Table<OperatorId, OperatorData> operators;
  Table<TensorId, Tensor> tensors;
  Table<TensorId, SparseTensor> sparse_tensors;
  Table<NotesId, Notes> notes;
  FlatArray<ValueId> slots;  ///< The inputs and outputs of all nodes.
  std::vector<Attribute> attributes;
  TypePool types;
  TextArena text;
  HashMap<CompoundKey<std::string_view, std::string_view, std::string_view>, OperatorId> operator_ids;

  // These spans move when a node is added.
  std::span<const ValueId> inputs_of(NodeId node) const { return slots_in(nodes[node].inputs); }
  std::span<const ValueId> outputs_of(NodeId node) const { return slots_in(nodes[node].outputs); }
  std::span<const ValueId> slots_in(Run run) const { return {slots.begin() + run.start, run.size}; }
  std::span<const Attribute> attributes_of(NodeId node) const {
    return {attributes.data() + nodes[node].attributes.start, nodes[node].attributes.size};
  }
  const OperatorData& operator_of(NodeId node) const { return operators[nodes[node].op]; }

  /// Null for an absent or untyped value.
  const Type* type_of(ValueId value) const {
    return value == ValueId::none || values[value].type == TypeId::none ? nullptr : &types[values[value].type];
  }

  /// Equal operators get equal ids.
  ONNXDET_API OperatorId intern_operator(std::string_view operator_domain, std::string_view name,
                                         std::string_view overload = {});

  /// Stores a node and makes it the producer of `outputs`; the caller lists it in `graph`. The spans must not point
  /// into this model.
  ONNXDET_API NodeId add_node(GraphId graph, OperatorId op, std::span<const ValueId> inputs,
                              std::span<const ValueId> outputs, std::span<const Attribute> node_attributes);

  /// Empty ones for `none`.
  ONNXDET_API const Notes& notes_at(NotesId id) const;
  /// The notes behind `id`, made on first use.
  ONNXDET_API Notes& edit_notes(NotesId& id);

 private:
  friend class ModelEditor;
  /// Cheap: it shares text, types and tensors.
  ModelData(const ModelData&) = default;
};

/// "" for either spelling of the default domain.
constexpr std::string_view canonical_domain(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

inline bool is_operator(const OperatorData& op, std::string_view domain, std::string_view name) {
  return op.name.view() == name && canonical_domain(op.domain) == domain;
}

/// The version at which `imports` has `domain`; the last, as in onnx's checker, if it is there twice.
ONNXDET_API std::optional<int> imported_version(std::span<const OpsetImport> imports, std::string_view domain);

/// An error past `limits::imports`.
ONNXDET_API void add_import(std::vector<OpsetImport>& imports, OpsetImport import);

ONNXDET_API void sort_imports(std::vector<OpsetImport>& imports);

/// A graph's inputs, without the weights that IR 3 lists among them.
ONNXDET_API std::vector<ValueId> fed_inputs(const ModelData& model, GraphId graph);

/// What a graph defines, each once: its inputs, its initializers, and its nodes' outputs.
ONNXDET_API std::vector<ValueId> values_of(const ModelData& model, GraphId graph);

/// The typed node outputs that are not among the graph's outputs: those that deserve a `value_info` entry.
ONNXDET_API std::vector<ValueId> typed_inner_values(const ModelData& model, GraphId graph);

}  // namespace detail
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/ir/model_data.ipp"
#endif
