// What a rewrite sees of the model, and the few edits that it can make.
//
// Every edit keeps the meaning of each value, so what is known of a value stays true. What an edit leaves unread is
// erased at once, so a count of readers is always right. New nodes wait in a list, for the caller to infer and place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/simplify/knowledge.hpp"
#include "onnxdet/simplify/operation.hpp"
#include "onnxdet/transform/in_place_emitter.hpp"

namespace onnxdet::inline v1::detail {

/// For the main graph or one function, with its subgraphs.
class Rewriter final : public InPlaceEmitter {
 public:
  ONNXDET_API Rewriter(ModelEditor& model_editor, Knowledge& knowledge, GraphId root, int default_opset,
                       const Target& target);

  Knowledge& known;

  // Where it is

  void enter(GraphId graph) { open_graphs_.push_back(graph); }
  void leave() { open_graphs_.pop_back(); }
  GraphId graph() const { return open_graphs_.back(); }
  /// Whether the value still exists, in this graph or one around it.
  ONNXDET_API bool is_visible(ValueId value) const;
  /// The sweep has passed the node, so it comes before the present one.
  void place(NodeId node) { placed_.insert(node); }
  bool is_placed(NodeId node) const { return placed_.contains(node); }

  // Reading

  /// Nothing for a node that is unknown or faulty, calls a function, refers to a function's attribute, or stands
  /// between a DequantizeLinear and a QuantizeLinear.
  ONNXDET_API std::optional<Operation> operation(NodeId node) const;
  /// The node that computes `value`, if it is an operation and, where a name is given, of that operator.
  ONNXDET_API std::optional<Operation> producer_of(ValueId value, std::string_view name = {}) const;
  /// Whether exactly one input of one node reads the value, so that it goes when that changes.
  bool is_read_once(ValueId value) const { return editor.use_count(value) == 1 && !editor.is_output(value); }
  /// Whether a Gemm transposes the value. onnxruntime's `quantize_dynamic` would do so in place if it were a weight,
  /// and so spoil it for any other reader.
  ONNXDET_API bool needs_own_weight(ValueId value) const;
  /// A list that is an attribute in old opsets and an input in new ones. Empty if the node has neither, and nothing if
  /// it is not constant.
  ONNXDET_API std::optional<Integers> list(const Operation& node, std::string_view attribute, std::size_t input) const;
  /// Those that its `AxisOperand` names, as `list` gives them.
  ONNXDET_API std::optional<Integers> axes_of(const Operation& node) const;
  /// The axes of a Transpose. Nothing if they are not known.
  ONNXDET_API std::optional<Integers> permutation(const Operation& transpose) const;

  /// Whether a new node of this operator may take a first input of this type. Null is any tensor.
  ONNXDET_API bool can_add(std::string_view name, const Type* input) const;
  bool can_add_on_sizes(std::string_view name) const {
    const Type sizes(DataType::Int64, Shape::unranked());
    return can_add(name, &sizes);
  }
  /// Whether the operator has this attribute at the model's opset.
  ONNXDET_API bool has_attribute(std::string_view name, std::string_view attribute) const;
  /// Whether `define_constant` can be given this value, or a new one if it is `none`.
  ONNXDET_API bool can_hold(DataType dtype, ValueId value = ValueId::none) const;
  /// Whether that makes an initializer, and not a Constant node.
  ONNXDET_API bool holds_as_initializer(ValueId value = ValueId::none) const;

  // Editing. What is new is named after `origin`.

  ONNXDET_API ValueId add_constant(const Tensor& tensor, ValueId origin, std::string_view role) override;
  ValueId add_list(const Integers& numbers, ValueId origin, std::string_view role) {
    return add_constant(Tensor::of(numbers), origin, role);
  }
  ONNXDET_API NodeId add_node(const Call& call, const std::vector<ValueId>& outputs);
  /// The value has no definition at present.
  ONNXDET_API void define_constant(ValueId value, const Tensor& tensor);
  /// Takes a node from a subgraph into this graph.
  ONNXDET_API void adopt(NodeId node);

  /// Gives the copy a list as `list` reads it, in the form of the node's version.
  ONNXDET_API void set_list(Operation& node, std::string_view attribute, std::size_t input, const Integers& numbers);
  /// Writes the changed inputs and attributes back to the node.
  void update(const Operation& node) { become(node.id, node); }
  /// Like `write`, and erases what only the node's old form read.
  ONNXDET_API void become(NodeId node, const Call& call);
  /// The readers of the node's first output read `replacement`, and its others are unread. Where both values must keep
  /// their names, the node becomes an Identity. Returns whether anything changed.
  ONNXDET_API bool bypass(const Operation& node, ValueId replacement);
  /// Whether `editor.replace` does without an Identity, and without harm.
  ONNXDET_API bool can_replace(ValueId value, ValueId replacement) const;
  /// Erases the node, calls `redefine` to give its outputs new definitions, and then erases what only it read.
  template <class Redefine>
  void dissolve(const Operation& node, Redefine redefine) {
    editor.erase(node.id);
    redefine();
    for (const ValueId input : node.inputs) editor.erase_if_unused(input);
  }

  /// Each after those that it reads.
  std::vector<NodeId> take_new_nodes() { return std::exchange(new_nodes_, {}); }
  std::vector<ValueId> take_new_initializers() { return std::exchange(new_initializers_, {}); }
  /// Those that have left their subgraph.
  HashSet<NodeId> adopted_nodes;
  HashSet<ValueId> adopted_values;

 private:
  InputFacts facts_of(ValueId value) override { return known.facts(value); }
  ONNXDET_API bool is_in_quantized_group(NodeId node) const;

  GraphId root_;
  Target target_;
  std::vector<GraphId> open_graphs_;
  HashSet<NodeId> placed_;
  std::vector<NodeId> new_nodes_;
  std::vector<ValueId> new_initializers_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/rewriter.ipp"
#endif
