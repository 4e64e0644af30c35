#pragma once

#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/lower/bugs/traced.hpp"
#include "onnxdet/transform/survey.hpp"

namespace onnxdet::inline v1::detail {
namespace surveying {

/// The graph around the node that inference has come to.
class Surroundings final : public GraphReader {
 public:
  Surroundings(const ModelInference& inference, ModelEditor& editor, NodeId node)
      : inference_(inference), editor_(editor), model_(editor.model()), node_(node) {}

  InputFacts facts_of(ValueId value) override { return inference_.facts_of(value); }
  bool is_output(ValueId value) override { return editor_.is_output(value); }
  Producer producer(ValueId value) override { return producer_in(model_, value); }

  /// The runtime inlines functions and removes no-ops before it looks for patterns. What lies beyond a function is not
  /// followed, so it may be anything.
  bool has(const Reader& reader) {
    FlatArray<ValueId> values;
    for (const ValueId output : model_.outputs_of(node_)) values.push_back(output);
    for (std::size_t i = 0; i < values.size() && i < most_traced_nodes; ++i) {
      const ValueId value = values[i];
      if (value == ValueId::none) continue;
      if (!model_.functions.empty() && model_.nodes[node_].graph != model_.main && editor_.is_output(value))
        return true;
      for (const Use& use : editor_.uses_of(value)) {
        if (inference_.is_call(use.node)) return true;
        const bool is_wanted = is_among(model_.operator_of(use.node).name, reader.operators);
        if (is_wanted && (!reader.shares_input || shares_input(use.node))) return true;
        if (may_copy(use.node)) values.push_back(model_.outputs_of(use.node)[0]);
      }
    }
    return false;
  }

 private:
  /// The readers have not been inferred yet, so only their operators and constants tell.
  bool may_copy(NodeId reader) {
    const std::string_view name = model_.operator_of(reader).name;
    if (model_.outputs_of(reader).empty()) return false;
    if (is_among(name, "Dropout Identity")) return true;
    const auto is_neutral = [&](ValueId input) {
      return Traced(this, input).number() == (is_among(name, "Add Sub") ? 0 : 1);
    };
    return is_among(name, "Add Div Mul Sub") && any_of(model_.inputs_of(reader), is_neutral);
  }

  bool shares_input(NodeId reader) {
    const Traced input = Traced(this, model_.inputs_of(node_)[0]).source();
    return any_of(model_.inputs_of(reader), [&](ValueId read) {
      const ValueId source = Traced(this, read).source().id();
      return source == input.id() || source == input.operand(0).id() || source == input.operand(1).id();
    });
  }

  const ModelInference& inference_;
  ModelEditor& editor_;
  const ModelData& model_;
  NodeId node_;
};

inline HashMap<std::string_view, std::size_t> count_nodes(const ModelData& model) {
  Table<OperatorId, std::size_t> by_id(model.operators.size(), 0);
  for (const NodeData& node : model.nodes) ++by_id[node.op];
  HashMap<std::string_view, std::size_t> counts;
  for (std::uint32_t i = 0; i < by_id.size(); ++i)
    counts[model.operators[OperatorId{i}].name.view()] += by_id[OperatorId{i}];
  return counts;
}

}  // namespace surveying

ONNXDET_API InferenceSettings judging_by(const Judge& judge, ModelEditor& editor, const OperatorLibrary& operators,
                                         ObstacleListener listener) {
  InferenceSettings settings{.operators = operators};
  settings.objection =
      [&judge, &editor, listener = std::move(listener), counts = surveying::count_nodes(editor.model())](
          const ModelInference& inference, NodeId node, int opset, NodeFacts* facts) -> std::optional<Objection> {
    const ModelData& model = editor.model();
    const OperatorData& op = model.operator_of(node);
    surveying::Surroundings graph(inference, editor, node);
    const Candidate candidate{canonical_domain(op.domain), op.name, opset, facts, &graph, model.inputs_of(node)};
    const std::optional<Obstacle> obstacle = judge.find_obstacle(candidate, [&](const Reader& reader) {
      const std::size_t* count = reader.is_repeated ? counts.find(reader.operators) : nullptr;
      return reader.is_repeated ? count != nullptr && *count > 1 : graph.has(reader) != reader.is_absent;
    });
    if (!obstacle) return std::nullopt;
    if (listener) listener(node, candidate, *obstacle);
    return Objection{obstacle->severity, judge.explain(candidate, *obstacle), obstacle->id};
  };
  return settings;
}

}  // namespace onnxdet::inline v1::detail
