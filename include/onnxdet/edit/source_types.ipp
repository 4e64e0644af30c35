#pragma once

#include <cstdint>

#include "onnxdet/edit/source_types.hpp"
#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/symbols.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/model/state.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API InputFacts SourceTypes::of(ValueId value) {
  if (!inferred_) {
    const auto note = [this](ValueId in_body, const Type& type) { note_call(in_body, type); };
    inferred_ = infer_model(ModelEditor(model_.data()).model(),
                            {.operators = operators_, .function_bodies = true, .on_type_in_call = note});
  }
  if (inferred_->values.size() == 0) return {model_.data().type_of(value)};
  InputFacts facts = inferred_->values[value].facts(inferred_->types);
  if (const std::optional<Type>* agreed = in_calls_.find(value)) facts.type = *agreed ? &**agreed : nullptr;
  if (facts.type == nullptr && !in_calls_.contains(value)) facts.type = model_.data().type_of(value);
  return {facts.type, facts.constant, facts.elements};
}

ONNXDET_API void SourceTypes::note_call(ValueId value, const Type& type) {
  const Type plain = SymbolBindings().apply(type);  // The symbols are the caller's.
  if (in_calls_.insert(value, plain)) return;
  std::optional<Type>& agreed = in_calls_[value];
  if (agreed && same_but_for_shape(*agreed, plain)) {
    agreed = with_innermost_shape(plain, either_shape(innermost(*agreed).shape(), innermost(plain).shape()));
  } else {
    agreed.reset();
  }
}

ONNXDET_API bool SourceTypes::is_in_function(GraphId graph) const {
  return state_of(model_.graph()).nesting().root(graph) != model_.data().main;
}

ONNXDET_API bool SourceTypes::is_on_interface(ValueId value) const {
  const ValueData& data = model_.data().values[value];
  return data.graph == model_.data().main &&
         (data.kind == ValueKind::Input || state_of(model_.graph()).flow().is_output[value]);
}

ONNXDET_API const HashSet<std::string>& SourceTypes::symbols() {
  if (!symbols_.empty()) return symbols_;
  const ModelEditor written(model_.data());
  HashSet<TypeId> seen;
  for (const ValueData& value : written.model().values) {
    if (value.type == TypeId::none || !seen.insert(value.type)) continue;
    const Shape& shape = innermost(written.model().types[value.type]).shape();
    for (std::size_t axis = 0; shape.is_ranked() && axis < shape.rank(); ++axis) {
      for (const std::string& symbol : shape[axis].symbols()) symbols_.insert(symbol);
    }
  }
  return symbols_;
}

}  // namespace onnxdet::inline v1::detail
