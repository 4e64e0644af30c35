#pragma once

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/known_tensor.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/infer/symbols.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/model/state.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/transform/inference.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API Inference::Inference(const Model& model, const InferenceOptions& options)
    : model_(model), operators_(detail::operators_for(options.target, options.operators)) {}

ONNXDET_API std::optional<Type> Inference::type(const ValueView& value) {
  const Type* type = checked_facts_of(value).type;
  return type != nullptr ? std::optional(*type) : std::nullopt;
}

ONNXDET_API std::optional<Tensor> Inference::constant(const ValueView& value) {
  const std::optional<Tensor> known = detail::known_tensor(checked_facts_of(value));
  return known ? known : value.constant();
}

ONNXDET_API std::optional<Attribute> Inference::attribute(const NodeView& node, std::string_view name) const {
  if (const Attribute* stated = node.attribute(name)) return *stated;
  const detail::Signature* signature = signature_of(node);
  return signature != nullptr ? detail::default_of(signature->attribute(name)) : std::nullopt;
}

ONNXDET_API const detail::Signature* Inference::signature_of(const NodeView& node) const {
  using namespace detail;
  require_own(state_of(node));
  const ModelData& model = model_.data();
  const std::optional<std::size_t> function = state_of(node).nesting().function(id_of(node.graph()));
  const std::span<const OpsetImport> imports = function ? model.functions[*function].imports : model.imports;
  const int opset = imported_version(imports, node.domain()).value_or(0);
  for (const OperatorLibrary* library : {&operators_, &standard_operators()}) {
    const SharedDefinition* definition = library->find(node.domain(), node.op());
    if (const Signature* signature = definition != nullptr ? (*definition)->signature_at(opset) : nullptr)
      return signature;
  }
  return nullptr;
}

ONNXDET_API bool Inference::is_faulty(detail::NodeId node) { return inferred().failure || faulty_.contains(node); }

ONNXDET_API detail::InputFacts Inference::facts_of(detail::ValueId value) {
  const Type* declared = model_.data().type_of(value);
  if (inferred().failure) return {declared};
  const detail::InputFacts facts = inferred().facts_of(value);
  const Type* type = facts.type != nullptr ? facts.type : declared;
  if (const std::optional<Type>* agreed = in_calls_.find(value)) type = *agreed ? &**agreed : nullptr;
  return {type, facts.constant, facts.elements};
}

ONNXDET_API const detail::InferredModel& Inference::inferred() {
  if (inferred_) return *inferred_;
  const auto note = [this](detail::ValueId in_body, const Type& type) { note_call(in_body, type); };
  // An invalid node in a branch that never runs has no finding, so the valid ones are noted.
  detail::Table<detail::NodeId, bool> is_checked(model_.data().nodes.size(), false);
  const auto note_checked = [&](const detail::ModelInference&, detail::NodeId node, int, detail::NodeFacts* facts) {
    is_checked[node] = facts != nullptr;
    return std::optional<detail::Objection>();
  };
  const detail::InferredModel& result = inferred_.emplace(infer_model(
      detail::ModelEditor(model_.data()).model(),
      {.operators = operators_, .function_bodies = true, .on_type_in_call = note, .objection = note_checked}));
  for (const detail::PlacedFinding& found : result.findings) faulty_.insert(found.place.node);
  for (std::size_t i = 0; i < is_checked.size(); ++i) {
    const auto node = static_cast<detail::NodeId>(i);
    if (!is_checked[node]) faulty_.insert(node);
  }
  return result;
}

ONNXDET_API detail::InputFacts Inference::checked_facts_of(const ValueView& value) {
  require_own(state_of(value));
  if (const std::optional<Error>& failure = inferred().failure) throw Error(*failure);
  return facts_of(id_of(value));
}

ONNXDET_API void Inference::require_own(const detail::ModelState& model) const {
  if (&model.data != &model_.data()) detail::fail(ErrorCode::InvalidValue, {"the view is of another model"});
}

ONNXDET_API void Inference::note_call(detail::ValueId value, const Type& type) {
  using namespace detail;
  const Type plain = SymbolBindings().apply(type);  // The symbols are the caller's.
  if (in_calls_.insert(value, plain)) return;
  std::optional<Type>& agreed = in_calls_[value];
  if (agreed && same_but_for_shape(*agreed, plain)) {
    agreed = with_innermost_shape(plain, either_shape(innermost(*agreed).shape(), innermost(plain).shape()));
  } else {
    agreed.reset();
  }
}

}  // namespace onnxdet::inline v1
