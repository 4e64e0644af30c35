#pragma once

#include <utility>

#include "onnxdet/print/known_types.hpp"
#include "onnxdet/print/literals.hpp"
#include "onnxdet/print/print.hpp"
#include "onnxdet/print/respelling.hpp"

namespace onnxdet::inline v1 {
namespace detail::printing {

/// The parser's word for each `AttributeKind`.
inline constexpr const char* kind_words[] = {
    "undefined", "float",   "int",    "string",        "tensor",         "graph",      "floats",     "ints",
    "strings",   "tensors", "graphs", "sparse_tensor", "sparse_tensors", "type_proto", "type_protos"};

class Printer {
 public:
  /// `shown` is the data of `model`, or a respelled copy.
  Printer(const Model& model, const ModelData& shown, const TextOptions& options, const OperatorLibrary& operators)
      : model_(shown),
        types_(model, operators),
        full_(options.full_tensors),
        short_lists_(options.short_lists),
        listed_(model_.values.size(), 0) {}

  std::string print() {
    open('<');
    field("ir_version");
    append_text(out_, model_.ir_version);
    imports(model_.imports);
    string_field("producer_name", model_.producer_name);
    string_field("producer_version", model_.producer_version);
    string_field("domain", model_.domain);
    if (model_.model_version != 0) {
      field("model_version");
      append_text(out_, model_.model_version);
    }
    string_field("doc_string", doc_of(model_.model_notes));
    metadata(model_.model_notes);
    close('>');
    out_ += '\n';
    append_name(out_, model_.graphs[model_.main].name);
    graph(model_.main);
    for (const FunctionData& each : model_.functions) function(each);
    out_ += '\n';
    return std::move(out_);
  }

 private:
  void new_line() { out_ += line_break_; }
  void open(char bracket) {
    out_ += bracket;
    line_break_ += "  ";
    is_empty_ = true;
  }
  /// Each item has a line of its own, so that a textual diff shows no more than what changed.
  void item() {
    if (!std::exchange(is_empty_, false)) out_ += ',';
    new_line();
  }
  void close(char bracket) {
    line_break_.resize(line_break_.size() - 2);
    if (!std::exchange(is_empty_, false)) new_line();
    out_ += bracket;
  }

  LiteralStyle style() {
    continuation_ = line_break_ + "    ";
    return {.tensor_elements = full_ ? ~std::uint64_t{0} : 16,
            .list_items = short_lists_ ? 16 : ~std::size_t{0},
            .line_break = continuation_,
            .exact_strings = full_,
            .stored_bits = true};
  }

  void field(std::string_view name) {
    item();
    out_ += text({name, ": "});
  }
  void string_field(std::string_view name, std::string_view value) {
    if (value.empty()) return;
    field(name);
    append_string(out_, value);
  }
  std::string_view doc_of(NotesId notes) const {
    return notes == NotesId::none ? std::string_view() : model_.notes[notes].doc;
  }

  void imports(std::span<const OpsetImport> all) {
    field("opset_import");
    out_ += '[';
    for (const OpsetImport& import : all) {
      if (&import != all.data()) out_ += ", ";
      append_string(out_, import.domain);
      out_ += text({": ", import.version});
    }
    out_ += ']';
  }

  void metadata(NotesId notes) {
    if (notes == NotesId::none || model_.notes[notes].metadata.empty()) return;
    field("metadata_props");
    open('[');
    for (const MetadataEntry& entry : model_.notes[notes].metadata) {
      item();
      append_string(out_, entry.key);
      out_ += ": ";
      append_string(out_, entry.value, full_);
    }
    close(']');
  }

  void name(ValueId value) {
    append_name(out_, value == ValueId::none ? std::string_view() : model_.values[value].name);
  }
  void names(std::span<const ValueId> values) {
    for (const ValueId& value : values) {
      if (&value != values.data()) out_ += ", ";
      name(value);
    }
  }

  void declaration(ValueId value, const Type* type) {
    item();
    if (type != nullptr) {
      append_type(out_, *type);
      out_ += ' ';
    }
    name(value);
  }

  void weight(ValueId id) {
    const ValueData& value = model_.values[id];
    if (value.kind == ValueKind::SparseInitializer) {
      const SparseTensor& tensor = model_.sparse_tensors[value.tensor];
      const Type type = Type::sparse(tensor.values().dtype(), tensor.shape());
      declaration(id, &type);
      out_ += " = ";
      return append_data(out_, tensor, style());
    }
    declaration(id, &model_.tensors[value.tensor].type());
    out_ += " = ";
    append_data(out_, model_.tensors[value.tensor], style());
  }

  void ports(std::span<const ValueId> values) {
    open('(');
    for (const ValueId value : values) {
      declaration(value, types_[value]);
      if (value != ValueId::none) listed_[value] = 1;
    }
    close(')');
  }

  /// All that follows its name.
  void graph(GraphId id) {
    const GraphData& data = model_.graphs[id];
    out_ += ' ';
    ports(data.inputs);
    out_ += " => ";
    ports(data.outputs);

    const std::size_t before_values = out_.size();
    new_line();
    open('<');
    for (const ValueId value : data.initializers) weight(value);
    for (const NodeId each : data.nodes) {
      for (const ValueId value : model_.outputs_of(each)) {
        if (types_[value] != nullptr && listed_[value] == 0) declaration(value, types_[value]);
      }
    }
    const bool has_none = is_empty_;
    close('>');
    if (has_none) out_.resize(before_values);

    new_line();
    open('{');
    for (const NodeId each : data.nodes) node(each);
    is_empty_ = false;
    close('}');
  }

  void node(NodeId id) {
    new_line();
    if (!model_.nodes[id].name.empty()) {
      out_ += '[';
      append_name(out_, model_.nodes[id].name);
      out_ += "] ";
    }
    names(model_.outputs_of(id));
    out_ += " = ";
    const OperatorData& op = model_.operator_of(id);
    append_operator(out_, op.domain, op.name, op.overload);
    out_ += " (";
    names(model_.inputs_of(id));
    out_ += ')';
    attributes({}, model_.attributes_of(id));
  }

  /// On one line, unless that would be long.
  void attributes(std::span<const std::string> required, std::span<const Attribute> all) {
    bool one_line = required.size() + all.size() <= 6;
    std::size_t count = required.size();
    for (const Attribute& each : all) {
      count += is_left_out(each) ? 0U : 1U;
      one_line = one_line && item_count(each) <= 8 && each.subgraphs().empty();
    }
    if (count == 0) return;
    out_ += ' ';
    open('<');
    const auto next = [&] { one_line ? append_text(out_, std::exchange(is_empty_, false) ? "" : ", ") : item(); };
    for (const std::string& each : required) {
      next();
      append_name(out_, each);
    }
    for (const Attribute& each : all) {
      if (is_left_out(each)) continue;
      next();
      attribute(each);
    }
    is_empty_ = one_line;
    close('>');
  }

  void attribute(const Attribute& attribute) {
    const AttributeKind kind = attribute.kind();
    append_identifier(out_, attribute.name());
    // The kind is spelled out where the value does not show it.
    const bool unclear = attribute.is_reference() || item_count(attribute) == 0 || kind >= AttributeKind::Tensors;
    if (unclear && kind != AttributeKind::Absent) out_ += text({": ", kind_words[static_cast<std::size_t>(kind)]});
    out_ += " = ";
    if (attribute.subgraphs().empty()) return append_value(out_, attribute, style());
    if (kind == AttributeKind::Graph) return subgraph(attribute.subgraphs().front().id);
    open('[');
    for (const Subgraph& each : attribute.subgraphs()) {
      item();
      subgraph(each.id);
    }
    close(']');
  }

  void subgraph(GraphId id) {
    const std::string_view title = model_.graphs[id].name;
    if (is_plain_name(title)) {
      out_ += title;
    } else {
      // The parser would take a quoted name here for a string.
      out_ += "subgraph  # ";
      append_string(out_, title);
      new_line();
    }
    graph(id);
  }

  void function(const FunctionData& data) {
    const OperatorData& op = model_.operators[data.op];
    out_ += "\n\n";
    open('<');
    field("domain");
    append_string(out_, op.domain);
    string_field("overload", op.overload);
    imports(data.imports);
    string_field("doc_string", doc_of(model_.graphs[data.body].notes));
    close('>');
    out_ += '\n';
    append_name(out_, op.name);
    attributes(data.attributes, data.attribute_defaults);
    graph(data.body);
  }

  const ModelData& model_;
  const KnownTypes types_;
  bool full_;
  bool short_lists_;
  Table<ValueId, std::uint8_t> listed_;  ///< As an input or output, with its type.
  std::string out_;
  std::string line_break_ = "\n";
  std::string continuation_;
  bool is_empty_ = true;  ///< Whether the innermost open bracket has no item yet.
};

}  // namespace detail::printing

ONNXDET_API std::string to_text(const Model& model, const TextOptions& options, const OperatorLibrary& operators) {
  detail::ModelEditor shown(model.data());
  if (options.full_tensors) detail::respell_functions(shown);
  return detail::printing::Printer(model, shown.model(), options, operators).print();
}

}  // namespace onnxdet::inline v1
