#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/io/training_info.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/lower/adapt.hpp"
#include "onnxdet/lower/bugs/defaults.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/convert.hpp"
#include "onnxdet/transform/early_operators.hpp"
#include "onnxdet/transform/frame.hpp"
#include "onnxdet/transform/infer.hpp"
#include "onnxdet/transform/inline.hpp"
#include "onnxdet/transform/mend.hpp"
#include "onnxdet/transform/node_converter.hpp"

namespace onnxdet::inline v1::detail {
namespace converting {

inline void require_known(const StandardDomain& domain, int version, const char* role) {
  if (is_convertible(domain, version)) return;
  fail(ErrorCode::UnsupportedOpset,
       {"cannot convert ", role, " ", describe_opset(domain.name, version), ": the known versions are ",
        oldest_convertible(domain), " to ", domain.newest_version});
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

struct Goal {
  const StandardDomain& domain;
  int opset;
  const OperatorLibrary& operators;
};

class ModelConverter {
 public:
  ModelConverter(const Model& source, const Goal& goal)
      : source_(source.data()),
        editor_(start_editing(source_)),
        model_(editor_.model()),
        domain_(goal.domain),
        opset_(goal.opset),
        operators_(goal.operators) {}

  /// Without `unsettled` a function that cannot be converted is an error. With it, the function is listed there, and
  /// there is no result.
  std::optional<Model> run(std::vector<std::string>* unsettled = nullptr) && {
    const std::optional<int> from = imported_version(model_.imports, domain_.name);
    if (from) protect_training(*from);
    convert_graph(model_.main, from, nullptr);
    set_import(editor_.header().imports, domain_.name, opset_);
    for (std::size_t i = 0; i < model_.functions.size(); ++i) convert_function(editor_.function(i), unsettled);
    if (unsettled != nullptr && !unsettled->empty()) return std::nullopt;
    // An older opset is for an older runtime, which would refuse the newer IR version.
    const std::int64_t needed = lowest_ir_version(model_, InnerMetadata::IsIgnored);
    editor_.set_ir_version(opset_ < from.value_or(0) ? needed : std::max(model_.ir_version, needed));
    return Model(std::move(editor_).commit());
  }

 private:
  /// The training graphs share the model's imports, but stay as they are.
  void protect_training(int from) {
    for (const TrainingNode& node : training_nodes(model_)) {
      if (canonical_domain(node.domain) != domain_.name || stays_as_it_is(node.op, from, opset_)) continue;
      fail(ErrorCode::UnsupportedOpset, {"cannot convert the model's training_info: its ", quote(node.op),
                                         " is not the same at ", describe_opset(domain_.name, opset_)});
    }
  }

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
    if (domain_.name.empty() && *from < 12 && opset_ >= 12) refuse_read_masks(root);
    Conversion conversion{.domain = domain_.name, .from = *from, .to = opset_, .operators = operators_};
    if (function == nullptr) {
      conversion.has_initializers = true;
      conversion.inferred = [this]() -> const InferredModel& { return inferred(); };
    } else {
      conversion.is_always_given = [&](std::string_view name) { return is_always_given(*function, name); };
    }
    NodeConverter converter(editor_, std::move(conversion));
    editor_.set_nodes(root, converter.convert(root, model_.graphs[root].nodes));
    converter.drop_leftovers();
  }

  /// No adapter can mend this, and none can see whether an output is read.
  void refuse_read_masks(GraphId root) {
    for (const GraphId graph : graphs_under(model_, root)) {
      for (const NodeId node : model_.graphs[graph].nodes) {
        const std::span<const ValueId> outputs = model_.outputs_of(node);
        if (!is_operator(model_.operator_of(node), "", "Dropout") || outputs.size() < 2) continue;
        if (outputs[1] == ValueId::none || !editor_.is_used(outputs[1])) continue;
        fail(ErrorCode::UnsupportedOpset, {"cannot convert ", describe_node(model_, node),
                                           ": its mask is read, which is all true from opset 12 on; before that ONNX "
                                           "leaves it open, and onnxruntime makes it all false"});
      }
    }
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

  /// The source is inferred only once an adapter asks.
  const InferredModel& inferred() {
    if (!inferred_) inferred_ = infer_model(ModelEditor(source_).model(), {operators_});
    return *inferred_;
  }

  bool is_always_given(const FunctionData& function, std::string_view name) {
    if (find_attribute(function.attribute_defaults, name) != nullptr) return true;
    if (calls_.size() == 0) {
      calls_.resize(source_.operators.size(), {});
      for (std::uint32_t i = 0; i < source_.nodes.size(); ++i) calls_[source_.nodes[NodeId{i}].op].push_back(NodeId{i});
    }
    return all_of(calls_[function.op], [&](NodeId call) {
      const Attribute* given = find_attribute(source_.attributes_of(call), name);
      return given != nullptr && !given->is_reference();
    });
  }

  const ModelData& source_;
  ModelEditor editor_;
  const ModelData& model_;
  const StandardDomain& domain_;
  int opset_;
  const OperatorLibrary& operators_;
  std::optional<InferredModel> inferred_;
  Table<OperatorId, std::vector<NodeId>> calls_;
};

inline std::vector<Finding> errors_of(const Model& model, const Goal& goal) {
  std::vector<Finding> findings = check_plain_onnx(model, goal.operators);
  erase_where(findings, [](const Finding& finding) { return finding.severity != Severity::Error; });
  return findings;
}

/// A function's body has types and attribute values only in a call, so one whose adapters need them is inlined. Nothing
/// if that is not enough.
inline std::optional<Model> convert_keeping_functions(const Model& model, const Goal& goal) {
  std::vector<std::string> unsettled;
  if (std::optional<Model> result = ModelConverter(model, goal).run(&unsettled)) return result;
  const Model flatter =
      inline_functions(model, {.only = std::exchange(unsettled, {}), .operators = goal.operators}).model;
  return ModelConverter(flatter, goal).run(&unsettled);
}

/// An error of the source may stay in the result, unless the conversion can have made it worse: runtimes check newer
/// versions of an operator more strictly, and an adapter relies on a sound node.
inline std::optional<Finding> worsened_error(const ModelData& source, const ModelData& result, const Goal& goal) {
  HashSet<std::string> before;
  for (const PlacedFinding& found : infer_model(ModelEditor(source).model(), {goal.operators}).findings)
    before.insert(found.finding.message);
  const int from = imported_version(source.imports, goal.domain.name).value_or(goal.opset);
  for (const auto& [finding, place] : infer_model(ModelEditor(result).model(), {goal.operators}).findings) {
    if (finding.severity != Severity::Error || place.node == NodeId::none) continue;
    const OperatorData& op = result.operator_of(place.node);
    if (canonical_domain(op.domain) != goal.domain.name) continue;
    if (!before.contains(finding.message) || find_signature(op.name, from) != find_signature(op.name, goal.opset))
      return finding;
  }
  return std::nullopt;
}

/// Adapters see one node at a time, and only a call shows the element types in a function. So the whole is checked.
inline Model convert_checked(const Model& source, const Goal& goal) {
  std::optional<std::size_t> counted;
  const auto source_errors = [&] { return counted ? *counted : *(counted = errors_of(source, goal).size()); };
  Model flat = source;
  if (!source.data().functions.empty()) {
    const std::optional<Model> result = convert_keeping_functions(source, goal);
    const std::size_t errors = result ? errors_of(*result, goal).size() : 0;
    if (result && (errors == 0 || errors <= source_errors())) return *result;
    flat = inline_functions(source, {.operators = goal.operators}).model;
  }
  Model result = ModelConverter(flat, goal).run().value();
  const std::vector<Finding> errors = errors_of(result, goal);
  if (errors.empty()) return result;
  const std::optional<Finding> problem =
      source_errors() > 0 ? worsened_error(flat.data(), result.data(), goal) : errors.front();
  if (!problem) return result;
  fail_with(*problem, text({"at ", describe_opset(goal.domain.name, goal.opset), ", "}));
}

inline std::vector<std::string> notes_on_ir_version(const ModelData& source, const ModelData& result) {
  std::vector<std::string> notes;
  const std::int64_t usual = lowest_ir_version(result.imports);
  if (result.ir_version > usual && usual < lowest_ir_version(source.imports)) {
    notes.push_back(text({"the result has IR version ", result.ir_version, " and not the ", usual,
                          " of its opsets, because of its types or functions; older runtimes refuse it"}));
  }
  if (result.ir_version < source.ir_version && lowest_ir_version(result) > result.ir_version) {
    notes.push_back(text(
        {"metadata below the model is kept, though a reader of IR version ", result.ir_version, " passes over it"}));
  }
  return notes;
}

/// Keeps onnxruntime right where it was, and says where it will no longer be wrong.
inline void keep_runtime_right(const Model& source, ConvertResult& result, const OperatorLibrary& operators) {
  const DefaultJudge judge(DefaultJudge::FailuresToo);
  const BugSet before = bugs_in(source, judge, operators);
  const auto is_new = [&](std::string_view output, const Obstacle& obstacle) {
    return obstacle.is_optimizers || !before.contains({std::string(output), obstacle.bug});
  };
  if (std::optional<Model> mended = mend(result.model, {judge, operators, is_new}, result.notes))
    result.model = *mended;
  if (before.empty()) return;
  const DefaultJudge silent(DefaultJudge::WrongResults);
  const BugSet after = bugs_in(result.model, silent, operators);
  HashSet<std::string> noted;
  for (const auto& [bug, nothing] : bugs_in(source, silent, operators)) {
    if (after.contains(bug) || !noted.insert(bug.second)) continue;
    result.notes.push_back(text({"the numbers in ", quote(bug.first), " may change: the result follows the ",
                                 "specification, while in the source onnxruntime ", bug.second}));
  }
}

/// A constant target keeps the attribute, since it shows whether it holds a 0.
inline Model without_allowzero(const Model& source) {
  ModelEditor editor(source.data());
  const ModelData& model = editor.model();
  for (std::uint32_t i = 0; i < model.nodes.size(); ++i) {
    const std::span<const ValueId> inputs = model.inputs_of(NodeId{i});
    if (!is_operator(model.operator_of(NodeId{i}), "", "Reshape") || inputs.size() != 2 || inputs[1] == ValueId::none)
      continue;
    Call reshape = call_of(model, NodeId{i});
    if (!constant_of(model, inputs[1]) && reshape.take("allowzero"))
      editor.set_attributes(NodeId{i}, reshape.attributes);
  }
  return Model(std::move(editor).commit());
}

/// `convert` for no runtime.
inline ConvertResult to_opset(const Model& model, const ConvertOptions& options) {
  if (options.opset == 0 && !options.target.is_default()) return {model, {}};
  const StandardDomain* standard = find_standard_domain(canonical_domain(options.domain));
  if (standard == nullptr)
    fail(ErrorCode::UnknownOperator, {"cannot convert ", quote(options.domain), ": it is not a standard domain"});
  require_known(*standard, options.opset, "to");
  ConvertResult result{convert_checked(model, {*standard, options.opset, options.operators}), {}};
  result.notes = notes_on_ir_version(model.data(), result.model.data());
  if (options.target.is_default()) keep_runtime_right(model, result, options.operators);
  return result;
}

}  // namespace converting
}  // namespace onnxdet::inline v1::detail

namespace onnxdet::inline v1 {

ONNXDET_API ConvertResult convert(const Model& model, const ConvertOptions& options) {
  using namespace detail;
  std::optional<ModelData> raised;
  if (canonical_domain(options.domain).empty())
    raised = without_early_operators(model.data(), options.opset, operators_for(options.target, options.operators));
  const TransformSettings settings{.operators = options.operators, .target = options.target, .leaves_no_bugs = true};
  Transformed result =
      run_transform(raised ? Model(std::move(*raised)) : model, settings, [&](const TransformStep& step) {
        const Model source = options.assume_nonempty ? converting::without_allowzero(step.source) : step.source;
        const ConvertResult converted =
            options.target ? options.target.rules().convert(source, options) : converting::to_opset(source, options);
        step.notes.insert(step.notes.end(), converted.notes.begin(), converted.notes.end());
        return converted.model;
      });
  return {result.model, std::move(result.notes)};
}

ONNXDET_API Model convert_opset(const Model& model, int opset, std::string_view domain,
                                const OperatorLibrary& operators) {
  return convert(model, {.opset = opset, .domain = std::string(domain), .operators = operators}).model;
}

}  // namespace onnxdet::inline v1
