#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/redefined_constants.hpp"
#include "onnxdet/transform/repair.hpp"

namespace onnxdet::inline v1 {
namespace detail {
namespace repairing {

/// The first version of its domain that has the operator's newest form, which is the one that runtimes assume.
inline int version_for(const OperatorDefinition& definition) {
  int version = 1;
  for (const Signature& signature : definition.versions) {
    if (signature.deprecated) continue;
    version = std::max(version, signature.since == every_version ? definition.domain_version : signature.since);
  }
  return version;
}

class Repairer {
 public:
  Repairer(const ModelData& source, const OperatorLibrary& operators)
      : editor_(source), model_(editor_.model()), operators_(operators) {}

  void add_imports() {
    for (const OpsetImport& import : missing_imports(model_, model_.main, model_.imports, operators_))
      add(editor_.header().imports, import);
    for (std::size_t i = 0; i < model_.functions.size(); ++i) {
      FunctionData& function = editor_.function(i);
      for (OpsetImport import : missing_imports(model_, function.body, function.imports, operators_)) {
        if (!imported_version(model_.imports, import.domain)) add_import(editor_.header().imports, import);
        import.version = imported_version(model_.imports, import.domain).value_or(import.version);
        add(function.imports, import);
      }
    }
    close_note();
  }

  void rename_nodes() {
    for (const GraphId root : roots_of(model_)) {
      for (const GraphId graph : graphs_under(model_, root)) {
        HashSet<std::string_view> taken;
        for (const NodeId node : model_.graphs[graph].nodes) {
          const Name name = model_.nodes[node].name;
          if (name.empty() || taken.insert(name.view())) continue;
          editor_.rename(node, editor_.fresh_name(name));
          note({"renamed the second node ", quote(name), " to ", quote(model_.nodes[node].name)});
        }
      }
    }
    close_note();
  }

  void rename_constants() {
    for (const RedefinedConstant& twice : find_redefined_constants(model_)) {
      if (!twice.is_equal) continue;
      const ValueId value = editor_.is_output(twice.later) ? twice.earlier : twice.later;
      // Renaming would hide from `check` that an output declares another type than its constant has.
      if (has_own_declaration(twice.earlier) || has_own_declaration(twice.later)) continue;
      const Name name = model_.values[value].name;
      editor_.rename(value, editor_.fresh_name(name));
      note({"renamed one of two equal constants ", quote(name), " to ", quote(model_.values[value].name)});
    }
    close_note();
  }

  bool has_own_declaration(ValueId value) const {
    return !model_.notes_at(model_.values[value].notes).written_type.empty();
  }

  void correct_types() {
    const InferredModel inferred = infer_model(model_, {operators_});
    if (inferred.failure) return;
    for (const auto& [finding, place] : inferred.findings) {
      if (finding.severity != Severity::Error || place.node == NodeId::none || place.function != OperatorId::none)
        continue;
      for (const ValueId output : model_.outputs_of(place.node)) {
        const Type* declared = model_.type_of(output);
        const Type* actual = declared != nullptr ? inferred.facts_of(output).type : nullptr;
        if (actual == nullptr || fits(*actual, *declared)) continue;
        note(
            {"changed the declared type of ", quote(model_.values[output].name), " from ", *declared, " to ", *actual});
        editor_.retype(output, actual);
      }
    }
    close_note();
  }

  RepairResult finish(const Model& source) && {
    if (notes_.empty()) return {source, {}};
    return {Model(std::move(editor_).commit()), std::move(notes_)};
  }

 private:
  void add(std::vector<OpsetImport>& imports, const OpsetImport& import) {
    add_import(imports, import);
    note({"added the missing import of ", describe_opset(import.domain, import.version)});
  }

  /// Only the first repair of a kind is spelled out.
  void note(Pieces sentence) {
    if (count_++ == 0) notes_.push_back(text(sentence));
  }

  void close_note() {
    if (count_ > 1) notes_.back() += text({", and made ", count_ - 1, " more such repair", count_ > 2 ? "s" : ""});
    count_ = 0;
  }

  ModelEditor editor_;
  const ModelData& model_;
  const OperatorLibrary& operators_;
  std::vector<std::string> notes_;
  std::size_t count_ = 0;  ///< The repairs of the kind at hand.
};

}  // namespace repairing

ONNXDET_API std::vector<OpsetImport> missing_imports(const ModelData& model, GraphId root,
                                                     std::span<const OpsetImport> imports,
                                                     const OperatorLibrary& operators) {
  std::vector<OpsetImport> missing;
  HashSet<OperatorId> seen;
  for (const GraphId graph : graphs_under(model, root)) {
    for (const NodeId node : model.graphs[graph].nodes) {
      const OperatorData& op = model.operator_of(node);
      const std::string_view domain = canonical_domain(op.domain);
      if (domain.empty() || !seen.insert(model.nodes[node].op) || imported_version(imports, domain)) continue;
      const SharedDefinition* definition = operators.find(domain, op.name);
      if (definition == nullptr) definition = standard_operators().find(domain, op.name);
      if (definition == nullptr) continue;
      if (!imported_version(missing, domain)) add_import(missing, {std::string(domain), 1});
      for (OpsetImport& import : missing) {
        if (import.domain == domain) import.version = std::max(import.version, repairing::version_for(**definition));
      }
    }
  }
  sort_imports(missing);
  return missing;
}

}  // namespace detail

ONNXDET_API RepairResult repair(const Model& model, const RepairOptions& options) {
  detail::repairing::Repairer repairer(model.data(), options.operators);
  repairer.add_imports();
  repairer.rename_nodes();
  repairer.rename_constants();
  if (options.declared_types) repairer.correct_types();
  return std::move(repairer).finish(model);
}

}  // namespace onnxdet::inline v1
