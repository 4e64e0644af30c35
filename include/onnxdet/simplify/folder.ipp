#pragma once

#include <utility>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/simplify/folder.hpp"

namespace onnxdet::inline v1::detail {
namespace folding {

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

/// Whether the results may be so large that even computing them, to see if they fit, costs too much. Only strings can
/// be larger than their type says.
inline bool may_repeat_long_strings(const Evaluation& e, std::uint64_t room) {
  constexpr std::uint64_t affordable = std::uint64_t{1} << 20U;
  if (e.dtype() != DataType::String) return false;
  std::uint64_t longest = 0;
  std::uint64_t given = 0;
  for (const std::optional<Tensor>& input : e.inputs) {
    if (!input || input->dtype() != DataType::String) continue;
    given += input->element_count();
    for (const std::string& item : input->strings()) longest = std::max<std::uint64_t>(longest, item.size());
  }
  return (!e.node.traits->rearranges || e.count() > given) && longest > 0 &&
         e.count() > (2 * room + affordable) / longest;
}

/// What a float16 result loses against the same computation in float.
enum class Loss : std::uint8_t { None, Rounding, Range };

inline Loss loss_of(Evaluator evaluate, const Evaluation& e) {
  const auto is_half = [](const std::optional<Tensor>& input) { return input && input->dtype() == DataType::Float16; };
  if (!is_among(e.node.name, "Add Div Mul Reciprocal Sqrt Sub") || !all_of(e.inputs, is_half) ||
      e.count() > most_eager_elements)
    return Loss::None;
  std::vector<std::optional<Tensor>> inputs;
  for (const std::optional<Tensor>& input : e.inputs) inputs.emplace_back(input.value().cast(DataType::Float));
  const Type type(DataType::Float, e.shape());
  Loss loss = Loss::None;
  for (const Tensor& wide : evaluate({e.node, inputs, {&type, 1}})) {
    for (const std::uint64_t bits : element_bits(wide)) {
      const Encoded half = encode(decode(DataType::Float, bits), DataType::Float16);
      const bool is_subnormal = (half.bits & 0x7C00U) == 0;
      // A few of a weight's elements may well be next to zero, and then they hardly count.
      if (half.fit == Fit::Overflow || (half.fit != Fit::Exact && is_subnormal && is_small(e.shape())))
        return Loss::Range;
      if (half.fit != Fit::Exact) loss = Loss::Rounding;
    }
  }
  return loss;
}

}  // namespace folding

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
  if (is_mended) rewriter_.become(node, {{}, inputs, {attributes.begin(), attributes.end()}});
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

/// Whether the next steps on a few numbers can turn their rounding into more than that, as a Floor or a Sub does.
ONNXDET_API bool Folder::may_amplify_rounding(ValueId value) const {
  const ModelData& model = rewriter_.model;
  const auto is_few = [&](ValueId result) {
    return rewriter_.known.shape(result) != nullptr && is_small(*rewriter_.known.shape(result));
  };
  std::vector<ValueId> reached{value};
  for (std::size_t i = 0; i < reached.size() && i < folding::most_sharers; ++i) {
    if (rewriter_.editor.use_count(reached[i]) > folding::most_sharers) return true;
    for (const Use use : rewriter_.editor.uses_of(reached[i])) {
      const std::span<const ValueId> outputs = model.outputs_of(use.node);
      if (outputs.empty() || !is_few(outputs[0])) continue;
      const bool stays_float = is_floating(rewriter_.known.dtype(outputs[0]).value_or(DataType::Bool));
      if (!stays_float ||
          is_among(model.operator_of(use.node).name, "Add Ceil Cos Exp Floor Mod Pow Range Round Sin Sub Tan"))
        return true;
      reached.push_back(outputs[0]);
    }
  }
  return false;
}

ONNXDET_API bool Folder::fold(const Operation& node) {
  const Evaluator evaluate = evaluator_of(node.name);
  if (evaluate == nullptr) return false;
  if (rewriter_.editor.use_count(node.output()) > 1 && rewriter_.needs_own_weight(node.output())) return false;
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
  const Evaluation evaluation{node, inputs, types, steps > 1};
  if (folding::may_repeat_long_strings(evaluation, room)) return false;
  // A runtime may compute a stretch of float16 nodes in float, and models have come to rely on that.
  const folding::Loss loss = folding::loss_of(evaluate, evaluation);
  const auto is_read = [&] {
    return any_of(rewriter_.editor.uses_of(node.output()),
                  [&](Use use) { return rewriter_.known.checked(use.node).definition != nullptr; });
  };
  if ((loss == folding::Loss::Range && is_read()) ||
      (loss == folding::Loss::Rounding && may_amplify_rounding(node.output())))
    return false;
  std::vector<Tensor> results = evaluate(evaluation);
  if (results.empty()) return false;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].type() != types[i] || results[i].byte_count() > room) return false;
    room -= results[i].byte_count();
    if (results[i].dtype() == DataType::String || resident_bytes(results[i]) != nullptr) continue;
    if (steps > most_lazy_steps) {
      results[i] = TensorData::resident(results[i]);
    } else {
      steps_[node.output(i)] = steps;
    }
  }
  return substitute(node, results);
}

}  // namespace onnxdet::inline v1::detail
