#pragma once

#include <optional>
#include <utility>

#include "onnxdet/builder/calls/builder_emitter.hpp"
#include "onnxdet/builder/calls/call_outputs.hpp"
#include "onnxdet/builder/record/inside_subgraph.hpp"
#include "onnxdet/builder/record/registration.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/known_tensor.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/lower/adapt.hpp"
#include "onnxdet/lower/bugs/defaults.hpp"
#include "onnxdet/lower/bugs/known_bug.hpp"
#include "onnxdet/lower/predict.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API OperatorPlan BuilderEmitter::plan(const OperatorRef& op) {
  OperatorPlan* known = standard_plans_.find(op.name);
  if (known == nullptr) {
    const OperatorDefinition* standard = find_standard(op.name);
    if (standard == nullptr) return plan_as_written(op);
    const Signature* newest = nullptr;
    for (const Signature& version : standard->versions) {
      if (!version.deprecated) newest = &version;
    }
    if (newest == nullptr) return plan_as_written(op);
    known = &standard_plans_.find_or_add(standard->name, [&] { return OperatorPlan{standard, newest}; });
  }
  const std::string_view domain = known->signature->domain;
  if (!op.domain.empty() && canonical_domain(op.domain) != domain) return plan_as_written(op);
  // A call that fails does not fix the version of its domain, so that may change. The default domain's cannot.
  const bool is_current = known->direct != nullptr ? !known->direct->stale : known->opset != 0 && domain.empty();
  if (!is_current) {
    const int version = opset(domain);
    const Lowering lowering = find_lowering(op.name, version);
    *known = {known->definition, known->signature, lowering == nullptr ? &recorder_.resolve(op) : nullptr, lowering,
              version};
  }
  return *known;
}

ONNXDET_API OperatorPlan BuilderEmitter::plan(const OperatorRef& op, const OperatorLibrary& library) {
  register_definition(recorder_, *library.find(op.domain, op.name));
  return plan_as_written(op);
}

ONNXDET_API OperatorPlan BuilderEmitter::plan_as_written(const OperatorRef& op) {
  const ResolvedOperator& resolved = recorder_.resolve(op);
  return {resolved.definition.get(), resolved.signature, &resolved, nullptr, resolved.opset};
}

ONNXDET_API std::vector<ValueId> BuilderEmitter::lower(const OperatorPlan& plan, Call call) {
  if (plan.direct != nullptr) return record(*plan.direct, call.inputs, call.attributes, call.output_count);
  const auto naming_the_call = [&](const Error& error) {
    return Error(error.code(), text({plan.signature->name, " (", describe_opset(plan.signature->domain, plan.opset),
                                     "): ", error.what()}));
  };
  try {
    return plan.lowering(*this, std::move(call));
  } catch (const OperatorError& error) {
    if (error.names(plan.signature->name)) throw;
    throw naming_the_call(error);
  } catch (const Error& error) {
    throw naming_the_call(error);
  }
}

ONNXDET_API const Tensor* BuilderEmitter::known(ValueId value) {
  if (const Tensor* tensor = constant(value)) return tensor;
  const auto make = [&] {
    std::optional<Tensor> tensor = known_tensor(recorder_.facts_of(value));
    return tensor ? std::make_unique<const Tensor>(std::move(*tensor)) : nullptr;
  };
  return known_tensors_.find_or_add(value, make).get();
}

ONNXDET_API Subgraph BuilderEmitter::subgraph(std::span<const Type* const> input_types, const Body& body) {
  const InsideSubgraph inside(recorder_);
  const GraphId graph = recorder_.current_graph;
  std::vector<ValueId> inputs;
  for (const Type* type : input_types) {
    inputs.push_back(recorder_.add_value(recorder_.model.types.intern(*type), ValueKind::Input));
  }
  recorder_.model.graphs[graph].inputs = inputs;
  const std::vector<ValueId> outputs = body(inputs);
  recorder_.model.graphs[graph].outputs = outputs;
  return {graph, recorder_.id().slot, recorder_.id().generation};
}

ONNXDET_API std::vector<ValueId> BuilderEmitter::record(const ResolvedOperator& op, std::span<const ValueId> inputs,
                                                        std::span<const Attribute> attributes,
                                                        std::size_t output_count) {
  const NodeId node = recorder_.emit(op, inputs, attributes, output_count, IfUntaken::Decline);
  if (node == NodeId::none)
    return work_around(op, {{}, {inputs.begin(), inputs.end()}, {attributes.begin(), attributes.end()}, output_count});
  if (const KnownBug* bug = silent_bug_of(op, node)) return avoid(*bug, op, node);
  const std::span<const ValueId> outputs = recorder_.model.outputs_of(node);
  for (std::size_t i = 0; i < outputs.size() && output_count > 1 && op.signature != nullptr; ++i) {
    recorder_.values[outputs[i]].droppable =
        is_droppable(*op.signature, op.definition->traits, {recorder_.model, inputs, attributes, op.opset}, i);
  }
  return {outputs.begin(), outputs.end()};
}

ONNXDET_API std::vector<ValueId> BuilderEmitter::work_around(const ResolvedOperator& op, Call call) {
  ModelData& model = recorder_.model;
  call.name = model.operators[op.id].name;
  normalize_attributes(op.signature, call.attributes);
  const bool is_standard = op.definition && op.definition.get() == find_standard(call.name);
  if (op.signature != nullptr)
    fit_attributes(*op.signature, recorder_.target.rules().own_signature(*op.signature), call.attributes);
  const std::size_t first_new_value = model.values.size();
  const auto results =
      is_standard ? recorder_.target.rules().work_around(*this, call, /*is_unfit=*/false) : std::nullopt;
  if (!results) {
    const std::span<const ValueId> outputs =
        model.outputs_of(recorder_.emit(op, call.inputs, call.attributes, call.output_count));
    return {outputs.begin(), outputs.end()};
  }
  sharpen_results(*results, predict_outputs(*this, *op.signature, call, Strictness::SignatureOnly), first_new_value);
  return *results;
}

ONNXDET_API const KnownBug* BuilderEmitter::silent_bug_of(const ResolvedOperator& op, NodeId node) {
  if (op.silent_bugs.empty() || !recorder_.target.is_default()) return nullptr;
  const ModelData& model = recorder_.model;
  judged_inputs_.clear();
  for (const ValueId input : model.inputs_of(node)) judged_inputs_.push_back(recorder_.facts_of(input));
  // Copying the types of the outputs would slow every call, and no such bug depends on them.
  judged_outputs_.resize(model.outputs_of(node).size());
  IdleHost host;
  NodeFacts facts{*op.signature, judged_inputs_, model.attributes_of(node), judged_outputs_, host, op.opset};
  const OperatorData& called = model.operators[op.id];
  return find_bug(op.silent_bugs, {called.domain, called.name, op.opset, &facts, this, model.inputs_of(node)});
}

ONNXDET_API std::vector<ValueId> BuilderEmitter::avoid(const KnownBug& bug, const ResolvedOperator& op, NodeId node) {
  const ModelData& model = recorder_.model;
  const Call call{op.signature->name,
                  {model.inputs_of(node).begin(), model.inputs_of(node).end()},
                  {model.attributes_of(node).begin(), model.attributes_of(node).end()},
                  model.outputs_of(node).size()};
  std::vector<OutputFacts> meant;
  for (const ValueId output : model.outputs_of(node)) meant.push_back({true, *model.type_of(output)});
  const std::size_t first_new_value = model.values.size();
  // Workarounds nest only a little, unless one brings its own bug back.
  constexpr int deepest = 8;
  std::vector<ValueId> results;
  ++open_workarounds_;
  try {
    if (bug.workaround != nullptr && open_workarounds_ <= deepest)
      results = apply_workaround(bug.workaround, *this, call, *op.signature, meant);
  } catch (const Error&) {
    results.clear();  // The user is told of the bug, and not of the workaround's limit.
  } catch (...) {
    --open_workarounds_;
    throw;
  }
  --open_workarounds_;
  if (results.empty()) {
    throw OperatorError(
        call.name, ErrorCode::UnsupportedByTarget,
        text({call.name, " (", describe_opset(op.signature->domain, op.opset), "): ", describe_bug(bug.what).what(),
              ", and this call has no other form; for another runtime, set the target plain_onnx()"}));
  }
  sharpen_results(results, meant, first_new_value);
  return results;
}

/// The operator's own rule may know the sizes better than those of the nodes in its place.
ONNXDET_API void BuilderEmitter::sharpen_results(std::span<const ValueId> results, std::span<const OutputFacts> meant,
                                                 std::size_t first_new_value) {
  ModelData& model = recorder_.model;
  for (std::size_t i = 0; i < meant.size(); ++i) {
    const ValueId result = results[i];
    if (!meant[i].type || index_of(result) < first_new_value || model.values[result].kind != ValueKind::NodeOutput)
      continue;
    model.values[result].type = model.types.intern(sharpen(*meant[i].type, *model.type_of(result)));
  }
}

}  // namespace onnxdet::inline v1::detail
