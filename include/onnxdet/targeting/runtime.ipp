// Judges one node, and says what would work in its place.
#pragma once

#include <algorithm>
#include <bit>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/targeting/draft.hpp"
#include "onnxdet/targeting/runtime.hpp"

namespace onnxdet::inline v1::detail {
namespace runtime_judging {

inline KernelQuery query_of(const Candidate& node) {
  if (node.facts == nullptr) return {node.domain, node.name, node.opset};
  return {node.domain, node.name, node.opset, &node.facts->signature, node.facts->inputs, node.facts->outputs};
}

/// The inputs and outputs that have one type, because they have one type variable.
struct TypeGroup {
  const ParameterView* parameter;
  const Type* type;
  std::vector<std::size_t> slots{};  ///< The outputs are counted after the inputs.
};

inline std::vector<TypeGroup> type_groups(const KernelQuery& query) {
  std::vector<TypeGroup> groups;
  const auto add = [&](const ParameterView& parameter, const Type* type, std::size_t slot) {
    if (type == nullptr || (parameter.type_variable.empty() && std::has_single_bit(parameter.types.tensors))) return;
    const auto group = std::ranges::find_if(groups, [&](const TypeGroup& other) {
      return !parameter.type_variable.empty() && other.parameter->type_variable == parameter.type_variable;
    });
    (group != groups.end() ? *group : groups.emplace_back(TypeGroup{&parameter, type})).slots.push_back(slot);
  };
  for (std::size_t i = 0; i < query.inputs.size(); ++i)
    add(parameter_at(query.signature->inputs, i), query.inputs[i].type, i);
  for (std::size_t i = 0; i < query.outputs.size(); ++i) {
    const std::optional<Type>& type = query.outputs[i].type;
    add(parameter_at(query.signature->outputs, i), type ? &*type : nullptr, query.inputs.size() + i);
  }
  return groups;
}

/// The element types that have a kernel when they stand in for that of `groups`.
inline std::vector<std::string> other_types(const Runtime& runtime, KernelQuery query,
                                            std::span<const TypeGroup> groups) {
  std::vector<InputFacts> inputs(query.inputs.begin(), query.inputs.end());
  std::vector<OutputFacts> outputs(query.outputs.begin(), query.outputs.end());
  query.inputs = inputs;
  query.outputs = outputs;
  std::vector<std::string> found;
  for (int code = 1; code <= data_type_count; ++code) {
    const Type other(static_cast<DataType>(code), {});
    bool is_valid = true;
    for (const TypeGroup& group : groups) {
      is_valid = is_valid && group.parameter->types.contains(other);
      for (const std::size_t slot : group.slots) {
        if (slot < inputs.size()) inputs[slot].type = &other;
        if (slot >= inputs.size()) outputs[slot - inputs.size()].type = other;
      }
    }
    if (is_valid && runtime.has_kernel(query)) found.push_back(text({other.dtype()}));
  }
  return found;
}

inline std::string type_name(const Type& type) {
  return type.is_tensor() ? text({type.dtype()}) : text({with_innermost_shape(type, Shape::unranked())});
}

/// " for double; it has float and float16". Empty if no types have a kernel at this opset.
inline std::string blame_types(const Runtime& runtime, const KernelQuery& query) {
  if (!runtime.has_kernel({query.domain, query.name, query.opset})) return {};
  const std::vector<TypeGroup> groups = type_groups(query);
  const auto has_choice = [](const TypeGroup& group) { return !std::has_single_bit(group.parameter->types.tensors); };
  std::vector<std::string> names;
  for (const TypeGroup& group : groups) {
    const std::string name = type_name(*group.type);
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
    std::vector<std::string> others = other_types(runtime, query, {&group, 1});
    if (!others.empty()) {
      const std::string role =
          std::ranges::count_if(groups, has_choice) > 1 ? text({" as ", quote(group.parameter->name)}) : "";
      return text({" for ", name, role, "; it has ", listed(others)});
    }
    std::vector<TypeGroup> alike = groups;
    erase_where(alike, [&](const TypeGroup& other) { return !same_but_for_shape(*other.type, *group.type); });
    others = other_types(runtime, query, alike);
    if (!others.empty()) return text({" for ", name, "; it has ", listed(others)});
  }
  return names.empty() ? " for these types" : " for " + listed(names);
}

/// Whether the sizes of the value, or of what soon comes of it, are read.
inline bool leads_to_shape(ModelEditor& editor, ValueId start) {
  const ModelData& model = editor.model();
  std::vector<ValueId> reached{start};
  for (std::size_t i = 0; i < reached.size() && i < most_traced_nodes; ++i) {
    for (const Use& use : editor.uses_of(reached[i])) {
      if (standard_traits(model.operator_of(use.node)).reads_only_shape) return true;
      for (const ValueId output : model.outputs_of(use.node)) {
        if (output != ValueId::none && reached.size() < most_traced_nodes) reached.push_back(output);
      }
    }
  }
  return false;
}

/// "7 to 13 and 18"
inline std::string as_runs(std::span<const int> numbers) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    runs.push_back(first == last ? text({numbers[first]}) : text({numbers[first], " to ", numbers[last]}));
  }
  return listed(runs);
}

}  // namespace runtime_judging

ONNXDET_API std::string listed(std::span<const std::string> items) {
  std::string out;
  for (const std::string& item : items) out += (out.empty() ? "" : &item == &items.back() ? " and " : ", ") + item;
  return out;
}

ONNXDET_API std::optional<Obstacle> Runtime::find_obstacle(const Candidate& node, const ReaderTest& readers) const {
  if (past_opsets(node.domain, node.opset)) return std::nullopt;  // That is one error of the model, not of each node.
  if (!has_kernel(runtime_judging::query_of(node))) {
    // Whoever defines an operator that the runtime lacks brings its kernel too.
    const bool is_users = node.facts != nullptr && node.facts->signature.since == every_version;
    if (is_users && !has_operator(node.domain, node.name)) return std::nullopt;
    return Obstacle{};
  }
  if (!JudgedNode::can_be_made(node)) return std::nullopt;
  return find_bug(JudgedNode(node, readers));
}

ONNXDET_API InferenceSettings Runtime::judging(ModelEditor& editor, const OperatorLibrary& more,
                                               ObstacleListener listener) const {
  InferenceSettings settings = judging_by(*this, editor, more + own_operators, std::move(listener));
  settings.false_shapes_pass = passes_false_shapes;
  // The runtime folds what it takes for a fixed size into a constant.
  settings.acts_on_declaration = [&editor](ValueId value) { return runtime_judging::leads_to_shape(editor, value); };
  return settings;
}

ONNXDET_API std::optional<Error> Runtime::refusal(const Candidate& node) const {
  const std::optional<Obstacle> obstacle = find_obstacle(node, [](const Reader& /*reader*/) { return false; });
  if (!obstacle || obstacle->severity != Severity::Error) return std::nullopt;
  return explain(node, *obstacle);
}

ONNXDET_API std::vector<int> Runtime::opsets_with_kernel(const Candidate& node) const {
  KernelQuery query = runtime_judging::query_of(node);
  std::vector<int> opsets;
  const int highest = imported_version(highest_opsets, node.domain).value_or(0);
  for (query.opset = node.domain.empty() ? oldest_opset : 1; query.opset <= highest; ++query.opset) {
    if (has_kernel(query)) opsets.push_back(query.opset);
  }
  return opsets;
}

ONNXDET_API Error Runtime::explain(const Candidate& node, const Obstacle& obstacle) const {
  if (!obstacle.bug.empty()) return {ErrorCode::UnsupportedByTarget, text({name, " ", obstacle.bug})};
  const KernelQuery query = runtime_judging::query_of(node);
  std::string message = name + " has no ";
  append_escaped(
      message, find_standard_domain(node.domain) ? std::string(node.name) : text({node.domain, ".", node.name}), '\'');
  if (has_operator(node.domain, node.name)) {
    const std::string types = runtime_judging::blame_types(*this, query);
    message += types.empty() ? " at " + describe_opset(node.domain, node.opset) : types;
    const std::vector<int> opsets = opsets_with_kernel(node);
    if (!opsets.empty())
      message += text({"; there is one at opset", opsets.size() > 1 ? "s " : " ", runtime_judging::as_runs(opsets)});
  } else if (node.facts == nullptr) {
    NearestWord nearest(node.name);
    for (const std::string_view known : operators_of(node.domain)) nearest.consider(known);
    message += nearest.suggestion().empty() ? "; if you bring its kernel, define it as a CustomOperator"
                                            : nearest.suggestion();
  }
  if (const std::string others = releases_with_kernel(query); !others.empty()) message += "; there is one in " + others;
  return {ErrorCode::UnsupportedByTarget, message};
}

ONNXDET_API std::optional<std::vector<ValueId>> Runtime::work_around(Emitter& emitter, const Call& call,
                                                                     bool is_unfit) const {
  return Draft::work_around(*this, emitter, call, is_unfit);
}

}  // namespace onnxdet::inline v1::detail
