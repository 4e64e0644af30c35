#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/edit/interface.hpp"

namespace onnxdet::inline v1::detail {
namespace interfacing {

inline std::vector<ValueId> reordered(const ModelData& model, std::span<const ValueId> values,
                                      const Edit<std::vector<std::string>>& order, const char* side) {
  HashMap<std::string_view, ValueId> by_name;
  for (const ValueId value : values) by_name.insert(model.values[value].name.view(), value);
  HashSet<ValueId> named;
  std::vector<ValueId> result;
  for (const std::string& name : order.change) {
    if (!by_name.contains(name)) {
      NearestWord nearest(name);
      for (const auto& known : by_name) nearest.consider(known.key);
      fail_at(order.location, ErrorCode::InvalidName,
              {"the result has no ", side, " ", quote(name), nearest.suggestion()});
    }
    result.push_back(*by_name.find(name));
    if (!named.insert(result.back())) fail_at(order.location, ErrorCode::InvalidName, {quote(name), " is named twice"});
  }
  for (const ValueId value : values) {
    if (!named.contains(value)) result.push_back(value);
  }
  return result;
}

}  // namespace interfacing

ONNXDET_API void extend_interface(ModelEditor& editor, const Edits& edits, std::span<const ValueId> new_inputs,
                                  std::span<const ValueId> new_outputs) {
  const ModelData& model = editor.model();
  std::vector<ValueId> inputs = model.graphs[model.main].inputs;
  inputs.insert(inputs.end(), new_inputs.begin(), new_inputs.end());
  editor.set_inputs(model.main, std::move(inputs));

  std::vector<ValueId> outputs = model.graphs[model.main].outputs;
  erase_where(outputs, [&](ValueId output) { return edits.removed_outputs.contains(output); });
  HashSet<ValueId> listed;
  for (const ValueId output : outputs) listed.insert(output);
  const auto add = [&](ValueId output) {
    if (listed.insert(output)) outputs.push_back(output);
  };
  std::size_t built = 0;
  for (const Edit<Exposure>& exposure : edits.exposures) {
    for (; built < exposure.change.built_before && built < new_outputs.size(); ++built) add(new_outputs[built]);
    add(exposure.change.value);
  }
  for (; built < new_outputs.size(); ++built) add(new_outputs[built]);
  if (outputs.empty() && !edits.removed_outputs.empty())
    fail_at(edits.removed_outputs.begin()->second, ErrorCode::InvalidModel, {"the model would have no output"});
  editor.set_outputs(model.main, std::move(outputs));
}

ONNXDET_API void remove_inputs(ModelEditor& editor, const Edits& edits, Reinference& reinference) {
  const ModelData& model = editor.model();
  std::vector<ValueId> inputs = model.graphs[model.main].inputs;
  for (const ValueId input : inputs) {
    const auto removal = edits.removed_inputs.find(input);
    const ValueData data = model.values[input];
    if (removal == edits.removed_inputs.end() || data.kind != ValueKind::Input) continue;
    const bool is_read = editor.is_used(input);
    if (is_read && data.tensor == TensorId::none) {
      const FlatArray<Use> uses = editor.uses_of(input);
      fail_at(removal->second, ErrorCode::InvalidValue,
              {"input ", quote(data.name), " cannot be removed: ",
               uses.empty() ? "it is an output" : describe_node(model, uses.back().node) + " reads it"});
    }
    editor.split_off(input);
    if (!is_read) continue;
    editor.define_as_constant(input, model.main, model.tensors[data.tensor]);
    reinference.narrow(input, removal->second);
  }
  erase_where(inputs, [&](ValueId input) { return edits.removed_inputs.contains(input); });
  editor.set_inputs(model.main, std::move(inputs));
}

ONNXDET_API void reorder_interface(ModelEditor& editor, const Edits& edits) {
  const ModelData& model = editor.model();
  const GraphData& graph = model.graphs[model.main];
  if (edits.input_order)
    editor.set_inputs(model.main, interfacing::reordered(model, graph.inputs, *edits.input_order, "input"));
  if (edits.output_order)
    editor.set_outputs(model.main, interfacing::reordered(model, graph.outputs, *edits.output_order, "output"));
}

}  // namespace onnxdet::inline v1::detail
