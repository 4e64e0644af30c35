#pragma once

#include <cstdint>
#include <utility>

#include "onnxdet/base/hash.hpp"
#include "onnxdet/calls/call_emitter.hpp"
#include "onnxdet/calls/call_outputs.hpp"
#include "onnxdet/opset/adapt.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API CallPlan CallEmitter::plan(const OperatorName& op) {
  const std::uint64_t hash = hash64(op.name);
  std::uint32_t position =
      plan_index_.find(hash, [&](std::uint32_t i) { return plans_[i].signature->name == op.name; });
  if (position == HashIndex::missing) {
    const Signature* newest = nullptr;
    for (const Signature& version : versions_of(op.name)) {
      if (!version.deprecated) newest = &version;
    }
    if (newest != nullptr) {
      position = static_cast<std::uint32_t>(plans_.size());
      plans_.push_back({newest});
      plan_index_.insert(hash, position);
    }
  }
  if (position == HashIndex::missing ||
      (!op.domain.empty() && canonical_domain(op.domain) != plans_[position].signature->domain)) {
    const ResolvedOperator& custom = recorder_.resolve(op);
    return {custom.signature, &custom, nullptr, custom.opset};
  }
  CallPlan& known = plans_[position];
  // A call that fails does not fix the version of its domain, so that may change. The default domain's cannot.
  const bool is_current =
      known.direct != nullptr ? !known.direct->stale : known.opset != 0 && known.signature->domain.empty();
  if (!is_current) {
    const int version = opset(known.signature->domain);
    const Lowering lowering = find_lowering(op.name, version);
    known = {known.signature, lowering == nullptr ? &recorder_.resolve(op) : nullptr, lowering, version};
  }
  return known;
}

ONNXDET_API std::vector<ValueId> CallEmitter::lower(const CallPlan& plan, Call call) {
  if (plan.direct != nullptr) return record(*plan.direct, call.inputs, call.attributes, call.output_count);
  try {
    return plan.lowering(*this, std::move(call));
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (message.starts_with(text({plan.signature->name, ' '}))) throw;
    fail(error.code(),
         {plan.signature->name, " (", describe_opset(plan.signature->domain, plan.opset), "): ", message});
  }
}

ONNXDET_API std::vector<ValueId> CallEmitter::record(const ResolvedOperator& op, std::span<const ValueId> inputs,
                                                     std::span<const Attribute> attributes, std::size_t output_count) {
  const std::span<const ValueId> outputs =
      recorder_.model.outputs_of(recorder_.emit(op, inputs, attributes, output_count));
  for (std::size_t i = 0; i < outputs.size() && output_count > 1 && op.signature != nullptr; ++i) {
    recorder_.values[outputs[i]].droppable = is_droppable(*op.signature, inputs, i);
  }
  return {outputs.begin(), outputs.end()};
}

}  // namespace onnxdet::inline v1::detail
