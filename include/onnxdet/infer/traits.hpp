// What code outside the shape rules needs to know about particular operators.
//
// Traits stand beside an operator's rule, in its family's table, so that no other code compares operators' names. The
// defaults suit most operators.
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

struct Traits {
  // What it computes

  /// Each element of its one output depends only on the elements at the same place in its broadcast inputs.
  bool elementwise = false;
  /// Equal inputs may give different results, so its nodes can be neither folded nor merged.
  bool random = false;

  // How a typed call becomes a node

  /// Where a single number can only mean a list of one, besides the inputs that ONNX calls `axes`, `shape` and so on.
  InputSet list_inputs{};
  /// Where a literal with no partner of its type variable takes the type of the first value among the operands,
  InputSet follows_any_operand{};
  /// and where it does so only if that type is a floating one.
  InputSet follows_float_operand{};
  InputTypedBy typed_by_attribute{};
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
  /// Input 0 decides whether `then_branch` or `else_branch` runs.
  bool branches = false;
  /// The inputs of its body that are scalars, but that a runtime gives the shape `[1]` if they are declared so.
  InputSet body_counters{};
  /// onnx's checker does not infer its shapes.
  bool beyond_checker = false;
  /// The inputs that become members of the sequence that it returns.
  InputSet sequence_members{};
  /// Its rule assumes that a window fits in the input, or that a float holds a scaled size. So it may be wrong about a
  /// symbolic size that differs from the input's.
  bool assumes_sizes = false;
  /// The inputs whose data onnx's own inference reads, which it cannot do in an external file.
  InputSet size_inputs{};
};

}  // namespace onnxdet::inline v1::detail
