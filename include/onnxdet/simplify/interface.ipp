#pragma once

#include <string_view>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/simplify/interface.hpp"

namespace onnxdet::inline v1::detail {
namespace simplified_interface {

inline bool is_made_up(const Dim& size) {
  if (!size.is_symbolic()) return false;
  const std::string_view name = size.expression();
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return stem.size() < name.size() && (stem == "unk__" || stem.ends_with("_dim_"));
}

inline bool has_ranked_tensor(const Type* type) {
  return type != nullptr && type->is_tensor() && type->shape().is_ranked();
}

/// Calls `visit` with each symbol in the size.
template <class Visit>
void for_each_symbol(const Dim& size, Visit visit) {
  size.substitute([&](std::string_view name) {
    visit(name);
    return Expression::symbol(name);
  });
}

}  // namespace simplified_interface

ONNXDET_API std::vector<ValueId> weights_among_inputs(const ModelData& model, std::span<const std::string> kept) {
  std::vector<ValueId> weights = model.graphs[model.main].inputs;
  erase_where(weights, [&](ValueId input) {
    const ValueData& data = model.values[input];
    return data.kind != ValueKind::Input || data.tensor == TensorId::none || has_item(kept, data.name.view());
  });
  return weights;
}

ONNXDET_API Model with_frozen_weights(const Model& source, std::span<const std::string> kept) {
  ModelEditor editor(source.data());
  const ModelData& model = editor.model();
  std::vector<ValueId> inputs = model.graphs[model.main].inputs;
  HashSet<ValueId> frozen;
  for (const ValueId weight : weights_among_inputs(model, kept)) {
    const Tensor data = model.tensors[model.values[weight].tensor];
    editor.split_off(weight);
    editor.define_as_constant(weight, model.main, data);
    frozen.insert(weight);
  }
  erase_where(inputs, [&](ValueId input) { return frozen.contains(input); });
  editor.set_inputs(model.main, std::move(inputs));
  return Model(std::move(editor).commit());
}

ONNXDET_API std::optional<Model> with_inferred_output_sizes(const Model& source, const OperatorLibrary& operators) {
  using namespace simplified_interface;
  const ModelData& before = source.data();
  HashSet<std::string> input_symbols;
  for (const ValueId input : before.graphs[before.main].inputs) {
    if (!has_ranked_tensor(before.type_of(input))) continue;
    for (const Dim& size : before.type_of(input)->shape())
      for_each_symbol(size, [&](std::string_view name) { input_symbols.insert(std::string(name)); });
  }
  const auto is_junk = [&](const Dim& size) { return is_made_up(size) && !input_symbols.contains(size.expression()); };
  std::vector<ValueId> outputs = before.graphs[before.main].outputs;
  erase_where(outputs, [&](ValueId output) {
    return !has_ranked_tensor(before.type_of(output)) || !any_of(before.type_of(output)->shape(), is_junk);
  });
  if (outputs.empty()) return std::nullopt;

  ModelEditor editor(before);
  const InferredModel inferred = infer_model(editor.model(), {.operators = operators, .fresh = true});
  bool has_changed = false;
  for (const ValueId output : outputs) {
    const Type& declared = *before.type_of(output);
    const Type* found = inferred.failure ? nullptr : inferred.facts_of(output).type;
    if (!has_ranked_tensor(found) || found->shape().rank() != declared.shape().rank()) continue;
    std::vector<Dim> sizes = declared.shape().dims();
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      bool is_better = is_junk(sizes[axis]) && !found->shape()[axis].is_unknown();
      for_each_symbol(found->shape()[axis], [&](std::string_view name) { is_better &= input_symbols.contains(name); });
      if (is_better) sizes[axis] = found->shape()[axis];
    }
    if (sizes == declared.shape().dims()) continue;
    const Type sharper(declared.dtype(), std::move(sizes));
    editor.retype(output, &sharper);
    has_changed = true;
  }
  return has_changed ? std::optional(Model(std::move(editor).commit())) : std::nullopt;
}

}  // namespace onnxdet::inline v1::detail
