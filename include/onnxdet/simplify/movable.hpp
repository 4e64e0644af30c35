// The nodes that can work on transposed inputs, and what each must be told for that.
//
// A layout is the `perm` of the Transpose that takes a value from its present order of axes to the new one.
#pragma once

#include <cstddef>
#include <optional>

#include "onnxdet/simplify/rewriter.hpp"

namespace onnxdet::inline v1::detail {

struct Movable {
  Operation node;
  std::size_t rank = 0;
  std::size_t data_inputs = 1;  ///< So many of its first inputs take the layout.
  Integers axes{};              ///< Those that it names, counted from the front.
  bool drops_axes = false;
  bool sums_floats = false;

  /// Whether each sum would still have its terms in the same order.
  ONNXDET_API bool allows(const Integers& layout) const;
  ONNXDET_API Integers layout_of_outputs(const Integers& layout) const;
  /// Renumbers the axes in `node`, which is only a copy.
  ONNXDET_API void renumber(Rewriter& rewriter, const Integers& layout);
};

/// Each of its data inputs has the full rank, is a constant, or has one element.
ONNXDET_API std::optional<Movable> as_movable(const Rewriter& rewriter, NodeId node);

/// One Transpose for `first` and then `second`.
ONNXDET_API Integers in_sequence(const Integers& first, Integers second);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/movable.ipp"
#endif
