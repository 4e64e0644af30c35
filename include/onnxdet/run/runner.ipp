#pragma once

#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/numbers/input_check.hpp"
#include "onnxdet/run/ort_values.hpp"
#include "onnxdet/run/runner.hpp"

namespace onnxdet::inline v1 {
namespace detail::runners {

/// Each once.
inline std::vector<std::string> result_names(const Model& model, std::span<const ValueName> values) {
  HashSet<std::string> distinct;
  for (const ValueInfo& output : model.outputs()) distinct.insert(output.name);
  for (const ValueName& value : values) {
    const ValueView view = model.value(value.in(model));
    if (view.graph() != model.graph()) {
      fail(ErrorCode::InvalidValue, {quote(view.name()), " is inside a subgraph of ", view.graph().holder()->op(),
                                     ", which may run any number of times; only the main graph's values can be given"});
    }
    distinct.insert(view.name());
  }
  std::vector<std::string> names;
  for (const auto& entry : distinct) names.push_back(entry.key);
  return names;
}

inline void name_every_node(ModelEditor& editor) {
  const ModelData& model = editor.model();
  for (const GraphId root : roots_of(model)) {
    for (const GraphId graph : graphs_under(model, root)) {
      for (const NodeId node : model.graphs[graph].nodes) {
        for (const ValueId output : model.outputs_of(node)) {
          if (output == ValueId::none || !model.nodes[node].name.view().empty()) continue;
          editor.rename(node, editor.fresh_name(text({"the node that yields ", model.values[output].name.view()})));
        }
      }
    }
  }
}

inline Model prepared(const Model& model, std::span<const std::string> results) {
  ModelEditor editor(model.data());
  std::vector<ValueId> outputs;
  for (const std::string& name : results) outputs.push_back(id_of(model.value(name)));
  editor.set_outputs(editor.model().main, std::move(outputs));
  name_every_node(editor);
  return Model(std::move(editor).commit());
}

}  // namespace detail::runners

ONNXDET_API std::string ValueName::in(const Model& model) const {
  const std::string* name = std::get_if<std::string>(&value_);
  return name != nullptr ? *name : model.name_of(std::get<Value>(value_));
}

ONNXDET_API Runner::Runner(const Model& model, const RunOptions& options)
    : model_(model),
      results_(std::make_shared<std::vector<std::string>>(detail::runners::result_names(model, options.values))),
      session_(detail::runners::prepared(model, *results_), options.runtime) {}

ONNXDET_API RunResults Runner::run(const NamedData& inputs) const {
  detail::check_inputs(model_, inputs);
  std::vector<Datum> data = session_.run(inputs, *results_);
  RunResults results(model_);
  for (std::size_t i = 0; i < data.size(); ++i) results.set((*results_)[i], std::move(data[i]));
  return results;
}

ONNXDET_API RunResults run(const Model& model, const NamedData& inputs, const RunOptions& options) {
  detail::check_inputs(model, inputs);  // Before the weights are read, which may take long.
  return Runner(model, options).run(inputs);
}

ONNXDET_API std::string runtime_version() { return Ort::GetVersionString(); }

}  // namespace onnxdet::inline v1
