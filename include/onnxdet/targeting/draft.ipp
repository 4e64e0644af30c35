#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/lower/bugs/defaults.hpp"
#include "onnxdet/lower/predict.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/targeting/draft.hpp"
#include "onnxdet/targeting/formulas.hpp"
#include "onnxdet/targeting/runtime.hpp"
#include "onnxdet/targeting/widening.hpp"

namespace onnxdet::inline v1::detail {
namespace drafting {

/// Far above the ids of any model that fits in memory.
inline constexpr std::size_t first_id = 0xF0000000;
inline constexpr std::size_t deepest_search = 6;

}  // namespace drafting

ONNXDET_API std::optional<std::vector<ValueId>> Draft::work_around(const Runtime& runtime, Emitter& emitter,
                                                                   const Call& call, bool is_unfit) {
  Draft root(runtime, emitter, drafting::first_id);
  std::vector<OutputFacts> outputs = predict_outputs(root, root.signature_of(call), call, Strictness::SignatureOnly);
  const ReaderTest worst_readers = [](const Reader& /*reader*/) { return true; };
  const std::optional<Obstacle> obstacle = root.find_obstacle(call, outputs, is_unfit ? worst_readers : nullptr);
  const std::unique_ptr<Draft> best = obstacle ? root.best_way(call, outputs, *obstacle) : nullptr;
  if (best == nullptr) return std::nullopt;
  return best->copy_to(emitter);
}

ONNXDET_API const Type* Draft::type(ValueId value) {
  if (!is_own(value)) return base_.type(value);
  const std::optional<Type>& found = values_[index_of(value) - first_id_].type;
  return found ? &*found : nullptr;
}

ONNXDET_API const Tensor* Draft::constant(ValueId value) {
  if (!is_own(value)) return base_.constant(value);
  const std::optional<Tensor>& found = values_[index_of(value) - first_id_].constant;
  return found ? &*found : nullptr;
}

ONNXDET_API ValueId Draft::literal(const Tensor& tensor) { return add_value({true, tensor.type(), tensor}); }

ONNXDET_API ValueId Draft::add_value(OutputFacts facts) {
  values_.push_back(std::move(facts));
  return static_cast<ValueId>(first_id_ + values_.size() - 1);
}

ONNXDET_API const Signature& Draft::signature_of(const Call& call) {
  return require_signature(call.name, opset(versions_of(call.name).front().domain));
}

ONNXDET_API std::vector<ValueId> Draft::emit(std::string_view name, std::span<const ValueId> inputs,
                                             std::span<const Attribute> attributes, std::size_t output_count) {
  Call call{name, {inputs.begin(), inputs.end()}, {attributes.begin(), attributes.end()}, output_count};
  std::vector<OutputFacts> outputs = predict_outputs(*this, signature_of(call), call, Strictness::Full);
  if (const std::optional<Obstacle> obstacle = is_stuck_ ? std::nullopt : find_obstacle(call, outputs)) {
    if (const std::unique_ptr<Draft> best = best_way(call, outputs, *obstacle)) {
      // Its ids go on where these end, so they stay right.
      values_.insert(values_.end(), best->values_.begin(), best->values_.end());
      nodes_.insert(nodes_.end(), best->nodes_.begin(), best->nodes_.end());
      return best->results_;
    }
    is_stuck_ = true;
  }
  std::vector<ValueId> results;
  for (OutputFacts& output : outputs) results.push_back(add_value({true, std::move(output.type)}));
  nodes_.push_back({std::move(call), results});
  return results;
}

ONNXDET_API InputFacts Draft::facts_of(ValueId value) {
  if (!is_own(value)) return base_.facts_of(value);
  return {.type = type(value), .constant = constant(value), .untyped = type(value) == nullptr};
}

ONNXDET_API Producer Draft::producer(ValueId value) {
  if (!is_own(value)) return base_.producer(value);
  for (const DraftNode& node : nodes_) {
    if (has_item(node.outputs, value)) return {node.call.name, node.call.inputs, node.call.attributes};
  }
  return {};
}

ONNXDET_API std::optional<Obstacle> Draft::find_obstacle(const Call& call, std::span<OutputFacts> outputs,
                                                         const ReaderTest& readers) {
  return find_obstacle_of(runtime_, *this, call, signature_of(call), outputs, readers);
}

ONNXDET_API std::unique_ptr<Draft> Draft::best_way(const Call& call, std::span<const OutputFacts> outputs,
                                                   const Obstacle& obstacle) {
  const auto by = [&](Adapter way) { return attempt({call.name, way}, call, outputs, way); };
  std::unique_ptr<Draft> best = obstacle.workaround != nullptr ? by(obstacle.workaround) : nullptr;
  if (best != nullptr) return best;
  const auto consider = [&](std::unique_ptr<Draft> other) {
    if (other == nullptr) return false;
    if (best == nullptr || other->nodes_.size() < best->nodes_.size()) best = std::move(other);
    return true;
  };
  for (const Adapter formula : formulas_for(call.name)) consider(by(formula));
  for (const Widening& types : widenings_of(*this, signature_of(call), call)) {
    if (consider(attempt({call.name, nullptr}, call, outputs, [&](Rewrite& node) { widen(node, types); }))) break;
  }
  return best;
}

ONNXDET_API std::unique_ptr<Draft> Draft::attempt(const Attempt& what, const Call& call,
                                                  std::span<const OutputFacts> outputs,
                                                  const std::function<void(Rewrite&)>& write) {
  if (attempts_.size() == drafting::deepest_search || std::ranges::find(attempts_, what) != attempts_.end())
    return nullptr;
  auto draft = std::make_unique<Draft>(runtime_, *this, first_id_ + values_.size());
  draft->attempts_ = attempts_;
  draft->attempts_.push_back(what);
  try {
    draft->results_ = apply_workaround(write, *draft, call, signature_of(call), outputs);
  } catch (const Error&) {
    return nullptr;  // An adapter refuses what it cannot say, and the caller reports the node that it began with.
  }
  return draft->is_stuck_ ? nullptr : std::move(draft);
}

ONNXDET_API std::vector<ValueId> Draft::copy_to(Emitter& emitter) const {
  std::vector<ValueId> copies(values_.size(), ValueId::none);
  const auto copy_of = [&](std::vector<ValueId> values) {
    for (ValueId& value : values) {
      if (!is_own(value)) continue;
      const std::size_t index = index_of(value) - first_id_;
      if (const std::optional<Tensor>& tensor = values_[index].constant; tensor && copies[index] == ValueId::none)
        copies[index] = emitter.literal(*tensor);
      value = copies[index];
    }
    return values;
  };
  for (const DraftNode& node : nodes_) {
    const Call& call = node.call;
    const std::vector<ValueId> outputs =
        emitter.emit(call.name, copy_of(call.inputs), call.attributes, call.output_count);
    for (std::size_t i = 0; i < outputs.size(); ++i) copies[index_of(node.outputs[i]) - first_id_] = outputs[i];
  }
  return copy_of(results_);
}

}  // namespace onnxdet::inline v1::detail
