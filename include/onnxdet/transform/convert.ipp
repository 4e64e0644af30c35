#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/names/name_table.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/convert.hpp"
#include "onnxdet/transform/infer.hpp"
#include "onnxdet/transform/inline.hpp"
#include "onnxdet/transform/node_converter.hpp"

namespace onnxdet::inline v1::detail {
namespace converting {

inline void require_known(const StandardDomain& domain, int version, const char* role) {
  const int oldest = domain.name.empty() ? oldest_opset : 1;
  if (version < oldest || version > domain.newest_version) {
    fail(ErrorCode::UnsupportedOpset, {"cannot convert ", role, " ", describe_opset(domain.name, version),
                                       ": the known versions are ", oldest, " to ", domain.newest_version});
  }
}

/// Leaves one import of the domain, where the first was.
inline void set_import(std::vector<OpsetImport>& imports, std::string_view domain, int version) {
  const auto is_of_domain = [&](const OpsetImport& import) { return canonical_domain(import.domain) == domain; };
  const auto first = std::find_if(imports.begin(), imports.end(), is_of_domain);
  if (first == imports.end()) {
    imports.insert(domain.empty() ? imports.begin() : imports.end(), {std::string(domain), version});
    return;
  }
  first->version = version;
  imports.erase(std::remove_if(first + 1, imports.end(), is_of_domain), imports.end());
}

class ModelConverter {
 public:
  ModelConverter(const Model& source, const StandardDomain& domain, int opset)
      : source_(source), model_(source.data()), domain_(domain), opset_(opset) {
    for (const ValueData& value : model_.values) names_.reserve(value.name);
    for (const NodeData& node : model_.nodes) names_.reserve(node.name);
  }

  /// Without `unsettled` a function that cannot be converted is an error. With it, the function is listed there, and
  /// the result is of no use.
  ModelData run(std::vector<std::string>* unsettled = nullptr) && {
    const std::optional<int> from = imported_version(model_.imports, domain_.name);
    convert_graph(model_.main, from, nullptr);
    set_import(model_.imports, domain_.name, opset_);
    for (FunctionData& function : model_.functions) convert_function(function, unsettled);
    settle_ir_version(opset_ < from.value_or(0));
    return std::move(model_);
  }

 private:
  void convert_function(FunctionData& function, std::vector<std::string>* unsettled) {
    const std::optional<int> from = imported_version(function.imports, domain_.name);
    if (!from) return;
    try {
      convert_graph(function.body, from, &function);
    } catch (const Error& error) {
      const OperatorData& op = model_.operators[function.op];
      if (unsettled == nullptr || error.code() != ErrorCode::UnsupportedOpset) {
        fail(error.code(), {"in function ", quote(op.name), ": ", error.what()});
      }
      unsettled->push_back(text({op.domain.view(), op.domain.empty() ? "" : ".", op.name.view()}));
    }
    set_import(function.imports, domain_.name, opset_);
  }

  void convert_graph(GraphId root, std::optional<int> from, const FunctionData* function) {
    if (!from) return require_unused(root);
    if (*from == opset_) return;
    // An old opset does no harm to a model that only imports it.
    if (uses_domain(root)) require_known(domain_, *from, "from");
    NodeConverter converter(
        model_,
        {.domain = domain_.name,
         .from = *from,
         .to = opset_,
         .new_name = [this](std::string_view hint) { return new_name(hint); },
         .has_initializers = function == nullptr,
         .type_of = [this](ValueId value) { return typed().type_of(value); },
         .is_always_given = [&](std::string_view name) { return function && is_always_given(*function, name); }});
    const std::vector<NodeId> old_nodes = model_.graphs[root].nodes;
    std::vector<NodeId> new_nodes = converter.convert(root, old_nodes);
    model_.graphs[root].nodes = std::move(new_nodes);
    converter.drop_leftovers(root);
  }

  bool uses_domain(GraphId root) const {
    for (const GraphId graph : graphs_under(model_, root)) {
      for (const NodeId node : model_.graphs[graph].nodes) {
        if (canonical_domain(model_.operator_of(node).domain) == domain_.name) return true;
      }
    }
    return false;
  }

  void require_unused(GraphId root) const {
    if (uses_domain(root)) {
      fail(ErrorCode::InvalidModel, {"the model uses the domain ", quote(domain_.name), " but does not import it"});
    }
  }

  Name new_name(std::string_view hint) {
    std::string name(hint);
    names_.claim(name);
    return model_.text.store(name);
  }

  /// The source with its types inferred, once an adapter asks for one.
  const ModelData& typed() {
    if (!typed_) typed_ = analyze(source_).model;
    return typed_->data();
  }

  bool is_always_given(const FunctionData& function, std::string_view name) {
    if (find_attribute(function.attribute_defaults, name) != nullptr) return true;
    const ModelData& source = source_.data();
    if (calls_.size() == 0) {
      calls_.resize(source.operators.size(), {});
      for (std::uint32_t i = 0; i < source.nodes.size(); ++i) calls_[source.nodes[NodeId{i}].op].push_back(NodeId{i});
    }
    return std::all_of(calls_[function.op].begin(), calls_[function.op].end(), [&](NodeId call) {
      const Attribute* given = find_attribute(source.attributes_of(call), name);
      return given != nullptr && !given->is_reference();
    });
  }

  /// An older opset is for an older runtime, which would refuse the newer IR version.
  void settle_ir_version(bool went_down) {
    const std::int64_t old_version = model_.ir_version;
    const std::int64_t needed = lowest_ir_version(model_);
    model_.ir_version = went_down ? needed : std::max(old_version, needed);
    if (old_version < 4) {
      // IR 3 lists constants among the inputs. From IR 4 on that would make them defaults.
      for (GraphData& graph : model_.graphs) {
        std::erase_if(graph.inputs, [&](ValueId input) { return model_.values[input].kind == ValueKind::Initializer; });
      }
    }
    if (model_.ir_version < ir_with_function_types) {
      for (const FunctionData& function : model_.functions) model_.graphs[function.body].described.clear();
    }
  }

  const Model& source_;
  ModelData model_;
  const StandardDomain& domain_;
  int opset_;
  NameTable names_;
  std::optional<Model> typed_;
  Table<OperatorId, std::vector<NodeId>> calls_;
};

inline std::vector<Finding> errors_of(const Model& model) {
  std::vector<Finding> findings = check(model);
  std::erase_if(findings, [](const Finding& finding) { return finding.severity != Severity::Error; });
  return findings;
}

/// Adapters see one node at a time, and none of a function that cannot be inlined. So the whole is checked.
inline Model convert_checked(const Model& model, const StandardDomain& domain, int opset) {
  Model result(ModelConverter(model, domain, opset).run());
  const std::vector<Finding> errors = errors_of(result);
  if (errors.empty() || !errors_of(model).empty()) return result;
  const Finding& first = errors.front();
  fail(first.code,
       {"at ", describe_opset(domain.name, opset), ", ", first.where, first.where.empty() ? "" : ": ", first.message});
}

/// A function's body has types and attribute values only in a call. So a function whose adapters need them is inlined,
/// and only a check of the calls shows an element type that the new opset lacks.
inline Model convert_with_functions(const Model& model, const StandardDomain& domain, int opset) {
  std::vector<std::string> unsettled;
  Model result(ModelConverter(model, domain, opset).run(&unsettled));
  if (!unsettled.empty()) {
    const Model flatter = inline_functions(model, {.only = std::exchange(unsettled, {})}).model;
    result = Model(ModelConverter(flatter, domain, opset).run(&unsettled));
  }
  if (unsettled.empty()) {
    const std::size_t errors = errors_of(result).size();
    if (errors == 0 || errors <= errors_of(model).size()) return result;
  }
  return convert_checked(inline_functions(model).model, domain, opset);
}

}  // namespace converting

ONNXDET_API std::vector<NodeId> convert_nodes(ModelData& model, GraphId graph, std::span<const NodeId> nodes, int from,
                                              int to, const NameSource& new_name, std::string_view domain) {
  const std::vector<NodeId> old_nodes(nodes.begin(), nodes.end());
  return NodeConverter(model, {domain, from, to, new_name}).convert(graph, old_nodes);
}

}  // namespace onnxdet::inline v1::detail

namespace onnxdet::inline v1 {

ONNXDET_API Model convert_opset(const Model& model, int opset, std::string_view domain) {
  const detail::StandardDomain* standard = detail::find_standard_domain(detail::canonical_domain(domain));
  if (standard == nullptr) {
    detail::fail(ErrorCode::UnknownOperator,
                 {"cannot convert ", detail::quote(domain), ": it is not a standard domain"});
  }
  detail::converting::require_known(*standard, opset, "to");
  if (!model.data().functions.empty()) return detail::converting::convert_with_functions(model, *standard, opset);
  return detail::converting::convert_checked(model, *standard, opset);
}

}  // namespace onnxdet::inline v1
