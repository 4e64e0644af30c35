// Judges one node, and says what would work in its place.
#pragma once

#include <algorithm>
#include <bit>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/targeting/draft.hpp"
#include "onnxdet/targeting/runtime.hpp"

namespace onnxdet::inline v1::detail {
namespace judging {

inline KernelQuery query_of(const Candidate& node) {
  if (node.facts == nullptr) return {node.domain, node.name, node.opset};
  return {node.domain, node.name, node.opset, &node.facts->signature, node.facts->inputs, node.facts->outputs};
}

inline bool is_fully_known(const NodeFacts& node) {
  return std::ranges::none_of(node.inputs, [](const InputFacts& input) { return input.untyped; }) &&
         std::ranges::none_of(node.attributes, [](const Attribute& given) { return given.is_reference(); });
}

/// The inputs and outputs that have one type, because they have one type variable.
struct TypeGroup {
  const Parameter* parameter;
  const Type* type;
  std::vector<std::size_t> slots{};  ///< The outputs are counted after the inputs.
};

inline std::vector<TypeGroup> type_groups(const KernelQuery& query) {
  std::vector<TypeGroup> groups;
  const auto add = [&](const Parameter& parameter, const Type* type, std::size_t slot) {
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

/// "7 to 13 and 18"
inline std::string as_runs(std::span<const int> numbers) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    runs.push_back(first == last ? text({numbers[first]}) : text({numbers[first], " to ", numbers[last]}));
  }
  return listed(runs);
}

}  // namespace judging

ONNXDET_API std::vector<std::string_view> words_of(std::string_view names) {
  std::vector<std::string_view> words;
  for (std::size_t end = 0, start = 0; (start = names.find_first_not_of(' ', end)) != std::string_view::npos;) {
    end = names.find(' ', start);
    words.push_back(names.substr(start, end - start));
  }
  return words;
}

ONNXDET_API std::string listed(std::span<const std::string> items) {
  std::string out;
  for (const std::string& item : items) out += (out.empty() ? "" : &item == &items.back() ? " and " : ", ") + item;
  return out;
}

ONNXDET_API std::optional<Obstacle> Runtime::find_obstacle(const Candidate& node, const ReaderTest& readers) const {
  if (!has_kernel(judging::query_of(node))) {
    // Whoever defines an operator that the runtime lacks brings its kernel too.
    const bool is_users = node.facts != nullptr && node.facts->signature.since == every_version;
    if (is_users && !has_operator(node.domain, node.name)) return std::nullopt;
    return Obstacle{};
  }
  if (node.facts == nullptr || !judging::is_fully_known(*node.facts)) return std::nullopt;
  return find_fault(JudgedNode(node, readers));
}

ONNXDET_API std::optional<Error> Runtime::refusal(const Candidate& node) const {
  const std::optional<Obstacle> obstacle = find_obstacle(node, [](const Reader& /*reader*/) { return false; });
  if (!obstacle || obstacle->severity != Severity::Error) return std::nullopt;
  return explain(node, *obstacle);
}

ONNXDET_API std::vector<int> Runtime::opsets_with_kernel(const Candidate& node) const {
  KernelQuery query = judging::query_of(node);
  std::vector<int> opsets;
  const int highest = imported_version(highest_opsets, node.domain).value_or(0);
  for (query.opset = node.domain.empty() ? oldest_opset : 1; query.opset <= highest; ++query.opset) {
    if (has_kernel(query)) opsets.push_back(query.opset);
  }
  return opsets;
}

ONNXDET_API Error Runtime::explain(const Candidate& node, const Obstacle& obstacle) const {
  if (!obstacle.fault.empty()) return {ErrorCode::UnsupportedByTarget, text({name, " ", obstacle.fault})};
  const KernelQuery query = judging::query_of(node);
  std::string message = name + " has no ";
  append_escaped(
      message, find_standard_domain(node.domain) ? std::string(node.name) : text({node.domain, ".", node.name}), '\'');
  if (has_operator(node.domain, node.name)) {
    const std::string types = judging::blame_types(*this, query);
    message += types.empty() ? " at " + describe_opset(node.domain, node.opset) : types;
    const std::vector<int> opsets = opsets_with_kernel(node);
    if (!opsets.empty())
      message += text({"; there is one at opset", opsets.size() > 1 ? "s " : " ", judging::as_runs(opsets)});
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
