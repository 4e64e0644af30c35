#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/limits.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/io/field_numbers.hpp"
#include "onnxdet/io/writer.hpp"
#include "onnxdet/load/model_reader.hpp"
#include "onnxdet/load/name_bindings.hpp"

namespace onnxdet::inline v1::detail::reading {

/// Runs `read`, and says in an error what was being read.
template <class Read>
auto within(const char* kind, std::string_view name, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail(error.code(), {kind, " ", quote(name), ": ", error.what()});
  }
}

inline bool same_notes(const Notes& a, const Notes& b) {
  return a.doc == b.doc && a.metadata == b.metadata && a.unmodelled_fields == b.unmodelled_fields &&
         a.written_type == b.written_type && a.blank_fields == b.blank_fields;
}

/// A message whose doc string, metadata and unmodelled fields become `Notes`.
class NotedMessage : public Message {
 public:
  using Message::Message;

  /// Notes a field that is spelled out though empty, so that it is written back.
  std::string_view take_text(int number) {
    if (!has(number)) return {};
    const std::string_view content = take(number).content;
    if (content.empty()) mark_blank(number);
    return content;
  }

  void mark_blank(int number) { blank_fields_ |= 1U << number; }

  /// Returns all that was noted or not taken.
  Notes finish(int doc_field, int metadata_field, const Payloads& payloads) {
    Notes notes;
    if (has(doc_field)) notes.doc = take_text(doc_field);
    if (has(metadata_field)) notes.metadata = read_entries(take_all(metadata_field));
    notes.unmodelled_fields = rest(payloads);
    notes.blank_fields = blank_fields_;
    return notes;
  }

 private:
  std::uint32_t blank_fields_ = 0;
};

class ModelReader {
 public:
  explicit ModelReader(DataSources& sources) : sources_(sources) {}

  ModelData read(std::string_view bytes) {
    using F = ModelField;
    NotedMessage message(MessageKind::Model, bytes);
    if (!message.has(F::Graph)) fail(ErrorCode::InvalidModel, {"the model has no graph"});
    model_.ir_version = message.take(F::IrVersion).integer();
    if (message.has(F::ModelVersion) && message.one(F::ModelVersion).value == 0) message.mark_blank(F::ModelVersion);
    model_.model_version = message.take(F::ModelVersion).integer();
    model_.producer_name = message.take_text(F::ProducerName);
    model_.producer_version = message.take_text(F::ProducerVersion);
    model_.domain = message.take_text(F::Domain);
    model_.imports = take_imports(message, F::Import);
    model_.main = read_graph(message.take(F::Graph).content);
    for (const Field& field : message.take_all(F::Function)) {
      NotedMessage function(MessageKind::Function, field.content);
      const std::string_view name = function.take(FunctionField::Name).content;
      model_.functions.push_back(within("function", name, [&] { return read_function(name, function); }));
    }
    // Last, so that what a value's own graph says of it comes first.
    for (auto& [value, declaration] : outer_outputs_) declare(value, declaration);
    model_.model_notes = store(message.finish(F::Doc, F::Metadata, sources_.payloads));
    return std::move(model_);
  }

 private:
  /// What one `ValueInfoProto` says.
  struct Declaration {
    std::string_view name;
    TypeId type = TypeId::none;
    Notes notes;
  };

  struct KnownType {
    TypeId type;
    bool exact;  ///< Whether the writer gives the same bytes for `type`.
  };

  // Graphs

  GraphId read_graph(std::string_view bytes) {
    using F = GraphField;
    check_subgraph_depth(++depth_);
    const std::size_t outer_names = names_.mark();
    const GraphId outer = std::exchange(graph_, model_.graphs.add({}));
    NotedMessage message(MessageKind::Graph, bytes);
    graph().name = model_.text.store(message.take_text(F::Name));
    for (const Field& input : message.take_all(F::Input)) read_input(read_declaration(input.content));
    for (const Field& tensor : message.take_all(F::Initializer)) read_initializer(tensor.content);
    for (const Field& tensor : message.take_all(F::SparseInitializer)) read_sparse_initializer(tensor.content);
    read_nodes(message.take_all(F::Node));
    for (const Field& output : message.take_all(F::Output)) read_output(read_declaration(output.content));
    for (const Field& info : message.take_all(F::ValueInfo)) read_value_info(read_declaration(info.content));
    graph().notes = store(message.finish(F::Doc, F::Metadata, sources_.payloads));
    names_.restore(outer_names);
    --depth_;
    return std::exchange(graph_, outer);
  }

  FunctionData read_function(std::string_view name, NotedMessage& message) {
    using F = FunctionField;
    depth_ = 0;
    graph_ = model_.graphs.add({});
    FunctionData function{.body = graph_};
    function.attributes = read_strings(message.take_all(F::Attribute));
    function.imports = take_imports(message, F::Import);
    for (const Field& input : message.take_all(F::Input))
      graph().inputs.push_back(define(input.content, ValueKind::Input));
    read_nodes(message.take_all(F::Node));
    for (const Field& output : message.take_all(F::Output)) graph().outputs.push_back(resolve(output.content));
    for (const Field& info : message.take_all(F::ValueInfo)) read_value_info(read_declaration(info.content));
    // A default is evaluated at the call, so it does not see the body's names.
    names_.restore(0);
    for (const Field& attribute : message.take_all(F::AttributeDefault))
      function.attribute_defaults.push_back(attribute_from(attribute.content));
    function.op = model_.intern_operator(message.take_text(F::Domain), name, message.take_text(F::Overload));
    graph().notes = store(message.finish(F::Doc, F::Metadata, sources_.payloads));
    return function;
  }

  static std::vector<OpsetImport> take_imports(NotedMessage& owner, int number) {
    std::vector<OpsetImport> imports;
    for (const Field& field : owner.take_all(number)) {
      const Message entry(MessageKind::Import, field.content);
      const std::string_view domain = entry.one(ImportField::Domain).content;
      const std::int64_t version = entry.one(ImportField::Version).integer();
      if (version < 0 || !std::in_range<int>(version))
        fail(ErrorCode::InvalidModel, {"domain ", quote(domain), " is imported at version ", version});
      if (!entry.has(ImportField::Domain)) owner.mark_blank(number);
      add_import(imports, {std::string(domain), static_cast<int>(version)});
    }
    return imports;
  }

  // Initializers

  void read_initializer(std::string_view bytes) {
    Message message(MessageKind::Tensor, bytes);
    const std::string_view name = required(message.one(TensorField::Name).content, "an initializer");
    Tensor tensor =
        within("initializer", name, [&] { return read_tensor(std::move(message), sources_, TensorName::Dropped); });
    const TypeId type = model_.types.intern(tensor.type());
    add_initializer(name, ValueKind::Initializer, model_.tensors.add(std::move(tensor)), type);
  }

  void read_sparse_initializer(std::string_view bytes) {
    const Message message(MessageKind::SparseTensor, bytes);
    const Message values(MessageKind::Tensor, message.one(SparseTensorField::Values).content);
    const std::string_view name = required(values.one(TensorField::Name).content, "a sparse initializer");
    SparseTensor tensor =
        within("initializer", name, [&] { return read_sparse_tensor(message, sources_, TensorName::Dropped); });
    const TypeId type = model_.types.intern({tensor.values().dtype(), tensor.shape()});
    add_initializer(name, ValueKind::SparseInitializer, model_.sparse_tensors.add(std::move(tensor)), type);
  }

  void add_initializer(std::string_view name, ValueKind kind, TensorId tensor, TypeId type) {
    ValueId id = own_value(name);
    if (id == ValueId::none || model_.values[id].tensor != TensorId::none) id = define(name, kind);
    ValueData& value = model_.values[id];
    value.tensor = tensor;
    graph().initializers.push_back(id);
    // Below IR 4 every weight is an input too, and still a constant. A misfit stays a default, for `check` to report.
    const bool is_constant =
        kind == ValueKind::SparseInitializer || (model_.ir_version < 4 && allows(value.type, type));
    if (is_constant) value.kind = kind;
    if (is_constant || value.type == TypeId::none) retype(id, type);
  }

  bool allows(TypeId declared, TypeId actual) const {
    return declared == TypeId::none || actual == TypeId::none || declared == actual ||
           fits(model_.types[actual], model_.types[declared]);
  }

  /// Gives a value its tensor's type, and keeps what the file declared for the writer.
  void retype(ValueId id, TypeId type) {
    ValueData& value = model_.values[id];
    if (value.type != TypeId::none && value.type != type) {
      Notes& notes = model_.edit_notes(value.notes);
      if (notes.written_type.empty()) notes.written_type = serialize(model_.types[value.type]);
    }
    value.type = type;
  }

  // Nodes

  void read_nodes(Fields nodes) {
    // The nodes may be unsorted, so all their outputs exist before any input is looked up. A name that means something
    // already keeps that meaning up to the node that redefines it.
    std::vector<ValueId> outputs;
    for (const Field& node : nodes) {
      for (const Field& field : Fields(node.content)) {
        if (field.number != NodeField::Output || field.encoding != wire::Delimited) continue;
        outputs.push_back(field.content.empty() ? ValueId::none : add_value(field.content, ValueKind::NodeOutput));
      }
    }
    std::vector<ValueId> redefinitions;
    for (const ValueId output : outputs) {
      if (output == ValueId::none) continue;
      const Name name = model_.values[output].name;
      is_free(name) ? names_.bind(name, output) : redefinitions.push_back(output);
    }
    std::span<const ValueId> remaining = outputs;
    auto next = redefinitions.begin();
    for (const Field& node : nodes) {
      NotedMessage message(MessageKind::Node, node.content);
      const std::size_t count = message.take_all(NodeField::Output).count();
      read_node(message, remaining.first(count));
      remaining = remaining.subspan(count);
      for (; next != redefinitions.end() && model_.values[*next].producer != NodeId::none; ++next)
        names_.bind(model_.values[*next].name, *next);
    }
  }

  /// Whether a name is unbound, or is the output of an outer graph's node that comes after this subgraph.
  bool is_free(std::string_view name) const {
    const ValueId bound = names_[name];
    if (bound == ValueId::none) return true;
    const ValueData& value = model_.values[bound];
    return value.graph != graph_ && value.producer == NodeId::none &&
           (value.kind == ValueKind::NodeOutput || value.kind == ValueKind::Unproduced);
  }

  void read_node(NotedMessage& message, std::span<const ValueId> outputs) {
    using F = NodeField;
    const Name name = model_.text.store(message.take_text(F::Name));
    const std::string_view op_type = message.take(F::OpType).content;
    std::vector<ValueId> inputs;
    for (const Field& input : message.take_all(F::Input))
      inputs.push_back(input.content.empty() ? ValueId::none : resolve(input.content));
    std::vector<Attribute> attributes;
    within("node", name.empty() ? op_type : name.view(), [&] {
      for (const Field& attribute : message.take_all(F::Attribute))
        attributes.push_back(attribute_from(attribute.content));
    });
    const OperatorId op = model_.intern_operator(message.take_text(F::Domain), op_type, message.take_text(F::Overload));
    const NodeId node = model_.add_node(graph_, op, inputs, outputs, attributes);
    model_.nodes[node].name = name;
    model_.nodes[node].notes = store(message.finish(F::Doc, F::Metadata, sources_.payloads));
    graph().nodes.push_back(node);
  }

  Attribute attribute_from(std::string_view bytes) {
    Message message(MessageKind::Attribute, bytes);
    return within("attribute", message.one(AttributeField::Name).content, [&] {
      return read_attribute(std::move(message), sources_,
                            [this](std::string_view subgraph) { return read_graph(subgraph); });
    });
  }

  // Declarations

  void read_input(const Declaration& declaration) {
    const ValueId value = define(required(declaration.name, "an input"), ValueKind::Input);
    graph().inputs.push_back(value);
    declare(value, declaration);
  }

  void read_output(const Declaration& declaration) {
    const ValueId value = resolve(declaration.name);
    graph().outputs.push_back(value);
    if (model_.values[value].graph != graph_) {
      outer_outputs_.emplace_back(value, declaration);
      return;
    }
    if (!allows(declaration.type, model_.values[value].type)) {
      describe_apart(declaration);
      contradicting_outputs_.insert({value, declaration.type});
    }
    declare(value, declaration);
  }

  void read_value_info(const Declaration& declaration) {
    const ValueId value = own_value(declaration.name);
    if (contradicting_outputs_.contains({value, declaration.type})) return;
    if (value != ValueId::none && allows(declaration.type, model_.values[value].type) && declare(value, declaration)) {
      graph().described.push_back(value);
    } else {
      describe_apart(declaration);
    }
  }

  /// A declaration that fits no value gets a placeholder value, so that it is written back and `check` can report it.
  void describe_apart(const Declaration& declaration) {
    const ValueId value = add_value(declaration.name, ValueKind::Unproduced);
    declare(value, declaration);
    graph().described.push_back(value);
  }

  bool has_constant_type(ValueId value) const {
    const ValueKind kind = model_.values[value].kind;
    return kind == ValueKind::Initializer || kind == ValueKind::SparseInitializer;
  }

  /// The first declaration of a value holds, though a later one may supply a missing type. Returns whether the value
  /// now says all that this one does.
  bool declare(ValueId id, const Declaration& declaration) {
    ValueData& value = model_.values[id];
    if (std::exchange(declared_[id], 1) == 0) {
      const TypeId actual = std::exchange(value.type, declaration.type);
      value.notes = store(declaration.notes);
      if (has_constant_type(id)) retype(id, actual);
      return true;
    }
    // An input of a type that the library does not know is written back as it came, so no other can stand for it.
    const bool is_foreign_input = value.kind == ValueKind::Input && value.notes != NotesId::none &&
                                  !model_.notes[value.notes].written_type.empty();
    if (value.type == TypeId::none && !is_foreign_input) value.type = declaration.type;
    return value.type == declaration.type &&
           same_notes(value.notes == NotesId::none ? Notes() : model_.notes[value.notes], declaration.notes);
  }

  Declaration read_declaration(std::string_view bytes) {
    using F = ValueInfoField;
    NotedMessage message(MessageKind::ValueInfo, bytes);
    const std::string_view name = message.take(F::Name).content;
    const std::string_view type = message.take_text(F::Type);
    const KnownType known = within("value", name, [&] { return look_up(type); });
    Declaration declaration{name, known.type, message.finish(F::Doc, F::Metadata, sources_.payloads)};
    if (!known.exact) declaration.notes.written_type = type;
    return declaration;
  }

  /// Most values repeat a few types, so each is converted once.
  KnownType look_up(std::string_view bytes) {
    return types_.find_or_add(bytes, [&] {
      const std::optional<Type> type = read_type(bytes);
      return KnownType{type ? model_.types.intern(*type) : TypeId::none, type && serialize(*type) == bytes};
    });
  }

  // Values and their names

  static std::string_view required(std::string_view name, const char* what) {
    if (name.empty()) fail(ErrorCode::InvalidModel, {what, " has no name"});
    return name;
  }

  ValueId add_value(std::string_view name, ValueKind kind) {
    declared_.add(0);
    return model_.values.add({.name = model_.text.store(name), .graph = graph_, .kind = kind});
  }

  ValueId define(std::string_view name, ValueKind kind) {
    const ValueId value = add_value(name, kind);
    if (!name.empty()) names_.bind(model_.values[value].name, value);
    return value;
  }

  ValueId resolve(std::string_view name) {
    const ValueId value = names_[name];
    return value != ValueId::none ? value : define(name, ValueKind::Unproduced);
  }

  /// `none` unless the current graph has the name.
  ValueId own_value(std::string_view name) const {
    const ValueId value = names_[name];
    return value != ValueId::none && model_.values[value].graph == graph_ ? value : ValueId::none;
  }

  NotesId store(Notes notes) { return same_notes(notes, {}) ? NotesId::none : model_.notes.add(std::move(notes)); }

  GraphData& graph() { return model_.graphs[graph_]; }

  DataSources& sources_;
  ModelData model_;
  GraphId graph_ = GraphId::none;
  int depth_ = -1;
  NameBindings names_;
  Table<ValueId, std::uint8_t> declared_;
  std::vector<std::pair<ValueId, Declaration>> outer_outputs_;
  /// Each is written back as a `value_info` too, which must not be added again with every load.
  HashSet<CompoundKey<ValueId, TypeId>> contradicting_outputs_;
  HashMap<std::string_view, KnownType> types_;  ///< By their encoding.
};

ONNXDET_API ModelData read_model(std::string_view bytes, DataSources& sources) {
  ModelData model = ModelReader(sources).read(bytes);
  if (sources.files) model.loaded_from = sources.files->loaded();
  return model;
}

ONNXDET_API void check_subgraph_depth(int depth) {
  if (depth > limits::subgraph_depth) {
    fail(ErrorCode::LimitExceeded, {"subgraphs nest past the limit of ", limits::subgraph_depth, " levels"});
  }
}

}  // namespace onnxdet::inline v1::detail::reading
