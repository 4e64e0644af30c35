#pragma once

#include <utility>

#include "onnxdet/io/training_info.hpp"
#include "onnxdet/transform/frame.hpp"
#include "onnxdet/transform/mend.hpp"
#include "onnxdet/transform/outer_values.hpp"
#include "onnxdet/transform/repair.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API Transformed run_transform(const Model& source, const TransformSettings& settings,
                                      const std::function<Model(const TransformStep&)>& transform) {
  using enum TransformSettings::Repair;
  const OperatorLibrary operators = operators_for(settings.target, settings.operators);
  RepairResult repaired = settings.repair == Nothing
                              ? RepairResult{source, {}}
                              : repair(source, {.declared_types = settings.repair == TypesToo, .operators = operators});
  Model result = transform({repaired.model, operators, repaired.notes});
  if (!settings.leaves_no_bugs)
    result = mend_for_optimizer(result, settings.target, operators, repaired.notes, &repaired.model).value_or(result);
  return {with_outer_values_declared_as_in(source.data(), result, operators), std::move(repaired.notes)};
}

ONNXDET_API ModelEditor start_editing(const ModelData& source) {
  ModelEditor editor(source);
  pin_what_training_uses(editor);
  return editor;
}

}  // namespace onnxdet::inline v1::detail
