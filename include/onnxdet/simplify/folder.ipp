#pragma once

#include <utility>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/simplify/folder.hpp"

namespace onnxdet::inline v1::detail {
namespace folding {

/// A lazy result that rests on more folds is computed at once, so that reading it takes bounded time and stack.
inline constexpr std::size_t most_lazy_steps = 16;
/// A weight with more readers than this is not taken to be shared out among them.
inline constexpr std::size_t most_sharers = 64;

/// A string counts as one byte. Nothing unless it is a tensor of fixed and sane sizes.
inline std::optional<std::uint64_t> bytes_of(const Type* type) {
  if (type == nullptr || !type->is_tensor() || !type->shape().is_static()) return std::nullopt;
  Dim bound = 1;
  for (const Dim& size : type->shape()) bound = bound * maximum(size, 1);
  if (!bound.is_static() || bound.size() > std::int64_t{1} << 48) return std::nullopt;
  return raw_size(type->dtype() == DataType::String ? DataType::UInt8 : type->dtype(), type->shape());
}

}  // namespace folding

ONNXDET_API Folder::Folder(Rewriter& rewriter) : rewriter_(rewriter) {
  for (const std::span<const EvaluatorRow> table : {moving_evaluators(), computing_evaluators()}) {
    for (const EvaluatorRow& row : table) evaluators_.insert(row.op, row.evaluate);
  }
}

ONNXDET_API bool Folder::substitute(const Operation& node, std::span<const Tensor> results) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!rewriter_.can_hold(results[i].dtype(), node.output(i))) return false;
    // A Constant node's data cannot go to a data file.
    const bool is_large = results[i].element_count() > most_eager_elements;
    if (is_large && !rewriter_.holds_as_initializer(node.output(i))) return false;
  }
  rewriter_.dissolve(node, [&] {
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (rewriter_.editor.is_used(node.output(i))) rewriter_.define_constant(node.output(i), results[i]);
    }
  });
  return true;
}

/// Below IR 4 an initializer is also listed among the inputs, so a Constant node is the plainer form.
ONNXDET_API bool Folder::make_initializer(const Operation& node) {
  if (node.name != "Constant" || rewriter_.model.ir_version < ir_with_plain_weights) return false;
  const std::optional<Tensor> tensor = constant_of(rewriter_.model, node.id);
  return tensor && rewriter_.holds_as_initializer(node.output()) && substitute(node, {&*tensor, 1});
}

ONNXDET_API bool Folder::take_known(const Operation& node) {
  if (node.name.empty() || node.name == "Constant" || node.outputs.size() != 1) return false;
  const std::optional<Tensor> tensor = rewriter_.known.constant(node.output());
  return tensor && tensor->byte_count() <= most_added_bytes && substitute(node, {&*tensor, 1});
}

ONNXDET_API bool Folder::mend_range(NodeId node) {
  const ModelData& model = rewriter_.model;
  if (!is_operator(model.operator_of(node), "", "Range")) return false;
  std::vector<ValueId> inputs(model.inputs_of(node).begin(), model.inputs_of(node).end());
  bool is_mended = false;
  for (ValueId& input : inputs) {
    const std::optional<Tensor> bound = rewriter_.known.constant(input);
    if (!bound || bound->shape() != Shape{1} || !rewriter_.can_hold(bound->dtype())) continue;
    input = rewriter_.add_constant(bound->reshape({}), input, "scalar");
    is_mended = true;
  }
  const std::span<const Attribute> attributes = model.attributes_of(node);
  if (is_mended) rewriter_.become(node, {}, inputs, {attributes.begin(), attributes.end()});
  return is_mended;
}

/// What the file loses with the node. Readers of one operator that can all be folded, such as the Slices that take a
/// weight apart, each count their share.
ONNXDET_API std::uint64_t Folder::freed_bytes(const Operation& node,
                                              std::span<const std::optional<Tensor>> inputs) const {
  const ModelData& model = rewriter_.model;
  const auto is_alike = [&](Use use) {
    const std::span<const ValueId> read = model.inputs_of(use.node);
    const auto is_fixed = [&](ValueId input) { return input == ValueId::none || rewriter_.known.constant(input); };
    return use.node == node.id ||
           (node.name == "Slice" && model.nodes[use.node].op == model.nodes[node.id].op && all_of(read, is_fixed));
  };
  std::uint64_t freed = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Tensor>& input = inputs[i];
    if (!input || rewriter_.editor.is_output(node.input(i))) continue;
    if (rewriter_.editor.use_count(node.input(i)) > folding::most_sharers) continue;
    const FlatArray<Use> uses = rewriter_.editor.uses_of(node.input(i));
    if (all_of(uses, is_alike)) freed += input->byte_count() / uses.size();
  }
  return freed;
}

ONNXDET_API bool Folder::fold(const Operation& node) {
  const Evaluator* evaluate = evaluators_.find(node.name);
  if (evaluate == nullptr) return false;
  std::vector<std::optional<Tensor>> inputs;
  std::size_t steps = 1;
  for (const ValueId input : node.inputs) {
    inputs.push_back(rewriter_.known.constant(input));
    if (input != ValueId::none && !inputs.back()) return false;
    if (const std::size_t* earlier = steps_.find(input)) steps += *earlier;
  }

  std::uint64_t room = freed_bytes(node, inputs) + most_added_bytes;
  std::vector<Type> types;
  std::uint64_t least = 0;
  for (const ValueId output : node.outputs) {
    const std::optional<std::uint64_t> bytes = folding::bytes_of(rewriter_.known.type(output));
    if (!bytes || (least += *bytes) > room) return false;
    types.push_back(*rewriter_.known.type(output));
  }
  std::vector<Tensor> results = (*evaluate)({node, inputs, types});
  if (results.empty()) return false;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].type() != types[i] || results[i].byte_count() > room) return false;
    room -= results[i].byte_count();
    if (results[i].dtype() == DataType::String || resident_bytes(results[i]) != nullptr) continue;
    if (steps > folding::most_lazy_steps) {
      results[i] = TensorData::resident(results[i]);
    } else {
      steps_[node.output(i)] = steps;
    }
  }
  return substitute(node, results);
}

}  // namespace onnxdet::inline v1::detail
