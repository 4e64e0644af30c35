#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <memory>
#include <utility>

#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/names/name_table.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/targeting/description.hpp"
#include "onnxdet/targeting/runtime.hpp"

namespace onnxdet::inline v1 {
namespace detail::described {

/// Indices, sizes and conditions are not data.
inline bool is_data(const ParameterView& parameter) {
  return parameter.types.contains({DataType::Float, {}}) && !std::has_single_bit(parameter.types.tensors);
}

inline bool has_types(const TargetKernels& kernels, const KernelQuery& query) {
  if (kernels.types.empty() || query.signature == nullptr) return true;
  bool has_data = false;
  bool fits = true;
  const auto consider = [&](const Type* type) {
    has_data = true;
    if (type != nullptr)
      fits = fits && std::ranges::find(kernels.types, innermost(*type).dtype()) != kernels.types.end();
  };
  for (std::size_t i = 0; i < query.inputs.size(); ++i) {
    if (is_data(parameter_at(query.signature->inputs, i))) consider(query.inputs[i].type);
  }
  for (std::size_t i = 0; i < query.outputs.size(); ++i) {
    const std::optional<Type>& type = query.outputs[i].type;
    if (is_data(parameter_at(query.signature->outputs, i))) consider(type ? &*type : nullptr);
  }
  if (!has_data && !query.inputs.empty()) consider(query.inputs[0].type);
  return fits;
}

/// So that a builder needs no `import_domain` for it.
inline SharedDefinition importing_itself(const SharedDefinition& definition, int domain_version) {
  if (definition->domain_version != 0) return definition;
  // The copy points into the original.
  const auto both = std::make_shared<std::pair<SharedDefinition, OperatorDefinition>>(definition, *definition);
  both->second.domain_version = domain_version;
  return {both, &both->second};
}

class DescribedRuntime final : public Runtime {
 public:
  explicit DescribedRuntime(const TargetDescription& description) {
    require_name(description.name, "a target's name");
    if (description.opset < oldest_opset)
      fail(ErrorCode::UnsupportedOpset,
           {"a target's opset must be ", oldest_opset, " or later, not ", description.opset});
    name = description.name;
    highest_opsets = description.domains;
    highest_opsets.push_back({"", std::min(description.opset, newest_opset)});
    highest_ir_version = description.ir_version.value_or(std::numeric_limits<std::int64_t>::max());
    std::vector<SharedDefinition> own;
    for (const SharedDefinition& definition : description.operators.definitions())
      own.push_back(importing_itself(definition, imported_version(highest_opsets, definition->domain).value_or(1)));
    own_operators = OperatorLibrary::of_definitions(own);
    add({"Constant Identity"});
    for (const TargetKernels& kernels : description.kernels) add(kernels);
  }

  bool has_operator(std::string_view domain, std::string_view op) const override {
    return kernels_.contains({domain, op});
  }

  bool has_kernel(const KernelQuery& query) const override {
    const std::vector<TargetKernels>* listed = kernels_.find({query.domain, query.name});
    return listed != nullptr &&
           std::ranges::any_of(*listed, [&](const TargetKernels& one) { return has_types(one, query); });
  }

  std::vector<std::string_view> operators_of(std::string_view domain) const override {
    std::vector<std::string_view> names;
    for (const auto& entry : kernels_) {
      if (entry.key.first == domain) names.push_back(entry.key.second);
    }
    return names;
  }

  std::optional<Obstacle> find_bug(const JudgedNode& node) const override {
    const NodeFacts& facts = node.facts();
    const KernelQuery query{node.domain,      node.operator_name(), node.opset,
                            &facts.signature, facts.inputs,         facts.outputs};
    std::string limit;
    for (const TargetKernels& kernels : *kernels_.find({query.domain, query.name})) {
      if (!has_types(kernels, query)) continue;
      limit = kernels.limit ? kernels.limit(node) : "";
      if (limit.empty()) return std::nullopt;
    }
    return Obstacle{.bug = limit, .id = "kernel-limit"};
  }

 private:
  void add(const TargetKernels& kernels) {
    for (const std::string_view word : words_of(kernels.operators)) {
      const OperatorDefinition& definition = definition_of(word);
      kernels_[{definition.domain, definition.name}].push_back({{}, kernels.types, kernels.limit});
    }
  }

  const OperatorDefinition& definition_of(std::string_view word) const {
    const std::size_t dot = word.rfind('.');
    const std::string_view domain = dot == std::string_view::npos ? "" : word.substr(0, dot);
    const std::string_view op = word.substr(dot + 1);
    if (const SharedDefinition* own = own_operators.find(domain, op)) return **own;
    const OperatorDefinition* standard = find_standard(op);
    if (standard != nullptr && (domain.empty() || domain == standard->domain)) return *standard;
    if (domain.empty()) require_signature(op, newest_opset);  // Its error suggests a name.
    fail(ErrorCode::UnknownOperator, {quote(word), " is listed as a kernel, but is not among the target's operators"});
  }

  HashMap<CompoundKey<std::string_view, std::string_view>, std::vector<TargetKernels>> kernels_;
};

}  // namespace detail::described

ONNXDET_API Target make_target(const TargetDescription& description) {
  return Target(std::make_shared<detail::described::DescribedRuntime>(description));
}

}  // namespace onnxdet::inline v1
