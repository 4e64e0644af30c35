#pragma once

#include <algorithm>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/model/state.hpp"
#include "onnxdet/rewrite/constants.hpp"
#include "onnxdet/simplify/evaluate.hpp"

namespace onnxdet::inline v1::detail {
namespace constant_values {

inline Evaluator evaluator_for(const NodeView& node) {
  return node.domain().empty() ? evaluator_of(node.op()) : nullptr;
}

}  // namespace constant_values

ONNXDET_API std::optional<Tensor> Constants::of(const ValueView& value) {
  std::vector<ValueView> pending{value};
  while (!pending.empty()) {
    const ValueView next = pending.back();
    if (known_.contains(id_of(next))) {
      pending.pop_back();
      continue;
    }
    const std::optional<Tensor> stored = inference_.constant(next);
    const std::optional<NodeView> node = next.producer();
    if (stored || !node || constant_values::evaluator_for(*node) == nullptr) {
      known_[id_of(next)] = {stored};
      continue;
    }
    const std::size_t waiting = pending.size();
    for (const ValueView& input : node->inputs()) {
      if (!known_.contains(id_of(input))) pending.push_back(input);
    }
    if (pending.size() == waiting) evaluate(*node);
  }
  return known_[id_of(value)].tensor;
}

ONNXDET_API void Constants::evaluate(const NodeView& node) {
  for (const ValueView& output : node.outputs()) known_[id_of(output)] = {};
  const ModelData& model = state_of(node).data;
  const NodeId id = id_of(node);
  const Signature* signature = inference_.signature_of(node);
  if (signature == nullptr || inference_.is_faulty(id) || node.outputs().size() != node.output_count() ||
      any_of(model.attributes_of(id), [](const Attribute& given) { return given.is_reference(); })) {
    return;
  }
  std::vector<std::optional<Tensor>> inputs;
  std::size_t steps = 1;
  std::uint64_t room = most_eager_elements;
  for (const ValueId input : model.inputs_of(id)) {
    const Known known = input != ValueId::none ? known_[input] : Known{};
    if (input != ValueId::none && !known.tensor) return;
    inputs.push_back(known.tensor);
    steps += known.lazy_steps;
    room += known.tensor ? known.tensor->element_count() : 0;
  }
  std::vector<Type> types;
  for (const ValueView& output : node.outputs()) {
    const std::optional<Type> type = inference_.type(output);
    // A few bytes of a file must not ask for any amount of memory.
    const Dim count = type && type->is_tensor() ? type->shape().element_count() : Dim::unknown();
    if (!count.is_static() || !type->shape().is_static() || static_cast<std::uint64_t>(count.size()) > room) return;
    types.push_back(*type);
  }
  const Operation operation(model, id, *find_standard(signature->name), *signature);
  const std::vector<Tensor> results = constant_values::evaluator_for(node)({operation, inputs, types, steps > 1});
  for (std::size_t i = 0; i < results.size(); ++i) {
    const bool stays_lazy = steps <= most_lazy_steps;
    known_[model.outputs_of(id)[i]] = {stays_lazy ? results[i] : results[i].loaded(), stays_lazy ? steps : 0};
  }
}

}  // namespace onnxdet::inline v1::detail
