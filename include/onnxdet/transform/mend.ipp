#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/ir/walk.hpp"
#include "onnxdet/lower/bugs/defaults.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/frame.hpp"
#include "onnxdet/transform/inline.hpp"
#include "onnxdet/transform/mend.hpp"
#include "onnxdet/transform/node_converter.hpp"
#include "onnxdet/transform/survey.hpp"

namespace onnxdet::inline v1::detail {
namespace mending {

/// A node may have several bugs, and a workaround may have one of its own.
inline constexpr int most_rounds = 4;

/// The standard nodes of a model that are to be mended.
class Survey {
 public:
  Survey(const Model& source, const Mending& mending) : editor(source.data()), model(editor.model()) {
    const auto listen = [&](NodeId id, const Candidate& node, const Obstacle& obstacle) {
      if (node.facts == nullptr || &node.facts->signature != find_signature(node.name, node.opset)) return;
      const std::span<const ValueId> outputs = model.outputs_of(id);
      const std::string_view output = outputs[0] != ValueId::none ? model.values[outputs[0]].name.view() : "";
      if (!mending.is_wanted || mending.is_wanted(output, obstacle)) unfit.insert(id);
    };
    inferred = infer_model(model, judging_by(mending.judge, editor, mending.operators, listen));
  }

  /// The functions that hold such a node, and their callers, since the node would otherwise only move into those.
  std::vector<std::string> unfit_functions() const {
    HashSet<OperatorId> found;
    const auto holds_any = [&](const FunctionData& function) {
      return any_of(graphs_under(model, function.body), [&](GraphId graph) {
        return any_of(model.graphs[graph].nodes,
                      [&](NodeId node) { return unfit.contains(node) || found.contains(model.nodes[node].op); });
      });
    };
    for (bool is_growing = !unfit.empty(); std::exchange(is_growing, false);) {
      for (const FunctionData& function : model.functions) {
        if (!found.contains(function.op) && holds_any(function)) is_growing = found.insert(function.op);
      }
    }
    std::vector<std::string> names;
    for (const FunctionData& function : model.functions) {
      const OperatorData& op = model.operators[function.op];
      if (found.contains(function.op))
        names.push_back(text({op.domain.view(), op.domain.empty() ? "" : ".", op.name.view()}));
    }
    return names;
  }

  ModelEditor editor;
  const ModelData& model;
  HashSet<NodeId> unfit;
  InferredModel inferred;
};

/// One note for all the nodes with one reason.
inline void note_replacements(const ModelData& model, const InferredModel& inferred, const HashSet<NodeId>& replaced,
                              std::vector<std::string>& notes) {
  HashMap<std::string, std::vector<NodeId>> by_reason;
  for (const PlacedFinding& found : inferred.findings) {
    if (found.finding.code == ErrorCode::UnsupportedByTarget && replaced.contains(found.place.node))
      by_reason[found.finding.message].push_back(found.place.node);
  }
  for (const auto& [reason, nodes] : by_reason) {
    const std::string more = nodes.size() > 1 ? text({" and ", nodes.size() - 1, " more"}) : "";
    notes.push_back(text({"rewrote ", describe_node(model, nodes.front()), more, ": ", reason}));
  }
}

/// Mends the nodes of the first domain in which any has a workaround.
inline std::optional<Model> mend_once(const Model& source, const Mending& mending, std::vector<std::string>& notes) {
  Survey survey(source, mending);
  if (survey.unfit.empty()) return std::nullopt;
  // A workaround needs types and attribute values, which a function's body has only in a call.
  if (std::vector<std::string> names = survey.unfit_functions(); !names.empty()) {
    for (const std::string& name : names) notes.push_back(text({"inlined the function ", quote(name)}));
    return inline_functions(source, {.only = std::move(names), .operators = mending.operators}).model;
  }
  for (const StandardDomain& domain : standard_domains) {
    HashSet<NodeId> unfit;
    for (const auto& [node, nothing] : survey.unfit) {
      if (canonical_domain(survey.model.operator_of(node).domain) == domain.name) unfit.insert(node);
    }
    if (unfit.empty()) continue;
    ModelEditor editor = start_editing(source.data());
    const ModelData& model = editor.model();
    if (!source.opset()) add_import(editor.header().imports, {"", mending.added_opset});
    editor.sort();
    const int opset = source.opset(domain.name).value_or(0);
    NodeConverter converter(editor, {.domain = domain.name,
                                     .from = opset,
                                     .to = opset,
                                     .has_initializers = true,
                                     .inferred = [&]() -> const InferredModel& { return survey.inferred; },
                                     .judge = &mending.judge,
                                     .only = &unfit});
    editor.set_nodes(model.main, converter.convert(model.main, model.graphs[model.main].nodes));
    converter.drop_leftovers();
    note_replacements(source.data(), survey.inferred, converter.worked_around(), notes);
    editor.set_ir_version(std::max(model.ir_version, lowest_ir_version(model, InnerMetadata::IsIgnored)));
    Model result(std::move(editor).commit());
    // Writing a node again also gives it the outputs that it left out.
    if (!converter.worked_around().empty() || result.data().values.size() != source.data().values.size()) return result;
  }
  return std::nullopt;
}

}  // namespace mending

ONNXDET_API std::optional<Model> mend(const Model& model, const Mending& mending, std::vector<std::string>& notes) {
  std::optional<Model> mended;
  for (int round = 0; round < mending::most_rounds; ++round) {
    std::optional<Model> next = mending::mend_once(mended.value_or(model), mending, notes);
    if (!next) break;
    mended = std::move(next);
  }
  return mended;
}

ONNXDET_API std::optional<Model> mend_for_optimizer(const Model& model, const Target& target,
                                                    const OperatorLibrary& operators, std::vector<std::string>& notes,
                                                    const Model* source) {
  if (!target && !target.is_default()) return std::nullopt;
  const DefaultJudge by_default(DefaultJudge::FailuresToo);
  const Judge& judge = target ? static_cast<const Judge&>(target.rules()) : by_default;
  std::optional<BugSet> before;
  const auto is_wanted = [&](std::string_view output, const Obstacle& bug) {
    if (!bug.is_optimizers || source == nullptr) return bug.is_optimizers;
    if (!before) before = bugs_in(*source, judge, operators);
    return !before->contains({std::string(output), bug.bug});
  };
  return mend(model, {judge, operators, is_wanted}, notes);
}

ONNXDET_API BugSet bugs_in(const Model& model, const Judge& judge, const OperatorLibrary& operators) {
  BugSet bugs;
  const auto note = [&](std::string_view output, const Obstacle& obstacle) {
    bugs.insert({std::string(output), obstacle.bug});
    return false;
  };
  const mending::Survey survey(model, {judge, operators, note});
  return bugs;
}

}  // namespace onnxdet::inline v1::detail
