// What code outside the shape rules needs to know about particular operators.
//
// Traits stand beside an operator's rule, in its family's table, so that other code needs no list of operators that
// have a property. Code that is about one operator, such as a rewrite of Reshape, still names it, and so do the tables
// of a runtime's bugs and kernels. The defaults suit most operators.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// Some of an operator's inputs, by position.
class InputSet {
 public:
  constexpr InputSet() = default;
  constexpr InputSet(std::initializer_list<unsigned> positions) {
    for (const unsigned position : positions) bits_ |= 1U << position;
  }
  static constexpr InputSet all() {
    InputSet set;
    set.bits_ = ~0U;
    return set;
  }

  constexpr bool contains(std::size_t position) const { return ((bits_ >> (position < 31 ? position : 31)) & 1U) != 0; }

 private:
  std::uint32_t bits_ = 0;  ///< The last bit stands for all later inputs too.
};

/// A node whose outputs are yet to be decided. It has not been checked against its signature.
struct NodeOutline {
  const ModelData& model;
  std::span<const ValueId> inputs;
  std::span<const Attribute> attributes;
  int opset = 0;  ///< Of the operator's domain.
  std::optional<std::size_t> requested_outputs{};

  bool has_input(std::size_t index) const { return index < inputs.size() && inputs[index] != ValueId::none; }
  const Attribute* attribute(std::string_view name) const { return find_attribute(attributes, name); }
};

/// An input whose element type an int attribute names.
struct InputTypedBy {
  std::size_t input = 0;
  std::string_view attribute{};
};

/// What a shape rule takes for granted, because every run that makes sense bears it out. So the rule may be wrong about
/// a symbolic size that differs from the input's.
enum class Assumption : std::uint8_t {
  Nothing,
  WindowFits,      ///< In the axes after the batch and the channels.
  FrameFits,       ///< In any axis after the batch.
  FloatHoldsSize,  ///< Unless input 3 gives the sizes.
};

/// Where a node says which axes it works along. It treats all the others alike.
struct AxisOperand {
  enum Kind : std::uint8_t { None, Single, List };

  Kind kind = None;       ///< The attribute `axis`, or the list `axes`.
  std::size_t input = 0;  ///< Of the list, in the versions in which that is no attribute.
};

struct Traits {
  // What it computes

  /// Each element of its one output depends only on the elements at the same place in its broadcast inputs.
  bool elementwise = false;
  /// Equal inputs may give different results, so its nodes can be neither folded nor merged.
  bool random = false;
  /// Its two inputs may change places, and no bit of the result changes.
  bool commutative = false;
  /// Its outputs hold elements of its inputs, and none more often than it was given.
  bool rearranges = false;
  /// It rearranges, and the elements stay in their order.
  bool only_reshapes = false;
  /// It reads the shape of its input, and no element.
  bool reads_only_shape = false;
  AxisOperand axes{};
  /// Those axes get the size 1, or go unless it has `keepdims`.
  bool reduces = false;
  /// It adds or multiplies along those axes, so with floats the order of the terms matters.
  bool accumulates = false;

  // How a typed call becomes a node

  /// Where a single number can only mean a list of one, besides the inputs that ONNX calls `axes`, `shape` and so on.
  InputSet list_inputs{};
  /// Where a literal with no partner of its type variable takes the type of the first value among the operands,
  InputSet follows_any_operand{};
  /// and where it does so only if that type is a floating one.
  InputSet follows_float_operand{};
  InputTypedBy typed_by_attribute{};
  /// Input 0 chooses among the others as the model runs, so a single C++ `bool` there is a mistake.
  bool chooses = false;
  /// Absent inputs at the end of the list keep their slots.
  bool keeps_absent_inputs = false;
  /// A 0 in input 1 copies a size of input 0, unless the node has `allowzero`.
  bool zero_copies_size = false;
  /// Brings a call's attributes, which are sorted by name and must stay so, into the form that a node needs.
  void (*complete_attributes)(std::vector<Attribute>& attributes) = nullptr;

  // Its outputs

  /// How many a call has, if not just those that the signature requires.
  std::int64_t (*output_count)(const NodeOutline& node) = nullptr;
  /// Why the node cannot have an optional output, nor any after it. Empty if it can.
  std::string_view (*why_no_output)(const NodeOutline& node, std::size_t output) = nullptr;
  /// Whether an optional output must stay in the node although nothing reads it.
  bool (*needs_output)(const NodeOutline& node, std::size_t output) = nullptr;

  // How a whole model is inferred

  /// Its runtime passes over attributes that it does not know, so they draw only an objection.
  bool ignores_other_attributes = false;
  /// It only runs its subgraphs, so a transform may change them.
  bool plain_subgraphs = false;
  /// Input 0 decides whether `then_branch` or `else_branch` runs.
  bool branches = false;
  /// The inputs of its body that are scalars, but that a runtime gives the shape `[1]` if they are declared so.
  InputSet body_counters{};
  /// onnx's checker does not infer its shapes.
  bool beyond_checker = false;
  /// The inputs that become members of the sequence that it returns.
  InputSet sequence_members{};
  /// A rule that borrows this one inherits it.
  Assumption assumes = Assumption::Nothing;
  /// The inputs whose data onnx's own inference reads, which it cannot do in an external file.
  InputSet size_inputs{};
};

}  // namespace onnxdet::inline v1::detail
