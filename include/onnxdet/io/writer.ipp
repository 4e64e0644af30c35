#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/io/data_layout.hpp"
#include "onnxdet/io/field_numbers.hpp"
#include "onnxdet/io/wire.hpp"
#include "onnxdet/io/writer.hpp"

namespace onnxdet::inline v1::detail {
namespace writing {

/// What both passes over a model share.
struct Source {
  Source() = default;
  explicit Source(const ModelData& data) : model(&data), encoded_types(data.types.size(), {}) {}

  const ModelData* model = nullptr;          ///< Null for a lone type, tensor or attribute.
  Table<TypeId, std::string> encoded_types;  ///< Each is filled on its first use.
  Notes no_notes{};
  DataLayout* layout = nullptr;  ///< Null keeps all data inline.
};

/// Describes ONNX's messages to `Out`, a `wire::Sizer` or a `wire::Emitter`. Each `write` gives one message's content.
template <class Out>
class Encoder {
 public:
  Encoder(Out& out, Source& source) : out_(out), source_(source), model_(source.model) {}

  void write(const ModelData& model) {
    using F = ModelField;
    if (source_.layout != nullptr) source_.layout->clear();
    const Notes& notes = notes_of(model.model_notes);
    std::string_view kept = notes.unmodelled_fields;
    optional_integer(F::IrVersion, model.ir_version, notes);
    optional_text(F::ProducerName, model.producer_name, notes);
    optional_text(F::ProducerVersion, model.producer_version, notes);
    optional_text(F::Domain, model.domain, notes);
    optional_integer(F::ModelVersion, model.model_version, notes);
    optional_text(F::Doc, notes.doc, notes);
    nested(F::Graph, model.graphs[model.main]);
    imports(F::Import, model.imports, notes);
    metadata(F::Metadata, notes);
    out_.raw(wire::take_fields_below(kept, F::Function));
    for (const FunctionData& function : model.functions) nested(F::Function, function);
    out_.raw(kept);
  }

  void write(const Type& type) {
    using F = TypeField;
    switch (type.kind()) {
      case TypeKind::Tensor:
      case TypeKind::SparseTensor:
        return out_.message(type.is_tensor() ? F::Tensor : F::SparseTensor, [&] {
          out_.integer(F::Element, static_cast<int>(type.dtype()));
          if (type.shape().is_ranked()) nested(F::Shape, type.shape());
        });
      case TypeKind::Sequence:
      case TypeKind::Optional:
        return out_.message(type.kind() == TypeKind::Sequence ? F::Sequence : F::Optional,
                            [&] { nested(F::Element, type.element()); });
      case TypeKind::Map:
        return out_.message(F::Map, [&] {
          out_.integer(F::MapKey, static_cast<int>(type.key()));
          nested(F::MapElement, type.element());
        });
    }
  }

  /// A `name` replaces the one that a loaded tensor kept. Only a tensor that is a `value` can be external.
  void write(const Tensor& tensor, std::string_view name = {}, ValueId value = ValueId::none) {
    using F = TensorField;
    const Type& type = tensor.type();
    std::string_view kept = unmodelled_fields(tensor);
    for (const Dim& dim : type.shape()) out_.integer(F::Dims, dim.size());
    out_.integer(F::DataType, static_cast<int>(type.dtype()));
    if (!kept.empty()) out_.raw(wire::take_fields_below(kept, F::Strings));
    const bool is_raw = type.dtype() != DataType::String && !holds_varints(tensor);
    if (holds_varints(tensor)) {
      out_.header(F::Int32s, tensor.byte_count());
      out_.raw_data(tensor);
    }
    if (type.dtype() == DataType::String) {
      for (const std::string& element : tensor.strings()) out_.text(F::Strings, element);
    }
    const std::string_view kept_name = kept.empty() ? kept : wire::take_fields_below(kept, F::RawData);
    name.empty() ? out_.raw(kept_name) : out_.text(F::Name, name);
    if (source_.layout != nullptr && source_.layout->is_external(tensor, value)) {
      external_data(tensor, kept);
    } else if (is_raw) {
      out_.header(F::RawData, tensor.byte_count());
      out_.raw_data(tensor);
    }
    out_.raw(kept);
  }

  void write(const SparseTensor& tensor, std::string_view name = {}) {
    out_.message(SparseTensorField::Values, [&] { write(tensor.values(), name); });
    nested(SparseTensorField::Indices, tensor.indices());
    for (const Dim& dim : tensor.shape()) out_.integer(SparseTensorField::Dims, dim.size());
  }

  /// `constant` is the output, if the attribute is a Constant node's.
  void write(const Attribute& attribute, ValueId constant = ValueId::none) {
    using F = AttributeField;
    std::string_view kept = AttributeAccess::unmodelled_fields(attribute);
    const AttributeKind held = attribute.is_reference() ? AttributeKind::Absent : attribute.kind();
    out_.text(F::Name, attribute.name());
    plain_value(attribute, held, constant);
    out_.raw(wire::take_fields_below(kept, F::Type));
    // A loaded attribute keeps its types encoded if `Type` cannot say all of them.
    if (const std::string_view kept_types = wire::take_fields_below(kept, F::Types + 1); !kept_types.empty()) {
      out_.raw(kept_types);
    } else if (held == AttributeKind::Type || held == AttributeKind::Types) {
      each(held == AttributeKind::Type ? F::Type : F::Types, attribute.as_types());
    }
    if (attribute.kind() != AttributeKind::Absent) out_.integer(F::Kind, static_cast<int>(attribute.kind()));
    if (attribute.is_reference()) out_.text(F::Reference, attribute.reference());
    if (held == AttributeKind::SparseTensor || held == AttributeKind::SparseTensors) {
      each(held == AttributeKind::SparseTensor ? F::SparseTensor : F::SparseTensors, attribute.as_sparse_tensors());
    }
    out_.raw(kept);
  }

 private:
  void external_data(const Tensor& tensor, std::string_view& kept) {
    using F = TensorField;
    out_.raw(wire::take_fields_below(kept, F::ExternalData));
    wire::take_fields_below(kept, F::DataLocation + 1);  // A loaded tensor may have said that it is inline.
    key_and_value(F::ExternalData, "location", source_.layout->location());
    key_and_value(F::ExternalData, "offset", text({source_.layout->place(tensor)}));
    key_and_value(F::ExternalData, "length", text({tensor.byte_count()}));
    out_.integer(F::DataLocation, 1);
  }

  /// The kinds whose fields come before an attribute's doc string.
  void plain_value(const Attribute& attribute, AttributeKind kind, ValueId constant) {
    using F = AttributeField;
    switch (kind) {
      case AttributeKind::Float: return out_.float_bits(F::Float, AttributeAccess::float_bits(attribute));
      case AttributeKind::Int: return out_.integer(F::Int, attribute.as_int());
      case AttributeKind::String: return out_.text(F::String, attribute.as_string());
      case AttributeKind::Tensor: return out_.message(F::Tensor, [&] { write(attribute.as_tensor(), {}, constant); });
      case AttributeKind::Graph: return each(F::Graph, attribute.subgraphs());
      case AttributeKind::Floats: return out_.floats(F::Floats, attribute.as_floats());
      case AttributeKind::Ints: return out_.integers(F::Ints, attribute.as_ints());
      case AttributeKind::Strings: return texts(F::Strings, attribute.as_strings());
      case AttributeKind::Tensors: return each(F::Tensors, attribute.as_tensors());
      case AttributeKind::Graphs: return each(F::Graphs, attribute.subgraphs());
      default: return;
    }
  }

  void write(const Shape& shape) {
    for (const Dim& dim : shape) {
      out_.message(ShapeField::Dim, [&] {
        if (dim.is_static()) out_.integer(ShapeField::Size, dim.size());
        if (dim.is_symbolic()) out_.text(ShapeField::Expression, dim.expression());
      });
    }
  }

  void write(const Subgraph& subgraph) {
    if (model_ == nullptr) fail(ErrorCode::InvalidAttribute, {"a subgraph can be converted only as part of its model"});
    if (++depth_ > limits::subgraph_depth) {
      fail(ErrorCode::LimitExceeded, {"subgraphs nest past the limit of ", limits::subgraph_depth, " levels"});
    }
    write(model_->graphs[subgraph.id]);
    --depth_;
  }

  void write(const GraphData& graph) {
    using F = GraphField;
    const Notes& notes = notes_of(graph.notes);
    std::string_view kept = notes.unmodelled_fields;
    nodes(F::Node, graph.nodes);
    optional_text(F::Name, graph.name, notes);
    bool any_sparse = false;
    for (const ValueId id : graph.initializers) {
      const ValueData& value = model_->values[id];
      if (value.kind == ValueKind::SparseInitializer) {
        any_sparse = true;
      } else {
        out_.message(F::Initializer, [&] { write(model_->tensors[value.tensor], value.name, id); });
      }
    }
    optional_text(F::Doc, notes.doc, notes);
    value_infos(F::Input, graph.inputs);
    value_infos(F::Output, graph.outputs);
    value_infos(F::ValueInfo, graph.described);
    out_.raw(wire::take_fields_below(kept, F::SparseInitializer));
    if (any_sparse) sparse_initializers(graph);
    metadata(F::Metadata, notes);
    out_.raw(kept);
  }

  void sparse_initializers(const GraphData& graph) {
    for (const ValueId id : graph.initializers) {
      const ValueData& value = model_->values[id];
      if (value.kind != ValueKind::SparseInitializer) continue;
      out_.message(GraphField::SparseInitializer, [&] { write(model_->sparse_tensors[value.tensor], value.name); });
    }
  }

  void write(const FunctionData& function) {
    using F = FunctionField;
    const GraphData& body = model_->graphs[function.body];
    const OperatorData& op = model_->operators[function.op];
    const Notes& notes = notes_of(body.notes);
    optional_text(F::Name, op.name, notes);
    names(F::Input, body.inputs);
    names(F::Output, body.outputs);
    texts(F::Attribute, function.attributes);
    nodes(F::Node, body.nodes);
    optional_text(F::Doc, notes.doc, notes);
    imports(F::Import, function.imports, notes);
    optional_text(F::Domain, op.domain, notes);
    for (const Attribute& attribute : function.attribute_defaults) nested(F::AttributeDefault, attribute);
    value_infos(F::ValueInfo, body.described);
    optional_text(F::Overload, op.overload, notes);
    metadata(F::Metadata, notes);
    out_.raw(notes.unmodelled_fields);
  }

  void nodes(int field, std::span<const NodeId> ids) {
    using F = NodeField;
    for (const NodeId id : ids) {
      const NodeData& node = model_->nodes[id];
      const OperatorData& op = model_->operators[node.op];
      const Notes& notes = notes_of(node.notes);
      out_.message(field, [&] {
        names(F::Input, model_->slots_in(node.inputs));
        names(F::Output, model_->slots_in(node.outputs));
        optional_text(F::Name, node.name, notes);
        optional_text(F::OpType, op.name, notes);
        for (const Attribute& attribute : model_->attributes_of(id)) {
          out_.message(F::Attribute, [&] { write(attribute, constant_made_by(id)); });
        }
        optional_text(F::Doc, notes.doc, notes);
        optional_text(F::Domain, op.domain, notes);
        optional_text(F::Overload, op.overload, notes);
        metadata(F::Metadata, notes);
        out_.raw(notes.unmodelled_fields);
      });
    }
  }

  ValueId constant_made_by(NodeId node) const {
    if (source_.layout == nullptr || model_->outputs_of(node).empty()) return ValueId::none;
    const bool is_constant = is_operator(model_->operator_of(node), "", "Constant");
    return is_constant ? model_->outputs_of(node)[0] : ValueId::none;
  }

  void value_infos(int field, std::span<const ValueId> ids) {
    using F = ValueInfoField;
    const ValueData absent{};
    for (const ValueId id : ids) {
      const ValueData& value = id == ValueId::none ? absent : model_->values[id];
      const Notes& notes = notes_of(value.notes);
      const std::string_view type =
          notes.written_type.empty() ? encoded(value.type) : std::string_view(notes.written_type);
      out_.message(field, [&] {
        out_.text(F::Name, value.name);
        optional_text(F::Type, type, notes);
        optional_text(F::Doc, notes.doc, notes);
        metadata(F::Metadata, notes);
        out_.raw(notes.unmodelled_fields);
      });
    }
  }

  /// The default domain is spelled out as "", unless the owner was loaded from a file that left it out.
  void imports(int field, std::span<const OpsetImport> all, const Notes& owner) {
    for (const OpsetImport& import : all) {
      out_.message(field, [&] {
        if (!import.domain.empty() || !is_blank(field, owner)) out_.text(ImportField::Domain, import.domain);
        out_.integer(ImportField::Version, import.version);
      });
    }
  }

  void metadata(int field, const Notes& notes) {
    for (const MetadataEntry& entry : notes.metadata) key_and_value(field, entry.key, entry.value);
  }

  void key_and_value(int field, std::string_view key, std::string_view value) {
    out_.message(field, [&] {
      out_.text(EntryField::Key, key);
      out_.text(EntryField::Value, value);
    });
  }

  void names(int field, std::span<const ValueId> ids) {
    for (const ValueId id : ids) out_.text(field, id == ValueId::none ? Name() : model_->values[id].name);
  }

  void texts(int field, std::span<const std::string> all) {
    for (const std::string& one : all) out_.text(field, one);
  }

  template <class Item>
  void nested(int field, const Item& item) {
    out_.message(field, [&] { write(item); });
  }

  template <class Item>
  void each(int field, std::span<const Item> items) {
    for (const Item& item : items) nested(field, item);
  }

  static bool is_blank(int field, const Notes& notes) { return (notes.blank_fields >> field & 1U) != 0; }

  void optional_text(int field, std::string_view value, const Notes& notes) {
    if (!value.empty() || is_blank(field, notes)) out_.text(field, value);
  }

  void optional_integer(int field, std::int64_t value, const Notes& notes) {
    if (value != 0 || is_blank(field, notes)) out_.integer(field, value);
  }

  const Notes& notes_of(NotesId id) const { return id == NotesId::none ? source_.no_notes : model_->notes[id]; }

  std::string_view encoded(TypeId id) {
    if (id == TypeId::none) return {};
    std::string& bytes = source_.encoded_types[id];
    if (bytes.empty()) bytes = serialize(model_->types[id]);
    return bytes;
  }

  Out& out_;
  Source& source_;
  const ModelData* model_;
  int depth_ = 0;
};

template <class... Arguments>
wire::Sizer measure(Source& source, const Arguments&... arguments) {
  wire::Sizer sizer;
  if (source.model != nullptr) sizer.expect_messages(2 * source.model->nodes.size() + source.model->values.size());
  Encoder(sizer, source).write(arguments...);
  return sizer;
}

inline void check_size(const Source& source, const wire::Sizer& sizer) {
  if (sizer.size() <= limits::model_bytes) return;
  fail(ErrorCode::LimitExceeded,
       {sizer.size(), " bytes are past the limit of ", limits::model_bytes, " for one protobuf message",
        source.layout == nullptr ? "; save the model with external data" : ", and none of them can be external data"});
}

inline void stream(Source& source, const wire::Sizer& sizer, const ByteSink& sink) {
  std::string buffer(std::size_t{1} << 16U, '\0');
  wire::Emitter emitter(sizer, buffer, sink);
  Encoder(emitter, source).write(*source.model);
  emitter.flush();
}

template <class... Arguments>
std::string to_bytes(Source source, const Arguments&... arguments) {
  const wire::Sizer sizer = measure(source, arguments...);
  check_size(source, sizer);
  const auto size = static_cast<std::size_t>(sizer.size());
  std::string bytes(size + wire::Emitter::slack, '\0');
  const ByteSink never_called;
  wire::Emitter emitter(sizer, bytes, never_called);
  Encoder(emitter, source).write(arguments...);
  bytes.resize(size);
  return bytes;
}

}  // namespace writing

ONNXDET_API std::string serialize(const ModelData& model) { return writing::to_bytes(writing::Source(model), model); }

ONNXDET_API void write_model(const ModelData& model, const ByteSink& sink) {
  writing::Source source(model);
  writing::stream(source, writing::measure(source, model), sink);
}

ONNXDET_API void write_model_file(const ModelData& model, DataLayout* layout,
                                  const std::function<void(std::uint64_t size)>& start, const ByteSink& sink) {
  writing::Source source(model);
  source.layout = layout;
  const wire::Sizer sizer = writing::measure(source, model);
  writing::check_size(source, sizer);
  start(sizer.size());
  writing::stream(source, sizer, sink);
}

ONNXDET_API std::string serialize(const Type& type) { return writing::to_bytes({}, type); }

ONNXDET_API std::string serialize(const Tensor& tensor, std::string_view name) {
  return writing::to_bytes({}, tensor, name);
}

ONNXDET_API std::string serialize(const SparseTensor& tensor, std::string_view name) {
  return writing::to_bytes({}, tensor, name);
}

ONNXDET_API std::string serialize(const Attribute& attribute) { return writing::to_bytes({}, attribute); }

}  // namespace onnxdet::inline v1::detail
