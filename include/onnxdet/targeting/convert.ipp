// `convert` for a target: lowers the opsets, replaces the nodes that the runtime does not take, and checks the result.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/io/training_info.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/targeting/runtime.hpp"
#include "onnxdet/targeting/survey.hpp"
#include "onnxdet/transform/convert.hpp"
#include "onnxdet/transform/inline.hpp"
#include "onnxdet/transform/node_converter.hpp"

namespace onnxdet::inline v1::detail {
namespace fitting {

/// One try at making a model fit. What is still wrong afterwards is for the final check to say.
class Fitter {
 public:
  Fitter(const Runtime& runtime, const Model& model, const ConvertOptions& options)
      : runtime_(runtime), options_(options), operators_(options.operators + runtime.own_operators), model_(model) {}

  ConvertResult run() && {
    lower_opsets();
    inline_where_needed();
    for (const StandardDomain& domain : standard_domains) replace_nodes(domain.name);
    lower_ir_version();
    return {model_, std::move(notes_)};
  }

 private:
  void move_to(std::string_view domain, int opset) {
    const std::optional<int> from = model_.opset(domain);
    if (from == opset) return;
    const ConvertResult moved =
        convert(model_, {.opset = opset, .domain = std::string(domain), .operators = operators_});
    if (from) notes_.push_back(text({"converted from ", describe_opset(domain, *from), " to ", opset}));
    if (moved.model.data().functions.size() < model_.data().functions.size())
      notes_.emplace_back("inlined the functions that could not be converted as they are");
    model_ = moved.model;
  }

  void lower_opsets() {
    if (options_.opset != 0) {
      if (const std::optional<Error> fault = runtime_.past_opsets(options_.domain, options_.opset)) throw Error(*fault);
      move_to(canonical_domain(options_.domain), options_.opset);
    }
    for (const OpsetImport& highest : runtime_.highest_opsets) {
      if (find_standard_domain(highest.domain) != nullptr && model_.opset(highest.domain) > highest.version)
        move_to(highest.domain, highest.version);
    }
    // A runtime may take version 5 of ai.onnx.ml, and yet have only the tree operators that it replaced.
    constexpr std::string_view ml = "ai.onnx.ml";
    const bool is_asked_for = options_.opset != 0 && options_.domain == ml;
    if (!is_asked_for && !runtime_.has_operator(ml, "TreeEnsemble") && !model_.nodes("TreeEnsemble").empty())
      move_to(ml, 4);
  }

  /// A way around needs types and attribute values, which a function's body has only in a call.
  void inline_where_needed() {
    if (model_.data().functions.empty()) return;
    ModelEditor editor(model_.data());
    const ModelData& data = editor.model();
    HashSet<OperatorId> unfit;
    for (const PlacedFinding& found : infer_model(data, judging_for(runtime_, editor, operators_)).findings) {
      if (found.finding.code != ErrorCode::UnsupportedByTarget || found.place.function == OperatorId::none) continue;
      unfit.insert(found.place.function);
    }
    const bool is_too_new = lowest_ir_version(data, InnerMetadata::IsIgnored) > runtime_.highest_ir_version;
    if (unfit.empty() && !is_too_new) return;
    // Their callers go too, or the nodes would only move into another function.
    for (std::size_t before = 0; before != unfit.size();) {
      before = unfit.size();
      for (const FunctionData& function : data.functions) {
        if (calls_any(data, function, unfit)) unfit.insert(function.op);
      }
    }
    std::vector<std::string> names;
    for (const FunctionData& function : data.functions) {
      const OperatorData& op = data.operators[function.op];
      if (!is_too_new && !unfit.contains(function.op)) continue;
      names.push_back(text({op.domain.view(), op.domain.empty() ? "" : ".", op.name.view()}));
      notes_.push_back(text({"inlined the function ", quote(names.back())}));
    }
    model_ = inline_functions(model_, {.only = std::move(names), .operators = operators_}).model;
  }

  static bool calls_any(const ModelData& model, const FunctionData& caller, const HashSet<OperatorId>& callees) {
    for (const GraphId graph : graphs_under(model, caller.body)) {
      for (const NodeId node : model.graphs[graph].nodes) {
        if (callees.contains(model.nodes[node].op)) return true;
      }
    }
    return false;
  }

  void replace_nodes(std::string_view domain) {
    const std::optional<int> opset = model_.opset(domain);
    if (!opset) return;
    ModelEditor editor(model_.data());
    const ModelData& data = editor.model();
    HashSet<NodeId> unfit;
    const InferredModel inferred = infer_model(
        data, judging_for(runtime_, editor, operators_, [&](NodeId id, const Candidate& node, Severity /*severity*/) {
          const bool is_standard = node.facts != nullptr && &node.facts->signature == find_signature(node.name, *opset);
          if (node.domain == domain && is_standard) unfit.insert(id);
        }));
    if (unfit.empty()) return;
    if (!model_.opset()) {
      const int highest = imported_version(runtime_.highest_opsets, "").value_or(oldest_opset);
      add_import(editor.header().imports, {"", std::min(standard_domains[0].default_version, highest)});
    }
    pin_what_training_uses(editor);
    NodeConverter converter(editor, {.domain = domain,
                                     .from = *opset,
                                     .to = *opset,
                                     .has_initializers = true,
                                     .inferred = [&]() -> const InferredModel& { return inferred; },
                                     .target = &runtime_,
                                     .only = &unfit});
    editor.set_nodes(data.main, converter.convert(data.main, data.graphs[data.main].nodes));
    converter.drop_leftovers();
    note_replacements(model_.data(), inferred, converter.worked_around());
    editor.set_ir_version(std::max(data.ir_version, lowest_ir_version(data, InnerMetadata::IsIgnored)));
    model_ = Model(std::move(editor).commit());
  }

  /// One note for all the nodes with one reason.
  void note_replacements(const ModelData& model, const InferredModel& inferred, const HashSet<NodeId>& replaced) {
    HashMap<std::string, std::vector<NodeId>> by_reason;
    for (const PlacedFinding& found : inferred.findings) {
      if (found.finding.code == ErrorCode::UnsupportedByTarget && replaced.contains(found.place.node))
        by_reason[found.finding.message].push_back(found.place.node);
    }
    for (const auto& [reason, nodes] : by_reason) {
      const std::string more = nodes.size() > 1 ? text({" and ", nodes.size() - 1, " more"}) : "";
      notes_.push_back(text({"rewrote ", describe_node(model, nodes.front()), more, ": ", reason}));
    }
  }

  void lower_ir_version() {
    if (model_.ir_version() <= runtime_.highest_ir_version) return;
    const std::int64_t needed = lowest_ir_version(model_.data(), InnerMetadata::IsIgnored);
    if (const std::optional<Error> fault = runtime_.past_ir_version(needed, {"an element type or opset of the model"}))
      throw Error(*fault);
    ModelEditor editor(model_.data());
    editor.set_ir_version(runtime_.highest_ir_version);
    model_ = Model(std::move(editor).commit());
  }

  const Runtime& runtime_;
  const ConvertOptions& options_;
  OperatorLibrary operators_;
  Model model_;
  std::vector<std::string> notes_;
};

/// The highest opset below the model's at which every node that lacks a kernel has one.
inline std::optional<int> opset_with_kernels(const Runtime& runtime, const Model& model, const OperatorLibrary& more) {
  std::vector<int> opsets;
  for (int opset = oldest_opset; opset < model.opset().value_or(0); ++opset) opsets.push_back(opset);
  bool is_wanted = false;
  ModelEditor editor(model.data());
  infer_model(
      editor.model(), judging_for(runtime, editor, more, [&](NodeId /*id*/, const Candidate& node, Severity severity) {
        if (severity != Severity::Error) return;
        const std::vector<int> good = runtime.opsets_with_kernel(node);
        const auto lacks = [&](int opset) { return !node.domain.empty() || !std::ranges::binary_search(good, opset); };
        is_wanted = is_wanted || lacks(node.opset);
        erase_where(opsets, lacks);
      }));
  return is_wanted && !opsets.empty() ? std::optional(opsets.back()) : std::nullopt;
}

inline std::vector<std::string> refusals(const Runtime& runtime, const Model& model, const OperatorLibrary& more) {
  std::vector<std::string> lines;
  for (const Finding& finding : runtime.check(model, more)) {
    if (finding.severity == Severity::Error) lines.push_back(located_message(finding));
  }
  return lines;
}

}  // namespace fitting

ONNXDET_API ConvertResult Runtime::convert(const Model& model, const ConvertOptions& options) const {
  ConvertResult result = fitting::Fitter(*this, model, options).run();
  std::vector<std::string> refused = fitting::refusals(*this, result.model, options.operators);
  // A runtime may lose a kernel at a later opset.
  if (const std::optional<int> lower = !refused.empty() && options.opset == 0
                                           ? fitting::opset_with_kernels(*this, result.model, options.operators)
                                           : std::nullopt) {
    result = fitting::Fitter(*this, model, {.opset = *lower, .operators = options.operators}).run();
    refused = fitting::refusals(*this, result.model, options.operators);
  }
  if (!refused.empty()) {
    constexpr std::size_t most_shown = 20;
    std::string message = text({"cannot convert the model for ", name, ":"});
    for (std::size_t i = 0; i < std::min(refused.size(), most_shown); ++i) message += "\n  " + refused[i];
    if (refused.size() > most_shown) message += text({"\n  and ", refused.size() - most_shown, " more"});
    fail(ErrorCode::UnsupportedByTarget, {message});
  }
  if (result.model.ir_version() < model.ir_version()) {
    const bool has_metadata = lowest_ir_version(result.model.data()) > result.model.ir_version();
    result.notes.push_back(text({"lowered the IR version from ", model.ir_version(), " to ", result.model.ir_version(),
                                 has_metadata ? "; metadata below the model is kept, and readers pass over it" : ""}));
  }
  return result;
}

}  // namespace onnxdet::inline v1::detail
