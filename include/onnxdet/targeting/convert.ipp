// `convert` for a target: lowers the opsets, replaces the nodes that the runtime does not take, and checks the result.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/io/training_info.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/targeting/runtime.hpp"
#include "onnxdet/transform/convert.hpp"
#include "onnxdet/transform/frame.hpp"
#include "onnxdet/transform/inline.hpp"
#include "onnxdet/transform/mend.hpp"
#include "onnxdet/transform/survey.hpp"

namespace onnxdet::inline v1::detail {
namespace fitting {

/// One try at making a model fit. What is still wrong afterwards is for the final check to say.
class Fitter {
 public:
  Fitter(const Runtime& runtime, const Model& model, const ConvertOptions& options)
      : runtime_(runtime), options_(options), operators_(options.operators + runtime.own_operators), model_(model) {}

  ConvertResult run() && {
    lower_opsets();
    inline_if_too_new();
    fit_own_operators();
    const int highest = imported_version(runtime_.highest_opsets, "").value_or(oldest_opset);
    const Mending mending{.judge = runtime_,
                          .operators = operators_,
                          .added_opset = std::min(standard_domains[0].default_version, highest)};
    if (std::optional<Model> mended = mend(model_, mending, notes_)) model_ = *mended;
    lower_ir_version();
    return {model_, std::move(notes_)};
  }

 private:
  void move_to(std::string_view domain, int opset) {
    const std::optional<int> from = model_.opset(domain);
    if (from == opset) return;
    const ConvertResult moved = convert(
        model_, {.opset = opset, .domain = std::string(domain), .operators = operators_, .target = plain_onnx()});
    if (from) notes_.push_back(text({"converted from ", describe_opset(domain, *from), " to ", opset}));
    if (moved.model.data().functions.size() < model_.data().functions.size())
      notes_.emplace_back("inlined the functions that could not be converted as they are");
    model_ = moved.model;
  }

  void lower_opsets() {
    if (options_.opset != 0) {
      if (const std::optional<Error> bug = runtime_.past_opsets(options_.domain, options_.opset)) throw Error(*bug);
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

  void inline_if_too_new() {
    const ModelData& data = model_.data();
    if (data.functions.empty() || lowest_ir_version(data, InnerMetadata::IsIgnored) <= runtime_.highest_ir_version)
      return;
    notes_.emplace_back("inlined the functions, which need a later IR version");
    model_ = inline_functions(model_, {.operators = operators_}).model;
  }

  void fit_own_operators() {
    ModelEditor editor = start_editing(model_.data());
    HashSet<std::string> fitted;
    for (const NodeView& node : model_.nodes()) {
      const SharedDefinition* own = runtime_.own_operators.find(node.domain(), node.op());
      const Signature* known = own != nullptr ? (*own)->signature_at(model_.opset(node.domain()).value_or(1)) : nullptr;
      if (known == nullptr || node.function()) continue;
      std::vector<Attribute> attributes = call_of(model_.data(), id_of(node)).attributes;
      if (!fit_attributes(*known, runtime_.own_signature(*known), attributes)) continue;
      editor.set_attributes(id_of(node), attributes);
      if (fitted.insert(node.op()))
        notes_.push_back(text({"wrote the attributes of ", node.op(), " as ", runtime_.name, " needs them"}));
    }
    if (!fitted.empty()) model_ = Model(std::move(editor).commit());
  }

  void lower_ir_version() {
    if (model_.ir_version() <= runtime_.highest_ir_version) return;
    const std::int64_t needed = lowest_ir_version(model_.data(), InnerMetadata::IsIgnored);
    if (const std::optional<Error> bug = runtime_.past_ir_version(needed, {"an element type or opset of the model"}))
      throw Error(*bug);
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
  infer_model(editor.model(),
              runtime.judging(editor, more, [&](NodeId /*id*/, const Candidate& node, const Obstacle& obstacle) {
                if (obstacle.severity != Severity::Error) return;
                const std::vector<int> good = runtime.opsets_with_kernel(node);
                const auto lacks = [&](int opset) {
                  return !node.domain.empty() || !std::ranges::binary_search(good, opset);
                };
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
