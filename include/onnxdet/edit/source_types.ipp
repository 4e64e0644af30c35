#pragma once

#include <cstdint>

#include "onnxdet/edit/source_types.hpp"
#include "onnxdet/infer/expect.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/model/state.hpp"

namespace onnxdet::inline v1::detail {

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
