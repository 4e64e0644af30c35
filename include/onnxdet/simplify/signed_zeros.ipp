#pragma once

#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/ir/functions.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/simplify/knowledge.hpp"
#include "onnxdet/simplify/operation.hpp"
#include "onnxdet/simplify/signed_zeros.hpp"

namespace onnxdet::inline v1::detail {
namespace signed_zeros {

class Search {
 public:
  Search(const ModelData& model, const Knowledge& known)
      : model_(model), known_(known), functions_(model), callers_(model.graphs.size(), {}) {}

  HashSet<ValueId> run() && {
    for (const GraphId root : roots_of(model_)) {
      for (const GraphId graph : graphs_under(model_, root)) {
        for (const NodeId node : model_.graphs[graph].nodes) start_from(node);
      }
    }
    while (!pending_.empty()) {
      const ValueData& value = model_.values[pending_.back()];
      pending_.pop_back();
      if (value.kind == ValueKind::NodeOutput) pass_through(value.producer);
      if (value.kind != ValueKind::Input || !left_graphs_.insert(value.graph)) continue;
      for (const NodeId caller : callers_[value.graph]) pass_through(caller);
    }
    return std::move(found_);
  }

 private:
  void mark(ValueId value) {
    if (value != ValueId::none && is_floating(known_.dtype(value).value_or(DataType::Float)) && found_.insert(value))
      pending_.push_back(value);
  }

  std::vector<GraphId> bodies_of(NodeId node) const {
    const std::optional<std::size_t> function = functions_.called_by(node);
    return function ? std::vector{model_.functions[*function].body} : subgraphs_of(model_, node);
  }

  std::optional<Number> number_in(ValueId value) const {
    const std::optional<Tensor> tensor = known_.constant(value);
    if (!tensor || tensor->element_count() != 1 || !is_plain_number(tensor->dtype())) return std::nullopt;
    return decode(tensor->dtype(), element_bits(*tensor)[0]);
  }

  void start_from(NodeId node) {
    for (const GraphId body : bodies_of(node)) callers_[body].push_back(node);
    const std::span<const ValueId> inputs = model_.inputs_of(node);
    const std::string_view name = model_.operator_of(node).name;
    if (known_.checked(node).definition == nullptr) {
      if (!functions_.called_by(node)) pass_through(node);  // An unknown operator may do anything.
      return;
    }
    const bool has_sign = name == "Pow" && number_in(inputs[1]).value_or(Number{.negative = true}).negative;
    const bool is_shown =
        is_among(name, "Cast CastLike") && known_.dtype(model_.outputs_of(node)[0]) == DataType::String;
    if (has_sign || is_shown || is_among(name, "BitCast Reciprocal")) mark(inputs[0]);
    if (name == "Div") mark(inputs[1]);
  }

  /// Whether the node gives the same for both zeros.
  bool loses_sign(NodeId node) const {
    if (known_.checked(node).definition == nullptr) return false;
    const std::span<const ValueId> inputs = model_.inputs_of(node);
    const std::string_view name = model_.operator_of(node).name;
    const auto is_not_zero = [&](ValueId input) { return number_in(input).value_or(Number{}).significand != 0; };
    const auto is_two = [&](ValueId input) {
      return encode(number_in(input).value_or(Number{}), DataType::Float).bits == bits_of(2.0F);
    };
    return is_among(name,
                    "Abs Cos Cosh Exp HardSigmoid Log LogSoftmax ReduceL1 ReduceL2 ReduceSumSquare Sigmoid Softmax "
                    "Softplus") ||
           (is_among(name, "Add Sub") && any_of(inputs, is_not_zero)) || (name == "Mul" && inputs[0] == inputs[1]) ||
           (name == "Pow" && is_two(inputs[1]));
  }

  void pass_through(NodeId node) {
    if (!passed_.insert(node) || loses_sign(node)) return;
    for (const ValueId input : model_.inputs_of(node)) mark(input);
    for (const GraphId body : bodies_of(node)) {
      for (const ValueId output : model_.graphs[body].outputs) mark(output);
    }
  }

  const ModelData& model_;
  const Knowledge& known_;
  FunctionIndex functions_;
  Table<GraphId, std::vector<NodeId>> callers_;  ///< The nodes that hold or call each graph.
  HashSet<ValueId> found_;
  std::vector<ValueId> pending_;
  HashSet<NodeId> passed_;
  HashSet<GraphId> left_graphs_;
};

}  // namespace signed_zeros

ONNXDET_API HashSet<ValueId> values_with_signed_zeros(const ModelData& model, const Knowledge& known) {
  return signed_zeros::Search(model, known).run();
}

}  // namespace onnxdet::inline v1::detail
