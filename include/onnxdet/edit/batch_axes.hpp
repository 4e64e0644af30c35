// Where the batch is in each value, and the nodes that carry its size to where it is needed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/values.hpp"
#include "onnxdet/transform/node_writer.hpp"
#include "onnxdet/transform/typed_editor.hpp"

namespace onnxdet::inline v1::detail {

class BatchAxes {
 public:
  BatchAxes(TypedEditor& typed_editor, ValueId first_input)
      : typed(typed_editor), old_size(typed.shape(first_input)->dims().front().size()), input_(first_input) {}

  TypedEditor& typed;
  const std::int64_t old_size;
  /// Whether a Transpose leaves the batch in front where it shares the first axis with another size.
  bool stays_in_front = false;
  /// Only values that depend on the rows of an input are here.
  HashMap<ValueId, std::size_t> axes;

  /// A list of `length` ones, with the new batch size at `position`.
  ValueId factors(std::size_t length, std::size_t position) {
    return factors_.find_or_add({length, position}, [&] {
      const NodeWriter writer(typed.editor, input_);
      if (size_ == ValueId::none)
        size_ = writer.node("Gather",
                            {writer.node("Shape", {input_}), writer.constant("axis", Tensor::of<std::int64_t>({0}))});
      std::vector<ValueId> parts{size_};
      if (position > 0) parts.insert(parts.begin(), writer.constant("ones", Tensor::of(Integers(position, 1))));
      if (position + 1 < length)
        parts.push_back(writer.constant("ones", Tensor::of(Integers(length - position - 1, 1))));
      return parts.size() == 1 ? size_ : writer.node("Concat", parts, {{"axis", 0}});
    });
  }

  /// A list of old sizes, with the new batch in place of the old one at `position`.
  ValueId with_new_batch(const NodeWriter& writer, ValueId sizes, std::size_t length, std::size_t position) {
    return writer.node("Mul",
                       {old_size == 1 ? sizes : writer.node("Div", {sizes, old_factors(writer, length, position)}),
                        factors(length, position)});
  }

  /// The other way round.
  ValueId with_old_batch(const NodeWriter& writer, ValueId sizes, std::size_t length, std::size_t position) {
    const ValueId of_one = writer.node("Div", {sizes, factors(length, position)});
    return old_size == 1 ? of_one : writer.node("Mul", {of_one, old_factors(writer, length, position)});
  }

 private:
  ValueId old_factors(const NodeWriter& writer, std::size_t length, std::size_t position) const {
    Integers numbers(length, 1);
    numbers[position] = old_size;
    return writer.constant("old_batch", Tensor::of(numbers));
  }

  ValueId input_;
  ValueId size_ = ValueId::none;
  HashMap<CompoundKey<std::size_t, std::size_t>, ValueId> factors_;
};

/// Finds the batch in the node's outputs, and changes the node as far as that needs. An error if the rows may mix.
ONNXDET_API void follow_batch(BatchAxes& batch, NodeId node);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/batch_axes.ipp"
#endif
