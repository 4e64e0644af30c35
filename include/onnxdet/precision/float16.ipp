#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/precision/float16.hpp"
#include "onnxdet/precision/float16_plan.hpp"
#include "onnxdet/simplify/evaluate.hpp"
#include "onnxdet/transform/infer.hpp"
#include "onnxdet/transform/node_writer.hpp"

namespace onnxdet::inline v1 {
namespace detail::narrowing {

/// The first outputs of the nodes that the runtime or inference does not take in float16.
using Refused = HashSet<std::string>;

class Narrower {
 public:
  Narrower(const Model& source, const OperatorLibrary& operators, const Float16Options& options, const Refused& refused,
           PrecisionResult& result)
      : typed_(source, operators),
        editor_(typed_.editor),
        model_(typed_.model),
        plan_(typed_, options.keep, options.ranges) {
    result.converted = 0;
    result.kept.clear();
    result.notes.clear();
    for (const NodeId node : typed_.nodes) decide(node, refused, result);
    for (const Float16Plan::Link& link : plan_.links()) {
      if (!plan_.is_float16(link)) continue;
      if (link.input) narrow_reads_.insert({link.holder, *link.input});
      for (const auto& [graph, position] : link.results) narrow_results_.insert({graph, position});
      for (const ValueId receiver : link.receivers) narrow_values_.insert(receiver);
    }
    if (options.convert_interface) decide_interface(result);
  }

  Model run() && {
    std::vector<ValueId> values;
    for (const GraphId graph : graphs_under(model_, model_.main)) {
      for (const ValueId value : values_of(model_, graph)) values.push_back(value);
      const std::vector<ValueId>& outputs = model_.graphs[graph].outputs;
      for (std::size_t i = 0; i < outputs.size(); ++i) returns_[outputs[i]].emplace_back(graph, i);
    }
    for (const ValueId value : values) {
      if (plan_.is_float(value)) connect(value);
    }
    return std::move(typed_).finish();
  }

 private:
  void decide(NodeId node, const Refused& refused, PrecisionResult& result) {
    const std::span<const ValueId> inputs = model_.inputs_of(node);
    const std::span<const ValueId> outputs = model_.outputs_of(node);
    const auto is_float = [&](ValueId value) { return plan_.is_float(value); };
    const Traits& traits = standard_traits(model_.operator_of(node));
    if ((!any_of(inputs, is_float) && !any_of(outputs, is_float)) || typed_.op(node) == "Constant" ||
        traits.plain_subgraphs)
      return;
    if (traits.reads_only_shape) return void(indifferent_.insert(node));
    const std::string name(outputs.empty() || outputs[0] == ValueId::none ? model_.nodes[node].name
                                                                          : model_.values[outputs[0]].name);
    const std::string_view reason =
        refused.contains(name) ? "the runtime or ONNX does not take it in float16" : plan_.why_float(node);
    if (!reason.empty())
      return result.kept.push_back({std::string(model_.operator_of(node).name), name, std::string(reason)});
    ++result.converted;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (plan_.takes_float16(node, i)) narrow_reads_.insert({node, i});
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (plan_.gives_float16(node, i)) narrow_values_.insert(outputs[i]);
    }
    if (!is_among(typed_.op(node), "Cast CastLike") || !is_float(outputs[0])) return;
    if (is_float(inputs[0])) {
      // onnxruntime cannot load a Cast from float16 to float16 between nodes that it computes in float.
      editor_.set_operator(node, editor_.intern_operator("", "Identity"));
      const ValueId input = inputs[0];
      editor_.set_inputs(node, {&input, 1});
      return editor_.set_attributes(node, {});
    }
    if (typed_.op(node) == "CastLike") return;
    Call cast = call_of(model_, node);
    cast.set({"to", DataType::Float16});
    editor_.set_attributes(node, cast.attributes);
  }

  void decide_interface(PrecisionResult& result) {
    const auto is_converted = [&](ValueId value, bool is_possible) {
      if (!plan_.is_float(value) || (is_possible && plan_.fits(value))) return plan_.is_float(value);
      result.notes.push_back(
          text({quote(model_.values[value].name), " stays float, since float16 cannot stand for it"}));
      return false;
    };
    for (const ValueId input : fed_inputs(model_, model_.main)) {
      if (is_converted(input, model_.values[input].tensor == TensorId::none)) narrow_values_.insert(input);
    }
    const std::vector<ValueId>& outputs = model_.graphs[model_.main].outputs;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const bool is_input = model_.values[outputs[i]].kind == ValueKind::Input;
      if (is_input ? narrow_values_.contains(outputs[i]) : is_converted(outputs[i], true))
        narrow_results_.insert({model_.main, i});
    }
  }

  void declare(ValueId value, DataType dtype, const Type* old) {
    if (old == nullptr) return;
    const Type type(dtype, old->shape());
    editor_.retype(value, &type);
  }

  /// Gives each reader of the value the type that it wants. The value keeps its name where it is an output of the
  /// model.
  void connect(ValueId value) {
    std::vector<Use> uses;
    for (const Use use : editor_.uses_of(value)) {
      if (!indifferent_.contains(use.node)) uses.push_back(use);
    }
    const std::vector<std::pair<GraphId, std::size_t>>& returns = returns_[value];
    const auto wants_narrow = [&](Use use) { return narrow_reads_.contains({use.node, use.index}); };
    const auto returns_narrow = [&](const auto& place) {
      return narrow_results_.contains({place.first, place.second});
    };
    const std::optional<Tensor> tensor = constant_of(model_, value);
    if (tensor && (!uses.empty() || !returns.empty()) && all_of(uses, wants_narrow) && all_of(returns, returns_narrow))
      return replace_constant(value, *tensor);

    const std::optional<Type> declared =
        model_.type_of(value) != nullptr ? std::optional(*model_.type_of(value)) : std::nullopt;
    const bool is_narrow = narrow_values_.contains(value);
    const auto dtype_of = [](bool narrow) { return narrow ? DataType::Float16 : DataType::Float; };
    const NodeWriter writer(editor_, value);
    ValueId own = value;
    ValueId other = ValueId::none;
    if (!returns.empty() && returns.front().first == model_.main && returns_narrow(returns.front()) != is_narrow) {
      own = editor_.split_off(value);
      writer.define(other = value, "Cast", {own}, {{"to", dtype_of(!is_narrow)}});
    }
    const auto as = [&](bool narrow) {
      if (narrow != is_narrow && other == ValueId::none) {
        const bool is_copied = tensor && tensor->element_count() <= most_eager_elements && returns.empty();
        other = is_copied ? writer.constant("float16", tensor->cast(DataType::Float16))
                          : writer.node("Cast", {own}, {{"to", dtype_of(narrow)}});
      }
      return narrow == is_narrow ? own : other;
    };
    for (const Use use : uses) editor_.set_input(use, as(wants_narrow(use)));
    for (const auto& place : returns) {
      std::vector<ValueId> outputs = model_.graphs[place.first].outputs;
      if (std::exchange(outputs[place.second], as(returns_narrow(place))) != outputs[place.second])
        editor_.set_outputs(place.first, std::move(outputs));
    }
    declare(own, dtype_of(is_narrow), declared ? &*declared : nullptr);
    if (other != ValueId::none && !returns.empty())
      declare(other, dtype_of(!is_narrow), declared ? &*declared : nullptr);
  }

  void replace_constant(ValueId value, const Tensor& tensor) {
    const GraphId graph = model_.values[value].graph;
    const NodeId producer = model_.values[value].producer;
    const Tensor narrow = lazy_if_large(tensor).cast(DataType::Float16);
    if (producer != NodeId::none && editor_.is_output(value)) {
      const Attribute held("value", narrow);
      editor_.set_attributes(producer, {&held, 1});
      return declare(value, DataType::Float16, model_.type_of(value));
    }
    editor_.erase_if_unused(editor_.split_off(value));
    editor_.define_as_constant(value, graph, narrow);
  }

  TypedEditor typed_;
  ModelEditor& editor_;
  const ModelData& model_;
  Float16Plan plan_;
  HashSet<ValueId> narrow_values_;
  HashSet<CompoundKey<NodeId, std::size_t>> narrow_reads_;
  HashSet<CompoundKey<GraphId, std::size_t>> narrow_results_;
  HashSet<NodeId> indifferent_;
  HashMap<ValueId, std::vector<std::pair<GraphId, std::size_t>>> returns_;
};

inline std::vector<Finding> errors_in(const Model& model, const Float16Options& options) {
  std::vector<Finding> findings = check(model, options.target, options.operators);
  erase_where(findings, [](const Finding& finding) { return finding.severity != Severity::Error; });
  return findings;
}

/// The plan knows signatures, but not kernels or shape rules. So each result is checked, and a node with a new error
/// stays in float in the next.
inline Model narrowed(const TransformStep& step, const Float16Options& options, PrecisionResult& result) {
  constexpr int most_attempts = 8;
  const Model source = inferable_source(step);
  std::optional<HashSet<std::string>> faulty_before;
  Refused refused;
  for (int attempt = 1;; ++attempt) {
    Model model = Narrower(source, step.operators, options, refused, result).run();
    std::vector<Finding> errors = errors_in(model, options);
    if (!errors.empty() && !faulty_before) {
      faulty_before.emplace();
      for (const Finding& error : errors_in(source, options)) faulty_before->insert(error.value);
    }
    // An output of the model passes its name on to a Cast.
    for (Finding& error : errors) error.value = error.value.substr(0, error.value.rfind("/original"));
    erase_where(errors, [&](const Finding& error) { return faulty_before->contains(error.value); });
    if (errors.empty()) return model;
    if (attempt == most_attempts) fail_with(errors.front(), "in float16, ");
    for (const Finding& error : errors) refused.insert(error.value);
  }
}

}  // namespace detail::narrowing

ONNXDET_API PrecisionResult to_float16(const Model& model, const Float16Options& options) {
  using namespace detail;
  PrecisionResult result{model};
  const Transformed done = run_transform(model, {options.operators, options.target}, [&](const TransformStep& step) {
    return narrowing::narrowed(step, options, result);
  });
  result.model = done.model;
  result.notes.insert(result.notes.begin(), done.notes.begin(), done.notes.end());
  return result;
}

}  // namespace onnxdet::inline v1
