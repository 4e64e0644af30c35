#pragma once

#include <algorithm>
#include <initializer_list>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/numbers/input_uses.hpp"

namespace onnxdet::inline v1::detail {
namespace input_uses {

inline constexpr std::int64_t safe_bound = 2;

/// An operand that indexes another.
struct IndexSlot {
  std::string_view op;
  std::size_t slot;
  std::size_t table;
  std::int64_t axis;  ///< Unless the node has an attribute of this name.
};

inline constexpr IndexSlot index_slots[] = {
    {"ArrayFeatureExtractor", 1, 0, -1}, {"Gather", 1, 0, 0},
    {"GatherElements", 1, 0, 0},         {"NegativeLogLikelihoodLoss", 1, 0, 1},
    {"RotaryEmbedding", 3, 1, 0},        {"Scatter", 1, 0, 0},
    {"ScatterElements", 1, 0, 0},        {"SoftmaxCrossEntropyLoss", 1, 0, 1},
};

inline bool is_any(const NodeView& node, std::initializer_list<std::string_view> ops) {
  return any_of(ops, [&](std::string_view op) { return node.is(op); });
}

inline bool only_moves(const NodeView& node, std::size_t slot) {
  if (is_any(node, {"Concat"})) return true;
  return slot == 0 &&
         is_any(node, {"ArrayFeatureExtractor", "Cast", "CastLike", "Expand", "Flatten", "Gather", "Identity",
                       "Reshape", "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"});
}

inline bool is_arithmetic(const NodeView& node) {
  const OperatorDefinition* definition = node.is(node.op()) ? find_standard(node.op()) : nullptr;
  return (definition != nullptr && definition->traits.elementwise) ||
         is_any(node, {"MatMul", "MatMulInteger", "ConvInteger", "DequantizeLinear"});
}

class Follower {
 public:
  explicit Follower(const KnownTypes& types) : types_(types) {}

  InputUses follow(const ValueView& input) && {
    visit(input, true);
    while (!pending_.empty()) {
      const auto [value, is_unchanged] = pending_.back();
      pending_.pop_back();
      for (const NodeView& node : value.users()) {
        for (std::size_t slot = 0; slot < node.input_count(); ++slot) {
          if (node.has_input(slot) && node.input(slot) == value) note_use(node, slot, is_unchanged);
        }
      }
    }
    return std::move(uses_);
  }

 private:
  void visit(const ValueView& value, bool is_unchanged) {
    const Type* type = types_[id_of(value)];
    const bool is_a_number_now =
        type != nullptr && type->is_tensor() && (is_floating(type->dtype()) || type->dtype() == DataType::Bool);
    if (!is_a_number_now && seen_.insert({id_of(value), is_unchanged})) pending_.emplace_back(value, is_unchanged);
  }

  void note_use(const NodeView& node, std::size_t slot, bool is_unchanged) {
    if (is_any(node, {"Shape", "Size"})) return;
    if (slot == 1 && is_any(node, {"Div", "Mod"})) uses_.is_divisor = true;
    if (const bool moves = only_moves(node, slot); moves || is_arithmetic(node)) {
      for (const ValueView& output : node.outputs()) visit(output, is_unchanged && moves);
      return;
    }
    for (const char* name : {"cats_strings", "keys_strings", "pool_strings"}) {
      const Attribute* words = node.attribute(name);
      if (words == nullptr || words->kind() != AttributeKind::Strings || !uses_.words.empty()) continue;
      uses_.words.assign(words->as_strings().begin(), words->as_strings().end());
    }
    // A runtime's own operators may read past their buffers if a length is wrong.
    const std::optional<std::int64_t> size = node.is(node.op()) ? table_size(node, slot) : safe_bound;
    if (size) uses_.table_size = std::min(*size, uses_.table_size.value_or(*size));
    const std::int64_t bound = is_unchanged ? size.value_or(safe_bound) : safe_bound;
    uses_.bound = std::min(bound, uses_.bound.value_or(bound));
  }

  std::optional<std::int64_t> table_size(const NodeView& node, std::size_t slot) const {
    for (const IndexSlot& row : index_slots) {
      if (row.slot != slot || !node.is(row.op) || !node.has_input(row.table)) continue;
      const Type* table = types_[id_of(node.input(row.table))];
      if (table == nullptr || !table->is_tensor() || !table->shape().is_ranked()) break;
      const Attribute* stated = node.attribute("axis");
      const std::int64_t axis = stated != nullptr && stated->kind() == AttributeKind::Int ? stated->as_int() : row.axis;
      const auto rank = static_cast<std::int64_t>(table->shape().rank());
      if (axis >= -rank && axis < rank && table->shape()[axis].is_static()) return table->shape()[axis].size();
    }
    return std::nullopt;
  }

  const KnownTypes& types_;
  HashSet<CompoundKey<ValueId, bool>> seen_;
  std::vector<std::pair<ValueView, bool>> pending_;
  InputUses uses_;
};

}  // namespace input_uses

ONNXDET_API InputUses uses_of_input(const ValueView& input, const KnownTypes& types) {
  return input_uses::Follower(types).follow(input);
}

}  // namespace onnxdet::inline v1::detail
