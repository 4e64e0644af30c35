#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/simplify/rewriter.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API Rewriter::Rewriter(ModelEditor& model_editor, Knowledge& knowledge, GraphId root, int default_opset,
                               const Target& target)
    : InPlaceEmitter(model_editor, default_opset), known(knowledge), root_(root), target_(target) {}

ONNXDET_API bool Rewriter::is_visible(ValueId value) const {
  const ValueData& data = model.values[value];
  return data.kind != ValueKind::Unproduced && has_item(open_graphs_, data.graph);
}

// Reading

ONNXDET_API std::optional<Operation> Rewriter::operation(NodeId node) const {
  const auto checked = known.checked(node);
  const auto is_reference = [](const Attribute& attribute) { return attribute.is_reference(); };
  if (checked.definition == nullptr || any_of(model.attributes_of(node), is_reference)) return std::nullopt;
  if (is_in_quantized_group(node)) return std::nullopt;
  return Operation(model, node, *checked.definition, *checked.signature);
}

/// A runtime makes one integer kernel of the node, the DequantizeLinear before it and the QuantizeLinear after it.
ONNXDET_API bool Rewriter::is_in_quantized_group(NodeId node) const {
  const auto is_dequantized = [&](ValueId input) {
    return input != ValueId::none && producer_in(model, input).name == "DequantizeLinear";
  };
  const auto quantizes = [&](Use use) { return is_operator(model.operator_of(use.node), "", "QuantizeLinear"); };
  const auto is_quantized = [&](ValueId output) {
    return output != ValueId::none && any_of(editor.uses_of(output), quantizes);
  };
  return any_of(model.inputs_of(node), is_dequantized) && !is_operator(model.operator_of(node), "", "Identity") &&
         any_of(model.outputs_of(node), is_quantized);
}

ONNXDET_API bool Rewriter::needs_own_weight(ValueId value) const {
  return any_of(editor.uses_of(value), [&](Use use) {
    if (use.index != 1 || !is_operator(model.operator_of(use.node), "", "Gemm")) return false;
    const Attribute* flag = find_attribute(model.attributes_of(use.node), "transB");
    return flag != nullptr && flag->kind() == AttributeKind::Int && flag->as_int() != 0;
  });
}

ONNXDET_API std::optional<Operation> Rewriter::producer_of(ValueId value, std::string_view name) const {
  if (value == ValueId::none || model.values[value].kind != ValueKind::NodeOutput) return std::nullopt;
  const NodeId node = model.values[value].producer;
  if (name.empty()) return operation(node);
  std::optional<Operation> found = is_operator(model.operator_of(node), "", name) ? operation(node) : std::nullopt;
  return found && found->name == name ? found : std::nullopt;
}

ONNXDET_API std::optional<Integers> Rewriter::list(const Operation& node, std::string_view attribute,
                                                   std::size_t input) const {
  if (node.has_input(input)) return known.integers(node.input(input));
  const Attribute* given = node.attribute(attribute);
  return given != nullptr ? Integers(given->as_ints().begin(), given->as_ints().end()) : Integers();
}

ONNXDET_API std::optional<Integers> Rewriter::axes_of(const Operation& node) const {
  const AxisOperand& axes = node.traits->axes;
  if (axes.kind == AxisOperand::None) return std::nullopt;
  return axes.kind == AxisOperand::List ? list(node, "axes", axes.input) : Integers{node.int_attribute("axis")};
}

ONNXDET_API std::optional<Integers> Rewriter::permutation(const Operation& transpose) const {
  const Attribute* given = transpose.attribute("perm");
  if (given != nullptr && !given->as_ints().empty()) {
    // The rule has not seen them if the input is untyped.
    Integers axes(given->as_ints().begin(), given->as_ints().end());
    if (axes.size() > limits::rank) return std::nullopt;
    const bool is_valid = std::is_permutation(axes.begin(), axes.end(), first_integers(axes.size()).begin());
    return is_valid ? std::optional(std::move(axes)) : std::nullopt;
  }
  const Shape* input = known.shape(transpose.input());
  if (input == nullptr) return std::nullopt;
  Integers reversed = first_integers(input->rank());
  std::reverse(reversed.begin(), reversed.end());
  return reversed;
}

ONNXDET_API bool Rewriter::can_add(std::string_view name, const Type* input) const {
  const Signature* signature = find_standard(name)->signature_at(default_opset());
  if (signature == nullptr) return false;
  if (input != nullptr) {
    const DataType dtype = innermost(*input).dtype();
    if (!signature->inputs.front().types.contains(*input)) return false;
    if (!is_plain_number(dtype) && dtype != DataType::String) return false;
  }
  if (!target_) return true;
  // With an untyped input among them, the target looks only for a kernel.
  const InputFacts inputs[] = {{.type = input, .untyped = input == nullptr}, {.untyped = true}};
  IdleHost host;
  NodeFacts facts{*signature, inputs, {}, {}, host, default_opset()};
  return target_.rules().takes({"", name, default_opset(), &facts});
}

ONNXDET_API bool Rewriter::has_attribute(std::string_view name, std::string_view attribute) const {
  const Signature* signature = find_standard(name)->signature_at(default_opset());
  return signature != nullptr && signature->attribute(attribute) != nullptr;
}

/// A function has no initializers, and below IR 4 one would be another input of its subgraph. Some runtimes want a node
/// behind each output.
ONNXDET_API bool Rewriter::holds_as_initializer(ValueId value) const {
  return root_ == model.main && (graph() == model.main || model.ir_version >= ir_with_plain_weights) &&
         (value == ValueId::none || !editor.is_output(value));
}

ONNXDET_API bool Rewriter::can_hold(DataType dtype, ValueId value) const {
  if (holds_as_initializer(value)) return true;
  const Signature* constant = find_standard("Constant")->signature_at(default_opset());
  return constant != nullptr && constant->outputs.front().types.contains({dtype, {}});
}

// Editing

ONNXDET_API ValueId Rewriter::add_constant(const Tensor& tensor, ValueId origin, std::string_view role) {
  const ValueId value = add_value(origin, role);
  define_constant(value, tensor);
  return value;
}

ONNXDET_API NodeId Rewriter::add_node(const Call& call, const std::vector<ValueId>& outputs) {
  return new_nodes_.emplace_back(
      editor.add_node(graph(), editor.intern_operator("", call.name), call.inputs, outputs, call.attributes));
}

ONNXDET_API void Rewriter::define_constant(ValueId value, const Tensor& tensor) {
  const Tensor data = with_unmodelled_fields(tensor, {});  // Such as the name that it had in a Constant node.
  if (!holds_as_initializer(value)) {
    add_node({"Constant", {}, {{"value", data}}}, {value});
    return;
  }
  editor.define_as_constant(value, graph(), data);
  known.reread(value);
  new_initializers_.push_back(value);
}

ONNXDET_API void Rewriter::adopt(NodeId node) {
  editor.move(node, graph());
  new_nodes_.push_back(node);
  adopted_nodes.insert(node);
  for (const ValueId output : model.outputs_of(node)) adopted_values.insert(output);
}

ONNXDET_API void Rewriter::set_list(Operation& node, std::string_view attribute, std::size_t input,
                                    const Integers& numbers) {
  if (node.signature->attribute(attribute) != nullptr) return node.set({attribute, numbers});
  node.inputs.resize(std::max(node.inputs.size(), input + 1), ValueId::none);
  node.inputs[input] = add_list(numbers, node.output(), attribute);
}

ONNXDET_API void Rewriter::become(NodeId node, const Call& call) {
  const std::vector<ValueId> before(model.inputs_of(node).begin(), model.inputs_of(node).end());
  write(node, call);
  for (const ValueId input : before) editor.erase_if_unused(input);
}

ONNXDET_API bool Rewriter::can_replace(ValueId value, ValueId replacement) const {
  if (!editor.is_output(value)) return true;
  if (editor.needs_copy(value, replacement)) return false;
  // The output takes over the other readers of its replacement, and a runtime would believe its declaration for them.
  if (editor.use_count(replacement) > 1 && known.judge_claim(value) != ShapeClaim::Confirmed) return false;
  // onnxruntime fuses a Transpose into a product even if it is an output, and then cannot load the model.
  if (!producer_of(replacement, "Transpose")) return true;
  const FlatArray<Use> uses = editor.uses_of(replacement);
  return !any_of(uses, [&](Use use) {
    return is_operator(model.operator_of(use.node), "", "Gemm") ||
           is_operator(model.operator_of(use.node), "", "MatMul");
  });
}

ONNXDET_API bool Rewriter::bypass(const Operation& node, ValueId replacement) {
  if (can_replace(node.output(), replacement)) {
    editor.erase_if_unused(editor.replace(node.output(), replacement));
    return true;
  }
  if (node.name == "Identity" || !can_add("Identity", known.type(replacement))) return false;
  for (std::size_t i = node.outputs.size(); i-- > 1;) {
    if (i < model.outputs_of(node.id).size()) editor.drop_output(node.id, i);
  }
  become(node.id, {"Identity", {replacement}});
  return true;
}

}  // namespace onnxdet::inline v1::detail
