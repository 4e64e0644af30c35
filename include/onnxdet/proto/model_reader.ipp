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
#include "onnxdet/proto/model_reader.hpp"
#include "onnxdet/proto/name_bindings.hpp"
#include "onnxdet/proto/remainder.hpp"

namespace onnxdet::inline v1::detail {
namespace reading {

template <class Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;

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

class ModelReader {
 public:
  explicit ModelReader(DataFiles& files) : files_(files) {}

  ModelData read(pb::ModelProto& proto) {
    using F = ModelField;
    if (!proto.has_graph()) fail(ErrorCode::InvalidModel, {"the model has no graph"});
    Remainder rest;
    model_.ir_version = proto.ir_version();
    model_.model_version = proto.model_version();
    if (proto.has_model_version() && model_.model_version == 0) rest.mark_blank(F::ModelVersion);
    model_.producer_name = rest.text(F::ProducerName, proto.has_producer_name(), proto.producer_name());
    model_.producer_version = rest.text(F::ProducerVersion, proto.has_producer_version(), proto.producer_version());
    model_.domain = rest.text(F::Domain, proto.has_domain(), proto.domain());
    model_.imports = take_imports(*proto.mutable_opset_import(), F::Import, rest);
    model_.main = read_graph(*proto.mutable_graph());
    for (pb::FunctionProto& function : *proto.mutable_functions()) {
      const std::string name(function.name());
      model_.functions.push_back(within("function", name, [&] { return read_function(function); }));
    }
    // Last, so that what a value's own graph says of it comes first.
    for (auto& [value, declaration] : outer_outputs_) declare(value, declaration);
    proto.clear_ir_version();
    proto.clear_model_version();
    proto.clear_producer_name();
    proto.clear_producer_version();
    proto.clear_domain();
    proto.clear_graph();
    proto.clear_functions();
    rest.absorb(proto, F::Doc, F::Metadata);
    model_.model_notes = store(rest.finish());
    return std::move(model_);
  }

 private:
  /// What one `ValueInfoProto` says.
  struct Declaration {
    TypeId type = TypeId::none;
    Notes notes;
  };

  struct KnownType {
    TypeId type;
    bool exact;  ///< Whether the writer gives the same bytes for `type`.
  };

  // Graphs

  GraphId read_graph(pb::GraphProto& proto) {
    using F = GraphField;
    check_subgraph_depth(++depth_);
    const std::size_t outer_names = names_.mark();
    const GraphId outer = std::exchange(graph_, model_.graphs.add({}));
    Remainder rest;
    graph().name = model_.text.store(rest.text(F::Name, proto.has_name(), proto.name()));
    for (pb::ValueInfoProto& input : *proto.mutable_input()) {
      const ValueId value = define(required(input.name(), "an input"), ValueKind::Input);
      graph().inputs.push_back(value);
      declare(value, read_declaration(input));
    }
    for (pb::TensorProto& tensor : *proto.mutable_initializer()) read_initializer(tensor);
    for (pb::SparseTensorProto& tensor : *proto.mutable_sparse_initializer()) read_initializer(tensor);
    read_nodes(*proto.mutable_node());
    for (pb::ValueInfoProto& output : *proto.mutable_output()) read_output(output);
    for (pb::ValueInfoProto& info : *proto.mutable_value_info()) read_value_info(info);
    proto.clear_name();
    proto.clear_input();
    proto.clear_initializer();
    proto.clear_sparse_initializer();
    proto.clear_node();
    proto.clear_output();
    proto.clear_value_info();
    rest.absorb(proto, F::Doc, F::Metadata);
    graph().notes = store(rest.finish());
    names_.restore(outer_names);
    --depth_;
    return std::exchange(graph_, outer);
  }

  FunctionData read_function(pb::FunctionProto& proto) {
    using F = FunctionField;
    depth_ = 0;
    graph_ = model_.graphs.add({});
    Remainder rest;
    FunctionData function{.body = graph_};
    const std::string name(proto.name());
    const std::string domain(rest.text(F::Domain, proto.has_domain(), proto.domain()));
    function.attributes.assign(proto.attribute().begin(), proto.attribute().end());
    function.imports = take_imports(*proto.mutable_opset_import(), F::Import, rest);
    for (const auto& input : proto.input()) graph().inputs.push_back(define(input, ValueKind::Input));
    read_nodes(*proto.mutable_node());
    for (const auto& output : proto.output()) graph().outputs.push_back(resolve(output));
    proto.clear_name();
    proto.clear_domain();
    proto.clear_attribute();
    proto.clear_input();
    proto.clear_node();
    proto.clear_output();
    rest.absorb(proto, F::Doc, F::Metadata);
    for (auto& info : rest.take_messages<pb::ValueInfoProto>(F::ValueInfo)) read_value_info(info);
    // A default is evaluated at the call, so it does not see the body's names.
    names_.restore(0);
    for (auto& attribute : rest.take_messages<pb::AttributeProto>(F::AttributeDefault)) {
      function.attribute_defaults.push_back(attribute_from(attribute));
    }
    function.op = model_.intern_operator(domain, name, rest.take_text(F::Overload));
    graph().notes = store(rest.finish());
    return function;
  }

  static std::vector<OpsetImport> take_imports(Repeated<pb::OperatorSetIdProto>& protos, int field, Remainder& owner) {
    std::vector<OpsetImport> imports;
    for (const pb::OperatorSetIdProto& import : protos) {
      if (import.version() < 0 || !std::in_range<int>(import.version())) {
        fail(ErrorCode::InvalidModel,
             {"domain ", quote(import.domain()), " is imported at version ", import.version()});
      }
      if (!import.has_domain()) owner.mark_blank(field);
      add_import(imports, {std::string(import.domain()), static_cast<int>(import.version())});
    }
    protos.Clear();
    return imports;
  }

  // Initializers

  void read_initializer(pb::TensorProto& proto) {
    const std::string name(required(proto.name(), "an initializer"));
    Tensor tensor = within("initializer", name, [&] { return read_tensor(proto, files_, TensorName::Dropped); });
    const TypeId type = model_.types.intern(tensor.type());
    add_initializer(name, ValueKind::Initializer, model_.tensors.add(std::move(tensor)), type);
  }

  void read_initializer(pb::SparseTensorProto& proto) {
    const std::string name(required(proto.values().name(), "a sparse initializer"));
    SparseTensor tensor =
        within("initializer", name, [&] { return read_sparse_tensor(proto, files_, TensorName::Dropped); });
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

  void read_nodes(Repeated<pb::NodeProto>& nodes) {
    // The nodes may be unsorted, so all their outputs exist before any input is looked up. A name that means something
    // already keeps that meaning up to the node that redefines it.
    std::vector<ValueId> outputs;
    for (const pb::NodeProto& node : nodes) {
      for (const auto& name : node.output()) {
        outputs.push_back(name.empty() ? ValueId::none : add_value(name, ValueKind::NodeOutput));
        if (!name.empty() && is_free(name)) names_.bind(model_.values[outputs.back()].name, outputs.back());
      }
    }
    std::span<const ValueId> remaining = outputs;
    for (pb::NodeProto& node : nodes) {
      const auto count = static_cast<std::size_t>(node.output_size());
      read_node(node, remaining.first(count));
      remaining = remaining.subspan(count);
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

  void read_node(pb::NodeProto& proto, std::span<const ValueId> outputs) {
    using F = NodeField;
    Remainder rest;
    const Name name = model_.text.store(rest.text(F::Name, proto.has_name(), proto.name()));
    const std::string op_type(proto.op_type());
    const std::string domain(rest.text(F::Domain, proto.has_domain(), proto.domain()));
    std::vector<ValueId> inputs;
    for (const auto& input : proto.input()) inputs.push_back(input.empty() ? ValueId::none : resolve(input));
    std::vector<Attribute> attributes;
    within("node", name.empty() ? std::string_view(op_type) : name.view(), [&] {
      for (pb::AttributeProto& attribute : *proto.mutable_attribute()) attributes.push_back(attribute_from(attribute));
    });
    proto.clear_name();
    proto.clear_op_type();
    proto.clear_domain();
    proto.clear_input();
    proto.clear_output();
    proto.clear_attribute();
    rest.absorb(proto, F::Doc, F::Metadata);
    const OperatorId op = model_.intern_operator(domain, op_type, rest.take_text(F::Overload));
    const NodeId node = model_.add_node(graph_, op, inputs, outputs, attributes);
    model_.nodes[node].name = name;
    model_.nodes[node].notes = store(rest.finish());
    graph().nodes.push_back(node);
    for (const ValueId output : outputs) {
      if (output != ValueId::none) names_.bind(model_.values[output].name, output);
    }
  }

  Attribute attribute_from(pb::AttributeProto& proto) {
    const std::string name(proto.name());
    return within("attribute", name, [&] {
      return read_attribute(proto, files_, [this](pb::GraphProto& subgraph) { return read_graph(subgraph); });
    });
  }

  // Declarations

  void read_output(pb::ValueInfoProto& proto) {
    const ValueId value = resolve(proto.name());
    const Declaration declaration = read_declaration(proto);
    graph().outputs.push_back(value);
    if (model_.values[value].graph != graph_) {
      outer_outputs_.emplace_back(value, declaration);
      return;
    }
    if (!allows(declaration.type, model_.values[value].type)) {
      describe_apart(model_.values[value].name, declaration);
      contradicting_outputs_.insert({value, declaration.type});
    }
    declare(value, declaration);
  }

  void read_value_info(pb::ValueInfoProto& proto) {
    const std::string name(proto.name());
    const Declaration declaration = read_declaration(proto);
    const ValueId value = own_value(name);
    if (contradicting_outputs_.contains({value, declaration.type})) return;
    if (value != ValueId::none && allows(declaration.type, model_.values[value].type) && declare(value, declaration)) {
      graph().described.push_back(value);
    } else {
      describe_apart(name, declaration);
    }
  }

  /// A declaration that fits no value gets a placeholder value, so that it is written back and `check` can report it.
  void describe_apart(std::string_view name, const Declaration& declaration) {
    const ValueId value = add_value(name, ValueKind::Unproduced);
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

  Declaration read_declaration(pb::ValueInfoProto& proto) {
    Remainder rest;
    const std::string bytes = proto.type().SerializeAsString();
    const KnownType known = within("value", proto.name(), [&] { return look_up(proto.type(), bytes); });
    rest.text(ValueInfoField::Type, proto.has_type(), bytes);
    proto.clear_name();
    proto.clear_type();
    rest.absorb(proto, ValueInfoField::Doc, ValueInfoField::Metadata);
    Declaration declaration{known.type, rest.finish()};
    if (!known.exact) declaration.notes.written_type = bytes;
    return declaration;
  }

  /// Most values repeat a few types, so each is converted once.
  KnownType look_up(const pb::TypeProto& proto, const std::string& bytes) {
    return types_.find_or_add(bytes, [&] {
      const std::optional<Type> type = read_type(proto);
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

  DataFiles& files_;
  ModelData model_;
  GraphId graph_ = GraphId::none;
  int depth_ = -1;
  NameBindings names_;
  Table<ValueId, std::uint8_t> declared_;
  std::vector<std::pair<ValueId, Declaration>> outer_outputs_;
  /// Each is written back as a `value_info` too, which must not be added again with every load.
  HashSet<CompoundKey<ValueId, TypeId>> contradicting_outputs_;
  HashMap<std::string, KnownType> types_;  ///< By their encoding.
};

}  // namespace reading

ONNXDET_API ModelData read_model(pb::ModelProto& proto, DataFiles& files) {
  ModelData model = reading::ModelReader(files).read(proto);
  if (files) model.loaded_from = files->loaded();
  return model;
}

ONNXDET_API void check_subgraph_depth(int depth) {
  if (depth > limits::subgraph_depth) {
    fail(ErrorCode::LimitExceeded, {"subgraphs nest past the limit of ", limits::subgraph_depth, " levels"});
  }
}

}  // namespace onnxdet::inline v1::detail
