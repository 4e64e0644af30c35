#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/compare/canonicalize.hpp"
#include "onnxdet/compare/encoding.hpp"
#include "onnxdet/compare/structure.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/functions.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/infer.hpp"
#include "onnxdet/transform/outer_values.hpp"
#include "onnxdet/transform/redefined_constants.hpp"
#include "onnxdet/transform/repair.hpp"

namespace onnxdet::inline v1 {
namespace detail::canonical_forms {

/// A builder's `2*N` and a file's are one to the fingerprint, so inference must not tell them apart either.
inline Type with_plain_symbols(const Type& type) {
  const Shape& shape = innermost(type).shape();
  if (!shape.is_ranked()) return type;
  std::vector<Dim> dims;
  for (const Dim& dim : shape) dims.push_back(dim.is_symbolic() ? Expression::symbol(dim.expression()) : dim);
  return with_innermost_shape(type, std::move(dims));
}

/// Writes a structure as a model. All that it takes from the source must be covered by the fingerprint.
class Rebuilder {
 public:
  Rebuilder(const Structure& structure, const OperatorLibrary& operators, std::vector<std::string>& kept)
      : structure_(structure),
        source_(structure.model),
        operators_(operators),
        kept_(kept),
        nesting_(source_),
        values_(source_.values.size(), ValueId::none),
        graphs_(source_.graphs.size(), GraphId::none),
        exact_(source_.values.size(), 0) {}

  ModelData rebuild() {
    for (const Record& record : structure_.records) {
      if (record.kind != Record::Kind::Start || (record.graph() != source_.main && !is_custom(record.graph())))
        continue;
      for (const ValueId input : fed_inputs(source_, record.graph())) reserve(input);
      for (const ValueId output : source_.graphs[record.graph()].outputs) reserve(output);
    }
    for (const Body& body : structure_.bodies) add_body(body);
    // ONNX requires an import even where no operator needs one.
    if (out_.imports.size() == unimported_.size() || (has_own_constant_ && !imported_version(out_.imports, "")))
      out_.imports.push_back({"", 21});
    sort_imports(out_.imports);
    sort_functions(out_);
    out_.producer_name = "onnxdet";
    out_.loaded_from = source_.loaded_from;
    out_.ir_version = lowest_ir_version(out_);
    return std::move(out_);
  }

  /// The domains that the source uses without importing them. `rebuild` imports them, but only for inference: the
  /// fingerprint covers that they are missing.
  const std::vector<OpsetImport>& unimported() const { return unimported_; }

  /// onnx's checker wants a type on a subgraph's output that it cannot infer, as after a custom operator.
  void settle_subgraph_outputs(ModelEditor& canonical) const {
    for (const Body& body : structure_.bodies) {
      // A function's values stay untyped, since their types depend on the call.
      const auto is_standard = [](const OpsetImport& import) { return find_standard_domain(import.domain) != nullptr; };
      if (all_of(body.imports, is_standard) && body.function != nullptr) continue;
      for (std::uint32_t i = body.first; i < body.end; ++i) {
        if (structure_.records[i].kind != Record::Kind::End) continue;
        for (const Source& output : structure_.operands_of(i)) {
          const std::optional<Type> type = shapeless_type(source_, output.value);
          if (!type || output.is_weight() || canonical.model().type_of(values_[output.value]) != nullptr) continue;
          canonical.retype(values_[output.value], &*type);
          kept_.push_back(text({"the declared element type of ", quote(source_.values[output.value].name)}));
        }
      }
    }
  }

 private:
  void reserve(ValueId value) {
    exact_[value] = 1;
    reserved_.insert(source_.values[value].name.view());
  }

  /// Unique through its number, which no other name of its kind has.
  Name fresh_name(std::string_view stem, std::uint32_t& counter) {
    std::string name = text({stem, counter++});
    while (reserved_.contains(name)) name += '_';
    return out_.text.store(name);
  }

  ValueId add_value(ValueId original, GraphId graph) {
    const Name name =
        exact_[original] != 0 ? out_.text.store(source_.values[original].name) : fresh_name("v", value_count_);
    return values_[original] = out_.values.add({.name = name, .graph = graph});
  }

  OperatorId add_operator(const OperatorData& op) {
    return out_.intern_operator(canonical_domain(op.domain), op.name, op.overload);
  }

  void add_node(GraphId graph, OperatorId op, std::span<const ValueId> inputs, std::span<const ValueId> outputs,
                std::span<const Attribute> attributes) {
    const NodeId node = out_.add_node(graph, op, inputs, outputs, attributes);
    out_.nodes[node].name = fresh_name(text({out_.operators[op].name.view(), "_"}), node_count_);
    out_.graphs[graph].nodes.push_back(node);
  }

  void add_body(const Body& body) {
    body_ = &body;
    for (std::uint32_t i = body.first; i <= body.end; ++i) {
      const Record& record = structure_.records[i];
      if (record.kind == Record::Kind::Start) {
        start_graph(i);
      } else {
        record.is_node() ? copy_node(i) : end_graph(i);
      }
    }
    std::vector<OpsetImport> imports;
    for (const OpsetImport& import : body.imports) {
      if (import.version <= 0) {
        import_for_inference(import.domain);
        continue;
      }
      add_import(imports, import);
      import_in_model(import);
    }
    if (body.function == nullptr) return;
    out_.functions.push_back({add_operator(source_.operators[body.function->op]), graphs_[body.function->body],
                              required_attributes(*body.function), copy_attributes(body.function->attribute_defaults),
                              std::move(imports)});
  }

  void import_for_inference(const std::string& domain) {
    const std::optional<int> version =
        imported_version(missing_imports(source_, source_.main, source_.imports, operators_), domain);
    if (!version || body_->function != nullptr)
      fail(ErrorCode::InvalidModel, {"the model uses the domain ", quote(domain), " without importing it"});
    add_import(unimported_, {domain, *version});
    add_import(out_.imports, unimported_.back());
  }

  /// The main graph's version, or where only functions use the domain, the highest of theirs.
  void import_in_model(const OpsetImport& import) {
    if (body_->function != nullptr && imported_version(structure_.bodies.front().imports, import.domain)) return;
    for (OpsetImport& present : out_.imports) {
      if (present.domain != import.domain) continue;
      present.version = std::max(present.version, import.version);
      return;
    }
    add_import(out_.imports, import);
  }

  bool is_custom(GraphId original) const {
    return nesting_.holder(original) != NodeId::none && is_custom_node(source_, nesting_.holder(original));
  }

  /// A custom operator learns from these names and types what to feed its subgraph and what to expect of it.
  void keep_declaration(ValueId original, ValueId copy) {
    kept_.push_back(text({"the declaration of ", quote(source_.values[original].name)}));
    const Type* declared = source_.type_of(original);
    if (declared != nullptr && out_.values[copy].type == TypeId::none)
      out_.values[copy].type = out_.types.intern(with_plain_symbols(*declared));
  }

  void start_graph(std::uint32_t record) {
    const GraphId original = structure_.records[record].graph();
    const bool is_main = original == source_.main;
    const GraphId graph = graphs_[original] = out_.graphs.add({});
    if (open_graphs_++ == 0) {
      root_ = graph;
      shared_ = {};
    }
    const GraphId parent = nesting_.parent(original);
    const GraphId home = is_custom(original) ? graph : parent == GraphId::none ? root_ : homes_[graphs_[parent]];
    homes_[graph] = home;
    if (is_main) out_.main = graph;
    out_.graphs[graph].name = is_main ? out_.text.store("main") : fresh_name("g", graph_count_);
    std::size_t slot = 0;
    for (const ValueId input : fed_inputs(source_, original)) {
      const ValueId value = add_value(input, graph);
      const Source& fallback = structure_.operands_of(record)[slot++];
      if (fallback.is_weight()) make_initializer(value, structure_.weights[fallback.slot]);
      const Type* type = is_main ? source_.type_of(input) : nullptr;
      out_.values[value].type = type != nullptr ? out_.types.intern(with_plain_symbols(*type)) : TypeId::none;
      out_.values[value].kind = ValueKind::Input;
      if (is_custom(original)) keep_declaration(input, value);
      out_.graphs[graph].inputs.push_back(value);
    }
    if (!is_main) return;
    // These come first, so that nodes share a weight that is an output too.
    for (const Source& output : structure_.operands_of(body_->end)) {
      if (!output.is_weight() || values_[output.value] != ValueId::none) continue;
      const Weight& weight = structure_.weights[output.slot];
      const Type* declared = source_.type_of(output.value);
      const ValueId value = add_value(output.value, graph);
      // The fingerprint has an output's declared type, right or wrong, but an initializer can only have its own.
      if (!weight.sparse && (declared == nullptr || !same_but_for_shape(*declared, weight.tensor.type()))) {
        make_constant_node(value, weight);
        has_own_constant_ = true;
        continue;
      }
      make_initializer(value, weight);
      shared_.insert({graph, weight.digest}, value);
    }
  }

  void end_graph(std::uint32_t record) {
    const GraphId graph = graphs_[structure_.records[record].graph()];
    for (const Source& output : structure_.operands_of(record)) {
      // An inner graph may return neither an outer value nor one value twice, so such a weight is not shared.
      const ValueId value = output.is_weight() && graph != out_.main
                                ? add_weight(structure_.weights[output.slot], graph)
                                : values_[output.value];
      if (output.is_weight() && exact_[output.value] != 0 && values_[output.value] == ValueId::none) {
        out_.values[value].name = out_.text.store(source_.values[output.value].name);
        values_[output.value] = value;
      }
      out_.graphs[graph].outputs.push_back(value);
      if (is_custom(structure_.records[record].graph())) keep_declaration(output.value, value);
      if (graph != out_.main || out_.values[value].type != TypeId::none) continue;
      if (const std::optional<Type> type = shapeless_type(source_, output.value))
        out_.values[value].type = out_.types.intern(*type);
    }
    --open_graphs_;
  }

  void make_initializer(ValueId id, const Weight& weight) {
    ValueData& value = out_.values[id];
    value.kind = weight.sparse ? ValueKind::SparseInitializer : ValueKind::Initializer;
    value.tensor = weight.sparse ? out_.sparse_tensors.add(*weight.sparse)
                                 : out_.tensors.add(with_unmodelled_fields(weight.tensor, {}));
    value.type = out_.types.intern(weight.sparse ? Type::sparse(weight.tensor.dtype(), weight.sparse->shape())
                                                 : weight.tensor.type());
    out_.graphs[value.graph].initializers.push_back(id);
  }

  void make_constant_node(ValueId value, const Weight& weight) {
    const Attribute tensor("value", with_unmodelled_fields(weight.tensor, {}));
    out_.values[value].type = out_.types.intern(weight.tensor.type());
    add_node(out_.values[value].graph, out_.intern_operator("", "Constant"), {}, {&value, 1}, {&tensor, 1});
  }

  ValueId add_weight(const Weight& weight, GraphId graph) {
    const ValueId value = out_.values.add({.name = fresh_name("w", weight_count_), .graph = graph});
    // Constant has every element type only from opset 9 on, and a function's own graph has no initializers.
    const bool as_node = graph == root_ ? body_->function != nullptr : imported_version(body_->imports, "") >= 9;
    if (as_node && !weight.sparse) {
      make_constant_node(value, weight);
    } else {
      make_initializer(value, weight);
    }
    return value;
  }

  ValueId value_of(const Source& operand, GraphId reader) {
    if (!operand.is_weight()) return operand.is_absent() ? ValueId::none : values_[operand.value];
    const Weight& weight = structure_.weights[operand.slot];
    if (weight.sparse && body_->function != nullptr) return add_weight(weight, reader);
    const GraphId home = homes_[reader];
    return shared_.find_or_add({home, weight.digest}, [&] { return add_weight(weight, home); });
  }

  void copy_node(std::uint32_t index) {
    const Record& record = structure_.records[index];
    const GraphId graph = graphs_[structure_.records[record.start].graph()];
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    for (const Source& operand : structure_.operands_of(index)) inputs.push_back(value_of(operand, graph));
    for (const ValueId output : structure_.outputs_of(index))
      outputs.push_back(output == ValueId::none ? output : add_value(output, graph));
    const OperatorData& op = source_.operator_of(record.node());
    if (op.name.view() == "Loop" && canonical_domain(op.domain).empty()) declare_loop_inputs(record.node());
    const OperatorId id = add_operator(op);
    add_node(graph, id, inputs, outputs, copy_attributes(source_.attributes_of(record.node())));
    // Without its empty slots and attributes it would be a weight, which has another fingerprint.
    if (constant_of(out_, out_.graphs[graph].nodes.back())) {
      fail(ErrorCode::InvalidModel,
           {"the Constant that produces ", quote(source_.values[structure_.outputs_of(index)[0]].name),
            " has an empty input, output or attribute beside its value"});
    }
  }

  /// onnxruntime needs these declared even where nothing can be inferred, and feeds them in the declared shape.
  void declare_loop_inputs(NodeId loop) {
    const std::span<const ValueId> given = source_.inputs_of(loop);
    for (const GraphId body : subgraphs_of(source_, loop)) {
      const std::vector<ValueId> inputs = fed_inputs(source_, body);
      if (inputs.size() < 2) continue;
      declare_counter(inputs[0], DataType::Int64);
      if (given.size() < 2 || given[1] == ValueId::none || is_declared_as_list(inputs[1]))
        declare_counter(inputs[1], DataType::Bool);
    }
  }

  bool is_declared_as_list(ValueId value) const {
    const Type* type = source_.type_of(value);
    return type != nullptr && type->is_tensor() && type->shape().is_ranked() && type->shape().rank() > 0;
  }

  void declare_counter(ValueId input, DataType dtype) {
    const bool is_list = is_declared_as_list(input);
    out_.values[values_[input]].type = out_.types.intern({dtype, is_list ? Shape{1} : Shape{}});
    if (is_list) kept_.push_back(text({"the declared shape [1] of ", quote(source_.values[input].name)}));
  }

  Attribute copy_attribute(const Attribute& attribute) const {
    if (attribute.is_reference()) return attribute;
    const auto rebuilt = [&](auto items, auto change, bool is_single) {
      std::vector<decltype(change(items[0]))> changed;
      for (const auto& item : items) changed.push_back(change(item));
      return is_single ? Attribute(attribute.name(), changed.front()) : Attribute(attribute.name(), changed);
    };
    const AttributeKind kind = attribute.kind();
    if (kind == AttributeKind::Tensor || kind == AttributeKind::Tensors) {
      return rebuilt(
          attribute.as_tensors(), [](const Tensor& tensor) { return with_unmodelled_fields(tensor, {}); },
          kind == AttributeKind::Tensor);
    }
    if (kind == AttributeKind::SparseTensor || kind == AttributeKind::SparseTensors)
      return rebuilt(attribute.as_sparse_tensors(), with_positions, kind == AttributeKind::SparseTensor);
    if (kind == AttributeKind::Type || kind == AttributeKind::Types)
      return rebuilt(attribute.as_types(), with_plain_symbols, kind == AttributeKind::Type);
    if (attribute.subgraphs().empty()) return attribute;
    std::vector<Subgraph> subgraphs;
    for (const Subgraph& subgraph : attribute.subgraphs()) subgraphs.push_back({graphs_[subgraph.id], nullptr});
    return AttributeAccess::with_subgraphs(attribute, std::move(subgraphs));
  }

  std::vector<Attribute> copy_attributes(std::span<const Attribute> attributes) const {
    std::vector<Attribute> copies;
    for (const Attribute* attribute : attributes_by_name(attributes))
      AttributeAccess::set_unmodelled_fields(copies.emplace_back(copy_attribute(*attribute)), {});
    return copies;
  }

  const Structure& structure_;
  const ModelData& source_;
  const OperatorLibrary& operators_;
  std::vector<std::string>& kept_;
  Nesting nesting_;
  ModelData out_;
  Table<ValueId, ValueId> values_;
  Table<GraphId, GraphId> graphs_;
  Table<ValueId, std::uint8_t> exact_;
  HashSet<std::string_view> reserved_;
  /// Where a graph's weights go: to `root_`, but never out of the subgraph of a custom operator, which may run it as a
  /// model of its own.
  HashMap<GraphId, GraphId> homes_;
  HashMap<CompoundKey<GraphId, Digest>, ValueId> shared_;  ///< The weights in each home.
  std::vector<OpsetImport> unimported_;
  bool has_own_constant_ = false;
  const Body* body_ = nullptr;
  GraphId root_ = GraphId::none;
  int open_graphs_ = 0;
  std::uint32_t value_count_ = 0;
  std::uint32_t weight_count_ = 0;
  std::uint32_t node_count_ = 0;
  std::uint32_t graph_count_ = 0;
};

/// Counts what a model holds beside its structure.
class Losses {
 public:
  explicit Losses(const Structure& structure)
      : structure_(structure), model_(structure.model), used_(model_.values.size(), 0) {
    for (const Source& operand : structure.operands) {
      if (!operand.is_absent()) used_[operand.value] = 1;
    }
    for (const Record& record : structure.records) live_nodes_ += record.is_node() ? 1U : 0U;
    for (const Notes& notes : model_.notes) {
      docs_ += notes.doc.empty() ? 0U : 1U;
      metadata_ += notes.metadata.size();
      other_fields_ += notes.unmodelled_fields.empty() ? 0U : 1U;
    }
    for (const Body& body : structure.bodies) add_graphs(body.function != nullptr ? body.function->body : model_.main);
  }

  std::vector<std::string> list(const ModelData& canonical) const {
    std::vector<std::string> dropped;
    const auto count = [&](std::size_t number, const char* one, const char* many) {
      if (number > 0) dropped.push_back(text({number, " ", number == 1 ? one : many}));
    };
    if ((!model_.producer_name.empty() && model_.producer_name != canonical.producer_name) ||
        !model_.producer_version.empty())
      dropped.push_back(text({"the producer ", quote(model_.producer_name), " ", quote(model_.producer_version)}));
    if (!model_.domain.empty()) dropped.push_back(text({"the model's domain ", quote(model_.domain)}));
    if (model_.model_version != 0) dropped.push_back(text({"the model's version ", model_.model_version}));
    count(metadata_, "metadata entry", "metadata entries");
    count(docs_, "doc string", "doc strings");
    count(nodes_ - std::min(nodes_, live_nodes_), "dead node", "dead nodes");
    count(unused_weights_, "unused initializer", "unused initializers");
    count(model_.functions.size() + 1 - structure_.bodies.size(), "unused function", "unused functions");
    count(other_fields_, "set of other fields (training information, annotations, devices)",
          "sets of other fields (training information, annotations, devices)");
    for (const OpsetImport& import : model_.imports) {
      if (!imported_version(canonical.imports, import.domain))
        dropped.push_back(text({"the unused import ", quote(import.domain)}));
    }
    return dropped;
  }

 private:
  void add_graphs(GraphId root) {
    for (const GraphId graph : graphs_under(model_, root)) {
      for (const ValueId weight : model_.graphs[graph].initializers) unused_weights_ += used_[weight] == 0 ? 1U : 0U;
      for (const NodeId node : model_.graphs[graph].nodes) {
        const std::span<const ValueId> outputs = model_.outputs_of(node);
        const bool is_used_weight =
            outputs.size() == 1 && outputs[0] != ValueId::none && used_[outputs[0]] != 0 && constant_of(model_, node);
        nodes_ += is_used_weight ? 0U : 1U;
      }
    }
  }

  const Structure& structure_;
  const ModelData& model_;
  Table<ValueId, std::uint8_t> used_;
  std::size_t nodes_ = 0;
  std::size_t live_nodes_ = 0;
  std::size_t unused_weights_ = 0;
  std::size_t docs_ = 0;
  std::size_t metadata_ = 0;
  std::size_t other_fields_ = 0;
};

/// Gives each output the type that the fingerprint covers, with a rank if there is any to be had.
inline void settle_outputs(ModelEditor& editor, const ModelData& source, std::vector<std::string>& kept) {
  const ModelData& canonical = editor.model();
  for (std::size_t i = 0; i < source.graphs[source.main].outputs.size(); ++i) {
    const ValueId output = canonical.graphs[canonical.main].outputs[i];
    const Type* declared = source.type_of(source.graphs[source.main].outputs[i]);
    const Type* inferred = canonical.type_of(output);
    if (declared == nullptr) {
      editor.retype(output, nullptr);
      continue;
    }
    if (inferred == nullptr || !same_but_for_shape(*declared, *inferred)) {
      const Type unranked = with_innermost_shape(*declared, Shape::unranked());
      editor.retype(output, &unranked);
      inferred = canonical.type_of(output);
    }
    if (declared->has_element() || inferred->shape().is_ranked() || !declared->shape().is_ranked()) continue;
    const Type ranked = with_innermost_shape(*declared, Shape::of_rank(declared->shape().rank()));
    editor.retype(output, &ranked);
    kept.push_back(text({"the declared rank of ", quote(canonical.values[output].name)}));
  }
}

/// The fingerprint reads such a name in one way, and onnxruntime in another.
inline void refuse_redefined_constants(const ModelData& model) {
  for (const RedefinedConstant& twice : find_redefined_constants(model)) {
    if (twice.is_equal) continue;
    fail(ErrorCode::DuplicateName,
         {quote(model.values[twice.later].name), " is defined twice, and runtimes differ on which definition counts"});
  }
}

}  // namespace detail::canonical_forms

ONNXDET_API CanonicalizeResult canonicalize(const Model& model, const OperatorLibrary& operators) {
  namespace forms = detail::canonical_forms;
  const detail::Structure structure(model.data());
  forms::refuse_redefined_constants(model.data());
  std::vector<std::string> kept;
  forms::Rebuilder rebuilder(structure, operators, kept);
  detail::ModelEditor editor(rebuilder.rebuild());
  const detail::ModelData& canonical = editor.model();
  declare_inferred(editor, infer_model(canonical, {operators}));
  forms::settle_outputs(editor, model.data(), kept);
  rebuilder.settle_subgraph_outputs(editor);
  editor.set_ir_version(std::max(canonical.ir_version, detail::lowest_ir_version(canonical)));
  std::vector<std::string> dropped = forms::Losses(structure).list(canonical);
  detail::erase_where(editor.header().imports, [&](const OpsetImport& import) {
    return detail::imported_version(rebuilder.unimported(), import.domain).has_value();
  });
  return {detail::with_outer_values_declared(Model(std::move(editor).commit()), operators), std::move(dropped),
          std::move(kept)};
}

}  // namespace onnxdet::inline v1
