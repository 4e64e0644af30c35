#pragma once

#include <string>
#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/edit/extract.hpp"
#include "onnxdet/edit/name_clashes.hpp"
#include "onnxdet/edit/ranks.hpp"
#include "onnxdet/edit/source_types.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/io/training_info.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/functions.hpp"
#include "onnxdet/transform/frame.hpp"

namespace onnxdet::inline v1 {
namespace detail::extracting {

inline std::vector<ValueId> look_up(const Model& model, std::span<const std::string_view> names) {
  std::vector<ValueId> values;
  HashSet<ValueId> seen;
  for (const std::string_view name : names) {
    const ValueView value = model.value(name);
    if (value.graph() != model.graph())
      fail(ErrorCode::InvalidValue, {quote(name), " is in a subgraph, and a cut goes through the main graph"});
    if (seen.insert(id_of(value))) values.push_back(id_of(value));
  }
  return values;
}

class Cut {
 public:
  Cut(const Model& source, const OperatorLibrary& operators)
      : source_(source.data()), types_(source, operators), editor_(source.data()), model_(editor_.model()) {}

  Model run(std::vector<ValueId> inputs, const std::vector<ValueId>& outputs) && {
    const std::vector<ValueId> old_inputs = fed_inputs(model_, model_.main);
    std::vector<ValueId> candidates = values_of(model_, model_.main);
    HashSet<ValueId> kept;
    for (const ValueId output : outputs) kept.insert(output);
    for (const ValueId old : model_.graphs[model_.main].outputs) {
      // A second declaration that contradicted the output's would otherwise become the only one.
      if (!kept.contains(old)) editor_.outdate_declarations(old);
    }
    editor_.set_outputs(model_.main, outputs);
    for (const ValueId output : outputs) declare(output);
    bool has_new_inputs = false;
    for (const ValueId input : inputs) {
      if (model_.values[input].kind == ValueKind::Input) continue;
      declare(input);
      has_new_inputs = true;
      candidates.push_back(editor_.split_off(input));
      editor_.define_as_input(input, model_.main);
    }
    for (const ValueId value : candidates) editor_.erase_if_unused(value);

    settle_inputs(std::move(inputs), old_inputs);
    for (const ValueId output : outputs) {
      if (!types_.is_on_interface(output)) require_rank(model_, output, "an output");
    }
    editor_.sort();
    resolve_name_clashes(editor_, {.source = source_, .is_rewired = has_new_inputs});
    if (has_new_inputs) correct_false_shapes();
    drop_stale_declarations();
    keep_called_functions();
    drop_training_info(editor_);
    return Model(std::move(editor_).commit());
  }

 private:
  void declare(ValueId value) {
    // What the model declares for its own inputs and outputs stays to the byte.
    const bool is_declared = model_.type_of(value) != nullptr && types_.is_on_interface(value);
    if (const Type* type = is_declared ? nullptr : types_.of(value).type) editor_.retype(value, type);
  }

  void settle_inputs(std::vector<ValueId> inputs, std::span<const ValueId> old_inputs) {
    HashSet<ValueId> is_given;
    for (const ValueId input : inputs) is_given.insert(input);
    HashSet<ValueId> was_input;
    for (const ValueId input : old_inputs) was_input.insert(input);
    std::string missing;
    for (const ValueId input : old_inputs) {
      if (is_given.contains(input)) continue;
      inputs.push_back(input);
      if (editor_.is_used(input) && model_.values[input].tensor == TensorId::none)
        missing += text({missing.empty() ? "" : ", ", quote(model_.values[input].name)});
    }
    if (!missing.empty()) fail(ErrorCode::InvalidValue, {"the part needs ", missing, ", which its inputs do not give"});
    for (const ValueId input : inputs) {
      if (!editor_.is_used(input)) {
        editor_.split_off(input);
      } else if (!was_input.contains(input)) {
        require_rank(model_, input, "an input");
        if (model_.type_of(input) == nullptr) {
          fail(ErrorCode::TypeMismatch,
               {"the type of ", quote(model_.values[input].name), " is of a kind that this library does not know"});
        }
      }
    }
    // IR 3 lists the weights too.
    const std::vector<ValueId>& listed = model_.graphs[model_.main].inputs;
    inputs.insert(inputs.end(), listed.begin(), listed.end());
    editor_.set_inputs(model_.main, std::move(inputs));
  }

  /// Shape code may have hidden one from onnx's checker, which will see it now that the cut declares its sizes.
  void correct_false_shapes() {
    for (const GraphId graph : graphs_under(model_, model_.main)) {
      for (const ValueId value : values_of(model_, graph)) {
        const Type* declared = model_.values[value].kind == ValueKind::Unproduced ? nullptr : model_.type_of(value);
        const Type* actual =
            declared != nullptr && index_of(value) < source_.values.size() ? types_.of(value).type : nullptr;
        if (actual != nullptr && compare_declared(*declared, *actual) == Agreement::ShapeConflict)
          editor_.retype(value, actual);
      }
    }
  }

  /// A value that has become an input or an output is declared there.
  void drop_stale_declarations() {
    std::vector<ValueId> described = model_.graphs[model_.main].described;
    erase_where(described, [&](ValueId value) {
      return !types_.is_on_interface(value) &&
             (model_.values[value].kind == ValueKind::Input || editor_.is_output(value));
    });
    editor_.set_described(model_.main, std::move(described));
  }

  void keep_called_functions() {
    const FunctionIndex index(model_);
    HashSet<std::size_t> called;
    for (std::vector<GraphId> pending{model_.main}; !pending.empty();) {
      const std::vector<GraphId> graphs = graphs_under(model_, pending.back());
      pending.pop_back();
      for (const GraphId graph : graphs) {
        for (const NodeId node : model_.graphs[graph].nodes) {
          const std::optional<std::size_t> callee = index.called_by(node);
          if (callee && called.insert(*callee)) pending.push_back(model_.functions[*callee].body);
        }
      }
    }
    std::vector<FunctionData> functions;
    for (std::size_t i = 0; i < model_.functions.size(); ++i) {
      if (called.contains(i)) functions.push_back(model_.functions[i]);
    }
    editor_.set_functions(std::move(functions));
  }

  const ModelData& source_;
  SourceTypes types_;
  ModelEditor editor_;
  const ModelData& model_;
};

}  // namespace detail::extracting

ONNXDET_API Model extract(const Model& model, const ListView<std::string_view>& inputs,
                          const ListView<std::string_view>& outputs, const OperatorLibrary& operators) {
  using namespace detail::extracting;
  if (outputs.empty()) detail::fail(ErrorCode::InvalidArgument, {"a part needs at least one output"});
  std::vector<detail::ValueId> given = look_up(model, inputs);
  const auto cut = [&](const detail::TransformStep& step) {
    return Cut(step.source, operators).run(std::move(given), look_up(model, outputs));
  };
  return detail::run_transform(model, {.operators = operators, .repair = detail::TransformSettings::Repair::Nothing},
                               cut)
      .model;
}

}  // namespace onnxdet::inline v1
