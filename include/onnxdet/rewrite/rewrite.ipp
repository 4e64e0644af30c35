#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "onnxdet/compare/fingerprint.hpp"
#include "onnxdet/edit/apply.hpp"
#include "onnxdet/infer/finding_log.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/model/state.hpp"
#include "onnxdet/rewrite/rewrite.hpp"
#include "onnxdet/transform/frame.hpp"

namespace onnxdet::inline v1 {
namespace detail::rewriting {

class Driver {
 public:
  Driver(std::span<const RewriteRule> rules, const RewriteOptions& options, RewriteResult& result)
      : rules_(rules), options_{options.operators, options.target}, result_(result), last_rounds_(rules.size(), 0) {
    for (const RewriteRule& rule : rules) {
      if (!rule.apply) fail(ErrorCode::InvalidArgument, {"the rule ", quote(rule.name), " has no function"});
      result_.rewrite_counts.push_back({rule.name, 0});
    }
  }

  Model run(Model model) {
    const std::size_t most_nodes = limits::rewrite_growth * std::max<std::size_t>(model.data().nodes.size(), 1000);
    for (round_ = 1; round_ <= limits::rewrite_rounds; ++round_) {
      const std::optional<Model> next = apply_once(model);
      if (!next) return model;
      model = *next;
      if (model.data().nodes.size() > most_nodes)
        give_up(round_, {"made the model ", limits::rewrite_growth, " times as large"});
      require_progress(model);
    }
    give_up(limits::rewrite_rounds - 1, {"still applied after ", limits::rewrite_rounds, " rounds"});
  }

 private:
  std::optional<Model> apply_once(const Model& model) {
    const ModelData& data = model.data();
    const std::vector<NodeView> views = model.nodes();
    Table<NodeId, const NodeView*> view_of(data.nodes.size(), nullptr);
    for (const NodeView& view : views) view_of[id_of(view)] = &view;

    Round round(model, options_);
    result_.declined.clear();
    Table<ValueId, bool> is_needed = state_of(model.graph()).flow().is_output;
    bool has_applied = false;
    Walker walker(data);
    for (const GraphId root : roots_of(data)) {
      const FlatArray<Step> steps = walker.walk(root);
      for (std::size_t i = steps.size(); i-- > 0;) {
        if (steps[i].kind != Step::Kind::Node) continue;
        const auto is_live = [&](ValueId output) { return output != ValueId::none && is_needed[output]; };
        if (!any_of(data.outputs_of(steps[i].node()), is_live)) continue;
        const Match match = offer(round, *view_of[steps[i].node()]);
        has_applied = has_applied || match.is_replaced();
        for (const ValueView& value : match.needs()) is_needed[id_of(value)] = true;
      }
    }
    if (!has_applied) return std::nullopt;
    return apply_edits_alone(round.editor.edits(), {"rewrite", 0});
  }

  /// Returns the match of the first rule that applies, or else one that changes nothing.
  Match offer(Round& round, const NodeView& node) {
    const ModelData& data = state_of(node).data;
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      const RewriteRule& rule = rules_[i];
      if (!rule.op.empty() && data.operator_of(id_of(node)).name.view() != rule.op) continue;
      Match match(round, node);
      try {
        rule.apply(match);
      } catch (const Error& error) {
        fail_with(finding_at(data, id_of(node), Severity::Error, error),
                  text({"the rule ", quote(rule.name), ", at "}));
      }
      if (match.is_replaced()) {
        ++result_.rewrite_counts[i].times;
        last_rounds_[i] = round_;
        return match;
      }
      if (!match.reason().empty())
        result_.declined.push_back({rule.name, node.outputs().front().name(), match.reason()});
    }
    return {round, node};
  }

  /// A fingerprint reads all the weights, so one is taken only of a model whose number of nodes has come before.
  void require_progress(const Model& model) {
    if (sizes_.insert(model.data().nodes.size())) return;
    const std::size_t earlier = rounds_by_fingerprint_.find_or_add(fingerprint(model), [&] { return round_; });
    if (earlier == round_) return;
    fail(ErrorCode::InvalidArgument,
         {"rewriting goes in a circle: ", rules_since(earlier + 1), " led back to an earlier model"});
  }

  [[noreturn]] void give_up(std::size_t first_round, Pieces symptom) const {
    fail(ErrorCode::LimitExceeded, {"rewriting does not end: ", rules_since(first_round), " ", text(symptom)});
  }

  /// "the rules 'fuse' and 'split'"
  std::string rules_since(std::size_t first_round) const {
    std::string names;
    std::size_t count = 0;
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      if (last_rounds_[i] >= first_round) names += text({count++ > 0 ? " and " : "", quote(rules_[i].name)});
    }
    return (count > 1 ? "the rules " : "the rule ") + names;
  }

  std::span<const RewriteRule> rules_;
  EditorOptions options_;
  RewriteResult& result_;
  std::size_t round_ = 0;
  std::vector<std::size_t> last_rounds_;  ///< The last in which each rule applied.
  HashSet<std::size_t> sizes_;
  HashMap<Digest, std::size_t> rounds_by_fingerprint_;
};

}  // namespace detail::rewriting

ONNXDET_API RewriteResult detail::apply_rules(const Model& model, std::span<const RewriteRule> rules,
                                              const RewriteOptions& options) {
  RewriteResult result{model};
  result.model = rewriting::Driver(rules, options, result).run(model);
  return result;
}

ONNXDET_API RewriteResult rewrite(const Model& model, const ListView<RewriteRule>& rules,
                                  const RewriteOptions& options) {
  using namespace detail;
  RewriteResult result{model};
  const auto apply = [&](const TransformStep& step) {
    return (result = apply_rules(step.source, rules, options)).model;
  };
  Transformed rewritten = run_transform(model, {options.operators, options.target}, apply);
  result.model = rewritten.model;
  result.notes = std::move(rewritten.notes);
  return result;
}

}  // namespace onnxdet::inline v1
